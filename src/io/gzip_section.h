/* A section of gzip. It is decoded to symbols, which become text once the section before it has
 * given them their window. Only `join` and `check` must take the sections in order. */
#ifndef SEINE_IO_GZIP_SECTION_H
#define SEINE_IO_GZIP_SECTION_H

#include "kernels/cpu/inflate_level.h"
#include "src/io/section.h"

/* What is known of a member's text up to some place. */
typedef struct {
    uint64_t member_bytes;
    uint8_t bytes[SEINE_N_SYMBOLS]; /* of each symbol, so the window is their end */
} seine_gzip_window;

typedef struct {
    seine_gzip_window before;     /* set by the caller if the start is known, and else by `join` */
    size_t n_symbols;             /* in the section's `text`, after a window of them */
    size_t reach;                 /* how much text before the start they refer to */
    seine_buffer trailers;        /* of the members that end in it */
    size_t last_member;           /* where the text after the last of them begins */
    uint32_t first_crc, last_crc; /* of the text up to the first trailer, and after the last */
    bool has_wrong_trailer;       /* after the first */
} seine_gzip_symbols;

void seine_gzip_window_start(seine_gzip_window *window);

/* Takes no section that is mostly stored or fixed blocks: others could not find their starts. */
void seine_gzip_section_decode(seine_section *section, seine_gzip_symbols *symbols,
                               const seine_inflate_level *level);
/* Moves the window past the section. False if that refers to text before its member. */
bool seine_gzip_section_join(const seine_section *section, seine_gzip_symbols *symbols,
                             const seine_inflate_level *level, seine_gzip_window *window);
void seine_gzip_section_resolve(seine_section *section, seine_gzip_symbols *symbols,
                                const seine_inflate_level *level);
/* Moves the member's CRC past the section, unless a trailer disagrees. */
bool seine_gzip_section_check(const seine_gzip_symbols *symbols, uint32_t *crc);

#endif
