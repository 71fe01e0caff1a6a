/* One file, as framed chunks in order. All but the functions that say so need the pipeline's lock.
 *
 * Its text source fills chunks. Unless they come with their rows, one task at a time frames them.
 * `queue` has the chunks in the file's order, whatever their state. */
#ifndef SEINE_STAGES_READER_H
#define SEINE_STAGES_READER_H

#include "src/stages/batch.h"
#include "src/stages/text_source.h"

/* Where in a file its reading goes on. */
typedef struct {
    seine_point point;
    uint64_t n_lines, n_records;
} seine_bookmark;

/* This rank takes `run` ranges in a row out of every `stride`. */
typedef struct {
    uint64_t first, run, stride;
} seine_range_share;

typedef struct {
    seine_framing framing;
    seine_chunk_pool *pool; /* the host's */
    const seine_simd *simd;
    seine_statistics *statistics;
    seine_stop stop;
    seine_wake wake;
} seine_reading;

typedef struct seine_reader {
    seine_text_source source;
    seine_framer framer;
    seine_chunk_pool *pool; /* of the source's route */

    bool is_shared; /* other ranks read some of the ranges */
    seine_range_share share;
    uint64_t n_ranges_begun;

    seine_chunk_queue queue;
    unsigned max_queued, n_tasks, n_reads;
    bool has_read_all, has_framed_all;
    bool discarding;      /* the queue, once no task has a chunk of it */
    seine_bookmark taken; /* past the chunks that have been taken */
    uint64_t n_skipped_bytes, n_skipped_records;
} seine_reader;

static inline bool seine_reader_has_ranges(const seine_reader *reader) {
    return reader->source.ops->in_ranges;
}

/* Both without the lock. Opens a file or sequences on the host's route, or else a bundle, which
 * must move to the device's. Does not wait for a pipe. */
SEINE_MUST_CHECK seine_status seine_reader_open(seine_reader **reader, const seine_source *from,
                                                unsigned mate, const seine_reading *reading,
                                                seine_error *err);
/* Reads the head of a regular file, unless it is known. Damage there leaves it unknown. */
SEINE_MUST_CHECK seine_status seine_reader_read_head(seine_reader *reader, seine_error *err);
/* Accepts null. */
void seine_reader_close(seine_reader *reader);

bool seine_reader_offer(seine_reader *reader, seine_task_kind kind, seine_task *task);
/* Without the lock. */
SEINE_MUST_CHECK seine_status seine_reader_run(seine_reader *reader, seine_task *task);
void seine_reader_finish(seine_reader *reader, const seine_task *task);

/* The next chunk, if it is framed, numbered and now the caller's. */
seine_text_chunk *seine_reader_take(seine_reader *reader);
/* Gives up the ranges, and reads on in order from `at`, without its first n_skipped records. */
void seine_reader_resume(seine_reader *reader, seine_bookmark at, uint64_t n_skipped);

#endif
