/* Spelling BAM records as FASTQ, as `samtools fastq` does. */
#ifndef SEINE_TEXT_SPELL_BAM_H
#define SEINE_TEXT_SPELL_BAM_H

#include "kernels/backend/records.h"
#include "kernels/text/pieces.h"
#include "kernels/text/sums.h"

enum { BAM_NO_QUALITY = 0xFF, BAM_MOST_QUALITY = 93 };

typedef struct {
    seine_spell_job job;
    uint64_t *offsets; /* of each record in the output */
    uint32_t *n_pieces;
    uint64_t *partial;
} spell_plan;

static inline spell_plan plan_spell(const seine_spell_job *job, seine_scratch *scratch) {
    spell_plan plan = {.job = *job};
    plan.offsets = SEINE_TAKE(scratch, uint64_t, job->n_records + 1ULL);
    plan.n_pieces = SEINE_TAKE(scratch, uint32_t, 1);
    plan.partial = SEINE_TAKE(scratch, uint64_t, SUM_MAX_WARPS);
    return plan;
}

SEINE_KERNEL_CODE seine_bam_record record_to_spell(const spell_plan *plan, uint32_t record) {
    return seine_bam_record_at(plan->job.text + plan->job.records[record].begin);
}

/* The number that follows the name; 0 for none. */
SEINE_KERNEL_CODE uint32_t spelled_mate(const spell_plan *plan, const seine_bam_record *record) {
    uint32_t ends = record->flags & (SEINE_BAM_FIRST | SEINE_BAM_SECOND);
    if (!plan->job.numbers_mates) return 0;
    return ends == SEINE_BAM_FIRST ? 1 : ends == SEINE_BAM_SECOND ? 2 : 0;
}

SEINE_KERNEL_CODE seine_record spelled_row(const spell_plan *plan, const seine_bam_record *record,
                                           uint32_t begin) {
    seine_record row = {.begin = begin};
    row.header_end = begin + 1 + record->name.size + (spelled_mate(plan, record) ? 2 : 0);
    row.letters_begin = row.header_end + 1;
    row.letters_end = row.letters_begin + record->n_letters;
    row.end = row.letters_end + record->n_letters + 4;
    row.n_letters = record->n_letters;
    return row;
}

SEINE_KERNEL_CODE void size_spelled(const spell_plan *plan, uint32_t number) {
    seine_bam_record record = record_to_spell(plan, number);
    plan->offsets[number] = spelled_row(plan, &record, 0).end;
}

SEINE_KERNEL_CODE void conclude_spelled(const spell_plan *plan, uint32_t only) {
    plan->job.size[only] = plan->offsets[plan->job.n_records];
    *plan->n_pieces = seine_pieces_before(plan->offsets, plan->job.n_records);
}

/* In both, the record's first letter or quality goes to `to`. `step` is -1 for a reversed read. */

SEINE_KERNEL_CODE void spell_letters(seine_piece piece, char *__restrict__ to, int step,
                                     const uint8_t *__restrict__ from, uint32_t n_letters) {
    const char *codes = step < 0 ? "=TGKCYSBAWRDMHVN" : "=ACMGRSVTWYHKDBN";
    SEINE_ACROSS_WARP(i, piece.begin / 2, seine_piece_end(piece, n_letters) / 2) {
        uint8_t two = from[i];
        to[step * (2 * (int64_t)i)] = codes[two >> 4];
        to[step * (2 * (int64_t)i + 1)] = codes[two & 15];
    }
    SEINE_ACROSS_WARP(i, n_letters / 2 * 2, piece.begin ? 0 : n_letters) {
        to[step * (int64_t)i] = codes[from[i / 2] >> 4];
    }
}

/* A read that has no qualities gets B for each. */
SEINE_KERNEL_CODE void spell_qualities(seine_piece piece, char *__restrict__ to, int step,
                                       const uint8_t *__restrict__ from, uint32_t n_letters) {
    bool has_none = n_letters && *from == BAM_NO_QUALITY;
    uint8_t most = has_none ? 0 : (uint8_t)BAM_MOST_QUALITY, zero = has_none ? 'B' : '!';
    SEINE_ACROSS_WARP(i, piece.begin, seine_piece_end(piece, n_letters)) {
        to[step * (int64_t)i] = (char)(zero + (from[i] < most ? from[i] : most));
    }
}

SEINE_KERNEL_CODE void spell_piece(const spell_plan *plan, uint32_t number) {
    seine_piece piece = seine_find_piece(plan->offsets, plan->job.n_records, number);
    seine_bam_record record = record_to_spell(plan, piece.record);
    seine_record row = spelled_row(plan, &record, (uint32_t)plan->offsets[piece.record]);
    const uint8_t *from = (const uint8_t *)record.bytes;
    char *out = plan->job.out;
    uint32_t n = record.n_letters, mate = spelled_mate(plan, &record);
    seine_copy_piece(piece, out + row.begin + 1, record.name.bytes, record.name.size);
    if (record.flags & SEINE_BAM_REVERSE) {
        spell_letters(piece, out + row.letters_end - 1, -1, from + record.letters_at, n);
        spell_qualities(piece, out + row.end - 2, -1, from + record.qualities_at, n);
    } else {
        spell_letters(piece, out + row.letters_begin, 1, from + record.letters_at, n);
        spell_qualities(piece, out + row.letters_end + 3, 1, from + record.qualities_at, n);
    }
    SEINE_ACROSS_WARP(once, piece.begin, 1) {
        plan->job.spelled[piece.record] = row;
        out[row.begin] = '@';
        if (mate) out[row.header_end - 2] = '/', out[row.header_end - 1] = (char)('0' + mate);
        out[row.header_end] = out[row.letters_end] = out[row.letters_end + 2] = '\n';
        out[row.letters_end + 1] = '+';
        out[row.end - 1] = '\n';
    }
}

static inline void seine_run_spell_bam(seine_stream *stream, const seine_spell_job *job) {
    seine_scratch scratch = {.memory = job->scratch};
    spell_plan plan = plan_spell(job, &scratch);
    SEINE_RUN_ITEMS(stream, size_spelled, &plan, seine_known(job->n_records));
    seine_run_sums(stream, 0, plan.offsets, seine_known(job->n_records), plan.partial);
    SEINE_RUN_ITEMS(stream, conclude_spelled, &plan, seine_known(1));
    SEINE_RUN_WARPS(stream, spell_piece, &plan, seine_left_at(plan.n_pieces));
}

#endif
