#include "src/runtime/bloom.h"

#include <stdlib.h>

enum { GROUP = 256, KEYS_PER_WORD = 3, MOST_KEYS = 1 << 22 };

seine_bloom seine_bloom_create(uint64_t n_keys) {
    uint64_t n_words = n_keys / KEYS_PER_WORD + 1;
    return (seine_bloom){n_keys <= MOST_KEYS ? calloc(n_words, sizeof(uint64_t)) : NULL, n_words};
}

/* A group's words are loaded in a loop of their own, so that many loads wait at once. */
uint32_t seine_bloom_select(seine_bloom bloom, const uint64_t *keys, uint32_t count,
                            uint32_t *places) {
    uint32_t n_listed = 0;
    for (uint32_t first = 0; first < count; first += GROUP) {
        uint32_t size = (uint32_t)seine_min(count - first, GROUP);
        uint64_t words[GROUP], missing[GROUP];
        for (uint32_t i = 0; i < size; i++) {
            words[i] = seine_marker_filter_word(keys[first + i], bloom.n_words);
            missing[i] = seine_marker_filter_bits(keys[first + i]);
            __builtin_prefetch(bloom.words + words[i]);
        }
        for (uint32_t i = 0; i < size; i++)
            missing[i] &= ~bloom.words[words[i]];
        for (uint32_t i = 0; i < size; i++) {
            places[n_listed] = first + i;
            n_listed += !missing[i];
        }
    }
    return n_listed;
}
