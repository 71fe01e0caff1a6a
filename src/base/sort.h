/* Sorting many integers, several times faster than qsort. */
#ifndef SEINE_BASE_SORT_H
#define SEINE_BASE_SORT_H

#include <stddef.h>
#include <stdint.h>

/* Ascending, in place. The values differ only in their low n_bits. */
void seine_sort_words(uint64_t *values, size_t count, unsigned n_bits);

#endif
