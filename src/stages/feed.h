/* Runs read files through the pipeline and into outputs: what `query` and `filter` share. */
#ifndef SEINE_STAGES_FEED_H
#define SEINE_STAGES_FEED_H

#include "src/runtime/context.h"
#include "src/runtime/pipeline.h"
#include "src/stages/reads.h"

/* One file, or two of mates. */
typedef struct {
    const char *paths[2];
} seine_source;

typedef struct seine_feed seine_feed;

typedef struct {
    seine_feed *feed;
    const seine_source *source;
    seine_text text[2];
    uint64_t n_units;
    uint64_t units_before, units_before_in_source;
    bool streamed; /* one record, to be taken with seine_feed_stream */
    seine_result *result;
    seine_turn *turn;
} seine_read_tile;

struct seine_feed {
    seine_context *context;
    const seine_source *sources;
    size_t n_sources;
    bool interleaved;
    /* Over all ranks, or else on n_workers threads of this one. */
    bool spread;
    unsigned n_workers;
    seine_outputs *outputs; /* on the rank that reads */
    seine_status (*work)(void *user, unsigned worker, const seine_read_tile *, seine_error *);
    void *user;
    seine_text heading; /* goes before the first result */

    uint64_t counts[SEINE_RESULT_COUNTS]; /* the results' counts, summed on the rank that reads */

    seine_read_cutter *reads;
    size_t current;
    uint64_t n_units;
    _Atomic bool cancelled;
};

SEINE_MUST_CHECK seine_status seine_feed_run(seine_feed *feed, seine_error *err);

static inline SEINE_MUST_CHECK seine_status seine_feed_stream(const seine_read_tile *tile,
                                                              seine_parser *parser,
                                                              seine_text_sink on_text, void *user,
                                                              bool *found, seine_error *err) {
    SEINE_TRY(seine_reads_stream(tile->feed->reads, parser, on_text, user, found, err));
    tile->feed->n_units += *found;
    return SEINE_OK;
}

#endif
