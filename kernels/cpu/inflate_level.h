/* Inflating on the host from the middle of a gzip stream, where the text before is not yet known.
 * Each byte of text is first a 16-bit symbol: the byte, or 256 plus a place in that window. */
#ifndef SEINE_CPU_INFLATE_LEVEL_H
#define SEINE_CPU_INFLATE_LEVEL_H

#include "kernels/backend/inflate.h"

enum {
    SEINE_N_SYMBOLS = 256 + SEINE_WINDOW,
    SEINE_SYMBOL_SLACK = 1024 /* symbols past `end` that are read or written, and ignored */
};

typedef struct {
    const uint32_t *input; /* with SEINE_INFLATE_SLACK bytes after end_bit */
    uint32_t bit, end_bit;
    uint16_t *next, *end;   /* a whole window of symbols lies before `next` */
    const uint16_t *lowest; /* falls to the first symbol that a match copies */
} seine_symbol_cursor;

typedef enum {
    SEINE_BLOCK_ENDED,
    SEINE_BLOCK_LACKS_ROOM,
    SEINE_BLOCK_FAILED /* it is invalid, or passes `end_bit` */
} seine_block_outcome;

typedef struct seine_inflate_level {
    /* The first place before `end_bit` where a member or a block seems to start, if there is one.
     */
    seine_gzip_place (*find_start)(const uint32_t *input, uint32_t end_bit);
    /* Moves past one deflate block. */
    seine_block_outcome (*decode_block)(seine_symbol_cursor *);
    /* `bytes` has the byte for each symbol. `to` may be where the symbols begin, or lie before. */
    void (*resolve)(const uint16_t *symbols, size_t count, const uint8_t *bytes, uint8_t *to);
} seine_inflate_level;

#endif
