/* Tiles of pairs for an embedding program. */
#include <stdlib.h>

#include "src/compare/nearest.h"
#include "src/runtime/report.h"

/* Strips in flight: one in the callback, and enough behind it to keep a GPU full. */
enum { N_RUNNERS = 6 };

typedef struct {
    seine_matching matching;
    seine_tile_callback callback;
    void *user;
} tiling;

static seine_status deliver(const tiling *self, const seine_pair_tile *tile, seine_error *err) {
    return seine_should_stop(&self->matching.comparison.context->group) ||
                   !self->callback(self->user, tile)
               ? seine_stopped(err)
               : SEINE_OK;
}

static seine_strip_runner *runner_of(tiling *self, uint64_t turn) {
    return &self->matching.matchers[turn % self->matching.n_matchers].runner;
}

/* False past this rank's last. */
static bool begin_strip(tiling *self, uint64_t turn) {
    const seine_comm *comm = self->matching.comparison.context->comm;
    uint64_t strip = turn * (uint64_t)comm->size + (uint64_t)comm->rank;
    if (strip >= self->matching.n_strips) return false;
    seine_rows rows = seine_strip_rows(&self->matching, strip);
    seine_strip_begin(runner_of(self, turn), rows.first, rows.count);
    return true;
}

static seine_status deliver_strips(tiling *self, seine_error *err) {
    for (uint64_t turn = 0, n_begun = 0;; turn++) {
        while (n_begun < turn + self->matching.n_matchers && begin_strip(self, n_begun))
            n_begun++;
        if (turn == n_begun) return SEINE_OK;
        for (seine_pair_tile tile;;) {
            SEINE_TRY(seine_strip_next(runner_of(self, turn), &tile, err));
            if (!tile.n_queries) break;
            SEINE_TRY(deliver(self, &tile, err));
        }
    }
}

static int by_reference(const void *left, const void *right) {
    uint32_t a = ((const seine_pair *)left)->reference, b = ((const seine_pair *)right)->reference;
    return (a > b) - (a < b);
}

/* Most lists are so short that qsort's overhead would show. */
static void list_by_reference(const seine_match *matches, size_t count, seine_pair *pairs) {
    enum { SHORT = 16 };
    for (size_t i = 0; i < count; i++) {
        size_t at = i;
        for (; count <= SHORT && at && pairs[at - 1].reference > matches[i].pair.reference; at--)
            pairs[at] = pairs[at - 1];
        pairs[at] = matches[i].pair;
    }
    if (count > SHORT) qsort(pairs, count, sizeof *pairs, by_reference);
}

/* Lists as many of this rank's consecutive queries as fit. */
static void fill_tile(tiling *self, seine_nearest *nearest, seine_pair_tile *tile) {
    const seine_strip_runner *runner = tile->owner;
    for (uint32_t query = tile->first_query;
         query < runner->strip.queries.n_rows &&
         seine_rank_of_query(&self->matching, query) == (int)tile->replica;
         query++) {
        size_t count;
        const seine_match *matches = seine_nearest_of(nearest, query, &count);
        if (tile->n_pairs + count > seine_strip_capacity(runner)) return;
        list_by_reference(matches, count, (seine_pair *)runner->pairs.host + tile->n_pairs);
        tile->n_pairs += count;
        tile->n_queries++;
    }
}

/* The lists were joined on the host, and a tile's pairs are promised in the backend's memory. */
static seine_status deliver_nearest(tiling *self, seine_nearest *nearest, seine_error *err) {
    seine_allocator *allocator = &self->matching.comparison.context->allocator;
    seine_strip_runner *runner = runner_of(self, 0);
    for (uint32_t query = 0; query < runner->strip.queries.n_rows;) {
        seine_pair_tile tile = seine_strip_empty_tile(runner, query);
        fill_tile(self, nearest, &tile);
        query += (uint32_t)seine_max(tile.n_queries, 1);
        if (!tile.n_queries) continue;
        seine_upload(allocator, runner->stream, &runner->pairs, runner->pairs.host,
                     tile.n_pairs * sizeof(seine_pair), SEINE_DIRECT);
        SEINE_TRY(deliver(self, &tile, err));
        SEINE_TRY(seine_wait(allocator, runner->stream, err));
    }
    return SEINE_OK;
}

seine_status seine_compare_tiles(seine_index *queries, seine_index *references,
                                 const seine_compare_options *options, seine_tile_callback callback,
                                 void *user, seine_error *err) {
    seine_context *context = references->context;
    SEINE_PUBLIC_CALL(context);
    tiling self = {.callback = callback, .user = user};
    seine_matching *matching = &self.matching;
    seine_nearest *nearest = NULL;
    seine_compare_options of_sketches = {.top = options->top,
                                         .min_ani = options->min_ani,
                                         .all = options->all,
                                         .exhaustive = options->exhaustive,
                                         .no_refine = true};
    seine_status status = seine_all_agree(
        &context->group,
        seine_matching_init(matching, queries, references, &of_sketches, N_RUNNERS, err), err);
    seine_phase_begin(&context->statistics, SEINE_PHASE_COMPARE, 0);
    if (!status && matching->needs_nearest)
        status = seine_all_find_nearest(matching, &nearest, err);
    if (!status) {
        status = nearest ? deliver_nearest(&self, nearest, err) : deliver_strips(&self, err);
        for (unsigned i = 0; !status && i < matching->n_matchers; i++)
            status = seine_wait(&context->allocator, runner_of(&self, i)->stream, err);
        status = seine_all_agree(&context->group, status, err);
    }
    seine_phase_end(&context->statistics);
    seine_start_next_summary(context);
    seine_nearest_destroy(nearest);
    seine_matching_free(matching);
    return status;
}

seine_similarity seine_pair_similarity(const seine_index *queries, const seine_index *references,
                                       const seine_pair *pair) {
    return seine_estimate(
        &references->params, seine_counts_of(pair),
        seine_index_genome(queries ? queries : references, pair->query).distinct_kmers,
        seine_index_genome(references, pair->reference).distinct_kmers);
}
