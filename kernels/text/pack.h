/* Packing the letters of records. Each thread makes whole words, and finds their letters by
 * search. A record with other bytes among its letters is first counted in pieces for that. */
#ifndef SEINE_TEXT_PACK_H
#define SEINE_TEXT_PACK_H

#include "kernels/backend/records.h"
#include "kernels/math/symbols.h"
#include "kernels/text/sums.h"
#include "kernels/text/window.h"

enum { PACK_PIECE = 64 };

typedef struct {
    seine_layout_job job;
    uint32_t n_records, n_symbols;
    uint64_t *words, *gaps;
    uint64_t *partial;
    uint32_t *pieces_before;  /* each record */
    uint32_t *letters_before; /* each piece; it takes the rest of the scratch */
} pack_plan;

static inline pack_plan plan_pack(const seine_layout_job *job, seine_scratch *scratch) {
    pack_plan plan = {.job = *job,
                      .n_records = job->fragments.n_fragments * job->fragments.n_mates};
    plan.partial = SEINE_TAKE(scratch, uint64_t, SUM_MAX_WARPS);
    plan.pieces_before = SEINE_TAKE(scratch, uint32_t, plan.n_records + 1ULL);
    plan.letters_before = SEINE_TAKE(scratch, uint32_t, 1);
    return plan;
}

/* A place among the letters of a record. */
typedef struct {
    const char *text;
    uint32_t record, at, end;
    uint32_t n_taken, n_letters;
} pack_cursor;

SEINE_KERNEL_CODE pack_cursor open_record(const pack_plan *plan, uint32_t record) {
    const seine_fragments *fragments = &plan->job.fragments;
    uint32_t mate = fragments->n_mates == 2 ? record % 2 : 0;
    const seine_record *row =
        seine_mate_of(fragments, fragments->n_mates == 2 ? record / 2 : record, mate);
    pack_cursor cursor = {.text = mate ? fragments->text[1] : fragments->text[0],
                          .record = record,
                          .at = row->letters_begin,
                          .end = row->letters_end,
                          .n_taken = 0,
                          .n_letters = row->n_letters};
    return cursor;
}

SEINE_KERNEL_CODE void count_pieces(const pack_plan *plan, uint32_t record) {
    pack_cursor cursor = open_record(plan, record);
    uint32_t size = cursor.end - cursor.at;
    plan->pieces_before[record] =
        size == cursor.n_letters ? 0 : (size + PACK_PIECE - 1) / PACK_PIECE;
}

SEINE_KERNEL_CODE void count_piece_letters(const pack_plan *plan, uint32_t piece) {
    uint32_t record = seine_search_narrow(plan->pieces_before, 0, plan->n_records, piece);
    pack_cursor cursor = open_record(plan, record);
    uint32_t at = cursor.at + (piece - plan->pieces_before[record]) * PACK_PIECE, n_letters = 0;
    for (unsigned i = 0; i < PACK_PIECE / WINDOW_BYTES && at < cursor.end; i++, at += WINDOW_BYTES)
        n_letters += seine_popcount32(
            seine_letter_bytes(seine_load_window(cursor.text + at), plan->job.skip_gaps) &
            seine_first_bytes(cursor.end - at));
    plan->letters_before[piece] = n_letters;
}

/* The record must have that letter. */
SEINE_KERNEL_CODE pack_cursor seek_letter(const pack_plan *plan, uint32_t record, uint32_t letter) {
    pack_cursor cursor = open_record(plan, record);
    cursor.n_taken = letter;
    if (cursor.end - cursor.at == cursor.n_letters) {
        cursor.at += letter;
        return cursor;
    }
    uint32_t first = plan->pieces_before[record];
    letter += plan->letters_before[first];
    uint32_t piece =
        seine_search_narrow(plan->letters_before, first, plan->pieces_before[record + 1], letter);
    letter -= plan->letters_before[piece];
    for (cursor.at += (piece - first) * PACK_PIECE;; cursor.at += WINDOW_BYTES) {
        uint32_t letters =
            seine_letter_bytes(seine_load_window(cursor.text + cursor.at), plan->job.skip_gaps);
        if (letter < seine_popcount32(letters)) {
            for (; letter; letter--)
                letters &= letters - 1;
            cursor.at += seine_lowest_bit32(letters);
            return cursor;
        }
        letter -= seine_popcount32(letters);
    }
}

/* Takes the letters that follow side by side, from 1 to `most` of them. */
SEINE_KERNEL_CODE uint32_t take_letters(const pack_plan *plan, pack_cursor *cursor, uint32_t most,
                                        seine_text_window *window) {
    for (;;) {
        *window = seine_load_window(cursor->text + cursor->at);
        uint32_t letters = seine_letter_bytes(*window, plan->job.skip_gaps);
        uint32_t run = seine_lowest_bit32(~letters), n = seine_lesser(run, most);
        if (letters) {
            cursor->at += n + seine_lowest_bit32((letters | 1U << WINDOW_BYTES) >> n);
            cursor->n_taken += n;
        } else {
            *cursor = seek_letter(plan, cursor->record, cursor->n_taken);
        }
        if (n) return n;
    }
}

/* What a thread has of its next word, gap word and symbol. */
typedef struct {
    uint32_t position;
    uint64_t word, gaps;
    uint32_t codon, n_bases;
} pack_output;

/* Adds n symbols, which all fall in one word and one gap word. */
SEINE_KERNEL_CODE void put_symbols(const pack_plan *plan, pack_output *out, unsigned bits,
                                   uint32_t codes, uint32_t gaps, uint32_t n) {
    uint32_t per_word = 64 / bits, first = out->position;
    out->word |= (uint64_t)codes << first % per_word * bits;
    out->gaps |= (uint64_t)gaps << first % 64;
    out->position += n;
    bool last = out->position == plan->n_symbols;
    if (last || out->position % per_word == 0) {
        plan->words[first / per_word] = out->word;
        out->word = 0;
    }
    if (last || out->position % 64 == 0) {
        plan->gaps[first / 64] = out->gaps;
        out->gaps = 0;
    }
}

/* seine_base_code, four letters at a time. */
SEINE_KERNEL_CODE void put_bases(const pack_plan *plan, pack_output *out, seine_text_window window,
                                 uint32_t n) {
    uint32_t codes = 0, bases = 0;
    for (unsigned i = 0; i < 4; i++) {
        uint32_t upper = window.words[i] & 0xDFDFDFDFU;
        uint32_t tops = seine_tops_within(upper | 0x02020202U, 'C', 'C') |
                        seine_tops_within(upper, 'G', 'G') | seine_tops_within(upper, 'T', 'U');
        codes |= ((upper >> 1 ^ upper >> 2) & (tops >> 6 | tops >> 7)) * 0x01041040U >> 24 << 8 * i;
        bases |= seine_mask_of_tops(tops) << 4 * i;
    }
    put_symbols(plan, out, SEINE_DNA_BITS, codes & UINT32_MAX >> (32 - 2 * n),
                ~bases & seine_first_bytes(n), n);
}

SEINE_KERNEL_CODE void put_letters(const pack_plan *plan, pack_output *out, unsigned bits,
                                   seine_text_window window, uint32_t n) {
    uint64_t low = window.words[0] | (uint64_t)window.words[1] << 32;
    uint64_t high = window.words[2] | (uint64_t)window.words[3] << 32;
    for (uint32_t i = 0; i < n; i++) {
        char letter = (char)((i < 8 ? low : high) >> i % 8 * 8);
        uint32_t code;
        if (bits == SEINE_CODON_BITS) {
            code = out->codon |= seine_base_code((unsigned char)letter) << 2 * out->n_bases;
            if (++out->n_bases < 3) continue;
            out->codon = out->n_bases = 0;
        } else {
            code = seine_symbol_code(&letter, SEINE_PROTEIN_BITS);
        }
        put_symbols(plan, out, bits, code < SEINE_GAP ? code : 0, code >= SEINE_GAP, 1);
    }
}

/* The fewest symbols that fill both words and gap words. */
SEINE_INLINE uint32_t pack_group_size(unsigned bits) {
    return bits == SEINE_DNA_BITS ? 64 : bits == SEINE_PROTEIN_BITS ? 192 : 320;
}

SEINE_KERNEL_CODE void pack_group(const pack_plan *plan, uint32_t group, unsigned bits) {
    const uint32_t *begins = plan->job.begins;
    uint32_t width = seine_letters_per_symbol(bits);
    pack_output out = {.position = group * pack_group_size(bits)};
    uint32_t end = seine_lesser(out.position + pack_group_size(bits), plan->n_symbols);
    uint32_t record = seine_search_narrow(begins, 0, plan->n_records + 1, out.position);
    bool opened = false;
    pack_cursor cursor = {0};
    uint32_t gap = 0;
    while (out.position < end && record < plan->n_records) {
        if (!opened) {
            gap = begins[record + 1] - 1;
            if (out.position < gap)
                cursor = seek_letter(plan, record, (out.position - begins[record]) * width);
            opened = true;
        }
        if (out.position < gap) {
            uint32_t most = (seine_lesser(gap, end) - out.position) * width - out.n_bases;
            if (bits == SEINE_DNA_BITS) most = seine_lesser(most, 32 - out.position % 32);
            seine_text_window window;
            uint32_t n = take_letters(plan, &cursor, most, &window);
            if (bits == SEINE_DNA_BITS)
                put_bases(plan, &out, window, n);
            else
                put_letters(plan, &out, bits, window, n);
        }
        if (out.position == gap && gap < end) {
            put_symbols(plan, &out, bits, 0, 1, 1);
            record++;
            opened = false;
        }
    }
    while (out.position < end)
        put_symbols(plan, &out, bits, 0, 0, 1);
}

SEINE_KERNEL_CODE void pack_dna(const pack_plan *plan, uint32_t group) {
    pack_group(plan, group, SEINE_DNA_BITS);
}

SEINE_KERNEL_CODE void pack_protein(const pack_plan *plan, uint32_t group) {
    pack_group(plan, group, SEINE_PROTEIN_BITS);
}

SEINE_KERNEL_CODE void pack_codons(const pack_plan *plan, uint32_t group) {
    pack_group(plan, group, SEINE_CODON_BITS);
}

static inline void seine_run_pack(seine_stream *stream, const seine_layout_job *job,
                                  uint32_t n_symbols, uint64_t *words, uint64_t *gaps) {
    seine_scratch scratch = {.memory = job->scratch};
    pack_plan plan = plan_pack(job, &scratch);
    plan.n_symbols = n_symbols;
    plan.words = words;
    plan.gaps = gaps;
    seine_thread_count pieces = seine_left_at(plan.pieces_before + plan.n_records);
    SEINE_RUN_ITEMS(stream, count_pieces, &plan, seine_known(plan.n_records));
    seine_run_sums(stream, plan.pieces_before, 0, seine_known(plan.n_records), plan.partial);
    SEINE_RUN_ITEMS(stream, count_piece_letters, &plan, pieces);
    seine_run_sums(stream, plan.letters_before, 0, pieces, plan.partial);
    seine_thread_count groups =
        seine_known(seine_div_up(n_symbols, pack_group_size(job->symbol_bits)));
    if (job->symbol_bits == SEINE_DNA_BITS) {
        SEINE_RUN_ITEMS(stream, pack_dna, &plan, groups);
    } else if (job->symbol_bits == SEINE_PROTEIN_BITS) {
        SEINE_RUN_ITEMS(stream, pack_protein, &plan, groups);
    } else {
        SEINE_RUN_ITEMS(stream, pack_codons, &plan, groups);
    }
}

#endif
