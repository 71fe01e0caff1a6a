#include "src/index/sizing.h"

#include "src/index/params.h"

enum { N_FILLS = SEINE_BLOCK_BITS + 1, MOST_SMERS = 1024, MIN_BLOCKS = 8 };

/* Shares of the target rate for uncrowded blocks and for leaks through the overflow tier. What is
 * left is the margin that lets a second measurement agree. */
static const double MAIN_SHARE = 0.55, OVERFLOW_SHARE = 0.12;
/* Reads from a genome's repeats reach the overflow tier far more often than random ones. */
static const double LEAST_OVERFLOW_BITS = 12, MOST_OVERFLOW_BITS = 96;
/* A k-mer there also costs a memory access of its own, so its bits weigh more. */
static const double OVERFLOW_WEIGHT = 9;

static double power(double base, unsigned exponent) {
    double result = 1;
    for (; exponent; exponent /= 2, base *= base)
        if (exponent % 2) result *= base;
    return result;
}

static double exp_of_minus(double x) {
    double step = x / 0x1p20;
    return power(1 - step + step * step / 2, 1U << 20);
}

uint64_t seine_blocks_for(uint64_t n_entries, double bits_per_entry) {
    return seine_max(MIN_BLOCKS,
                     (uint64_t)((double)n_entries * bits_per_entry / SEINE_BLOCK_BITS) + 1);
}

/* Below 50 m-mers per k-mer, unrelated k-mers share minimizers often enough to overfill blocks.
 * Real DNA uses few of its short m-mers, so it gets 100 times that margin up to m = 19, as long as
 * runs stay long: P. falciparum takes 27 bits a k-mer at m = 16 and 23 at m = 19. */
unsigned seine_auto_minimizer(const seine_shape *shape, uint64_t n_distinct) {
    seine_shape one_strand = *shape;
    one_strand.canonical = false;
    bool dna = shape->symbol_bits == SEINE_DNA_BITS;
    unsigned m = dna && shape->k >= 20 ? 16 : (shape->k + 1) / 2;
    while (m < shape->k && seine_kmer_space(&one_strand, m) <
                               (dna && m < 19 && m + 6 < shape->k ? 5000 : 50) * (double)n_distinct)
        m++;
    return m;
}

double seine_present_share(const seine_shape *shape, uint64_t n_distinct) {
    double present = (double)n_distinct / seine_kmer_space(shape, shape->k);
    return present < 0.99 ? present : 0.99;
}

double seine_rate_doubt(const seine_shape *shape, uint64_t n_distinct) {
    double present = seine_present_share(shape, n_distinct);
    return 0.012 * present / (1 - present);
}

static unsigned fill_after(const seine_shape *shape, unsigned n_smers) {
    return (unsigned)(SEINE_BLOCK_BITS * (1 - power(63.0 / 64, n_smers * shape->hashes / 4)) + 0.5);
}

static double mean_run(const seine_shape *shape) { return (shape->k - shape->m + 2) / 2.0; }

/* About how many k-mers it takes to set that many bits of a block. */
static double kmers_at_fill(const seine_shape *shape, unsigned fill) {
    unsigned n_smers = 0;
    while (fill_after(shape, n_smers) < fill)
        n_smers++;
    return n_smers * mean_run(shape) / (mean_run(shape) + shape->k - shape->s);
}

/* What passes a main block, by how many bits it has set. */
typedef struct {
    double unrelated[N_FILLS]; /* the chance of a k-mer that shares no s-mer with the block */
    double n_related[N_FILLS]; /* how many k-mers that share some are expected to pass */
    double related_chance;     /* that a random k-mer of the block is a given one of those */
} pass_model;

/* A k-mer that differs from an inserted one in only d symbols at its ends mostly has the same
 * minimizer, and then needs only d s-mers by chance. Such k-mers are most of the false hits once
 * the references hold about a millionth of all k-mers. */
static pass_model model_passes(const seine_shape *shape) {
    pass_model model = {0};
    unsigned window = shape->k - shape->m + 1;
    double n_symbols = seine_kmer_space(shape, 1) / seine_kmer_space(shape, 0);
    for (unsigned fill = 0; fill < N_FILLS; fill++) {
        double smer_chance = power((double)fill / SEINE_BLOCK_BITS, shape->hashes), n_passing = 0;
        double other = 1 - 1 / n_symbols;
        for (unsigned d = 1; d <= shape->k - shape->s && d < window; d++)
            n_passing += (2 + (d - 1) * other) * other * power(n_symbols * smer_chance, d) *
                         (window - d) / window;
        model.unrelated[fill] = power(smer_chance, shape->k - shape->s + 1);
        model.n_related[fill] = n_passing * kmers_at_fill(shape, fill);
    }
    return model;
}

/* The chance that a foreign k-mer passes a main block with that many bits set. */
static double pass_chance(const pass_model *model, unsigned fill) {
    double chance = model->unrelated[fill] + model->n_related[fill] * model->related_chance;
    return chance < 1 ? chance : 1;
}

/* Related k-mers may also use up the doubt, within which no measurement would show them. */
static double related_chance(const seine_shape *shape, uint64_t n_distinct, double n_blocks,
                             double fpr) {
    return n_blocks / seine_kmer_space(shape, shape->k) * fpr /
           (fpr + seine_rate_doubt(shape, n_distinct));
}

/* The same for the overflow tier: a Poisson number of k-mers, each with a bit in 8 half words. */
static double overflow_pass_chance(double bits_per_entry) {
    if (bits_per_entry < 1) return 1;
    double mean = SEINE_BLOCK_BITS / bits_per_entry, chance = exp_of_minus(mean), sum = 0;
    for (unsigned n = 1; n < 2 * mean + 40; n++) {
        chance *= mean / n;
        sum += chance * power(1 - power(31.0 / 32, n), 8);
    }
    return sum;
}

static double rate_from(const pass_model *model, const double *shares, unsigned least_fill) {
    double rate = 0;
    for (unsigned fill = least_fill; fill < N_FILLS; fill++)
        rate += shares[fill] * pass_chance(model, fill);
    return rate;
}

static seine_overflow_plan plan_from_shares(const pass_model *model, const double *shares,
                                            double fpr) {
    seine_overflow_plan plan = {0, LEAST_OVERFLOW_BITS};
    for (double rate = 0; plan.crowded_above < SEINE_BLOCK_BITS; plan.crowded_above++) {
        rate += shares[plan.crowded_above + 1] * pass_chance(model, plan.crowded_above + 1);
        if (rate > MAIN_SHARE * fpr) break;
    }
    double leak = rate_from(model, shares, plan.crowded_above + 1);
    while (plan.bits_per_entry < MOST_OVERFLOW_BITS &&
           leak * overflow_pass_chance(plan.bits_per_entry) > OVERFLOW_SHARE * fpr)
        plan.bits_per_entry += 0.5;
    return plan;
}

/* Returns the number of blocks. */
static double shares_of(const seine_fill_histogram fills, double *shares) {
    uint64_t n_blocks = 0;
    for (unsigned fill = 0; fill < N_FILLS; fill++)
        n_blocks += fills[fill];
    for (unsigned fill = 0; fill < N_FILLS; fill++)
        shares[fill] = (double)fills[fill] / (double)n_blocks;
    return (double)n_blocks;
}

seine_overflow_plan seine_plan_overflow(const seine_shape *shape, const seine_fill_histogram fills,
                                        uint64_t n_distinct, double fpr) {
    double shares[N_FILLS];
    pass_model model = model_passes(shape);
    model.related_chance = related_chance(shape, n_distinct, shares_of(fills, shares), fpr);
    return plan_from_shares(&model, shares, fpr);
}

/* Blocks by fill, and s-mers by their block's fill, for random sequence. A block gets a Poisson
 * number of runs (Panjer's recursion). A quarter of the runs span the whole window; the others
 * are the likelier the shorter. */
static void model_fills(const seine_shape *shape, double bits_per_kmer, double *blocks,
                        double *smers) {
    unsigned window = shape->k - shape->m + 1, extra = shape->k - shape->s;
    double n_runs = SEINE_BLOCK_BITS / bits_per_kmer / mean_run(shape);
    double lengths[33], chances[MOST_SMERS], blocks_left = 1, smers_left = 1;
    for (unsigned length = 1; length < window; length++)
        lengths[length] = 0.75 * 2 * (window - length) / (window * (window - 1));
    lengths[window] = window > 1 ? 0.25 : 1;
    double mean_smers = 0;
    for (unsigned length = 1; length <= window; length++)
        mean_smers += n_runs * lengths[length] * (length + extra);

    for (unsigned fill = 0; fill < N_FILLS; fill++)
        blocks[fill] = smers[fill] = 0;
    for (unsigned n = 0; n < MOST_SMERS; n++) {
        chances[n] = n ? 0 : exp_of_minus(n_runs);
        for (unsigned length = 1; length <= window && length + extra <= n; length++)
            chances[n] +=
                n_runs * lengths[length] * (length + extra) / n * chances[n - length - extra];
        blocks[fill_after(shape, n)] += chances[n];
        smers[fill_after(shape, n)] += chances[n] * n / mean_smers;
        blocks_left -= chances[n];
        smers_left -= chances[n] * n / mean_smers;
    }
    /* Anything above rounding error lies in blocks that are full. */
    if (blocks_left > 1e-6) blocks[SEINE_BLOCK_BITS] += blocks_left;
    if (smers_left > 1e-6) smers[SEINE_BLOCK_BITS] += smers_left;
}

seine_size_forecast seine_forecast_size(const seine_shape *shape, uint64_t n_distinct, double fpr,
                                        bool with_overflow) {
    pass_model model = model_passes(shape);
    seine_size_forecast best = {1024, 0};
    double least_cost = best.main_bits, blocks[N_FILLS], smers[N_FILLS];
    for (unsigned step = 0; 2 * power(1.02, step) < least_cost; step++) {
        double bits = 2 * power(1.02, step), overflow_bits = 0, rate;
        model_fills(shape, bits, blocks, smers);
        model.related_chance =
            related_chance(shape, n_distinct, (double)seine_blocks_for(n_distinct, bits), fpr);
        rate = rate_from(&model, blocks, 0);
        if (with_overflow) {
            seine_overflow_plan plan = plan_from_shares(&model, blocks, fpr);
            for (unsigned fill = plan.crowded_above + 1; fill < N_FILLS; fill++)
                overflow_bits += smers[fill] * plan.bits_per_entry;
            rate -= rate_from(&model, blocks, plan.crowded_above + 1) *
                    (1 - overflow_pass_chance(plan.bits_per_entry));
        }
        if (rate > (MAIN_SHARE + OVERFLOW_SHARE) * fpr ||
            bits + OVERFLOW_WEIGHT * overflow_bits >= least_cost)
            continue;
        least_cost = bits + OVERFLOW_WEIGHT * overflow_bits;
        best = (seine_size_forecast){bits, overflow_bits};
    }
    return best;
}

unsigned seine_best_threshold(const seine_shape *shape, const seine_fill_histogram fills,
                              uint64_t n_distinct, uint64_t n_overflow_blocks) {
    double shares[N_FILLS], uncrowded_rate = 0, least_rate = 2, n_crowded = (double)n_distinct;
    unsigned best = SEINE_BLOCK_BITS;
    pass_model model = model_passes(shape);
    model.related_chance = shares_of(fills, shares) / seine_kmer_space(shape, shape->k);
    /* Full blocks hide how much they hold, so the crowded k-mers are those not seen in the rest. */
    for (unsigned fill = 0; fill <= SEINE_BLOCK_BITS; fill++) {
        double n_kmers = kmers_at_fill(shape, fill);
        n_crowded -= (double)fills[fill] * n_kmers;
        uncrowded_rate += shares[fill] * pass_chance(&model, fill);
        double n_seen = 1;
        for (unsigned above = fill + 1; above < N_FILLS; above++)
            n_seen += (double)fills[above] * n_kmers;
        double n_entries = n_crowded > n_seen ? n_crowded : n_seen;
        double rate = uncrowded_rate + rate_from(&model, shares, fill + 1) *
                                           overflow_pass_chance((double)n_overflow_blocks *
                                                                SEINE_BLOCK_BITS / n_entries);
        /* Past a rate of 1e-9, fewer k-mers in the overflow tier are worth more. */
        if (rate > least_rate && rate > 1e-9) continue;
        least_rate = rate < least_rate ? rate : least_rate;
        best = fill;
    }
    return best;
}
