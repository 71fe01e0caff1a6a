/* Sketches of an index as bit planes in the backend's memory. */
#ifndef SEINE_COMPARE_SKETCH_SET_H
#define SEINE_COMPARE_SKETCH_SET_H

#include "src/index/index.h"

/* Consecutive genomes of an index. */
typedef struct {
    uint32_t first, count;
} seine_rows;

static inline seine_rows seine_all_rows(const seine_index *index) {
    return (seine_rows){.count = (uint32_t)seine_n_genomes(index)};
}

/* A genome's distinct k-mers. Format 1 does not store them, so an index with no markers must have
 * fetched its sketches before threads ask. */
static inline uint64_t seine_distinct_kmers_of(const seine_index *index, uint32_t genome) {
    uint64_t stored = seine_genome_of(index, genome)->distinct_kmers;
    return stored || seine_has_markers(index) ? stored
                                              : seine_index_genome(index, genome).distinct_kmers;
}

/* Starts zeroed. The kernels number its rows from 0. */
typedef struct seine_sketch_set {
    const seine_index *index;
    seine_rows rows;
    uint64_t *distinct;
    uint32_t *collisions;
    seine_memory planes, device_collisions;
    seine_sliced sliced;
    seine_context *context; /* that compares, which need not be the index's */
} seine_sketch_set;

/* What one row takes of the backend's memory. */
static inline uint64_t seine_sliced_bytes(const seine_context *context,
                                          const seine_params *params) {
    return seine_sliced_row_words(params->sketch_size) * sizeof(uint32_t) *
           context->backend->sketch->sliced_copies;
}

/* The set is ready once the context's stream has been waited for. */
SEINE_MUST_CHECK seine_status seine_sketch_set_load(seine_sketch_set *set, seine_context *context,
                                                    const seine_index *index, seine_rows rows,
                                                    seine_error *err);
/* Likewise a copy of the set of all its genomes, which the index keeps. The copy is not freed. */
SEINE_MUST_CHECK seine_status seine_sketch_set_borrow(seine_sketch_set *set,
                                                      const seine_index *index, seine_error *err);
void seine_sketch_set_free(seine_sketch_set *set);

/* The distinct k-mers of one of its genomes, by its number in the index. */
static inline uint64_t seine_distinct_of(const seine_sketch_set *set, uint32_t genome) {
    return set->distinct[genome - set->rows.first];
}

/* From any thread, whether or not they have been fetched. */
SEINE_MUST_CHECK seine_status seine_read_sketches(const seine_index *index, seine_rows rows,
                                                  uint16_t *sketches, seine_error *err);

#endif
