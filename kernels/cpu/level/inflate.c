/* Deflate blocks to 16-bit symbols. In sequence text, literals and short matches alternate at
 * random, so a decoder that branches between them mostly waits for mispredictions. Here every step
 * does the same: it stores up to four literals and copies one match, either of which may be empty.
 */
#include "kernels/cpu/inflate_level.h"
#include "kernels/cpu/level/level.h"
#include "kernels/text/inflate_find.h"

enum { STEP_BITS = 11, DISTANCE_BITS = 9, STEP_LITERALS = 4, COPY_SYMBOLS = 32 };

/* What the next bits hold. As a word, the sum of two steps is one after the other, once the
 * second's literals are shifted. A step of no bits leaves the next code to `decode_slowly`. */
typedef union {
    struct {
        uint8_t n_bits, n_literals, length, has_match;
        uint8_t literals[STEP_LITERALS];
    };
    uint64_t word;
} step;

typedef struct {
    uint8_t n_bits, code_bits; /* with the extra bits, and without */
    int16_t base;
} distance_code;

typedef struct {
    step steps[1 << STEP_BITS];
    distance_code distances[2][1 << DISTANCE_BITS]; /* by `has_match` */
    seine_block_codes codes;                        /* but for its tables */
} block_tables;

SEINE_INLINE uint64_t low_bits(uint64_t bits, unsigned n) {
#ifdef __BMI2__
    return _bzhi_u64(bits, n);
#else
    return bits & ((1ULL << n) - 1);
#endif
}

/* At least 57 bits. */
SEINE_INLINE uint64_t bits_at(const uint32_t *input, size_t bit) {
    uint64_t bits;
    memcpy(&bits, (const char *)input + bit / 8, sizeof bits);
    return bits >> bit % 8;
}

/* Sorts the symbols of one code as seine_search_code wants them. `kind` is 0 or 16. */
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

typedef struct {
    unsigned bits, entry;
} sorted_code;

/* Lists the codes of up to `most_bits`, shortest first, as they stand in the input. */
static unsigned list_codes(const seine_block_codes *codes, unsigned kind, unsigned most_bits,
                           sorted_code *list) {
    const uint16_t *sorted = codes->sorted + (kind ? SEINE_LITERAL_CODES : 0);
    unsigned count = 0;
    for (uint32_t space = 0; space < codes->limits[kind + most_bits]; count++) {
        list[count] = (sorted_code){.bits = seine_reverse32(space << 17), .entry = sorted[count]};
        space += SEINE_CODE_SPACE >> (sorted[count] & 15);
    }
    return count;
}

SEINE_INLINE unsigned distance_extra_bits(unsigned symbol) {
    return symbol < 4 ? 0 : symbol / 2 - 1;
}
SEINE_INLINE unsigned distance_base(unsigned symbol) {
    return 1 + (symbol < 4 ? symbol : (2 + symbol % 2) << distance_extra_bits(symbol));
}

/* A step without a match copies from ahead, where no store is under way. A distance of 0 is too
 * short for any match, which is then left to `decode_slowly`. */
static void fill_distances(block_tables *tables) {
    sorted_code list[SEINE_DISTANCE_CODES];
    unsigned count = list_codes(&tables->codes, 16, DISTANCE_BITS, list);
    for (unsigned bits = 0; bits < 1 << DISTANCE_BITS; bits++) {
        tables->distances[0][bits] = (distance_code){.base = -SEINE_SYMBOL_SLACK / 4};
        tables->distances[1][bits] = (distance_code){0};
    }
    for (unsigned i = 0; i < count; i++) {
        unsigned symbol = list[i].entry >> 4, length = list[i].entry & 15;
        distance_code code = {.n_bits = (uint8_t)(length + distance_extra_bits(symbol)),
                              .code_bits = (uint8_t)length,
                              .base = (int16_t)distance_base(symbol)};
        for (unsigned bits = list[i].bits; symbol < 30 && bits < 1 << DISTANCE_BITS;
             bits += 1 << length)
            tables->distances[1][bits] = code;
    }
}

/* The table grows a bit at a time: it is doubled, and gets the steps of exactly that width. Those
 * are a literal, a match's length, or a literal before a narrower step. The steps of one width
 * begin with different bits, so there are at most 2^width of them. */
static void fill_steps(block_tables *tables) {
    sorted_code list[SEINE_LITERAL_CODES];
    step made[2 << STEP_BITS];
    uint16_t made_bits[2 << STEP_BITS];
    unsigned count = list_codes(&tables->codes, 0, STEP_BITS, list), n_made = 0;
    unsigned first_of[STEP_BITS + 2] = {0};
    tables->steps[0].word = 0;
    for (unsigned width = 1; width <= STEP_BITS; first_of[++width] = n_made) {
        for (unsigned i = 0; i < count && (list[i].entry & 15) <= width; i++) {
            unsigned entry = list[i].entry, length = entry & 15, n_extra = entry >> 4 & 7;
            unsigned value = entry >> 7 & 255, rest = width - length;
            if (entry & SEINE_ENTRY_MATCH) {
                for (unsigned extra = 0; n_extra == rest && !(extra >> rest) && value + extra < 253;
                     extra++) {
                    made[n_made] = (step){.n_bits = (uint8_t)width,
                                          .length = (uint8_t)(3 + value + extra),
                                          .has_match = 1};
                    made_bits[n_made++] = (uint16_t)(list[i].bits | extra << length);
                }
                continue;
            }
            if (n_extra) continue;
            step literal = {
                .n_bits = (uint8_t)length, .n_literals = 1, .literals = {(uint8_t)value}};
            if (!rest) made[n_made] = literal, made_bits[n_made++] = (uint16_t)list[i].bits;
            for (unsigned j = first_of[rest]; j < first_of[rest + 1]; j++) {
                if (made[j].n_literals == STEP_LITERALS) continue;
                made[n_made].word =
                    literal.word + (uint32_t)made[j].word + (made[j].word >> 32 << 40);
                made_bits[n_made++] = (uint16_t)(list[i].bits | made_bits[j] << length);
            }
        }
        memcpy(tables->steps + (1 << (width - 1)), tables->steps, sizeof(step) << (width - 1));
        for (unsigned j = first_of[width]; j < n_made; j++)
            tables->steps[made_bits[j]] = made[j];
    }
}

typedef uint16_t symbol_vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
enum { VECTOR_SYMBOLS = VECTOR_BYTES / 2 };

/* Right for as many symbols as `from` lies before `to`. */
SEINE_INLINE void copy_symbols(uint16_t *to, const uint16_t *from) {
    symbol_vector held[COPY_SYMBOLS / VECTOR_SYMBOLS];
    for (unsigned i = 0; i < COPY_SYMBOLS / VECTOR_SYMBOLS; i++)
        held[i] = ((const symbol_vector *)from)[i];
    for (unsigned i = 0; i < COPY_SYMBOLS / VECTOR_SYMBOLS; i++)
        ((symbol_vector *)to)[i] = held[i];
}

/* A match that overlaps itself repeats, so each copy doubles what the next can take. */
SEINE_INLINE void copy_match(uint16_t *to, size_t distance, size_t length) {
    const uint16_t *from = to - distance, *end = to + length;
    if (distance == 1) {
        for (symbol_vector run = (symbol_vector){0} + *from; to < end; to += VECTOR_SYMBOLS)
            *(symbol_vector *)to = run;
        return;
    }
    for (; to < end && to - from < COPY_SYMBOLS; to += to - from)
        copy_symbols(to, from);
    for (; to < end; to += COPY_SYMBOLS, from += COPY_SYMBOLS)
        copy_symbols(to, from);
}

SEINE_INLINE void store_literals(uint16_t *to, const step *from) {
#ifdef __AVX2__
    _mm_storel_epi64((__m128i *)to, _mm_cvtepu8_epi16(_mm_loadu_si32(from->literals)));
#else
    uint64_t wide = from->word >> 32;
    wide = (wide | wide << 16) & 0x0000FFFF0000FFFF;
    wide = (wide | wide << 8) & 0x00FF00FF00FF00FF;
    memcpy(to, &wide, sizeof wide);
#endif
}

/* Stops at either end, or before a step that the tables lack. The next step is looked up in the
 * bits that are left, so that it does not wait for the input's load. */
static __attribute__((noinline)) void decode_quickly(const block_tables *tables,
                                                     seine_symbol_cursor *cursor) {
    const uint32_t *input = cursor->input;
    const uint16_t *lowest = cursor->lowest, *end = cursor->end;
    uint16_t *next = cursor->next;
    size_t bit = cursor->bit, end_bit = cursor->end_bit;
    for (uint64_t left = bits_at(input, bit); bit < end_bit && next < end;) {
        const step *now = tables->steps + left % (1 << STEP_BITS);
        size_t n_bits = now->n_bits, length = now->length;
        if (__builtin_expect(!n_bits, 0)) break;
        uint64_t bits = bits_at(input, bit) >> n_bits;
        const distance_code *table = tables->distances[now->has_match];
        __asm__("" : "+r"(table));
        const distance_code *code = table + bits % (1 << DISTANCE_BITS);
        size_t code_n_bits = code->n_bits;
        size_t distance = (size_t)code->base + (low_bits(bits, code_n_bits) >> code->code_bits);
        uint16_t *match = next + now->n_literals;
        const uint16_t *from = match - distance;
        store_literals(next, now);
        if (__builtin_expect(from < lowest, 0)) {
            lowest = from;
            __asm__ volatile("");
        }
        if (__builtin_expect(length <= COPY_SYMBOLS && length <= distance, 1))
            copy_symbols(match, from);
        else if (distance)
            copy_match(match, distance, length);
        else
            break;
        next = match + length;
        left = bits >> code_n_bits;
        bit += n_bits + code_n_bits;
    }
    cursor->bit = (uint32_t)bit;
    cursor->next = next;
    cursor->lowest = lowest;
}

typedef enum { GOES_ON, ENDED, INVALID } block_state;

/* One literal or match, or the block's end. */
static block_state decode_slowly(const seine_block_codes *codes, seine_symbol_cursor *cursor) {
    unsigned entry = seine_search_code(codes, 0, seine_peek(cursor->input, cursor->bit), 1);
    unsigned n_extra = entry >> 4 & 7, value = entry >> 7 & 255;
    cursor->bit += entry & 15;
    if (!(entry & SEINE_ENTRY_MATCH)) {
        if (!n_extra) *cursor->next++ = (uint16_t)value;
        return !n_extra ? GOES_ON : (entry & ~15U) == SEINE_ENTRY_END ? ENDED : INVALID;
    }
    uint64_t bits = bits_at(cursor->input, cursor->bit);
    unsigned code = seine_search_code(codes, 16, (uint32_t)(bits >> n_extra), 1),
             symbol = code >> 4;
    size_t length = 3 + value + low_bits(bits, n_extra);
    if (symbol >= 30) return INVALID;
    size_t distance = distance_base(symbol) +
                      low_bits(bits >> (n_extra + (code & 15)), distance_extra_bits(symbol));
    cursor->bit += n_extra + (code & 15) + distance_extra_bits(symbol);
    if (cursor->next - distance < cursor->lowest) cursor->lowest = cursor->next - distance;
    copy_match(cursor->next, distance, length);
    cursor->next += length;
    return GOES_ON;
}

static seine_block_outcome copy_stored(seine_symbol_cursor *cursor) {
    uint32_t byte = (cursor->bit + 3 + 7) / 8 + 4, sizes = seine_peek(cursor->input, 8 * byte - 32);
    uint32_t size = sizes & 0xFFFF;
    const uint8_t *from = (const uint8_t *)cursor->input + byte;
    cursor->bit = 8 * (byte + size);
    if (size != ~sizes >> 16 || cursor->bit > cursor->end_bit) return SEINE_BLOCK_FAILED;
    if (size > cursor->end - cursor->next) return SEINE_BLOCK_LACKS_ROOM;
    for (uint32_t i = 0; i < size; i++)
        cursor->next[i] = from[i];
    cursor->next += size;
    return SEINE_BLOCK_ENDED;
}

static seine_block_outcome decode_block(seine_symbol_cursor *cursor) {
    enum { STORED, FIXED, DYNAMIC };
    block_tables tables;
    uint8_t scratch[SEINE_LENGTH_CODE_SPACE], *lengths = tables.codes.lengths;
    unsigned type = seine_peek_bits(cursor->input, cursor->bit + 1, 2);
    if (type == STORED) return copy_stored(cursor);
    for (unsigned symbol = 0; symbol < SEINE_ALL_CODES; symbol++)
        lengths[symbol] = (uint8_t)(type == FIXED ? seine_fixed_length(symbol) : 0);
    cursor->bit = type == FIXED ? cursor->bit + 3
                  : type == DYNAMIC
                      ? seine_read_dynamic_header(cursor->input, cursor->bit, scratch, lengths)
                      : 0;
    if (!cursor->bit) return SEINE_BLOCK_FAILED;
    sort_code(&tables.codes, 0, 0, SEINE_LITERAL_CODES);
    sort_code(&tables.codes, 16, SEINE_LITERAL_CODES, SEINE_ALL_CODES);
    fill_steps(&tables);
    fill_distances(&tables);
    for (block_state state = GOES_ON; state == GOES_ON;) {
        decode_quickly(&tables, cursor);
        if (cursor->bit >= cursor->end_bit) break;
        if (cursor->next >= cursor->end) return SEINE_BLOCK_LACKS_ROOM;
        state = decode_slowly(&tables.codes, cursor);
        if (state == ENDED && cursor->bit <= cursor->end_bit) return SEINE_BLOCK_ENDED;
    }
    return SEINE_BLOCK_FAILED;
}

static seine_gzip_place find_start(const uint32_t *input, uint32_t end_bit) {
    seine_finder finder;
    for (uint32_t bit = 0; bit < end_bit; bit += 32) {
        finder.n_candidates = 0;
        seine_screen_word(input + bit / 32, bit, true, &finder);
        if (!finder.n_candidates) continue;
        finder.best = UINT32_MAX;
        seine_try_candidates(input, 0, finder.n_candidates, &finder);
        if (finder.best / 2 < end_bit)
            return (seine_gzip_place){.bit = finder.best / 2,
                                      .kind = finder.best % 2 ? SEINE_AT_MEMBER : SEINE_AT_BLOCK};
    }
    return (seine_gzip_place){0};
}

static void resolve(const uint16_t *symbols, size_t count, const uint8_t *bytes, uint8_t *to) {
    typedef uint8_t half_vector __attribute__((vector_size(VECTOR_SYMBOLS), aligned(1), may_alias));
    size_t at = 0;
    for (; at + VECTOR_SYMBOLS <= count; at += VECTOR_SYMBOLS) {
        symbol_vector some = *(const symbol_vector *)(symbols + at);
        if (!byte_signs((byte_vector)(some > 255))) {
            *(half_vector *)(to + at) = __builtin_convertvector(some, half_vector);
            continue;
        }
#pragma GCC unroll 32
        for (unsigned i = 0; i < VECTOR_SYMBOLS; i++)
            to[at + i] = bytes[symbols[at + i]];
    }
    for (; at < count; at++)
        to[at] = bytes[symbols[at]];
}

const seine_inflate_level LEVEL(inflate) = {
    .find_start = find_start, .decode_block = decode_block, .resolve = resolve};
