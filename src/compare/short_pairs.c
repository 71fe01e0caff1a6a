#include "src/compare/short_pairs.h"

#include <stdlib.h>

#include "src/compare/candidates.h"
#include "src/compare/seed_index.h"

/* With this many buckets expected of an exact piece, the sketches find 99.9% of those at 95%. */
enum { ENOUGH_BUCKETS = 32 };

/* This is about as sensitive as the sketches are for the shortest genomes that they handle. */
static const seine_seed_goal GOAL = {
    .identity = 0.95, .share_of_shorter = 0.5, .sufficient_share = 1};

/* The seeds of the long genomes of one side are looked up among those of the other's short ones. */
typedef struct {
    seine_seed_index *short_genomes;
    uint64_t ratio;
    seine_pair_space space;
    bool short_is_query, short_is_reference; /* within one index, both */
    seine_buffer *found;                     /* by each thread */
} search;

uint64_t seine_short_ratio(const seine_params *params) {
    return seine_max(params->sketch_size / ENOUGH_BUCKETS, 2);
}

static void add_pair(const search *self, unsigned thread, uint32_t query, uint32_t reference) {
    seine_candidate pair = {.query = query, .reference = reference};
    if (self->space != SEINE_LATER_PAIRS || query < reference)
        seine_buffer_add(self->found + thread, &pair, sizeof pair);
}

static seine_status look_up(void *user, unsigned thread, const seine_seeds *seeds,
                            seine_error *err) {
    const search *self = user;
    seine_seed_hit *hits;
    size_t n_hits;
    SEINE_TRY(seine_look_up_seeds(self->short_genomes, thread, seeds, &hits, &n_hits, err));
    for (const seine_seed_hit *hit = hits; hit < hits + n_hits; hit++) {
        uint64_t size = seine_indexed_sampling(self->short_genomes, hit->genome)->size;
        if (size * self->ratio >= seeds->sampling.size) continue;
        if (self->short_is_query) add_pair(self, thread, hit->genome, seeds->genome);
        if (self->short_is_reference) add_pair(self, thread, seeds->genome, hit->genome);
    }
    return SEINE_OK;
}

static seine_status all_search(search self, const seine_sketch_set *short_side,
                               const seine_sketch_set *long_side, seine_error *err) {
    uint64_t smallest = UINT64_MAX, largest = 0;
    for (uint32_t row = 0; row < short_side->rows.count; row++)
        smallest = seine_min(smallest, short_side->distinct[row]);
    for (uint32_t row = 0; row < long_side->rows.count; row++)
        largest = seine_max(largest, long_side->distinct[row]);
    seine_genome_range shorts = {.index = short_side->index,
                                 .rows = short_side->rows,
                                 .end_size = seine_div_up(largest, self.ratio)};
    if (smallest >= shorts.end_size) return SEINE_OK;
    seine_genome_range longs = {.index = long_side->index,
                                .rows = long_side->rows,
                                .least_size = smallest * self.ratio + 1,
                                .end_size = UINT64_MAX};
    seine_seed_rule rule = seine_seed_rule_of(GOAL, &shorts.index->params, UINT64_MAX);
    seine_status status = seine_all_index_seeds(&shorts, &rule, &self.short_genomes, err);
    rule.smallest_size = smallest;
    if (!status) longs.wanted = seine_bloom_of_seeds(self.short_genomes);
    if (!status)
        status = seine_all_agree(&long_side->context->group,
                                 seine_sample_genomes(&longs, &rule, look_up, &self, err), err);
    free(longs.wanted.words);
    seine_seed_index_destroy(self.short_genomes);
    return status;
}

seine_status seine_all_find_short_pairs(const seine_comparison *comparison, seine_buffer *pairs,
                                        seine_error *err) {
    const seine_sketch_set *queries = comparison->queries, *references = &comparison->references;
    seine_context *context = comparison->context;
    search self = {.ratio = seine_short_ratio(&references->index->params),
                   .space = comparison->batch.space,
                   .short_is_query = true,
                   .short_is_reference = queries == references};
    SEINE_TRY(
        seine_all_alloc(&context->group, context->n_threads, sizeof *self.found, &self.found, err));
    seine_status status = all_search(self, queries, references, err);
    self.short_is_query = false;
    self.short_is_reference = true;
    if (!status && queries != references) status = all_search(self, references, queries, err);
    status = seine_all_join_buffers(context, self.found, status, pairs, err);
    if (!status) seine_sort_candidates(pairs);
    return status;
}
