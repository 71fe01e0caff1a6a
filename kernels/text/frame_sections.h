/* Framing BAM and wrapped FASTQ, where only a record's end tells where the next one starts.
 *
 * A warp guesses the first start in each tile, and walks the records from there to the next guess.
 * The text's start is a true one, so each guess is proved once the section before it lands exactly
 * on it. What is taken ends with the first section that does not. */
#ifndef SEINE_TEXT_FRAME_SECTIONS_H
#define SEINE_TEXT_FRAME_SECTIONS_H

#include "kernels/text/frame_bam.h"
#include "kernels/text/frame_wrapped.h"
#include "kernels/text/sums.h"

/* Where no start can be guessed, a warp would be slower than the host. */
enum { SECTION_TILE = 8192, SECTION_MOST_RECORDS = 4096 };

typedef struct {
    seine_frame_job job;
    uint32_t n_tiles;
    uint32_t *starts; /* of each tile's section; the text's end if it has none */
    uint32_t *before; /* records and then lines, for each tile, summed as one array */
    uint32_t *last_tile;
    uint32_t *n_good; /* rows before the first BAM record that is refused */
    uint64_t *partial;
} section_plan;

static inline section_plan plan_sections(const seine_frame_job *job, seine_scratch *scratch) {
    section_plan plan = {.job = *job, .n_tiles = (job->end - job->begin) / SECTION_TILE + 1};
    plan.starts = SEINE_TAKE(scratch, uint32_t, plan.n_tiles);
    plan.before = SEINE_TAKE(scratch, uint32_t, 2 * plan.n_tiles + 1);
    plan.last_tile = SEINE_TAKE(scratch, uint32_t, 1);
    plan.n_good = SEINE_TAKE(scratch, uint32_t, 1);
    plan.partial = SEINE_TAKE(scratch, uint64_t, SUM_MAX_WARPS);
    return plan;
}

/* A warp steps over the record at `at`, and adds up its lines. False if it finds none. */
SEINE_KERNEL_CODE bool walk_record(const seine_frame_job *job, uint32_t at, seine_record *row,
                                   uint32_t *n_lines) {
    if (job->mark == SEINE_BAM_MARK) return measure_bam_record(job, at, row);
    uint32_t own_lines = read_wrapped_record(job, at, row);
    *n_lines += own_lines;
    return own_lines;
}

/* Lines of qualities can look like one record, but hardly like two. */
SEINE_KERNEL_CODE bool starts_two_records(const seine_frame_job *job, uint32_t at) {
    seine_record row = {0};
    uint32_t n_lines = 0;
    for (unsigned i = 0; i < 2; i++, at = row.end)
        if (!walk_record(job, at, &row, &n_lines)) return false;
    return true;
}

SEINE_KERNEL_CODE uint32_t guess_start(const seine_frame_job *job, uint32_t at, uint32_t end) {
    for (; at < end; at += WARP_WINDOWS_BYTES) {
        SEINE_PER_THREAD(uint32_t, guesses, SEINE_WARP);
        SEINE_PER_THREAD(bool, has_guess, SEINE_WARP);
        SEINE_EACH(lane, SEINE_WARP) {
            uint32_t own = at + lane * WINDOW_BYTES, found = 0;
            if (own < end)
                found = seine_first_bytes(end - own) &
                        (job->mark == SEINE_BAM_MARK ? guess_bam_starts(job, own)
                                                     : guess_wrapped_starts(job, own));
            SEINE_OWN(guesses, lane) = found;
            SEINE_OWN(has_guess, lane) = found;
        }
        for (uint32_t lanes = seine_warp_ballot(has_guess); lanes; lanes &= lanes - 1) {
            uint32_t lane = seine_lowest_bit32(lanes);
            for (uint32_t left = seine_warp_pick(guesses, lane); left; left &= left - 1) {
                uint32_t start = at + lane * WINDOW_BYTES + seine_lowest_bit32(left);
                if (starts_two_records(job, start)) return start;
            }
        }
    }
    return job->end;
}

SEINE_KERNEL_CODE void find_section(const section_plan *plan, uint32_t tile) {
    const seine_frame_job *job = &plan->job;
    uint32_t start = job->begin + tile * SECTION_TILE;
    if (tile) start = guess_start(job, start, seine_lesser(start + SECTION_TILE, job->end));
    SEINE_ACROSS_WARP(once, 0, 1) {
        plan->starts[tile] = start;
        if (tile) continue;
        seine_framed none = {.n_records = 0, .end = job->begin, .n_lines = 0, .open = 0};
        *job->result = none;
        *plan->last_tile = plan->n_tiles - 1;
        *plan->n_good = job->max_records;
    }
}

SEINE_KERNEL_CODE void survey_section(const section_plan *plan, uint32_t tile) {
    const seine_frame_job *job = &plan->job;
    uint32_t at = plan->starts[tile], next = job->end, n_records = 0, n_lines = 0;
    for (uint32_t later = tile + 1; at < next && next == job->end && later < plan->n_tiles; later++)
        next = plan->starts[later];
    for (seine_record row = {0};
         at < next && n_records < SECTION_MOST_RECORDS && walk_record(job, at, &row, &n_lines);
         at = row.end)
        n_records++;
    SEINE_ACROSS_WARP(once, 0, 1) {
        plan->before[tile] = n_records;
        plan->before[plan->n_tiles + tile] = n_lines;
        if (at != next) seine_lower_to(plan->last_tile, tile);
    }
}

SEINE_KERNEL_CODE void list_section(const section_plan *plan, uint32_t tile) {
    const seine_frame_job *job = &plan->job;
    const uint32_t *before = plan->before;
    uint32_t n_rows = seine_lesser(before[*plan->last_tile + 1], job->max_records);
    uint32_t end = seine_lesser(before[tile + 1], n_rows);
    uint32_t n_lines = before[plan->n_tiles + tile] - before[plan->n_tiles];
    seine_record row = {0};
    for (uint32_t record = before[tile], at = plan->starts[tile]; record < end;
         record++, at = row.end) {
        walk_record(job, at, &row, &n_lines);
        SEINE_ACROSS_WARP(once, 0, 1) {
            seine_framed all = {.n_records = n_rows, .end = row.end, .n_lines = n_lines, .open = 0};
            job->records[record] = row;
            if (record + 1 == n_rows) *job->result = all;
        }
    }
}

SEINE_KERNEL_CODE void check_bam_row(const section_plan *plan, uint32_t record) {
    const seine_frame_job *job = &plan->job;
    if (job->bam.in_pairs && record % 2) return;
    if (record + job->bam.in_pairs >= job->result->n_records || !accept_bam_fragment(job, record))
        seine_lower_to(plan->n_good, record);
}

SEINE_KERNEL_CODE void conclude_bam(const section_plan *plan, uint32_t only) {
    seine_framed *framed = plan->job.result + only;
    if (*plan->n_good >= framed->n_records) return;
    framed->n_records = *plan->n_good;
    framed->end = plan->job.records[*plan->n_good].begin;
}

static inline void seine_run_frame_sections(seine_stream *stream, const seine_frame_job *job) {
    seine_scratch scratch = {.memory = job->scratch};
    section_plan plan = plan_sections(job, &scratch);
    seine_thread_count tiles = seine_known(plan.n_tiles);
    SEINE_RUN_WARPS(stream, find_section, &plan, tiles);
    SEINE_RUN_WARPS(stream, survey_section, &plan, tiles);
    seine_run_sums(stream, plan.before, 0, seine_known(2ULL * plan.n_tiles), plan.partial);
    SEINE_RUN_WARPS(stream, list_section, &plan, tiles);
    if (job->mark != SEINE_BAM_MARK) return;
    SEINE_RUN_ITEMS(stream, check_bam_row, &plan, seine_left_at(&job->result->n_records));
    SEINE_RUN_ITEMS(stream, conclude_bam, &plan, seine_known(1));
}

#endif
