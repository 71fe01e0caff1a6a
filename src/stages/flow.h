/* One feed on its way through the pipeline: its sources in turn, and its batches in order. */
#ifndef SEINE_STAGES_FLOW_H
#define SEINE_STAGES_FLOW_H

#include "src/stages/spread.h"

/* What the feed's next ADVANCE task will do. */
typedef enum {
    SEINE_FEED_OPENS,
    SEINE_FEED_OPENS_SOURCE,
    SEINE_FEED_CHECKS_SOURCE, /* once its heads are known */
    SEINE_FEED_ENDS_SOURCE,   /* once its batches are cut */
    SEINE_FEED_CLOSES,        /* once nothing of it runs or waits to be written */
    SEINE_FEED_IS_CLOSED
} seine_feed_step;

/* Starts zeroed but for the first fields and the feed's number. Must not move. */
typedef struct {
    seine_supplies *supplies;
    seine_stop stop;    /* the whole pipeline's */
    unsigned n_threads; /* its share, which sizes its queues */
    seine_feed feed;

    /* An ADVANCE or MEET task has these to itself. */
    seine_feed_step next_step;
    size_t n_sources_done;
    uint64_t units_before_source;
    seine_stock *stock; /* of the source's route */
    seine_cutter cutter;
    seine_spread spread;

    /* The rest belongs to the pipeline's lock. */
    seine_feed_step step, running_step;
    bool advancing, is_spread;
    seine_batch_queue batches;
    uint64_t slots, slots_being_written;
    unsigned n_tasks;

    /* A failure to read waits behind the batches before it, one of which may fail too. */
    seine_status status;
    seine_error err;
    _Atomic bool has_failed;
    bool cancelled; /* nothing more is written */
} seine_feed_flow;

/* Does what `running_step` says, and sets `next_step`. */
SEINE_MUST_CHECK seine_status seine_feed_advance(seine_feed_flow *flow, seine_worker *worker,
                                                 seine_error *err);
/* The step after a source. */
seine_feed_step seine_feed_end_source(seine_feed_flow *flow);

#endif
