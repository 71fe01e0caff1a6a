#include "src/reads/rule.h"

#include <math.h>

#include "src/runtime/report.h"

/* What stands in for the one of -a and -r that was not given. */
enum { COUNTED_HITS = 8, COUNTED_BILLIONTHS = 5000000 };

/* Scores of a 31-mer, which has 406 pairs of triplets; other lengths keep the share. Under the
 * user's thresholds a hit counts up to LOW_COMPLEXITY. */
enum { TRIPLET_PAIRS = 406, PLAIN = 16, LOW_COMPLEXITY = 50 };

/* The share of unrelated reads that may match by chance. A weak filter may take its own
 * false-positive rate, up to the second. */
static const double STRICT_RISK = 1.6e-4, LAX_RISK = 1e-3;
/* Real genomes favour the same k-mers, so they share several times more than random ones. */
static const double SHARED_BIAS = 3;
/* Past this chance of a hit, the bias alone makes stretches of unrelated reads look like a match.
 */
static const double MOST_CHANCE = 0.2;

/* Hits by chance come in runs, since neighbouring k-mers share most of their symbols. */
typedef struct {
    double hit;   /* of any k-mer */
    double again; /* of the k-mer after a hit */
} chances;

static double share_held(const seine_index *index) {
    const seine_shape *shape = &index->filter.shape;
    return fmin((double)index->distinct_kmers / seine_kmer_space(shape, shape->k), 1);
}

static double false_rate(const seine_index *index) {
    return index->fpr_probes ? (double)index->fpr_false_hits / (double)index->fpr_probes : 1e-5;
}

static chances chances_of(const seine_index *index) {
    const seine_shape *shape = &index->filter.shape;
    double passed = fmax(false_rate(index), 1e-9), held = SHARED_BIAS * share_held(index);
    /* The next k-mer needs one more s-mer, of a block that is fuller than most. */
    double passed_again = fmin(1.6 * pow(passed, 1.0 / (shape->k - shape->s + 1)) + 0.001, 0.9);
    double next_symbol = seine_kmer_space(shape, 1) / seine_kmer_space(shape, 2);
    double held_again = fmin(1.3 * next_symbol + held, 0.9);
    return (chances){.hit = passed + held,
                     .again = (passed * passed_again + held * held_again) / (passed + held)};
}

/* By what factor each further hit makes a tally rarer: the root above 1 of the equation of Karlin
 * and Dembo (1992) for a chain of hits and misses. */
static double rarity_per_hit(chances chance, double miss_cost) {
    double begins = chance.hit * (1 - chance.again) / (1 - chance.hit);
    double low = 1, high = 1 / chance.again;
    for (int i = 0; i < 50; i++) {
        double hit = (low + high) / 2, miss = pow(hit, -miss_cost);
        if ((1 - (1 - begins) * miss) * (1 - chance.again * hit) >
            begins * (1 - chance.again) * miss * hit)
            low = hit;
        else
            high = hit;
    }
    return low;
}

static seine_status refuse(const seine_index *index, seine_error *err) {
    const seine_shape *shape = &index->filter.shape;
    const char *name = index->path ? index->path : "the index";
    if (SHARED_BIAS * share_held(index) < false_rate(index))
        return seine_fail(err,
                          "%s cannot tell a match from chance: its false-positive rate is %.2g; "
                          "rebuild it with a lower --fpr or a larger --size",
                          name, false_rate(index));
    return seine_fail(err,
                      "%s cannot tell a match from chance: it holds %.2g%% of all possible "
                      "%u-mers; rebuild it with a larger -k",
                      name, fmin(100 * share_held(index), 99), shape->k);
}

static seine_status follow_index(seine_rule *rule, seine_error *err) {
    seine_weighing *weighing = &rule->weighing;
    chances chance = chances_of(rule->index);
    if (chance.hit > MOST_CHANCE) return refuse(rule->index, err);
    /* Misses must take off far more than chance adds, or the tally would drift upwards. */
    weighing->miss_cost = (uint32_t)ceil(8 * chance.hit * SEINE_FULL_WEIGHT);
    double risk = fmin(fmax(chance.hit, STRICT_RISK), LAX_RISK);
    double rarity = rarity_per_hit(chance, (double)weighing->miss_cost / SEINE_FULL_WEIGHT);
    weighing->log_reach = (int32_t)(SEINE_LOG_UNIT * log2(risk / chance.hit / (1 - chance.again)));
    weighing->log_step = (int32_t)fmax(SEINE_LOG_UNIT * log2(rarity), 1);
    /* Half the k-mers of a read of 150 bases: one error must not hide it. */
    if (seine_hits_beyond_chance(weighing, 120) > 60) return refuse(rule->index, err);

    /* Each variant is one more try at a run of all the read's k-mers. */
    unsigned k = weighing->shape.k, n = 1;
    while (n <= k && 3 * (k + 1 - n) * chance.hit * pow(chance.again, n - 1) > risk / 2)
        n++;
    if (weighing->shape.symbol_bits == SEINE_DNA_BITS && n <= k) weighing->second_look_kmers = n;
    return SEINE_OK;
}

static void set_weights(seine_weighing *weighing, bool count_low_complexity) {
    const seine_shape *shape = &weighing->shape;
    unsigned n_bases = shape->k * shape->symbol_bits / 2;
    uint64_t n_pairs = n_bases < 4 ? 0 : (n_bases - 2) * (n_bases - 3) / 2;
    if (count_low_complexity) {
        weighing->plain_score = UINT32_MAX;
    } else if (shape->symbol_bits == SEINE_PROTEIN_BITS) {
        /* A peptide counts unless over half its pairs of residues are equal. */
        weighing->plain_score = shape->k * (shape->k - 1) / 4;
    } else if (weighing->min_hits) {
        weighing->plain_score = (uint32_t)(LOW_COMPLEXITY * n_pairs / TRIPLET_PAIRS);
    } else {
        double plain = (double)(PLAIN * n_pairs) / TRIPLET_PAIRS;
        weighing->plain_score = (uint32_t)plain;
        weighing->falloff = (uint32_t)(SEINE_FULL_WEIGHT * plain * plain);
        weighing->least_weight = SEINE_FULL_WEIGHT / 128;
    }
}

seine_status seine_rule_make(const seine_index *index, const seine_screen_options *options,
                             seine_rule *rule, seine_error *err) {
    if (!(options->min_fraction <= 1))
        return seine_invalid(err, "the least fraction of hits must be from 0 to 1");
    *rule = (seine_rule){.index = index,
                         .weighing = {.shape = index->filter.shape},
                         .early_exit = !options->no_early_exit};
    /* Loading it says so. */
    if (index->params.no_filter) return SEINE_OK;
    if (index->fpr_probes && !index->distinct_kmers)
        return seine_fail(err, "%s holds no k-mer, so no read could match; check its references",
                          index->path ? index->path : "the index");
    rule->chance = fmin(false_rate(index) + share_held(index), 1);
    seine_weighing *weighing = &rule->weighing;
    if (options->min_hits || options->min_fraction != 0) {
        weighing->min_hits = options->min_hits ? options->min_hits : COUNTED_HITS;
        weighing->short_reads_need_all = !options->min_hits;
        weighing->min_billionths = options->min_fraction < 0 ? 0
                                   : options->min_fraction > 0
                                       ? (uint32_t)llround(options->min_fraction * SEINE_BILLION)
                                       : COUNTED_BILLIONTHS;
    }
    set_weights(weighing, options->count_low_complexity);
    return weighing->min_hits ? SEINE_OK : follow_index(rule, err);
}

void seine_rule_describe(const seine_rule *rule, json_t *summary) {
    const seine_weighing *weighing = &rule->weighing;
    /* The weighted rule has no fixed thresholds, so it gives the hits that 2 x 150 bases need. */
    uint64_t n_hits =
        weighing->min_hits
            ? weighing->min_hits
            : seine_div_up(seine_weight_needed(weighing, 2 * (151ULL - weighing->shape.k)),
                           SEINE_FULL_WEIGHT);
    json_object_update_new(summary,
                           json_pack("{s:s, s:o, s:f, s:f}", "rule",
                                     weighing->min_hits ? "counted" : "weighted", "abs_threshold",
                                     seine_json_count(n_hits), "rel_threshold",
                                     1e-9 * weighing->min_billionths, "hit_chance", rule->chance));
}
