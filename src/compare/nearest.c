/* Refining every pair of a large species would take far longer than all else. So a genome with very
 * many candidates has only a shortlist refined, which the sketches choose. They cannot tell close
 * relatives apart, so the nearest of its nearest are then tried too, as in NN-descent. */
#include "src/compare/nearest.h"

#include <stdlib.h>

#include "src/compare/candidates.h"
#include "src/compare/sharing.h"

enum { N_FOLLOWED = 3, MOST_DESCENTS = 4 };

typedef struct {
    seine_pair_finder *finder;
    seine_best_matches *nearest, *shortlists;
    seine_buffer tried;      /* sorted candidates, with the lower genome as the query */
    seine_buffer candidates; /* the same, to try next */
    seine_buffer matches;
    seine_buffer edges; /* candidates: each genome that has a shortlist, and its nearest in order */
    uint64_t *first_edges;
} search;

/* Ranks an unrefined match as seine_rank_match would. The buckets that the query wins stand for
 * its size, so a partner can cover no more of the query than its share of those. */
static void rank_by_sketches(seine_match *match) {
    seine_counts counts = seine_counts_of(&match->pair);
    uint64_t of_smaller = counts.shared + seine_unshared(counts),
             of_query = counts.shared + counts.query_only;
    bool may_cover_most = 5 * of_smaller >= 2 * of_query;
    uint64_t containment =
        ((uint64_t)counts.shared << 30) / (may_cover_most ? of_smaller : of_query);
    match->key =
        seine_key((uint32_t)may_cover_most << 31 | (uint32_t)containment, match->pair.reference);
}

static void offer(const search *self, seine_match match) {
    bool is_shortlisted = self->shortlists && match.kind == SEINE_UNREFINED;
    if (is_shortlisted) rank_by_sketches(&match);
    if (match.kind != SEINE_UNREFINED) seine_rank_match(&match);
    seine_best_offer(is_shortlisted ? self->shortlists : self->nearest, &match);
}

static seine_status offer_to_both(void *user, uint32_t query, seine_match *matches, size_t count,
                                  seine_error *err) {
    (void)query, (void)err;
    for (size_t i = 0; i < count; i++) {
        offer(user, matches[i]);
        offer(user, seine_match_mirrored(matches + i));
    }
    return SEINE_OK;
}

static seine_status run_batch(const seine_iteration *at, seine_error *err) {
    search *self = at->shared;
    seine_pair_finder *finder = self->finder;
    uint64_t batch = seine_own_item(finder->comparison.context, at->item);
    uint64_t *cutoffs = finder->threads[at->thread].runner.cutoffs.host;
    for (uint32_t genome = seine_batch_queries(finder, batch).first;
         cutoffs && genome < finder->comparison.references.rows.count; genome++)
        cutoffs[genome] = seine_best_cutoff(self->nearest, genome);
    return seine_match_batch(finder, at->thread, batch, offer_to_both, self, err);
}

static bool is_own(const search *self, uint32_t genome) {
    return seine_rank_of_query(self->finder, genome) ==
           self->finder->comparison.context->comm->rank;
}

/* Gives all ranks the lists of the genomes that have a shortlist. */
static seine_status all_gather_edges(search *self, seine_best_matches *lists, seine_error *err) {
    const seine_comparison *comparison = &self->finder->comparison;
    self->edges.size = 0;
    for (uint32_t genome = 0; genome < comparison->references.rows.count; genome++) {
        size_t count = 0;
        if (is_own(self, genome)) (void)seine_best_of(self->shortlists, genome, &count);
        const seine_match *list = count ? seine_best_of(lists, genome, &count) : NULL;
        for (; count; count--)
            seine_buffer_add(&self->edges,
                             &(seine_candidate){genome, list[count - 1].pair.reference},
                             sizeof(seine_candidate));
    }
    return seine_all_gather_buffers(&comparison->context->group, &self->edges, err);
}

static void add_candidate(search *self, uint32_t one, uint32_t other) {
    seine_candidate pair = {(uint32_t)seine_min(one, other), (uint32_t)seine_max(one, other)};
    if (one != other && !(self->tried.size && bsearch(&pair, self->tried.data,
                                                      SEINE_COUNT(seine_candidate, self->tried),
                                                      sizeof pair, seine_candidate_order)))
        seine_buffer_add(&self->candidates, &pair, sizeof pair);
}

static void add_neighbours_of_neighbours(search *self) {
    const seine_candidate *edges = SEINE_ITEMS(seine_candidate, self->edges);
    size_t count = SEINE_COUNT(seine_candidate, self->edges);
    for (size_t i = count; i--;)
        self->first_edges[edges[i].query] = i;
    for (size_t i = 0; i < count; i++) {
        if (i >= self->first_edges[edges[i].query] + N_FOLLOWED) continue;
        uint32_t neighbour = edges[i].reference;
        for (size_t j = self->first_edges[neighbour]; j < count && edges[j].query == neighbour; j++)
            add_candidate(self, edges[i].query, edges[j].reference);
    }
}

/* The pair may be in the list already, if one of its genomes had no shortlist. */
static void offer_if_new(const search *self, seine_match match) {
    if (!is_own(self, match.pair.query)) return;
    seine_rank_match(&match);
    if (!seine_best_holds(self->nearest, &match)) seine_best_offer(self->nearest, &match);
}

static seine_status all_try_candidates(search *self, seine_error *err) {
    seine_group *group = &self->finder->comparison.context->group;
    seine_sort_candidates(&self->candidates);
    seine_buffer_add(&self->tried, self->candidates.data, self->candidates.size);
    seine_sort_candidates(&self->tried);
    self->tried.failed |= self->candidates.failed;
    SEINE_TRY(seine_all_agree(group, seine_buffer_check(&self->tried, err), err));
    self->matches.size = 0;
    SEINE_TRY(seine_all_refine_candidates(&self->finder->estimator, &self->candidates,
                                          seine_finder_keeps, self->finder, &self->matches, err));
    for (size_t i = 0; i < SEINE_COUNT(seine_match, self->matches); i++) {
        const seine_match *match = SEINE_ITEMS(seine_match, self->matches) + i;
        offer_if_new(self, *match);
        offer_if_new(self, seine_match_mirrored(match));
    }
    self->candidates.size = 0;
    return SEINE_OK;
}

static seine_status all_refine_shortlists(search *self, seine_error *err) {
    const seine_comparison *comparison = &self->finder->comparison;
    SEINE_TRY(seine_all_join_best(self->shortlists, err));
    SEINE_TRY(all_gather_edges(self, self->shortlists, err));
    for (size_t i = 0; i < SEINE_COUNT(seine_candidate, self->edges); i++) {
        seine_candidate edge = SEINE_ITEMS(seine_candidate, self->edges)[i];
        add_candidate(self, edge.query, edge.reference);
    }
    SEINE_TRY(all_try_candidates(self, err));
    SEINE_TRY(seine_all_alloc(&comparison->context->group, comparison->references.rows.count,
                              sizeof *self->first_edges, &self->first_edges, err));
    for (unsigned i = 0; i < MOST_DESCENTS && self->matches.size; i++) {
        SEINE_TRY(all_gather_edges(self, self->nearest, err));
        add_neighbours_of_neighbours(self);
        SEINE_TRY(all_try_candidates(self, err));
    }
    return SEINE_OK;
}

static seine_status all_search(search *self, seine_error *err) {
    seine_pair_finder *finder = self->finder;
    seine_context *context = finder->comparison.context;
    uint32_t length = finder->most_refined ? seine_shortlist_length(finder->top) : finder->top;
    SEINE_TRY(seine_all_create_best(finder, length, &self->nearest, err));
    if (finder->most_refined)
        SEINE_TRY(seine_all_create_best(finder, length, &self->shortlists, err));
    seine_loop loop = {.n_items = seine_n_own_items(context, finder->n_batches),
                       .n_threads = finder->n_threads,
                       .body = run_batch,
                       .shared = self};
    SEINE_TRY(seine_all_agree(&context->group, seine_run_loop(context, loop, err), err));
    SEINE_TRY(seine_all_join_best(self->nearest, err));
    return self->shortlists ? all_refine_shortlists(self, err) : SEINE_OK;
}

seine_status seine_all_find_nearest(seine_pair_finder *finder, seine_best_matches **nearest,
                                    seine_error *err) {
    search self = {.finder = finder};
    seine_status status = all_search(&self, err);
    *nearest = self.nearest;
    seine_best_destroy(self.shortlists);
    seine_buffer_free(&self.tried);
    seine_buffer_free(&self.candidates);
    seine_buffer_free(&self.matches);
    seine_buffer_free(&self.edges);
    free(self.first_edges);
    return status;
}

seine_match *seine_nearest_of(seine_best_matches *nearest, uint32_t genome, unsigned top,
                              size_t *count) {
    seine_match *list = seine_best_of(nearest, genome, count);
    if (*count > top) list += *count - top;
    *count = seine_min(*count, top);
    seine_sort_best_first(list, *count);
    return list;
}
