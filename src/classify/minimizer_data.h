/* Adding a called batch to its sample's minimizer data. */
#ifndef SEINE_CLASSIFY_MINIMIZER_DATA_H
#define SEINE_CLASSIFY_MINIMIZER_DATA_H

#include "src/classify/run.h"

/* The stream context is on the scanned batch's route. */
SEINE_MUST_CHECK seine_status seine_add_minimizer_data(const seine_classify_run *run,
                                                       seine_classified_sample *sample,
                                                       const seine_scanned_batch *scanned,
                                                       seine_classify_thread *thread,
                                                       seine_stream_context *stream_context,
                                                       seine_error *err);

#endif
