/* How names and numbers are written into the cells of a table. */
#ifndef SEINE_MATH_CELLS_H
#define SEINE_MATH_CELLS_H

#include "kernels/math/bits.h"

enum { SEINE_ESCAPE_BYTES = 4 };

/* Bytes in the printable UTF-8 character at `at`, or 0 if there is none. */
SEINE_INLINE unsigned seine_character_size(const unsigned char *at, uint64_t left) {
    if (at[0] < 0x80) return at[0] >= 0x20 && at[0] != 0x7F;
    unsigned size = at[0] >= 0xF0 ? 4 : at[0] >= 0xE0 ? 3 : 2;
    if (at[0] < 0xC2 || at[0] > 0xF4 || size > left) return 0;
    uint32_t code = at[0] & (0x7FU >> size);
    for (unsigned i = 1; i < size; i++) {
        if ((at[i] & 0xC0) != 0x80) return 0;
        code = code << 6 | (at[i] & 0x3FU);
    }
    uint32_t least = size == 2 ? 0xA0 : size == 3 ? 0x800 : 0x10000;
    bool surrogate = code >= 0xD800 && code < 0xE000;
    bool line_break = code == 0x2028 || code == 0x2029;
    return code < least || code > 0x10FFFF || surrogate || line_break ? 0 : size;
}

SEINE_INLINE bool seine_misleads_as_first(char c, uint64_t name_size) {
    return c == '"' || c == '#' ||
           (name_size > 1 && (c == '=' || c == '+' || c == '-' || c == '@'));
}

/* How many bytes of a name, from `at`, make a character that stays; 0 if that byte is escaped. */
SEINE_INLINE unsigned seine_plain_bytes(const char *name, uint64_t size, uint64_t at) {
    if (!at && seine_misleads_as_first(name[0], size)) return 0;
    return seine_character_size((const unsigned char *)name + at, size - at);
}

SEINE_INLINE void seine_write_escape(char *to, char byte) {
    unsigned high = (unsigned char)byte >> 4, low = byte & 15;
    to[0] = '\\';
    to[1] = 'x';
    to[2] = (char)(high + (high < 10 ? '0' : 'a' - 10));
    to[3] = (char)(low + (low < 10 ? '0' : 'a' - 10));
}

SEINE_INLINE unsigned seine_count_digits(uint64_t value) {
    unsigned n = 1;
    for (uint64_t power = 10; n < 20 && power <= value; power *= 10)
        n++;
    return n;
}

/* Writes the last n digits. */
SEINE_INLINE void seine_write_digits(char *to, uint64_t value, unsigned n) {
    for (; n; value /= 10)
        to[--n] = (char)('0' + value % 10);
}

#endif
