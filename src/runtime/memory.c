#include "src/runtime/memory.h"

#include <stdatomic.h>

#include "src/base/text.h"

seine_status seine_memory_alloc(seine_context *context, seine_memory *memory, size_t size_bytes,
                                seine_memory_use use, seine_error *err) {
    seine_statistics *statistics = &context->statistics;
    size_bytes = seine_max(size_bytes, 1);
    bool counted = use == SEINE_FOR_INDEX || !context->backend->uses_host_memory;
    uint64_t in_use =
        counted ? atomic_fetch_add(&statistics->device_bytes_in_use, size_bytes) + size_bytes : 0;
    bool allowed = in_use <= context->device_bytes;
    *memory = (seine_memory){allowed ? context->backend->alloc(&context->device, size_bytes) : NULL,
                             size_bytes, counted};
    if (memory->at) {
        seine_count_peak(context, SEINE_COUNT_DEVICE_PEAK_BYTES, in_use);
        return SEINE_OK;
    }
    if (counted) statistics->device_bytes_in_use -= size_bytes;
    return seine_fail(err, "out of %s memory: cannot take %s more with %s in use; the cap is %s",
                      context->backend->uses_host_memory ? "host" : "GPU",
                      seine_format_size(size_bytes).text,
                      seine_format_size(statistics->device_bytes_in_use).text,
                      seine_format_size(context->device_bytes).text);
}

void seine_memory_free(seine_context *context, seine_memory *memory) {
    if (!memory->at) return;
    context->backend->release(&context->device, memory->at, memory->size_bytes);
    if (memory->counted) context->statistics.device_bytes_in_use -= memory->size_bytes;
    *memory = (seine_memory){0};
}

seine_status seine_mirror_reserve(seine_context *context, seine_mirror *mirror, size_t size_bytes,
                                  seine_error *err) {
    if (mirror->host && mirror->size_bytes >= size_bytes) return SEINE_OK;
    size_bytes = seine_round_up(seine_max(size_bytes + 1, 2 * mirror->size_bytes), 4096);
    seine_mirror_free(context, mirror);
    seine_memory twin;
    SEINE_TRY(seine_memory_alloc(context, &twin, size_bytes, SEINE_FOR_WORK, err));
    *mirror = (seine_mirror){twin.at, twin.at, size_bytes, false};
    if (context->backend->uses_host_memory) return SEINE_OK;

    bool placed;
    mirror->host = seine_topo_alloc(context->topo, context->plan.numa_node, size_bytes, &placed);
    if (!mirror->host) return seine_no_memory(err);
    /* Where pinning is refused, copies still work, only slower. */
    mirror->pinned = context->backend->pin(&context->device, mirror->host, size_bytes);
    seine_count(context, SEINE_COUNT_STAGING_CAPACITY_BYTES, size_bytes);
    seine_count(context, SEINE_COUNT_PINNED_BUFFERS, mirror->pinned);
    seine_count(context, SEINE_COUNT_PINNED_BUFFERS_ON_NODE, mirror->pinned && placed);
    return SEINE_OK;
}

void seine_mirror_free(seine_context *context, seine_mirror *mirror) {
    if (!mirror->device) return;
    if (mirror->pinned) context->backend->unpin(&context->device, mirror->host);
    if (mirror->host != mirror->device)
        seine_topo_free(context->topo, mirror->host, mirror->size_bytes);
    seine_memory twin = {mirror->device, mirror->size_bytes, !context->backend->uses_host_memory};
    seine_memory_free(context, &twin);
    *mirror = (seine_mirror){0};
}

void seine_upload(seine_context *context, seine_stream *stream, const seine_mirror *mirror,
                  const void *host, size_t size_bytes, seine_route route) {
    if (context->backend->uses_host_memory) return;
    context->backend->copy(stream, seine_on_device(mirror, host), host, size_bytes);
    bool direct = route == SEINE_DIRECT && mirror->pinned;
    seine_count(context, direct ? SEINE_COUNT_DIRECT_BYTES : SEINE_COUNT_STAGED_BYTES, size_bytes);
    seine_count(context, direct ? SEINE_COUNT_DIRECT_CHUNKS : SEINE_COUNT_STAGED_CHUNKS, 1);
    seine_count(context, SEINE_COUNT_TRANSFERS, 1);
}

void seine_download(seine_context *context, seine_stream *stream, const seine_mirror *mirror,
                    void *host, size_t size_bytes) {
    if (context->backend->uses_host_memory) return;
    context->backend->copy(stream, host, seine_on_device(mirror, host), size_bytes);
    seine_count(context, SEINE_COUNT_DOWNLOADED_BYTES, size_bytes);
    seine_count(context, SEINE_COUNT_TRANSFERS, 1);
}

seine_status seine_wait(seine_context *context, seine_stream *stream, seine_error *err) {
    seine_status status = context->backend->wait(stream, true, err);
    context->statistics.kernel_nanoseconds += (uint64_t)(stream->kernel_seconds * 1e9);
    stream->kernel_seconds = 0;
    return status;
}

uint64_t seine_working_bytes(const seine_context *context) {
    if (context->backend->uses_host_memory) return 0;
    unsigned most_threads = 0;
    for (int rank = 0; rank < context->comm->size; rank++)
        most_threads = (unsigned)seine_max(most_threads, context->threads_of_rank[rank]);
    /* A batch with its planes takes under 1.25 bytes a symbol; a lane's other buffers, 6 MiB. */
    uint64_t batch_bytes = context->batch_symbols * 5ULL / 4;
    uint64_t lanes = 2ULL * most_threads * (batch_bytes + (6 << 20));
    return lanes + (seine_has_peers(context) ? SEINE_EXCHANGE_BYTES + (1 << 20) +
                                                   batch_bytes * (uint64_t)context->comm->size
                                             : 0);
}
