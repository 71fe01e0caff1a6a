/* One feed on its way through the pipeline: its sources in turn, and its batches in order. */
#ifndef SEINE_PIPELINE_FEED_STATE_H
#define SEINE_PIPELINE_FEED_STATE_H

#include "src/pipeline/file_split.h"
#include "src/pipeline/range_split.h"

/* What the feed's next FEED_STEP task will do. */
typedef enum {
    SEINE_FEED_OPENS,
    SEINE_FEED_OPENS_SOURCE,
    SEINE_FEED_TAKES_DEVICE,  /* once it has a decode slot for each file */
    SEINE_FEED_CHECKS_SOURCE, /* once its heads are known */
    SEINE_FEED_ENDS_SOURCE,   /* once its batches are cut */
    SEINE_FEED_CLOSES,        /* once nothing of it runs or waits to be written */
    SEINE_FEED_IS_CLOSED
} seine_feed_step;

enum { SEINE_MOST_SOURCES_AHEAD = 16 };

/* Starts zeroed but for the first fields and the feed's number. Must not move. */
typedef struct {
    seine_pools *pools;
    seine_stop stop;    /* the whole pipeline's */
    unsigned n_threads; /* its share, which sizes its queues */
    unsigned all_threads;
    seine_feed feed;

    /* A FEED_STEP or SYNC task has these to itself. */
    seine_feed_step next_step;
    size_t n_sources_done;
    uint64_t fragments_before_source;
    seine_route_pool *route_pool; /* of the source's route */
    seine_batcher batcher;
    /* The small sources that follow, which spare threads read on the host's route meanwhile. */
    seine_batcher ahead[SEINE_MOST_SOURCES_AHEAD];
    unsigned n_ahead;
    seine_range_split range_split;
    seine_file_split file_split;

    /* The rest belongs to the pipeline's lock. */
    seine_feed_step step, running_step;
    bool in_step, is_range_split;
    seine_batch_queue batches;
    seine_decode_slot *decode_slots[2];
    uint64_t slots, slots_being_written;
    unsigned n_tasks;
    uint64_t open_bytes, others_bytes; /* the sizes of the files that it and other feeds read */

    /* A failure to read waits behind the batches before it, one of which may fail too. */
    seine_status status;
    seine_error err;
    _Atomic bool has_failed;
    bool cancelled; /* nothing more is written */
} seine_feed_state;

static inline bool seine_feed_is_shared(const seine_feed_state *state) {
    const seine_consumer *consumer = state->pools->consumer;
    return consumer->over_ranks && seine_has_peers(consumer->context);
}

/* The step that follows once n_sources_done has moved on. */
static inline seine_feed_step seine_feed_next_source(const seine_feed_state *state) {
    return state->n_sources_done < state->feed.n_sources || state->file_split.end
               ? SEINE_FEED_OPENS_SOURCE
               : SEINE_FEED_CLOSES;
}

/* ---- schedule.c ---- */

/* Without `may_compute`, offers only a task that waits. */
bool seine_schedule_offer(seine_feed_state *state, bool may_compute, seine_task *task);
void seine_schedule_run(seine_feed_state *state, seine_task *task);
void seine_schedule_finish(seine_feed_state *state, seine_task *task);

/* ---- feed_step.c ---- */

/* Does what `running_step` says, and sets `next_step`. */
SEINE_MUST_CHECK seine_status seine_feed_step_run(seine_feed_state *state, seine_worker *worker,
                                                  seine_error *err);

/* ---- source.c ---- */

/* Opens source `number` into a batcher, on the host's route. */
SEINE_MUST_CHECK seine_status seine_source_open(seine_feed_state *state, size_t number,
                                                seine_batcher *batcher, seine_error *err);
/* Opens the state's next source, and sets the step that follows by the route that suits it. */
SEINE_MUST_CHECK seine_status seine_source_open_next(seine_feed_state *state, seine_error *err);
/* Moves the open source to the device's route. The state must hold its decode slots. */
SEINE_MUST_CHECK seine_status seine_source_take_device(seine_feed_state *state, bool in_ranges,
                                                       seine_error *err);
/* Shows the consumer a source whose heads are known. */
SEINE_MUST_CHECK seine_status seine_source_check(seine_feed_state *state, size_t number,
                                                 const seine_batcher *batcher, seine_error *err);

/* ---- sharing.c ---- */

/* Sets the state's `next_step`, and opens its source if this rank has a part in it. */
SEINE_MUST_CHECK seine_status seine_all_open_source(seine_feed_state *state, seine_error *err);
/* A feed's last collective, which a rank that has failed calls too. */
SEINE_MUST_CHECK seine_status seine_all_end_feed(seine_feed_state *state, seine_status status,
                                                 seine_error *err);

#endif
