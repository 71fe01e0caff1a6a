/* A genome's unique markers, split into its own and those that a chosen genome shares. */
#ifndef SEINE_PROFILE_PARTITION_H
#define SEINE_PROFILE_PARTITION_H

#include "src/profile/chosen.h"

/* One thread's. Starts zeroed. */
typedef struct {
    seine_genome_view view;
    const seine_chosen *chosen;
    /* A chosen genome of a sparser level cannot show whether it has this genome's further markers.
     * So if it shares many, only the markers of its level are used. */
    unsigned level;
    double bases_per_marker;
    seine_marker_subset all, own, shared;
    double typical_extra;       /* of all; see regions.h */
    uint32_t relative;          /* the chosen genome that shares the most, or SEINE_NOT_CHOSEN */
    seine_marker_subset common; /* with that one */
    uint64_t *matched; /* the markers that a chosen genome has, whether or not they are used */
    float *depths;     /* room for seine_others_depths */
    seine_buffer memory, matches;
} seine_partition;

/* Passes over the chosen genome of number `ignored`, which may be SEINE_NOT_CHOSEN. */
SEINE_MUST_CHECK seine_status seine_partition_genome(seine_partition *partition,
                                                     const seine_counted_sample *sample,
                                                     unsigned thread, uint64_t genome,
                                                     const seine_chosen *chosen, uint32_t ignored,
                                                     seine_error *err);
void seine_partition_free(seine_partition *partition);

/* Of one of the subsets, less the genome's deep parts. */
seine_histogram seine_partition_histogram(const seine_partition *partition,
                                          const seine_counted_sample *sample,
                                          seine_marker_subset subset);
/* For each marker, the summed depth of the other genomes that have it. */
const float *seine_others_depths(const seine_partition *partition);
/* Their mean over the shared markers, and a lower bound on it that costs nothing. */
double seine_others_depth(const seine_partition *partition);
double seine_least_others_depth(const seine_partition *partition);

#endif
