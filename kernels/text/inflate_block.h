/* A warp decodes one deflate block, in rounds. Each lane takes a stride of the round's bits, at
 * first from a guessed start. Huffman codes soon fall into step, so after a few repeats from where
 * its neighbour ended, every lane is right. */
#ifndef SEINE_TEXT_INFLATE_BLOCK_H
#define SEINE_TEXT_INFLATE_BLOCK_H

#include "kernels/text/inflate_codes.h"
#include "kernels/text/inflate_symbols.h"

enum {
    SEINE_STRIDE_WORDS = 23, /* odd, so that the lanes read different banks */
    SEINE_STRIDE_BITS = 32 * SEINE_STRIDE_WORDS,
    SEINE_ROUND_WORDS = SEINE_WARP * SEINE_STRIDE_WORDS + 2 /* the last match may stick out */
};

typedef struct {
    seine_block_codes codes;
    uint32_t words[SEINE_ROUND_WORDS];
    int32_t reaches[SEINE_WARP];
} seine_walk_memory;

/* A warp's way through a section. All lanes hold the same values. */
typedef struct {
    const uint32_t *input;
    uint8_t *hints;
    seine_walk_memory *memory;
    uint32_t bit, end_bit;
    int32_t at;           /* in the text */
    int32_t member_begin; /* or the section's, if that is later */
    int32_t reach;        /* before member_begin */
    /* Without symbols, text is only measured. Only those from `first` to `last` are written, and
     * the walk stops at `last`. */
    uint16_t *symbols;
    int32_t first, last;
} seine_walk;

typedef enum { SEINE_GOES_ON, SEINE_BLOCK_ENDS, SEINE_INVALID_CODE } seine_stride_ending;

typedef struct {
    uint32_t end_bit, ending;
    int32_t size, reach;
} seine_stride;

/* Decodes what begins from `bit` to `limit`. With a writer, its text goes to `at`. */
SEINE_KERNEL_CODE seine_stride seine_decode_stride(const seine_walk_memory *memory, uint32_t bit,
                                                   uint32_t limit, seine_symbol_writer *writer,
                                                   int32_t at) {
    const seine_block_codes *codes = &memory->codes;
    seine_stride stride = {.end_bit = 0, .ending = SEINE_GOES_ON, .size = 0, .reach = 0};
    while (bit < limit) {
        uint32_t bits = seine_peek(memory->words, bit);
        uint32_t entry = codes->literals[bits % (1 << SEINE_LITERAL_TABLE_BITS)];
        if (!entry) entry = seine_search_code(codes, 0, bits, SEINE_LITERAL_TABLE_BITS + 1);
        uint32_t n_extra = entry >> 4 & 7, symbol = entry >> 7 & 255;
        int32_t count = 1;
        bit += entry & 15;
        if (entry & SEINE_ENTRY_MATCH) {
            count = (int32_t)(3 + symbol + (bits >> (entry & 15) & ((1U << n_extra) - 1)));
            bit += n_extra;
            bits = seine_peek(memory->words, bit);
            entry = codes->distances[bits % (1 << SEINE_DISTANCE_TABLE_BITS)];
            if (!entry) entry = seine_search_code(codes, 16, bits, SEINE_DISTANCE_TABLE_BITS + 1);
            uint32_t rank = entry >> 4;
            if (rank >= 30) {
                stride.ending = SEINE_INVALID_CODE;
                break;
            }
            n_extra = rank < 2 ? 0 : rank / 2 - 1;
            symbol = (rank < 2 ? rank : (2 + rank % 2) << n_extra) +
                     (bits >> (entry & 15) & ((1U << n_extra) - 1));
            bit += (entry & 15) + n_extra;
            stride.reach = seine_most(stride.reach, (int32_t)symbol + 1 - stride.size);
            symbol |= SEINE_SYMBOL_COPY;
        } else if (n_extra) {
            stride.ending = n_extra == 1 ? SEINE_BLOCK_ENDS : SEINE_INVALID_CODE;
            break;
        }
        if (writer) seine_put_symbols(writer, at + stride.size, count, symbol);
        stride.size += count;
    }
    stride.end_bit = bit;
    return stride;
}

/* A round, lane by lane. Bits count from the first staged word. */
typedef struct {
    SEINE_PER_THREAD(uint32_t, starts, SEINE_WARP);
    SEINE_PER_THREAD(uint32_t, ends, SEINE_WARP);
    SEINE_PER_THREAD(uint32_t, endings, SEINE_WARP);
    SEINE_PER_THREAD(uint32_t, sizes, SEINE_WARP);
} seine_round;

/* Returns the last lane that has a part of the block. Each repeat settles at least one more lane.
 */
SEINE_KERNEL_CODE unsigned seine_settle_round(seine_walk_memory *memory, seine_round *round) {
    SEINE_PER_THREAD(bool, unsettled, SEINE_WARP);
    SEINE_PER_THREAD(bool, ended, SEINE_WARP);
    SEINE_PER_THREAD(uint32_t, end_before, SEINE_WARP);
    SEINE_EACH(lane, SEINE_WARP) { SEINE_OWN(unsettled, lane) = true; }
    for (;;) {
        SEINE_EACH(lane, SEINE_WARP) {
            if (!SEINE_OWN(unsettled, lane)) continue;
            seine_stride stride = seine_decode_stride(memory, SEINE_OWN(round->starts, lane),
                                                      (lane + 1) * SEINE_STRIDE_BITS, NULL, 0);
            SEINE_OWN(round->ends, lane) = stride.end_bit;
            SEINE_OWN(round->endings, lane) = stride.ending;
            SEINE_OWN(round->sizes, lane) = (uint32_t)stride.size;
            SEINE_OWN(ended, lane) = stride.ending != SEINE_GOES_ON;
            memory->reaches[lane] = stride.reach;
        }
        uint32_t endings = seine_warp_ballot(ended);
        seine_warp_shift_up(round->ends, end_before);
        SEINE_EACH(lane, SEINE_WARP) {
            bool moves = lane && !(endings >> (lane - 1) & 1) &&
                         SEINE_OWN(end_before, lane) != SEINE_OWN(round->starts, lane);
            if (moves) SEINE_OWN(round->starts, lane) = SEINE_OWN(end_before, lane);
            SEINE_OWN(unsettled, lane) = moves;
        }
        unsigned last = seine_lowest_bit32(endings | 1U << (SEINE_WARP - 1));
        if (!(seine_warp_ballot(unsettled) & seine_low_bits(last + 1))) return last;
    }
}

SEINE_KERNEL_CODE void seine_write_round(const seine_walk *walk, const seine_round *round,
                                         const uint32_t *size_below) {
    SEINE_EACH(lane, SEINE_WARP) {
        int32_t at = walk->at + (int32_t)SEINE_OWN(size_below, lane);
        seine_symbol_writer writer = {
            .symbols = walk->symbols,
            .first = seine_most(at, walk->first),
            .last = seine_least(at + (int32_t)SEINE_OWN(round->sizes, lane), walk->last),
            .head = {.low = 0, .high = 0},
            .held = {.low = 0, .high = 0}};
        if (writer.first >= writer.last) continue;
        seine_decode_stride(walk->memory, SEINE_OWN(round->starts, lane),
                            (lane + 1) * SEINE_STRIDE_BITS, &writer, at);
        seine_finish_symbols(&writer);
    }
}

SEINE_KERNEL_CODE void seine_note_reach(seine_walk *walk, unsigned last,
                                        const uint32_t *size_below) {
    for (unsigned lane = 0; lane <= last; lane++) {
        int32_t known = walk->at - walk->member_begin + (int32_t)seine_warp_pick(size_below, lane);
        walk->reach = seine_most(walk->reach, walk->memory->reaches[lane] - known);
    }
}

SEINE_KERNEL_CODE seine_stride_ending seine_walk_round(seine_walk *walk) {
    seine_round round;
    SEINE_PER_THREAD(uint32_t, size_below, SEINE_WARP);
    /* The survey leaves its lanes' starts behind, so the second time the guesses are nearly always
     * right. They are checked all the same, since rounds that start close together share a place.
     */
    uint8_t *hints = walk->hints + walk->bit / 8 / SEINE_INFLATE_HINT_EVERY * SEINE_WARP;
    SEINE_EACH(lane, SEINE_WARP) {
        for (unsigned i = lane; i < SEINE_ROUND_WORDS; i += SEINE_WARP)
            walk->memory->words[i] = walk->input[walk->bit / 32 + i];
        SEINE_OWN(round.starts, lane) =
            lane ? lane * SEINE_STRIDE_BITS + (walk->symbols ? hints[lane] : 0) : walk->bit % 32;
    }
    unsigned last = seine_settle_round(walk->memory, &round);
    SEINE_EACH(lane, SEINE_WARP) {
        if (lane > last) SEINE_OWN(round.sizes, lane) = 0;
        if (!walk->symbols)
            hints[lane] = (uint8_t)(SEINE_OWN(round.starts, lane) - lane * SEINE_STRIDE_BITS);
    }
    uint32_t size = seine_warp_scan(round.sizes, size_below);
    if (walk->symbols)
        seine_write_round(walk, &round, size_below);
    else if (walk->at - walk->member_begin < SEINE_WINDOW)
        seine_note_reach(walk, last, size_below);
    walk->at += (int32_t)size;
    walk->bit = walk->bit / 32 * 32 + seine_warp_pick(round.ends, last);
    return (seine_stride_ending)seine_warp_pick(round.endings, last);
}

/* Takes bytes of the input as they are. */
SEINE_KERNEL_CODE void seine_walk_bytes(seine_walk *walk, uint32_t count) {
    const uint8_t *bytes = (const uint8_t *)walk->input + walk->bit / 8;
    int32_t until = walk->symbols ? seine_least(walk->at + (int32_t)count, walk->last) : 0;
    SEINE_EACH(lane, SEINE_WARP) {
        for (int32_t at = seine_most(walk->at, walk->first) + (int32_t)lane; at < until;
             at += SEINE_WARP)
            walk->symbols[at] = bytes[at - walk->at];
    }
    walk->at += (int32_t)count;
    walk->bit += 8 * count;
}

/* Whether the block at `bit` is valid, and ends by end_bit and `last`. If the input's end may be
 * what stopped it, `bit` is left near or past that end. */
SEINE_KERNEL_CODE bool seine_walk_block(seine_walk *walk) {
    enum { STORED, FIXED, DYNAMIC };
    uint32_t type = seine_peek_bits(walk->input, walk->bit + 1, 2);
    if (type == STORED) {
        walk->bit = (walk->bit + 3 + 7) / 8 * 8 + 32;
        uint32_t sizes = seine_peek(walk->input, walk->bit - 32), size = sizes & 0xFFFF;
        if (size != ~sizes >> 16) return false;
        if (walk->bit + 8 * size > walk->end_bit) {
            walk->bit += 8 * size;
            return false;
        }
        seine_walk_bytes(walk, size);
        return walk->at < walk->last;
    }
    uint32_t begin = type > DYNAMIC ? 0
                                    : seine_open_block(walk->input, walk->bit, type == FIXED,
                                                       &walk->memory->codes);
    if (!begin) return false;
    walk->bit = begin;
    seine_stride_ending ending = SEINE_GOES_ON;
    while (walk->bit <= walk->end_bit && walk->at < walk->last) {
        if (ending != SEINE_GOES_ON) return ending == SEINE_BLOCK_ENDS;
        ending = seine_walk_round(walk);
    }
    return false;
}

#endif
