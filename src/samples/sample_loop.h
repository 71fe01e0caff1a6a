/* The loop over the samples of a command that gives each its own outputs. One sample is read by all
 * ranks together. Several are dealt over the ranks, and each is committed when it is finished. */
#ifndef SEINE_SAMPLES_SAMPLE_LOOP_H
#define SEINE_SAMPLES_SAMPLE_LOOP_H

#include "src/runtime/report.h"
#include "src/samples/sheet_outputs.h"

/* What the command does itself. `number` is a sample's position among all of them. */
typedef struct {
    /* Collective. A failure here is no sample's fault. */
    seine_status (*all_load)(void *user, seine_error *);
    /* Collective. Runs n_pending feeds, over the ranks if `shared` is set, and calls
     * seine_sample_loop_open and seine_sample_loop_close for each. It leaves the counts of all
     * of them on rank 0. */
    seine_status (*all_read)(void *user, seine_error *);
    /* May be null. Writes the outputs that are made from a whole sample's counts. */
    seine_status (*write_reports)(void *user, size_t number, seine_outputs *, seine_error *);

    /* The rest are for sheets. Counts are packed as an array of uint64_t, for a sample's record. */
    json_t *(*summarise)(void *user, size_t number);
    void (*pack_counts)(void *user, size_t number, seine_buffer *packed);
    bool (*unpack_counts)(void *user, size_t number, const seine_buffer *packed);
    /* On rank 0, also after some samples have failed. */
    seine_status (*write_totals)(void *user, seine_error *);
} seine_sample_ops;

typedef struct seine_open_sample seine_open_sample;

/* Starts zeroed but for the fields up to `resumes`, and must not move. */
typedef struct {
    const seine_sample_ops *ops;
    void *user;
    seine_sheet_outputs sheet; /* also without a sheet; its outputs are those of the whole run */
    seine_phase phase;
    uint64_t settings; /* for seine_sample_fingerprint */
    bool resumes;

    seine_assignment *pending; /* the samples to do; once dealt, this rank's, largest first */
    size_t n_pending;
    seine_outputs *shared;    /* while all ranks work on one sample, its outputs */
    seine_open_sample **open; /* for each sample, while this rank alone works on it */
    uint64_t *has_failed;     /* for each sample */
    bool is_loaded;           /* from then on, bad input is a sample's fault */
    bool has_bad_samples;     /* set on all ranks once the others are finished */
} seine_sample_loop;

/* Leaves the outputs of the whole run open, for seine_all_conclude. Without a sheet, they include
 * the sample's. */
SEINE_MUST_CHECK seine_status seine_all_loop_over_samples(seine_sample_loop *loop,
                                                          seine_error *err);
void seine_sample_loop_free(seine_sample_loop *loop);

static inline size_t seine_sample_of_feed(const seine_sample_loop *loop, const seine_feed *feed) {
    return loop->pending[loop->shared ? 0 : feed->number].item;
}

/* For a consumer's `most_at_once`, where each sample has about that many descriptors open. */
unsigned seine_samples_at_once(const seine_sample_loop *loop, unsigned n_descriptors);
/* For a consumer's `open`: sets all of the feed but n_outputs. */
SEINE_MUST_CHECK seine_status seine_sample_loop_open(seine_sample_loop *loop, seine_feed *feed,
                                                     seine_error *err);
/* For a consumer's `close`, once the sample's counts are stored. */
SEINE_MUST_CHECK seine_status seine_sample_loop_close(seine_sample_loop *loop,
                                                      const seine_feed *feed, seine_status status,
                                                      seine_error *err);

#endif
