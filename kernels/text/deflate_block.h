/* What the stages of deflate know of a BGZF block. Each is one warp's work. */
#ifndef SEINE_TEXT_DEFLATE_BLOCK_H
#define SEINE_TEXT_DEFLATE_BLOCK_H

#include "kernels/backend/deflate.h"
#include "kernels/text/crc32.h"
#include "kernels/text/launch.h"
#include "kernels/text/window.h"

/* A block's text is as long as bgzip makes it, so that it fits even when it is stored. */
enum { DEFLATE_TEXT = 0xFF00, DEFLATE_HEADER = 18, DEFLATE_STORED = 5, DEFLATE_TRAILER = 8 };
enum { DEFLATE_MOST_ADDED = DEFLATE_HEADER + DEFLATE_STORED + DEFLATE_TRAILER };

/* A token is a literal, a length less 3, the end of the block, or a distance less 1. */
enum { TOKEN_LENGTH = 256, TOKEN_END = 512, TOKEN_DISTANCE = 0x8000, TOKENS_PER_LANE = 8 };

/* RFC 1951's symbols, with the distances' after the others. */
enum { DEFLATE_END = 256, DEFLATE_FIRST_DISTANCE = 286, DEFLATE_SYMBOLS = 316 };
enum { DEFLATE_MAX_DYNAMIC_HEADER = (17 + 19 * 3 + DEFLATE_SYMBOLS * 7) / 8 + 1 };

typedef struct __attribute__((aligned(16))) {
    uint16_t tokens[DEFLATE_TEXT + TOKENS_PER_LANE];
    uint32_t n_tokens, n_header_bits;
    uint32_t codes[DEFLATE_SYMBOLS];                    /* bits << 8 | how many */
    uint8_t dynamic_header[DEFLATE_MAX_DYNAMIC_HEADER]; /* which describes them */
} deflate_block;

/* A round is the part of a job that is worked on at once. */
typedef struct {
    seine_deflate_job job;
    uint32_t n_blocks;
    deflate_block *blocks;
    uint32_t *offsets; /* of each block, from the job's out_size so far */
    uint64_t *partial;
    seine_crc_tables *crc_tables;
} deflate_round;

SEINE_KERNEL_CODE const char *text_of_block(const deflate_round *round, uint32_t block) {
    return round->job.text + block * DEFLATE_TEXT;
}

SEINE_KERNEL_CODE uint32_t size_of_block(const deflate_round *round, uint32_t block) {
    return (uint32_t)seine_min(round->job.size - block * DEFLATE_TEXT, DEFLATE_TEXT);
}

typedef struct {
    uint32_t symbol, extra, n_extra_bits;
} deflate_symbol;

/* Lengths have four symbols to a doubling and distances two. No match here has 258 bytes, which
 * would be the exception. */
SEINE_KERNEL_CODE deflate_symbol symbol_of_token(uint32_t token) {
    bool is_distance = token >= TOKEN_DISTANCE;
    uint32_t value = token - (is_distance ? TOKEN_DISTANCE : TOKEN_LENGTH);
    uint32_t fine = is_distance ? 1 : 2, n = seine_highest_bit(value | 1U << fine) - fine;
    deflate_symbol made = {.symbol = (is_distance ? DEFLATE_FIRST_DISTANCE : DEFLATE_END + 1) +
                                     (n << fine) + (value >> n),
                           .extra = value & ((1U << n) - 1),
                           .n_extra_bits = n};
    if (token < TOKEN_LENGTH || token == TOKEN_END) {
        made.symbol = seine_lesser(token, DEFLATE_END);
        made.extra = made.n_extra_bits = 0;
    }
    return made;
}

SEINE_INLINE uint32_t token_in(seine_text_window window, unsigned i) {
    return window.words[i / 2] >> i % 2 * 16 & 0xFFFF;
}

#endif
