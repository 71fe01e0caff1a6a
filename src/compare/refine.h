/* ANI over the part that two genomes share, from their markers. */
#ifndef SEINE_COMPARE_REFINE_H
#define SEINE_COMPARE_REFINE_H

#include "seine.h"
#include "src/compare/refined.h"

typedef struct seine_refiner seine_refiner;

/* Borrows the indexes, which have markers, until it is destroyed. Null `queries` stands for the
 * references. A genome is read and prepared when a pair first needs it. Prepared genomes take at
 * most `cap_bytes` of the backend's memory, or with 0 most of what the rank has left, though always
 * enough for one pair. Not collective. */
SEINE_MUST_CHECK seine_status seine_refiner_create(const seine_index *queries,
                                                   const seine_index *references,
                                                   uint64_t cap_bytes, seine_refiner **refiner,
                                                   seine_error *err);
void seine_refiner_destroy(seine_refiner *refiner);

/* Fills results[i] for each pairs[i], on the calling thread. Threads may call at once, each with
 * its own `worker`, which is less than the context's n_threads. */
SEINE_MUST_CHECK seine_status seine_refine(seine_refiner *refiner, unsigned worker,
                                           const seine_candidate *pairs, uint64_t n_pairs,
                                           seine_refined *results, seine_error *err);
/* The same, shared among all the context's threads. No other call may be running. */
SEINE_MUST_CHECK seine_status seine_refine_in_parallel(seine_refiner *refiner,
                                                       const seine_candidate *pairs,
                                                       uint64_t n_pairs, seine_refined *results,
                                                       seine_error *err);

#endif
