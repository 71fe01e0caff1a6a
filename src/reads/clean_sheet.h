/* The sheet that `filter` leaves for the next pipeline. */
#ifndef SEINE_READS_CLEAN_SHEET_H
#define SEINE_READS_CLEAN_SHEET_H

#include "src/reads/screening.h"

/* The given sheet with the kept reads in place of the inputs, and without the samples of which any
 * kind has failed. Writes nothing if none is left. */
SEINE_MUST_CHECK seine_status seine_write_clean_sheet(seine_context *context,
                                                      const seine_samples *samples,
                                                      const uint64_t *has_failed, seine_error *err);

#endif
