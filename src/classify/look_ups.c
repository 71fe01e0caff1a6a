#include "src/classify/look_ups.h"

/* Room for the runs of one of the host's batches, or for a small share of a GPU's. */
enum { HOST_BATCH_RUNS = 1 << 19, DEVICE_OUTBOX_RUNS = 1 << 23 };
enum { STAGING_BYTES = HOST_BATCH_RUNS * sizeof(uint64_t) };
enum { PIECE_RUNS = 1 << 16, MOST_SERIAL_RUNS = 4 * HOST_BATCH_RUNS };

typedef struct {
    const seine_table_shard *shard;
    uint64_t *runs;
} request;

static void route(const void *inputs, seine_stream *stream, uint64_t begin, uint64_t end,
                  const seine_buckets *buckets) {
    const request *self = inputs;
    stream->device->backend->kraken->route(stream, self->shard, self->runs + begin, end - begin,
                                           buckets);
}

static seine_status serve(void *shard, unsigned table, seine_stream *stream, const void *runs,
                          uint64_t n_runs, void *taxa, seine_error *err) {
    (void)table, (void)err;
    stream->device->backend->kraken->look_up(stream, shard, (uint64_t *)runs, n_runs, taxa);
    return SEINE_OK;
}

static void place(const void *inputs, seine_stream *stream, uint64_t begin,
                  const seine_buckets *buckets) {
    stream->device->backend->kraken->place(stream, buckets,
                                           ((const request *)inputs)->runs + begin);
}

/* A GPU fills two outboxes while a third is sent. On a CPU each thread waits for its own. */
static seine_protocol protocol_of(const seine_context *context) {
    static const seine_item_ops runs = {
        .item_bytes = sizeof(uint64_t), .route = route, .serve = serve, .place = place};
    seine_protocol protocol = {.first = &runs,
                               .answer_bytes = sizeof(uint32_t),
                               .outbox_items = DEVICE_OUTBOX_RUNS,
                               .n_outboxes = 3,
                               .outboxes_per_round = 1};
    if (!context->backend->routing->runs_on_caller) return protocol;
    protocol.outbox_items = HOST_BATCH_RUNS;
    protocol.n_outboxes = protocol.outboxes_per_round =
        (unsigned)seine_min(context->most_threads, SEINE_MOST_OUTBOXES_PER_ROUND);
    return protocol;
}

uint64_t seine_look_up_bytes(const seine_context *context) {
    return seine_counted_work_bytes(&context->allocator,
                                    context->most_threads * (STAGING_BYTES + 4096ULL));
}

uint64_t seine_sharded_look_up_bytes(const seine_context *context) {
    seine_protocol protocol = protocol_of(context);
    return seine_counted_work_bytes(
        &context->allocator, seine_shard_exchange_bytes(context, &protocol) + SEINE_REDUCE_BYTES);
}

seine_status seine_all_serve_table(seine_context *context, const seine_table_shard *shard,
                                   seine_exchange_body body, void *user, seine_error *err) {
    seine_protocol protocol = protocol_of(context);
    return seine_all_run_exchange(context, &protocol, (void *)shard, body, user, err);
}

seine_status seine_look_up_runs(const seine_resident_table *self, seine_stream *stream,
                                uint64_t *runs, uint64_t n_runs, seine_error *err) {
    request inputs = {.shard = self->shard, .runs = runs};
    if (self->exchange)
        return seine_send_to_shards(self->exchange, stream,
                                    &(seine_request){.inputs = &inputs, .n_inputs = n_runs}, err);
    self->context->backend->kraken->look_up(stream, self->shard, runs, n_runs, NULL);
    return SEINE_OK;
}

typedef struct {
    const seine_simd *simd;
    const seine_table_shard *shard;
    uint64_t *runs, n_runs;
} host_look_up;

static seine_status look_up_piece(const seine_iteration *at, seine_error *err) {
    (void)err;
    const host_look_up *self = at->shared;
    uint64_t first = at->item * PIECE_RUNS;
    self->simd->look_up_token_runs(self->shard, self->runs + first,
                                   seine_min(self->n_runs - first, PIECE_RUNS), NULL);
    return SEINE_OK;
}

seine_status seine_look_up_on_all_threads(seine_context *context, const seine_table_shard *shard,
                                          uint64_t *runs, uint64_t n_runs, seine_error *err) {
    seine_loop loop = {.n_items = seine_div_up(n_runs, PIECE_RUNS),
                       .n_threads = context->n_threads,
                       .body = look_up_piece,
                       .shared = &(host_look_up){context->simd, shard, runs, n_runs}};
    return seine_parallel_for(&context->threads, &loop, err);
}

seine_status seine_look_up_host_runs(const seine_resident_table *self, seine_run_staging *staging,
                                     uint64_t *runs, uint64_t n_runs, seine_error *err) {
    seine_context *context = self->context;
    seine_allocator *allocator = &context->allocator;
    /* Nothing else runs while a record that came in parts is looked up. */
    if (!seine_has_device_memory(context) && !self->exchange && n_runs > MOST_SERIAL_RUNS)
        return seine_look_up_on_all_threads(context, self->shard, runs, n_runs, err);
    SEINE_TRY(seine_stream_open(&context->device, &staging->stream, err));
    if (!seine_has_device_memory(context)) {
        SEINE_TRY(seine_look_up_runs(self, staging->stream, runs, n_runs, err));
        return seine_wait(allocator, staging->stream, err);
    }
    seine_mirror *mirror = &staging->runs;
    SEINE_TRY(seine_mirror_reserve(allocator, mirror, STAGING_BYTES, err));
    for (uint64_t done = 0; done < n_runs; done += HOST_BATCH_RUNS) {
        size_t count = seine_min(n_runs - done, HOST_BATCH_RUNS), size = count * sizeof *runs;
        memcpy(mirror->host, runs + done, size);
        seine_upload(allocator, staging->stream, mirror, mirror->host, size, SEINE_STAGED);
        SEINE_TRY(seine_look_up_runs(self, staging->stream, mirror->device, count, err));
        seine_download(allocator, staging->stream, mirror, mirror->host, size);
        SEINE_TRY(seine_wait(allocator, staging->stream, err));
        memcpy(runs + done, mirror->host, size);
    }
    return SEINE_OK;
}

void seine_run_staging_free(seine_run_staging *staging, seine_context *context) {
    context->backend->memory->stream_close(staging->stream);
    seine_mirror_free(&context->allocator, &staging->runs);
}
