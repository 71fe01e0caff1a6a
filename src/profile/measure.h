/* From a sample's counts to its rows. */
#ifndef SEINE_PROFILE_MEASURE_H
#define SEINE_PROFILE_MEASURE_H

#include "src/profile/evidence.h"

typedef struct {
    uint64_t genome, n_found, n_markers;
    double ani, ani_low, ani_high, coverage;
    double abundance; /* NaN for a genome that is judged alone */
} seine_profile_row;

/* Plain bytes, which its rows follow, so that ranks can send it. */
typedef struct {
    uint64_t sample, n_rows;
    seine_read_totals totals;
    double unexplained; /* share of the reads, by their letters */
} seine_sample_profile;

/* Adds the sample's profile and rows to `profiles`. With `alone`, relatives keep their markers. */
SEINE_MUST_CHECK seine_status seine_all_measure(const seine_counted_sample *evidence,
                                                uint64_t sample, bool alone, seine_buffer *profiles,
                                                seine_error *err);

#endif
