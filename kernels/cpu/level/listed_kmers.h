/* The overflow tier's hashes of the few k-mers that a plane marks, listed for vector code. */
#ifndef SEINE_CPU_LISTED_KMERS_H
#define SEINE_CPU_LISTED_KMERS_H

#include "kernels/cpu/level/level.h"

enum { MOST_LISTED_KMERS = 128 };

typedef struct {
    uint64_t hashes[MOST_LISTED_KMERS], positions[MOST_LISTED_KMERS];
    size_t count;
} listed_kmers;

/* Lists the k-mers of plane words from `word` on, while there is room. Returns the next word. */
static inline uint64_t list_kmers(const seine_shape *shape, const seine_kmers *kmers, uint64_t word,
                                  uint64_t end_word, listed_kmers *restrict out) {
    size_t n = 0;
    for (; word < end_word && n + 64 <= MOST_LISTED_KMERS; word++) {
        for (uint64_t bits = kmers->starts[word]; bits; bits &= bits - 1, n++) {
            out->positions[n] = word * 64 + seine_lowest_bit(bits);
            out->hashes[n] = seine_window(kmers, out->positions[n], shape->symbol_bits);
        }
    }
    seine_shape own = *shape;
    for (size_t i = 0; i < n; i++)
        out->hashes[i] = seine_overflow_hash(&own, out->hashes[i]);
    out->count = n;
    return word;
}

#endif
