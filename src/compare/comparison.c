#include "src/compare/comparison.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/random.h"
#include "src/compare/bound_plan.h"
#include "src/index/sketching.h"
#include "src/runtime/context.h"

enum { SLICE_BYTES = 2 << 20, SAMPLED_PAIRS = 256, LEAST_ROWS = 16 };

typedef struct {
    seine_sketch_set *set;
    uint32_t rows_at_once;
    _Atomic uint32_t next_row;
} slicing;

static seine_status slice_rows(void *shared, unsigned worker, seine_error *err) {
    slicing *self = shared;
    const seine_index *index = self->set->index;
    seine_context *context = index->context;
    uint32_t n_rows = (uint32_t)seine_n_genomes(index), n_buckets = index->params.sketch_size;
    seine_workspace *workspace;
    SEINE_TRY(seine_workspace_get(&context->workspaces, worker, index->filter.shape.symbol_bits,
                                  &workspace, err));
    SEINE_TRY(seine_mirror_reserve(&context->allocator, &workspace->extra, SLICE_BYTES, err));
    for (uint32_t first;
         (first = (self->next_row += self->rows_at_once) - self->rows_at_once) < n_rows;) {
        uint32_t count = (uint32_t)seine_min(self->rows_at_once, n_rows - first);
        size_t size = (size_t)count * n_buckets * sizeof(uint16_t);
        memcpy(workspace->extra.host, seine_sketch_of(index, first), size);
        seine_upload(&context->allocator, workspace->stream, &workspace->extra,
                     workspace->extra.host, size, SEINE_STAGED);
        context->backend->sketch->slice(workspace->stream, workspace->extra.device, n_buckets,
                                        first, count, n_rows, self->set->planes.at);
        for (uint32_t row = first; row < first + count; row++) {
            self->set->distinct[row] =
                seine_sketch_distinct(seine_sketch_of(index, row), n_buckets);
            self->set->collisions[row] =
                seine_collision_chance(&index->params, self->set->distinct[row]);
        }
        SEINE_TRY(seine_wait(&context->allocator, workspace->stream, err));
    }
    return SEINE_OK;
}

static seine_status load_set(seine_sketch_set *set, const seine_index *index, seine_sliced *sliced,
                             seine_error *err) {
    seine_context *context = index->context;
    uint64_t n_rows = seine_n_genomes(index), padded = seine_round_up(n_rows + 1, SEINE_SLICE_ROWS);
    uint32_t n_buckets = index->params.sketch_size;
    set->index = index;
    set->distinct = calloc(padded, sizeof *set->distinct);
    set->collisions = calloc(padded, sizeof *set->collisions);
    if (!set->distinct || !set->collisions) return seine_no_memory(err);
    SEINE_TRY(seine_memory_alloc(&context->allocator, &set->planes,
                                 padded * seine_sliced_row_words(n_buckets) * sizeof(uint32_t) *
                                     context->backend->sketch->sliced_copies,
                                 SEINE_FOR_INDEX, err));
    SEINE_TRY(seine_memory_alloc(&context->allocator, &set->device_collisions,
                                 padded * sizeof(uint32_t), SEINE_FOR_WORK, err));
    slicing job = {set, SLICE_BYTES / 2 / n_buckets, 0};
    SEINE_TRY(seine_run_workers(
        &context->group, (unsigned)seine_min(context->n_threads, n_rows / job.rows_at_once + 1),
        slice_rows, &job, err));
    context->backend->memory->copy(context->stream, set->device_collisions.at, set->collisions,
                                   padded * sizeof(uint32_t));
    *sliced = (seine_sliced){set->planes.at, set->device_collisions.at, (uint32_t)n_rows};
    return SEINE_OK;
}

static uint32_t most_collision(const seine_sketch_set *set) {
    uint64_t most = 0;
    for (uint64_t row = 0; row < seine_n_genomes(set->index); row++)
        most = seine_max(most, set->collisions[row]);
    return (uint32_t)most;
}

static seine_status make_rule(seine_comparison *self, const seine_compare_options *options,
                              bool whole_rows, seine_error *err) {
    const seine_params *params = &self->references.index->params;
    uint32_t n_buckets = params->sketch_size;
    size_t size =
        2 * (n_buckets + 1ULL) * sizeof(uint64_t) + SEINE_LEAST_SHARED_ENTRIES * sizeof(uint32_t);
    SEINE_TRY(seine_mirror_reserve(&self->context->allocator, &self->tables, size, err));
    uint64_t *for_signal = self->tables.host, *for_run = for_signal + n_buckets + 1;
    uint32_t *least_shared = (uint32_t *)(for_run + n_buckets + 1);
    uint32_t collision =
        (uint32_t)seine_max(most_collision(self->queries), most_collision(&self->references));
    double level = fmin(SEINE_SIGNAL_LEVEL, SEINE_RUN_LEVEL / (double)seine_max(self->n_tested, 1));
    seine_fill_most_expected(SEINE_SIGNAL_LEVEL, n_buckets, collision, for_signal);
    seine_fill_most_expected(whole_rows ? SEINE_SIGNAL_LEVEL : level, n_buckets, collision,
                             for_run);
    uint64_t least =
        (uint64_t)(pow(options->min_ani / 100, params->sketch_k) * (double)SEINE_FIXED_ONE);
    self->host_rule = (seine_keep_rule){options->all && !whole_rows ? NULL : for_run, for_signal,
                                        options->min_ani > 0 ? seine_max(least, 1) : 0, n_buckets};
    seine_strip *strip = &self->strip;
    if (!options->exhaustive) strip->bound = seine_plan_bound(&self->host_rule, least_shared);
    strip->bound.least_shared = seine_on_device(&self->tables, least_shared);
    strip->rule = self->host_rule;
    strip->rule.most_expected_for_signal = seine_on_device(&self->tables, for_signal);
    if (strip->rule.most_expected)
        strip->rule.most_expected = seine_on_device(&self->tables, for_run);
    seine_upload(&self->context->allocator, self->context->stream, &self->tables, self->tables.host,
                 size, SEINE_DIRECT);
    return seine_wait(&self->context->allocator, self->context->stream, err);
}

seine_status seine_comparison_init(seine_comparison *self, const seine_index *queries,
                                   const seine_index *references,
                                   const seine_compare_options *options, bool whole_rows,
                                   seine_error *err) {
    if (!(options->min_ani >= 0 && options->min_ani <= 100))
        return seine_invalid(err, "the least ANI must be from 0 to 100");
    seine_strip *strip = &self->strip;
    uint64_t n_references = seine_n_genomes(references);
    self->context = references->context;
    self->queries = queries ? &self->own_queries : &self->references;
    self->n_tested =
        queries ? seine_n_genomes(queries) * n_references : n_references * (n_references - 1) / 2;
    if (queries) SEINE_TRY(seine_index_check_alike(references, queries, err));
    seine_phase_begin(&self->context->statistics, SEINE_PHASE_LOAD, 0);
    SEINE_TRY(load_set(&self->references, references, &strip->references, err));
    strip->queries = strip->references;
    if (queries) SEINE_TRY(load_set(&self->own_queries, queries, &strip->queries, err));
    strip->space = queries || whole_rows ? SEINE_ALL_PAIRS
                   : options->top        ? SEINE_OTHER_PAIRS
                                         : SEINE_LATER_PAIRS;
    strip->top = options->top;
    strip->stride = seine_round_up(n_references, 64);
    return make_rule(self, options, whole_rows, err);
}

void seine_comparison_free(seine_comparison *self) {
    seine_sketch_set *sets[] = {&self->references, &self->own_queries};
    for (unsigned i = 0; i < 2; i++) {
        seine_memory_free(&self->context->allocator, &sets[i]->planes);
        seine_memory_free(&self->context->allocator, &sets[i]->device_collisions);
        free(sets[i]->distinct);
        free(sets[i]->collisions);
    }
    seine_mirror_free(&self->context->allocator, &self->tables);
}

uint32_t seine_comparison_strip_rows(const seine_comparison *self, uint64_t wanted_pairs) {
    uint64_t n_queries = self->strip.queries.n_rows, n_references = self->strip.references.n_rows,
             n_kept = 0;
    seine_random random = seine_random_seed(0);
    for (unsigned i = 0; i < SAMPLED_PAIRS && n_queries && n_references; i++) {
        const uint16_t *query =
            seine_sketch_of(self->queries->index, seine_random_below(&random, n_queries));
        const uint16_t *reference =
            seine_sketch_of(self->references.index, seine_random_below(&random, n_references));
        n_kept += seine_keeps(&self->host_rule,
                              seine_count_buckets(query, reference, self->host_rule.n_buckets), 0);
    }
    uint64_t per_row = seine_min(n_references * n_kept / SAMPLED_PAIRS,
                                 self->strip.top ? self->strip.top : UINT64_MAX);
    uint32_t rows = SEINE_SLICE_ROWS;
    while (rows > LEAST_ROWS && rows * per_row > wanted_pairs)
        rows /= 2;
    return rows;
}
