/* One step of the pipeline, which any thread of its pool may take. A task is offered and finished
 * with the pipeline's lock held, and runs without it. */
#ifndef SEINE_STAGES_TASK_H
#define SEINE_STAGES_TASK_H

#include "src/stages/worker.h"

typedef enum {
    SEINE_FETCH,     /* compressed bytes, to the device */
    SEINE_SECTION,   /* a stretch of a stream, ahead of its DECODE task */
    SEINE_DECODE,    /* a stream's next chunk, whose text may be left pending */
    SEINE_FILL,      /* such pending text */
    SEINE_FRAME,     /* a file's next record table */
    SEINE_RANGE,     /* a chunk, text and table, from anywhere in a file */
    SEINE_WORK,      /* a batch, by the consumer */
    SEINE_WRITE,     /* a batch's results */
    SEINE_FEED_STEP, /* a feed's next source, or its end */
    SEINE_SYNC       /* the other ranks */
} seine_task_kind;

typedef struct {
    seine_task_kind kind;
    /* It mostly waits for a pipe, a device or a rank, so it is not among the n_threads. */
    bool waits;
    struct seine_reader *reader;
    uint64_t slots; /* a bit for each output to write */
    seine_text_chunk *chunk;
    seine_queued_section *section;
    const struct seine_text_source_ops *source; /* a reader may change its own meanwhile */
    seine_batch *batch;
    seine_worker *worker;
    seine_status status;
    seine_error err;
} seine_task;

#endif
