/* One bad sample of a sheet is named, and the others go on. */
#ifndef SEINE_SAMPLES_FAILURES_H
#define SEINE_SAMPLES_FAILURES_H

#include "src/samples/samples.h"

/* Whether the sample's own files caused the failure: they are bad, missing or unreadable. A lack of
 * memory, disk or an output folder would fail any sample, so it ends the run. */
bool seine_is_samples_fault(const seine_sample *sample, seine_status status);
/* Warns with the message in `err`. */
void seine_say_sample_failed(seine_context *context, const seine_sample *sample,
                             const seine_error *err);
/* Fails, naming them, if any samples have failed. */
SEINE_MUST_CHECK seine_status seine_report_failed_samples(const seine_samples *samples,
                                                          bool (*has_failed)(const void *, size_t),
                                                          const void *results, seine_error *err);

#endif
