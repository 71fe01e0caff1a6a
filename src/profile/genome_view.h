/* A genome's markers, read from the index, beside what a sample shows of each. */
#ifndef SEINE_PROFILE_GENOME_VIEW_H
#define SEINE_PROFILE_GENOME_VIEW_H

#include "src/profile/sample.h"

/* Repeated markers would pass for depth, so a genome is judged by its unique ones. */
typedef enum { SEINE_UNIQUE, SEINE_FIRST_COPY, SEINE_LATER_COPY } seine_copy_kind;

/* One thread's. Starts zeroed. The arrays are in the genome's order. */
typedef struct {
    uint64_t genome;
    unsigned level;
    uint32_t count;
    seine_marker *markers;
    uint64_t *kmers;
    seine_marker_count *counts;
    uint8_t *copies; /* each a seine_copy_kind */
    seine_buffer memory;
} seine_genome_view;

/* Some of a view's markers. A sample often has few of them, so those are listed too. */
typedef struct {
    uint32_t *items, count;   /* rising numbers in the view */
    uint32_t *found, n_found; /* rising places in `items` */
} seine_marker_subset;

/* The number in the view of the subset's n-th found marker. */
static inline uint32_t seine_found_marker(seine_marker_subset subset, uint32_t n) {
    return subset.items[subset.found[n]];
}

/* `thread` is the caller's number in a parallel-for. */
SEINE_MUST_CHECK seine_status seine_genome_view_load(seine_genome_view *view,
                                                     const seine_counted_sample *sample,
                                                     unsigned thread, uint64_t genome,
                                                     seine_error *err);

#endif
