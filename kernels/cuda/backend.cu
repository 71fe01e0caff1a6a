// The CUDA backend's table: devices, memory and streams.
#include <cstdio>
#include <cstdlib>

#include "kernels/backend/build.h"
#include "kernels/backend/kraken_build.h"
#include "kernels/cuda/launch.cuh"

namespace seine {
namespace {

// A refusal that the caller handles must not surface later as some launch's error.
bool succeeded(cudaError_t result) {
    if (result != cudaSuccess) cudaGetLastError();
    return result == cudaSuccess;
}

void *alloc(const seine_device *device, size_t size_bytes) {
    void *memory = nullptr;
    if (!succeeded(cudaSetDevice(device->ordinal)) || !succeeded(cudaMalloc(&memory, size_bytes)))
        return nullptr;
    if (succeeded(cudaMemsetAsync(memory, 0, size_bytes, cudaStreamPerThread)) &&
        succeeded(cudaStreamSynchronize(cudaStreamPerThread)))
        return memory;
    cudaFree(memory);
    return nullptr;
}

void release(const seine_device *device, void *memory, size_t) {
    cudaSetDevice(device->ordinal);
    cudaFree(memory);
}

bool pin(const seine_device *device, void *host, size_t size_bytes) {
    return succeeded(cudaSetDevice(device->ordinal)) &&
           succeeded(cudaHostRegister(host, size_bytes, cudaHostRegisterDefault));
}

void unpin(const seine_device *device, void *host) {
    cudaSetDevice(device->ordinal);
    cudaHostUnregister(host);
}

seine_status wait(seine_stream *base, bool block, seine_error *err) {
    Stream &stream = enter(base);
    if (block) {
        // This event sleeps where cudaStreamSynchronize would spin on a core that could be parsing.
        stream.check(cudaEventRecord(stream.drained, stream.handle()));
        stream.check(cudaEventSynchronize(stream.drained));
        float milliseconds = 0;
        if (stream.timing)
            stream.check(cudaEventElapsedTime(&milliseconds, stream.began, stream.ended));
        stream.kernel_seconds += milliseconds * 1e-3;
        stream.timing = false;
    }
    if (stream.failure == cudaSuccess) return SEINE_OK;
    return seine_fail_as(
        stream.failure == cudaErrorMemoryAllocation ? SEINE_NO_MEMORY : SEINE_SYSTEM_ERROR, err,
        "GPU %s: %s", stream.device->bus_id, cudaGetErrorString(stream.failure));
}

void stream_close(seine_stream *base) {
    if (!base) return;
    Stream &stream = enter(base);
    if (stream.owned) {
        cudaStreamSynchronize(stream.handle());
        cudaStreamDestroy(stream.handle());
    }
    for (cudaEvent_t event : {stream.began, stream.ended, stream.drained})
        if (event) cudaEventDestroy(event);
    free(base);
}

seine_status stream_open(const seine_device *device, void *const *borrowed, seine_stream **opened,
                         seine_error *err) {
    Stream *made = static_cast<Stream *>(calloc(1, sizeof(Stream)));
    *opened = made;
    if (!*opened) return seine_no_memory(err);
    (*opened)->device = device;
    Stream &stream = enter(*opened);
    cudaStream_t handle = borrowed ? static_cast<cudaStream_t>(*borrowed) : nullptr;
    if (!borrowed) stream.check(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking));
    stream.native = handle;
    stream.owned = !borrowed && handle;
    stream.check(cudaEventCreate(&stream.began));
    stream.check(cudaEventCreate(&stream.ended));
    stream.check(
        cudaEventCreateWithFlags(&stream.drained, cudaEventBlockingSync | cudaEventDisableTiming));
    int multiprocessors = 0;
    stream.check(
        cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device->ordinal));
    stream.multiprocessors = multiprocessors;
    return wait(*opened, false, err);
}

void *borrow(seine_stream *base, size_t size_bytes) {
    void *memory = nullptr;
    return succeeded(cudaMallocAsync(&memory, size_bytes, enter(base).handle())) ? memory : nullptr;
}

void give_back(seine_stream *base, void *memory) {
    Stream &stream = enter(base);
    stream.check(cudaFreeAsync(memory, stream.handle()));
}

void copy(seine_stream *base, void *to, const void *from, size_t size_bytes) {
    Stream &stream = enter(base);
    stream.check(cudaMemcpyAsync(to, from, size_bytes, cudaMemcpyDefault, stream.handle()));
}

void fill(seine_stream *base, void *to, int byte, size_t size_bytes) {
    Stream &stream = enter(base);
    stream.check(cudaMemsetAsync(to, byte, size_bytes, stream.handle()));
}

void lookup(seine_stream *stream, const seine_filter *filter, const seine_kmers *kmers,
            uint64_t *hits, uint64_t *doubtful) {
    Launch launch(stream);
    lookup_stretches(launch, *filter, *kmers, Stretches::all(*kmers), hits, doubtful);
}

const seine_memory_ops memory_ops = {
    .alloc = alloc,
    .release = release,
    .pin = pin,
    .unpin = unpin,
    .stream_open = stream_open,
    .stream_close = stream_close,
    .wait = wait,
    .borrow = borrow,
    .give_back = give_back,
    .copy = copy,
    .fill = fill,
    .or_words = or_words,
};

const seine_filter_ops filter_ops = {
    .pack = pack,
    .mark_starts = mark_starts,
    .find_marked = find_marked,
    .insert = insert,
    .lookup = lookup,
    .mark_crowded = mark_crowded,
    .find_crowded = find_crowded,
    .insert_overflow = insert_overflow,
    .count_fill = count_fill,
    .touch_blocks = touch_blocks,
};

const seine_sketch_ops sketch_ops = {
    .sliced_copies = 2,
    .tile_rows = SEINE_SLICE_ROWS,
    .lone_pair_cost = 6.4,
    .minima = minima,
    .slice = slice,
    .compare = compare,
    .collect = collect,
};

const seine_backend backend = {
    .name = "cuda",
    .uses_host_memory = false,
    .memory = &memory_ops,
    .inflate = &inflate_ops,
    .filter = &filter_ops,
    .verdicts = &verdict_ops,
    .routing = &routing_ops,
    .sketch = &sketch_ops,
    .markers = &marker_ops,
    .marker_table = &marker_table_ops,
    .records = &records_ops,
    .deflate = &deflate_ops,
    .kraken = &kraken_ops,
    .build = &seine_cuda_build,
    .kraken_build = &seine_cuda_kraken_build,
};

cudaError_t describe(seine_device *device) {
    cudaDeviceProp properties;
    size_t free_bytes = 0, total_bytes = 0;
    cudaError_t result = cudaSetDevice(device->ordinal);
    if (!result) result = cudaGetDeviceProperties(&properties, device->ordinal);
    if (!result)
        result = cudaDeviceGetPCIBusId(device->bus_id, sizeof device->bus_id, device->ordinal);
    if (!result) result = check_kernels_load();
    if (!result) result = cudaMemGetInfo(&free_bytes, &total_bytes);
    if (result) return result;
    (void)snprintf(device->name, sizeof device->name, "%.127s", properties.name);
    device->free_bytes = free_bytes;
    device->backend = &backend;
    return cudaSuccess;
}

} // namespace
} // namespace seine

seine_status seine_cuda_open(seine_device *device, unsigned local_rank, bool *suspect,
                             seine_error *err) {
    int driver = 0, count = 0;
    *suspect = false;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || !driver)
        return seine_fail_as(SEINE_SYSTEM_ERROR, err, "no NVIDIA driver");
    cudaError_t result = cudaGetDeviceCount(&count);
    if (result == cudaErrorNoDevice || result == cudaErrorStubLibrary || (!result && !count))
        return seine_fail_as(SEINE_SYSTEM_ERROR, err, "no GPU is visible");
    if (!result) {
        device->ordinal = (int)(local_rank % count);
        result = seine::describe(device);
    }
    *suspect = !seine::succeeded(result);
    return *suspect ? seine_fail_as(SEINE_SYSTEM_ERROR, err, "the GPU cannot be used: %s",
                                    cudaGetErrorString(result))
                    : SEINE_OK;
}

const char *seine_cuda_details(void) { return SEINE_CUDA_DETAILS; }
