/* A sample whose markers are counted, and the formulas that choosing and measuring share. */
#ifndef SEINE_PROFILE_SAMPLE_H
#define SEINE_PROFILE_SAMPLE_H

#include <math.h>

#include "src/profile/counts.h"
#include "src/profile/depth.h"
#include "src/profile/dictionary.h"

/* Fewer found markers than this may be one stray read. */
enum { SEINE_LEAST_FOUND = 10 };
/* In points of ANI below the threshold: how low a row's interval may reach, and a near miss may be.
 */
enum { SEINE_INTERVAL_MARGIN = 3, SEINE_MISS_MARGIN = 5 };

/* What a sample's reads add up to. Ranks sum it as an array. */
typedef struct {
    uint64_t n_reads, n_mates, n_letters, n_windows;
} seine_read_totals;

typedef struct {
    const seine_index *index;
    const seine_sample_counts *counts;
    seine_dictionary *dictionary; /* null if the run has one sample */
    seine_dictionary_search *search;
    seine_depth_model *model;
    seine_read_totals totals;
    double min_ani;     /* percent */
    unsigned n_threads; /* that measure it */
} seine_counted_sample;

/* The places in a read where a marker could start, on average. */
static inline double seine_read_span(const seine_counted_sample *sample) {
    return (double)sample->totals.n_windows / (double)seine_max(sample->totals.n_reads, 1);
}

static inline bool seine_has_long_reads(const seine_counted_sample *sample) {
    return seine_read_span(sample) > SEINE_LONGEST_SHORT_READ;
}

/* How many markers of a level count as one observation, since a read shows several. Two reads that
 * overlap share two thirds of their markers, weighted by that share. `intact` is the share of
 * markers that no error hides. */
static inline double seine_clumping(const seine_counted_sample *sample, unsigned level,
                                    double intact) {
    return 1 + 2.0 / 3 * intact * intact * seine_read_span(sample) * (1U << level) /
                   SEINE_MARKER_SPACING;
}

/* The error rate is measured only once the genomes are known. */
static inline double seine_guess_clumping(const seine_counted_sample *sample, unsigned level) {
    return seine_clumping(sample, level, seine_has_long_reads(sample) ? 0.5 : 1);
}

static inline double seine_share_of_ani(double ani) {
    return pow(fmax(ani, 0) / 100, SEINE_MARKER_BASES);
}
static inline double seine_ani_of_share(double share) {
    return 100 * pow(share, 1.0 / SEINE_MARKER_BASES);
}

/* Genomes are chosen as species even when only closer ones are to be shown. */
static inline double seine_species_ani(const seine_counted_sample *sample) {
    return fmin(sample->min_ani, 95);
}

#endif
