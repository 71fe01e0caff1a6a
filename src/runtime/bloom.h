/* A Bloom filter in host memory, with the layout of a marker table's. A miss in a hash table costs
 * a cache miss and a mispredicted branch, which a filter that fits the cache saves. */
#ifndef SEINE_RUNTIME_BLOOM_H
#define SEINE_RUNTIME_BLOOM_H

#include "kernels/math/marker_table.h"

typedef struct {
    uint64_t *words, n_words;
} seine_bloom;

/* An empty one for that many keys, whose words the caller frees. It gets no words if it would be
 * too large for the cache, or if memory is short. */
seine_bloom seine_bloom_create(uint64_t n_keys);

static inline void seine_bloom_add(seine_bloom bloom, uint64_t key) {
    bloom.words[seine_marker_filter_word(key, bloom.n_words)] |= seine_marker_filter_bits(key);
}

/* Lists the places of the keys that it may hold, and returns their number. */
uint32_t seine_bloom_select(seine_bloom bloom, const uint64_t *keys, uint32_t count,
                            uint32_t *places);

#endif
