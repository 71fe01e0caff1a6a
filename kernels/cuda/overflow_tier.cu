// Insert and lookup in the overflow tier. Few positions of a stretch need it, so a warp lists
// them first and then shares them out evenly.
#include "kernels/cuda/launch.cuh"

namespace seine {
namespace {

constexpr unsigned WARPS = THREADS / WARP;

// Lists the stretch's k-mers and returns their number.
__device__ unsigned list_starts(const seine_kmers &kmers, uint64_t stretch, uint16_t *list) {
    uint32_t starts = starts_half(kmers, stretch * WARP + lane());
    unsigned through = warp_prefix_sum(__popc(starts));
    __syncwarp();
    for (unsigned at = through - __popc(starts); starts; starts &= starts - 1)
        list[at++] = (uint16_t)(lane() * WARP + __ffs((int)starts) - 1);
    __syncwarp();
    return __shfl_sync(ALL_LANES, through, WARP - 1);
}

__device__ uint64_t hash_at(const seine_filter &filter, const seine_kmers &kmers,
                            uint64_t position) {
    return seine_overflow_hash(&filter.shape,
                               seine_window(&kmers, position, filter.shape.symbol_bits));
}

__global__ void insert_kernel(seine_filter filter, seine_kmers kmers, uint64_t n_stretches) {
    __shared__ uint16_t lists[WARPS][SEINE_STRETCH];
    uint16_t *list = lists[threadIdx.x / WARP];
    unsigned word = lane() % SEINE_BLOCK_WORDS;
    for (uint64_t i = first_thread_item() / WARP; i < n_stretches; i += thread_stride() / WARP) {
        unsigned count = list_starts(kmers, i, list);
        for (unsigned j = lane() / SEINE_BLOCK_WORDS; j < count; j += WARP / SEINE_BLOCK_WORDS) {
            uint64_t hash = hash_at(filter, kmers, i * SEINE_STRETCH + list[j]);
            uint64_t block = seine_reduce(hash, filter.overflow.n_blocks);
            or_word(seine_tier_block(&filter.overflow, block) + word,
                    seine_overflow_bits(hash, word));
        }
    }
}

__global__ void lookup_kernel(seine_filter filter, seine_kmers kmers, Stretches stretches,
                              uint32_t *hits) {
    __shared__ uint16_t lists[WARPS][SEINE_STRETCH];
    __shared__ uint32_t planes[WARPS][WARP];
    uint16_t *list = lists[threadIdx.x / WARP];
    uint32_t *found = planes[threadIdx.x / WARP];
    uint64_t n_stretches = stretches.count();
    for (uint64_t i = first_thread_item() / WARP; i < n_stretches; i += thread_stride() / WARP) {
        uint64_t stretch = stretches[i];
        found[lane()] = 0;
        unsigned count = list_starts(kmers, stretch, list);
        for (unsigned j = lane(); j < count; j += WARP) {
            uint64_t hash = hash_at(filter, kmers, stretch * SEINE_STRETCH + list[j]);
            uint64_t block = seine_reduce(hash, filter.overflow.n_blocks);
            uint64_t words[SEINE_BLOCK_WORDS];
            load_block(seine_tier_block(&filter.overflow, block), words);
            if (seine_overflow_has(words, hash))
                atomicOr(found + list[j] / WARP, 1U << list[j] % WARP);
        }
        __syncwarp();
        if (found[lane()]) atomicOr(hits + stretch * WARP + lane(), found[lane()]);
    }
}

} // namespace

void insert_overflow(seine_stream *stream, const seine_filter *filter, const seine_kmers *kmers) {
    uint64_t n_stretches = Stretches::all(*kmers).n_all;
    Launch(stream).over(n_stretches * WARP, insert_kernel, *filter, *kmers, n_stretches);
}

void lookup_overflow_stretches(Launch &launch, const seine_filter &filter, const seine_kmers &kmers,
                               Stretches stretches, uint64_t *hits) {
    launch.over(stretches.n_all * WARP, lookup_kernel, filter, kmers, stretches,
                reinterpret_cast<uint32_t *>(hits));
}

} // namespace seine
