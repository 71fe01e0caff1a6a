/* gzip's CRC-32. It is linear, so each lane sums its own words, moves that sum
 * on to the text's end, and all are combined by XOR. Polynomials have x^0 in the top bit. */
#ifndef SEINE_TEXT_CRC32_H
#define SEINE_TEXT_CRC32_H

#include "kernels/backend/inflate.h"
#include "kernels/text/warp.h"

SEINE_INLINE uint32_t seine_crc_product(uint32_t a, uint32_t b) {
    uint32_t product = 0;
    for (unsigned i = 0; i < 32; i++, a <<= 1) {
        product ^= b & -(a >> 31);
        b = b >> 1 ^ (0xEDB88320 & -(b & 1));
    }
    return product;
}

/* What a remainder becomes after that many zero bytes. */
SEINE_KERNEL_CODE uint32_t seine_crc_moved(const seine_crc_tables *tables, uint32_t remainder,
                                           uint32_t n_bytes) {
    for (; n_bytes; n_bytes &= n_bytes - 1)
        remainder = seine_crc_product(remainder, tables->powers[seine_lowest_bit32(n_bytes)]);
    return remainder;
}

/* One of 256 parts of the tables. */
SEINE_INLINE void seine_crc_tables_fill_for(seine_crc_tables *tables, uint32_t byte) {
    uint32_t power = 0x80000000U >> 8;
    for (unsigned i = 0; i < (byte < 32 ? 32 : 8); i++, power = seine_crc_product(power, power)) {
        if (i == byte) tables->powers[i] = power;
        for (unsigned place = 0; i == 7 && place < 4; place++)
            tables->skip_128[place][byte] = seine_crc_product(byte << 8 * place, power);
    }
}

static inline void seine_crc_tables_fill(seine_crc_tables *tables) {
    for (uint32_t byte = 0; byte < 256; byte++)
        seine_crc_tables_fill_for(tables, byte);
}

/* The aligned word at `at`, with zeros for what lies outside [begin, end). */
SEINE_KERNEL_CODE uint32_t seine_word_within(const uint8_t *text, uint32_t at, uint32_t begin,
                                             uint32_t end) {
    uint32_t word = 0;
    for (unsigned i = 0; i < 4; i++)
        if (at + i >= begin && at + i < end) word |= (uint32_t)text[at + i] << 8 * i;
    return word;
}

SEINE_KERNEL_CODE uint32_t seine_crc_skip_128(const seine_crc_tables *tables, uint32_t sum) {
    return tables->skip_128[0][sum & 255] ^ tables->skip_128[1][sum >> 8 & 255] ^
           tables->skip_128[2][sum >> 16 & 255] ^ tables->skip_128[3][sum >> 24];
}

/* What a lane's words of [begin, end) add to the remainder at `part_end`. */
SEINE_KERNEL_CODE uint32_t seine_crc_of_lane(const seine_crc_tables *tables, const uint8_t *text,
                                             uint32_t begin, uint32_t end, uint32_t part_end,
                                             unsigned lane) {
    typedef uint32_t __attribute__((may_alias)) four_bytes;
    enum { ROW = 4 * SEINE_WARP, IN_FLIGHT = 8 };
    uint32_t at = begin / 4 * 4 + 4 * lane;
    if (at >= end) return 0;
    uint32_t sum = seine_word_within(text, at, begin, end);
    for (; at + IN_FLIGHT * ROW + 4 <= end; at += IN_FLIGHT * ROW) {
        uint32_t words[IN_FLIGHT];
        for (unsigned i = 0; i < IN_FLIGHT; i++)
            words[i] = *(const four_bytes *)(text + (at + (i + 1) * ROW));
        for (unsigned i = 0; i < IN_FLIGHT; i++)
            sum = seine_crc_skip_128(tables, sum) ^ words[i];
    }
    for (; at + ROW < end; at += ROW)
        sum = seine_crc_skip_128(tables, sum) ^ seine_word_within(text, at + ROW, begin, end);
    return seine_crc_moved(tables, sum, part_end - at);
}

#endif
