/* Turning a block's text into tokens. The lanes look up 32 neighbouring positions in a table of
 * where each key was last seen, and together measure the first that is found. The last occurrence
 * of a piece of a header is in the previous record, so lines need no code of their own. */
#ifndef SEINE_TEXT_DEFLATE_MATCH_H
#define SEINE_TEXT_DEFLATE_MATCH_H

#include "kernels/text/deflate_block.h"

/* With this many slots, 32 warps fit in a multiprocessor's shared memory. */
enum { MATCH_SLOTS = 1536 };
enum { MATCH_LEAST = 4, MATCH_MOST = 257, MATCH_REACH = 32768, MATCH_LONGEST_KEY = 12 };

/* A slot holds a position over 16 more bits of its key's hash, which spare looking at the text. */
typedef struct {
    uint32_t slots[MATCH_SLOTS];
} match_table;

typedef struct {
    uint32_t slot, entry; /* to be entered; 0 for none */
    uint32_t byte;
    uint32_t distance, length;
} match_lane;

/* Bases cost 2 bits, so only long matches of them pay. This lets some other letters pass too. */
SEINE_INLINE bool look_like_bases(uint32_t low, uint32_t high) {
    return (((low ^ 0x40404040U) | (high ^ 0x40404040U)) & 0xC8C8C8C8U) == 0;
}

/* Where neighbouring lanes overlap, words take fewer instructions than seine_load_window. */
SEINE_KERNEL_CODE void load_key(const char *at, uint32_t *key) {
#ifdef __CUDACC__
    unsigned skew = (uintptr_t)at % 4;
    const uint32_t *words = (const uint32_t *)(at - skew);
    for (unsigned i = 0; i < MATCH_LONGEST_KEY / 4; i++)
        key[i] = seine_funnel_shift(__ldg(words + i), __ldg(words + i + 1), 8 * skew);
#else
    memcpy(key, at, MATCH_LONGEST_KEY);
#endif
}

/* Returns whether a match may start at `at`, which is not 0. */
SEINE_KERNEL_CODE bool look_up_position(const match_table *table, const char *text, uint32_t at,
                                        uint32_t size, match_lane *lane) {
    lane->entry = lane->distance = 0;
    if (at >= size) return false;
    uint32_t key[MATCH_LONGEST_KEY / 4];
    load_key(text + at, key);
    uint32_t first = key[0], second = key[1], third = key[2];
    lane->byte = first & 0xFF;
    if (at + MATCH_LONGEST_KEY > size) return false;
    bool bases = look_like_bases(first, second);
    uint32_t hash = first * 0x9E3779B1U;
    hash = (hash ^ hash >> 15 ^ second) * 0x85EBCA6BU;
    hash = (hash ^ hash >> 15 ^ (bases ? third : 0)) * 0xC2B2AE35U;
    uint32_t check = (hash ^ hash >> 16) & 0xFFFF;
    lane->slot = (hash >> 16) * MATCH_SLOTS >> 16;
    uint32_t entry = table->slots[lane->slot], distance = at - (entry >> 16);
    if (entry && (entry & 0xFFFF) == check && distance <= MATCH_REACH) lane->distance = distance;
    /* Entering half the bases lets the table reach further back. */
    if (!bases || at % 2) lane->entry = at << 16 | check;
    bool is_run = first == (unsigned char)text[at - 1] * 0x01010101U;
    return lane->distance || is_run;
}

SEINE_INLINE uint32_t lowest_ones(uint32_t bits) { return bits & ~(bits + 1); }

/* Tries the distance, which is 0 for none, and a run. Sets it to the better one's. */
SEINE_KERNEL_CODE uint32_t measure_match(const char *text, uint32_t at, uint32_t size,
                                         uint32_t *distance) {
    SEINE_PER_THREAD(bool, same_far, SEINE_WARP);
    SEINE_PER_THREAD(bool, same_run, SEINE_WARP);
    uint32_t most = seine_lesser(size - at, MATCH_MOST);
    uint32_t far_lasts = *distance ? UINT32_MAX : 0, run_lasts = UINT32_MAX;
    for (uint32_t length = 0;; length += SEINE_WARP) {
        SEINE_EACH(lane, SEINE_WARP) {
            bool within = length + lane < most;
            const char *own = text + (at + (within ? length + lane : 0));
            SEINE_OWN(same_far, lane) = within & (*own == *(own - *distance));
            SEINE_OWN(same_run, lane) = within & (*own == own[-1]);
        }
        uint32_t far = lowest_ones(seine_warp_ballot(same_far) & far_lasts);
        uint32_t run = lowest_ones(seine_warp_ballot(same_run) & run_lasts);
        if ((far | run) != UINT32_MAX) {
            if (run_lasts && run >= far) *distance = 1;
            return length + seine_popcount32(far | run);
        }
        far_lasts = far == UINT32_MAX ? far : 0;
        run_lasts = run == UINT32_MAX ? run : 0;
    }
}

SEINE_KERNEL_CODE void find_matches(const deflate_round *round, uint32_t block) {
    SEINE_WARP_MEMORY(match_table, table);
    SEINE_PER_THREAD(match_lane, lanes, SEINE_WARP);
    SEINE_PER_THREAD(uint32_t, distances, SEINE_WARP);
    SEINE_PER_THREAD(bool, promising, SEINE_WARP);
    const char *text = text_of_block(round, block);
    uint32_t size = size_of_block(round, block), n_tokens = 1;
    uint16_t *tokens = round->blocks[block].tokens;
    SEINE_EACH(lane, SEINE_WARP) {
        for (uint32_t slot = lane; slot < MATCH_SLOTS; slot += SEINE_WARP)
            table->slots[slot] = 0;
        if (!lane) tokens[0] = (unsigned char)text[0];
    }
    for (uint32_t at = 1; at < size;) {
        SEINE_EACH(lane, SEINE_WARP) {
            match_lane *own = &SEINE_OWN(lanes, lane);
            SEINE_OWN(promising, lane) = look_up_position(table, text, at + lane, size, own);
            SEINE_OWN(distances, lane) = own->distance;
        }
        uint32_t n_taken = seine_lesser(size - at, SEINE_WARP);
        uint32_t literals = UINT32_MAX >> (SEINE_WARP - n_taken), starts = 0;
        for (uint32_t left = seine_warp_ballot(promising); left;) {
            uint32_t first = seine_lowest_bit32(left), distance = seine_warp_pick(distances, first);
            uint32_t length = measure_match(text, at + first, size, &distance);
            left &= left - 1;
            if (length < MATCH_LEAST) continue;
            SEINE_EACH(lane, SEINE_WARP) {
                if (lane != first) continue;
                SEINE_OWN(lanes, lane).distance = distance;
                SEINE_OWN(lanes, lane).length = length;
            }
            uint32_t covered = (length < SEINE_WARP ? (1U << length) - 1 : UINT32_MAX) << first;
            starts |= 1U << first;
            literals &= ~covered;
            left &= ~covered;
            n_taken = first + length > n_taken ? first + length : n_taken;
        }
        SEINE_EACH(lane, SEINE_WARP) {
            const match_lane *own = &SEINE_OWN(lanes, lane);
            /* The last position wins, whatever the order of the lanes. */
            if (own->entry) seine_atomic_max(table->slots + own->slot, own->entry);
            uint32_t below = (1U << lane) - 1;
            uint16_t *to = tokens + n_tokens + seine_popcount32(literals & below) +
                           2 * seine_popcount32(starts & below);
            if (literals >> lane & 1) to[0] = (uint16_t)own->byte;
            if (starts >> lane & 1) {
                to[0] = (uint16_t)(TOKEN_LENGTH + own->length - 3);
                to[1] = (uint16_t)(TOKEN_DISTANCE + own->distance - 1);
            }
        }
        n_tokens += seine_popcount32(literals) + 2 * seine_popcount32(starts);
        at += n_taken;
    }
    SEINE_EACH(lane, SEINE_WARP) {
        if (lane) continue;
        tokens[n_tokens] = TOKEN_END;
        round->blocks[block].n_tokens = n_tokens + 1;
    }
}

#endif
