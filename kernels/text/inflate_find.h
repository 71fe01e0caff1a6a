/* Finds where in a cell decoding can probably start: at a member, or at a dynamic block that is not
 * its member's last. Other blocks have too little header to be told from chance. */
#ifndef SEINE_TEXT_INFLATE_FIND_H
#define SEINE_TEXT_INFLATE_FIND_H

#include "kernels/text/inflate_codes.h"

enum { SEINE_MAX_CANDIDATES = 2 * SEINE_WARP };

/* A candidate is twice its bit within the cell, plus 1 for a member. */
typedef struct {
    uint32_t n_candidates, best;
    uint32_t candidates[SEINE_MAX_CANDIDATES];
    uint8_t tables[SEINE_WARP][SEINE_LENGTH_CODE_SPACE + 4]; /* padded, to spread over the banks */
} seine_finder;

/* A candidate for which the list has no room is lost, which only makes a section longer. */
SEINE_KERNEL_CODE void seine_add_candidate(seine_finder *finder, uint32_t candidate) {
    uint32_t at = seine_atomic_add(&finder->n_candidates, 1);
    if (at < SEINE_MAX_CANDIDATES) finder->candidates[at] = candidate;
}

/* Which of 32 offsets may start a dynamic block that is not the last. RFC 1951's HLIT and HDIST
 * must be under 30, and HCLEN 8 or more: a complete code for 30 distances has a length of 4 or
 * less, and those lengths come twelfth or later in the header. */
SEINE_KERNEL_CODE uint32_t seine_plausible_blocks(uint32_t low, uint32_t high) {
    uint32_t many_literals = UINT32_MAX, many_distances = UINT32_MAX;
    for (unsigned i = 0; i < 4; i++) {
        many_literals &= seine_funnel_shift(low, high, 4 + i);
        many_distances &= seine_funnel_shift(low, high, 9 + i);
    }
    return ~low & ~seine_funnel_shift(low, high, 1) & seine_funnel_shift(low, high, 2) &
           ~many_literals & ~many_distances & seine_funnel_shift(low, high, 16);
}

/* Whether the first n of these 3-bit lengths make a complete code. The lengths are turned into
 * three planes of bits, in which those of each value are counted at once. */
SEINE_KERNEL_CODE bool seine_fills_code_space(uint64_t lengths, unsigned n) {
    const uint32_t every_third = 0x09249249;
    lengths &= seine_low_bits(3 * n);
    uint32_t planes[3], used = 0;
    for (unsigned i = 0; i < 3; i++)
        planes[i] = ((uint32_t)lengths >> i & every_third) |
                    ((uint32_t)(lengths >> (30 + i)) & every_third) << 1;
    for (unsigned length = 1; length < 8; length++)
        used += seine_popcount32((length & 1 ? planes[0] : ~planes[0]) &
                                 (length & 2 ? planes[1] : ~planes[1]) &
                                 (length & 4 ? planes[2] : ~planes[2]))
                << (7 - length);
    return used == SEINE_LENGTH_CODE_SPACE;
}

/* About 1 offset in a few thousand of random bits gets past these tests. */
SEINE_KERNEL_CODE void seine_screen_word(const uint32_t *words, uint32_t bit, bool blocks_too,
                                         seine_finder *finder) {
    uint32_t first = words[0], second = words[1], third = words[2], fourth = words[3];
    for (unsigned offset = 0; offset < 32; offset += 8)
        if (seine_is_member_magic(seine_funnel_shift(first, second, offset)))
            seine_add_candidate(finder, 2 * (bit + offset) + 1);
    uint32_t offsets = blocks_too ? seine_plausible_blocks(first, second) : 0;
    for (; offsets; offsets &= offsets - 1) {
        unsigned offset = seine_lowest_bit32(offsets);
        uint32_t low = seine_funnel_shift(first, second, offset),
                 middle = seine_funnel_shift(second, third, offset),
                 high = seine_funnel_shift(third, fourth, offset);
        uint64_t lengths = seine_funnel_shift(low, middle, 17) |
                           (uint64_t)seine_funnel_shift(middle, high, 17) << 32;
        if (seine_fills_code_space(lengths, 4 + (low >> 13 & 15)))
            seine_add_candidate(finder, 2 * (bit + offset));
    }
}

/* Reads the whole headers of the candidates, a lane each, and keeps the first good one. */
SEINE_KERNEL_CODE void seine_try_candidates(const uint32_t *input, uint32_t first_bit,
                                            uint32_t count, seine_finder *finder) {
    SEINE_EACH(lane, SEINE_WARP) {
        for (uint32_t i = lane; i < count && i < SEINE_MAX_CANDIDATES; i += SEINE_WARP) {
            uint32_t candidate = finder->candidates[i], bit = first_bit + candidate / 2;
            if (candidate % 2 ? seine_read_member_header(input, bit / 8).data_byte
                              : seine_read_dynamic_header(input, bit, finder->tables[lane], NULL))
                seine_atomic_min(&finder->best, candidate);
        }
        if (!lane) finder->n_candidates = 0;
    }
}

/* A warp's work. */
SEINE_KERNEL_CODE void seine_find_start(const seine_survey *survey, uint32_t index,
                                        seine_finder *finder) {
    seine_cell *cell = survey->cells + index;
    if (cell->seeking == SEINE_SEEK_NOTHING) return;
    bool blocks_too = cell->seeking == SEINE_SEEK_ANY;
    uint32_t first_bit = index << survey->cell_bits_log2, best = UINT32_MAX;
    uint32_t n_bits =
        (uint32_t)seine_min(1U << survey->cell_bits_log2, 8 * cell->end_byte - first_bit);
    SEINE_EACH(lane, SEINE_WARP) {
        if (!lane) finder->n_candidates = 0, finder->best = UINT32_MAX;
    }
    for (uint32_t done = 0; done < n_bits && best == UINT32_MAX;) {
        SEINE_EACH(lane, SEINE_WARP) {
            uint32_t bit = done + 32 * lane;
            if (bit < n_bits)
                seine_screen_word(survey->input + (first_bit + bit) / 32, bit, blocks_too, finder);
        }
        done += 32 * SEINE_WARP;
        uint32_t count = seine_warp_read(&finder->n_candidates);
        if (count < (blocks_too ? SEINE_WARP : 1) && done < n_bits) continue;
        seine_try_candidates(survey->input, first_bit, count, finder);
        best = seine_warp_read(&finder->best);
    }
    SEINE_EACH(lane, SEINE_WARP) {
        if (lane || best / 2 >= n_bits) continue;
        cell->start.bit = first_bit + best / 2;
        cell->start.kind = best % 2 ? SEINE_AT_MEMBER : SEINE_AT_BLOCK;
    }
}

#endif
