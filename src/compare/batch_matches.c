#include "src/compare/batch_matches.h"

#include "src/compare/candidates.h"

/* A chance pair does not align, so only a match whose ANI comes from the sketches can be one. It
 * must not be named as a query's nearest. */
static bool may_be_chance(const seine_pair_finder *self, const seine_match *match) {
    return self->top && match->kind == SEINE_FROM_SKETCHES &&
           seine_comparison_estimate(&self->comparison, &match->pair).p_value >
               self->comparison.significance;
}

bool seine_finder_keeps(void *finder, const seine_match *match) {
    seine_pair_finder *self = finder;
    if (seine_meets(&self->criteria, match)) return !may_be_chance(self, match);
    seine_criteria of_shares = self->criteria;
    of_shares.min_ani = 0;
    if (!self->has_unaligned && !seine_meets(&of_shares, match)) self->has_unaligned = true;
    return false;
}

/* Returns how many of one query's matches are left. */
static size_t filter_matches(seine_pair_finder *self, seine_match *matches, size_t count) {
    size_t n_kept = self->estimator.refiner ? 0 : count;
    for (size_t i = n_kept; i < count; i++)
        if (matches[i].kind == SEINE_UNREFINED || seine_finder_keeps(self, matches + i))
            matches[n_kept++] = matches[i];
    for (seine_match *match = matches; self->top && match < matches + n_kept; match++) {
        if (match->kind == SEINE_UNREFINED)
            match->key = seine_comparison_rank_key(&self->comparison, &match->pair);
        else
            seine_rank_match(match);
    }
    if (!self->top || self->needs_nearest) return n_kept;
    seine_sort_best_first(matches, n_kept);
    return seine_min(n_kept, self->top);
}

/* Adds one query's pairs, merged with its short pairs in the order of the references. */
static seine_status list_matches(const seine_pair_finder *self, uint32_t query,
                                 const seine_pair *pairs, size_t n_pairs, seine_buffer *list,
                                 seine_error *err) {
    const seine_candidate *shorts = SEINE_ITEMS(seine_candidate, self->short_pairs);
    size_t next = seine_first_candidate(&self->short_pairs, query),
           end = seine_first_candidate(&self->short_pairs, query + 1), count = 0;
    seine_match *matches =
        (seine_match *)seine_buffer_room(list, (n_pairs + end - next) * sizeof *matches);
    if (!matches) return seine_no_memory(err);
    bool refines =
        self->estimator.refiner && (!self->most_refined || n_pairs <= self->most_refined);
    for (const seine_pair *pair = pairs; pair < pairs + n_pairs; pair++) {
        while (next < end && shorts[next].reference < pair->reference)
            matches[count++] = seine_match_of(shorts[next++]);
        seine_match *match = matches + count++;
        *match = (seine_match){.pair = *pair};
        match->pair.query = query;
        if (next < end && shorts[next].reference == pair->reference) {
            match->kind = SEINE_CANDIDATE;
            next++;
        } else if (refines) {
            bool has_signal = seine_comparison_rank_key(&self->comparison, &match->pair) >> 32 != 0;
            match->kind = has_signal ? SEINE_CANDIDATE : SEINE_NO_SIGNAL;
        }
    }
    while (next < end)
        matches[count++] = seine_match_of(shorts[next++]);
    list->size += count * sizeof *matches;
    return SEINE_OK;
}

/* Takes queries of a tile whose pairs start at `*pairs`, and moves that on. */
static seine_status match_queries(seine_pair_finder *self, unsigned thread, seine_rows rows,
                                  const seine_pair **pairs, seine_match_consumer consume,
                                  void *user, seine_error *err) {
    seine_finder_thread *own = self->threads + thread;
    uint32_t first = self->comparison.queries->rows.first + rows.first;
    own->matches.size = 0;
    for (uint32_t i = 0; i < rows.count; i++) {
        uint32_t n_pairs = seine_batch_n_kept(&own->runner, rows.first + i);
        SEINE_TRY(list_matches(self, first + i, *pairs, n_pairs, &own->matches, err));
        *pairs += n_pairs;
    }
    seine_match *matches = SEINE_ITEMS(seine_match, own->matches);
    size_t count = SEINE_COUNT(seine_match, own->matches);
    if (self->estimator.refiner)
        SEINE_TRY(seine_refine_matches(&self->estimator,
                                       self->n_threads > 1 ? thread : SEINE_ALL_THREADS, matches,
                                       count, err));
    for (size_t i = 0, begin = 0, end = 0; i < rows.count; i++, begin = end) {
        while (end < count && matches[end].pair.query == first + i)
            end++;
        SEINE_TRY(consume(user, first + (uint32_t)i, matches + begin,
                          filter_matches(self, matches + begin, end - begin), err));
    }
    return SEINE_OK;
}

/* Refining is fastest on a whole tile. Otherwise queries go one by one, to stay in the cache. */
static seine_status match_tile(seine_pair_finder *self, unsigned thread,
                               const seine_pair_tile *tile, seine_match_consumer consume,
                               void *user, seine_error *err) {
    const seine_pair *pairs;
    SEINE_TRY(seine_tile_download(tile, &pairs, err));
    seine_rows rows = {.first = tile->first_query,
                       .count = self->estimator.refiner ? tile->n_queries : 1};
    for (; rows.first < tile->first_query + tile->n_queries; rows.first += rows.count)
        SEINE_TRY(match_queries(self, thread, rows, &pairs, consume, user, err));
    return SEINE_OK;
}

seine_status seine_match_batch(seine_pair_finder *self, unsigned thread, uint64_t batch,
                               seine_match_consumer consume, void *user, seine_error *err) {
    seine_batch_runner *runner = &self->threads[thread].runner;
    seine_context *context = self->comparison.context;
    seine_rows rows = seine_batch_queries(self, batch);
    seine_batch_begin(runner, rows.first, rows.count);
    for (seine_pair_tile tile;;) {
        SEINE_TRY(seine_batch_next(runner, &tile, err));
        if (!tile.n_queries) break;
        if (seine_should_stop(&context->group)) return seine_stopped(err);
        SEINE_TRY(match_tile(self, thread, &tile, consume, user, err));
    }
    context->statistics.done_bytes += (uint64_t)rows.count * (uint64_t)context->comm->size;
    seine_progress_tick(&context->statistics);
    return SEINE_OK;
}
