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

uint32_t LEVEL(count_hits)(const seine_shape *shape, const seine_kmers *kmers, const uint64_t *hits,
                           seine_unit unit) {
    if (!shape)
        return (uint32_t)seine_min(LEVEL(count_bits)(hits, unit.begin, unit.end), unit.needed);
    uint32_t count = 0;
    for (uint64_t word = unit.begin / 64; word * 64 < unit.end && count < unit.needed; word++) {
        uint64_t bits = hits[word] & seine_plane_mask(word, unit.begin, unit.end);
        for (; bits && count < unit.needed; bits &= bits - 1)
            count += !seine_is_low_complexity(
                shape, seine_window(kmers, word * 64 + lowest_bit(bits), shape->symbol_bits));
    }
    return count;
}
