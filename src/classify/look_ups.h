/* Looking runs up in a table that stays in memory, whole or sharded over the ranks. */
#ifndef SEINE_CLASSIFY_LOOK_UPS_H
#define SEINE_CLASSIFY_LOOK_UPS_H

#include "src/runtime/shard_exchange.h"

typedef struct {
    seine_context *context;
    const seine_table_shard *shard;
    seine_shard_exchange *exchange; /* null if the shard is the whole table */
} seine_resident_table;

/* How much of the backend's memory the look-ups of all threads take, and what sharding adds. */
uint64_t seine_look_up_bytes(const seine_context *context);
uint64_t seine_sharded_look_up_bytes(const seine_context *context);

/* Runs `body`, whose exchange goes into its seine_resident_table, and serves the other ranks. */
SEINE_MUST_CHECK seine_status seine_all_serve_table(seine_context *context,
                                                    const seine_table_shard *shard,
                                                    seine_exchange_body body, void *user,
                                                    seine_error *err);

/* The runs are in the backend's memory. Work may be left queued on the stream. */
SEINE_MUST_CHECK seine_status seine_look_up_runs(const seine_resident_table *table,
                                                 seine_stream *stream, uint64_t *runs,
                                                 uint64_t n_runs, seine_error *err);

/* For the CPU backend. Answers the runs that are the shard's. */
SEINE_MUST_CHECK seine_status seine_look_up_on_all_threads(seine_context *context,
                                                           const seine_table_shard *shard,
                                                           uint64_t *runs, uint64_t n_runs,
                                                           seine_error *err);

/* One thread's way to a GPU. Starts zeroed. */
typedef struct {
    seine_stream *stream;
    seine_mirror runs;
} seine_run_staging;

/* As seine_look_up_runs, for runs in host memory. */
SEINE_MUST_CHECK seine_status seine_look_up_host_runs(const seine_resident_table *table,
                                                      seine_run_staging *staging, uint64_t *runs,
                                                      uint64_t n_runs, seine_error *err);
void seine_run_staging_free(seine_run_staging *staging, seine_context *context);

#endif
