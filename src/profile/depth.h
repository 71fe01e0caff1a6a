/* From how many fragments show each of a genome's markers to its depth, and to the share of them
 * that the sample holds. Fragments fall on a marker that is there as a Poisson process, so how many
 * markers were seen twice tells how many were missed (Shaw and Yu 2024). */
#ifndef SEINE_PROFILE_DEPTH_H
#define SEINE_PROFILE_DEPTH_H

#include "kernels/math/marker_table.h"

enum { SEINE_N_BINS = SEINE_HASH_BITS + 1, SEINE_N_DEPTHS = 1024 };

/* The two ways in which a slot counts fragments. Starts serve at low depth, where they are far
 * enough apart to be counted, and hashes above that. */
typedef enum { SEINE_BY_STARTS, SEINE_BY_HASHES, SEINE_N_SCALES } seine_scale;

static inline unsigned seine_bin_of(const seine_marker_count *count, seine_scale scale) {
    return scale == SEINE_BY_STARTS ? count->n_starts : count->n_hashes;
}

/* Markers, and the reads that have them, by their count of fragments. */
typedef struct {
    uint64_t n_markers[SEINE_N_SCALES][SEINE_N_BINS], n_reads[SEINE_N_SCALES][SEINE_N_BINS];
} seine_histogram;

static inline void seine_histogram_add(seine_histogram *histogram,
                                       const seine_marker_count *count) {
    for (seine_scale scale = 0; scale < SEINE_N_SCALES; scale++) {
        histogram->n_markers[scale][seine_bin_of(count, scale)]++;
        histogram->n_reads[scale][seine_bin_of(count, scale)] += count->n_reads;
    }
}

/* The chance of each count, on a logarithmic grid of depths. */
typedef struct {
    double chances[SEINE_N_DEPTHS][SEINE_N_BINS], log_chances[SEINE_N_DEPTHS][SEINE_N_BINS];
    double means[SEINE_N_DEPTHS];
    unsigned steps[SEINE_N_BINS]; /* for each count, the first whose mean rounds to it or more */
} seine_count_model;

/* Starts zeroed. */
typedef struct {
    seine_count_model scales[SEINE_N_SCALES];
    double n_starts;
    bool is_paired;
    /* The most of a marker's reads that errors turn into a marker that differs in one base. */
    double error_share;
} seine_depth_model;

/* Before each sample. `n_starts` is the places where a read over a marker can start, on both
 * strands. */
void seine_depth_model_adapt(seine_depth_model *model, double n_starts, bool is_paired,
                             bool has_long_reads);

/* Shotgun reads are corrected for depth, and their duplicates count once. The others are not. */
typedef enum {
    SEINE_SHOTGUN,
    SEINE_SATURATED, /* so deep that reads start everywhere, and duplicates cannot be told */
    SEINE_AMPLICONS, /* many reads, which start in few places */
    SEINE_ASSEMBLY   /* each marker about once */
} seine_read_kind;

/* Depths count the fragments that show a marker with no error. Bounds are at 95%. */
typedef struct {
    seine_read_kind kind;
    /* Markers below this window may come from errors, and those above it from another organism. */
    seine_scale scale;
    unsigned least_bin, most_bin;
    uint64_t n_found; /* in the window */
    double found_share, reads_per_found;
    double depth, depth_low, depth_high;
    double share, share_low, share_high;
    double copies; /* the reads of a marker for each distinct fragment */
} seine_fit;

static inline double seine_reads_per_depth(const seine_fit *fit) {
    return fit->kind == SEINE_SHOTGUN ? fit->copies : 1;
}

/* What else is known of the share: a logarithm, and its standard errors to either side. */
typedef struct {
    double log_share, below, above;
} seine_share_prior;

typedef struct {
    double clumping;    /* see seine_clumping */
    double least_share; /* deep markers below this share are taken for another organism's */
    const seine_share_prior *prior; /* may be null */
} seine_fit_options;

seine_fit seine_fit_depth(const seine_depth_model *model, const seine_histogram *histogram,
                          seine_fit_options options);

/* Whether errors in the reads of the `deep` markers, which are that share of a genome's
 * `n_markers`, could have made all that was found of the `rare` ones. */
bool seine_may_be_errors(const seine_depth_model *model, const seine_fit *rare,
                         const seine_fit *deep, double deep_share, double n_markers);

#endif
