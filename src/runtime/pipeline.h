/* Read, compute, write. Rank 0 draws tiles one at a time, the workers of all ranks turn them into
 * results, and rank 0 takes those in the tiles' order. A fixed window of tiles is in flight. */
#ifndef SEINE_RUNTIME_PIPELINE_H
#define SEINE_RUNTIME_PIPELINE_H

#include "src/base/buffer.h"
#include "src/runtime/comm.h"

enum { SEINE_RESULT_TEXTS = 4, SEINE_RESULT_COUNTS = 8, SEINE_TILE_LABELS = 8 };

typedef struct {
    uint64_t labels[SEINE_TILE_LABELS]; /* the stages' own */
    seine_text text[2];
    /* Worked on rank 0 after all earlier tiles are retired, and before the next is drawn. */
    bool exclusive;
} seine_tile;

typedef struct {
    seine_buffer texts[SEINE_RESULT_TEXTS];
    uint64_t counts[SEINE_RESULT_COUNTS];
} seine_result;

typedef struct seine_turn seine_turn;

typedef struct {
    void *user;
    seine_status (*draw)(void *user, seine_tile *tile, bool *none_left, seine_error *);
    /* `worker` counts this rank's workers. The result starts empty. */
    seine_status (*work)(void *user, unsigned worker, const seine_tile *, seine_result *,
                         seine_turn *, seine_error *);
    /* Called for each part of a result; `whole` on the last, when the tile's text is free. */
    seine_status (*retire)(void *user, const seine_tile *, const seine_result *, bool whole,
                           seine_error *);
    /* Called once, when this rank's part has failed: whatever waits must give up. */
    void (*cancel)(void *user);
} seine_stages;

/* Waits for the tile's turn and retires what the result holds so far, so that a large result
 * needs no large buffer. */
SEINE_MUST_CHECK seine_status seine_turn_hand_in(seine_turn *turn, seine_error *err);

/* How many tiles can be in flight. `workers` has each rank's count. */
unsigned seine_pipeline_window(const unsigned *workers, int n_ranks);

/* Every rank of `comm` calls this; with a null one, the caller works alone. Rank 0 returns the
 * failure that comes first in tile order. */
SEINE_MUST_CHECK seine_status seine_pipeline_run(const seine_stages *stages, seine_comm *comm,
                                                 const unsigned *workers, seine_error *err);

#endif
