/* Sets of markers, with a bit for each; see seine_plane_words. */
#ifndef SEINE_PROFILE_BITSET_H
#define SEINE_PROFILE_BITSET_H

#include "kernels/math/bits.h"

static inline bool seine_has_bit(const uint64_t *words, uint64_t bit) {
    return words[bit / 64] >> bit % 64 & 1;
}

static inline void seine_set_bit(uint64_t *words, uint64_t bit) {
    words[bit / 64] |= 1ULL << bit % 64;
}

/* The number of the lowest of a word's bits, which must have one. */
static inline uint32_t seine_first_bit(uint64_t word, uint64_t bits) {
    return (uint32_t)(64 * word) + seine_lowest_bit(bits);
}

/* The first that is set from `bit` on, or `end`. None may be set from `end` on. */
static inline uint32_t seine_next_bit(const uint64_t *words, uint32_t bit, uint32_t end) {
    if (bit >= end) return end;
    uint64_t word = bit / 64, bits = words[word] & UINT64_MAX << bit % 64;
    for (; !bits; bits = words[word])
        if (++word == seine_plane_words(end)) return end;
    return seine_first_bit(word, bits);
}

/* The last that is set before `bit`. There must be one. */
static inline uint32_t seine_previous_bit(const uint64_t *words, uint32_t bit) {
    uint32_t word = bit / 64;
    uint64_t bits = words[word] & ~(UINT64_MAX << bit % 64);
    while (!bits)
        bits = words[--word];
    return 64 * word + 63 - (uint32_t)__builtin_clzll(bits);
}

/* Notes for each word how many bits are set before it, and gives their total. */
static inline uint32_t seine_count_bits(const uint64_t *words, uint64_t n_words,
                                        uint32_t *n_before) {
    uint32_t count = 0;
    for (uint64_t word = 0; word < n_words; word++) {
        n_before[word] = count;
        count += seine_popcount(words[word]);
    }
    return count;
}

/* How many are set before `bit`. */
static inline uint32_t seine_rank_of_bit(const uint64_t *words, const uint32_t *n_before,
                                         uint32_t bit) {
    return n_before[bit / 64] + seine_popcount(words[bit / 64] & ~(UINT64_MAX << bit % 64));
}

#endif
