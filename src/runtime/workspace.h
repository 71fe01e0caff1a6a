/* A worker's stream and buffers: one slot of the fixed ring that batches pass through. */
#ifndef SEINE_RUNTIME_WORKSPACE_H
#define SEINE_RUNTIME_WORKSPACE_H

#include "src/runtime/memory.h"
#include "src/stages/packer.h"

struct seine_lane {
    seine_context *context;
    seine_stream *stream;
    /* The batch and its result planes, laid out for its size so that one copy uploads it. */
    seine_mirror batch;
    uint64_t *words, *starts, *hits, *doubtful; /* on the host */
    uint64_t n_words, n_symbols;
    unsigned symbol_bits;
    seine_mirror extra; /* whatever else a kernel takes or gives */
};

/* The lane of thread `worker`, or its second one at `worker` + n_threads, ready for batches of that
 * alphabet. */
SEINE_MUST_CHECK seine_status seine_lane_get(seine_context *context, unsigned worker,
                                             unsigned symbol_bits, seine_lane **lane,
                                             seine_error *err);
void seine_lane_destroy(seine_lane *lane);

/* Sets the pointers for a batch of that many symbols. */
void seine_lane_lay_out(seine_lane *lane, uint64_t n_symbols);
/* For a packer that puts its words straight into the lane. `k` is the longest in use. */
seine_packer_options seine_lane_packing(const seine_lane *lane, unsigned k, uint32_t max_pieces,
                                        seine_status (*on_batch)(void *, const seine_batch *,
                                                                 seine_error *),
                                        void *user);
/* Lays out such a packer's batch, and marks the starts of k-mers. */
void seine_lane_take(seine_lane *lane, const seine_batch *batch, unsigned k);
void seine_lane_upload(seine_lane *lane, seine_route route);
/* Queues the download of `hits`, and waits. */
SEINE_MUST_CHECK seine_status seine_lane_fetch_hits(seine_lane *lane, seine_error *err);

static inline seine_kmers seine_lane_host_kmers(const seine_lane *lane) {
    return (seine_kmers){lane->words, lane->starts, lane->n_words, lane->n_symbols};
}

/* The k-mers on the device that start where `plane`, one of the lane's, says. */
static inline seine_kmers seine_lane_kmers(const seine_lane *lane, const uint64_t *plane) {
    return (seine_kmers){seine_on_device(&lane->batch, lane->words),
                         seine_on_device(&lane->batch, plane), lane->n_words, lane->n_symbols};
}

#endif
