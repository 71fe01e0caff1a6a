#include "src/compare/comparison.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/random.h"
#include "src/compare/bound_plan.h"
#include "src/index/sketching.h"

static uint32_t most_collision(const seine_sketch_set *set) {
    uint64_t most = 0;
    for (uint64_t row = 0; row < set->rows.count; row++)
        most = seine_max(most, set->collisions[row]);
    return (uint32_t)most;
}

static seine_status read_random_sketch(const seine_sketch_set *set, seine_random *random,
                                       uint16_t *sketch, seine_error *err) {
    uint32_t genome = set->rows.first + (uint32_t)seine_random_below(random, set->rows.count);
    return seine_read_sketches(set->index, (seine_rows){genome, 1}, sketch, err);
}

/* A sample of the pairs shows how many are kept, and whether the bound would save time. */
static seine_status choose_bound(seine_comparison *self, bool exhaustive, uint32_t *least_shared,
                                 seine_error *err) {
    enum { MOST_SAMPLED = 512, PAIRS_A_SAMPLE = 4096 };
    seine_bound bound = {0};
    if (!exhaustive) bound = seine_plan_bound(&self->host_rule, least_shared);
    uint32_t n_buckets = self->host_rule.n_buckets, n_kept = 0, n_passing = 0;
    uint64_t n_sampled = seine_min(MOST_SAMPLED, seine_div_up(self->n_tested, PAIRS_A_SAMPLE));
    seine_random random = seine_random_seed(0);
    uint16_t *query = malloc(2 * sizeof *query * n_buckets);
    seine_status status = query ? SEINE_OK : seine_no_memory(err);
    for (uint64_t i = 0; !status && i < n_sampled; i++) {
        uint16_t *reference = query + n_buckets;
        status = read_random_sketch(self->queries, &random, query, err);
        if (!status) status = read_random_sketch(&self->references, &random, reference, err);
        if (status ||
            (bound.low_planes && !seine_bound_passes(&bound, query, reference, n_buckets)))
            continue;
        n_passing++;
        n_kept +=
            seine_keeps(&self->host_rule, seine_count_buckets(query, reference, n_buckets), 0);
    }
    free(query);
    self->kept_share = n_kept / (double)seine_max(n_sampled, 1);
    if (seine_bound_pays(&bound, n_buckets, n_passing / (double)seine_max(n_sampled, 1),
                         self->context->backend->sketch->lone_pair_cost))
        self->batch.bound = bound;
    self->batch.bound.least_shared = seine_on_device(&self->tables, least_shared);
    return status;
}

static seine_status make_rule(seine_comparison *self, const seine_selection *selection,
                              seine_error *err) {
    seine_context *context = self->context;
    const seine_params *params = &self->references.index->params;
    uint32_t n_buckets = params->sketch_size;
    size_t size =
        2 * (n_buckets + 1ULL) * sizeof(uint64_t) + SEINE_LEAST_SHARED_ENTRIES * sizeof(uint32_t);
    SEINE_TRY(seine_mirror_reserve(&context->allocator, &self->tables, size, err));
    if (!self->tables.host) return seine_no_memory(err);
    uint64_t *for_signal = self->tables.host, *for_run = for_signal + n_buckets + 1;
    uint32_t collision =
        (uint32_t)seine_max(most_collision(self->queries), most_collision(&self->references));
    self->significance =
        fmin(SEINE_SIGNAL_LEVEL, SEINE_RUN_LEVEL / (double)seine_max(self->n_tested, 1));
    seine_fill_most_expected(SEINE_SIGNAL_LEVEL, n_buckets, collision, for_signal);
    seine_fill_most_expected(selection->level == SEINE_KEEP_SIGNAL ? SEINE_SIGNAL_LEVEL
                                                                   : self->significance,
                             n_buckets, collision, for_run);
    uint64_t least =
        (uint64_t)(pow(selection->min_ani / 100, params->sketch_k) * (double)SEINE_FIXED_ONE);
    self->host_rule =
        (seine_keep_rule){.most_expected = selection->level == SEINE_KEEP_ALL ? NULL : for_run,
                          .most_expected_for_signal = for_signal,
                          .min_containment = selection->min_ani > 0 ? seine_max(least, 1) : 0,
                          .n_buckets = n_buckets};
    SEINE_TRY(
        choose_bound(self, selection->exhaustive, (uint32_t *)(for_run + n_buckets + 1), err));
    seine_keep_rule *rule = &self->batch.rule;
    *rule = self->host_rule;
    rule->most_expected_for_signal = seine_on_device(&self->tables, for_signal);
    if (rule->most_expected) rule->most_expected = seine_on_device(&self->tables, for_run);
    seine_upload(&context->allocator, context->stream, &self->tables, for_signal, size,
                 SEINE_DIRECT);
    return seine_wait(&context->allocator, context->stream, err);
}

seine_status seine_comparison_init(seine_comparison *self, const seine_index *queries,
                                   const seine_index *references, const seine_selection *selection,
                                   seine_error *err) {
    uint64_t n_references = seine_n_genomes(references);
    self->context = references->context;
    self->queries = queries ? &self->own_queries : &self->references;
    self->n_tested = seine_n_pairs(queries, references);
    if (queries) SEINE_TRY(seine_index_check_alike(references, queries, err));
    seine_phase_begin(&self->context->statistics, SEINE_PHASE_LOAD, 0);
    SEINE_TRY(seine_sketch_set_borrow(&self->references, references, err));
    if (queries) {
        seine_rows rows = selection->queries.count ? selection->queries : seine_all_rows(queries);
        SEINE_TRY(seine_sketch_set_load(&self->own_queries, self->context, queries, rows, err));
    }
    self->batch = (seine_query_batch){.queries = self->queries->sliced,
                                      .references = self->references.sliced,
                                      .space = selection->space,
                                      .top = selection->top,
                                      .stride = seine_round_up(n_references, 64)};
    return make_rule(self, selection, err);
}

void seine_comparison_free(seine_comparison *self) {
    if (!self->context) return;
    seine_sketch_set_free(&self->own_queries);
    seine_mirror_free(&self->context->allocator, &self->tables);
}

seine_similarity seine_comparison_estimate(const seine_comparison *self, const seine_pair *pair) {
    return seine_estimate(&self->references.index->params, seine_counts_of(pair),
                          seine_distinct_of(self->queries, pair->query),
                          seine_distinct_of(&self->references, pair->reference));
}

uint64_t seine_comparison_rank_key(const seine_comparison *self, const seine_pair *pair) {
    uint64_t collision =
        seine_max(self->queries->collisions[pair->query - self->queries->rows.first],
                  self->references.collisions[pair->reference]);
    return seine_rank_key(&self->host_rule, seine_counts_of(pair), (uint32_t)collision,
                          pair->reference);
}
