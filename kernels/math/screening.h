/* How much of a simple repeat a k-mer is. */
#ifndef SEINE_MATH_SCREENING_H
#define SEINE_MATH_SCREENING_H

#include "kernels/math/filter.h"

/* The even bits of x, side by side. */
SEINE_INLINE uint32_t seine_even_bits(uint64_t x) {
    x &= 0x5555555555555555ULL;
    x = (x | x >> 1) & 0x3333333333333333ULL;
    x = (x | x >> 2) & 0x0F0F0F0F0F0F0F0FULL;
    x = (x | x >> 4) & 0x00FF00FF00FF00FFULL;
    x = (x | x >> 8) & 0x0000FFFF0000FFFFULL;
    return (uint32_t)(x | x >> 16);
}

/* Pairs of equal triplets among n_bases >= 3 bases, counted one distance at a time. */
SEINE_INLINE unsigned seine_equal_triplets(uint64_t window, unsigned n_bases) {
    uint32_t low = seine_even_bits(window), high = seine_even_bits(window >> 1);
    uint32_t triplets = (uint32_t)seine_low_bits(n_bases - 2) >> 1;
    unsigned score = 0;
    for (uint32_t gap = 0; gap < 32; gap++) {
        uint32_t same = ~((low ^ low >> 1 >> gap) | (high ^ high >> 1 >> gap));
        score += seine_popcount32(same & same >> 1 & same >> 2 & triplets >> gap);
    }
    return score;
}

SEINE_INLINE unsigned seine_equal_residues(uint64_t window, unsigned k) {
    unsigned score = 0;
    for (unsigned i = 1; i < k; i++)
        for (unsigned j = 0; j < i; j++)
            score += ((window >> (5 * i) ^ window >> (5 * j)) & 31) == 0;
    return score;
}

/* How much a k-mer repeats itself. Random 31-mers score 6 on average, and poly-A 406. */
SEINE_INLINE unsigned seine_repeat_score(const seine_shape *shape, uint64_t window) {
    if (shape->symbol_bits == SEINE_PROTEIN_BITS) return seine_equal_residues(window, shape->k);
    unsigned n_bases = shape->k * shape->symbol_bits / 2;
    return n_bases < 4 ? 0 : seine_equal_triplets(window, n_bases);
}

#endif
