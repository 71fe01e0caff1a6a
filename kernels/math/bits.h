/* Bit arithmetic, and the qualifier that makes this folder valid C11 and CUDA C++. */
#ifndef SEINE_MATH_BITS_H
#define SEINE_MATH_BITS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__
#define SEINE_INLINE static __host__ __device__ __forceinline__
#else
#define SEINE_INLINE static inline __attribute__((always_inline))
#endif

SEINE_INLINE uint64_t seine_min(uint64_t a, uint64_t b) { return a < b ? a : b; }
SEINE_INLINE uint32_t seine_lesser(uint32_t a, uint32_t b) { return a < b ? a : b; }
SEINE_INLINE uint64_t seine_max(uint64_t a, uint64_t b) { return a > b ? a : b; }
SEINE_INLINE uint64_t seine_div_up(uint64_t n, uint64_t unit) { return (n + unit - 1) / unit; }
SEINE_INLINE uint64_t seine_round_up(uint64_t n, uint64_t unit) {
    return seine_div_up(n, unit) * unit;
}

/* The low n bits, for 1 <= n <= 64. Shifts down because 1 << 64 is undefined. */
SEINE_INLINE uint64_t seine_low_bits(unsigned n) { return UINT64_MAX >> (64 - n); }

SEINE_INLINE unsigned seine_popcount32(uint32_t x) {
#ifdef __CUDA_ARCH__
    return __popc(x);
#else
    return (unsigned)__builtin_popcount(x);
#endif
}

SEINE_INLINE unsigned seine_popcount(uint64_t x) {
#ifdef __CUDA_ARCH__
    return __popcll(x);
#else
    return (unsigned)__builtin_popcountll(x);
#endif
}

/* These two are for bits that are not all 0. */
SEINE_INLINE unsigned seine_lowest_bit32(uint32_t bits) {
#ifdef __CUDA_ARCH__
    return __ffs((int)bits) - 1;
#else
    return (unsigned)__builtin_ctz(bits);
#endif
}

SEINE_INLINE unsigned seine_lowest_bit(uint64_t bits) {
#ifdef __CUDA_ARCH__
    return __ffsll((long long)bits) - 1;
#else
    return (unsigned)__builtin_ctzll(bits);
#endif
}

/* Maps a uniform hash onto [0, n) for any n, not only powers of two. */
SEINE_INLINE uint64_t seine_reduce(uint64_t hash, uint64_t n) {
#ifdef __CUDA_ARCH__
    return __umul64hi(hash, n);
#else
    return (uint64_t)(((__uint128_t)hash * n) >> 64);
#endif
}

/* Bit i of the result is set when bits i to i + n - 1 are all set. */
SEINE_INLINE uint64_t seine_all_of_next(uint64_t bits, unsigned n) {
    unsigned covered = 1;
    for (; 2 * covered <= n; covered *= 2)
        bits &= bits >> covered;
    return bits & (bits >> (n - covered));
}

/* A plane holds one bit per position, position 0 in the lowest bit of word 0. */
SEINE_INLINE uint64_t seine_plane_words(uint64_t n_positions) { return (n_positions + 63) / 64; }

/* The bits of plane word `word` that lie in [begin, end). The word must overlap that range. */
SEINE_INLINE uint64_t seine_plane_mask(uint64_t word, uint64_t begin, uint64_t end) {
    uint64_t mask = UINT64_MAX;
    if (begin > word * 64) mask <<= begin % 64;
    if (end < word * 64 + 64) mask &= ~(UINT64_MAX << end % 64);
    return mask;
}

#endif
