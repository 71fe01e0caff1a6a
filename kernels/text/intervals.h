/* Writing the BED lines of a batch. A thread takes one word of the hits. */
#ifndef SEINE_TEXT_INTERVALS_H
#define SEINE_TEXT_INTERVALS_H

#include "kernels/text/bed_line.h"
#include "kernels/text/sums.h"

typedef struct {
    seine_tabulate_job job;
    uint32_t *n_words;
    uint64_t *partial;
    uint64_t *offsets; /* of each word's text; it takes the rest of the scratch */
} intervals_plan;

SEINE_KERNEL_CODE uint64_t put_word_edges(const seine_tabulate_job *job, uint32_t word, char *out) {
    seine_bed_edges edges = seine_bed_edges_in(job, word);
    uint64_t size = 0;
    for (uint32_t read = 0; edges.all; edges.all &= edges.all - 1) {
        uint32_t bit = seine_popcount(~edges.all & (edges.all - 1)), position = 64 * word + bit;
        if (job->begins[read + 1] <= position)
            read = seine_search_narrow(job->begins, read, job->fragments.n_fragments, position);
        bool is_begin = edges.begins >> bit & 1;
        seine_name name = {0, 0};
        if (is_begin)
            name = seine_name_of(job->fragments.text[0], seine_mate_of(&job->fragments, read, 0));
        size += seine_put_bed_edge(job, out ? out + size : out, is_begin, name,
                                   position - job->begins[read]);
    }
    return size;
}

SEINE_KERNEL_CODE void count_edge_words(const intervals_plan *plan, uint32_t only) {
    plan->n_words[only] = (uint32_t)seine_plane_words(seine_bed_end(&plan->job));
}

SEINE_KERNEL_CODE void size_edges(const intervals_plan *plan, uint32_t word) {
    plan->offsets[word] = put_word_edges(&plan->job, word, 0);
}

SEINE_KERNEL_CODE void conclude_edges(const intervals_plan *plan, uint32_t only) {
    const seine_tabulate_job *job = &plan->job;
    seine_written written = {.size = plan->offsets[*plan->n_words]};
    job->result[only] = written;
    if (!job->out || written.size > job->capacity) *plan->n_words = 0;
}

SEINE_KERNEL_CODE void write_edges(const intervals_plan *plan, uint32_t word) {
    put_word_edges(&plan->job, word, plan->job.out + plan->offsets[word]);
}

static inline void seine_run_intervals(seine_stream *stream, const seine_tabulate_job *job) {
    seine_scratch scratch = {.memory = job->scratch};
    intervals_plan plan = {.job = *job};
    plan.n_words = SEINE_TAKE(&scratch, uint32_t, 1);
    plan.partial = SEINE_TAKE(&scratch, uint64_t, SUM_MAX_WARPS);
    plan.offsets = SEINE_TAKE(&scratch, uint64_t, 1);
    seine_thread_count words = seine_left_at(plan.n_words);
    SEINE_RUN_ITEMS(stream, count_edge_words, &plan, seine_known(1));
    SEINE_RUN_ITEMS(stream, size_edges, &plan, words);
    seine_run_sums(stream, 0, plan.offsets, words, plan.partial);
    SEINE_RUN_ITEMS(stream, conclude_edges, &plan, seine_known(1));
    SEINE_RUN_ITEMS(stream, write_edges, &plan, words);
}

#endif
