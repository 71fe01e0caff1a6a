#include "src/build/passes.h"

#include <stdlib.h>

#include "src/base/random.h"
#include "src/index/filter_service.h"
#include "src/index/sketching.h"

enum { COUNT_BUCKETS = 65536 };

/* Probes come in seeded stretches that fit the smallest batch, so that no setting changes them. */
enum { PROBE_SYMBOLS = SEINE_GROUP_SYMBOLS };

typedef struct {
    seine_index *index;
    seine_store *store;
    seine_service *service; /* null for a pass that leaves the filter alone */
    seine_member work;
    pthread_mutex_t lock;
    uint32_t *minima;
    uint64_t *fills, end_probe;
    _Atomic uint64_t next_probe, n_hits;
} pass;

static seine_status run_workers(seine_service *service, void *user, seine_error *err) {
    pass *self = user;
    seine_context *context = self->index->context;
    self->service = service;
    return seine_run_workers(&context->group, context->n_threads, self->work, self, err);
}

static seine_status workspace_of(const pass *self, unsigned worker, seine_workspace **workspace,
                                 seine_error *err) {
    return seine_workspace_get(&self->index->context->workspaces, worker,
                               self->index->filter.shape.symbol_bits, workspace, err);
}

static seine_status apply(const pass *self, seine_workspace *workspace, seine_error *err) {
    seine_kmers on_device = seine_workspace_kmers(workspace, workspace->starts);
    return seine_filter_apply(self->service, workspace->stream, &on_device,
                              seine_on_device(&workspace->batch, workspace->hits),
                              seine_on_device(&workspace->batch, workspace->doubtful), err);
}

/* Uploads the next stored batch and applies it to the filter. The workspace is left empty at the
 * end. */
static seine_status next_batch(pass *self, seine_workspace *workspace, seine_error *err) {
    SEINE_TRY(seine_wait(workspace->allocator, workspace->stream, err));
    if (seine_should_stop(&self->index->context->group)) return seine_stopped(err);
    SEINE_TRY(seine_store_next(self->store, workspace, err));
    if (!workspace->n_symbols) return SEINE_OK;
    self->index->context->statistics.done_bytes += workspace->n_symbols;
    seine_workspace_upload(workspace, SEINE_STAGED);
    return self->service ? apply(self, workspace, err) : SEINE_OK;
}

static void lower_all(uint32_t *minima, const uint32_t *others) {
    for (unsigned i = 0; i < COUNT_BUCKETS; i++)
        minima[i] = (uint32_t)seine_min(minima[i], others[i]);
}

static seine_status count_batches(void *shared, unsigned worker, seine_error *err) {
    pass *self = shared;
    seine_context *context = self->index->context;
    size_t row_bytes = COUNT_BUCKETS * sizeof(uint32_t);
    seine_workspace *workspace;
    SEINE_TRY(workspace_of(self, worker, &workspace, err));
    SEINE_TRY(seine_mirror_reserve(
        &context->allocator, &workspace->extra,
        row_bytes + seine_most_spans(context->workspaces.batch_symbols, 1) * sizeof(seine_span),
        err));
    uint32_t *row = workspace->extra.host;
    seine_span *spans = (seine_span *)(row + COUNT_BUCKETS);
    context->backend->memory->fill(workspace->stream, workspace->extra.device, 0xFF, row_bytes);
    for (;;) {
        SEINE_TRY(next_batch(self, workspace, err));
        if (!workspace->n_symbols) break;
        uint32_t n_spans = (uint32_t)(seine_cut_spans(spans, 0, workspace->n_symbols, 0) - spans);
        seine_kmers kmers = seine_workspace_kmers(workspace, self->service ? workspace->doubtful
                                                                           : workspace->starts);
        seine_upload(&context->allocator, workspace->stream, &workspace->extra, spans,
                     n_spans * sizeof *spans, SEINE_DIRECT);
        context->backend->sketch->minima(workspace->stream, &self->index->filter.shape, &kmers,
                                         seine_on_device(&workspace->extra, spans), n_spans,
                                         COUNT_BUCKETS, workspace->extra.device);
    }
    seine_download(&context->allocator, workspace->stream, &workspace->extra, row, row_bytes);
    SEINE_TRY(seine_wait(&context->allocator, workspace->stream, err));
    pthread_mutex_lock(&self->lock);
    lower_all(self->minima, row);
    pthread_mutex_unlock(&self->lock);
    return SEINE_OK;
}

seine_status seine_all_count_kmers(seine_index *index, seine_store *store, bool only_crowded,
                                   uint64_t *n_distinct, seine_error *err) {
    seine_context *context = index->context;
    size_t n_ranks = (size_t)context->comm->size, row_bytes = COUNT_BUCKETS * sizeof(uint32_t);
    uint32_t *rows;
    seine_phase_begin(&context->statistics, only_crowded ? SEINE_PHASE_OVERFLOW : SEINE_PHASE_COUNT,
                      store->n_symbols);
    SEINE_TRY(seine_all_alloc(&context->group, n_ranks, row_bytes, &rows, err));
    pass self = {.index = index,
                 .store = store,
                 .work = count_batches,
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .minima = rows + (size_t)context->comm->rank * COUNT_BUCKETS};
    memset(self.minima, 0xFF, row_bytes);
    seine_store_rewind(store);
    seine_status status =
        only_crowded ? seine_all_serve_filter(index, SEINE_FIND_CROWDED, run_workers, &self, err)
                     : seine_all_agree(&context->group, run_workers(NULL, &self, err), err);
    if (!status) seine_all_gather(&context->group, rows, row_bytes);
    for (size_t rank = 1; rank < n_ranks; rank++)
        lower_all(rows, rows + rank * COUNT_BUCKETS);
    *n_distinct = seine_minima_distinct(rows, COUNT_BUCKETS);
    free(rows);
    return status;
}

static seine_status apply_batches(void *shared, unsigned worker, seine_error *err) {
    seine_workspace *workspace;
    SEINE_TRY(workspace_of(shared, worker, &workspace, err));
    do
        SEINE_TRY(next_batch(shared, workspace, err));
    while (workspace->n_symbols);
    return SEINE_OK;
}

seine_status seine_all_insert(seine_index *index, seine_store *store, seine_section which,
                              seine_error *err) {
    seine_context *context = index->context;
    bool is_main = which == SEINE_SECTION_MAIN;
    pass self = {.index = index, .store = store, .work = apply_batches};
    seine_phase_begin(&context->statistics, is_main ? SEINE_PHASE_INSERT : SEINE_PHASE_OVERFLOW,
                      store->n_symbols);
    seine_store_rewind(store);
    SEINE_TRY(seine_all_serve_filter(index, is_main ? SEINE_INSERT : SEINE_INSERT_CROWDED,
                                     run_workers, &self, err));
    if (is_main) seine_count(&context->statistics, SEINE_COUNT_INSERTED_SYMBOLS, store->n_symbols);
    if (index->sharded || !seine_has_peers(context)) return SEINE_OK;

    const seine_tier *tier = seine_tier_of(index, which);
    seine_exchange exchange;
    SEINE_TRY(seine_all_ready_exchange(context, &exchange, err));
    /* Nothing is exchanged here, but the transport starts up outside the timed phase. */
    SEINE_TRY(context->comm->table->or_device(context->comm, &exchange, tier->words, 0, err));
    seine_phase_begin(&context->statistics, SEINE_PHASE_REDUCE, 0);
    seine_count(&context->statistics, SEINE_COUNT_REDUCED_BYTES, tier->count * SEINE_BLOCK_BYTES);
    return context->comm->table->or_device(context->comm, &exchange, tier->words,
                                           tier->count * SEINE_BLOCK_WORDS, err);
}

static seine_status count_fills(void *shared, unsigned worker, seine_error *err) {
    pass *self = shared;
    seine_context *context = self->index->context;
    const seine_tier *held = &self->index->filter.main;
    seine_tier share = seine_shard_of(held->n_blocks, context->comm->rank, context->comm->size);
    uint64_t begin = share.count * worker / context->n_threads,
             end = share.count * (worker + 1) / context->n_threads;
    seine_workspace *workspace;
    if (begin == end) return SEINE_OK;
    SEINE_TRY(workspace_of(self, worker, &workspace, err));
    SEINE_TRY(seine_mirror_reserve(&context->allocator, &workspace->extra,
                                   sizeof(seine_fill_histogram), err));
    context->backend->memory->fill(workspace->stream, workspace->extra.device, 0,
                                   sizeof(seine_fill_histogram));
    context->backend->filter->count_fill(workspace->stream,
                                         seine_tier_block(held, share.first + begin), end - begin,
                                         workspace->extra.device);
    seine_download(&context->allocator, workspace->stream, &workspace->extra, workspace->extra.host,
                   sizeof(seine_fill_histogram));
    SEINE_TRY(seine_wait(&context->allocator, workspace->stream, err));
    pthread_mutex_lock(&self->lock);
    for (unsigned fill = 0; fill <= SEINE_BLOCK_BITS; fill++)
        self->fills[fill] += ((const uint64_t *)workspace->extra.host)[fill];
    pthread_mutex_unlock(&self->lock);
    return SEINE_OK;
}

seine_status seine_all_count_fills(seine_index *index, seine_fill_histogram fills,
                                   seine_error *err) {
    pass self = {
        .index = index, .work = count_fills, .lock = PTHREAD_MUTEX_INITIALIZER, .fills = fills};
    seine_phase_begin(&index->context->statistics, SEINE_PHASE_OVERFLOW, 0);
    memset(fills, 0, sizeof(seine_fill_histogram));
    SEINE_TRY(seine_all_agree(&index->context->group, run_workers(NULL, &self, err), err));
    return seine_all_sum(&index->context->group, fills, SEINE_BLOCK_BITS + 1, err);
}

static void make_probes(seine_workspace *workspace, unsigned k, uint64_t first, uint64_t count) {
    uint64_t n_words = seine_packed_words(PROBE_SYMBOLS, workspace->symbol_bits);
    seine_workspace_lay_out(workspace, count * PROBE_SYMBOLS);
    workspace->simd->mark_starts(k, NULL, PROBE_SYMBOLS, workspace->starts);
    for (uint64_t i = 0; i < count; i++) {
        seine_random random = seine_random_seed(0x5E17E00000000000ULL + first + i);
        seine_random_symbols(&random, workspace->symbol_bits, workspace->words + i * n_words,
                             n_words);
        if (i)
            memcpy(workspace->starts + i * (PROBE_SYMBOLS / 64), workspace->starts,
                   PROBE_SYMBOLS / 8);
    }
}

static seine_status probe(void *shared, unsigned worker, seine_error *err) {
    pass *self = shared;
    seine_context *context = self->index->context;
    uint64_t per_batch = context->workspaces.batch_symbols / PROBE_SYMBOLS;
    seine_workspace *workspace;
    SEINE_TRY(workspace_of(self, worker, &workspace, err));
    for (uint64_t first; (first = (self->next_probe += per_batch) - per_batch) < self->end_probe;) {
        if (seine_should_stop(&context->group)) return seine_stopped(err);
        make_probes(workspace, self->index->filter.shape.k, first,
                    seine_min(per_batch, self->end_probe - first));
        context->statistics.done_bytes += workspace->n_symbols;
        seine_workspace_upload(workspace, SEINE_DIRECT);
        SEINE_TRY(apply(self, workspace, err));
        SEINE_TRY(seine_workspace_fetch_hits(workspace, err));
        self->n_hits += context->simd->count_bits(workspace->hits, 0, workspace->n_symbols);
    }
    return SEINE_OK;
}

seine_status seine_all_probe(seine_index *index, uint64_t *n_probes, uint64_t *n_hits,
                             seine_error *err) {
    const seine_comm *comm = index->context->comm;
    uint64_t n_stretches = seine_div_up(*n_probes, PROBE_SYMBOLS);
    pass self = {.index = index,
                 .work = probe,
                 .next_probe = n_stretches * (uint64_t)comm->rank / (uint64_t)comm->size,
                 .end_probe = n_stretches * (uint64_t)(comm->rank + 1) / (uint64_t)comm->size};
    seine_phase_begin(&index->context->statistics, SEINE_PHASE_MEASURE,
                      (self.end_probe - self.next_probe) * PROBE_SYMBOLS);
    SEINE_TRY(seine_all_serve_filter(index, SEINE_LOOK_UP, run_workers, &self, err));
    *n_probes = n_stretches * (PROBE_SYMBOLS - index->filter.shape.k + 1);
    *n_hits = self.n_hits;
    return seine_all_sum(&index->context->group, n_hits, 1, err);
}
