/* What `filter` asks of each source of a sample, given the sample's outputs. */
#ifndef SEINE_READS_SAMPLE_CHECKS_H
#define SEINE_READS_SAMPLE_CHECKS_H

#include "src/reads/screening.h"

/* A consumer's `check`. It also begins the outputs that are BAM. */
SEINE_MUST_CHECK seine_status seine_check_sample_source(const seine_screening *screening,
                                                        seine_feed *feed,
                                                        const seine_source_view *view,
                                                        seine_error *err);

#endif
