/* Choosing the planes of a comparison's fast path, and whether to take it at all. */
#ifndef SEINE_COMPARE_BOUND_PLAN_H
#define SEINE_COMPARE_BOUND_PLAN_H

#include "kernels/math/similarity.h"

enum { SEINE_LEAST_SHARED_ENTRIES = SEINE_SLAB_BUCKETS / 2 + 1 };

/* Fills a bound's table, and returns the bound that is cheapest for unrelated genomes; one of no
 * planes if none pays. */
seine_bound seine_plan_bound(const seine_keep_rule *rule, uint32_t *least_shared);
/* Whether the bound leaves this pair of sketches to be counted in full. */
bool seine_bound_passes(const seine_bound *bound, const uint16_t *query, const uint16_t *reference,
                        uint32_t n_buckets);
/* Whether the bound beats counting every pair, when that share of the pairs passes it. */
bool seine_bound_pays(const seine_bound *bound, uint32_t n_buckets, double passing_share,
                      double lone_pair_cost);

#endif
