#include "src/stages/feed.h"

#include "src/runtime/drafts.h"

enum { KIND, SOURCE, N_UNITS, UNITS_BEFORE, UNITS_BEFORE_IN_SOURCE, ENDS };
enum { HELD, STREAMED, END_OF_SOURCE };

static bool should_stop(void *owner) {
    seine_feed *feed = owner;
    return feed->cancelled || seine_should_stop(&feed->context->group);
}

static void cancel(void *user) { ((seine_feed *)user)->cancelled = true; }

static const unsigned *workers_of(const seine_feed *feed) {
    return feed->spread ? feed->context->threads_of_rank : &feed->n_workers;
}

static seine_status open_source(seine_feed *feed, seine_error *err) {
    seine_context *context = feed->context;
    const seine_source *source = feed->sources + feed->current;
    seine_reads_options options = {.simd = context->simd,
                                   .paths = {source->paths[0], source->paths[1]},
                                   .interleaved = feed->interleaved,
                                   .tile_bytes = context->tile_bytes,
                                   .n_tiles_held = seine_pipeline_window(
                                       workers_of(feed), feed->spread ? context->comm->size : 1),
                                   .max_threads = workers_of(feed)[0],
                                   .stop = {should_stop, feed},
                                   .bytes_read = &context->statistics.done_bytes};
    seine_count(&context->statistics, SEINE_COUNT_FILES, source->paths[1] ? 2 : 1);
    return seine_reads_open(&options, &feed->reads, err);
}

static seine_status draw(void *user, seine_tile *tile, bool *none_left, seine_error *err) {
    seine_feed *feed = user;
    if (should_stop(feed)) return seine_stopped(err);
    if (!feed->reads) SEINE_TRY(open_source(feed, err));
    seine_reads_tile cut;
    SEINE_TRY(seine_reads_next(feed->reads, &cut, err));
    uint64_t kind = cut.n_units ? HELD : cut.streamed ? STREAMED : END_OF_SOURCE;
    *none_left = kind == END_OF_SOURCE && feed->current + 1 == feed->n_sources;
    *tile = (seine_tile){
        {kind, feed->current, cut.n_units, feed->n_units, cut.first_unit, cut.ends[0], cut.ends[1]},
        {cut.text[0], cut.text[1]},
        kind != HELD};
    feed->n_units += cut.n_units;
    return SEINE_OK;
}

static seine_status work(void *user, unsigned worker, const seine_tile *tile, seine_result *result,
                         seine_turn *turn, seine_error *err) {
    seine_feed *feed = user;
    const uint64_t *labels = tile->labels;
    if (labels[KIND] == END_OF_SOURCE) {
        seine_reads_close(feed->reads);
        feed->reads = NULL;
        feed->current++;
        return SEINE_OK;
    }
    seine_read_tile reads = {feed,
                             feed->sources + labels[SOURCE],
                             {tile->text[0], tile->text[1]},
                             labels[N_UNITS],
                             labels[UNITS_BEFORE],
                             labels[UNITS_BEFORE_IN_SOURCE],
                             labels[KIND] == STREAMED,
                             result,
                             turn};
    return feed->work(feed->user, worker, &reads, err);
}

/* Late, so that input that fails at once leaves nothing on stdout. */
static seine_status write_heading(seine_feed *feed, seine_error *err) {
    seine_text heading = feed->heading;
    feed->heading.size = 0;
    return heading.size ? seine_write_heading(feed->outputs, heading.bytes, heading.size, err)
                        : SEINE_OK;
}

static seine_status retire(void *user, const seine_tile *tile, const seine_result *result,
                           bool whole, seine_error *err) {
    seine_feed *feed = user;
    if (whole && tile->labels[KIND] == HELD) seine_reads_release(feed->reads, tile->labels + ENDS);
    for (unsigned i = 0; i < SEINE_RESULT_COUNTS; i++)
        feed->counts[i] += result->counts[i];
    SEINE_TRY(write_heading(feed, err));
    return seine_outputs_write(feed->outputs, result->texts, SEINE_RESULT_TEXTS, err);
}

seine_status seine_feed_run(seine_feed *feed, seine_error *err) {
    seine_stages stages = {feed, draw, work, retire, cancel};
    seine_comm *comm = feed->spread && seine_has_peers(feed->context) ? feed->context->comm : NULL;
    seine_status status = seine_pipeline_run(&stages, comm, workers_of(feed), err);
    seine_reads_close(feed->reads);
    feed->reads = NULL;
    return status ? status : write_heading(feed, err);
}
