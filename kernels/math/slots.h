/* The slots of a hash table that many threads fill at once. */
#ifndef SEINE_MATH_SLOTS_H
#define SEINE_MATH_SLOTS_H

#include "kernels/math/bits.h"

SEINE_INLINE uint64_t seine_read_slot(const uint64_t *slot) {
#ifdef __CUDA_ARCH__
    return __ldcg((const unsigned long long *)slot);
#else
    return __atomic_load_n(slot, __ATOMIC_RELAXED);
#endif
}

/* Compare and swap. Returns what the slot held. */
SEINE_INLINE uint64_t seine_swap_slot(uint64_t *slot, uint64_t expected, uint64_t wanted) {
#ifdef __CUDA_ARCH__
    return atomicCAS((unsigned long long *)slot, expected, wanted);
#else
    return __sync_val_compare_and_swap(slot, expected, wanted);
#endif
}

#endif
