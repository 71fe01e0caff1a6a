#include "src/build/passes.h"

#include <stdlib.h>

#include "src/base/random.h"
#include "src/index/filter_service.h"
#include "src/index/sketching.h"

enum { COUNT_BUCKETS = 65536, ROW_BYTES = COUNT_BUCKETS * sizeof(uint32_t) };

/* A probe is a seeded random sequence that fits the smallest batch, so no setting changes it. */
enum { PROBE_SYMBOLS = SEINE_GROUP_SYMBOLS };

typedef struct pass {
    seine_passes *passes;
    seine_context *context;
    const seine_filter *filter;
    seine_status (*work)(struct pass *, seine_pass_worker *, uint64_t item, seine_error *);
    seine_service *service; /* null for a pass that leaves the filter alone */
    bool only_crowded;
    uint64_t batch_symbols;
    pthread_mutex_t lock;
    const seine_shape *counted;
    uint32_t *minima;
    seine_batch_visitor *visit;
    void *user;
    seine_visit_kind kind;
    bool is_probing;
    uint64_t first_probe, n_probes;
    _Atomic uint64_t n_hits;
} pass;

void seine_passes_end(seine_passes *passes) {
    seine_context *context = passes->index->context;
    for (unsigned i = 0; passes->workers && i < context->n_threads; i++) {
        seine_pass_worker *worker = passes->workers + i;
        context->backend->memory->stream_close(worker->stream);
        seine_mirror_free(&context->allocator, &worker->batch);
        seine_mirror_free(&context->allocator, &worker->results);
    }
    seine_memory_free(&context->allocator, &passes->crowded_map);
    free(passes->workers);
}

static pass pass_of(seine_passes *passes,
                    seine_status (*work)(pass *, seine_pass_worker *, uint64_t, seine_error *)) {
    seine_context *context = passes->index->context;
    seine_references_rewind(passes->packed);
    return (pass){.passes = passes,
                  .context = context,
                  .filter = &passes->index->filter,
                  .work = work,
                  .batch_symbols = context->batch_symbols,
                  .lock = PTHREAD_MUTEX_INITIALIZER};
}

static seine_status run_item(const seine_iteration *at, seine_error *err) {
    pass *self = at->shared;
    seine_context *context = self->context;
    seine_pass_worker *worker = self->passes->workers + at->thread;
    SEINE_TRY(seine_stream_open(&context->device, &worker->stream, err));
    uint64_t n_words = seine_packed_words(self->batch_symbols, self->filter->shape.symbol_bits) +
                       3 * seine_plane_words(self->batch_symbols);
    SEINE_TRY(
        seine_mirror_reserve(&context->allocator, &worker->batch, n_words * sizeof(uint64_t), err));
    return self->work(self, worker, at->item, err);
}

/* On a GPU, launching costs more than one batch takes if that is routed or already there, so a
 * thread takes several. */
static unsigned batches_at_once(const pass *self, bool applies_filter) {
    enum { ON_DEVICE = 4 };
    const seine_packed_references *packed = self->passes->packed;
    if (applies_filter && self->passes->index->sharded)
        return self->context->backend->routing->batches_per_round;
    return !self->is_probing && 2 * packed->on_device.held_bytes >
                                    seine_references_bytes(packed->n_symbols, packed->symbol_bits)
               ? ON_DEVICE
               : 1;
}

/* For larger batches there are fewer threads. */
static seine_status run_workers(seine_service *service, void *user, seine_error *err) {
    pass *self = user;
    seine_context *context = self->context;
    seine_passes *passes = self->passes;
    if (!passes->workers) passes->workers = calloc(context->n_threads, sizeof *passes->workers);
    if (!passes->workers) return seine_no_memory(err);
    unsigned factor = batches_at_once(self, service != NULL);
    self->service = service;
    self->batch_symbols *= factor;
    unsigned n_threads =
        (unsigned)seine_min(seine_div_up(2ULL * context->n_threads, factor), context->n_threads);
    /* A thread's pinned buffers take longer to make than a small pass takes. */
    if (!service)
        n_threads =
            (unsigned)seine_min(n_threads, passes->packed->n_symbols / self->batch_symbols + 1);
    /* An item is a batch of probes, or else all the references that one thread comes to take. */
    seine_loop loop = {.n_items =
                           self->is_probing
                               ? seine_div_up(self->n_probes, self->batch_symbols / PROBE_SYMBOLS)
                               : n_threads,
                       .n_threads = n_threads,
                       .body = run_item,
                       .shared = self,
                       .failed = &context->group.failed};
    return seine_parallel_for(&context->threads, &loop, err);
}

/* Applies a batch of n_symbols, which is on its way to the device, to the filter. */
static seine_status apply(pass *self, seine_pass_worker *worker, uint64_t n_symbols,
                          seine_kmers *kmers, seine_error *err) {
    seine_statistics *statistics = &self->context->statistics;
    *kmers = seine_packed_kmers(worker->batch.device, n_symbols, self->filter->shape.symbol_bits);
    seine_count(statistics, SEINE_COUNT_BATCHES, 1);
    seine_count(statistics, SEINE_COUNT_SYMBOLS, n_symbols);
    statistics->done_bytes += n_symbols;
    seine_progress_tick(statistics);
    if (self->only_crowded) {
        self->context->backend->filter->find_crowded(worker->stream, self->filter,
                                                     self->passes->crowded_map.at, kmers,
                                                     seine_plane_after(kmers, 1));
        seine_count(statistics, SEINE_COUNT_HASHED_KMERS, n_symbols);
        kmers->starts = seine_plane_after(kmers, 1);
    }
    if (!self->service) return SEINE_OK;
    return seine_filter_apply(self->service, worker->stream, kmers, seine_plane_after(kmers, 1),
                              seine_plane_after(kmers, 2), err);
}

/* `kmers` has no positions at the end. */
static seine_status apply_next(pass *self, seine_pass_worker *worker, seine_kmers *kmers,
                               seine_error *err) {
    *kmers = (seine_kmers){0};
    SEINE_TRY(seine_wait(&self->context->allocator, worker->stream, err));
    if (seine_should_stop(&self->context->group)) return seine_stopped(err);
    SEINE_TRY(seine_references_next(self->passes->packed, worker->stream, &worker->batch,
                                    self->batch_symbols, &worker->taken, err));
    uint64_t n_symbols = worker->taken.n_symbols;
    return n_symbols ? apply(self, worker, n_symbols, kmers, err) : SEINE_OK;
}

static seine_status count_batches(pass *self, seine_pass_worker *worker, uint64_t item,
                                  seine_error *err) {
    (void)item;
    seine_context *context = self->context;
    SEINE_TRY(seine_mirror_reserve(
        &context->allocator, &worker->results,
        ROW_BYTES + seine_most_segments(self->batch_symbols, 1) * sizeof(seine_segment), err));
    uint32_t *row = worker->results.host;
    seine_segment *segments = (seine_segment *)(row + COUNT_BUCKETS);
    context->backend->memory->fill(worker->stream, worker->results.device, 0xFF, ROW_BYTES);
    for (seine_kmers kmers;;) {
        SEINE_TRY(apply_next(self, worker, &kmers, err));
        if (!kmers.n_positions) break;
        uint32_t n_segments =
            (uint32_t)(seine_cut_segments(segments, 0, kmers.n_positions, 0) - segments);
        seine_upload(&context->allocator, worker->stream, &worker->results, segments,
                     n_segments * sizeof *segments, SEINE_DIRECT);
        context->backend->sketch->minima(worker->stream, self->counted, &kmers,
                                         seine_on_device(&worker->results, segments), n_segments,
                                         COUNT_BUCKETS, worker->results.device);
    }
    seine_download(&context->allocator, worker->stream, &worker->results, row, ROW_BYTES);
    SEINE_TRY(seine_wait(&context->allocator, worker->stream, err));
    pthread_mutex_lock(&self->lock);
    for (unsigned i = 0; i < COUNT_BUCKETS; i++)
        self->minima[i] = (uint32_t)seine_min(self->minima[i], row[i]);
    pthread_mutex_unlock(&self->lock);
    return SEINE_OK;
}

/* Leaves in `minima` those of this rank's k-mers. The caller frees them. */
static seine_status find_minima(pass *self, const seine_shape *shape, seine_error *err) {
    self->counted = shape;
    if (!(self->minima = malloc(ROW_BYTES))) return seine_no_memory(err);
    memset(self->minima, 0xFF, ROW_BYTES);
    return run_workers(NULL, self, err);
}

seine_status seine_count_kmers(seine_passes *passes, const seine_shape *shape, uint64_t *n_distinct,
                               seine_error *err) {
    pass self = pass_of(passes, count_batches);
    seine_status status = find_minima(&self, shape, err);
    if (!status) *n_distinct = seine_minima_distinct(self.minima, COUNT_BUCKETS);
    free(self.minima);
    return status;
}

seine_status seine_all_count_kmers(seine_passes *passes, bool only_crowded, uint64_t *n_distinct,
                                   seine_error *err) {
    pass self = pass_of(passes, count_batches);
    seine_group *group = &self.context->group;
    seine_phase_begin(&self.context->statistics,
                      only_crowded ? SEINE_PHASE_OVERFLOW : SEINE_PHASE_COUNT,
                      passes->packed->n_symbols);
    self.only_crowded = only_crowded;
    seine_status status = seine_all_agree(group, find_minima(&self, &self.filter->shape, err), err);
    if (!status) {
        seine_all_least(group, self.minima, COUNT_BUCKETS);
        *n_distinct = seine_minima_distinct(self.minima, COUNT_BUCKETS);
    }
    free(self.minima);
    return status;
}

static seine_status apply_batches(pass *self, seine_pass_worker *worker, uint64_t item,
                                  seine_error *err) {
    (void)item;
    for (seine_kmers kmers;;) {
        SEINE_TRY(apply_next(self, worker, &kmers, err));
        if (!kmers.n_positions) return SEINE_OK;
        if (self->visit) SEINE_TRY(self->visit(self->user, worker, &kmers, err));
        if (self->kind == SEINE_CHANGES_STARTS)
            SEINE_TRY(seine_references_put_starts(self->passes->packed, worker->stream,
                                                  &worker->batch, &worker->taken, err));
    }
}

seine_status seine_visit_references(seine_passes *passes, seine_batch_visitor *visit, void *user,
                                    seine_visit_kind kind, seine_error *err) {
    pass self = pass_of(passes, apply_batches);
    self.visit = visit;
    self.user = user;
    self.kind = kind;
    return run_workers(NULL, &self, err);
}

seine_status seine_all_insert(seine_passes *passes, seine_section which, seine_error *err) {
    pass self = pass_of(passes, apply_batches);
    seine_context *context = self.context;
    bool is_main = which == SEINE_SECTION_MAIN;
    self.only_crowded = !is_main;
    seine_phase_begin(&context->statistics, is_main ? SEINE_PHASE_INSERT : SEINE_PHASE_OVERFLOW,
                      passes->packed->n_symbols);
    SEINE_TRY(seine_all_serve_filter(passes->index, is_main ? SEINE_INSERT : SEINE_INSERT_OVERFLOW,
                                     run_workers, &self, err));
    if (is_main)
        seine_count(&context->statistics, SEINE_COUNT_INSERTED_SYMBOLS, passes->packed->n_symbols);
    if (passes->index->sharded || !seine_has_peers(context)) return SEINE_OK;

    const seine_tier *tier = seine_tier_of(passes->index, which);
    seine_reduce_buffers exchange;
    SEINE_TRY(seine_all_reserve_reduce_buffers(context, &exchange, err));
    seine_phase_begin(&context->statistics, SEINE_PHASE_REDUCE, 0);
    seine_count(&context->statistics, SEINE_COUNT_REDUCED_BYTES, tier->count * SEINE_BLOCK_BYTES);
    return context->comm->ops->or_device(context->comm, &exchange, tier->words,
                                         tier->count * SEINE_BLOCK_WORDS, err);
}

static void make_probes(const pass *self, uint64_t *words, uint64_t first, uint64_t count) {
    const seine_shape *shape = &self->filter->shape;
    uint64_t n_words = seine_packed_words(PROBE_SYMBOLS, shape->symbol_bits),
             *starts = words + count * n_words;
    self->context->simd->mark_starts(shape->k, NULL, PROBE_SYMBOLS, starts);
    for (uint64_t i = 0; i < count; i++) {
        seine_random random = seine_random_seed(0x5E17E00000000000ULL + first + i);
        seine_random_symbols(&random, shape->symbol_bits, words + i * n_words, n_words);
        if (i) memcpy(starts + i * (PROBE_SYMBOLS / 64), starts, PROBE_SYMBOLS / 8);
    }
}

static seine_status probe(pass *self, seine_pass_worker *worker, uint64_t item, seine_error *err) {
    seine_context *context = self->context;
    if (seine_should_stop(&context->group)) return seine_stopped(err);
    uint64_t per_batch = self->batch_symbols / PROBE_SYMBOLS,
             first = self->first_probe + item * per_batch;
    uint64_t count = seine_min(per_batch, self->n_probes - item * per_batch),
             n_symbols = count * PROBE_SYMBOLS;
    seine_kmers on_device, on_host = seine_packed_kmers(worker->batch.host, n_symbols,
                                                        self->filter->shape.symbol_bits);
    make_probes(self, worker->batch.host, first, count);
    seine_upload(&context->allocator, worker->stream, &worker->batch, worker->batch.host,
                 seine_references_bytes(n_symbols, self->filter->shape.symbol_bits), SEINE_DIRECT);
    SEINE_TRY(apply(self, worker, n_symbols, &on_device, err));
    seine_download(&context->allocator, worker->stream, &worker->batch,
                   seine_plane_after(&on_host, 1), n_symbols / 8);
    SEINE_TRY(seine_wait(&context->allocator, worker->stream, err));
    self->n_hits += context->simd->count_bits(seine_plane_after(&on_host, 1), 0, n_symbols);
    return SEINE_OK;
}

seine_status seine_all_probe(seine_passes *passes, uint64_t *n_probes, uint64_t *n_hits,
                             seine_error *err) {
    pass self = pass_of(passes, probe);
    const seine_comm *comm = self.context->comm;
    uint64_t n_sequences = seine_div_up(*n_probes, PROBE_SYMBOLS);
    self.is_probing = true;
    self.first_probe = n_sequences * (uint64_t)comm->rank / (uint64_t)comm->size;
    self.n_probes =
        n_sequences * (uint64_t)(comm->rank + 1) / (uint64_t)comm->size - self.first_probe;
    seine_phase_begin(&self.context->statistics, SEINE_PHASE_MEASURE,
                      self.n_probes * PROBE_SYMBOLS);
    SEINE_TRY(seine_all_serve_filter(passes->index, SEINE_LOOK_UP, run_workers, &self, err));
    *n_probes = n_sequences * (PROBE_SYMBOLS - self.filter->shape.k + 1);
    *n_hits = self.n_hits;
    seine_all_sum(&self.context->group, n_hits, 1);
    return SEINE_OK;
}
