/* Sorting and searching, where the C library falls short. */
#ifndef SEINE_BASE_SORT_H
#define SEINE_BASE_SORT_H

#include <stddef.h>
#include <stdint.h>

/* Ascending, in place, and several times faster than qsort. The values differ only in their low
 * n_bits. */
void seine_sort_words(uint64_t *values, size_t count, unsigned n_bits);

/* As bsearch, but gives the place of the first item that is not before the key. */
static inline size_t seine_lower_bound(const void *key, const void *items, size_t count,
                                       size_t item_bytes,
                                       int (*order)(const void *key, const void *item)) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (order(key, (const char *)items + middle * item_bytes) > 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#endif
