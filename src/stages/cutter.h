/* Cutting the framed chunks of a source into batches, its mates in step. No text moves: a batch is
 * a run of rows from one chunk of each file. Needs the pipeline's lock, but where it says not. */
#ifndef SEINE_STAGES_CUTTER_H
#define SEINE_STAGES_CUTTER_H

#include "src/stages/reader.h"

typedef struct {
    seine_reader *readers[2]; /* the second is null for one file */
    seine_chunk_queue ready[2];
} seine_cutter;

typedef enum {
    SEINE_CUT_WAITS, /* for a chunk */
    SEINE_CUT_UNITS,
    SEINE_CUT_PART,
    SEINE_CUT_ENDS /* with a failure, or without */
} seine_cut;

static inline unsigned seine_cutter_files(const seine_cutter *cutter) {
    return !cutter->readers[0] ? 0 : cutter->readers[1] ? 2 : 1;
}

static inline bool seine_cutter_is_interleaved(const seine_cutter *cutter) {
    return cutter->readers[0]->framer.how.layout == SEINE_INTERLEAVED;
}

/* What comes next. */
seine_cut seine_cutter_peek(seine_cutter *cutter);
/* After a peek at units or a part: sets the batch's units, part, chunks and place in its source. */
void seine_cutter_cut(seine_cutter *cutter, uint32_t most_units, seine_batch *batch);
/* After a peek at the end, without the lock: what went wrong, if anything. */
SEINE_MUST_CHECK seine_status seine_cutter_check_end(const seine_cutter *cutter, seine_port *port,
                                                     seine_error *err);
/* Closes the readers, on which no task may be running. */
void seine_cutter_close(seine_cutter *cutter);

#endif
