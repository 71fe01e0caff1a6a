#include "src/profile/evidence.h"

#include "src/profile/regions.h"

/* Depth varies along real genomes, so no logarithm of one is known better than this. */
static const double LEAST_ERROR = 0.1;

/* This approximates the likelihood ratio against an organism that has one marker in 20 by chance: a
 * found marker makes up for about two missed ones, and the first misses cost the most. Ranking by
 * the share alone would favour plasmids and partial assemblies, and by the count large relatives.
 */
double seine_genome_score(double n_bases, double found_share) {
    double missed = 1 - found_share;
    return n_bases * found_share * found_share * found_share * pow(missed, missed / 2);
}

/* A contaminated reference scores lower than one that is covered throughout. */
static double score_of(const seine_partition *partition, seine_marker_subset subset,
                       double breadth) {
    return breadth * breadth *
           seine_genome_score(partition->bases_per_marker * subset.count,
                              subset.n_found / (double)seine_max(subset.count, 1));
}

static seine_fit fit_subset(const seine_counted_sample *sample, const seine_partition *partition,
                            seine_marker_subset subset) {
    seine_histogram histogram = seine_partition_histogram(partition, sample, subset);
    return seine_fit_depth(
        sample->model, &histogram,
        (seine_fit_options){.clumping = seine_guess_clumping(sample, partition->level),
                            .least_share = seine_share_of_ani(seine_species_ani(sample))});
}

/* At low depth, markers that were each seen once fit a distant relative as well as the genome
 * itself. So the interval too must come near that ANI. */
static bool reaches(const seine_fit *fit, double own_share, double ani) {
    return fit->n_found >= SEINE_LEAST_FOUND && fit->share * own_share >= seine_share_of_ani(ani) &&
           fit->share_low >= seine_share_of_ani(ani - SEINE_INTERVAL_MARGIN);
}

static seine_presence judge_own(const seine_fit *own, double own_share, double ani) {
    if (reaches(own, own_share, ani)) return SEINE_SPECIES;
    if (reaches(own, 1, ani) && own->share >= 0.7 && own->share_low >= 0.45 && own_share >= 0.01)
        return SEINE_STRAIN;
    if (own_share >= 0.9 && reaches(own, own_share, ani - SEINE_MISS_MARGIN))
        return SEINE_NEAR_MISS;
    return own->n_found < SEINE_LEAST_FOUND ? SEINE_ABSENT : SEINE_DOUBTFUL;
}

/* Half of the probes, evenly spread over the subset's found markers. */
static void take_probes(seine_genome_evidence *evidence, const seine_genome_view *view,
                        seine_marker_subset subset) {
    enum { N_TAKEN = SEINE_N_PROBES / 2 };
    for (uint64_t n = 0; n < seine_min(subset.n_found, N_TAKEN); n++) {
        uint64_t i = seine_max(n, seine_div_up(n * subset.n_found, N_TAKEN));
        seine_add_probe(&evidence->probes, view, seine_found_marker(view, subset, (uint32_t)i));
    }
}

/* A nested genome is, for example, a free phage that is also a prophage of a chosen host. It must
 * be three times as deep, since replication alone can make a part of a genome twice as deep. */
static void judge_nested(seine_genome_evidence *evidence, const seine_partition *partition,
                         const seine_fit *shared, double clumping) {
    if (shared->n_found < SEINE_LEAST_FOUND ||
        shared->depth_low <= 3 * seine_least_others_depth(partition) ||
        shared->share * partition->shared.count < 0.5 * partition->all.count ||
        seine_breadth(&partition->view, partition->all, clumping) < 1)
        return;
    double others = seine_others_depth(partition);
    if (shared->depth_low <= 3 * others) return;
    evidence->presence = SEINE_NESTED;
    /* Nested genomes keep their order, but rank after all that have markers of their own. */
    evidence->score = -1 / evidence->score_alone;
    evidence->fit = *shared;
    evidence->fit.depth -= others;
    evidence->fit.depth_low -= others;
    evidence->fit.depth_high -= others;
}

seine_genome_evidence seine_weigh_evidence(const seine_counted_sample *sample,
                                           const seine_partition *partition) {
    const seine_genome_view *view = &partition->view;
    double n_markers = (double)seine_max(partition->all.count, 1);
    double own_share = partition->own.count / n_markers;
    double clumping = seine_guess_clumping(sample, partition->level);
    double breadth = seine_breadth(view, partition->own, clumping);
    seine_fit shared = fit_subset(sample, partition, partition->shared);
    seine_genome_evidence evidence = {
        .genome = view->genome.number,
        .score = score_of(partition, partition->own, breadth),
        .score_alone = score_of(partition, partition->all, 1),
        .fit = fit_subset(sample, partition, partition->own),
        .relative = partition->relative,
        .common_share = partition->common.count / n_markers,
        .common = partition->common.count == partition->shared.count
                      ? shared
                      : fit_subset(sample, partition, partition->common),
        .found_apart = seine_found_apart(view, partition->all, partition->common),
        .probes = {.clock = partition->chosen->clock}};
    evidence.presence = judge_own(&evidence.fit, own_share, seine_species_ani(sample));
    /* Shared genes make no near miss. */
    if (evidence.presence == SEINE_NEAR_MISS &&
        (breadth < 0.6 || 2 * partition->own.n_found < partition->all.n_found))
        evidence.presence = SEINE_DOUBTFUL;
    if (evidence.presence > SEINE_DOUBTFUL &&
        seine_may_be_errors(sample->model, &evidence.fit, &shared, 1 - own_share, n_markers))
        evidence.presence = SEINE_DOUBTFUL;
    if (!seine_is_present(&evidence)) judge_nested(&evidence, partition, &shared, clumping);
    take_probes(&evidence, view, partition->own);
    take_probes(&evidence, view, partition->shared);
    return evidence;
}

static double square(double x) { return x * x; }

/* The variance of the depth's logarithm, on the side that faces `other`. At low depth the interval
 * is far from symmetric. */
static double depth_variance(const seine_fit *fit, double other) {
    double bound = other > fit->depth ? fit->depth_high : fit->depth_low;
    return square(log(bound / fit->depth) / 1.96) + square(LEAST_ERROR);
}

/* In standard errors. */
static double deeper_by(const seine_fit *a, const seine_fit *b) {
    return log(a->depth / b->depth) /
           sqrt(depth_variance(a, b->depth) + depth_variance(b, a->depth));
}

static double found_variance(const seine_fit *fit) {
    return 1.5 * (1 - fit->found_share) / (double)fit->n_found;
}

/* Twice the negative log likelihood, if one organism has markers of both genomes. All three kinds
 * then have one depth. And as it cannot be near to both, it has at most a share
 * sqrt(s) / (1 + sqrt(s)) of the farther one's own markers, where the genomes share s. Incomplete
 * references break that bound, so its cost is capped. */
static double deviance_of_one(const seine_fit *own, const seine_fit *other, const seine_fit *common,
                              double common_share) {
    const seine_fit *fits[] = {own, other, common};
    double weights = 0, sum = 0, squares = 0;
    for (unsigned i = 0; i < 3; i++) {
        double weight = 1 / depth_variance(fits[i], i < 2 ? common->depth : other->depth),
               x = log(fits[i]->depth);
        weights += weight;
        sum += weight * x;
        squares += weight * x * x;
    }
    const seine_fit *farther = own->found_share < other->found_share ? own : other;
    double most = sqrt(common_share) / (1 + sqrt(common_share));
    double excess = fmax(0, log(farther->found_share / common->found_share / most));
    double variance = found_variance(farther) + found_variance(common) + square(1.5 * LEAST_ERROR);
    return squares - sum * sum / weights + fmin(10, square(excess) / variance);
}

/* The same for two organisms. Their depths add up on the markers that both have, and so do their
 * chances of being found. A third organism can only add more. */
static double deviance_of_two(const seine_fit *own, const seine_fit *other,
                              const seine_fit *common) {
    double a = own->depth, b = other->depth;
    double both = a + b - (1 - (own->share + other->share) / 2) * a * b / (a + b);
    double variance =
        depth_variance(common, both) +
        (a * a * depth_variance(own, 0) + b * b * depth_variance(other, 0)) / square(a + b);
    double either = 1 - (1 - own->found_share) * (1 - other->found_share);
    double spread = found_variance(common) + (found_variance(own) + found_variance(other)) / 4 +
                    square(LEAST_ERROR);
    return square(fmax(0, log(both / common->depth))) / variance +
           square(fmax(0, log(either / common->found_share))) / spread;
}

bool seine_is_separate_organism(const seine_genome_evidence *evidence,
                                const seine_genome_evidence *relative) {
    const seine_fit *own = &evidence->fit, *common = &evidence->common;
    bool is_species = evidence->presence == SEINE_SPECIES;
    /* No organism is close to two genomes that are far from each other. */
    double far = own->share_low >= 0.7 ? 0.45 : own->share >= 0.7 ? 0.2 : 0.05;
    if (evidence->presence == SEINE_NESTED || evidence->common_share < far) return true;
    /* Nor are genomes relatives if most of them does not align, as when one is contaminated. */
    if (is_species && evidence->found_apart > 0.5) return true;
    if (!common->n_found) return is_species;
    double one = deviance_of_one(own, &relative->fit, common, evidence->common_share);
    double two = deviance_of_two(own, &relative->fit, common);
    /* So many markers at a depth of their own are an organism, whatever the shared ones show. */
    if (is_species && fabs(deeper_by(own, &relative->fit)) > 3.5) return true;
    /* A few that are deeper than the shared ones are a plasmid or the like. */
    if (deeper_by(own, common) > 2) return false;
    return one - two > 4;
}
