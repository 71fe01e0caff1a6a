/* Writing a comparison as a table: what `pairs` and `search` share. */
#ifndef SEINE_COMPARE_COMPARE_TABLE_H
#define SEINE_COMPARE_COMPARE_TABLE_H

#include "src/taxonomy/genome_taxa.h"

/* Whether the index has markers. If it could have had them, says how to get them. */
bool seine_can_refine(const seine_index *index);

/* It must not move once it is open. */
typedef struct {
    const seine_index *references;
    seine_compare_options options;
    seine_sink sink;
    seine_genome_taxa taxa;
    seine_outputs outputs;
} seine_pair_table;

/* Fails, on every rank, if the options conflict. */
SEINE_MUST_CHECK seine_status seine_pair_table_init(seine_pair_table *table,
                                                    const seine_index *references,
                                                    const seine_compare_options *options,
                                                    bool is_search, seine_error *err);
/* Opens the outputs on rank 0, unless they clash with the inputs that `check` has there. Then reads
 * any taxonomy. */
SEINE_MUST_CHECK seine_status seine_all_open_table(seine_pair_table *table, seine_path_check *check,
                                                   seine_error *err);
/* Compares and writes, unless the agreed `status` is already a failure. Always closes the table. */
SEINE_MUST_CHECK seine_status seine_all_write_table(seine_pair_table *table,
                                                    const seine_index *queries, seine_status status,
                                                    seine_error *err);

/* These refuse what is above 100, and what seems meant as a share of 1. */
SEINE_MUST_CHECK seine_status seine_check_percent(const char *name, double percent,
                                                  seine_error *err);
SEINE_MUST_CHECK seine_status seine_check_thresholds(double min_ani, double min_aligned,
                                                     double min_aligned_shorter, seine_error *err);

#endif
