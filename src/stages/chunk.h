/* A piece of one file's text, with the table of the records in it. */
#ifndef SEINE_STAGES_CHUNK_H
#define SEINE_STAGES_CHUNK_H

#include "src/io/decoder.h"
#include "src/stages/route.h"

/* A record that is too long to hold comes in parts, each a row of its chunk. A later part's row has
 * an empty header, unless the framing has independent_parts, and its letters start with the last of
 * those before it. */
typedef struct {
    bool is_first, is_last;
    uint64_t letters_before; /* in the record, before the row's first */
    uint32_t n_repeated;     /* of the row's letters */
    uint32_t text_begin, text_end;
    uint64_t record_bytes; /* in the last part: how much of all the parts' text is the record's */
} seine_part;

/* A place in the text of a plain or BGZF file: `skip` bytes past what starts at byte `offset`. */
typedef struct {
    uint64_t offset, skip;
} seine_point;

typedef enum {
    SEINE_CHUNK_BUSY,    /* a task has it */
    SEINE_CHUNK_PENDING, /* its `job` is yet to be done */
    SEINE_CHUNK_DECODED,
    SEINE_CHUNK_FRAMED
} seine_chunk_state;

typedef struct seine_chunk_pool seine_chunk_pool;

typedef struct seine_text_chunk {
    seine_chunk_pool *pool;
    seine_memory text, records;
    seine_decode_job job;
    /* The most text ever carried into this chunk. Room for as much is left before decoding, since
     * making it later would fall to the one thread that frames. */
    uint32_t longest_carry;

    /* Offsets into `text`: what the last chunk left over, and then what was decoded for this. */
    uint32_t begin, fresh, end;
    uint32_t n_records;
    bool continued, unfinished; /* the first row, and the last, is a part */
    seine_part first_part, last_part;
    bool is_last, lacked_end_block;
    /* What went wrong after the last row. */
    seine_status status;
    seine_error err;

    /* Of a range, which is read without knowing what comes before it. */
    uint64_t range, n_lines;
    seine_point from, to;
    bool is_bgzf;

    /* These belong to the pipeline's lock. */
    seine_chunk_state state;
    uint64_t records_before; /* in its file */
    uint32_t n_cut;          /* rows that have gone into batches */
    unsigned n_holders;
    struct seine_text_chunk *next;
} seine_text_chunk;

typedef struct {
    seine_text_chunk *first, *last;
    unsigned count;
} seine_chunk_queue;

void seine_chunks_push(seine_chunk_queue *queue, seine_text_chunk *chunk);
seine_text_chunk *seine_chunks_pop(seine_chunk_queue *queue);

/* A route's chunks that are not in use. The one used last goes out first: it may be in cache. */
struct seine_chunk_pool {
    const seine_text_route *route;
    seine_text_chunk *spare;
};

/* An empty, busy chunk with one holder; null when out of memory. */
seine_text_chunk *seine_chunk_take(seine_chunk_pool *pool);
/* Accepts null. */
void seine_chunk_release(seine_text_chunk *chunk);
void seine_chunks_release(seine_chunk_queue *queue);
void seine_chunk_pool_free(seine_chunk_pool *pool);

static inline seine_record seine_row_moved(seine_record row, uint32_t by) {
    row.begin += by, row.header_end += by, row.end += by;
    row.letters_begin += by, row.letters_end += by;
    return row;
}

static inline char *seine_chunk_text(const seine_text_chunk *chunk) { return chunk->text.at; }
static inline seine_record *seine_chunk_rows(const seine_text_chunk *chunk) {
    return chunk->records.at;
}

/* Makes room before `begin` and after `end`, which may move the text and change its offsets. */
SEINE_MUST_CHECK seine_status seine_chunk_make_room(seine_text_chunk *chunk,
                                                    seine_stream_context *stream_context,
                                                    size_t before, size_t after, seine_error *err);
SEINE_MUST_CHECK seine_status seine_chunk_room_for_rows(seine_text_chunk *chunk,
                                                        seine_stream_context *stream_context,
                                                        size_t n_more, seine_error *err);
/* Moves rows from the host to the end of the chunk's table. */
SEINE_MUST_CHECK seine_status seine_chunk_add_rows(seine_text_chunk *chunk,
                                                   seine_stream_context *stream_context,
                                                   seine_buffer *rows, seine_error *err);
/* Runs the frame kernel from the job's `begin` on. Its rows follow the chunk's, uncounted. */
SEINE_MUST_CHECK seine_status seine_chunk_frame(seine_text_chunk *chunk,
                                                seine_stream_context *stream_context,
                                                seine_frame_job *job, seine_framed *framed,
                                                seine_error *err);

#endif
