/* Seeds: hashes of a sample of a genome's k-mers, by which its relatives are found.
 *
 * A genome is sampled just densely enough to share a few seeds with any partner that matters. The
 * samples of different densities are nested, so a pair is sampled at the lower of its two. Seeds
 * come from markers, and from the sketch where there are too few of those. */
#ifndef SEINE_COMPARE_SEEDS_H
#define SEINE_COMPARE_SEEDS_H

#include "src/compare/sketch_set.h"
#include "src/runtime/bloom.h"

/* The pairs that must be found. Sizes are in distinct k-mers, and shares are from 0 to 1. */
typedef struct {
    /* A pair matters if it has that identity over both these shares... */
    double identity, share_of_shorter, share_of_longer;
    double sufficient_share; /* ...or over this share of the longer */
    bool uses_sketches;
} seine_seed_goal;

/* Made from a goal by seine_seed_rule_of. */
typedef struct {
    seine_seed_goal goal;
    const seine_params *params;
    uint64_t smallest_size;
    double marker_survival, sketch_survival; /* the chance that a seed has no difference */
} seine_seed_rule;

/* `smallest_size` is that of the smallest genome on either side. */
seine_seed_rule seine_seed_rule_of(seine_seed_goal goal, const seine_params *params,
                                   uint64_t smallest_size);

typedef struct {
    uint64_t size;
    double marker_rate; /* seeds for each k-mer */
    uint32_t n_buckets; /* the first so many of the sketch give seeds too */
} seine_sampling;

seine_sampling seine_sampling_of(const seine_seed_rule *rule, const seine_index *index,
                                 uint32_t genome);
/* Seeds past this many are left out. Real sequence has fewer. */
uint64_t seine_most_seeds(const seine_sampling *sampling);
/* Whether two genomes that share that many seeds may meet the goal. Symmetric. */
bool seine_shares_enough(const seine_seed_rule *rule, const seine_sampling *one,
                         const seine_sampling *other, uint32_t n_shared);
/* The identity that they would have if the shorter lay within the longer; 0 if it is unknown. */
double seine_seed_identity(const seine_sampling *one, const seine_sampling *other,
                           uint32_t n_shared);

/* Those of some rows of an index whose size is in [least_size, end_size). */
typedef struct {
    const seine_index *index;
    seine_rows rows;
    uint64_t least_size, end_size;
    seine_bloom wanted; /* if it has words, the seeds that it lacks may be left out */
} seine_genome_range;

static inline bool seine_range_holds(const seine_genome_range *range, uint32_t genome) {
    uint64_t size = seine_distinct_kmers_of(range->index, genome);
    return size >= range->least_size && size < range->end_size;
}

/* The seeds of one genome. They are distinct, and none is 0. */
typedef struct {
    uint32_t genome;
    seine_sampling sampling;
    const uint64_t *hashes;
    size_t count;
} seine_seeds;

typedef seine_status (*seine_seed_consumer)(void *user, unsigned thread, const seine_seeds *seeds,
                                            seine_error *err);
/* Samples this rank's share of the genomes, on all its threads. */
SEINE_MUST_CHECK seine_status seine_sample_genomes(const seine_genome_range *range,
                                                   const seine_seed_rule *rule,
                                                   seine_seed_consumer consume, void *user,
                                                   seine_error *err);

#endif
