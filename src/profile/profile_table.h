/* The table of a `profile` run. */
#ifndef SEINE_PROFILE_PROFILE_TABLE_H
#define SEINE_PROFILE_PROFILE_TABLE_H

#include "src/profile/profile_report.h"

/* Has the table's columns, and is not open yet. */
seine_sink seine_profile_sink(const seine_profile_options *options);
/* In the format that the options ask for. */
SEINE_MUST_CHECK seine_status seine_write_profile_table(const seine_profile_report *report,
                                                        const seine_sink *sink,
                                                        seine_outputs *outputs, seine_error *err);

#endif
