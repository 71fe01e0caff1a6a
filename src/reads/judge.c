#include "src/reads/judge.h"

#include <math.h>
#include <stdlib.h>

enum { DEFAULT_MIN_HITS = 8, DEFAULT_BILLIONTHS = 5000000, BILLION = 1000000000 };
enum { MAX_PIECES = 1 << 14 };

seine_status seine_match_rule_of(const seine_screen_options *options, seine_match_rule *rule,
                                 seine_error *err) {
    if (!(options->min_fraction <= 1))
        return seine_invalid(err, "the least fraction of hits must be from 0 to 1");
    *rule = (seine_match_rule){
        options->min_hits ? options->min_hits : DEFAULT_MIN_HITS, !options->min_hits,
        options->min_fraction < 0   ? 0
        : options->min_fraction > 0 ? (uint64_t)llround(options->min_fraction * BILLION)
                                    : DEFAULT_BILLIONTHS};
    return SEINE_OK;
}

uint64_t seine_hits_needed(const seine_match_rule *rule, uint64_t n_kmers) {
    uint64_t by_count =
        rule->short_reads_need_all ? seine_min(rule->min_hits, n_kmers) : rule->min_hits;
    uint64_t by_fraction = n_kmers / BILLION * rule->min_billionths +
                           seine_div_up(n_kmers % BILLION * rule->min_billionths, BILLION);
    return seine_max(1, seine_max(by_count, by_fraction));
}

/* Sets each unit's `needed`, and returns the longest one's length. */
static uint32_t make_units(seine_judge *self, const seine_batch *batch, seine_unit *units) {
    const seine_workspace *workspace = self->workspace;
    uint64_t longest = 0;
    for (uint32_t i = 0; i < batch->n_pieces; i++) {
        const seine_piece *piece = batch->pieces + i;
        uint64_t n_kmers = workspace->simd->count_bits(workspace->starts, piece->begin, piece->end),
                 needed = n_kmers;
        self->n_kmers += n_kmers;
        self->carried_kmers += n_kmers;
        /* Until a unit ends its threshold is unknown, so all its hits are counted. */
        if (!batch->continues || i + 1 < batch->n_pieces) {
            self->thresholds[i] = seine_hits_needed(&self->screening->rule, self->carried_kmers);
            needed =
                self->thresholds[i] - seine_min(self->thresholds[i], i ? 0 : self->carried_hits);
            self->carried_kmers = 0;
        }
        units[i] = (seine_unit){piece->begin, piece->end, needed <= n_kmers ? (uint32_t)needed : 0};
        longest = seine_max(longest, piece->end - piece->begin);
    }
    return (uint32_t)longest;
}

/* Shards have no whole filter to exit early on: every k-mer is looked up, and scored here. */
static seine_status count_on_shards(seine_judge *self, const seine_unit *units, uint32_t n_units,
                                    uint32_t *counts, seine_error *err) {
    const seine_screening *screening = self->screening;
    seine_workspace *workspace = self->workspace;
    seine_kmers on_device = seine_workspace_kmers(workspace, workspace->starts);
    SEINE_TRY(seine_filter_apply(screening->service, workspace->stream, &on_device,
                                 seine_on_device(&workspace->batch, workspace->hits),
                                 seine_on_device(&workspace->batch, workspace->doubtful), err));
    SEINE_TRY(seine_workspace_fetch_hits(workspace, err));
    seine_kmers kmers = seine_workspace_host_kmers(workspace);
    const seine_shape *scored =
        screening->options->count_low_complexity ? NULL : &screening->index->filter.shape;
    for (uint32_t i = 0; i < n_units; i++)
        counts[i] = workspace->simd->count_hits(scored, &kmers, workspace->hits, units[i]);
    return SEINE_OK;
}

static seine_status count_on_replica(seine_judge *self, const seine_unit *units, uint32_t n_units,
                                     uint32_t longest, uint32_t *counts, seine_error *err) {
    const seine_screen_options *options = self->screening->options;
    seine_workspace *workspace = self->workspace;
    seine_kmers kmers = seine_workspace_kmers(workspace, workspace->starts);
    seine_screen_job job = {seine_on_device(&workspace->extra, units),
                            n_units,
                            longest,
                            !options->no_early_exit,
                            options->count_low_complexity,
                            seine_on_device(&workspace->batch, workspace->hits),
                            seine_on_device(&workspace->batch, workspace->doubtful),
                            self->scratch.at,
                            seine_on_device(&workspace->extra, counts)};
    seine_upload(workspace->allocator, workspace->stream, &workspace->extra, units,
                 n_units * sizeof *units, SEINE_DIRECT);
    self->screening->index->context->backend->filter->screen(
        workspace->stream, &self->screening->index->filter, &kmers, &job);
    seine_download(workspace->allocator, workspace->stream, &workspace->extra, counts,
                   n_units * sizeof *counts);
    return seine_wait(workspace->allocator, workspace->stream, err);
}

static seine_status take_batch(void *user, const seine_batch *batch, seine_error *err) {
    seine_judge *self = user;
    const seine_index *index = self->screening->index;
    seine_unit *units = self->workspace->extra.host;
    uint32_t *counts = (uint32_t *)(units + MAX_PIECES);
    seine_workspace_take(self->workspace, batch, index->params.k);
    seine_workspace_upload(self->workspace, SEINE_DIRECT);
    uint32_t longest = make_units(self, batch, units);
    SEINE_TRY(index->sharded
                  ? count_on_shards(self, units, batch->n_pieces, counts, err)
                  : count_on_replica(self, units, batch->n_pieces, longest, counts, err));
    for (uint32_t i = 0; i < batch->n_pieces; i++) {
        self->carried_hits += counts[i];
        if (batch->continues && i + 1 == batch->n_pieces) break;
        bool kept =
            (self->carried_hits >= self->thresholds[i]) != self->screening->options->deplete;
        seine_buffer_add_char(&self->kept, (char)kept);
        self->carried_hits = 0;
    }
    return SEINE_OK;
}

seine_status seine_judge_init(seine_judge *self, const seine_screening *screening,
                              unsigned workspace, seine_error *err) {
    seine_context *context = screening->index->context;
    const seine_shape *shape = &screening->index->filter.shape;
    self->screening = screening;
    if (!(self->thresholds = malloc(MAX_PIECES * sizeof *self->thresholds)))
        return seine_no_memory(err);
    SEINE_TRY(seine_workspace_get(&context->workspaces, workspace, shape->symbol_bits,
                                  &self->workspace, err));
    seine_packer_options packing =
        seine_workspace_packing(self->workspace, shape->k, MAX_PIECES, take_batch, self);
    SEINE_TRY(seine_packer_init(&self->packer, &packing, err));
    SEINE_TRY(seine_mirror_reserve(&context->allocator, &self->workspace->extra,
                                   MAX_PIECES * (sizeof(seine_unit) + sizeof(uint32_t)), err));
    return seine_memory_alloc(
        &context->allocator, &self->scratch,
        seine_screen_scratch_words(context->workspaces.batch_symbols, MAX_PIECES) *
            sizeof(uint32_t),
        SEINE_FOR_WORK, err);
}

void seine_judge_free(seine_judge *self) {
    seine_memory_free(&self->screening->index->context->allocator, &self->scratch);
    seine_packer_free(&self->packer);
    seine_buffer_free(&self->kept);
    free(self->thresholds);
}

void seine_judge_reset(seine_judge *self) {
    self->kept.size = self->n_kmers = self->carried_kmers = self->carried_hits = 0;
    seine_packer_reset(&self->packer);
}

seine_status seine_judge_finish(seine_judge *self, seine_error *err) {
    seine_packer_flush(&self->packer);
    SEINE_TRY(seine_packer_check(&self->packer, err));
    return seine_buffer_check(&self->kept, err);
}
