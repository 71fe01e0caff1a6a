#include "src/runtime/context.h"

#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/base/text.h"
#include "src/topo/launcher.h"

enum { CHUNK_BYTES = 1 << 20, BATCH_SYMBOLS = 2304 * SEINE_GROUP_SYMBOLS, MAX_THREADS = 1024 };

/* What each rank tells the others while a context starts. */
typedef struct {
    seine_topo_request place;
    int host;
    bool has_gpu, binding_was_asked;
    seine_gpu_id gpu_id;
    uint64_t device_bytes;
    unsigned n_threads;
} rank_facts;

void seine_say(seine_context *context, seine_severity severity, const char *format, ...) {
    if (!context->options.on_message) return;
    seine_error text;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text.message, sizeof text.message, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&context->statistics.lock);
    context->options.on_message(context->options.user, severity, text.message);
    pthread_mutex_unlock(&context->statistics.lock);
}

/* All ranks take the same backend. `why_cpu` is left empty if nobody looked for a GPU. */
static seine_status choose_backend(seine_context *context, rank_facts *ranks, seine_error *why_cpu,
                                   seine_error *err) {
    seine_comm *comm = context->comm;
    seine_status status = SEINE_OK;
    bool should_warn = false, all_have_gpu = true;
    const seine_context_options *options = &context->options;
    rank_facts *own = ranks + comm->rank;
    unsigned gpu = options->chooses_gpu ? options->gpu : (unsigned)comm->local_rank;
    if (options->backend != SEINE_BACKEND_CPU)
        own->has_gpu = !seine_cuda_open(&context->device, gpu, &should_warn, why_cpu);
    if (own->has_gpu) own->gpu_id = seine_driver_gpu_id(&context->driver, context->device.ordinal);
    if (options->chooses_gpu && options->backend == SEINE_BACKEND_CPU)
        status = seine_invalid(err, "a GPU is chosen, but the backend is the CPU");
    else if (options->chooses_gpu && (!own->has_gpu || (unsigned)context->device.ordinal != gpu))
        status = seine_fail_as(SEINE_SYSTEM_ERROR, err, "GPU %u cannot be had: %.2000s", gpu,
                               own->has_gpu ? "fewer are visible" : why_cpu->message);
    else if (!own->has_gpu && options->backend == SEINE_BACKEND_CUDA)
        status =
            seine_fail_as(SEINE_SYSTEM_ERROR, err, "--backend cuda: %.2000s", why_cpu->message);
    else if (should_warn && comm->local_rank == 0)
        seine_say(context, SEINE_WARNING, "%s", why_cpu->message);
    SEINE_TRY(seine_all_agree(&context->group, status, err));
    seine_all_gather(&context->group, ranks, sizeof *ranks);
    for (int rank = comm->size - 1; rank >= 0; rank--) {
        if (!ranks[rank].has_gpu && ranks[comm->rank].has_gpu)
            seine_error_set(why_cpu, "rank %d has no GPU", rank);
        all_have_gpu &= ranks[rank].has_gpu;
    }
    if (!all_have_gpu) seine_cpu_open(&context->device);
    context->backend = context->device.backend;
    return SEINE_OK;
}

static seine_status place_threads(seine_context *context, const rank_facts *ranks,
                                  seine_error *err) {
    const seine_comm *comm = context->comm;
    const cpu_set_t *given = &ranks[comm->rank].place.given;
    seine_topo_request *local = calloc((size_t)comm->local_size, sizeof *local);
    if (!local) return seine_no_memory(err);
    for (int rank = 0, n_local = 0; rank < comm->size; rank++)
        if (ranks[rank].host == comm->host) local[n_local++] = ranks[rank].place;
    context->binding.plan = seine_topo_place(
        context->binding.topo, local, (unsigned)comm->local_size, (unsigned)comm->local_rank);
    free(local);
    if (context->options.bind_threads)
        context->binding.bound =
            seine_topo_bind(context->binding.topo, &context->binding.plan.cpus);

    unsigned n_local = (unsigned)comm->local_size;
    uint64_t share = seine_min((uint64_t)CPU_COUNT(&context->binding.plan.cpus),
                               seine_job_cpu_quota(n_local) / n_local);
    if (n_local > (unsigned)CPU_COUNT(given) && CPU_EQUAL(given, &context->binding.plan.cpus))
        share = 1;
    context->n_threads =
        context->options.threads ? context->options.threads : (unsigned)seine_max(share, 1);
    return SEINE_OK;
}

static uint64_t device_share(const seine_context *context, const rank_facts *ranks) {
    if (!seine_has_device_memory(context)) return context->host_bytes / 8 * 7;
    /* Ranks on one GPU split its memory, and each leaves some for the driver and NCCL. */
    const seine_gpu_id *own_id = &ranks[context->comm->rank].gpu_id;
    uint64_t n_sharing = 0, reserve_bytes = 768 << 20;
    for (int rank = 0; rank < context->comm->size; rank++)
        n_sharing += ranks[rank].host == context->comm->host &&
                     strcmp(ranks[rank].place.gpu, context->device.bus_id) == 0 &&
                     !memcmp(&ranks[rank].gpu_id, own_id, sizeof *own_id);
    uint64_t share = context->device.free_bytes / seine_max(n_sharing, 1);
    return share - seine_min(reserve_bytes, share / 4);
}

static seine_status open_topology(seine_context *context, rank_facts *ranks, seine_error *err) {
    rank_facts *own = ranks + context->comm->rank;
    bool binding_was_asked = false;
    for (int rank = 0; rank < context->comm->size; rank++)
        binding_was_asked |= ranks[rank].binding_was_asked;
    SEINE_TRY(seine_topo_open(getenv("HWLOC_XMLFILE"), seine_has_device_memory(context),
                              &context->binding.topo, err));
    own->host = context->comm->host;
    memcpy(own->place.gpu, context->device.bus_id, sizeof own->place.gpu);
    if (getenv("HWLOC_XMLFILE"))
        seine_topo_all_cpus(context->binding.topo, &own->place.given);
    else
        seine_job_cpus(binding_was_asked, &own->place.given);
    return SEINE_OK;
}

static seine_status set_up(seine_context *context, rank_facts *ranks, seine_error *err) {
    seine_comm *comm = context->comm;
    seine_error why_cpu = {{0}};
    if (context->options.backend != SEINE_BACKEND_CPU && seine_cuda_details())
        context->driver = seine_driver_load();
    SEINE_PUBLIC_CALL(context);
    ranks[comm->rank].binding_was_asked = seine_binding_was_asked();
    seine_status status = seine_simd_choose(&context->simd, err);
    if (context->options.threads > MAX_THREADS)
        status = seine_invalid(err, "threads must be from 1 to %d", MAX_THREADS);
    SEINE_TRY(seine_all_agree(&context->group, status, err));
    context->device.simd = context->simd;
    SEINE_TRY(choose_backend(context, ranks, &why_cpu, err));
    SEINE_TRY(seine_all_agree(&context->group, open_topology(context, ranks, err), err));
    seine_all_gather(&context->group, ranks, sizeof *ranks);
    SEINE_TRY(seine_all_agree(&context->group, place_threads(context, ranks, err), err));

    context->host_bytes = seine_job_memory_bytes() / (uint64_t)comm->local_size;
    uint64_t cap = context->options.device_memory_bytes, share = device_share(context, ranks);
    ranks[comm->rank].device_bytes =
        cap && (cap < share || !seine_has_device_memory(context)) ? cap : share;
    ranks[comm->rank].n_threads = context->n_threads;
    seine_all_gather(&context->group, ranks, sizeof *ranks);
    context->allocator.cap_bytes = UINT64_MAX;
    for (int rank = 0; rank < comm->size; rank++) {
        context->allocator.cap_bytes =
            seine_min(context->allocator.cap_bytes, ranks[rank].device_bytes);
        context->threads_of_rank[rank] = ranks[rank].n_threads;
        context->most_threads = (unsigned)seine_max(context->most_threads, ranks[rank].n_threads);
    }

    context->allocator.topo = context->binding.topo;
    context->allocator.numa_node = context->binding.plan.numa_node;
    SEINE_TRY(seine_all_agree(&context->group,
                              seine_stream_open(&context->device, &context->stream, err), err));
    if (seine_is_root(context) && context->options.backend == SEINE_BACKEND_AUTO)
        seine_say(context, SEINE_NOTE, "backend %s (%s%s%.200s), %d rank%s of %u thread%s",
                  context->backend->name, context->device.name, *why_cpu.message ? "; " : "",
                  why_cpu.message, comm->size, comm->size > 1 ? "s" : "", context->n_threads,
                  context->n_threads > 1 ? "s" : "");
    return SEINE_OK;
}

seine_status seine_context_start(seine_comm *comm, const seine_context_options *options,
                                 seine_context **started, seine_error *err) {
    size_t n_ranks = comm ? (size_t)comm->size : 1;
    seine_context *context = calloc(1, sizeof *context);
    rank_facts *ranks = calloc(n_ranks, sizeof *ranks);
    seine_status status = comm ? SEINE_RANKS_LOST : SEINE_NO_MEMORY;
    seine_error_set(err, "out of memory");
    if (context) {
        if (options) context->options = *options;
        context->lone = (seine_comm){.size = 1, .local_size = 1, .transport = "none"};
        context->comm = comm ? comm : &context->lone;
        context->group.comm = context->comm;
        context->side_group.comm = comm ? comm->side : &context->lone;
        context->statistics.listener = &context->options;
        context->allocator.device = &context->device;
        context->allocator.statistics = &context->statistics;
        context->group.statuses = calloc(2 * n_ranks, sizeof *context->group.statuses);
        context->side_group.statuses =
            context->group.statuses ? context->group.statuses + n_ranks : NULL;
        context->threads_of_rank = calloc(n_ranks, sizeof *context->threads_of_rank);
        context->chunk_bytes =
            seine_min(seine_env_integer("SEINE_TILE_BYTES", CHUNK_BYTES), CHUNK_BYTES);
        context->batch_symbols = (uint32_t)seine_round_up(
            seine_min(seine_env_integer("SEINE_BATCH_SYMBOLS", BATCH_SYMBOLS), BATCH_SYMBOLS),
            SEINE_GROUP_SYMBOLS);
        pthread_mutex_init(&context->statistics.lock, NULL);
        pthread_mutex_init(&context->registry.lock, NULL);
        pthread_mutex_init(&context->threads.lock, NULL);
        seine_phase_begin(&context->statistics, SEINE_PHASE_START, 0);
        if (ranks && context->group.statuses && context->threads_of_rank)
            status = set_up(context, ranks, err);
        seine_phase_end(&context->statistics);
        /* Not the side group too, where no agreement may follow that would clear the failure. */
        context->group.cancel = (seine_stop){.requested = context->options.should_cancel,
                                             .owner = context->options.user};
    }
    free(ranks);
    if (status && status != SEINE_RANKS_LOST) seine_context_destroy(context);
    *started = status ? NULL : context;
    return status;
}

seine_status seine_context_create(const seine_context_options *options, seine_context **context,
                                  seine_error *err) {
    return seine_context_start(NULL, options, context, err);
}

void seine_context_destroy(seine_context *context) {
    if (!context) return;
    SEINE_PUBLIC_CALL(context);
    seine_thread_pool_free(&context->threads);
    if (context->comm->ops) context->comm->ops->close(context->comm);
    seine_mirror_free(&context->allocator, &context->reduce_buffer);
    if (context->stream) context->backend->memory->stream_close(context->stream);
    seine_topo_close(context->binding.topo);
    json_decref(context->last_summary);
    free(context->threads_of_rank);
    free(context->group.statuses);
    free(context);
}

const char *seine_context_backend(const seine_context *context) { return context->backend->name; }

void seine_context_abandon(seine_context *context) {
    seine_output_registry_abandon(&context->registry);
}

seine_status seine_context_check_same(seine_context *context, const void *bytes, size_t size,
                                      const char *what, seine_error *err) {
    seine_group *group = &context->group;
    SEINE_TRY(seine_all_check_same(group, SEINE_VERSION, sizeof SEINE_VERSION,
                                   "the version of seine", err));
    SEINE_TRY(seine_all_check_same(group, &context->batch_symbols, sizeof(uint32_t),
                                   "SEINE_BATCH_SYMBOLS", err));
    return seine_all_check_same(group, bytes, size, what, err);
}

seine_status seine_all_reserve_reduce_buffers(seine_context *context,
                                              seine_reduce_buffers *exchange, seine_error *err) {
    seine_status status = seine_has_device_memory(context)
                              ? seine_mirror_reserve(&context->allocator, &context->reduce_buffer,
                                                     SEINE_REDUCE_BYTES, err)
                              : SEINE_OK;
    *exchange =
        (seine_reduce_buffers){context->stream, context->reduce_buffer.device,
                               context->reduce_buffer.host, SEINE_REDUCE_BYTES / sizeof(uint64_t)};
    return seine_all_agree(&context->group, status, err);
}

uint64_t seine_working_bytes(const seine_context *context) {
    if (!seine_has_device_memory(context)) return 0;
    /* A batch with its planes takes under 1.25 bytes a symbol; a thread's other buffers, 6 MiB. */
    uint64_t batch_bytes = context->batch_symbols * 5ULL / 4;
    uint64_t of_threads = 2ULL * context->most_threads * (batch_bytes + (6 << 20));
    return of_threads + (seine_has_peers(context) ? SEINE_REDUCE_BYTES + (1 << 20) : 0);
}

uint64_t seine_work_room(const seine_context *context) {
    return seine_has_device_memory(context)
               ? context->allocator.cap_bytes - context->allocator.bytes_in_use
               : context->host_bytes / 4;
}

uint64_t seine_threads_of_job(const seine_context *context) {
    uint64_t count = 0;
    for (int rank = 0; rank < context->comm->size; rank++)
        count += context->threads_of_rank[rank];
    return count;
}
