/* Finding the runs of a very large batch on the host, such as a chromosome, on all threads. */
#ifndef SEINE_CLASSIFY_PARALLEL_SCAN_H
#define SEINE_CLASSIFY_PARALLEL_SCAN_H

#include "kernels/backend/kraken.h"
#include "src/runtime/context.h"

/* Starts zeroed but for the first two fields. The owner frees `pieces`. */
typedef struct {
    seine_context *context;
    const seine_scan_job *job;
    seine_buffer pieces;
} seine_parallel_scan;

/* Sets the job's `n_runs` and the frames' begins. */
SEINE_MUST_CHECK seine_status seine_count_runs_in_parallel(seine_parallel_scan *scan,
                                                           seine_error *err);
/* After that, once the job has room for the runs. */
SEINE_MUST_CHECK seine_status seine_write_runs_in_parallel(const seine_parallel_scan *scan,
                                                           seine_error *err);

#endif
