#include "src/compare/comparison.h"

#include <math.h>

#include "src/base/random.h"
#include "src/compare/bound_plan.h"
#include "src/index/sketching.h"

static uint32_t most_collision(const seine_sketch_set *set) {
    uint64_t most = 0;
    for (uint64_t row = 0; row < seine_n_genomes(set->index); row++)
        most = seine_max(most, set->collisions[row]);
    return (uint32_t)most;
}

/* Sets kept_share, and returns the share of the pairs that pass the bound. */
static double sample_pairs(seine_comparison *self, const seine_bound *bound) {
    enum { MOST_SAMPLED = 512, PAIRS_A_SAMPLE = 4096 };
    uint32_t n_buckets = self->host_rule.n_buckets, n_kept = 0, n_passing = 0;
    uint64_t n_sampled = seine_min(MOST_SAMPLED, seine_div_up(self->n_tested, PAIRS_A_SAMPLE));
    seine_random random = seine_random_seed(0);
    for (uint64_t i = 0; i < n_sampled; i++) {
        const uint16_t *query = seine_sketch_of(
            self->queries->index, seine_random_below(&random, self->strip.queries.n_rows));
        const uint16_t *reference = seine_sketch_of(
            self->references.index, seine_random_below(&random, self->strip.references.n_rows));
        if (bound->low_planes && !seine_bound_passes(bound, query, reference, n_buckets)) continue;
        n_passing++;
        n_kept +=
            seine_keeps(&self->host_rule, seine_count_buckets(query, reference, n_buckets), 0);
    }
    self->kept_share = n_kept / (double)seine_max(n_sampled, 1);
    return n_passing / (double)seine_max(n_sampled, 1);
}

static void choose_bound(seine_comparison *self, bool exhaustive, uint32_t *least_shared) {
    seine_bound bound = {0};
    if (!exhaustive) bound = seine_plan_bound(&self->host_rule, least_shared);
    double passing_share = sample_pairs(self, &bound);
    if (seine_bound_pays(&bound, self->host_rule.n_buckets, passing_share,
                         self->context->backend->sketch->lone_pair_cost))
        self->strip.bound = bound;
    self->strip.bound.least_shared = seine_on_device(&self->tables, least_shared);
}

static seine_status make_rule(seine_comparison *self, const seine_selection *selection,
                              seine_error *err) {
    seine_context *context = self->context;
    const seine_params *params = &self->references.index->params;
    uint32_t n_buckets = params->sketch_size;
    size_t size =
        2 * (n_buckets + 1ULL) * sizeof(uint64_t) + SEINE_LEAST_SHARED_ENTRIES * sizeof(uint32_t);
    SEINE_TRY(seine_mirror_reserve(&context->allocator, &self->tables, size, err));
    uint64_t *for_signal = self->tables.host, *for_run = for_signal + n_buckets + 1;
    uint32_t collision =
        (uint32_t)seine_max(most_collision(self->queries), most_collision(&self->references));
    double level = fmin(SEINE_SIGNAL_LEVEL, SEINE_RUN_LEVEL / (double)seine_max(self->n_tested, 1));
    seine_fill_most_expected(SEINE_SIGNAL_LEVEL, n_buckets, collision, for_signal);
    seine_fill_most_expected(selection->level == SEINE_KEEP_SIGNAL ? SEINE_SIGNAL_LEVEL : level,
                             n_buckets, collision, for_run);
    uint64_t least =
        (uint64_t)(pow(selection->min_ani / 100, params->sketch_k) * (double)SEINE_FIXED_ONE);
    self->host_rule =
        (seine_keep_rule){.most_expected = selection->level == SEINE_KEEP_ALL ? NULL : for_run,
                          .most_expected_for_signal = for_signal,
                          .min_containment = selection->min_ani > 0 ? seine_max(least, 1) : 0,
                          .n_buckets = n_buckets};
    choose_bound(self, selection->exhaustive, (uint32_t *)(for_run + n_buckets + 1));
    seine_keep_rule *rule = &self->strip.rule;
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
    self->n_tested =
        queries ? seine_n_genomes(queries) * n_references : n_references * (n_references - 1) / 2;
    if (queries) SEINE_TRY(seine_index_check_alike(references, queries, err));
    seine_phase_begin(&self->context->statistics, SEINE_PHASE_LOAD, 0);
    SEINE_TRY(seine_sketch_set_load(&self->references, self->context, references, err));
    if (queries) SEINE_TRY(seine_sketch_set_load(&self->own_queries, self->context, queries, err));
    self->strip = (seine_strip){.queries = self->queries->sliced,
                                .references = self->references.sliced,
                                .space = selection->space,
                                .top = selection->top,
                                .stride = seine_round_up(n_references, 64)};
    return make_rule(self, selection, err);
}

void seine_comparison_free(seine_comparison *self) {
    if (!self->context) return;
    seine_sketch_set_free(&self->references);
    seine_sketch_set_free(&self->own_queries);
    seine_mirror_free(&self->context->allocator, &self->tables);
}

seine_similarity seine_comparison_estimate(const seine_comparison *self, const seine_pair *pair) {
    return seine_estimate(&self->references.index->params, seine_counts_of(pair),
                          self->queries->distinct[pair->query],
                          self->references.distinct[pair->reference]);
}

uint64_t seine_comparison_rank_key(const seine_comparison *self, const seine_pair *pair) {
    uint64_t collision = seine_max(self->queries->collisions[pair->query],
                                   self->references.collisions[pair->reference]);
    return seine_rank_key(&self->host_rule, seine_counts_of(pair), (uint32_t)collision,
                          pair->reference);
}
