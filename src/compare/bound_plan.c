#include "src/compare/bound_plan.h"

#include <math.h>

#include "src/compare/sketch_estimate.h"

static const double ONE = (double)SEINE_FIXED_ONE;

/* More shared buckets never turn a kept pair into a dropped one, and a collision chance never does
 * the reverse. */
static uint32_t fewest_shared(const seine_keep_rule *rule, uint32_t unshared) {
    uint32_t low = 0, high = rule->n_buckets + 1;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (seine_keeps(rule, (seine_counts){middle, unshared, unshared}, 0))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void fill_least_shared(const seine_keep_rule *rule, uint32_t *least_shared) {
    uint32_t least = UINT32_MAX;
    for (uint32_t unshared = (uint32_t)seine_max(rule->n_buckets / 2, SEINE_LEAST_SHARED_ENTRIES);
         unshared != UINT32_MAX; unshared--) {
        if (unshared <= rule->n_buckets / 2)
            least = (uint32_t)seine_min(least, fewest_shared(rule, unshared));
        if (unshared < SEINE_LEAST_SHARED_ENTRIES) least_shared[unshared] = least;
    }
}

/* How often unrelated genomes of similar size pass the bound, with fewer unshared buckets than
 * usual. */
static double pass_chance(const seine_bound *bound, uint32_t n_buckets) {
    double n_ordered = 32.0 * bound->ordered_words;
    double high_ties =
        n_ordered * ldexp(SEINE_CODE_WIDTH / ONE / 4, SEINE_CODE_BITS - (int)bound->high_planes);
    double low_ties = ldexp(n_buckets - n_ordered, -(int)bound->low_planes);
    uint32_t unshared = (uint32_t)((n_ordered - high_ties) / 2 - 0.7 * sqrt(n_ordered));
    return seine_poisson_tail(bound->least_shared[unshared], high_ties + low_ties);
}

/* Costs are in logic instructions a pair on a GPU, where counting a lone pair in full is costly. */
enum { FULL_WORD_COST = 2 * SEINE_CODE_BITS + 3, LONE_WORD_COST = 400 };

static uint32_t n_words_of(uint32_t n_buckets) { return seine_slabs(n_buckets) * SEINE_SLAB_WORDS; }

static double own_cost(const seine_bound *bound, uint32_t n_buckets) {
    return bound->ordered_words * (2 * bound->high_planes + 4) +
           (n_words_of(n_buckets) - bound->ordered_words) * (bound->low_planes + 1);
}

static double cost_of(const seine_bound *bound, uint32_t n_buckets) {
    return own_cost(bound, n_buckets) +
           pass_chance(bound, n_buckets) * n_words_of(n_buckets) * LONE_WORD_COST;
}

seine_bound seine_plan_bound(const seine_keep_rule *rule, uint32_t *least_shared) {
    seine_bound best = {0}, trial = {.least_shared = least_shared};
    if (rule->n_buckets <= SEINE_SLAB_BUCKETS) return best;
    fill_least_shared(rule, least_shared);
    /* Counting every pair costs just over an instruction a bucket; the bound must take far less.
     */
    double least_cost = 0.6 * rule->n_buckets;
    for (trial.ordered_words = 2; trial.ordered_words <= SEINE_SLAB_WORDS; trial.ordered_words += 2)
        for (trial.high_planes = SEINE_LEAST_HIGH_PLANES; trial.high_planes <= SEINE_CODE_BITS;
             trial.high_planes++)
            for (trial.low_planes = 2; trial.low_planes <= SEINE_CODE_BITS; trial.low_planes++) {
                double cost = cost_of(&trial, rule->n_buckets);
                if (cost >= least_cost) continue;
                least_cost = cost;
                best = trial;
            }
    return best;
}

bool seine_bound_passes(const seine_bound *bound, const uint16_t *query, const uint16_t *reference,
                        uint32_t n_buckets) {
    uint32_t n_ordered = 32 * bound->ordered_words, shift = SEINE_CODE_BITS - bound->high_planes;
    uint32_t n_above = 0, n_below = 0, n_ties = 0, low = (1U << bound->low_planes) - 1;
    for (uint32_t i = 0; i < n_ordered; i++) {
        n_above += query[i] >> shift > reference[i] >> shift;
        n_below += query[i] >> shift < reference[i] >> shift;
    }
    for (uint32_t i = n_ordered; i < n_buckets; i++)
        n_ties += (query[i] != 0) & !((query[i] ^ reference[i]) & low);
    return n_ordered - n_above - n_below + n_ties >=
           bound->least_shared[seine_min(n_above, n_below)];
}

bool seine_bound_pays(const seine_bound *bound, uint32_t n_buckets, double passing_share,
                      double lone_pair_cost) {
    /* Measured, a bound takes a fifth more than its instructions say. */
    double share_of_full =
        1.2 * own_cost(bound, n_buckets) / (n_words_of(n_buckets) * FULL_WORD_COST);
    return share_of_full + passing_share * lone_pair_cost < 0.9;
}
