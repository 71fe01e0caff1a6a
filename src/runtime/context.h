/* One rank's part of a job: its backend and threads, and the pieces that serve them. */
#ifndef SEINE_RUNTIME_CONTEXT_H
#define SEINE_RUNTIME_CONTEXT_H

#include "kernels/cpu/simd.h"
#include "src/base/threads.h"
#include "src/io/output.h"
#include "src/runtime/collectives.h"
#include "src/runtime/driver.h"
#include "src/runtime/memory.h"

/* Where a rank's threads run. */
typedef struct {
    seine_topo *topo;
    seine_topo_plan plan;
    bool bound;
} seine_binding;

/* What a rank has done. */
typedef struct {
    uint64_t counters[SEINE_N_COUNTERS], exchanged_bytes;
    double phase_seconds[SEINE_N_PHASES], kernel_seconds;
} seine_work_done;

struct seine_context {
    seine_context_options options;
    seine_comm *comm, lone; /* `comm` points to `lone` without MPI */
    seine_driver driver;
    seine_device device;
    const seine_backend *backend;
    const seine_simd *simd;
    seine_stream *stream; /* the calling thread's */
    unsigned n_threads, *threads_of_rank;
    unsigned most_threads;  /* of any rank */
    uint64_t host_bytes;    /* this rank's share of the job's memory */
    size_t chunk_bytes;     /* of text, on the host */
    uint32_t batch_symbols; /* of packed references */

    seine_binding binding;
    seine_thread_pool threads;
    seine_group group;
    seine_group side_group; /* for a second thread, while the first serves shards on `group` */
    seine_statistics statistics;
    seine_work_done summarised; /* the work that earlier summaries have covered */
    struct json_t *last_summary;
    seine_allocator allocator;
    seine_mirror reduce_buffer;
    seine_output_registry registry;
};

/* Takes over `comm`, which is null for a single rank. */
SEINE_MUST_CHECK seine_status seine_context_start(seine_comm *comm,
                                                  const seine_context_options *options,
                                                  seine_context **context, seine_error *err);

/* The first statement of every public function that may use the device. */
#define SEINE_PUBLIC_CALL(context) SEINE_KEEP_CURRENT_DEVICE(&(context)->driver)

static inline bool seine_is_root(const seine_context *context) { return context->comm->rank == 0; }
static inline bool seine_has_peers(const seine_context *context) { return context->comm->size > 1; }

SEINE_PRINTF(3)
void seine_say(seine_context *context, seine_severity severity, const char *format, ...);

/* Allocates the buffers for an OR of all ranks' device memory, unless the context has them. */
SEINE_MUST_CHECK seine_status seine_all_reserve_reduce_buffers(seine_context *context,
                                                               seine_reduce_buffers *exchange,
                                                               seine_error *err);
enum { SEINE_REDUCE_BYTES = 32 << 20 };

/* What a rank needs on its device beside the index. */
uint64_t seine_working_bytes(const seine_context *context);
/* How much more of the backend's memory a rank may take for its work. */
uint64_t seine_work_room(const seine_context *context);
/* Whether the backend computes in a memory of its own. */
static inline bool seine_has_device_memory(const seine_context *context) {
    return !context->backend->uses_host_memory;
}
/* The threads of all ranks. */
uint64_t seine_threads_of_job(const seine_context *context);

#endif
