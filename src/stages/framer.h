/* From text to record table, a chunk after another. What a chunk leaves unfinished is carried to
 * the next: the record whole, or if it is too long, only its last letters. */
#ifndef SEINE_STAGES_FRAMER_H
#define SEINE_STAGES_FRAMER_H

#include "src/stages/chunk.h"
#include "src/stages/head.h"

/* A longer read comes in parts, or as a mate is refused. */
enum { SEINE_MAX_HELD_RECORD = 8 << 20 };

typedef enum { SEINE_SINGLE, SEINE_INTERLEAVED, SEINE_AS_IT_LOOKS, SEINE_ONE_MATE } seine_layout;

typedef struct {
    /* References skip an alignment's gaps, and are not held. */
    bool references, allow_bare_lines;
    bool bare_mate_names; /* BAM's mates get no /1 and /2 */
    seine_layout layout;
    unsigned symbol_bits;
    unsigned overlap; /* symbols that a part repeats: k - 1 puts each k-mer in exactly one */
} seine_framing;

enum { SEINE_MAX_REPEATED_LETTERS = 128 };

/* Starts zeroed. */
typedef struct {
    seine_framing how;
    size_t hold_bytes;
    seine_parser parser;
    seine_head head;
    bool has_head;

    /* The text to put before the next chunk. The parser goes on at `n_parsed` of it. */
    seine_buffer carry;
    size_t n_parsed;
    bool has_odd_mate; /* the carry starts with this first mate, whose second has not ended */
    seine_record odd_mate;

    bool in_parts; /* the parser's record; the carry then has its last letters */
    uint64_t letters_given;

    seine_buffer rows; /* from the parser, on their way to a chunk */

    struct {
        seine_buffer bytes, text; /* what is yet to be framed, and what it is spelled as */
        bool follows_flags, is_past_header;
    } bam;
} seine_framer;

void seine_framer_start(seine_framer *framer, const seine_framing *how, const seine_simd *simd,
                        const char *name, size_t chunk_bytes);
void seine_framer_free(seine_framer *framer);

/* Looks at a file's first text, and settles the layout. False if that takes more text. */
bool seine_framer_take_head(seine_framer *framer, seine_text text, bool last);
/* Gives a decoded chunk its rows. A failure comes after the rows before it. */
SEINE_MUST_CHECK seine_status seine_framer_frame(seine_framer *framer, seine_text_chunk *chunk,
                                                 seine_port *port, seine_error *err);

#define seine_mate_too_long(err, name, number)                                           \
    seine_fail(err, "%s: record %llu: a mate is longer than the limit of 8.0 MiB", name, \
               (unsigned long long)(number))

#endif
