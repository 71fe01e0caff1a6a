/* What the sampled reads of a genome's markers tell of the reads themselves. A read that shows one
 * marker also shows the others within its reach, unless an error hides them or the organism lacks
 * them. That does not depend on the depth. */
#ifndef SEINE_PROFILE_LINKAGE_H
#define SEINE_PROFILE_LINKAGE_H

#include "src/profile/genome_view.h"

/* How often a read could show a neighbour, and did, by the bases that the neighbour adds. */
typedef struct {
    double n_tried[SEINE_MARKER_BASES + 1], n_shown[SEINE_MARKER_BASES + 1];
} seine_trials;

/* Sums over sampled reads. Those of several genomes add up as arrays of doubles. */
typedef struct {
    /* A fragment shows a marker if any of its mates and duplicates does. */
    seine_trials fragments, reads;
    seine_trials confirmed; /* as `fragments`, where another fragment shows the neighbour */
    double reads_per_window;
    /* For first and second mates. The markers' places run from 0 to 1 along their reads. */
    struct {
        double n_sampled, places, squared_places;
    } mates[2];
} seine_linkage;

static inline double seine_n_sampled(const seine_linkage *linkage) {
    return linkage->mates[0].n_sampled + linkage->mates[1].n_sampled;
}

/* With `has_duplicates`, reads with an error in their hashed bases are sampled more often. */
seine_linkage seine_measure_linkage(const seine_genome_view *view, seine_marker_subset subset,
                                    bool has_duplicates);
void seine_linkage_add(seine_linkage *sum, const seine_linkage *more);

/* A logarithm and its variance. */
typedef struct {
    double value, variance;
} seine_log_estimate;

static inline seine_log_estimate seine_combine(seine_log_estimate a, seine_log_estimate b) {
    double variance = 1 / (1 / a.variance + 1 / b.variance);
    return (seine_log_estimate){(a.value / a.variance + b.value / b.variance) * variance, variance};
}

/* The chance that a whole marker is shown. */
seine_log_estimate seine_shown_share(const seine_trials *trials);
/* The share of the reads' windows that lie in the genome, rather than in adapters. */
double seine_genomic_share(const seine_linkage *linkage);
/* The share of a fragment's markers that both mates show. */
double seine_mate_overlap(const seine_linkage *linkage);

#endif
