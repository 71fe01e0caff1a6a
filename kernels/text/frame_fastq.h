/* Framing FASTQ of four lines a record: a line's number says what it must hold. */
#ifndef SEINE_TEXT_FRAME_FASTQ_H
#define SEINE_TEXT_FRAME_FASTQ_H

#include "kernels/backend/records.h"
#include "kernels/text/sums.h"
#include "kernels/text/window.h"

enum { FASTQ_TILE = 64 };

typedef struct {
    seine_frame_job job;
    uint32_t n_tiles;
    uint32_t *lines_before; /* each tile */
    uint32_t *line_feeds;   /* four for each row */
    /* Records before the first that has a wrong byte, and the first whose lines do not fit. */
    uint32_t *n_clean, *n_well_formed;
    uint64_t *partial;
} fastq_plan;

static inline fastq_plan plan_fastq(const seine_frame_job *job, seine_scratch *scratch) {
    fastq_plan plan = {.job = *job};
    plan.n_tiles = (uint32_t)seine_div_up(job->end - job->begin, FASTQ_TILE);
    /* The shortest record has six bytes. */
    plan.job.max_records = seine_lesser(job->max_records, (job->end - job->begin) / 6);
    plan.lines_before = SEINE_TAKE(scratch, uint32_t, plan.n_tiles + 1);
    plan.line_feeds = SEINE_TAKE(scratch, uint32_t, 4 * (uint64_t)plan.job.max_records);
    plan.n_clean = SEINE_TAKE(scratch, uint32_t, 1);
    plan.n_well_formed = SEINE_TAKE(scratch, uint32_t, 1);
    plan.partial = SEINE_TAKE(scratch, uint64_t, SUM_MAX_WARPS);
    return plan;
}

SEINE_KERNEL_CODE void count_fastq_lines(const fastq_plan *plan, uint32_t tile) {
    const seine_frame_job *job = &plan->job;
    uint32_t at = job->begin + tile * FASTQ_TILE, n_lines = 0;
    for (unsigned i = 0; i < FASTQ_TILE / WINDOW_BYTES && at < job->end; i++, at += WINDOW_BYTES)
        n_lines += seine_popcount32(seine_bytes_equal(seine_load_window(job->text + at), '\n') &
                                    seine_first_bytes(job->end - at));
    plan->lines_before[tile] = n_lines;
}

SEINE_KERNEL_CODE void count_fastq_records(const fastq_plan *plan, uint32_t only) {
    plan->n_clean[only] = plan->n_well_formed[only] =
        seine_lesser(plan->lines_before[plan->n_tiles] / 4, plan->job.max_records);
}

SEINE_KERNEL_CODE void check_fastq_lines(const fastq_plan *plan, uint32_t tile) {
    const seine_frame_job *job = &plan->job;
    uint32_t at = job->begin + tile * FASTQ_TILE, line = plan->lines_before[tile];
    for (unsigned i = 0; i < FASTQ_TILE / WINDOW_BYTES && at < job->end; i++, at += WINDOW_BYTES) {
        seine_text_window window = seine_load_window(job->text + at);
        uint32_t left = seine_first_bytes(job->end - at);
        uint32_t feeds = seine_bytes_equal(window, '\n') & left;
        uint32_t returns = seine_bytes_equal(window, '\r');
        uint32_t content =
            ~(feeds | seine_returns_before_feeds(job->text, at, job->end, returns, feeds));
        uint32_t no_quality = seine_bytes_within(window, 0, ' ');
        uint32_t no_letter = ~seine_sequence_bytes(window);
        if (job->skip_gaps) no_letter |= seine_bytes_within(window, '-', '.');
        for (;; feeds &= feeds - 1, line++) {
            if (line / 4 >= job->max_records) return;
            uint32_t own = left & (feeds ^ (feeds - 1));
            uint32_t wrong = line % 4 == 1 ? no_letter : line % 4 == 3 ? no_quality : returns;
            if (wrong & content & own) seine_lower_to(plan->n_clean, line / 4);
            if (!feeds) break;
            plan->line_feeds[line] = at + seine_lowest_bit32(feeds);
            left &= ~own;
        }
    }
}

SEINE_KERNEL_CODE void make_fastq_row(const fastq_plan *plan, uint32_t record) {
    const char *text = plan->job.text;
    const uint32_t *feeds = plan->line_feeds + 4 * record;
    uint32_t begin = record ? feeds[-1] + 1 : plan->job.begin;
    if (text[begin] != '@' || text[feeds[1] + 1] != '+' ||
        feeds[0] - begin - 1 > SEINE_MAX_HEADER_BYTES ||
        feeds[2] - feeds[1] - 2 > SEINE_MAX_HEADER_BYTES) {
        seine_lower_to(plan->n_well_formed, record);
        return;
    }
    uint32_t letters_end = feeds[1] - (text[feeds[1] - 1] == '\r');
    uint32_t n_qualities = feeds[3] - (text[feeds[3] - 1] == '\r') - feeds[2] - 1;
    seine_record row = {.begin = begin,
                        .header_end = feeds[0] - (text[feeds[0] - 1] == '\r'),
                        .letters_begin = feeds[0] + 1,
                        .letters_end = letters_end,
                        .end = feeds[3] + 1,
                        .n_letters = letters_end - feeds[0] - 1};
    plan->job.records[record] = row;
    if (n_qualities != row.n_letters) seine_lower_to(plan->n_well_formed, record);
}

SEINE_KERNEL_CODE void conclude_fastq(const fastq_plan *plan, uint32_t only) {
    uint32_t n = seine_lesser(*plan->n_clean, *plan->n_well_formed);
    seine_framed framed = {.n_records = n,
                           .end = n ? plan->line_feeds[4 * n - 1] + 1 : plan->job.begin,
                           .n_lines = 4 * n,
                           .open = 0};
    plan->job.result[only] = framed;
}

static inline void seine_run_frame_fastq(seine_stream *stream, const seine_frame_job *job) {
    seine_scratch scratch = {.memory = job->scratch};
    fastq_plan plan = plan_fastq(job, &scratch);
    seine_thread_count tiles = seine_known(plan.n_tiles);
    SEINE_RUN_ITEMS(stream, count_fastq_lines, &plan, tiles);
    seine_run_sums(stream, plan.lines_before, 0, tiles, plan.partial);
    SEINE_RUN_ITEMS(stream, count_fastq_records, &plan, seine_known(1));
    SEINE_RUN_ITEMS(stream, check_fastq_lines, &plan, tiles);
    SEINE_RUN_ITEMS(stream, make_fastq_row, &plan, seine_left_at(plan.n_clean));
    SEINE_RUN_ITEMS(stream, conclude_fastq, &plan, seine_known(1));
}

#endif
