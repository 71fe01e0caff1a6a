/* The passes over the main tier's blocks, which ranks divide as for shards, even of replicas. */
#include "src/build/passes.h"

typedef struct pass {
    seine_index *index;
    seine_status (*work)(struct pass *, seine_stream *, seine_tier part, seine_error *);
    unsigned n_threads;
    pthread_mutex_t lock;
    uint64_t *result;
} pass;

/* Parts are cut at whole words of the map. */
static seine_status run_part(const seine_iteration *at, seine_error *err) {
    pass *self = at->shared;
    seine_context *context = self->index->context;
    const seine_tier *held = &self->index->filter.main;
    seine_tier part = seine_shard_of(held->n_blocks, context->comm->rank, context->comm->size);
    uint64_t step = seine_round_up(seine_div_up(part.count, self->n_threads), 64);
    if (step * at->item >= part.count) return SEINE_OK;
    part.first += step * at->item;
    part.count = seine_min(step, part.count - step * at->item);
    part.words = seine_tier_block(held, part.first);
    seine_stream *stream = NULL;
    seine_status status = seine_stream_open(&context->device, &stream, err);
    if (!status) status = self->work(self, stream, part, err);
    context->backend->memory->stream_close(stream);
    return status;
}

static seine_status all_run(pass *self, seine_error *err) {
    seine_context *context = self->index->context;
    self->n_threads = context->backend->routing->runs_on_caller ? context->n_threads : 1;
    seine_loop loop = {
        .n_items = self->n_threads, .n_threads = self->n_threads, .body = run_part, .shared = self};
    seine_mapping *mapping = self->index->mapped.mapping;
    seine_mapping_enter(mapping);
    seine_status status =
        seine_mapping_leave(mapping, seine_parallel_for(&context->threads, &loop, err), err);
    return seine_all_agree(&context->group, status, err);
}

static seine_status count_fills(pass *self, seine_stream *stream, seine_tier part,
                                seine_error *err) {
    seine_context *context = self->index->context;
    seine_fill_histogram fills;
    seine_memory histogram;
    SEINE_TRY(
        seine_memory_alloc(&context->allocator, &histogram, sizeof fills, SEINE_FOR_WORK, err));
    context->backend->filter->count_fill(stream, part.words, part.count, histogram.at);
    seine_copy(stream, fills, histogram.at, sizeof fills);
    seine_status status = seine_wait(&context->allocator, stream, err);
    seine_memory_free(&context->allocator, &histogram);
    pthread_mutex_lock(&self->lock);
    for (unsigned fill = 0; !status && fill <= SEINE_BLOCK_BITS; fill++)
        self->result[fill] += fills[fill];
    pthread_mutex_unlock(&self->lock);
    return status;
}

seine_status seine_all_count_fills(seine_index *index, seine_fill_histogram fills,
                                   seine_error *err) {
    pass self = {
        .index = index, .work = count_fills, .lock = PTHREAD_MUTEX_INITIALIZER, .result = fills};
    memset(fills, 0, sizeof(seine_fill_histogram));
    SEINE_TRY(all_run(&self, err));
    seine_all_sum(&index->context->group, fills, SEINE_BLOCK_BITS + 1);
    return SEINE_OK;
}

static seine_status mark_crowded(pass *self, seine_stream *stream, seine_tier part,
                                 seine_error *err) {
    seine_context *context = self->index->context;
    context->backend->filter->mark_crowded(stream, part.words, part.count,
                                           self->index->filter.crowded_above,
                                           self->result + part.first / 64);
    return seine_wait(&context->allocator, stream, err);
}

seine_status seine_all_map_crowded(seine_passes *passes, seine_error *err) {
    seine_context *context = passes->index->context;
    uint64_t size_bytes = seine_crowded_map_bytes(passes->index->filter.main.n_blocks);
    seine_memory_free(&context->allocator, &passes->crowded_map);
    SEINE_TRY(seine_all_agree(&context->group,
                              seine_memory_alloc(&context->allocator, &passes->crowded_map,
                                                 size_bytes, SEINE_FOR_WORK, err),
                              err));
    pass self = {.index = passes->index, .work = mark_crowded, .result = passes->crowded_map.at};
    SEINE_TRY(all_run(&self, err));
    if (!seine_has_peers(context)) return SEINE_OK;
    seine_reduce_buffers exchange;
    SEINE_TRY(seine_all_reserve_reduce_buffers(context, &exchange, err));
    return context->comm->ops->or_device(context->comm, &exchange, self.result,
                                         size_bytes / sizeof(uint64_t), err);
}
