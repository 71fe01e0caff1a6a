/* Tiles of pairs for an embedding program. */
#include "src/compare/strip_runner.h"

/* Strips in flight: one in the callback, and enough behind it to keep a GPU full. */
enum { N_RUNNERS = 6 };

typedef struct {
    seine_comparison comparison;
    seine_strip_runner runners[N_RUNNERS];
} tiling;

/* Strips go round the ranks, which evens out the triangle. False past the last. */
static bool begin_strip(tiling *self, uint64_t own_number) {
    const seine_comm *comm = self->comparison.context->comm;
    uint64_t first = (own_number * (uint64_t)comm->size + (uint64_t)comm->rank) * SEINE_SLICE_ROWS;
    uint64_t n_queries = self->comparison.strip.queries.n_rows;
    if (first >= n_queries) return false;
    seine_strip_begin(self->runners + own_number % N_RUNNERS, (uint32_t)first,
                      (uint32_t)seine_min(SEINE_SLICE_ROWS, n_queries - first));
    return true;
}

static seine_status run_strips(tiling *self, seine_tile_callback callback, void *user,
                               seine_error *err) {
    seine_context *context = self->comparison.context;
    uint64_t n_begun = 0;
    for (unsigned i = 0; i < N_RUNNERS; i++)
        SEINE_TRY(
            seine_strip_runner_init(self->runners + i, &self->comparison, SEINE_SLICE_ROWS, err));
    seine_phase_begin(&context->statistics, SEINE_PHASE_COMPARE, 0);
    for (uint64_t number = 0;; number++) {
        while (n_begun < number + N_RUNNERS && begin_strip(self, n_begun))
            n_begun++;
        if (number == n_begun) return SEINE_OK;
        for (seine_pair_tile tile;;) {
            SEINE_TRY(seine_strip_next(self->runners + number % N_RUNNERS, &tile, err));
            if (!tile.n_queries) break;
            if (seine_should_stop(&context->group) || !callback(user, &tile))
                return seine_stopped(err);
        }
    }
}

seine_status seine_compare_tiles(seine_index *queries, seine_index *references,
                                 const seine_compare_options *options, seine_tile_callback callback,
                                 void *user, seine_error *err) {
    seine_context *context = references->context;
    tiling self = {0};
    seine_status status = seine_index_fetch_sketches(references, err);
    if (!status && queries) status = seine_index_fetch_sketches(queries, err);
    if (!status)
        status = seine_comparison_init(&self.comparison, queries, references, options, false, err);
    if (!status) status = run_strips(&self, callback, user, err);
    for (unsigned i = 0; !status && i < N_RUNNERS; i++)
        status = seine_wait(&context->allocator, self.runners[i].stream, err);
    seine_phase_end(&context->statistics);
    for (unsigned i = 0; i < N_RUNNERS; i++)
        seine_strip_runner_free(self.runners + i);
    seine_comparison_free(&self.comparison);
    return seine_all_agree(&context->group, status, err);
}

seine_similarity seine_pair_similarity(const seine_index *queries, const seine_index *references,
                                       const seine_pair *pair) {
    return seine_estimate(
        &references->params, (seine_counts){pair->shared, pair->query_only, pair->reference_only},
        seine_index_genome(queries ? queries : references, pair->query).distinct_kmers,
        seine_index_genome(references, pair->reference).distinct_kmers);
}
