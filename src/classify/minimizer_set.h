/* The distinct minimizers of a sample's hit groups. Those that outgrow memory go to a scratch file.
 */
#ifndef SEINE_CLASSIFY_MINIMIZER_SET_H
#define SEINE_CLASSIFY_MINIMIZER_SET_H

#include "src/classify/settings.h"
#include "src/runtime/context.h"

typedef struct seine_minimizer_set seine_minimizer_set;

/* Sets that share `bytes_in_use` share one budget. Null when out of memory. */
seine_minimizer_set *seine_minimizer_set_create(seine_context *context,
                                                _Atomic uint64_t *bytes_in_use);
/* Accepts null. */
void seine_minimizer_set_destroy(seine_minimizer_set *set);

/* Runs after their look-up, and the same runs before it. */
typedef struct {
    const uint64_t *answered, *pending;
    size_t count;
    bool are_counted; /* their hit groups are in the sample's counts already */
} seine_hit_runs;

/* From any thread. */
SEINE_MUST_CHECK seine_status seine_minimizer_set_add(seine_minimizer_set *set, seine_hit_runs runs,
                                                      seine_buffer *scratch, seine_error *err);

/* Adds each taxon's hit groups and distinct minimizers to the counts, and empties the set. */
SEINE_MUST_CHECK seine_status seine_minimizer_set_count(seine_minimizer_set *set,
                                                        seine_taxon_counts *counts,
                                                        seine_error *err);
/* The same for the union of all ranks' sets, of which each rank counts a share. */
SEINE_MUST_CHECK seine_status seine_all_count_minimizer_sets(seine_minimizer_set *set,
                                                             seine_taxon_counts *counts,
                                                             seine_error *err);

#endif
