/* Scanning and packing sequence text. */
#include "kernels/cpu/level/level.h"

typedef enum { LETTERS, VISIBLE, IN_LINE } byte_class;

SEINE_INLINE uint64_t outside_class(byte_vector v, byte_class class) {
    if (class == VISIBLE) return byte_signs((byte_vector)(v <= ' '));
    if (class == IN_LINE) return byte_signs((byte_vector)((v == '\n') | (v == '\r')));
    byte_vector letter = (v | 0x20) - 'a', dash_or_dot = v - '-';
    return byte_signs((byte_vector)((letter > 25) & (dash_or_dot > 1) & (v != '*')));
}

SEINE_INLINE size_t span(const char *text, size_t size, byte_class class) {
    size_t done = 0;
    for (; done + VECTOR_BYTES <= size; done += VECTOR_BYTES) {
        uint64_t outside = outside_class(load_bytes(text + done), class);
        if (outside) return done + seine_lowest_bit(outside);
    }
    char last[VECTOR_BYTES];
    memset(last, '\n', sizeof last);
    memcpy(last, text + done, size - done);
    return done + seine_lowest_bit(outside_class(load_bytes(last), class));
}

size_t LEVEL(letter_run)(const char *text, size_t size) { return span(text, size, LETTERS); }
size_t LEVEL(visible_run)(const char *text, size_t size) { return span(text, size, VISIBLE); }

SEINE_INLINE uint64_t gaps_in(byte_vector v) {
    byte_vector dash_or_dot = v - '-';
    return byte_signs((byte_vector)(dash_or_dot <= 1));
}

size_t LEVEL(line_run)(const char *text, size_t size, seine_line_counts *counts) {
    size_t done = 0, n_line_ends = 0, n_gaps = 0;
    for (; done + VECTOR_BYTES <= size; done += VECTOR_BYTES) {
        byte_vector v = load_bytes(text + done), letter = (v | 0x20) - 'a';
        uint64_t line_ends = byte_signs((byte_vector)(v == '\n'));
        if (byte_signs((byte_vector)(letter > 25)) != line_ends) {
            if (outside_class(v, LETTERS) != line_ends) break;
            n_gaps += seine_popcount(gaps_in(v));
        }
        n_line_ends += seine_popcount(line_ends);
    }
    for (size_t end = done + span(text + done, size - done, LETTERS); done < end; done++)
        n_gaps += !seine_counts_as_letter(text[done], true);
    for (; done && text[done - 1] == '\n'; done--)
        n_line_ends--;
    *counts = (seine_line_counts){.n_line_ends = n_line_ends, .n_gaps = n_gaps};
    return done;
}

/* Each vector is stored whole, and again from past each byte that it drops. No load waits for a
 * search. */
size_t LEVEL(join_letters)(const char *text, size_t size, bool skip_gaps, char *to) {
    char *next = to;
    size_t at = 0;
    uint64_t gap_mask = skip_gaps ? UINT64_MAX : 0;
    for (; at + 2 * VECTOR_BYTES <= size; at += VECTOR_BYTES, next += VECTOR_BYTES) {
        byte_vector v = load_bytes(text + at);
        *(byte_vector *)next = v;
        for (uint64_t dropped = outside_class(v, VISIBLE) | (gaps_in(v) & gap_mask); dropped;
             dropped &= dropped - 1, next--)
            *(byte_vector *)(next + seine_lowest_bit(dropped)) =
                load_bytes(text + at + seine_lowest_bit(dropped) + 1);
    }
    for (; at < size; at++) {
        *next = text[at];
        next += seine_counts_as_letter(text[at], skip_gaps);
    }
    return (size_t)(next - to);
}

/* The offset past the LF or CRLF at `at`; 0 if there is none. */
SEINE_INLINE size_t past_line_end(const char *text, size_t size, size_t at) {
    if (at + 1 < size && text[at] == '\r') at++;
    return at < size && text[at] == '\n' ? at + 1 : 0;
}

/* Offsets are from `text`. False unless it starts with a whole, valid record of four lines. */
SEINE_INLINE bool frame_record(const char *text, size_t size, seine_record *row) {
    size_t header_end = span(text, size, IN_LINE), letters = past_line_end(text, size, header_end);
    if (!letters || *text != '@' || header_end > SEINE_MAX_HEADER_BYTES) return false;
    size_t n_letters = span(text + letters, size - letters, LETTERS);
    size_t plus = past_line_end(text, size, letters + n_letters);
    if (!plus || plus + 2 > size || text[plus] != '+') return false;
    size_t qualities = plus + 2;
    if (text[plus + 1] != '\n')
        qualities = past_line_end(text, size, plus + span(text + plus, size - plus, IN_LINE));
    if (!qualities) return false;
    /* Taking the end from the known length keeps the last scan off the chain to the next record. */
    size_t end = past_line_end(text, size, qualities + n_letters);
    *row = (seine_record){.header_end = (uint32_t)header_end,
                          .letters_begin = (uint32_t)letters,
                          .letters_end = (uint32_t)(letters + n_letters),
                          .end = (uint32_t)end,
                          .n_letters = (uint32_t)n_letters};
    return end && span(text + qualities, size - qualities, VISIBLE) == n_letters;
}

uint32_t LEVEL(frame_fastq)(const char *text, uint32_t begin, uint32_t end, seine_record *rows,
                            uint32_t max_rows) {
    uint32_t n_rows = 0;
    for (seine_record row; n_rows < max_rows && frame_record(text + begin, end - begin, &row);
         begin += row.end) {
        /* Another core may have written the text, and the hardware prefetcher stops at pages. */
        for (uint32_t ahead = 4096; ahead < 4096 + 6 * 64 && ahead < end - begin; ahead += 64)
            __builtin_prefetch(text + begin + ahead);
        rows[n_rows++] = (seine_record){.begin = begin,
                                        .header_end = begin + row.header_end,
                                        .letters_begin = begin + row.letters_begin,
                                        .letters_end = begin + row.letters_end,
                                        .end = begin + row.end,
                                        .n_letters = row.n_letters};
    }
    return n_rows;
}

/* Packs 64 bases into 16 bytes and returns their gaps. */
SEINE_INLINE uint64_t pack_bases(const char *letters, uint8_t *packed) {
    typedef uint8_t quarter_vector
        __attribute__((vector_size(VECTOR_LANES), aligned(1), may_alias));
    uint64_t gaps = 0;
    for (unsigned at = 0; at < 64; at += VECTOR_BYTES) {
        byte_vector upper = load_bytes(letters + at) & 0xDF;
        byte_vector valid =
            (byte_vector)(((upper | 2) == 'C') | (upper == 'G') | ((upper | 1) == 'U'));
        lane_vector four = (lane_vector)upper;
        four = (four >> 1 ^ four >> 2) & 0x03030303U & (lane_vector)valid;
        /* The product moves the four 2-bit codes of a lane into its top byte. */
        *(quarter_vector *)(packed + at / 4) =
            __builtin_convertvector(four * 0x01041040U >> 24, quarter_vector);
        gaps |= byte_signs(~valid) << at;
    }
    return gaps;
}

SEINE_INLINE void pack_from(uint64_t first, unsigned bits, const char *letters, uint64_t n_symbols,
                            uint64_t *words, uint64_t *gaps) {
    for (uint64_t i = first / (64 / bits); i < seine_packed_words(n_symbols, bits); i++)
        words[i] = seine_pack_word(letters, n_symbols, i, bits);
    for (uint64_t i = first / 64; i < seine_plane_words(n_symbols); i++)
        gaps[i] = seine_gap_word(letters, n_symbols, i, bits);
}

void LEVEL(pack)(unsigned symbol_bits, const char *letters, uint64_t n_symbols, uint64_t *words,
                 uint64_t *gaps) {
    if (symbol_bits == SEINE_PROTEIN_BITS) {
        pack_from(0, SEINE_PROTEIN_BITS, letters, n_symbols, words, gaps);
    } else if (symbol_bits == SEINE_CODON_BITS) {
        pack_from(0, SEINE_CODON_BITS, letters, n_symbols, words, gaps);
    } else {
        for (uint64_t i = 0; i < n_symbols / 64; i++)
            gaps[i] = pack_bases(letters + 64 * i, (uint8_t *)(words + 2 * i));
        pack_from(n_symbols / 64 * 64, SEINE_DNA_BITS, letters, n_symbols, words, gaps);
    }
}

/* seine_start_word on a vector of words, where none is near the end. */
void LEVEL(mark_starts)(unsigned k, const uint64_t *gaps, uint64_t n_symbols, uint64_t *starts) {
    uint64_t word = 0;
    for (; gaps && word + VECTOR_BYTES / 8 < n_symbols / 64; word += VECTOR_BYTES / 8) {
        word_vector here = ~*(const word_vector *)(gaps + word);
        word_vector across = here >> 32 | ~*(const word_vector *)(gaps + word + 1) << 32;
        for (unsigned covered = 1, step; covered < k; covered += step) {
            step = (unsigned)seine_min(covered, k - covered);
            here &= here >> step;
            across &= across >> step;
        }
        *(word_vector *)(starts + word) = (here & UINT32_MAX) | across << 32;
    }
    for (; word < seine_plane_words(n_symbols); word++)
        starts[word] = seine_start_word(gaps, n_symbols, word, k);
}
