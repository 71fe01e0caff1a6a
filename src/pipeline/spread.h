/* One source over all ranks, with no hub. In each round a rank reads the next run of spans, and
 * the ranks meet to number their records, to send second mates to whoever has the first, and to
 * append an earlier round's results in order. Once a span is refused, and at the files' end, rank 0
 * reads on alone.
 *
 * Every rank holds the same meetings in the same order, on the side group, one at a time. */
#ifndef SEINE_PIPELINE_SPREAD_H
#define SEINE_PIPELINE_SPREAD_H

#include "src/pipeline/supplies.h"
#include "src/runtime/joint_output.h"
#include "src/stages/cutter.h"

typedef struct {
    uint64_t n_spans; /* of each file; 0 if the source is not to be spread */
    uint64_t run;     /* a rank's spans in a round */
    uint64_t fingerprint;
    uint64_t device_chunk_bytes; /* rank 0's; 0 for the host's route */
} seine_spread_plan;

/* What rank 0 makes of its open readers, and whether another rank's see the same. */
seine_spread_plan seine_spread_plan_for(const seine_context *context, const seine_cutter *cutter,
                                        uint64_t device_chunk_bytes);
bool seine_spread_fits(const seine_spread_plan *plan, const seine_cutter *cutter,
                       const seine_device_plan *device);

typedef enum { SEINE_COUNT_FIRSTS, SEINE_COUNT_SECONDS, SEINE_APPEND } seine_meeting;

/* Rounds of second mates that may wait for their first. */
enum { SEINE_HELD_ROUNDS = 6, SEINE_HELD_DEVICE_ROUNDS = 3 };

typedef struct {
    uint64_t n_rounds_counted;
    seine_bookmark counted; /* past those */
    seine_chunk_queue held; /* this rank's, counted and not yet handed on */
} seine_spread_file;

/* Starts zeroed. */
typedef struct {
    seine_joint *joint; /* null while no source is spread */
    bool failure_is_agreed;
    seine_supplies *supplies;
    seine_stock *stock;
    seine_group *group;
    seine_spread_plan plan;
    unsigned n_files, rows_per_unit;
    uint64_t n_rounds;

    seine_meeting next;
    seine_spread_file files[2];
    seine_bookmark firsts_paired;                    /* past the last round that was handed on */
    seine_bookmark second_rounds[SEINE_HELD_ROUNDS]; /* where the held ones start */
    unsigned n_second_rounds;
    bool is_ending;
    uint64_t *bounds; /* of each rank's first mates in the round */
    struct seine_span_report *reports;

    /* This rank's units in the rounds that are handed on and not yet appended. */
    uint64_t own_units[2];
    unsigned n_unappended;

    /* What a meeting is given, and what it hands back. */
    seine_chunk_queue counting;
    seine_text_chunk *mates;
    seine_batch_queue appending;
    bool hands_on;
} seine_spread;

SEINE_MUST_CHECK seine_status seine_all_begin_spread(seine_spread *spread, seine_supplies *supplies,
                                                     seine_stock *stock,
                                                     const seine_spread_plan *plan,
                                                     seine_cutter *cutter, seine_feed *feed,
                                                     seine_error *err);
/* With the pipeline's lock: takes what the next meeting needs, if that is ready. */
bool seine_spread_offer(seine_spread *spread, seine_cutter *cutter, seine_batch_queue *batches);
/* A failure is every rank's. That, or the last meeting, leaves `joint` null. */
SEINE_MUST_CHECK seine_status seine_all_meet(seine_spread *spread, seine_worker *worker,
                                             seine_error *err);
/* With the lock. */
void seine_spread_finish(seine_spread *spread, seine_cutter *cutter);
/* Goes to the next meeting only to bring this rank's failure, and returns the agreed one. */
SEINE_MUST_CHECK seine_status seine_all_abandon_spread(seine_spread *spread, seine_status status,
                                                       seine_error *err);
/* With the lock. */
void seine_spread_free(seine_spread *spread);

#endif
