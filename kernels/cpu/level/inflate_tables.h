/* The tables by which the host decodes one deflate block. */
#ifndef SEINE_CPU_LEVEL_INFLATE_TABLES_H
#define SEINE_CPU_LEVEL_INFLATE_TABLES_H

#include "kernels/cpu/inflate_level.h"
#include "kernels/cpu/level/level.h"
#include "kernels/text/inflate_codes.h"

enum { STEP_BITS = 11, STEP_LITERALS = 2 };
enum { LITERALS = 0, DISTANCES = 16 }; /* the kinds of code, as seine_search_code takes them */

/* What the next bits hold: some literals, and then perhaps a match. It has no bits at all if the
 * first code is too long, or is the block's end. */
typedef union {
    struct {
        uint8_t literals[STEP_LITERALS];
        uint8_t n_bits, code_bits; /* with the distance's extra bits, and without */
        uint8_t n_literals, length;
        int16_t distance; /* but for its extra bits */
    };
    uint64_t word;
} step;

typedef struct {
    step steps[1 << STEP_BITS];
    seine_block_codes codes;
} block_tables;

SEINE_INLINE unsigned distance_extra_bits(unsigned symbol) {
    return symbol < 4 ? 0 : symbol / 2 - 1;
}
SEINE_INLINE unsigned distance_base(unsigned symbol) {
    return 1 + (symbol < 4 ? symbol : (2 + symbol % 2) << distance_extra_bits(symbol));
}

/* Sorts the symbols of one code as seine_search_code wants them. */
static void sort_code(seine_block_codes *codes, unsigned kind, unsigned first, unsigned end) {
    unsigned places[16] = {0};
    for (unsigned symbol = first; symbol < end; symbol++)
        if (codes->lengths[symbol]) places[codes->lengths[symbol]]++;
    codes->limits[kind] = 0;
    for (unsigned length = 1, at = first, space = 0; length < 16; length++) {
        unsigned count = places[length];
        codes->offsets[kind + length] = (uint16_t)(at - (space >> (15 - length)));
        codes->limits[kind + length] = (uint16_t)(space += count << (15 - length));
        places[length] = at;
        at += count;
    }
    for (unsigned symbol = first; symbol < end; symbol++) {
        unsigned length = codes->lengths[symbol];
        if (length) codes->sorted[places[length]++] = (uint16_t)(seine_entry_of(symbol) | length);
    }
}

/* The codes of up to STEP_BITS, shortest first, with their bits as they stand in the input. */
typedef struct {
    unsigned count;
    uint16_t entries[SEINE_LITERAL_CODES], bits[SEINE_LITERAL_CODES];
} code_list;

static void list_codes(const seine_block_codes *codes, unsigned kind, code_list *list) {
    const uint16_t *sorted = codes->sorted + (kind == DISTANCES ? SEINE_LITERAL_CODES : 0);
    unsigned count = 0;
    for (uint32_t space = 0; space < codes->limits[kind + STEP_BITS]; count++) {
        list->entries[count] = sorted[count];
        list->bits[count] = (uint16_t)seine_reverse32(space << 17);
        space += SEINE_CODE_SPACE >> (sorted[count] & 15);
    }
    list->count = count;
}

/* A table grows a bit at a time: it is doubled, and then gets the codes of exactly that width. */
static void fill_entries(const code_list *list, uint16_t *table, unsigned table_bits) {
    table[0] = 0;
    for (unsigned width = 1, i = 0; width <= table_bits; width++) {
        memcpy(table + (1 << (width - 1)), table, sizeof *table << (width - 1));
        for (; i < list->count && (list->entries[i] & 15) == width; i++)
            table[list->bits[i]] = list->entries[i];
    }
}

/* Steps in the order of their `code_bits`, or width. Those of one width differ in their bits, so
 * there are at most 2^width of them. */
typedef struct {
    unsigned count, first_of[STEP_BITS + 2];
    step steps[2 << STEP_BITS];
    uint16_t bits[2 << STEP_BITS];
} step_list;

SEINE_INLINE void add_step(step_list *list, step added, unsigned bits) {
    list->steps[list->count] = added;
    list->bits[list->count++] = (uint16_t)bits;
}

/* Adds `first` followed by each step of one width. As a word, that is their sum, once the second's
 * literals have moved up. */
SEINE_INLINE void add_pairs(step_list *list, step first, unsigned bits, const step_list *seconds,
                            unsigned width) {
    unsigned count = list->count;
    for (unsigned i = seconds->first_of[width], end = seconds->first_of[width + 1]; i < end; i++) {
        step second = seconds->steps[i];
        list->steps[count].word =
            first.word + (second.word & ~0xFFFFULL) + (uint16_t)(second.word << 8);
        list->bits[count] = (uint16_t)(bits | seconds->bits[i] << first.n_bits);
        count += second.n_literals < STEP_LITERALS;
    }
    list->count = count;
}

static void list_distances(const code_list *codes, step_list *list) {
    list->count = list->first_of[0] = 0;
    for (unsigned width = 0, i = 0; width <= STEP_BITS; list->first_of[++width] = list->count) {
        for (; i < codes->count && (codes->entries[i] & 15) == width; i++) {
            unsigned symbol = codes->entries[i] >> 4;
            step distance = {.n_bits = (uint8_t)(width + distance_extra_bits(symbol)),
                             .code_bits = (uint8_t)width,
                             .distance = (int16_t)distance_base(symbol)};
            if (symbol < 30) add_step(list, distance, codes->bits[i]);
        }
    }
}

/* The steps of one width that begin with one code: a length before a distance, or a literal, alone
 * or before a narrower step. One without a match copies from ahead, where no store is under way. */
SEINE_INLINE void add_steps_of(step_list *list, unsigned entry, unsigned bits,
                               const step_list *distances, unsigned width) {
    unsigned n_extra = entry >> 4 & 7, value = entry >> 7 & 255, n_bits = (entry & 15) + n_extra;
    step first = {.n_bits = (uint8_t)n_bits, .code_bits = (uint8_t)n_bits};
    if (n_bits > width) return;
    if (entry & SEINE_ENTRY_MATCH) {
        for (unsigned extra = 0; extra < 1U << n_extra && 3 + value + extra <= UINT8_MAX; extra++) {
            first.length = (uint8_t)(3 + value + extra);
            add_pairs(list, first, bits | extra << (entry & 15), distances, width - n_bits);
        }
    } else if (!n_extra) {
        first.n_literals = 1;
        first.literals[0] = (uint8_t)value;
        add_pairs(list, first, bits, list, width - n_bits);
        first.distance = -SEINE_SYMBOL_SLACK / 4;
        if (n_bits == width) add_step(list, first, bits);
    }
}

/* From the codes' lengths. */
static void fill_tables(block_tables *tables) {
    seine_block_codes *codes = &tables->codes;
    code_list listed;
    step_list distances, all;
    sort_code(codes, DISTANCES, SEINE_LITERAL_CODES, SEINE_ALL_CODES);
    list_codes(codes, DISTANCES, &listed);
    fill_entries(&listed, codes->distances, SEINE_DISTANCE_TABLE_BITS);
    list_distances(&listed, &distances);
    sort_code(codes, LITERALS, 0, SEINE_LITERAL_CODES);
    list_codes(codes, LITERALS, &listed);
    fill_entries(&listed, codes->literals, SEINE_LITERAL_TABLE_BITS);
    tables->steps[0].word = all.count = all.first_of[0] = all.first_of[1] = 0;
    for (unsigned width = 1; width <= STEP_BITS; all.first_of[++width] = all.count) {
        for (unsigned i = 0; i < listed.count && (listed.entries[i] & 15) <= width; i++)
            add_steps_of(&all, listed.entries[i], listed.bits[i], &distances, width);
        memcpy(tables->steps + (1 << (width - 1)), tables->steps, sizeof(step) << (width - 1));
        for (unsigned i = all.first_of[width]; i < all.count; i++)
            tables->steps[all.bits[i]] = all.steps[i];
    }
}

#endif
