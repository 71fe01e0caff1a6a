/* What the engine of `classify` is asked for, and what it counts. */
#ifndef SEINE_CLASSIFY_SETTINGS_H
#define SEINE_CLASSIFY_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

/* A feed's outputs. One whose path is null is not made. Reads take a slot for each mate, and are
 * interleaved in the first if the second has no path. */
enum {
    SEINE_LINES_SLOT = 0,
    SEINE_CLASSIFIED_SLOT = 2,
    SEINE_UNCLASSIFIED_SLOT = 4,
    SEINE_CLASSIFY_SLOTS = 6
};

/* The same on every rank. */
typedef struct {
    double confidence;
    unsigned min_hit_groups, min_base_quality;
    bool quick, use_names, check_names, minimizer_data;
    bool writes_rows;    /* SEINE_LINES_SLOT takes the rows of a table in memory, and no lines */
    bool marks_hit_taxa; /* all that a report with zero counts needs of minimizer data */
    /* For each node, whether the reads that are called there go to SEINE_CLASSIFIED_SLOT. Null
     * means all but node 0. Unclassified reads go to their own slot in any case. */
    const uint8_t *is_extracted;
} seine_classify_settings;

/* Of one feed. A fragment is a read or a pair. */
typedef struct {
    uint64_t n_fragments, n_sequences, n_letters;
    /* For each node, and not summed over clades. Node 0 has the unclassified fragments. Without
     * minimizer data the last two are 0, but a taxon that is marked as hit has hit groups. */
    uint64_t *fragments, *hit_groups, *distinct_minimizers;
} seine_taxon_counts;

#endif
