/* The record that a finished sample leaves, by which a later run knows that it may skip it. */
#ifndef SEINE_READS_RESUME_H
#define SEINE_READS_RESUME_H

#include "src/reads/screening.h"

typedef struct {
    const seine_screening *screening;
    const seine_sample *sample;
    seine_screen_counts *counts;
    seine_index_counts *of_indexes;
} seine_sample_result;

/* A digest of the options, the indexes and the inputs as they are now, so take it before reading.
 * It is 0 if they cannot be known again, as a pipe cannot. */
uint64_t seine_sample_request(const seine_screening *screening, const seine_sample *sample);
/* Once the outputs have their names. */
SEINE_MUST_CHECK seine_status seine_record_finished(const seine_sample_result *result,
                                                    uint64_t request, seine_error *err);
/* Whether the sample was finished for the same request, and its outputs are as they were left.
 * If so, fills in its counts. */
bool seine_recall_finished(const seine_sample_result *result);

/* Removes a regular file that an earlier run may have left under this name, which may be null. */
void seine_remove_older(seine_context *context, const char *path);
void seine_remove_older_outputs(seine_context *context, const seine_sample *sample);
/* Clears the drafts of killed runs from every folder that this run writes to. */
void seine_clear_older_drafts(const seine_screening *screening, const seine_samples *samples);

#endif
