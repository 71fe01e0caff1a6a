#include "src/pipeline/pools.h"

#include <stdlib.h>

#include "src/stages/host_records.h"

void seine_pools_init(seine_pools *self, const seine_consumer *consumer) {
    seine_context *context = consumer->context;
    *self = (seine_pools){.consumer = consumer, .cpu = {.simd = context->simd}};
    seine_cpu_open(&self->cpu);
    self->host_allocator.device = &self->cpu;
    self->host_allocator.statistics = &context->statistics;
    self->host.route = (seine_text_route){.allocator = &self->host_allocator,
                                          .records = &seine_host_records,
                                          .chunk_bytes = context->chunk_bytes};
    self->encoders = (seine_encoders){.pool = &context->threads,
                                      .n_threads = context->n_threads,
                                      .piece_bytes = context->chunk_bytes,
                                      .lock = PTHREAD_MUTEX_INITIALIZER};
    self->plan = seine_plan_device(consumer);
    self->device.route = (seine_text_route){.allocator = &context->allocator,
                                            .records = context->backend->records,
                                            .chunk_bytes = self->plan.chunk_bytes,
                                            .on_device = true,
                                            .encoders = &self->encoders};
    self->host.chunks.route = self->host.mates.route = &self->host.route;
    self->device.chunks.route = self->device.mates.route = &self->device.route;
}

static void free_workers(const seine_consumer *consumer, seine_worker *first) {
    for (seine_worker *worker; (worker = first);) {
        first = worker->next;
        /* Closing its streams waits for what a failure left queued. */
        seine_worker_free(worker);
        if (worker->own && consumer->free_worker)
            consumer->free_worker(consumer->user, worker->own);
        free(worker->own);
        free(worker);
    }
}

static void free_route_pool(const seine_consumer *consumer, seine_route_pool *pool) {
    free_workers(consumer, pool->workers);
    free_workers(consumer, pool->others);
    seine_chunk_pool_free(&pool->chunks);
    seine_chunk_pool_free(&pool->mates);
    for (seine_batch *batch; (batch = pool->batches);) {
        pool->batches = batch->next;
        seine_results_free(batch, pool->route.allocator);
        if (consumer->free_batch) consumer->free_batch(batch->own);
        free(batch->own);
        free(batch);
    }
}

void seine_pools_free(seine_pools *self) {
    free_route_pool(self->consumer, &self->host);
    free_route_pool(self->consumer, &self->device);
    for (unsigned i = 0; i < self->plan.n_files; i++)
        seine_decode_buffers_destroy(self->slots[i].buffers);
}

bool seine_decode_slots_take(seine_pools *self, unsigned count, seine_decode_slot **taken) {
    unsigned n_found = 0;
    seine_decode_slot *found[2];
    for (unsigned i = 0; i < self->plan.n_files && n_found < count; i++)
        if (!self->slots[i].is_taken) found[n_found++] = self->slots + i;
    for (unsigned i = 0; n_found == count && i < count; i++)
        (taken[i] = found[i])->is_taken = true;
    return n_found == count;
}

seine_worker *seine_worker_take(seine_pools *self, seine_route_pool *pool, bool for_batch) {
    seine_worker **spare = for_batch ? &pool->workers : &pool->others;
    seine_worker *worker = *spare ? *spare : calloc(1, sizeof *worker);
    if (!worker) return NULL;
    if (for_batch && !worker->own && !(worker->own = calloc(1, self->consumer->worker_bytes + 1))) {
        free(worker);
        return NULL;
    }
    *spare = worker->next;
    worker->stream_context.route = &pool->route;
    worker->allocator = &self->consumer->context->allocator;
    pool->n_working += for_batch;
    return worker;
}

void seine_worker_return(seine_pools *self, seine_worker *worker, bool for_batch) {
    if (!worker) return;
    seine_route_pool *pool = seine_route_pool_of(self, worker->stream_context.route);
    seine_worker **spare = for_batch ? &pool->workers : &pool->others;
    worker->next = *spare;
    *spare = worker;
    pool->n_working -= for_batch;
}

seine_batch *seine_batch_take(seine_pools *self, seine_route_pool *pool) {
    seine_batch *batch = pool->batches ? pool->batches : calloc(1, sizeof *batch);
    if (!batch || !(batch->own || (batch->own = calloc(1, self->consumer->batch_bytes + 1)))) {
        free(batch);
        return NULL;
    }
    pool->batches = batch->next;
    batch->route = &pool->route;
    batch->next = NULL;
    batch->worked = false;
    batch->status = SEINE_OK;
    batch->host_results.failed = false;
    memset(batch->results, 0, sizeof batch->results);
    return batch;
}

void seine_batch_release_chunks(seine_batch *batch) {
    for (unsigned mate = 0; mate < 2; mate++) {
        seine_chunk_release(batch->chunks[mate]);
        batch->chunks[mate] = NULL;
    }
}

void seine_batch_return(seine_pools *self, seine_batch *batch) {
    seine_route_pool *pool = seine_route_pool_of(self, batch->route);
    seine_batch_release_chunks(batch);
    batch->next = pool->batches;
    pool->batches = batch;
}
