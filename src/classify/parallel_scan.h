/* Finding the runs of a very large batch on the host, such as a chromosome, on all threads. */
#ifndef SEINE_CLASSIFY_PARALLEL_SCAN_H
#define SEINE_CLASSIFY_PARALLEL_SCAN_H

#include "kernels/backend/kraken.h"
#include "src/classify/look_ups.h"

/* Starts zeroed but for the fields before `pieces`. */
typedef struct {
    seine_context *context;
    const seine_scan_job *job;
    /* Unless null, most runs are looked up at once, and neighbours with one taxon become one. That
     * leaves few for the thread that calls the read, but loses the hit groups past the minimum. */
    const seine_resident_table *table;
    unsigned min_hit_groups;
    seine_buffer pieces;
} seine_parallel_scan;

/* Sets the job's `n_runs`. */
SEINE_MUST_CHECK seine_status seine_parallel_scan_run(seine_parallel_scan *scan, seine_error *err);
/* After that, once the job has room for the runs. */
void seine_parallel_scan_gather(const seine_parallel_scan *scan);
void seine_parallel_scan_free(seine_parallel_scan *scan);

#endif
