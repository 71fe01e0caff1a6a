/* The hash of a run of symbols, the same for k-mers, s-mers and m-mers. Part of the index format.
 */
#ifndef SEINE_MATH_HASHING_H
#define SEINE_MATH_HASHING_H

#include "kernels/math/symbols.h"

/* The two steps of seine_mix32. The first is affine under XOR. */
SEINE_INLINE uint32_t seine_fold32(uint32_t x) { return x ^ x >> 16 ^ 0x9E3779B9U; }
SEINE_INLINE uint32_t seine_spread32(uint32_t x) {
    x *= 0x7FEB352DU;
    return (x ^ x >> 15) * 0x846CA68BU;
}

/* A bijection whose high bits depend on every input bit. The constant keeps poly-A off 0. */
SEINE_INLINE uint32_t seine_mix32(uint32_t x) { return seine_spread32(seine_fold32(x)); }

/* The output function of SplitMix64. */
SEINE_INLINE uint64_t seine_mix64(uint64_t x) {
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9ULL;
    x = (x ^ x >> 27) * 0x94D049BB133111EBULL;
    return x ^ x >> 31;
}

/* The mixed first and last 32 bits of a run, which determine it. With `canonical` the last 32
 * are reverse-complemented, so the other strand has the same two values, swapped, and every
 * symmetric function of them is a canonical hash. */
typedef struct {
    uint32_t head, tail;
} seine_ends;

SEINE_INLINE seine_ends seine_ends_of(uint64_t window, unsigned n_bits, bool canonical) {
    uint32_t mask = (uint32_t)seine_low_bits(n_bits);
    uint32_t last = (uint32_t)(window << (64 - n_bits) >> 32);
    seine_ends ends;
    ends.head = seine_mix32((uint32_t)window & mask);
    ends.tail = seine_mix32(canonical ? seine_reverse16(last) & mask : last ^ 0x5BD1E995U);
    return ends;
}

SEINE_INLINE uint32_t seine_ends_sum(seine_ends ends) { return ends.head + ends.tail; }

/* Products are even three times in four, so callers use the high bits. */
SEINE_INLINE uint32_t seine_ends_product(seine_ends ends) { return ends.head * ends.tail; }

SEINE_INLINE uint64_t seine_ends_hash64(seine_ends ends) {
    return seine_mix64(seine_min(ends.head, ends.tail) << 32 | seine_max(ends.head, ends.tail));
}

#endif
