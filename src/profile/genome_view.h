/* A genome's markers, beside what a sample shows of them. */
#ifndef SEINE_PROFILE_GENOME_VIEW_H
#define SEINE_PROFILE_GENOME_VIEW_H

#include "src/profile/sample.h"

/* One thread's. Starts zeroed. A sample often has few of the markers, so only those are listed. */
typedef struct {
    seine_genome_markers genome;
    const uint64_t *kmers; /* of all markers; null if the genome is from the dictionary */
    seine_found_markers found;
    seine_buffer memory;
} seine_genome_view;

/* Some of a view's markers. */
typedef struct {
    uint64_t *members;
    uint32_t count, n_found;
    uint32_t *n_before; /* members before each word, and then all of them */
    uint32_t *found;    /* rising places in the view's list */
} seine_marker_subset;

/* The number in the genome of the subset's n-th found marker, and its count. */
static inline uint32_t seine_found_marker(const seine_genome_view *view, seine_marker_subset subset,
                                          uint32_t n) {
    return view->found.places[subset.found[n]];
}
static inline const seine_marker_count *seine_found_count(const seine_genome_view *view,
                                                          seine_marker_subset subset, uint32_t n) {
    return view->found.counts + subset.found[n];
}

/* How many members come before that marker. */
static inline uint32_t seine_rank_of_found(const seine_genome_view *view,
                                           seine_marker_subset subset, uint32_t n) {
    return seine_rank_of_bit(subset.members, subset.n_before, seine_found_marker(view, subset, n));
}

/* `thread` is the caller's number in a parallel-for. */
SEINE_MUST_CHECK seine_status seine_genome_view_load(seine_genome_view *view,
                                                     const seine_counted_sample *sample,
                                                     unsigned thread, uint64_t genome,
                                                     seine_buffer *scratch, seine_error *err);

#endif
