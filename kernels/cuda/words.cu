// Kernels in which a thread takes one word or block at a time.
#include "kernels/cuda/launch.cuh"

namespace seine {
namespace {

__global__ void or_kernel(uint64_t *to, const uint64_t *slices, unsigned n_slices,
                          uint64_t n_words) {
    for (uint64_t i = first_thread_item(); i < n_words; i += thread_stride()) {
        uint64_t word = to[i];
        for (unsigned slice = 0; slice < n_slices; slice++)
            word |= slices[slice * n_words + i];
        to[i] = word;
    }
}

__global__ void pack_kernel(unsigned bits, const char *letters, uint64_t n_symbols, uint64_t *words,
                            uint64_t *gaps) {
    for (uint64_t i = first_thread_item(); i < seine_packed_words(n_symbols, bits);
         i += thread_stride()) {
        words[i] = seine_pack_word(letters, n_symbols, i, bits);
        if (i < seine_plane_words(n_symbols)) gaps[i] = seine_gap_word(letters, n_symbols, i, bits);
    }
}

__global__ void starts_kernel(unsigned k, const uint64_t *gaps, uint64_t n_symbols,
                              uint64_t *starts) {
    for (uint64_t i = first_thread_item(); i < seine_plane_words(n_symbols); i += thread_stride())
        starts[i] = seine_start_word(gaps, n_symbols, i, k);
}

// A warp takes a range, which may begin with millions of gaps.
__global__ void marked_kernel(const uint64_t *plane, const uint32_t *begins, uint32_t n_ranges,
                              uint8_t *marked) {
    for (uint64_t i = first_thread_item() / WARP; i < n_ranges; i += thread_stride() / WARP) {
        uint64_t begin = begins[i], end = begins[i + 1];
        bool found = false;
        for (uint64_t first = begin / 64; !found && first * 64 < end; first += WARP) {
            uint64_t word = first + lane();
            found = __any_sync(ALL_LANES,
                               word * 64 < end && plane[word] & seine_plane_mask(word, begin, end));
        }
        if (lane() == 0) marked[i] = found;
    }
}

__global__ void fill_kernel(const uint64_t *blocks, uint64_t n_blocks, uint64_t *histogram) {
    __shared__ uint32_t local[SEINE_BLOCK_BITS + 1];
    for (unsigned bin = threadIdx.x; bin <= SEINE_BLOCK_BITS; bin += THREADS)
        local[bin] = 0;
    __syncthreads();
    for (uint64_t i = first_thread_item(); i < n_blocks; i += thread_stride()) {
        uint64_t block[SEINE_BLOCK_WORDS];
        load_block(blocks + i * SEINE_BLOCK_WORDS, block);
        atomicAdd(local + seine_block_fill(block), 1);
    }
    __syncthreads();
    for (unsigned bin = threadIdx.x; bin <= SEINE_BLOCK_BITS; bin += THREADS)
        if (local[bin])
            atomicAdd(reinterpret_cast<unsigned long long *>(histogram + bin), local[bin]);
}

__global__ void random_or_kernel(uint64_t *blocks, uint64_t n_blocks, uint64_t n) {
    for (uint64_t i = first_thread_item(); i < n * SEINE_BLOCK_WORDS; i += thread_stride()) {
        uint64_t block = seine_reduce(seine_mix64(i / SEINE_BLOCK_WORDS), n_blocks);
        or_word(blocks + block * SEINE_BLOCK_WORDS + i % SEINE_BLOCK_WORDS, 1ULL << i % 64);
    }
}

__global__ void random_read_kernel(uint64_t *blocks, uint64_t n_blocks, uint64_t n) {
    uint64_t seen = 0;
    for (uint64_t i = first_thread_item(); i < n; i += thread_stride()) {
        uint64_t block[SEINE_BLOCK_WORDS];
        load_block(blocks + seine_reduce(seine_mix64(i), n_blocks) * SEINE_BLOCK_WORDS, block);
        seen += block[0] ^ block[1] ^ block[2] ^ block[3];
    }
    if (seen == n) or_word(blocks, 1); // keeps the reads from being optimised away
}

} // namespace

void or_words(seine_stream *stream, uint64_t *to, const uint64_t *slices, unsigned n_slices,
              uint64_t n_words) {
    Launch(stream).over(n_words, or_kernel, to, slices, n_slices, n_words);
}

void pack(seine_stream *stream, unsigned symbol_bits, const char *letters, uint64_t n_symbols,
          uint64_t *words, uint64_t *gaps) {
    Launch(stream).over(seine_packed_words(n_symbols, symbol_bits), pack_kernel, symbol_bits,
                        letters, n_symbols, words, gaps);
}

void mark_starts(seine_stream *stream, unsigned k, const uint64_t *gaps, uint64_t n_symbols,
                 uint64_t *starts) {
    Launch(stream).over(seine_plane_words(n_symbols), starts_kernel, k, gaps, n_symbols, starts);
}

void find_marked(seine_stream *stream, const uint64_t *plane, const uint32_t *begins,
                 uint32_t n_ranges, uint8_t *marked) {
    Launch(stream).over((uint64_t)n_ranges * WARP, marked_kernel, plane, begins, n_ranges, marked);
}

void count_fill(seine_stream *stream, const uint64_t *blocks, uint64_t n_blocks,
                uint64_t *histogram) {
    Launch(stream).over(seine_div_up(n_blocks, 64), fill_kernel, blocks, n_blocks, histogram);
}

void touch_blocks(seine_stream *stream, uint64_t *blocks, uint64_t n_blocks, uint64_t n,
                  bool write) {
    Launch(stream).over(n, write ? random_or_kernel : random_read_kernel, blocks, n_blocks, n);
}

cudaError_t check_kernels_load() {
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, or_kernel);
}

} // namespace seine
