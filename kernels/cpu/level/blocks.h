/* Setting and testing bits in a block. */
#ifndef SEINE_CPU_BLOCKS_H
#define SEINE_CPU_BLOCKS_H

#include "kernels/cpu/level/level.h"

/* How many runs ahead of its use a block is prefetched. */
enum { PREFETCH_RUNS = 24 };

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

/* Bit i says whether the block has the bits of seeds[i], for n rounded up to whole vectors. */
SEINE_INLINE uint64_t test_seeds(const uint64_t *block, const uint32_t *seeds, unsigned n) {
    uint64_t present = 0;
#ifdef __AVX2__
    __m256i halves = _mm256_loadu_si256((const __m256i *)block);
    for (unsigned at = 0; at < n; at += VECTOR_LANES) {
        lane_vector own = load_lanes(seeds + at), all = ~(lane_vector){0};
        for (unsigned word = 0; word < SEINE_BLOCK_WORDS; word++) {
            lane_vector bit = own >> 8 * word, half = (bit >> 5 & 1) | 2 * word;
#if VECTOR_BYTES == 64
            __m512i chosen =
                _mm512_permutexvar_epi32((__m512i)half, _mm512_castsi256_si512(halves));
            all &= (lane_vector)_mm512_rorv_epi32(chosen, (__m512i)bit);
#else
            all &= (lane_vector)_mm256_permutevar8x32_epi32(halves, (__m256i)half) >> (bit & 31);
#endif
        }
        present |= lane_signs(all << 31) << at;
    }
#else
    for (unsigned i = 0; i < n; i++)
        present |= (uint64_t)seine_block_has(block, seeds[i]) << i;
#endif
    return present;
}

#endif
