/* A stretch of a compressed stream that one thread decodes, without knowing what comes before it.
 *
 * The input is cut into cells. A section runs from the first start that can be found in its cell to
 * the first one past the cell. A start is only a guess until the section before has ended on it. */
#ifndef SEINE_IO_SECTION_H
#define SEINE_IO_SECTION_H

#include "src/io/codecs/codec.h"
#include "src/io/file.h"

enum {
    SEINE_SECTION_OVERRUN = 8 << 20,    /* the most input that it takes past its cell */
    SEINE_SECTION_MOST_BYTES = 40 << 20 /* of its text, or of what stands for that */
};

/* The start of a member, or of a deflate block inside one. */
typedef struct {
    uint64_t bit;
    bool in_member;
} seine_stream_place;

/* A regular file, or else a ring that holds a pipe's bytes at their offsets modulo its size. */
typedef struct {
    const seine_input *input;
    char *ring;
    size_t ring_bytes;
} seine_section_input;

void seine_ring_copy(const seine_section_input *from, uint64_t offset, size_t size, char *to);

typedef struct {
    const seine_section_input *from;
    uint64_t cell_begin, cell_end, input_end;
    bool knows_start; /* which then lies in the cell's first byte */

    seine_stream_place start, end; /* the same if nothing could be decoded */
    seine_buffer input;            /* from `cell_begin` on */
    seine_buffer text;
    void *codec_state;
} seine_section;

/* Adds up to `size` bytes to the input, and SEINE_INFLATE_SLACK zeros that do not count. False if
 * there are no more to be had, for whatever reason. */
bool seine_section_load(seine_section *section, size_t size);

/* Decodes the whole members of any codec. */
void seine_section_decode_members(seine_section *section, const seine_codec *codec);

#endif
