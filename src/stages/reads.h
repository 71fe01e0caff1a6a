/* Cuts one or two read files into tiles of whole records, in step. The cuts depend on the text
 * alone, so output that is compressed by tile is the same bytes however the work is spread. */
#ifndef SEINE_STAGES_READS_H
#define SEINE_STAGES_READS_H

#include "src/stages/parser.h"

/* A longer record is not held in memory. Alone it is streamed; as a mate it is refused. */
enum { SEINE_MAX_HELD_RECORD = 8 << 20 };

typedef struct seine_read_cutter seine_read_cutter;

typedef struct {
    const seine_simd *simd;
    const char *paths[2]; /* the second is null unless mates come in two files */
    bool interleaved;
    size_t tile_bytes;
    unsigned n_tiles_held, max_threads;
    seine_stop stop;
    _Atomic uint64_t *bytes_read;
} seine_reads_options;

typedef struct {
    seine_text text[2];
    uint64_t first_unit, n_units; /* reads or pairs */
    uint64_t ends[2];
    bool streamed; /* no text: the next record is for seine_reads_stream */
} seine_reads_tile;

SEINE_MUST_CHECK seine_status seine_reads_open(const seine_reads_options *options,
                                               seine_read_cutter **reads, seine_error *err);
void seine_reads_close(seine_read_cutter *reads);

/* The input has ended when a tile has no units and is not streamed. */
SEINE_MUST_CHECK seine_status seine_reads_next(seine_read_cutter *reads, seine_reads_tile *tile,
                                               seine_error *err);
/* In the order of the tiles, from any thread. */
void seine_reads_release(seine_read_cutter *reads, const uint64_t ends[2]);

/* Feeds the next record to the caller's parser, and its text to on_text, with the offset that the
 * parser gives it. Earlier tiles must have been released. `found` is false if only blank lines
 * were left. */
typedef seine_status (*seine_text_sink)(void *user, uint64_t offset, seine_text text,
                                        seine_error *);
SEINE_MUST_CHECK seine_status seine_reads_stream(seine_read_cutter *reads, seine_parser *parser,
                                                 seine_text_sink on_text, void *user, bool *found,
                                                 seine_error *err);

#endif
