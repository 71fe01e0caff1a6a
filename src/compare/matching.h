/* A comparison cut into strips, and a rank's workers that turn strips into matches. */
#ifndef SEINE_COMPARE_MATCHING_H
#define SEINE_COMPARE_MATCHING_H

#include "src/compare/match.h"
#include "src/compare/strip_runner.h"

/* What one worker owns. */
typedef struct {
    seine_strip_runner runner;
    seine_buffer matches;
} seine_matcher;

/* Starts zeroed. Strips go round the ranks, which evens out the triangle. */
typedef struct {
    seine_comparison comparison;
    seine_criteria criteria;
    seine_refiner *refiner; /* null where the sketches' values stand */
    unsigned top;
    /* Each pair comes once, and the caller must keep both genomes' nearest. */
    bool needs_nearest;
    uint32_t strip_rows;
    uint64_t n_strips;
    seine_matcher *matchers;
    unsigned n_matchers;
    _Atomic uint64_t n_unaligned; /* significant pairs that shared too little */
} seine_matching;

/* Null `queries` compares the references with each other. Options are taken as they are: if they
 * ask for refining, both sides have markers. There is a matcher for each thread, unless the caller
 * will queue `n_unattended` strips at once from its own. Not collective. */
SEINE_MUST_CHECK seine_status seine_matching_init(seine_matching *matching,
                                                  const seine_index *queries,
                                                  const seine_index *references,
                                                  const seine_compare_options *options,
                                                  unsigned n_unattended, seine_error *err);
void seine_matching_free(seine_matching *matching);

static inline bool seine_is_matrix(seine_format format) {
    return format == SEINE_PHYLIP || format == SEINE_MATRIX;
}

typedef struct {
    uint32_t first, count;
} seine_rows;

seine_rows seine_strip_rows(const seine_matching *matching, uint64_t strip);
int seine_rank_of_query(const seine_matching *matching, uint32_t query);

/* One query's matches: with `top` its best, best first, and otherwise all in the order of the
 * references. They are valid during the call. */
typedef seine_status (*seine_match_consumer)(void *user, uint32_t query, const seine_match *matches,
                                             size_t count, seine_error *err);
/* Calls back for each query of the strip in order. Workers may run at once. */
SEINE_MUST_CHECK seine_status seine_match_strip(seine_matching *matching, unsigned worker,
                                                uint64_t strip, seine_match_consumer consume,
                                                void *user, seine_error *err);

#endif
