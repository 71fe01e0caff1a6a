/* What a command tells the pipeline. Its functions are called from the pipeline's threads. */
#ifndef SEINE_PIPELINE_CONSUMER_H
#define SEINE_PIPELINE_CONSUMER_H

#include "src/runtime/context.h"
#include "src/stages/framer.h"
#include "src/stages/results.h"

/* A source as its first records show it. */
typedef struct {
    const seine_source *source;
    const char *names[2];       /* as messages give them */
    const seine_head *heads[2]; /* the second is null for one file */
    bool paired;
} seine_source_view;

typedef struct {
    seine_context *context;
    void *user;
    seine_framing framing; /* its layout is for sources of one file */
    size_t n_feeds;
    /* Feeds that may be open. 0 means exactly one; any other number is raised to what the device
     * plan has room for. */
    unsigned most_at_once;
    unsigned n_threads; /* 0 for all of the rank's */
    bool host_only;     /* `work` needs all of a batch's text or k-mers on the host */
    /* Every rank runs the one feed, each its own part of it where the files can be split. Only
     * rank 0 is sure to see `check` for every source. */
    bool over_ranks;
    bool numbers_fragments;  /* it needs fragments_before, which rules out a file split */
    uint32_t most_fragments; /* in a batch; 0 for any number */
    size_t feed_bytes, worker_bytes, batch_bytes; /* zeroed, as their `own` */

    /* Sets the feed's sources and outputs. */
    seine_status (*open)(void *user, seine_feed *, seine_error *);
    /* Before a source's first batch. May be null. */
    seine_status (*check)(void *user, seine_feed *, const seine_source_view *, seine_error *);
    /* In any order and several at once, except that a part of a read waits until all before it is
     * written, unless the framing has independent_parts. It must not leave work queued on the
     * worker's stream. */
    seine_status (*work)(void *user, seine_worker *, seine_batch *, seine_error *);
    /* In input order, one batch of a feed at a time, for feeds with no outputs. May be null. */
    seine_status (*collect)(void *user, seine_batch *, seine_error *);
    /* After `open`, whatever came of it, with the feed's first failure in input order. A failure
     * that it returns stops the other feeds. May be null. */
    seine_status (*close)(void *user, seine_feed *, seine_status, seine_error *);
    /* Workers and batches are reused for the whole run. These free what their `own` holds, and may
     * be null. */
    void (*free_worker)(void *user, void *own);
    void (*free_batch)(void *own);
} seine_consumer;

#endif
