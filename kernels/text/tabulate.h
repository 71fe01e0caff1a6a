/* Writing a line for each read. Both planes are counted up to each word, so that a read of any
 * length is one thread's work. */
#ifndef SEINE_TEXT_TABULATE_H
#define SEINE_TEXT_TABULATE_H

#include "kernels/text/intervals.h"

typedef struct {
    seine_tabulate_job job;
    uint64_t *offsets; /* of each line */
    uint32_t *n_words, *n_counts;
    uint64_t *partial;
    /* Bits before each word of `starts` and then of `hits`; it takes the rest of the scratch. */
    uint32_t *before;
} tabulate_plan;

static inline tabulate_plan plan_tabulate(const seine_tabulate_job *job, seine_scratch *scratch) {
    tabulate_plan plan = {.job = *job};
    plan.offsets = SEINE_TAKE(scratch, uint64_t, job->fragments.n_fragments + 1ULL);
    plan.n_words = SEINE_TAKE(scratch, uint32_t, 1);
    plan.n_counts = SEINE_TAKE(scratch, uint32_t, 1);
    plan.partial = SEINE_TAKE(scratch, uint64_t, SUM_MAX_WARPS);
    plan.before = SEINE_TAKE(scratch, uint32_t, 1);
    return plan;
}

SEINE_KERNEL_CODE void measure_planes(const tabulate_plan *plan, uint32_t only) {
    plan->n_words[only] =
        (uint32_t)seine_plane_words(plan->job.begins[plan->job.fragments.n_fragments]);
    plan->n_counts[only] = 2 * plan->n_words[only];
    seine_written none = {0};
    plan->job.result[only] = none;
}

SEINE_KERNEL_CODE void count_plane_word(const tabulate_plan *plan, uint32_t word) {
    plan->before[word] = seine_popcount(plan->job.starts[word]);
    plan->before[*plan->n_words + word] = seine_popcount(plan->job.hits[word]);
}

SEINE_KERNEL_CODE uint32_t plane_rank(const uint64_t *plane, const uint32_t *before, uint32_t end) {
    return before[end / 64] + (end % 64 ? seine_popcount(plane[end / 64] << (64 - end % 64)) : 0);
}

SEINE_KERNEL_CODE seine_table_line line_of(const tabulate_plan *plan, uint32_t read) {
    const seine_tabulate_job *job = &plan->job;
    const seine_record *row = seine_mate_of(&job->fragments, read, 0);
    const uint32_t *hits_before = plan->before + *plan->n_words;
    uint32_t begin = job->begins[read] + job->n_first_skipped, end = job->begins[read + 1];
    seine_table_line line = {.name = seine_name_of(job->fragments.text[0], row),
                             .n_letters = row->n_letters,
                             .n_kmers = plane_rank(job->starts, plan->before, end) -
                                        plane_rank(job->starts, plan->before, begin),
                             .n_hits = plane_rank(job->hits, hits_before, end) -
                                       plane_rank(job->hits, hits_before, begin)};
    return line;
}

SEINE_KERNEL_CODE void size_line(const tabulate_plan *plan, uint32_t read) {
    seine_table_line line = line_of(plan, read);
    plan->offsets[read] = seine_put_table_line(&plan->job, 0, read, line);
    seine_add_to(&plan->job.result->n_letters, line.n_letters);
    seine_add_to(&plan->job.result->n_kmers, line.n_kmers);
    seine_add_to(&plan->job.result->n_hits, line.n_hits);
}

SEINE_KERNEL_CODE void write_line(const tabulate_plan *plan, uint32_t read) {
    const seine_tabulate_job *job = &plan->job;
    uint64_t head_bytes = seine_table_head_bytes(job);
    uint64_t size = head_bytes + plan->offsets[job->fragments.n_fragments];
    if (!read) {
        job->result->size = size;
        job->result->n_records = job->fragments.n_fragments;
    }
    if (!job->out || size > job->capacity) return;
    if (!read) seine_put_table_head(job, size);
    seine_put_table_line(job, job->out + head_bytes + plan->offsets[read], read,
                         line_of(plan, read));
}

static inline void seine_run_tabulate(seine_stream *stream, const seine_tabulate_job *job) {
    if (job->form == SEINE_BED_LINES) {
        seine_run_intervals(stream, job);
        return;
    }
    seine_scratch scratch = {.memory = job->scratch};
    tabulate_plan plan = plan_tabulate(job, &scratch);
    seine_thread_count reads = seine_known(job->fragments.n_fragments);
    SEINE_RUN_ITEMS(stream, measure_planes, &plan, seine_known(1));
    SEINE_RUN_ITEMS(stream, count_plane_word, &plan, seine_left_at(plan.n_words));
    seine_run_sums(stream, plan.before, 0, seine_left_at(plan.n_counts), plan.partial);
    SEINE_RUN_ITEMS(stream, size_line, &plan, reads);
    seine_run_sums(stream, 0, plan.offsets, reads, plan.partial);
    SEINE_RUN_ITEMS(stream, write_line, &plan, reads);
}

#endif
