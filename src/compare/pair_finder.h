/* The plan of a comparison: which pairs are wanted, and how the queries are cut into batches. */
#ifndef SEINE_COMPARE_PAIR_FINDER_H
#define SEINE_COMPARE_PAIR_FINDER_H

#include "src/compare/batch_runner.h"
#include "src/compare/match.h"

/* What one thread owns. */
typedef struct {
    seine_batch_runner runner;
    seine_buffer matches;
} seine_finder_thread;

/* Starts zeroed. Ranks take batches in turn, which evens out the triangle. */
typedef struct {
    seine_comparison comparison;
    seine_criteria criteria;
    seine_estimator estimator;
    seine_buffer short_pairs; /* candidates beside those of the sketches */
    unsigned top;
    /* Each pair comes once, and the caller must keep both genomes' nearest. */
    bool needs_nearest;
    /* Unless it is 0, a query with more candidates than this leaves them unrefined, for the caller
     * to choose from. */
    uint32_t most_refined;
    uint32_t batch_rows;
    uint64_t n_batches;
    seine_finder_thread *threads;
    unsigned n_threads;
    _Atomic bool has_unaligned; /* whether a significant pair was left out for sharing too little */
} seine_pair_finder;

/* Null `queries` compares the references with each other; otherwise `rows` chooses among them. If
 * the options ask for refining, both sides have markers. There is a runner for each thread, unless
 * the caller's one thread will keep `n_in_flight` batches queued. Not collective. */
SEINE_MUST_CHECK seine_status seine_pair_finder_init(seine_pair_finder *finder,
                                                     const seine_index *queries, seine_rows rows,
                                                     const seine_index *references,
                                                     const seine_compare_options *options,
                                                     unsigned n_in_flight, seine_error *err);
/* After that, and before any batch. */
SEINE_MUST_CHECK seine_status seine_all_add_short_pairs(seine_pair_finder *finder,
                                                        seine_error *err);
void seine_pair_finder_free(seine_pair_finder *finder);

/* How many candidates of a genome that has very many are refined at first. */
static inline uint32_t seine_shortlist_length(unsigned top) { return 32 + 2 * top; }

static inline bool seine_is_matrix(seine_format format) {
    return format == SEINE_PHYLIP || format == SEINE_MATRIX;
}

/* Numbered as the kernels number them. */
seine_rows seine_batch_queries(const seine_pair_finder *finder, uint64_t batch);
int seine_rank_of_query(const seine_pair_finder *finder, uint32_t query);

#endif
