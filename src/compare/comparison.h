/* Two sets of sketches on the device, and the strips of their pair space. */
#ifndef SEINE_COMPARE_COMPARISON_H
#define SEINE_COMPARE_COMPARISON_H

#include "src/compare/ani.h"
#include "src/index/index.h"

typedef struct {
    const seine_index *index;
    uint64_t *distinct;
    uint32_t *collisions;
    seine_memory planes, device_collisions;
} seine_sketch_set;

/* Starts zeroed. */
typedef struct {
    seine_context *context;
    seine_sketch_set references, own_queries;
    const seine_sketch_set *queries;
    seine_mirror tables;
    seine_keep_rule host_rule;
    seine_strip strip; /* all but a tile's rows and results */
    uint64_t n_tested;
} seine_comparison;

/* Null `queries` compares the references with each other. `whole_rows` gives each query all its
 * partners, itself too, that have any signal. Not collective. */
SEINE_MUST_CHECK seine_status seine_comparison_init(seine_comparison *comparison,
                                                    const seine_index *queries,
                                                    const seine_index *references,
                                                    const seine_compare_options *options,
                                                    bool whole_rows, seine_error *err);
void seine_comparison_free(seine_comparison *comparison);
/* Queries per strip, so that a strip keeps about that many pairs, judged from a seeded sample. It
 * depends on the sketches alone. */
uint32_t seine_comparison_strip_rows(const seine_comparison *comparison, uint64_t wanted_pairs);

#endif
