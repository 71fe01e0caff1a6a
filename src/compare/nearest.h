/* Every genome's nearest within one index, from one comparison of each pair. */
#ifndef SEINE_COMPARE_NEAREST_H
#define SEINE_COMPARE_NEAREST_H

#include "src/compare/batch_matches.h"
#include "src/compare/best_matches.h"

/* Runs all of this rank's batches. Afterwards a rank has the lists of its own batches' queries,
 * which may be longer than the finder's `top`. Destroy them after a failure too. */
SEINE_MUST_CHECK seine_status seine_all_find_nearest(seine_pair_finder *finder,
                                                     seine_best_matches **nearest,
                                                     seine_error *err);
/* A genome's `top` nearest, best first. Call it once for a genome. */
seine_match *seine_nearest_of(seine_best_matches *nearest, uint32_t genome, unsigned top,
                              size_t *count);

#endif
