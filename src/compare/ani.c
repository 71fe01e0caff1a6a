#include "src/compare/ani.h"

#include <math.h>

#include "src/index/params.h"

static const double Z_95 = 1.959964, ONE = (double)SEINE_FIXED_ONE;

/* P(X >= count) for a Poisson X. It bounds the binomial tail of chance ties from above. */
static double poisson_tail(uint32_t count, double mean) {
    if (count <= mean) return count ? 1 - 0.5 * count / mean : 1;
    int sign;
    double log_first = count * log(mean) - mean - lgamma_r(count + 1.0, &sign), sum = 1, term = 1;
    if (log_first < -690) return 0;
    for (uint32_t i = count + 1; term > 1e-9; i++)
        sum += term *= mean / i;
    return exp(log_first) * sum;
}

uint32_t seine_collision_chance(const seine_params *params, uint64_t n_distinct) {
    seine_shape shape = seine_sketch_shape(params);
    double chance =
        (double)n_distinct * (ONE / seine_kmer_space(&shape, shape.k) + 1.0 / params->sketch_size);
    return chance < UINT32_MAX ? (uint32_t)chance : UINT32_MAX;
}

static double less_chance(double share, double chance) {
    return fmin(1, fmax(0, (share - chance) / (1 - chance)));
}

seine_similarity seine_estimate(const seine_params *params, seine_counts counts,
                                uint64_t query_distinct, uint64_t reference_distinct) {
    seine_similarity result = {NAN, NAN, NAN, NAN, NAN, NAN, 1};
    if (!counts.shared) return result;
    uint32_t collision =
        seine_collision_chance(params, seine_max(query_distinct, reference_distinct));
    double chance = (double)seine_tie_chance(counts, params->sketch_size, collision) / ONE;
    double n = counts.shared + seine_unshared(counts), seen = counts.shared / n,
           root = 1.0 / params->sketch_k;
    result.p_value = poisson_tail(counts.shared, n * chance);
    if (result.p_value > SEINE_SIGNAL_LEVEL) return result;

    double containment = less_chance(seen, chance), shared = containment * n;
    result.ani = 100 * pow(containment, root);
    result.jaccard = shared / (counts.shared + counts.query_only + counts.reference_only);
    result.query_containment = shared / (counts.shared + counts.query_only);
    result.reference_containment = shared / (counts.shared + counts.reference_only);

    /* Wilson's interval. The n buckets sample the smaller genome's k-mers without replacement,
     * which narrows it for genomes not much larger than the sketch. */
    double unsampled =
        fmax(0.05, 1 - n / (double)seine_max(1, seine_min(query_distinct, reference_distinct)));
    double spread = Z_95 * Z_95 * unsampled / n;
    double centre = (seen + spread / 2) / (1 + spread);
    double half = sqrt(spread * seen * (1 - seen) + spread * spread / 4) / (1 + spread);
    result.ani_low = fmin(result.ani, 100 * pow(less_chance(centre - half, chance), root));
    result.ani_high = fmax(result.ani, 100 * pow(less_chance(centre + half, chance), root));
    return result;
}

void seine_fill_most_expected(double level, uint32_t n_buckets, uint32_t most_collision,
                              uint64_t *table) {
    double ceiling = n_buckets * ((double)SEINE_CODE_WIDTH + most_collision) / ONE, mean = 0;
    table[0] = 0;
    for (uint32_t shared = 1; shared <= n_buckets; shared++) {
        /* One more shared bucket allows less than one more expected. */
        for (int halving = 1; halving <= 40 && mean <= ceiling; halving++)
            if (poisson_tail(shared, mean + ldexp(1, -halving)) <= level)
                mean += ldexp(1, -halving);
        table[shared] = mean > ceiling ? UINT64_MAX : (uint64_t)(mean * ONE);
    }
}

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

/* How often unrelated genomes of like size pass the bound, at an unlucky count of unshared. */
static double pass_chance(const seine_bound *bound, uint32_t n_buckets) {
    double n_ordered = 32.0 * bound->ordered_words;
    double high_ties =
        n_ordered * ldexp(SEINE_CODE_WIDTH / ONE / 4, SEINE_CODE_BITS - (int)bound->high_planes);
    double low_ties = ldexp(n_buckets - n_ordered, -(int)bound->low_planes);
    uint32_t unshared = (uint32_t)((n_ordered - high_ties) / 2 - 0.7 * sqrt(n_ordered));
    return poisson_tail(bound->least_shared[unshared], high_ties + low_ties);
}

/* A pair's cost in logic instructions on a GPU, where counting a lone pair in full is dear. */
static double cost_of(const seine_bound *bound, uint32_t n_buckets) {
    enum { LONE_WORD_COST = 400 };
    uint32_t n_words = seine_slabs(n_buckets) * SEINE_SLAB_WORDS;
    return bound->ordered_words * (2 * bound->high_planes + 4) +
           (n_words - bound->ordered_words) * (bound->low_planes + 1) +
           pass_chance(bound, n_buckets) * n_words * LONE_WORD_COST;
}

seine_bound seine_plan_bound(const seine_keep_rule *rule, uint32_t *least_shared) {
    seine_bound best = {0}, trial = {.least_shared = least_shared};
    if (rule->n_buckets <= SEINE_SLAB_BUCKETS) return best;
    fill_least_shared(rule, least_shared);
    /* Counting every pair costs just over an instruction a bucket; the bound must beat that well.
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
