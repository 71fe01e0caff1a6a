/* A sample's outputs that are BAM: one header for all its files, then records as they came. */
#ifndef SEINE_READS_BAM_OUTPUT_H
#define SEINE_READS_BAM_OUTPUT_H

#include "src/reads/screening.h"

/* Null if no output is BAM. */
const char *seine_first_bam_output(const seine_feed *feed);
/* Before the first batch. `first` is the feed's first source. */
SEINE_MUST_CHECK seine_status seine_write_bam_headers(const seine_screening *screening,
                                                      const seine_feed *feed,
                                                      const seine_source_view *first,
                                                      seine_error *err);
/* Queues `gather_bam` with the renames of the batch's files. `spare` is an empty buffer. */
SEINE_MUST_CHECK seine_status seine_gather_bam(seine_worker *worker, const seine_batch *batch,
                                               seine_gather_job *job, seine_buffer *spare,
                                               seine_error *err);

#endif
