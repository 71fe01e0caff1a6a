/* The reports of `classify`, and of inspecting a database, as tables in memory. */
#ifndef SEINE_CLASSIFY_RESULT_TABLES_H
#define SEINE_CLASSIFY_RESULT_TABLES_H

#include "src/classify/classification.h"

/* The report and the abundances, if the options ask for them. */
SEINE_MUST_CHECK seine_status seine_all_make_result_tables(seine_classification *run,
                                                           seine_error *err);
/* From rank 0's report. Does nothing if `table` is null. */
SEINE_MUST_CHECK seine_status seine_all_make_cell_table(seine_context *context,
                                                        const seine_report *report,
                                                        seine_table **table, seine_error *err);

#endif
