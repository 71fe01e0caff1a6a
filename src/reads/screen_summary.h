/* What `filter` reports. The JSON summary has Deacon's counts, and a table that MultiQC
 * shows as it is. */
#ifndef SEINE_READS_SCREEN_SUMMARY_H
#define SEINE_READS_SCREEN_SUMMARY_H

#include "src/reads/screening.h"
#include "src/runtime/report.h"

json_t *seine_screen_summary(const seine_screening *screening, const seine_sample *samples,
                             size_t n_samples, const seine_screen_counts *counts,
                             const seine_index_counts *of_indexes);
/* The totals, for people. */
void seine_say_result(const seine_screening *screening, size_t n_samples,
                      const seine_screen_counts *counts);

#endif
