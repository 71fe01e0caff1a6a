#include "src/runtime/memory.h"

#include <stdatomic.h>

#include "src/base/text.h"

seine_status seine_memory_alloc(seine_allocator *allocator, seine_memory *memory, size_t size_bytes,
                                seine_memory_use use, seine_error *err) {
    size_bytes = seine_max(size_bytes, 1);
    bool counted = use == SEINE_FOR_INDEX || !allocator->device->backend->uses_host_memory;
    uint64_t in_use =
        counted ? atomic_fetch_add(&allocator->bytes_in_use, size_bytes) + size_bytes : 0;
    bool allowed = in_use <= allocator->cap_bytes;
    *memory = (seine_memory){
        .at = allowed ? allocator->device->backend->memory->alloc(allocator->device, size_bytes)
                      : NULL,
        .size_bytes = size_bytes,
        .counted = counted,
        .for_index = use == SEINE_FOR_INDEX};
    if (memory->at) {
        if (memory->for_index) allocator->index_bytes += size_bytes;
        seine_count_peak(allocator->statistics, SEINE_COUNT_DEVICE_PEAK_BYTES, in_use);
        return SEINE_OK;
    }
    if (counted) allocator->bytes_in_use -= size_bytes;
    return seine_fail_as(
        SEINE_NO_MEMORY, err, "out of %s memory: cannot take %s more with %s in use; the cap is %s",
        allocator->device->backend->uses_host_memory ? "host" : "GPU",
        seine_format_size(size_bytes).text, seine_format_size(allocator->bytes_in_use).text,
        seine_format_size(allocator->cap_bytes).text);
}

void seine_memory_free(seine_allocator *allocator, seine_memory *memory) {
    if (!memory->at) return;
    allocator->device->backend->memory->release(allocator->device, memory->at, memory->size_bytes);
    if (memory->counted) allocator->bytes_in_use -= memory->size_bytes;
    if (memory->for_index) allocator->index_bytes -= memory->size_bytes;
    *memory = (seine_memory){0};
}

seine_status seine_memory_reserve(seine_allocator *allocator, seine_memory *memory,
                                  size_t size_bytes, size_t grown_bytes, seine_error *err) {
    if (memory->at && memory->size_bytes >= size_bytes) return SEINE_OK;
    seine_memory_free(allocator, memory);
    return seine_memory_alloc(allocator, memory, grown_bytes, SEINE_FOR_WORK, err);
}

seine_status seine_mirror_reserve_device(seine_allocator *allocator, seine_mirror *mirror,
                                         size_t size_bytes, seine_error *err) {
    if (mirror->host && mirror->size_bytes >= size_bytes) return SEINE_OK;
    seine_mirror_free(allocator, mirror);
    seine_memory on_device;
    SEINE_TRY(seine_memory_alloc(allocator, &on_device, size_bytes, SEINE_FOR_WORK, err));
    *mirror =
        (seine_mirror){.host = on_device.at, .device = on_device.at, .size_bytes = size_bytes};
    return SEINE_OK;
}

seine_status seine_mirror_reserve(seine_allocator *allocator, seine_mirror *mirror,
                                  size_t size_bytes, seine_error *err) {
    if (mirror->host && mirror->size_bytes >= size_bytes) return SEINE_OK;
    size_bytes = seine_round_up(seine_max(size_bytes + 1, 2 * mirror->size_bytes), 4096);
    SEINE_TRY(seine_mirror_reserve_device(allocator, mirror, size_bytes, err));
    if (allocator->device->backend->uses_host_memory) return SEINE_OK;

    bool placed;
    mirror->host = seine_topo_alloc(allocator->topo, allocator->numa_node, size_bytes, &placed);
    if (!mirror->host) return seine_no_memory(err);
    /* Where pinning is refused, copies still work, only slower. */
    mirror->pinned =
        allocator->device->backend->memory->pin(allocator->device, mirror->host, size_bytes);
    seine_count(allocator->statistics, SEINE_COUNT_STAGING_CAPACITY_BYTES, size_bytes);
    seine_count(allocator->statistics, SEINE_COUNT_PINNED_BUFFERS, mirror->pinned);
    seine_count(allocator->statistics, SEINE_COUNT_PINNED_BUFFERS_ON_NODE,
                mirror->pinned && placed);
    return SEINE_OK;
}

void seine_mirror_free(seine_allocator *allocator, seine_mirror *mirror) {
    if (!mirror->device) return;
    if (mirror->pinned) allocator->device->backend->memory->unpin(allocator->device, mirror->host);
    if (mirror->host != mirror->device)
        seine_topo_free(allocator->topo, mirror->host, mirror->size_bytes);
    seine_memory on_device = {.at = mirror->device,
                              .size_bytes = mirror->size_bytes,
                              .counted = !allocator->device->backend->uses_host_memory};
    seine_memory_free(allocator, &on_device);
    *mirror = (seine_mirror){0};
}

seine_status seine_stream_open(const seine_device *device, seine_stream **stream,
                               seine_error *err) {
    return *stream ? SEINE_OK : device->backend->memory->stream_open(device, NULL, stream, err);
}

void seine_upload(seine_allocator *allocator, seine_stream *stream, const seine_mirror *mirror,
                  const void *host, size_t size_bytes, seine_upload_kind kind) {
    if (allocator->device->backend->uses_host_memory) return;
    seine_copy(stream, seine_on_device(mirror, host), host, size_bytes);
    bool direct = kind == SEINE_DIRECT && mirror->pinned;
    seine_count(allocator->statistics, direct ? SEINE_COUNT_DIRECT_BYTES : SEINE_COUNT_STAGED_BYTES,
                size_bytes);
    seine_count(allocator->statistics,
                direct ? SEINE_COUNT_DIRECT_CHUNKS : SEINE_COUNT_STAGED_CHUNKS, 1);
    seine_count(allocator->statistics, SEINE_COUNT_TRANSFERS, 1);
}

void seine_download(seine_allocator *allocator, seine_stream *stream, const seine_mirror *mirror,
                    void *host, size_t size_bytes) {
    if (allocator->device->backend->uses_host_memory) return;
    seine_copy(stream, host, seine_on_device(mirror, host), size_bytes);
    seine_count(allocator->statistics, SEINE_COUNT_DOWNLOADED_BYTES, size_bytes);
    seine_count(allocator->statistics, SEINE_COUNT_TRANSFERS, 1);
}

seine_status seine_wait(seine_allocator *allocator, seine_stream *stream, seine_error *err) {
    seine_status status = allocator->device->backend->memory->wait(stream, true, err);
    allocator->statistics->kernel_nanoseconds += (uint64_t)(stream->kernel_seconds * 1e9);
    stream->kernel_seconds = 0;
    return status;
}
