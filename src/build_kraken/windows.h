/* Classifying the references' windows against the finished table. Each rank takes its own blocks,
 * in groups. A table that does not fit is read once for each group, a shard at a time. */
#ifndef SEINE_BUILD_KRAKEN_WINDOWS_H
#define SEINE_BUILD_KRAKEN_WINDOWS_H

#include "src/build_kraken/distributions.h"
#include "src/build_kraken/table.h"

/* Fills the counters. Only rank 0 reads `hash_file`. */
SEINE_MUST_CHECK seine_status seine_all_count_windows(const seine_blocks *blocks,
                                                      const seine_built_table *table,
                                                      const seine_output *hash_file,
                                                      seine_window_counts *distributions,
                                                      seine_error *err);

#endif
