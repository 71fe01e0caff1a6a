/* BGZF, which is gzip in blocks that give their own size (SAMv1, section 4.1). */
#ifndef SEINE_IO_BGZF_H
#define SEINE_IO_BGZF_H

#include "src/io/codecs/codec.h"

enum { SEINE_BGZF_HEADER = 18, SEINE_BGZF_EMPTY = 28, SEINE_BGZF_MAX = 65536 };
/* Text per block. As bgzip, so that a block that does not shrink still fits. */
enum { SEINE_BGZF_TEXT = 0xFF00 };

/* Also the header of every block, but for the size in bytes 16 and 17. */
extern const char seine_bgzf_end_block[SEINE_BGZF_EMPTY];

/* The size of the BGZF block that starts here; 0 if none does. */
size_t seine_bgzf_size(const char *bytes, size_t size);

/* A block's trailer says how much text it holds. */
static inline uint32_t seine_bgzf_text_size(const char *block, size_t block_size) {
    uint32_t text_size;
    memcpy(&text_size, block + block_size - sizeof text_size, sizeof text_size);
    return text_size;
}

#endif
