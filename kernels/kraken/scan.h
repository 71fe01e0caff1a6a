/* From packed bases to runs. A thread takes a piece of one frame, which is all of a short read. */
#ifndef SEINE_KRAKEN_SCAN_H
#define SEINE_KRAKEN_SCAN_H

#include "kernels/kraken/letters.h"
#include "kernels/text/sums.h"

enum { PIECE_TOKENS = 128 };

typedef struct {
    seine_scan_job job;
    uint32_t n_frames;
    uint32_t *first_pieces; /* of each frame, and then the number of pieces */
    uint32_t *first_runs;   /* the same for the runs of each piece */
    uint64_t *partial;
} scan_plan;

/* Six frames of codons have two tokens for each base. */
static inline void plan_scan_scratch(scan_plan *plan, uint64_t n_bases, seine_scratch *scratch) {
    plan->partial = SEINE_TAKE(scratch, uint64_t, SUM_MAX_WARPS);
    plan->first_pieces = SEINE_TAKE(scratch, uint32_t, plan->n_frames + 1ULL);
    plan->first_runs =
        SEINE_TAKE(scratch, uint32_t, plan->n_frames + 2 * n_bases / PIECE_TOKENS + 1);
}

static inline scan_plan plan_scan(const seine_scan_job *job) {
    seine_scratch scratch = {.memory = job->scratch};
    scan_plan plan = {.job = *job, .n_frames = seine_scanned_frames(job)};
    plan_scan_scratch(&plan, job->bases.n_positions, &scratch);
    return plan;
}

SEINE_KERNEL_CODE void mask_record(const scan_plan *plan, uint32_t number) {
    const seine_scan_job *job = &plan->job;
    uint32_t n_mates = job->fragments.n_mates;
    kraken_record record = record_of(&job->fragments, number / n_mates, number % n_mates);
    if (job->min_quality || has_uracil(record)) mask_letters(job, record, job->positions[number]);
}

SEINE_KERNEL_CODE void count_pieces(const scan_plan *plan, uint32_t frame) {
    seine_frame_letters letters = seine_scanned_frame(&plan->job, frame);
    plan->first_pieces[frame] =
        (uint32_t)seine_div_up(seine_frame_tokens(&plan->job.params, &letters), PIECE_TOKENS);
}

/* Short reads have a piece each, which saves the search. */
SEINE_KERNEL_CODE uint32_t frame_of_piece(const scan_plan *plan, uint32_t piece) {
    const uint32_t *first = plan->first_pieces;
    if (piece < plan->n_frames && first[piece] <= piece && piece < first[piece + 1]) return piece;
    return seine_search_narrow(first, 0, plan->n_frames, piece);
}

SEINE_KERNEL_CODE uint32_t scan_piece(const scan_plan *plan, uint32_t piece, uint64_t *words,
                                      uint8_t *lengths) {
    /* A copy stays in registers, whatever the stores may point to. */
    seine_kraken_params params = plan->job.params;
    uint32_t frame = frame_of_piece(plan, piece);
    seine_frame_letters letters = seine_scanned_frame(&plan->job, frame);
    uint32_t begin = (piece - plan->first_pieces[frame]) * PIECE_TOKENS;
    uint32_t end = seine_lesser(begin + PIECE_TOKENS, seine_frame_tokens(&params, &letters));
    return seine_find_runs(&params, &letters, begin, end, words, lengths);
}

SEINE_KERNEL_CODE void count_piece_runs(const scan_plan *plan, uint32_t piece) {
    plan->first_runs[piece] = scan_piece(plan, piece, 0, 0);
}

SEINE_KERNEL_CODE void begin_frame(const scan_plan *plan, uint32_t frame) {
    uint32_t first_run = plan->first_runs[plan->first_pieces[frame]];
    plan->job.runs.begins[frame] = first_run;
    if (frame == plan->n_frames) *plan->job.n_runs = first_run;
}

SEINE_KERNEL_CODE void write_piece_runs(const scan_plan *plan, uint32_t piece) {
    uint32_t first = plan->first_runs[piece];
    scan_piece(plan, piece, plan->job.runs.words + first, plan->job.runs.lengths + first);
}

/* Other threads read only bits of the word that stay as they are. */
SEINE_KERNEL_CODE void join_groups(const scan_plan *plan, uint32_t piece) {
    seine_join_groups(plan->job.runs.words, plan->job.runs.begins[frame_of_piece(plan, piece)],
                      plan->first_runs[piece], plan->first_runs[piece + 1]);
}

static inline void seine_run_count_runs(seine_stream *stream, const seine_scan_job *job) {
    scan_plan plan = plan_scan(job);
    seine_thread_count pieces = seine_left_at(plan.first_pieces + plan.n_frames);
    SEINE_RUN_ITEMS(stream, mask_record, &plan,
                    seine_known((uint64_t)job->fragments.n_fragments * job->fragments.n_mates));
    SEINE_RUN_ITEMS(stream, count_pieces, &plan, seine_known(plan.n_frames));
    seine_run_sums(stream, plan.first_pieces, 0, seine_known(plan.n_frames), plan.partial);
    SEINE_RUN_ITEMS(stream, count_piece_runs, &plan, pieces);
    seine_run_sums(stream, plan.first_runs, 0, pieces, plan.partial);
    SEINE_RUN_ITEMS(stream, begin_frame, &plan, seine_known(plan.n_frames + 1ULL));
}

static inline void seine_run_write_runs(seine_stream *stream, const seine_scan_job *job) {
    scan_plan plan = plan_scan(job);
    seine_thread_count pieces = seine_left_at(plan.first_pieces + plan.n_frames);
    SEINE_RUN_ITEMS(stream, write_piece_runs, &plan, pieces);
    SEINE_RUN_ITEMS(stream, join_groups, &plan, pieces);
}

#endif
