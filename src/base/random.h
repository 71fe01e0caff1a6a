/* Seeded random numbers that are the same everywhere (SplitMix64). */
#ifndef SEINE_BASE_RANDOM_H
#define SEINE_BASE_RANDOM_H

#include "kernels/math/hashing.h"

typedef struct {
    uint64_t state;
} seine_random;

static inline seine_random seine_random_seed(uint64_t seed) {
    seine_random random = {seine_mix64(seed + 1)};
    return random;
}

static inline uint64_t seine_random_next(seine_random *random) {
    return seine_mix64(random->state += 0x9E3779B97F4A7C15ULL);
}

static inline uint64_t seine_random_below(seine_random *random, uint64_t n) {
    return seine_reduce(seine_random_next(random), n);
}

/* Packed random sequence. Protein draws from the 20 standard residues. */
static inline void seine_random_symbols(seine_random *random, unsigned bits, uint64_t *words,
                                        uint64_t n_words) {
    for (uint64_t w = 0; w < n_words; w++) {
        uint64_t draw = words[w] = seine_random_next(random);
        if (bits != SEINE_PROTEIN_BITS) continue;
        words[w] = 0;
        for (unsigned i = 0; i < 12; i++, draw *= 20)
            words[w] |= (uint64_t)("ACDEFGHIKLMNPQRSTVWY"[seine_reduce(draw, 20)] - 'A') << (5 * i);
    }
}

#endif
