// What the CUDA kernels share: the stream type, launch helpers, and each file's entry points.
#pragma once

#include <cuda_runtime.h>

#include "kernels/backend/backend.h"

namespace seine {

constexpr unsigned WARP = 32;
constexpr unsigned ALL_LANES = 0xFFFFFFFFU;
constexpr unsigned THREADS = 256;

struct Stream : seine_stream {
    cudaEvent_t began, ended, drained;
    cudaError_t failure;
    bool owned, timing;
    unsigned multiprocessors;

    cudaStream_t handle() const { return static_cast<cudaStream_t>(native); }
    void check(cudaError_t result) {
        if (failure == cudaSuccess) failure = result;
    }
};

// The current device belongs to the thread, and any thread may pick up a stream.
inline Stream &enter(seine_stream *base) {
    Stream &stream = *static_cast<Stream *>(base);
    stream.check(cudaSetDevice(stream.device->ordinal));
    return stream;
}

// Brackets kernel launches with the events that time them.
class Launch {
  public:
    explicit Launch(seine_stream *base) : stream(enter(base)) {
        if (!stream.timing) stream.check(cudaEventRecord(stream.began, stream.handle()));
        stream.timing = true;
    }
    ~Launch() { stream.check(cudaEventRecord(stream.ended, stream.handle())); }
    Launch(const Launch &) = delete;
    Launch &operator=(const Launch &) = delete;

    template <class... Parameters, class... Arguments>
    void run(void (*kernel)(Parameters...), dim3 grid, unsigned threads, size_t shared_bytes,
             Arguments... arguments) {
        if (grid.x == 0 || grid.y == 0) return;
        kernel<<<grid, threads, shared_bytes, stream.handle()>>>(arguments...);
        stream.check(cudaGetLastError());
    }

    // Blocks for a kernel that strides over its items.
    unsigned grid(uint64_t n_items, unsigned items_per_block) const {
        return (unsigned)seine_min(seine_div_up(n_items, items_per_block),
                                   stream.multiprocessors * 256ULL);
    }

    // One thread per item.
    template <class Kernel, class... Arguments>
    void over(uint64_t n_items, Kernel kernel, Arguments... arguments) {
        run(kernel, grid(n_items, THREADS), THREADS, 0, arguments...);
    }

    Stream &stream;
};

__device__ inline unsigned lane() { return threadIdx.x % WARP; }
__device__ inline uint64_t first_thread_item() {
    return (uint64_t)blockIdx.x * blockDim.x + threadIdx.x;
}
__device__ inline uint64_t thread_stride() { return (uint64_t)gridDim.x * blockDim.x; }

// The sum over this lane and those below it.
__device__ inline uint32_t warp_prefix_sum(uint32_t value) {
#pragma unroll
    for (unsigned distance = 1; distance < WARP; distance *= 2) {
        uint32_t below = __shfl_up_sync(ALL_LANES, value, distance);
        if (lane() >= distance) value += below;
    }
    return value;
}

__device__ inline uint32_t warp_sum(uint32_t value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_add_sync(ALL_LANES, value);
#else
    return __shfl_sync(ALL_LANES, warp_prefix_sum(value), WARP - 1);
#endif
}

// Each lane of a warp takes 32 positions of a stretch, so planes are used as 32-bit halves.
__device__ inline bool plane_has_half(const seine_kmers &kmers, uint64_t half) {
    return half / 2 < seine_plane_words(kmers.n_positions);
}
__device__ inline uint32_t starts_half(const seine_kmers &kmers, uint64_t half) {
    return plane_has_half(kmers, half) ? reinterpret_cast<const uint32_t *>(kmers.starts)[half] : 0;
}

// The stretches that a kernel visits: all of them, or those in a device queue.
struct Stretches {
    const uint32_t *listed, *n_listed;
    uint64_t n_all;

    static Stretches all(const seine_kmers &kmers) {
        return {nullptr, nullptr, seine_div_up(kmers.n_positions, SEINE_STRETCH)};
    }
    __device__ uint64_t count() const { return listed ? *n_listed : n_all; }
    __device__ uint64_t operator[](uint64_t i) const { return listed ? listed[i] : i; }
};

__device__ inline void load_block(const uint64_t *from, uint64_t (&block)[SEINE_BLOCK_WORDS]) {
    ulonglong2 low = __ldg(reinterpret_cast<const ulonglong2 *>(from));
    ulonglong2 high = __ldg(reinterpret_cast<const ulonglong2 *>(from) + 1);
    block[0] = low.x, block[1] = low.y, block[2] = high.x, block[3] = high.y;
}

__device__ inline void or_word(uint64_t *word, uint64_t bits) {
    atomicOr(reinterpret_cast<unsigned long long *>(word), bits);
}

// inflate.cu
extern const seine_inflate_ops inflate_ops;
// main_tier.cu
void insert(seine_stream *, const seine_filter *, const seine_kmers *);
// Both tiers of a whole filter.
void lookup_stretches(Launch &, const seine_filter &, const seine_kmers &, Stretches,
                      uint64_t *hits, uint64_t *doubtful);
// crowded.cu
void mark_crowded(seine_stream *, const uint64_t *blocks, uint64_t n_blocks, uint32_t crowded_above,
                  uint64_t *map);
void find_crowded(seine_stream *, const seine_filter *, const uint64_t *map, const seine_kmers *,
                  uint64_t *crowded);
// overflow_tier.cu
void insert_overflow(seine_stream *, const seine_filter *, const seine_kmers *);
void lookup_overflow_stretches(Launch &, const seine_filter &, const seine_kmers &, Stretches,
                               uint64_t *hits);
// verdicts.cu
extern const seine_verdict_ops verdict_ops;
// routing.cu
extern const seine_routing_ops routing_ops;
// minima.cu
void minima(seine_stream *, const seine_shape *, const seine_kmers *, const seine_segment *,
            uint32_t n_segments, uint32_t n_buckets, uint32_t *rows);
// slice.cu
void slice(seine_stream *, const uint16_t *codes, uint32_t n_buckets, uint32_t first,
           uint32_t count, uint32_t n_rows, uint32_t *planes);
// markers.cu
extern const seine_marker_ops marker_ops;
// marker_table.cu
extern const seine_marker_table_ops marker_table_ops;
// bound.cu
void mark_open_pairs(Launch &, const seine_query_batch &);
// compare.cu
void compare(seine_stream *, const seine_query_batch *);
// select.cu
void select_kept(Launch &, const seine_query_batch &);
void collect(seine_stream *, const seine_query_batch *, uint32_t first_row, uint32_t max_pairs,
             seine_pair *pairs);
// deflate.cu
extern const seine_deflate_ops deflate_ops;
// records.cu
extern const seine_records_ops records_ops;
// kraken.cu
extern const seine_kraken_ops kraken_ops;
// words.cu
void or_words(seine_stream *, uint64_t *to, const uint64_t *slices, unsigned n_slices,
              uint64_t n_words);
void pack(seine_stream *, unsigned symbol_bits, const char *letters, uint64_t n_symbols,
          uint64_t *words, uint64_t *gaps);
void mark_starts(seine_stream *, unsigned k, const uint64_t *gaps, uint64_t n_symbols,
                 uint64_t *starts);
void find_marked(seine_stream *, const uint64_t *plane, const uint32_t *begins, uint32_t n_ranges,
                 uint8_t *marked);
void count_fill(seine_stream *, const uint64_t *blocks, uint64_t n_blocks, uint64_t *histogram);
void touch_blocks(seine_stream *, uint64_t *blocks, uint64_t n_blocks, uint64_t n, bool write);
cudaError_t check_kernels_load();

} // namespace seine
