/* An inverted index from seeds to the genomes that have them. A look-up takes time for the related
 * genomes alone, however many others there are. */
#ifndef SEINE_COMPARE_SEED_INDEX_H
#define SEINE_COMPARE_SEED_INDEX_H

#include "src/compare/seeds.h"

typedef struct seine_seed_index seine_seed_index;

/* The ranks share the sampling, and each gets the whole index. Destroy it after a failure too. */
SEINE_MUST_CHECK seine_status seine_all_index_seeds(const seine_genome_range *genomes,
                                                    const seine_seed_rule *rule,
                                                    seine_seed_index **index, seine_error *err);
/* Accepts null. */
void seine_seed_index_destroy(seine_seed_index *index);

/* The seeds of one of its genomes. */
seine_seeds seine_indexed_seeds(const seine_seed_index *index, uint32_t genome);
const seine_sampling *seine_indexed_sampling(const seine_seed_index *index, uint32_t genome);

/* A filter of all its seeds, as from seine_bloom_create. */
seine_bloom seine_bloom_of_seeds(const seine_seed_index *index);

typedef struct {
    uint32_t genome, n_shared;
} seine_seed_hit;

/* Lists the genomes that share enough of the seeds, in no order. Threads may call at once, and a
 * thread's hits last until its next call. */
SEINE_MUST_CHECK seine_status seine_look_up_seeds(seine_seed_index *index, unsigned thread,
                                                  const seine_seeds *seeds, seine_seed_hit **hits,
                                                  size_t *n_hits, seine_error *err);

#endif
