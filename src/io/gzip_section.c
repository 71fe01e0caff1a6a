#include "src/io/gzip_section.h"

#include "kernels/text/inflate_find.h"
#include "src/base/pages.h"

enum { LOAD_BYTES = 128 << 10, USUAL_RATIO = 8 };
/* A section stops at the first block's end past this many, wherever its cell ends. */
enum { ENOUGH_SYMBOLS = 8 << 20 };
/* Of input. Only a writer that makes one block of a whole member has longer ones. */
enum { LONGEST_BLOCK = 512 << 10 };

typedef struct {
    size_t text_end;
    uint32_t crc, size;
} trailer;

typedef struct {
    seine_section *section;
    seine_gzip_symbols *symbols;
    const seine_inflate_level *level;
    uint32_t bit; /* in the section's input */
    bool in_member;
    uint32_t n_undynamic_bits; /* in stored and fixed blocks */
} walk;

static const uint32_t *words_of(const seine_section *section) {
    return SEINE_ITEMS(const uint32_t, section->input);
}

static uint32_t loaded_bits(const seine_section *section) {
    return (uint32_t)(8 * section->input.size);
}

static uint16_t *symbols_of(const seine_section *section) {
    return SEINE_ITEMS(uint16_t, section->text) + SEINE_WINDOW;
}

void seine_gzip_window_start(seine_gzip_window *window) {
    *window = (seine_gzip_window){0};
    for (unsigned byte = 0; byte < 256; byte++)
        window->bytes[byte] = (uint8_t)byte;
}

static size_t symbol_room(const seine_section *section) {
    size_t all = section->text.capacity / sizeof(uint16_t);
    return all - seine_min(all, SEINE_WINDOW + SEINE_SYMBOL_SLACK);
}

static bool grow_symbols(seine_section *section) {
    size_t usual =
        (USUAL_RATIO * section->input.size + SEINE_WINDOW + SEINE_SYMBOL_SLACK) * sizeof(uint16_t);
    size_t wanted = seine_max(2 * section->text.capacity, usual);
    if (section->text.capacity >= SEINE_SECTION_MOST_BYTES ||
        !seine_buffer_grow(&section->text, seine_min(wanted, SEINE_SECTION_MOST_BYTES)))
        return false;
    seine_want_huge_pages(section->text.data, section->text.capacity);
    return true;
}

/* Whether the input has that much past `bit`, or as much as there is. */
static bool load_past(seine_section *section, uint32_t bit, uint32_t n_bytes) {
    if (bit + 8 * n_bytes > loaded_bits(section)) seine_section_load(section, LOAD_BYTES);
    return bit + 8 * n_bytes <= loaded_bits(section);
}

/* A block that runs out of input or of room is decoded again with more. */
static bool decode_block(const walk *self, seine_symbol_cursor *cursor) {
    seine_section *section = self->section;
    for (bool may_try = true; may_try;) {
        uint16_t *next = symbols_of(section) + self->symbols->n_symbols;
        *cursor = (seine_symbol_cursor){.input = words_of(section),
                                        .bit = self->bit,
                                        .end_bit = loaded_bits(section),
                                        .next = next,
                                        .end = symbols_of(section) + symbol_room(section),
                                        .lowest = next};
        seine_block_outcome outcome = self->level->decode_block(cursor);
        if (outcome == SEINE_BLOCK_ENDED) return true;
        may_try = outcome == SEINE_BLOCK_LACKS_ROOM
                      ? grow_symbols(section)
                      : section->input.size < self->bit / 8 + LONGEST_BLOCK &&
                            seine_section_load(section, LONGEST_BLOCK);
    }
    return false;
}

/* With the trailer, if it is its member's last. */
static bool take_block(walk *self) {
    enum { DYNAMIC = 2 };
    seine_gzip_symbols *symbols = self->symbols;
    seine_symbol_cursor cursor;
    if (!decode_block(self, &cursor)) return false;
    uint32_t head = seine_peek_bits(cursor.input, self->bit, 3);
    const uint16_t *first = symbols_of(self->section);
    if (symbols->trailers.size && cursor.lowest < first + symbols->last_member) return false;
    size_t n_symbols = (size_t)(cursor.next - first);
    if (head & 1) {
        cursor.bit = (uint32_t)seine_round_up(cursor.bit, 8);
        if (!load_past(self->section, cursor.bit, SEINE_GZIP_TRAILER)) return false;
        trailer next = {.text_end = n_symbols,
                        .crc = seine_peek(words_of(self->section), cursor.bit),
                        .size = seine_peek(words_of(self->section), cursor.bit + 32)};
        seine_buffer_add(&symbols->trailers, &next, sizeof next);
        if (symbols->trailers.failed) return false;
        symbols->last_member = n_symbols;
        cursor.bit += 8 * SEINE_GZIP_TRAILER;
    }
    if (cursor.lowest < first - symbols->reach) symbols->reach = (size_t)(first - cursor.lowest);
    if (head >> 1 != DYNAMIC) self->n_undynamic_bits += cursor.bit - self->bit;
    symbols->n_symbols = n_symbols;
    self->in_member = !(head & 1);
    self->bit = cursor.bit;
    return true;
}

/* BGZF has a quicker way, and rules of its own. */
static bool take_header(walk *self) {
    seine_member_header header = seine_read_member_header(words_of(self->section), self->bit / 8);
    if (!header.data_byte || header.bgzf_end || header.data_byte > self->section->input.size)
        return false;
    self->bit = 8 * header.data_byte;
    return self->in_member = true;
}

static bool can_be_found(const walk *self) {
    const uint32_t *words = words_of(self->section);
    return !self->in_member ||
           seine_plausible_blocks(seine_peek(words, self->bit), seine_peek(words, self->bit + 32)) &
               1;
}

static seine_stream_place place_of(const walk *self) {
    return (seine_stream_place){.bit = 8 * self->section->cell_begin + self->bit,
                                .in_member = self->in_member};
}

void seine_gzip_section_decode(seine_section *section, seine_gzip_symbols *symbols,
                               const seine_inflate_level *level) {
    enum { HEADER_BYTES = 4096 };
    uint32_t cell_bytes = (uint32_t)(section->cell_end - section->cell_begin);
    walk self = {.section = section,
                 .symbols = symbols,
                 .level = level,
                 .bit = section->start.bit % 8,
                 .in_member = section->start.in_member};
    symbols->n_symbols = symbols->reach = symbols->trailers.size = 0;
    if (!seine_section_load(section, cell_bytes + LOAD_BYTES) ||
        !(symbol_room(section) || grow_symbols(section)))
        return;
    if (!section->knows_start) {
        seine_gzip_place found = level->find_start(
            words_of(section), (uint32_t)seine_min(8 * cell_bytes, loaded_bits(section)));
        if (found.kind == SEINE_AT_NOTHING) return;
        self.bit = found.bit;
        self.in_member = found.kind == SEINE_AT_BLOCK;
        section->start = section->end = place_of(&self);
    }
    uint16_t *window = symbols_of(section) - SEINE_WINDOW;
    for (unsigned i = 0; i < SEINE_WINDOW; i++)
        window[i] = (uint16_t)(section->knows_start ? symbols->before.bytes[256 + i] : 256 + i);
    while (symbols->n_symbols < ENOUGH_SYMBOLS &&
           self.n_undynamic_bits < 8 * (cell_bytes + LOAD_BYTES) &&
           (self.in_member ? take_block(&self) : take_header(&self))) {
        load_past(section, self.bit, HEADER_BYTES);
        if (self.bit >= 8 * cell_bytes && can_be_found(&self)) break;
    }
    if (2 * (uint64_t)self.n_undynamic_bits < place_of(&self).bit - section->start.bit)
        section->end = place_of(&self);
}

bool seine_gzip_section_join(const seine_section *section, seine_gzip_symbols *symbols,
                             const seine_inflate_level *level, seine_gzip_window *window) {
    if (symbols->reach > window->member_bytes) return false;
    symbols->before = *window;
    level->resolve(symbols_of(section) + symbols->n_symbols - SEINE_WINDOW, SEINE_WINDOW,
                   symbols->before.bytes, window->bytes + 256);
    window->member_bytes = symbols->trailers.size ? symbols->n_symbols - symbols->last_member
                                                  : window->member_bytes + symbols->n_symbols;
    return true;
}

/* A part at a time, whose CRC is taken while it is in the cache. */
static uint32_t resolve_part(seine_section *section, const seine_gzip_symbols *symbols,
                             const seine_inflate_level *level, size_t end) {
    enum { PART_BYTES = 32 << 10 };
    uint32_t crc = 0;
    for (seine_buffer *text = &section->text; text->size < end;) {
        size_t size = seine_min(end - text->size, PART_BYTES);
        level->resolve(symbols_of(section) + text->size, size, symbols->before.bytes,
                       (uint8_t *)text->data + text->size);
        crc = seine_gzip_crc(crc, text->data + text->size, size);
        text->size += size;
    }
    return crc;
}

void seine_gzip_section_resolve(seine_section *section, seine_gzip_symbols *symbols,
                                const seine_inflate_level *level) {
    const trailer *trailers = SEINE_ITEMS(trailer, symbols->trailers);
    symbols->has_wrong_trailer = false;
    for (size_t i = 0; i < SEINE_COUNT(trailer, symbols->trailers); i++) {
        size_t size = trailers[i].text_end - section->text.size;
        uint32_t crc = resolve_part(section, symbols, level, trailers[i].text_end);
        if (!i) symbols->first_crc = crc;
        symbols->has_wrong_trailer |= i && (crc != trailers[i].crc || size != trailers[i].size);
    }
    symbols->last_crc = resolve_part(section, symbols, level, symbols->n_symbols);
}

bool seine_gzip_section_check(const seine_gzip_symbols *symbols, uint32_t *crc) {
    if (!symbols->trailers.size) {
        *crc = seine_gzip_crc_of_both(*crc, symbols->last_crc, symbols->n_symbols);
        return true;
    }
    const trailer *first = SEINE_ITEMS(trailer, symbols->trailers);
    if (symbols->has_wrong_trailer ||
        first->size != (uint32_t)(symbols->before.member_bytes + first->text_end) ||
        first->crc != seine_gzip_crc_of_both(*crc, symbols->first_crc, first->text_end))
        return false;
    *crc = symbols->last_crc;
    return true;
}
