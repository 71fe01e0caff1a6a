/* The matches of one batch of queries: comparing sketches, refining and filtering. */
#ifndef SEINE_COMPARE_BATCH_MATCHES_H
#define SEINE_COMPARE_BATCH_MATCHES_H

#include "src/compare/pair_finder.h"

/* Whether a refined match is one to write. The first argument is the finder. From any thread. */
bool seine_finder_keeps(void *finder, const seine_match *match);

/* One query's matches: with `top` its best, best first, and otherwise all in the order of the
 * references. They are valid during the call. */
typedef seine_status (*seine_match_consumer)(void *user, uint32_t query, seine_match *matches,
                                             size_t count, seine_error *err);
/* Calls back for each query of the batch in order. Threads may run at once. */
SEINE_MUST_CHECK seine_status seine_match_batch(seine_pair_finder *finder, unsigned thread,
                                                uint64_t batch, seine_match_consumer consume,
                                                void *user, seine_error *err);

#endif
