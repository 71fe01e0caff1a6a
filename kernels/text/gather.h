/* Copying chosen records side by side. Each thread makes one aligned window of the output. */
#ifndef SEINE_TEXT_GATHER_H
#define SEINE_TEXT_GATHER_H

#include "kernels/backend/records.h"
#include "kernels/math/cells.h"
#include "kernels/text/sums.h"
#include "kernels/text/window.h"

/* Renaming keeps of a + line only the +, which ends at `begin`, its CRs, and the LF at `end`. */
typedef struct {
    uint32_t begin, end, n_returns;
} gather_cut;

typedef struct {
    seine_gather_job job;
    uint32_t n_mates, n_records; /* that are looked at */
    uint64_t *offsets;           /* of each record in the output */
    gather_cut *cuts;
    uint32_t *n_items; /* of the launch that copies */
    uint64_t *partial;
} gather_plan;

static inline gather_plan plan_gather(const seine_gather_job *job, seine_scratch *scratch) {
    gather_plan plan = {.job = *job, .n_mates = job->end_mate - job->first_mate};
    plan.n_records = job->fragments.n_fragments * plan.n_mates;
    plan.offsets = SEINE_TAKE(scratch, uint64_t, plan.n_records + 1ULL);
    plan.n_items = SEINE_TAKE(scratch, uint32_t, 1);
    plan.partial = SEINE_TAKE(scratch, uint64_t, SUM_MAX_WARPS);
    return plan;
}

typedef struct {
    const char *text;
    const seine_record *row;
    uint32_t fragment, mate;
} gather_source;

SEINE_KERNEL_CODE gather_source source_of(const gather_plan *plan, uint32_t record) {
    const seine_fragments *fragments = &plan->job.fragments;
    uint32_t fragment = plan->n_mates == 2 ? record / 2 : record;
    uint32_t mate = plan->n_mates == 2 ? record % 2 : plan->job.first_mate;
    gather_source source = {.text = mate ? fragments->text[1] : fragments->text[0],
                            .row = seine_mate_of(fragments, fragment, mate),
                            .fragment = fragment,
                            .mate = mate};
    return source;
}

SEINE_KERNEL_CODE gather_cut find_cut(const char *text, const seine_record *row) {
    gather_cut cut = {.begin = row->end, .end = row->end, .n_returns = 0};
    if (text[row->begin] != '@') return cut;
    uint32_t at = row->n_letters ? row->letters_end : row->header_end;
    while (at < row->end && text[at++] != '+')
        continue;
    cut.begin = at;
    for (; (at = seine_find_line_end(text, at, row->end)) < row->end && text[at] == '\r'; at++)
        cut.n_returns++;
    cut.end = at;
    return cut;
}

SEINE_KERNEL_CODE void clear_gathered(const gather_plan *plan, uint32_t only) {
    seine_written none = {0};
    plan->job.result[only] = none;
}

SEINE_KERNEL_CODE bool is_wanted(const gather_plan *plan, gather_source source) {
    uint32_t class_number = plan->job.classes[source.fragment];
    return class_number < 64 && plan->job.wanted >> class_number & 1;
}

/* Only a record that is not wanted has the size 0. */
SEINE_KERNEL_CODE void count_gathered(const gather_plan *plan, uint32_t record,
                                      gather_source source, uint32_t size) {
    plan->offsets[record] = size;
    seine_add_to(&plan->job.result->n_records, size != 0);
    seine_add_to(&plan->job.result->n_letters, size ? source.row->n_letters : 0);
}

SEINE_KERNEL_CODE void size_record(const gather_plan *plan, uint32_t record) {
    const seine_gather_job *job = &plan->job;
    gather_source source = source_of(plan, record);
    bool wanted = is_wanted(plan, source);
    uint32_t size = wanted ? source.row->end - source.row->begin : 0;
    if (wanted && job->first_number) {
        gather_cut cut = plan->cuts[record] = find_cut(source.text, source.row);
        size += 1 + seine_count_digits(job->first_number + source.fragment) + cut.n_returns -
                (source.row->header_end - source.row->begin) - (cut.end - cut.begin);
    }
    count_gathered(plan, record, source, size);
}

SEINE_KERNEL_CODE void conclude_gathered(const gather_plan *plan, uint32_t only) {
    const seine_gather_job *job = &plan->job;
    uint64_t size = job->result[only].size = plan->offsets[plan->n_records];
    *plan->n_items =
        size && size <= job->capacity
            ? (uint32_t)seine_div_up((uintptr_t)job->out % WINDOW_BYTES + size, WINDOW_BYTES)
            : 0;
}

/* A stretch of a record's output: of its text, else of its number, else of CRs. */
typedef struct {
    const char *from;
    uint64_t number;
    uint32_t size;
} gather_stretch;

/* The stretch that goes on from byte `at` of a renamed record. */
SEINE_KERNEL_CODE gather_stretch renamed_stretch(const gather_plan *plan, uint32_t record,
                                                 gather_source source, uint32_t at) {
    gather_stretch stretch = {.from = source.text + source.row->begin, .number = 0, .size = 1};
    if (!at--) return stretch;
    uint64_t number = plan->job.first_number + source.fragment;
    uint32_t n_digits = seine_count_digits(number);
    gather_cut cut = plan->cuts[record];
    uint32_t to_cut = n_digits + cut.begin - source.row->header_end;
    stretch.from = 0;
    if (at < n_digits) {
        stretch.number = number;
        stretch.size = n_digits - at;
    } else if (at < to_cut) {
        stretch.size = to_cut - at;
        stretch.from = source.text + cut.begin - stretch.size;
    } else if (at >= to_cut + cut.n_returns) {
        stretch.size = source.row->end - cut.end - (at - to_cut - cut.n_returns);
        stretch.from = source.text + source.row->end - stretch.size;
    }
    return stretch;
}

SEINE_KERNEL_CODE void gather_window(const gather_plan *plan, uint32_t window) {
    const seine_gather_job *job = &plan->job;
    const uint64_t *offsets = plan->offsets;
    uint64_t end = (window + 1ULL) * WINDOW_BYTES - (uintptr_t)job->out % WINDOW_BYTES;
    uint64_t at = window ? end - WINDOW_BYTES : 0;
    end = seine_min(end, offsets[plan->n_records]);
    for (uint32_t record = seine_search_wide(offsets, 0, plan->n_records, at); at < end;) {
        if (offsets[record + 1] <= at) record++;
        if (offsets[record + 1] <= at)
            record = seine_search_wide(offsets, record, plan->n_records, at);
        gather_source source = source_of(plan, record);
        uint32_t done = (uint32_t)(at - offsets[record]);
        gather_stretch stretch = {.from = source.text + source.row->begin,
                                  .number = 0,
                                  .size = (uint32_t)(offsets[record + 1] - at)};
        if (job->first_number)
            stretch = renamed_stretch(plan, record, source, done);
        else
            stretch.from += done;
        uint32_t size = seine_lesser(stretch.size, (uint32_t)(end - at));
        if (stretch.from) {
            seine_store_window(job->out + at, seine_load_window(stretch.from), size);
        } else if (stretch.number) {
            for (uint32_t later = stretch.size - size; later; later--)
                stretch.number /= 10;
            seine_write_digits(job->out + at, stretch.number, size);
        } else {
            job->out[at] = '\r';
        }
        at += size;
    }
}

static inline void seine_run_gather(seine_stream *stream, const seine_gather_job *job) {
    seine_scratch scratch = {.memory = job->scratch};
    gather_plan plan = plan_gather(job, &scratch);
    plan.cuts = SEINE_TAKE(&scratch, gather_cut, plan.n_records);
    SEINE_RUN_ITEMS(stream, clear_gathered, &plan, seine_known(1));
    SEINE_RUN_ITEMS(stream, size_record, &plan, seine_known(plan.n_records));
    seine_run_sums(stream, 0, plan.offsets, seine_known(plan.n_records), plan.partial);
    SEINE_RUN_ITEMS(stream, conclude_gathered, &plan, seine_known(1));
    if (job->out) SEINE_RUN_ITEMS(stream, gather_window, &plan, seine_left_at(plan.n_items));
}

#endif
