/* Lists of candidate pairs that all ranks hold, and refining them together. */
#ifndef SEINE_COMPARE_CANDIDATES_H
#define SEINE_COMPARE_CANDIDATES_H

#include "src/compare/match.h"

/* Orders two seine_candidate by query, and then by reference. */
int seine_candidate_order(const void *left, const void *right);
/* Also drops duplicates. */
void seine_sort_candidates(seine_buffer *candidates);
/* In a sorted list, the place of the first whose query is that genome or a later one. */
size_t seine_first_candidate(const seine_buffer *candidates, uint32_t query);
size_t seine_first_match(const seine_buffer *matches, uint32_t query);

/* `parts` has a buffer for each thread, and is freed. Unless the agreed `status` is a failure,
 * the parts of all ranks are added to `all`. */
SEINE_MUST_CHECK seine_status seine_all_join_buffers(seine_context *context, seine_buffer *parts,
                                                     seine_status status, seine_buffer *all,
                                                     seine_error *err);

/* Called from any thread. */
typedef bool (*seine_match_filter)(void *user, const seine_match *match);

/* Adds those of the candidates that pass the filter to `matches`, and sorts that as candidates are.
 * Their pairs have no counts. */
SEINE_MUST_CHECK seine_status seine_all_refine_candidates(const seine_estimator *estimator,
                                                          const seine_buffer *candidates,
                                                          seine_match_filter keeps, void *user,
                                                          seine_buffer *matches, seine_error *err);

#endif
