/* What a `profile` run has found, for its table and its summary. */
#ifndef SEINE_PROFILE_PROFILE_REPORT_H
#define SEINE_PROFILE_PROFILE_REPORT_H

#include "src/profile/measure.h"
#include "src/runtime/report.h"
#include "src/samples/samples.h"
#include "src/taxonomy/genome_taxa.h"

/* Borrows its parts. */
typedef struct {
    const seine_index *index;
    const seine_profile_options *options;
    const seine_samples *samples;
    const seine_genome_taxa *taxa;
    const seine_sample_profile **profiles; /* one for each sample; null if it failed */
} seine_profile_report;

#endif
