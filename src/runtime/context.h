/* One rank's backend, threads and limits, and how ranks stay in step. */
#ifndef SEINE_RUNTIME_CONTEXT_H
#define SEINE_RUNTIME_CONTEXT_H

#include "kernels/cpu/simd.h"
#include "src/base/comm.h"
#include "src/runtime/statistics.h"
#include "src/io/output.h"
#include "src/topo/topo.h"

typedef struct seine_lane seine_lane;

/* Host memory with a twin on the device. On the CPU backend the two are one. */
typedef struct {
    void *host, *device;
    size_t size_bytes;
    bool pinned;
} seine_mirror;

/* The backend's memory. */
typedef struct {
    void *at;
    size_t size_bytes;
    bool counted;
} seine_memory;

struct seine_context {
    seine_context_options options;
    seine_comm *comm, lone;
    seine_device device;
    const seine_backend *backend;
    const seine_simd *simd;

    seine_topo *topo;
    seine_topo_plan plan;
    bool bound;
    unsigned n_threads, *threads_of_rank;
    uint64_t host_bytes;   /* this rank's share of the job's memory */
    uint64_t device_bytes; /* the least that any rank may take on its backend */
    uint32_t batch_symbols;
    size_t tile_bytes;

    seine_stream *stream; /* the calling thread's */
    seine_lane **lanes;   /* two per thread, made at first use */
    seine_mirror exchange;
    seine_unfinished unfinished;
    uint32_t *statuses;
    _Atomic bool failed;

    seine_statistics statistics;
    pthread_mutex_t callback_lock;
};

/* Takes over `comm`, which is null for a lone rank. */
SEINE_MUST_CHECK seine_status seine_context_start(seine_comm *comm,
                                                  const seine_context_options *options,
                                                  seine_context **context, seine_error *err);

static inline bool seine_is_root(const seine_context *context) { return context->comm->rank == 0; }
static inline bool seine_has_peers(const seine_context *context) { return context->comm->size > 1; }

SEINE_PRINTF(3)
void seine_say(seine_context *context, seine_severity severity, const char *format, ...);

/* ---- together.c. All are collective, and do nothing on a lone rank. ---- */

/* Returns the lowest rank's failure on every rank. A rank that brings one stops the others. */
SEINE_MUST_CHECK seine_status seine_agree(seine_context *context, seine_status status,
                                          seine_error *err);
/* Zeroed memory on every rank, or a failure on every rank. */
SEINE_MUST_CHECK seine_status seine_alloc_together(seine_context *context, size_t count,
                                                   size_t size, void *pointer, seine_error *err);
void seine_gather(seine_context *context, void *all, size_t slot_bytes);
void seine_broadcast(seine_context *context, void *bytes, size_t size_bytes, int root);
void seine_or_host(seine_context *context, uint64_t *words, uint64_t n_words);
SEINE_MUST_CHECK seine_status seine_sum(seine_context *context, uint64_t *values, size_t count,
                                        seine_error *err);
/* Replaces the buffer with the root's. */
SEINE_MUST_CHECK seine_status seine_broadcast_buffer(seine_context *context, seine_buffer *buffer,
                                                     int root, seine_error *err);
/* Replaces the buffer with all ranks' joined in rank order. */
SEINE_MUST_CHECK seine_status seine_gather_buffers(seine_context *context, seine_buffer *buffer,
                                                   seine_error *err);
/* Readies the scratch for exchanges between devices. */
SEINE_MUST_CHECK seine_status seine_exchange_ready(seine_context *context, seine_exchange *exchange,
                                                   seine_error *err);
enum { SEINE_EXCHANGE_BYTES = 32 << 20 };

/* Not collective: whether this or another rank has failed since the last agreement. */
bool seine_should_stop(void *context);
static inline seine_stop seine_stop_of(seine_context *context) {
    return (seine_stop){seine_should_stop, context};
}
/* As seine_team_run, and a member's failure stops the others. */
SEINE_MUST_CHECK seine_status seine_run_workers(seine_context *context, unsigned n_workers,
                                                seine_member function, void *shared,
                                                seine_error *err);

#endif
