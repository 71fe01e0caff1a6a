#include "src/index/filter_service.h"

#include <stdlib.h>

#include "src/runtime/shard_exchange.h"

struct seine_service {
    seine_index *index;
    unsigned number; /* among the indexes that are served together */
    seine_filter_op op;
    seine_shard_exchange *exchange; /* null if none of them is sharded */
};

seine_service *seine_service_at(seine_service *service, size_t number) {
    return service - service->number + number;
}

/* The inputs of a request to the shards: an input is a position. */
typedef struct {
    const seine_service *service;
    seine_kmers kmers;
    uint64_t *hits, *doubtful;
} kmer_batch;

static seine_kmers kmers_between(const kmer_batch *batch, const uint64_t *starts, uint64_t begin,
                                 uint64_t end) {
    uint64_t skipped = seine_packed_words(begin, batch->service->index->filter.shape.symbol_bits);
    return (seine_kmers){.words = batch->kmers.words + skipped,
                         .starts = starts + begin / 64,
                         .n_words = batch->kmers.n_words - skipped,
                         .n_positions = end - begin};
}

static void route_runs(const void *inputs, seine_stream *stream, uint64_t begin, uint64_t end,
                       const seine_buckets *buckets) {
    const kmer_batch *batch = inputs;
    const seine_index *index = batch->service->index;
    seine_kmers kmers = kmers_between(batch, batch->kmers.starts, begin, end);
    seine_count(&index->context->statistics, SEINE_COUNT_HASHED_KMERS, end - begin);
    index->context->backend->routing->main.route(stream, &index->filter, &kmers, buckets);
}

/* A look-up asks the overflow tier only about the k-mers that the main tier left in doubt. */
static void route_hashes(const void *inputs, seine_stream *stream, uint64_t begin, uint64_t end,
                         const seine_buckets *buckets) {
    const kmer_batch *batch = inputs;
    const seine_index *index = batch->service->index;
    bool looks_up = batch->service->op == SEINE_LOOK_UP;
    seine_kmers kmers =
        kmers_between(batch, looks_up ? batch->doubtful : batch->kmers.starts, begin, end);
    index->context->backend->routing->overflow.route(stream, &index->filter, &kmers, buckets);
}

static seine_status serve_runs(void *services, unsigned number, seine_stream *stream,
                               const void *runs, uint64_t count, void *answers, seine_error *err) {
    (void)err;
    const seine_index *index = seine_service_at(services, number)->index;
    seine_count(&index->context->statistics, SEINE_COUNT_SERVED_RUNS, count);
    index->context->backend->routing->main.serve(stream, &index->filter, runs, count, answers);
    return SEINE_OK;
}

static seine_status serve_hashes(void *services, unsigned number, seine_stream *stream,
                                 const void *hashes, uint64_t count, void *answers,
                                 seine_error *err) {
    (void)err;
    const seine_index *index = seine_service_at(services, number)->index;
    seine_count(&index->context->statistics, SEINE_COUNT_SERVED_HASHES, count);
    index->context->backend->routing->overflow.serve(stream, &index->filter, hashes, count,
                                                     answers);
    return SEINE_OK;
}

static void place(const void *inputs, seine_stream *stream, uint64_t begin,
                  const seine_buckets *buckets) {
    const kmer_batch *batch = inputs;
    stream->device->backend->routing->place(stream, buckets, batch->hits + begin / 64,
                                            batch->doubtful + begin / 64);
}

static seine_protocol protocol_of(const seine_context *context, seine_filter_op op) {
    static const seine_item_ops runs = {sizeof(seine_run), route_runs, serve_runs, place};
    static const seine_item_ops hashes = {sizeof(uint64_t), route_hashes, serve_hashes, place};
    const seine_routing_ops *routing = context->backend->routing;
    /* A run of DNA has five to eight k-mers. A GPU fills two outboxes while a third is sent. */
    seine_protocol protocol = {.first = op == SEINE_INSERT_OVERFLOW ? &hashes : &runs,
                               .follow_up = &hashes,
                               .answer_bytes = op == SEINE_LOOK_UP ? sizeof(seine_answer) : 0,
                               .outbox_items = (uint64_t)context->batch_symbols *
                                               routing->batches_per_round / 4,
                               .n_outboxes = 3,
                               .outboxes_per_round = 1};
    if (!routing->runs_on_caller) return protocol;
    /* On a CPU the same cores fill and serve, so more outboxes than threads would gain nothing. */
    protocol.n_outboxes =
        (unsigned)seine_min(context->most_threads, 2 * SEINE_MOST_OUTBOXES_PER_ROUND);
    protocol.outboxes_per_round =
        (unsigned)seine_min(context->most_threads, SEINE_MOST_OUTBOXES_PER_ROUND);
    return protocol;
}

uint64_t seine_filter_exchange_bytes(const seine_context *context) {
    seine_protocol largest = protocol_of(context, SEINE_LOOK_UP);
    return seine_shard_exchange_bytes(context, &largest);
}

static seine_status apply_to_shards(const kmer_batch *batch, seine_stream *stream,
                                    seine_error *err) {
    const seine_service *service = batch->service;
    seine_request request = {
        .inputs = batch, .n_inputs = batch->kmers.n_positions, .table = service->number};
    if (service->op == SEINE_LOOK_UP) {
        size_t plane_bytes = seine_plane_words(request.n_inputs) * sizeof(uint64_t);
        stream->device->backend->memory->fill(stream, batch->hits, 0, plane_bytes);
        stream->device->backend->memory->fill(stream, batch->doubtful, 0, plane_bytes);
        request.has_follow_up = service->index->filter.overflow.n_blocks > 0;
    }
    return seine_send_to_shards(service->exchange, stream, &request, err);
}

seine_status seine_filter_apply(seine_service *service, seine_stream *stream,
                                const seine_kmers *kmers, uint64_t *hits, uint64_t *doubtful,
                                seine_error *err) {
    const seine_index *index = service->index;
    const seine_filter_ops *kernels = index->context->backend->filter;
    if (!kmers->n_positions) return SEINE_OK;
    if (index->sharded)
        return apply_to_shards(&(kmer_batch){service, *kmers, hits, doubtful}, stream, err);
    if (service->op != SEINE_INSERT_OVERFLOW)
        seine_count(&index->context->statistics, SEINE_COUNT_HASHED_KMERS, kmers->n_positions);
    if (service->op == SEINE_INSERT)
        kernels->insert(stream, &index->filter, kmers);
    else if (service->op == SEINE_INSERT_OVERFLOW)
        kernels->insert_overflow(stream, &index->filter, kmers);
    else
        kernels->lookup(stream, &index->filter, kmers, hits, doubtful);
    return SEINE_OK;
}

typedef struct {
    seine_service *services;
    size_t n_services;
    seine_service_body body;
    void *user;
} serving;

static seine_status run_body(seine_shard_exchange *exchange, void *user, seine_error *err) {
    const serving *self = user;
    for (size_t i = 0; i < self->n_services; i++) {
        self->services[i].exchange = exchange;
        seine_mapping_enter(self->services[i].index->mapped.mapping);
    }
    seine_status status = self->body(self->services, self->user, err);
    for (size_t i = 0; i < self->n_services; i++)
        status = seine_mapping_leave(self->services[i].index->mapped.mapping, status, err);
    return status;
}

seine_status seine_all_serve_filters(seine_index *const *indexes, size_t n_indexes,
                                     seine_filter_op op, seine_service_body body, void *user,
                                     seine_error *err) {
    seine_context *context = indexes[0]->context;
    serving self = {.n_services = n_indexes, .body = body, .user = user};
    SEINE_TRY(seine_all_alloc(&context->group, n_indexes, sizeof *self.services,
                              (void *)&self.services, err));
    bool any_sharded = false;
    for (unsigned i = 0; i < n_indexes; i++) {
        self.services[i] = (seine_service){.index = indexes[i], .number = i, .op = op};
        any_sharded |= indexes[i]->sharded;
    }
    seine_protocol protocol = protocol_of(context, op);
    seine_status status =
        any_sharded
            ? seine_all_run_exchange(context, &protocol, self.services, run_body, &self, err)
            : seine_all_agree(&context->group, run_body(NULL, &self, err), err);
    free(self.services);
    return status;
}
