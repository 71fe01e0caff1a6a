/* Writing a block to its place in the output. */
#ifndef SEINE_TEXT_DEFLATE_WRITE_H
#define SEINE_TEXT_DEFLATE_WRITE_H

#include "kernels/text/deflate_block.h"

enum { TOKENS_PER_STEP = TOKENS_PER_LANE * SEINE_WARP, MOST_TOKEN_BITS = 15 + 13 };

typedef struct {
    /* Bits << 5 | how many: whole for each token up to the end's, and then for each distance symbol
     * without its extra bits. */
    uint32_t codes[TOKEN_END + 1 + DEFLATE_SYMBOLS - DEFLATE_FIRST_DISTANCE];
    uint32_t words[TOKENS_PER_STEP * MOST_TOKEN_BITS / 32 + 2]; /* the bits of a step */
} token_writer;

typedef struct {
    uint32_t bits[TOKENS_PER_LANE], n_bits[TOKENS_PER_LANE];
    uint32_t left_over; /* the step's last, unfinished byte */
} coded_tokens;

SEINE_KERNEL_CODE void start_writer(token_writer *writer, const deflate_block *block,
                                    unsigned lane) {
    for (uint32_t i = lane; i < sizeof writer->codes / sizeof *writer->codes; i += SEINE_WARP) {
        deflate_symbol symbol = {
            .symbol = DEFLATE_FIRST_DISTANCE + i - TOKEN_END - 1, .extra = 0, .n_extra_bits = 0};
        if (i <= TOKEN_END) symbol = symbol_of_token(i);
        uint32_t code = block->codes[symbol.symbol], n = code & 0xFF;
        writer->codes[i] = (code >> 8 | symbol.extra << n) << 5 | (n + symbol.n_extra_bits);
    }
    for (uint32_t i = lane; i < sizeof writer->words / sizeof *writer->words; i += SEINE_WARP)
        writer->words[i] = i ? 0 : block->dynamic_header[block->n_header_bits / 8];
}

/* Returns the bits that a lane's tokens take. */
SEINE_KERNEL_CODE uint32_t code_tokens(const token_writer *writer, const uint16_t *tokens,
                                       uint32_t at, uint32_t n_tokens, coded_tokens *coded) {
    seine_text_window window = seine_load_window((const char *)(tokens + (at < n_tokens ? at : 0)));
    uint32_t n_bits = 0;
    for (unsigned i = 0; i < TOKENS_PER_LANE; i++) {
        uint32_t token = token_in(window, i), extra = 0, n_extra_bits = 0, code = 0;
        if (at + i < n_tokens) {
            if (token >= TOKEN_DISTANCE) {
                deflate_symbol symbol = symbol_of_token(token);
                token = TOKEN_END + 1 + symbol.symbol - DEFLATE_FIRST_DISTANCE;
                extra = symbol.extra;
                n_extra_bits = symbol.n_extra_bits;
            }
            code = writer->codes[token];
        }
        coded->bits[i] = code >> 5 | extra << code % 32;
        n_bits += coded->n_bits[i] = code % 32 + n_extra_bits;
    }
    return n_bits;
}

SEINE_KERNEL_CODE void place_tokens(uint32_t *words, uint32_t bit, const coded_tokens *coded) {
    uint64_t waiting = 0;
    words += bit / 32;
    bit %= 32;
    for (unsigned i = 0; i < TOKENS_PER_LANE; i++) {
        waiting |= (uint64_t)coded->bits[i] << bit;
        bit += coded->n_bits[i];
        if (bit < 32) continue;
        seine_atomic_xor(words++, (uint32_t)waiting);
        waiting >>= 32;
        bit -= 32;
    }
    if (waiting) seine_atomic_xor(words, (uint32_t)waiting);
}

SEINE_KERNEL_CODE void write_tokens(const deflate_block *block, uint8_t *out) {
    SEINE_WARP_MEMORY(token_writer, writer);
    SEINE_PER_THREAD(coded_tokens, coded, SEINE_WARP);
    SEINE_PER_THREAD(uint32_t, bits, SEINE_WARP);
    const uint8_t *bytes = (const uint8_t *)writer->words;
    uint32_t n_tokens = block->n_tokens, n_waiting = block->n_header_bits % 8;
    SEINE_EACH(lane, SEINE_WARP) {
        start_writer(writer, block, lane);
        for (uint32_t i = lane; i < block->n_header_bits / 8; i += SEINE_WARP)
            out[i] = block->dynamic_header[i];
    }
    out += block->n_header_bits / 8;
    for (uint32_t at = 0; at < n_tokens; at += TOKENS_PER_STEP) {
        SEINE_EACH(lane, SEINE_WARP) {
            SEINE_OWN(bits, lane) = code_tokens(writer, block->tokens, at + lane * TOKENS_PER_LANE,
                                                n_tokens, &SEINE_OWN(coded, lane));
        }
        uint32_t n_bits = n_waiting + seine_warp_scan(bits, bits);
        uint32_t n_bytes = (n_bits + (at + TOKENS_PER_STEP >= n_tokens ? 7 : 0)) / 8;
        SEINE_EACH(lane, SEINE_WARP) {
            place_tokens(writer->words, n_waiting + SEINE_OWN(bits, lane), &SEINE_OWN(coded, lane));
        }
        SEINE_EACH(lane, SEINE_WARP) {
            for (uint32_t i = lane; i < n_bytes; i += SEINE_WARP)
                out[i] = bytes[i];
            SEINE_OWN(coded, lane).left_over = bytes[n_bytes];
        }
        SEINE_EACH(lane, SEINE_WARP) {
            for (uint32_t i = lane; i <= n_bytes / 4; i += SEINE_WARP)
                writer->words[i] = i ? 0 : SEINE_OWN(coded, lane).left_over;
        }
        out += n_bytes;
        n_waiting = n_bits % 8;
    }
}

SEINE_KERNEL_CODE void put_low_bytes(uint8_t *to, uint64_t value, unsigned n, unsigned lane) {
    if (lane < n) to[lane] = (uint8_t)(value >> 8 * lane);
}

SEINE_KERNEL_CODE uint32_t crc_of_block(const seine_crc_tables *tables, const char *text,
                                        uint32_t size) {
    SEINE_PER_THREAD(uint32_t, sums, SEINE_WARP);
    uint32_t skew = (uintptr_t)text % 4, end = skew + size;
    SEINE_EACH(lane, SEINE_WARP) {
        SEINE_OWN(sums, lane) =
            seine_crc_of_lane(tables, (const uint8_t *)text - skew, skew, end, end, lane);
    }
    return ~(seine_warp_xor(sums) ^ seine_crc_moved(tables, UINT32_MAX, size));
}

SEINE_KERNEL_CODE void write_block(const deflate_round *round, uint32_t number) {
    const char *text = text_of_block(round, number);
    uint32_t size = size_of_block(round, number), crc = crc_of_block(round->crc_tables, text, size);
    uint32_t n_bytes = round->offsets[number + 1] - round->offsets[number];
    uint8_t *out = (uint8_t *)round->job.out + *round->job.out_size + round->offsets[number];
    SEINE_EACH(lane, SEINE_WARP) {
        /* A gzip header with one extra field, "BC", which holds the block's size less 1. */
        put_low_bytes(out, 0x04088B1F, 8, lane);
        put_low_bytes(out + 8, 0x000243420006FF00, 8, lane);
        put_low_bytes(out + 16, n_bytes - 1, 2, lane);
        put_low_bytes(out + n_bytes - DEFLATE_TRAILER, (uint64_t)size << 32 | crc, 8, lane);
    }
    out += DEFLATE_HEADER;
    if (n_bytes < DEFLATE_MOST_ADDED + size) {
        write_tokens(round->blocks + number, out);
        return;
    }
    SEINE_EACH(lane, SEINE_WARP) {
        put_low_bytes(out, (uint64_t)(~size << 16 | size) << 8 | 1, DEFLATE_STORED, lane);
        for (uint32_t i = lane; i < size; i += SEINE_WARP)
            out[DEFLATE_STORED + i] = (uint8_t)text[i];
    }
}

#endif
