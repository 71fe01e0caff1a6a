/* Counting bits in planes and blocks. */
#include "kernels/cpu/level/level.h"

uint64_t LEVEL(count_bits)(const uint64_t *plane, uint64_t begin, uint64_t end) {
    if (begin >= end) return 0;
    uint64_t first = begin / 64, last = (end - 1) / 64, count = 0;
    for (uint64_t word = first; word <= last; word++)
        count += seine_popcount(plane[word]);
    return count - seine_popcount(plane[first] & ~(UINT64_MAX << begin % 64)) -
           seine_popcount(plane[last] >> (end - 1) % 64 >> 1);
}

void LEVEL(count_fill)(const uint64_t *blocks, uint64_t n_blocks, uint64_t *histogram) {
    for (uint64_t i = 0; i < n_blocks; i++)
        histogram[seine_block_fill(blocks + i * SEINE_BLOCK_WORDS)]++;
}
