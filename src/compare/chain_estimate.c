#include "src/compare/chain_estimate.h"

#include <math.h>

#include "kernels/chains/extend.h"

static const double Z_95 = 1.959964;
static const double FLANK_PAIRS = SEINE_FLANK_BASES * (SEINE_FLANK_BASES - 1) / 2.0;
/* The correlation of differences in real genomes. An estimate from few flanks is noisier than the
 * usual value, so it is shrunk towards 0. */
static const double USUAL_CORRELATION = 0.02, MOST_CORRELATION = 0.12;
/* Contig ends take up this share of chains of 2 kb, the shortest that the model was fitted to. */
static const double MOST_END_SHARE = 0.13;

/* The model's coefficients, fitted to dnadiff. None biases a copy with even substitutions. */
static const struct {
    double correlation, squared_correlation; /* rates with a gamma distribution give 5 and 30 */
    double contig_ends;        /* adds to `correlation`, times the share that contig ends take up */
    double core_weight;        /* cores are 14 of the 38 bases seen at each locus */
    double gapped_core_weight; /* of the further cores that links with a gap lose */
    double gap_columns;        /* for each that is seen, since opposite gaps cancel in a link */
    /* The alignment past an open end, in marker spacings. */
    double end_length, end_errors;
    double unaligned_errors; /* times the unaligned share, which has matches too short to chain */
} MODEL = {.correlation = 4.2,
           .squared_correlation = 25.5,
           .contig_ends = 52,
           .core_weight = 0.52,
           .gapped_core_weight = 1.15,
           .gap_columns = 1.18,
           .end_length = 2.3,
           .end_errors = 0.21,
           .unaligned_errors = 0.1};

/* The parts of the estimate's variance; see add_interval. */
static const struct {
    double even_sampling, clustered_sampling, correction, contig_ends, open_ends;
} VARIANCE = {.even_sampling = 0.7,
              .clustered_sampling = 14,
              .correction = 5e-4,
              .contig_ends = 9e-4,
              .open_ends = 5e-5};

static double square(double x) { return x * x; }

/* The bases that such ends take up, at one marker spacing each, for each base of the chains. */
static double end_share(const double *counts, unsigned ends, double spacing) {
    return counts[ends] * spacing / counts[SEINE_CHAINED_BASES];
}

/* Adds one kind of chain: in full if `evidence` is 1 or more, and else weighted by its square. */
static void add_kind(double *counts, const seine_chain_sums *sums, seine_chain_kind kind,
                     double evidence) {
    for (unsigned i = 0; i < SEINE_N_COUNTS; i++)
        counts[i] += square(fmin(1, evidence)) * (double)sums->counts[kind][i] / SEINE_WHOLE;
}

/* That kind's length, against the length that is counted already. */
static double relative_length(const double *counts, const seine_chain_sums *sums,
                              seine_chain_kind kind) {
    return (double)sums->counts[kind][SEINE_CHAINED_BASES] / SEINE_WHOLE /
           fmax(1, counts[SEINE_CHAINED_BASES]);
}

/* Two incomplete assemblies may hold different copies of a repeat, which then pass the one-to-one
 * filter. So short chains count little, unless there are more of them than repeats would explain,
 * the other chains have open ends too, or nearly everything aligns. */
static void pool_chains(const seine_chain_sums *sums, double aligned_share, double *counts) {
    static const double MOST_REPEATS = 0.1, USUAL_OPEN_SHARE = 0.5;
    add_kind(counts, sums, SEINE_ORTHOLOGOUS, 1);
    add_kind(counts, sums, SEINE_SHORT_DIVERGED,
             relative_length(counts, sums, SEINE_SHORT_DIVERGED) / MOST_REPEATS);
    double open_share =
        counts[SEINE_OPEN_ENDS] / fmax(1, counts[SEINE_OPEN_ENDS] + counts[SEINE_CONTIG_ENDS]);
    add_kind(counts, sums, SEINE_SHORT_OPEN,
             fmax(relative_length(counts, sums, SEINE_SHORT_OPEN),
                  fmax(open_share / USUAL_OPEN_SHARE, square(aligned_share))));
}

static double flank_rate(const double *counts) {
    return counts[SEINE_DIFFERENCES] / (counts[SEINE_FLANKS] * SEINE_FLANK_BASES);
}

/* A marker with too many differences is no anchor, which matters below 88% identity. This puts back
 * as many as evenly spread changes give, which had counted as lost cores. */
static void restore_dropped_anchors(double *counts) {
    enum { N_BASES = 2 * SEINE_FLANK_BASES };
    double rate = fmin(flank_rate(counts), 0.25), n_anchors = counts[SEINE_FLANKS] / 2;
    double chance = pow(1 - rate, N_BASES);
    for (unsigned k = 1; k <= N_BASES; k++) {
        chance *= rate / (1 - rate) * (N_BASES + 1 - k) / k;
        if (k <= MOST_GAPLESS_DIFFERENCES) continue;
        double n_dropped = fmin(n_anchors * chance, counts[SEINE_LOST_CORES] / 2);
        counts[SEINE_FLANKS] += 2 * n_dropped;
        counts[SEINE_LOST_CORES] -= 2 * n_dropped;
        counts[SEINE_DIFFERENCES] += k * n_dropped;
        counts[SEINE_DIFFERENCE_PAIRS] +=
            n_dropped * k * (k - 1) / 2 * (SEINE_FLANK_BASES - 1) / (N_BASES - 1);
    }
}

/* Likewise a link that loses too many cores ends its chain, and its cores are not counted. */
static void restore_long_links(double *counts) {
    double lost = 1 - pow(1 - fmin(flank_rate(counts), 0.25), SEINE_CORE_BASES);
    counts[SEINE_LOST_CORES] += counts[SEINE_FLANKS] * pow(lost, LONGEST_LINK) * LONGEST_LINK;
}

/* Of differences at two bases of one flank. */
static double correlation_of(const double *counts) {
    double rate = flank_rate(counts), n_pairs = counts[SEINE_FLANKS] * FLANK_PAIRS;
    if (rate <= 0 || rate >= 1) return 0;
    double correlation = (counts[SEINE_DIFFERENCE_PAIRS] - n_pairs * square(rate)) /
                         (rate * (1 - rate) * (n_pairs + 1 / square(USUAL_CORRELATION)));
    return fmax(-MOST_CORRELATION, fmin(correlation, MOST_CORRELATION));
}

/* The rate of evenly spread changes that loses so many cores. */
static double core_rate(double n_kept, double n_lost) {
    return 1 - pow(n_kept / (n_kept + n_lost), 1.0 / SEINE_CORE_BASES);
}

/* Flanks are seen only beside a core that has no difference, and a lost core hides how many it has.
 * So both show too few where differences cluster, as the correlation measures. */
static double substitution_rate(const double *counts, double spacing) {
    double flanks = flank_rate(counts), correlation = correlation_of(counts);
    /* A link has two flanks, and ends in a kept core of each genome. */
    double cores = core_rate(counts[SEINE_FLANKS], counts[SEINE_LOST_CORES]);
    double all_cores = core_rate(counts[SEINE_FLANKS] + 2 * counts[SEINE_GAPPED_LINKS],
                                 counts[SEINE_LOST_CORES] + 2 * counts[SEINE_GAP_LOST_CORES]);
    /* Uncalled bases and a blacklist lose cores too, but change no flank. */
    double excess = fmin(cores - flanks, flanks);
    /* Where a contig ends in a diverged stretch, its chain stops short, and loses no core there. */
    double ends = fmin(end_share(counts, SEINE_CONTIG_ENDS, spacing), MOST_END_SHARE);
    double factor =
        MODEL.correlation + MODEL.squared_correlation * correlation + MODEL.contig_ends * ends;
    return flanks * (1 + factor * correlation) + MODEL.core_weight * excess +
           MODEL.gapped_core_weight * (all_cores - cores);
}

/* The share of the alignment's columns that differ. */
static double divergence_of(const double *counts, double spacing, double aligned_share) {
    /* Half of the gaps' columns add to the length. */
    double gapped = MODEL.gap_columns * counts[SEINE_GAP_COLUMNS] / counts[SEINE_CHAINED_BASES];
    double chained =
        1 - (1 - substitution_rate(counts, spacing)) * (1 - gapped / 2) / (1 + gapped / 2);
    /* A diverged end differs no less than the chains do, however distant they are. */
    double per_end = fmax(MODEL.end_errors + MODEL.unaligned_errors * (1 - aligned_share),
                          MODEL.end_length * chained);
    return (chained + per_end * end_share(counts, SEINE_DIVERGED_ENDS, spacing) / SEINE_WHOLE) /
           (1 + MODEL.end_length * end_share(counts, SEINE_OPEN_ENDS, spacing));
}

static double identity_of(double divergence) { return 100 * fmin(1, fmax(0, 1 - divergence)); }

/* Wilson's interval is for evenly spread changes. What the model adds to the flanks' rate comes in
 * clusters, and has an error of its own. And little is known of what lies past a chain's ends. */
static void add_interval(const double *counts, double spacing, double divergence,
                         seine_refined *result) {
    double n_bases = counts[SEINE_FLANKS] * SEINE_FLANK_BASES, rate = flank_rate(counts);
    double spread = square(Z_95) * VARIANCE.even_sampling / n_bases;
    double shift = (rate + spread / 2) / (1 + spread) - rate;
    double half = sqrt(spread * rate * (1 - rate) + square(spread) / 4) / (1 + spread);

    double correction = fmax(0, divergence - rate);
    double variance = VARIANCE.clustered_sampling * correction / n_bases +
                      VARIANCE.correction * square(correction) +
                      VARIANCE.contig_ends * square(end_share(counts, SEINE_CONTIG_ENDS, spacing)) +
                      VARIANCE.open_ends * end_share(counts, SEINE_OPEN_ENDS, spacing);
    double more = Z_95 * sqrt(variance);
    result->ani_low = identity_of(divergence + sqrt(square(half + shift) + square(more)));
    result->ani_high = identity_of(divergence - sqrt(square(half - shift) + square(more)));
}

seine_refined seine_chain_estimate(const seine_chain_sums *sums, const seine_loci genomes[2],
                                   unsigned level, unsigned query) {
    seine_refined result = {.ani = NAN, .ani_low = NAN, .ani_high = NAN};
    if (!sums->covered[0]) return result;
    double shares[2], counts[SEINE_N_COUNTS] = {0}, spacing = SEINE_MARKER_SPACING >> level;
    for (unsigned i = 0; i < 2; i++)
        shares[i] = (double)sums->covered[i] / genomes[i].n_loci;
    double aligned_share = fmax(shares[0], shares[1]);
    pool_chains(sums, aligned_share, counts);
    if (counts[SEINE_FLANKS] <= 0 || counts[SEINE_CHAINED_BASES] <= 0) return result;
    result.query_aligned = 100 * shares[query];
    result.reference_aligned = 100 * shares[!query];
    restore_dropped_anchors(counts);
    restore_long_links(counts);
    double divergence = divergence_of(counts, spacing, aligned_share);
    result.ani = identity_of(divergence);
    add_interval(counts, spacing, divergence, &result);
    return result;
}
