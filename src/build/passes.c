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
    return seine_run_workers(context, context->n_threads, self->work, self, err);
}

static seine_status lane_of(const pass *self, unsigned worker, seine_lane **lane,
                            seine_error *err) {
    return seine_lane_get(self->index->context, worker, self->index->filter.shape.symbol_bits, lane,
                          err);
}

/* Uploads the next stored batch and applies it to the filter. The lane is left empty at the end. */
static seine_status next_batch(pass *self, seine_lane *lane, seine_error *err) {
    SEINE_TRY(seine_wait(lane->context, lane->stream, err));
    if (seine_should_stop(lane->context)) return seine_stopped(err);
    SEINE_TRY(seine_store_next(self->store, lane, err));
    if (!lane->n_symbols) return SEINE_OK;
    lane->context->statistics.done_bytes += lane->n_symbols;
    seine_lane_upload(lane, SEINE_STAGED);
    return self->service ? seine_filter_apply(self->service, lane, err) : SEINE_OK;
}

static void lower_all(uint32_t *minima, const uint32_t *others) {
    for (unsigned i = 0; i < COUNT_BUCKETS; i++)
        minima[i] = (uint32_t)seine_min(minima[i], others[i]);
}

static seine_status count_batches(void *shared, unsigned worker, seine_error *err) {
    pass *self = shared;
    seine_context *context = self->index->context;
    size_t row_bytes = COUNT_BUCKETS * sizeof(uint32_t);
    seine_lane *lane;
    SEINE_TRY(lane_of(self, worker, &lane, err));
    SEINE_TRY(seine_mirror_reserve(
        context, &lane->extra,
        row_bytes + seine_most_spans(context->batch_symbols, 1) * sizeof(seine_span), err));
    uint32_t *row = lane->extra.host;
    seine_span *spans = (seine_span *)(row + COUNT_BUCKETS);
    context->backend->fill(lane->stream, lane->extra.device, 0xFF, row_bytes);
    for (;;) {
        SEINE_TRY(next_batch(self, lane, err));
        if (!lane->n_symbols) break;
        uint32_t n_spans = (uint32_t)(seine_cut_spans(spans, 0, lane->n_symbols, 0) - spans);
        seine_kmers kmers = seine_lane_kmers(lane, self->service ? lane->doubtful : lane->starts);
        seine_upload(context, lane->stream, &lane->extra, spans, n_spans * sizeof *spans,
                     SEINE_DIRECT);
        context->backend->minima(lane->stream, &self->index->filter.shape, &kmers,
                                 seine_on_device(&lane->extra, spans), n_spans, COUNT_BUCKETS,
                                 lane->extra.device);
    }
    seine_download(context, lane->stream, &lane->extra, row, row_bytes);
    SEINE_TRY(seine_wait(context, lane->stream, err));
    pthread_mutex_lock(&self->lock);
    lower_all(self->minima, row);
    pthread_mutex_unlock(&self->lock);
    return SEINE_OK;
}

seine_status seine_pass_count(seine_index *index, seine_store *store, bool only_crowded,
                              uint64_t *n_distinct, seine_error *err) {
    seine_context *context = index->context;
    size_t n_ranks = (size_t)context->comm->size, row_bytes = COUNT_BUCKETS * sizeof(uint32_t);
    uint32_t *rows;
    seine_phase_begin(context, only_crowded ? SEINE_PHASE_OVERFLOW : SEINE_PHASE_COUNT,
                      store->n_symbols);
    SEINE_TRY(seine_alloc_together(context, n_ranks, row_bytes, &rows, err));
    pass self = {.index = index,
                 .store = store,
                 .work = count_batches,
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .minima = rows + (size_t)context->comm->rank * COUNT_BUCKETS};
    memset(self.minima, 0xFF, row_bytes);
    seine_store_rewind(store);
    seine_status status =
        only_crowded ? seine_filter_serve(index, SEINE_FIND_CROWDED, run_workers, &self, err)
                     : seine_agree(context, run_workers(NULL, &self, err), err);
    if (!status) seine_gather(context, rows, row_bytes);
    for (size_t rank = 1; rank < n_ranks; rank++)
        lower_all(rows, rows + rank * COUNT_BUCKETS);
    *n_distinct = seine_minima_distinct(rows, COUNT_BUCKETS);
    free(rows);
    return status;
}

static seine_status apply_batches(void *shared, unsigned worker, seine_error *err) {
    seine_lane *lane;
    SEINE_TRY(lane_of(shared, worker, &lane, err));
    do
        SEINE_TRY(next_batch(shared, lane, err));
    while (lane->n_symbols);
    return SEINE_OK;
}

seine_status seine_pass_insert(seine_index *index, seine_store *store, seine_section which,
                               seine_error *err) {
    seine_context *context = index->context;
    bool is_main = which == SEINE_SECTION_MAIN;
    pass self = {.index = index, .store = store, .work = apply_batches};
    seine_phase_begin(context, is_main ? SEINE_PHASE_INSERT : SEINE_PHASE_OVERFLOW,
                      store->n_symbols);
    seine_store_rewind(store);
    SEINE_TRY(seine_filter_serve(index, is_main ? SEINE_INSERT : SEINE_INSERT_CROWDED, run_workers,
                                 &self, err));
    if (is_main) seine_count(context, SEINE_COUNT_INSERTED_SYMBOLS, store->n_symbols);
    if (index->sharded || !seine_has_peers(context)) return SEINE_OK;

    const seine_tier *tier = seine_tier_of(index, which);
    seine_exchange exchange;
    SEINE_TRY(seine_exchange_ready(context, &exchange, err));
    /* Nothing is exchanged here, but the transport starts up outside the timed phase. */
    SEINE_TRY(context->comm->table->or_device(context->comm, &exchange, tier->words, 0, err));
    seine_phase_begin(context, SEINE_PHASE_REDUCE, 0);
    seine_count(context, SEINE_COUNT_REDUCED_BYTES, tier->count * SEINE_BLOCK_BYTES);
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
    seine_lane *lane;
    if (begin == end) return SEINE_OK;
    SEINE_TRY(lane_of(self, worker, &lane, err));
    SEINE_TRY(seine_mirror_reserve(context, &lane->extra, sizeof(seine_fill_histogram), err));
    context->backend->fill(lane->stream, lane->extra.device, 0, sizeof(seine_fill_histogram));
    context->backend->count_fill(lane->stream, seine_tier_block(held, share.first + begin),
                                 end - begin, lane->extra.device);
    seine_download(context, lane->stream, &lane->extra, lane->extra.host,
                   sizeof(seine_fill_histogram));
    SEINE_TRY(seine_wait(context, lane->stream, err));
    pthread_mutex_lock(&self->lock);
    for (unsigned fill = 0; fill <= SEINE_BLOCK_BITS; fill++)
        self->fills[fill] += ((const uint64_t *)lane->extra.host)[fill];
    pthread_mutex_unlock(&self->lock);
    return SEINE_OK;
}

seine_status seine_pass_count_fills(seine_index *index, seine_fill_histogram fills,
                                    seine_error *err) {
    pass self = {
        .index = index, .work = count_fills, .lock = PTHREAD_MUTEX_INITIALIZER, .fills = fills};
    seine_phase_begin(index->context, SEINE_PHASE_OVERFLOW, 0);
    memset(fills, 0, sizeof(seine_fill_histogram));
    SEINE_TRY(seine_agree(index->context, run_workers(NULL, &self, err), err));
    return seine_sum(index->context, fills, SEINE_BLOCK_BITS + 1, err);
}

static void make_probes(seine_lane *lane, unsigned k, uint64_t first, uint64_t count) {
    uint64_t n_words = seine_packed_words(PROBE_SYMBOLS, lane->symbol_bits);
    seine_lane_lay_out(lane, count * PROBE_SYMBOLS);
    lane->context->simd->mark_starts(k, NULL, PROBE_SYMBOLS, lane->starts);
    for (uint64_t i = 0; i < count; i++) {
        seine_random random = seine_random_seed(0x5E17E00000000000ULL + first + i);
        seine_random_symbols(&random, lane->symbol_bits, lane->words + i * n_words, n_words);
        if (i) memcpy(lane->starts + i * (PROBE_SYMBOLS / 64), lane->starts, PROBE_SYMBOLS / 8);
    }
}

static seine_status probe(void *shared, unsigned worker, seine_error *err) {
    pass *self = shared;
    seine_context *context = self->index->context;
    uint64_t per_batch = context->batch_symbols / PROBE_SYMBOLS;
    seine_lane *lane;
    SEINE_TRY(lane_of(self, worker, &lane, err));
    for (uint64_t first; (first = (self->next_probe += per_batch) - per_batch) < self->end_probe;) {
        if (seine_should_stop(context)) return seine_stopped(err);
        make_probes(lane, self->index->filter.shape.k, first,
                    seine_min(per_batch, self->end_probe - first));
        context->statistics.done_bytes += lane->n_symbols;
        seine_lane_upload(lane, SEINE_DIRECT);
        SEINE_TRY(seine_filter_apply(self->service, lane, err));
        SEINE_TRY(seine_lane_fetch_hits(lane, err));
        self->n_hits += context->simd->count_bits(lane->hits, 0, lane->n_symbols);
    }
    return SEINE_OK;
}

seine_status seine_pass_probe(seine_index *index, uint64_t *n_probes, uint64_t *n_hits,
                              seine_error *err) {
    const seine_comm *comm = index->context->comm;
    uint64_t n_stretches = seine_div_up(*n_probes, PROBE_SYMBOLS);
    pass self = {.index = index,
                 .work = probe,
                 .next_probe = n_stretches * (uint64_t)comm->rank / (uint64_t)comm->size,
                 .end_probe = n_stretches * (uint64_t)(comm->rank + 1) / (uint64_t)comm->size};
    seine_phase_begin(index->context, SEINE_PHASE_MEASURE,
                      (self.end_probe - self.next_probe) * PROBE_SYMBOLS);
    SEINE_TRY(seine_filter_serve(index, SEINE_LOOK_UP, run_workers, &self, err));
    *n_probes = n_stretches * (PROBE_SYMBOLS - index->filter.shape.k + 1);
    *n_hits = self.n_hits;
    return seine_sum(index->context, n_hits, 1, err);
}
