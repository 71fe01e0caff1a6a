// From sketch codes to both layouts of bit planes.
#include "kernels/cuda/planes.cuh"

namespace seine {
namespace {

// A warp turns 32 codes into 17 words.
__global__ void slice_kernel(const uint16_t *codes, uint32_t n_buckets, uint32_t first,
                             uint32_t count, uint32_t n_rows, uint32_t *planes) {
    uint32_t n_words = words_of(n_buckets);
    for (uint64_t i = first_thread_item() / WARP; i < (uint64_t)count * n_words;
         i += thread_stride() / WARP) {
        uint32_t row = first + (uint32_t)(i / n_words), word = (uint32_t)(i % n_words);
        uint32_t bucket = word * WARP + lane();
        uint32_t code = bucket < n_buckets ? codes[i / n_words * n_buckets + bucket] : 0;
        uint32_t flags = code << 1 | (code == 0), own = 0;
        for (unsigned plane = 0; plane < SEINE_SLAB_PLANES; plane++) {
            uint32_t bits = __ballot_sync(ALL_LANES, (flags >> plane & 1) != 0);
            if (lane() == plane) own = bits;
        }
        if (lane() >= SEINE_SLAB_PLANES) continue;
        planes[row * seine_sliced_row_words(n_buckets) + seine_sliced_offset(word, lane())] = own;
        planes[group_offset(n_rows, n_buckets, row / GROUP * GROUP) + word * GROUP_WORD +
               lane() * GROUP + row % GROUP] = own;
    }
}

} // namespace

void slice(seine_stream *stream, const uint16_t *codes, uint32_t n_buckets, uint32_t first,
           uint32_t count, uint32_t n_rows, uint32_t *planes) {
    Launch(stream).over((uint64_t)count * words_of(n_buckets) * WARP, slice_kernel, codes,
                        n_buckets, first, count, n_rows, planes);
}

} // namespace seine
