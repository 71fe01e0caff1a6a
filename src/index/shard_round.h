/* One round among the shards: every rank sends its outboxes' runs to their owners and serves those
 * that come. In a lookup, k-mers that pass in a crowded block then go to their owners in the
 * overflow tier. */
#ifndef SEINE_INDEX_SHARD_ROUND_H
#define SEINE_INDEX_SHARD_ROUND_H

#include "src/index/filter_op.h"
#include "src/index/index.h"
#include "src/index/outbox.h"

typedef struct seine_rounds seine_rounds;

/* In: of this rank. Out: `busy` and `failed` of any rank, and `done` of all. */
typedef struct {
    bool busy, done, failed;
} seine_round_news;

static inline seine_tier_kind seine_first_tier(seine_filter_op op) {
    return op == SEINE_INSERT_OVERFLOW ? SEINE_OVERFLOW_TIER : SEINE_MAIN_TIER;
}

/* Not collective. */
SEINE_MUST_CHECK seine_status seine_rounds_create(seine_index *const *indexes, size_t n_indexes,
                                                  seine_filter_op op, seine_rounds **rounds,
                                                  seine_error *err);
void seine_rounds_destroy(seine_rounds *rounds);

/* `outboxes` is a list of up to outboxes_per_round, whose slices have their answers on return.
 * After a failure the ranks are out of step. */
SEINE_MUST_CHECK seine_status seine_all_run_round(seine_rounds *rounds, seine_outbox *outboxes,
                                                  seine_round_news *news, seine_error *err);

#endif
