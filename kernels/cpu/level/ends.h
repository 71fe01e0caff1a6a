/* Hashing every position of a stretch, in flat loops that the compiler turns into vector code. */
#ifndef SEINE_CPU_ENDS_H
#define SEINE_CPU_ENDS_H

#include "kernels/cpu/level/level.h"
#include "kernels/cpu/level/prefetch_queue.h"

/* A stretch, the symbols that its last k-mer reaches, and room for whole vectors past that. */
enum { HASHED = SEINE_STRETCH + 64, PADDED = HASHED + 64 };

/* Where each of 16 packed bases starts. From a table, vector code loads them at once. */
static const uint32_t BASE_SHIFTS[16] = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};

typedef struct {
    _Alignas(64) uint32_t heads[PADDED];
    uint32_t tails[PADDED];
} stretch_ends;

/* Whether the ends of every length in use can be read from those of the 16-mers. */
SEINE_INLINE bool shares_ends(const seine_shape *shape, unsigned shortest) {
    return shape->symbol_bits == SEINE_DNA_BITS && shape->canonical && shortest >= 16;
}

/* The 16-mers at n positions, a multiple of 32, from a multiple of 32. An L-mer at i then has
 * heads[i] and tails[i + L - 16]. */
SEINE_INLINE void hash_16mers(const seine_kmers *kmers, uint64_t first, unsigned n,
                              stretch_ends *restrict ends, prefetch_queue *queue) {
    uint32_t forward[HASHED / 16 + 2] = {0}, reverse[HASHED / 16 + 2];
    uint64_t n_words =
        seine_min(kmers->n_words - seine_min(first / 32, kmers->n_words), n / 32 + 1);
    memcpy(forward, kmers->words + first / 32, n_words * sizeof(uint64_t));
    for (unsigned i = 0; i <= n / 16; i++)
        reverse[i] = seine_reverse16(forward[i]);
    for (unsigned group = 0; group < n / 16; group++) {
        uint32_t low = forward[group], high = forward[group + 1] << 1;
        uint32_t left = reverse[group], right = reverse[group + 1] >> 1;
        uint32_t *heads = ends->heads + 16 * group, *tails = ends->tails + 16 * group;
        if (group % 4 == 0) prefetch_some(queue);
#pragma GCC unroll 1
        for (unsigned i = 0; i < 16; i++) {
            heads[i] = seine_mix32(low >> BASE_SHIFTS[i] | high << (31 - BASE_SHIFTS[i]));
            tails[i] = seine_mix32(left << BASE_SHIFTS[i] | right >> (31 - BASE_SHIFTS[i]));
        }
    }
}

SEINE_INLINE void read_windows(const seine_kmers *kmers, unsigned bits, uint64_t first, unsigned n,
                               uint64_t *restrict windows) {
    for (unsigned i = 0; i < n; i++)
        windows[i] = seine_window(kmers, first + i, bits);
}

SEINE_INLINE void hash_windows(const seine_shape *shape, unsigned length,
                               const uint64_t *restrict windows, unsigned n,
                               stretch_ends *restrict ends) {
    unsigned n_bits = length * shape->symbol_bits;
    bool canonical = shape->canonical;
    for (unsigned i = 0; i < n; i++) {
        seine_ends one = seine_ends_of(windows[i], n_bits, canonical);
        ends->heads[i] = one.head;
        ends->tails[i] = one.tail;
    }
}

#ifdef __AVX2__
/* The products of the words' low halves, which the compiler would widen first. */
SEINE_INLINE word_vector multiply_halves(word_vector a, word_vector b) {
#if VECTOR_BYTES == 64
    return (word_vector)_mm512_mul_epu32((__m512i)a, (__m512i)b);
#else
    return (word_vector)_mm256_mul_epu32((__m256i)a, (__m256i)b);
#endif
}
#endif

/* seine_smer_seed of n s-mers, a multiple of 16. */
SEINE_INLINE void make_seeds(const uint32_t *restrict heads, const uint32_t *restrict tails,
                             size_t n, uint32_t *restrict seeds) {
#ifdef __AVX2__
    for (size_t i = 0; i < n; i += VECTOR_LANES) {
        word_vector head = (word_vector)load_lanes(heads + i),
                    tail = (word_vector)load_lanes(tails + i);
        word_vector even = multiply_halves(head, tail),
                    odd = multiply_halves(head >> 32, tail >> 32);
        *(word_vector *)(seeds + i) =
            ((even ^ even >> 32) & UINT32_MAX) | ((odd ^ odd << 32) & ~(uint64_t)UINT32_MAX);
    }
#else
    for (size_t i = 0; i < n; i++)
        seeds[i] = seine_smer_seed((seine_ends){heads[i], tails[i]});
#endif
}

SEINE_INLINE bool any_bit(const uint64_t *words, unsigned n_words) {
    uint64_t any = 0;
    for (unsigned i = 0; i < n_words; i++)
        any |= words[i];
    return any != 0;
}

#endif
