/* More of what the threads of threads.h can do together, and bit tricks that a GPU has built in. */
#ifndef SEINE_TEXT_WARP_H
#define SEINE_TEXT_WARP_H

#include "kernels/text/threads.h"

/* Before a loop that is mostly short, and whose length differs from lane to lane. */
#ifdef __CUDACC__
#define SEINE_KEEP_ROLLED _Pragma("unroll 1")
#else
#define SEINE_KEEP_ROLLED
#endif

/* The 32 bits from bit `shift` % 32 on. */
SEINE_KERNEL_CODE uint32_t seine_funnel_shift(uint32_t low, uint32_t high, unsigned shift) {
#ifdef __CUDACC__
    return __funnelshift_r(low, high, shift);
#else
    return (uint32_t)(((uint64_t)high << 32 | low) >> shift % 32);
#endif
}

SEINE_KERNEL_CODE uint32_t seine_reverse32(uint32_t bits) {
#ifdef __CUDACC__
    return __brev(bits);
#else
    bits = (bits & 0x55555555) << 1 | (bits >> 1 & 0x55555555);
    bits = (bits & 0x33333333) << 2 | (bits >> 2 & 0x33333333);
    return __builtin_bswap32((bits & 0x0F0F0F0F) << 4 | (bits >> 4 & 0x0F0F0F0F));
#endif
}

/* Of bits that are not all 0. */
SEINE_KERNEL_CODE unsigned seine_highest_bit(uint32_t bits) {
#ifdef __CUDACC__
    return 31 - __clz((int)bits);
#else
    return 31 - (unsigned)__builtin_clz(bits);
#endif
}

/* Within a step, on words that several threads change. */

/* Returns what was there. */
SEINE_KERNEL_CODE uint32_t seine_atomic_add(uint32_t *word, uint32_t value) {
#ifdef __CUDACC__
    return atomicAdd(word, value);
#else
    return (*word += value) - value;
#endif
}

SEINE_KERNEL_CODE void seine_atomic_min(uint32_t *word, uint32_t value) {
#ifdef __CUDACC__
    atomicMin(word, value);
#else
    if (value < *word) *word = value;
#endif
}

SEINE_KERNEL_CODE void seine_atomic_max(uint32_t *word, uint32_t value) {
#ifdef __CUDACC__
    atomicMax(word, value);
#else
    if (value > *word) *word = value;
#endif
}

SEINE_KERNEL_CODE void seine_atomic_xor(uint32_t *word, uint32_t value) {
#ifdef __CUDACC__
    atomicXor(word, value);
#else
    *word ^= value;
#endif
}

/* Between the steps of a warp. */

/* A shared word that the next step may change. */
SEINE_KERNEL_CODE uint32_t seine_warp_read(const uint32_t *word) {
    uint32_t value = *word;
#ifdef __CUDACC__
    __syncwarp();
#endif
    return value;
}

/* Gives each lane the value of the one below it. The first keeps its own. */
SEINE_KERNEL_CODE void seine_warp_shift_up(const uint32_t *values, uint32_t *shifted) {
#ifdef __CUDACC__
    shifted[0] = __shfl_up_sync(UINT32_MAX, values[0], 1);
#else
    for (unsigned lane = 0; lane < SEINE_WARP; lane++)
        shifted[lane] = values[lane ? lane - 1 : 0];
#endif
}

SEINE_KERNEL_CODE uint32_t seine_warp_xor(const uint32_t *values) {
    uint32_t sum = values[0];
#ifdef __CUDACC__
    for (int distance = 1; distance < SEINE_WARP; distance *= 2)
        sum ^= __shfl_xor_sync(UINT32_MAX, sum, distance);
#else
    for (unsigned lane = 1; lane < SEINE_WARP; lane++)
        sum ^= values[lane];
#endif
    return sum;
}

#endif
