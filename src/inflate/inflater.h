/* Drives a backend's inflate over gzip that is in its memory. A survey measures chunks. Those that
 * join up make a trail, whose text is then produced in batches of any size. */
#ifndef SEINE_INFLATE_INFLATER_H
#define SEINE_INFLATE_INFLATER_H

#include "src/io/bgzf_run.h"
#include "src/runtime/memory.h"

/* What follows from the size of a span. */
typedef struct {
    uint32_t span_bytes;
    uint32_t chunk_bytes; /* the most in a chunk, and so in what is carried over to the next span */
    uint32_t cell_bytes, max_cells, max_members;
    uint32_t batch_bytes; /* of text */
    uint32_t least_segment, max_segments;
} seine_inflate_sizes;

seine_inflate_sizes seine_inflate_sizes_of(size_t span_bytes);
uint64_t seine_inflater_bytes(const seine_inflate_sizes *sizes);

/* The gzip member that the next text belongs to, so far. */
typedef struct {
    uint32_t crc;
    uint64_t size;
} seine_member_sums;

/* Starts zeroed but for the first three. */
typedef struct {
    seine_allocator *allocator;
    seine_stream *stream;
    seine_inflate_sizes sizes;

    seine_memory hints, symbols, maps;
    seine_mirror tables; /* of which the next are parts */
    seine_mirror cells, chunks, members, n_members, excerpts, bounds, parts, window, crc_tables;
    const uint32_t *input;
    uint32_t n_cells;
    uint32_t *first_member, *member_order; /* by cell; then by cell and ordinal */

    seine_buffer legs, stops; /* the trail: its chunks, and where its members end */
    uint64_t trail_text;
    size_t next_leg, next_stop;
    uint64_t produced; /* of the trail's text */
    seine_member_sums member;
    seine_bgzf_run run;
} seine_inflater;

/* A chunk on the trail. */
typedef struct {
    seine_gzip_place start;
    uint32_t end_byte, text_size;
    uint64_t text_begin;
} seine_trail_leg;

typedef enum { SEINE_STOP_MEMBER, SEINE_STOP_BGZF, SEINE_STOP_BYTES } seine_trail_stop_kind;

/* The end of a member, or of bytes that have no CRC. */
typedef struct {
    seine_trail_stop_kind kind;
    uint32_t begin_byte, end_byte; /* the first only of BGZF */
    uint32_t crc, size;
    uint64_t text_end;
} seine_trail_stop;

/* Allocates, unless that has been done. */
SEINE_MUST_CHECK seine_status seine_inflater_reserve(seine_inflater *inflater, seine_error *err);
void seine_inflater_free(seine_inflater *inflater);

/* `input` is aligned to 4 bytes. */
void seine_inflater_begin(seine_inflater *inflater, const void *input);
/* Each file of the input starts in a cell of its own, in order. */
void seine_inflater_add_file(seine_inflater *inflater, seine_gzip_place start, uint32_t end_byte,
                             seine_seeking seeking);
SEINE_MUST_CHECK seine_status seine_inflater_survey(seine_inflater *inflater, seine_error *err);

/* If not, chunks stop early, at no particular place. */
static inline bool seine_inflater_listed_all(const seine_inflater *inflater) {
    return *(const uint32_t *)inflater->n_members.host <= inflater->sizes.max_members;
}

typedef struct {
    seine_gzip_place place;
    bool starved;
    uint32_t n_chunks;
    uint64_t text_size;
} seine_trail_end;

void seine_inflater_clear_trail(seine_inflater *inflater);
/* How far a file's chunks join up. With `add`, they are put on the trail. */
seine_trail_end seine_inflater_follow(seine_inflater *inflater, seine_gzip_place start, bool add);
/* Puts bytes of the input on the trail as they are. */
void seine_inflater_add_bytes(seine_inflater *inflater, uint32_t from, uint32_t size);

static inline bool seine_inflater_has_more(const seine_inflater *inflater) {
    return inflater->produced < inflater->trail_text ||
           inflater->next_stop < SEINE_COUNT(seine_trail_stop, inflater->stops);
}

/* Makes the trail's next text, in room for the rest of it or for a BGZF block, and waits. If a
 * member disagrees with its trailer, `*wrong` is that member, and the text ends with it, or before
 * it if it is BGZF. */
SEINE_MUST_CHECK seine_status seine_inflater_produce(seine_inflater *inflater, char *to,
                                                     size_t room, size_t *size,
                                                     const seine_trail_stop **wrong,
                                                     seine_error *err);
/* The current member, for the host to go on with. Valid until the inflater's next use. */
SEINE_MUST_CHECK seine_status seine_inflater_progress(seine_inflater *inflater,
                                                      seine_gzip_progress *progress,
                                                      seine_error *err);

#endif
