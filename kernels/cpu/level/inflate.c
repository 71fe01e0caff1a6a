/* Deflate blocks to 16-bit symbols. In sequence text, literals and short matches alternate at
 * random, so a decoder that branches between them mostly waits for mispredictions. Here one look-up
 * gives a step that always does the same: it stores two literals and copies a match, and then moves
 * past as much of that as was real. */
#include <stddef.h>

#include "kernels/cpu/level/inflate_tables.h"
#include "kernels/text/inflate_find.h"

/* Wider copies nearly always straddle two cache lines, and were slower. */
enum { COPY_SYMBOLS = 16 };
typedef uint16_t copy_vector __attribute__((vector_size(2 * COPY_SYMBOLS), aligned(1), may_alias));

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

/* Right for as many symbols as `from` lies before `to`. */
SEINE_INLINE void copy_symbols(uint16_t *to, const uint16_t *from) {
    copy_vector held = *(const copy_vector *)from;
    *(copy_vector *)to = held;
}

/* A match that overlaps itself repeats, so each copy doubles what the next can take. */
SEINE_INLINE void copy_match(uint16_t *to, size_t distance, size_t length) {
    const uint16_t *from = to - distance, *end = to + length;
    if (distance == 1) {
        for (copy_vector run = (copy_vector){0} + *from; to < end; to += 2 * COPY_SYMBOLS)
            ((copy_vector *)to)[0] = ((copy_vector *)to)[1] = run;
        return;
    }
    for (; to - from < COPY_SYMBOLS && to < end; to += to - from)
        copy_symbols(to, from);
    for (; to < end; to += 2 * COPY_SYMBOLS, from += 2 * COPY_SYMBOLS) {
        copy_symbols(to, from);
        copy_symbols(to + COPY_SYMBOLS, from + COPY_SYMBOLS);
    }
}

SEINE_INLINE void store_literals(uint16_t *to, const step *from) {
#ifdef __AVX2__
    _mm_storeu_si32(to, _mm_cvtepu8_epi16(_mm_loadl_epi64((const __m128i *)from)));
#else
    to[0] = from->literals[0];
    to[1] = from->literals[1];
#endif
}

SEINE_INLINE unsigned look_up(const seine_block_codes *codes, unsigned kind, uint64_t bits) {
    unsigned width = kind == LITERALS ? SEINE_LITERAL_TABLE_BITS : SEINE_DISTANCE_TABLE_BITS;
    unsigned entry = (kind == LITERALS ? codes->literals : codes->distances)[bits % (1 << width)];
    return entry ? entry : seine_search_code(codes, kind, (uint32_t)bits, width + 1);
}

/* A match that no step holds. Its length is 0 if its distance is invalid. */
typedef struct {
    size_t n_bits, length, distance;
} match;

SEINE_INLINE match read_match(const seine_block_codes *codes, unsigned entry, uint64_t bits) {
    unsigned n_extra = entry >> 4 & 7, n_bits = (entry & 15) + n_extra;
    unsigned code = look_up(codes, DISTANCES, bits >> n_bits), symbol = code >> 4;
    if (symbol >= 30) return (match){0};
    n_bits += code & 15;
    return (match){.n_bits = n_bits + distance_extra_bits(symbol),
                   .length = 3 + (entry >> 7 & 255) + low_bits(bits >> (entry & 15), n_extra),
                   .distance = distance_base(symbol) +
                               low_bits(bits >> n_bits, distance_extra_bits(symbol))};
}

/* A step is looked up in the bits that the last one left, so that it does not wait for the input's
 * load. Inlined, the loop would lack registers. */
static __attribute__((noinline)) seine_block_outcome decode_symbols(const block_tables *tables,
                                                                    seine_symbol_cursor *cursor) {
    const uint32_t *input = cursor->input;
    const uint16_t *lowest = cursor->lowest, *end = cursor->end;
    uint16_t *next = cursor->next;
    size_t bit = cursor->bit, end_bit = cursor->end_bit;
    for (uint64_t left = bits_at(input, bit); bit < end_bit;) {
        if (next >= end) return SEINE_BLOCK_LACKS_ROOM;
        const step *now = tables->steps + left % (1 << STEP_BITS);
        uint64_t bits = bits_at(input, bit);
        match found = {.n_bits = now->n_bits, .length = now->length};
        if (__builtin_expect(found.n_bits != 0, 1)) {
            found.distance =
                (size_t)now->distance + (low_bits(bits, found.n_bits) >> now->code_bits);
            size_t n_literals = now->n_literals;
            store_literals(next, now);
            next += n_literals;
            left = bits >> found.n_bits;
        } else {
            unsigned entry = look_up(&tables->codes, LITERALS, bits);
            if (!(entry & SEINE_ENTRY_MATCH)) {
                bit += entry & 15;
                left = bits >> (entry & 15);
                *next = (uint16_t)(entry >> 7);
                if (!(entry >> 4 & 7)) {
                    next++;
                    continue;
                }
                cursor->bit = (uint32_t)bit, cursor->next = next, cursor->lowest = lowest;
                return (entry & ~15U) == SEINE_ENTRY_END && bit <= end_bit ? SEINE_BLOCK_ENDED
                                                                           : SEINE_BLOCK_FAILED;
            }
            found = read_match(&tables->codes, entry, bits);
            if (!found.length) break;
            left = bits_at(input, bit + found.n_bits);
        }
        const uint16_t *from = next - (ptrdiff_t)found.distance;
        if (from < lowest) lowest = from;
        if (__builtin_expect(found.length <= COPY_SYMBOLS && found.length <= found.distance, 1))
            copy_symbols(next, from);
        else
            copy_match(next, found.distance, found.length);
        next += found.length;
        bit += found.n_bits;
    }
    return SEINE_BLOCK_FAILED;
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
    fill_tables(&tables);
    return decode_symbols(&tables, cursor);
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
    enum { VECTOR_SYMBOLS = VECTOR_BYTES / 2 };
    typedef uint16_t symbol_vector
        __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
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
