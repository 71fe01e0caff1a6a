/* From a sample's counts to its rows. */
#ifndef SEINE_PROFILE_MEASURE_H
#define SEINE_PROFILE_MEASURE_H

#include "src/profile/choice.h"

typedef struct {
    uint64_t genome, n_found, n_markers;
    double ani, ani_low, ani_high, coverage;
    double abundance;  /* NaN for a genome that is judged alone */
    uint64_t n_reads;  /* a pair counts as one */
    double read_share; /* percent */
} seine_profile_row;

enum { SEINE_MOST_MISSES = 3 };

/* Plain bytes, which its rows follow, so that ranks can send it. */
typedef struct {
    uint64_t sample, n_rows;
    seine_read_totals totals;
    double unexplained;     /* share of the reads, by their letters */
    double duplicates;      /* share of the explained reads */
    bool counts_duplicates; /* in the coverage of most of those reads */
    /* The genomes that came nearest to a row, the nearest first. */
    uint32_t n_misses;
    seine_profile_row misses[SEINE_MOST_MISSES];
} seine_sample_profile;

static inline const seine_profile_row *seine_rows_of_profile(const seine_sample_profile *profile) {
    return (const seine_profile_row *)(profile + 1);
}

/* Lasts from one sample to the next. Starts zeroed. */
typedef struct {
    seine_partition *partitions; /* for each of the context's threads */
    seine_choice choice;
} seine_measuring_memory;

void seine_measuring_memory_free(seine_measuring_memory *memory, const seine_context *context);

/* Adds the sample's profile and rows to `profiles`. With `alone`, relatives keep their markers. */
SEINE_MUST_CHECK seine_status seine_measure_sample(const seine_counted_sample *sample,
                                                   uint64_t number, bool alone,
                                                   seine_measuring_memory *memory,
                                                   seine_buffer *profiles, seine_error *err);

#endif
