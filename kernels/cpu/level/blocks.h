/* Setting and testing bits in a block. */
#ifndef SEINE_CPU_BLOCKS_H
#define SEINE_CPU_BLOCKS_H

#include "kernels/cpu/level/level.h"
#include "kernels/cpu/level/prefetch_queue.h"

/* How many runs ahead of its use a block is prefetched. */
enum { PREFETCH_RUNS = 64 };

SEINE_INLINE void add_bits(const uint32_t *seeds, unsigned n, uint64_t bits[SEINE_BLOCK_WORDS]) {
#ifdef __AVX2__
    __m256i all = _mm256_loadu_si256((const __m256i *)bits);
    for (unsigned i = 0; i < n; i++) {
        __m256i chosen = _mm256_cvtepu8_epi64(_mm_cvtsi32_si128((int)(seeds[i] & 0x3F3F3F3FU)));
        all |= _mm256_sllv_epi64(_mm256_set1_epi64x(1), chosen);
    }
    _mm256_storeu_si256((__m256i *)bits, all);
#else
    for (unsigned i = 0; i < n; i++)
        for (unsigned word = 0; word < SEINE_BLOCK_WORDS; word++)
            bits[word] |= 1ULL << seine_seed_bit(seeds[i], word);
#endif
}

SEINE_INLINE void add_to_overflow(uint64_t *block, uint64_t hash) {
    uint64_t bits[SEINE_BLOCK_WORDS];
    for (unsigned word = 0; word < SEINE_BLOCK_WORDS; word++)
        bits[word] = seine_overflow_bits(hash, word);
    or_into_block(block, bits);
}

/* seine_overflow_has, on all eight half words at once. */
SEINE_INLINE bool test_overflow(const uint64_t *block, uint64_t hash) {
#ifdef __AVX2__
    __m256i fields = _mm256_set1_epi64x((long long)((hash ^ hash >> 32) * 0x9E3779B97F4A7C15ULL));
    fields = _mm256_srlv_epi64(fields, _mm256_setr_epi64x(24, 34, 44, 54));
    fields = _mm256_blend_epi32(fields, _mm256_slli_epi64(fields, 32 - 5), 0xAA);
    __m256i bits = _mm256_sllv_epi32(_mm256_set1_epi32(1), fields & _mm256_set1_epi32(31));
    return _mm256_testc_si256(_mm256_loadu_si256((const __m256i *)block), bits);
#else
    return seine_overflow_has(block, hash);
#endif
}

/* Bit i says whether the block has the bits of seeds[i], for n rounded up to whole vectors. Each
 * byte of a seed picks a byte of its word, and a bit of that. */
SEINE_INLINE uint64_t test_seeds(const uint64_t *block, const uint32_t *seeds, unsigned n) {
    uint64_t present = 0;
#ifdef __AVX2__
    static const uint8_t bits[16] = {1, 2, 4, 8, 16, 32, 64, 128};
    for (unsigned at = 0; at < n; at += VECTOR_LANES) {
        lane_vector own = load_lanes(seeds + at), bytes = own >> 3 & 0x07070707U;
        lane_vector found = look_up_bytes(block, bytes | 0x80800800U) |
                            look_up_bytes(block + 2, bytes | 0x08008080U);
        present |= zero_lanes(look_up_bytes(bits, own & 0x07070707U) & ~found) << at;
    }
#else
    for (unsigned i = 0; i < n; i++)
        present |= (uint64_t)seine_block_has(block, seeds[i]) << i;
#endif
    return present;
}

#endif
