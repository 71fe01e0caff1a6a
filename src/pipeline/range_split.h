/* One source over all ranks. In each round a rank reads the next run of ranges, and the ranks sync
 * to number their records, to send second mates to whoever has the first, and to append an earlier
 * round's results in order. Once a range is refused, and at the files' end, rank 0 reads on alone.
 *
 * Every rank holds the same syncs in the same order, on the side group, one at a time. */
#ifndef SEINE_PIPELINE_RANGE_SPLIT_H
#define SEINE_PIPELINE_RANGE_SPLIT_H

#include "src/pipeline/pools.h"
#include "src/runtime/shared_output.h"
#include "src/stages/batcher.h"

typedef struct {
    uint64_t n_ranges; /* of each file; 0 if the source is not split */
    uint64_t run;      /* a rank's ranges in a round */
    uint64_t fingerprint;
    uint64_t device_chunk_bytes; /* rank 0's; 0 for the host's route */
} seine_range_split_plan;

/* Rank 0 plans from its open readers. The plan fits another rank that sees the same files. */
seine_range_split_plan seine_range_split_plan_for(const seine_context *context,
                                                  const seine_batcher *batcher,
                                                  uint64_t device_chunk_bytes);
bool seine_range_split_fits(const seine_range_split_plan *plan, const seine_batcher *batcher,
                            const seine_device_plan *device);

typedef enum { SEINE_COUNT_FIRSTS, SEINE_COUNT_SECONDS, SEINE_APPEND } seine_sync;

/* Rounds of second mates that may wait for their first. */
enum { SEINE_HELD_ROUNDS = 6, SEINE_HELD_DEVICE_ROUNDS = 3 };

typedef struct {
    uint64_t n_rounds_counted;
    seine_bookmark counted; /* past those */
    seine_chunk_queue held; /* this rank's, counted and not yet handed on */
} seine_range_split_file;

/* Starts zeroed. */
typedef struct {
    seine_shared_output *shared_output; /* null while no source is split */
    bool failure_is_agreed;
    seine_pools *pools;
    seine_route_pool *route_pool;
    seine_group *group;
    seine_range_split_plan plan;
    unsigned n_files, rows_per_fragment;
    uint64_t n_rounds;

    seine_sync next;
    seine_range_split_file files[2];
    seine_bookmark firsts_paired;                    /* past the last round that was handed on */
    seine_bookmark second_rounds[SEINE_HELD_ROUNDS]; /* where the held ones start */
    unsigned n_second_rounds;
    bool is_ending;
    uint64_t *bounds; /* of each rank's first mates in the round */
    struct seine_range_report *reports;

    /* This rank's fragments in the rounds that are handed on and not yet appended. */
    uint64_t own_fragments[2];
    unsigned n_unappended;

    /* What a sync is given, and what it hands back. */
    seine_chunk_queue counting;
    seine_text_chunk *mates;
    seine_batch_queue appending;
    bool hands_on;
} seine_range_split;

SEINE_MUST_CHECK seine_status seine_all_begin_range_split(
    seine_range_split *split, seine_pools *pools, seine_route_pool *route_pool,
    const seine_range_split_plan *plan, seine_batcher *batcher, seine_feed *feed, seine_error *err);
/* With the pipeline's lock: takes what the next sync needs, if that is ready. */
bool seine_range_split_offer(seine_range_split *split, seine_batcher *batcher,
                             seine_batch_queue *batches);
/* A failure is every rank's. That, or the last sync, leaves `shared_output` null. */
SEINE_MUST_CHECK seine_status seine_all_sync(seine_range_split *split, seine_worker *worker,
                                             seine_error *err);
/* With the lock. */
void seine_range_split_finish(seine_range_split *split, seine_batcher *batcher);
/* Goes to the next sync only to bring this rank's failure, and returns the agreed one. */
SEINE_MUST_CHECK seine_status seine_all_abandon_range_split(seine_range_split *split,
                                                            seine_status status, seine_error *err);
/* With the lock. */
void seine_range_split_free(seine_range_split *split);

#endif
