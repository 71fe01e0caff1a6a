#include "src/classify/backlog.h"

#include "src/classify/batch_memory.h"
#include "src/classify/calling.h"

enum { ALIGNMENT = 16 };
/* On the device one batch is called while another is written. More would only take memory. */
enum { DEVICE_THREADS = 2 };

/* Its arrays are in the backlog, whatever its route. */
typedef struct {
    seine_classified_sample *sample;
    seine_scanned_batch scanned;
} waiting_batch;

static void empty(seine_backlog *self) {
    self->batches.size = self->front = 0;
    self->back = self->memory.size_bytes / ALIGNMENT * ALIGNMENT;
}

static seine_status reserve(seine_backlog *self, size_t size_bytes, seine_error *err) {
    size_bytes = seine_round_up(size_bytes, ALIGNMENT);
    SEINE_TRY(seine_memory_reserve(&self->run->context->allocator, &self->memory, size_bytes,
                                   size_bytes, err));
    empty(self);
    return SEINE_OK;
}

/* Over half of the pipeline's plan is for reads that are written. Without those it may plan with
 * twice its share, and so inflate larger spans. The first batch then takes the rest back. */
seine_status seine_backlog_init(seine_backlog *self, seine_classify_run *run, bool may_write_reads,
                                seine_error *err) {
    uint64_t lent_bytes = may_write_reads ? 0 : run->classifier->text_bytes;
    *self = (seine_backlog){.run = run,
                            .turn = {.context = run->context, .files = run->classifier->files}};
    SEINE_TRY(reserve(self, run->classifier->backlog_bytes - lent_bytes, err));
    return seine_load_shard(
        &self->turn, 0,
        seine_min(run->classifier->turn_cells, run->classifier->files->hash.shape.capacity), err);
}

void seine_backlog_free(seine_backlog *self) {
    if (!self->run) return;
    seine_shard_loader_free(&self->turn);
    seine_memory_free(&self->run->context->allocator, &self->memory);
    seine_buffer_free(&self->batches);
}

static size_t bytes_of(const seine_scanned_batch *scanned) {
    size_t size = 0;
    for (unsigned array = 0; array < SEINE_N_SCANNED_ARRAYS; array++)
        size += seine_round_up(scanned->sizes[array], ALIGNMENT);
    return size;
}

bool seine_backlog_has_room(const seine_backlog *self, const seine_scanned_batch *scanned) {
    return bytes_of(scanned) <= self->back - self->front;
}

seine_status seine_backlog_add(seine_backlog *self, seine_classified_sample *sample,
                               const seine_scanned_batch *scanned, seine_error *err) {
    seine_context *context = self->run->context;
    if (!self->batches.size)
        SEINE_TRY(
            reserve(self, seine_max(self->run->classifier->backlog_bytes, bytes_of(scanned)), err));
    waiting_batch added = {.sample = sample, .scanned = *scanned};
    for (unsigned array = 0; array < SEINE_N_SCANNED_ARRAYS; array++) {
        size_t size = scanned->sizes[array], offset = self->front;
        if (array == SEINE_RUN_WORDS)
            self->front += size;
        else
            offset = self->back -= seine_round_up(size, ALIGNMENT);
        added.scanned.arrays[array] = (char *)self->memory.at + offset;
        if (size)
            seine_copy(context->stream, added.scanned.arrays[array], scanned->arrays[array], size);
    }
    seine_buffer_add(&self->batches, &added, sizeof added);
    SEINE_TRY(seine_wait(&context->allocator, context->stream, err));
    return seine_buffer_check(&self->batches, err);
}

void seine_backlog_drop(seine_backlog *self, const seine_classified_sample *sample) {
    const waiting_batch *batches = SEINE_ITEMS(waiting_batch, self->batches);
    size_t count = SEINE_COUNT(waiting_batch, self->batches);
    while (count && batches[count - 1].sample == sample)
        count--;
    self->batches.size = count * sizeof *batches;
    if (!count) empty(self);
}

static seine_status look_up(seine_backlog *self, seine_error *err) {
    seine_context *context = self->run->context;
    uint64_t n_runs = self->front / sizeof(uint64_t);
    if (!seine_has_device_memory(context))
        return seine_look_up_on_all_threads(context, &self->turn.shard, self->memory.at, n_runs,
                                            err);
    context->backend->kraken->look_up(context->stream, &self->turn.shard, self->memory.at, n_runs,
                                      NULL);
    return seine_wait(&context->allocator, context->stream, err);
}

/* Starts with the shard that is in memory, and goes round the table. */
static seine_status sweep(seine_backlog *self, seine_error *err) {
    const seine_table_shard *shard = &self->turn.shard;
    uint64_t capacity = shard->shape.capacity, start = shard->first;
    seine_count(&self->run->context->statistics, SEINE_COUNT_TABLE_SWEEPS, 1);
    for (;;) {
        SEINE_TRY(look_up(self, err));
        uint64_t next = (shard->first + shard->count) % capacity;
        if (next == start) return SEINE_OK;
        SEINE_TRY(seine_load_shard(
            &self->turn, next, seine_min(capacity - next, self->run->classifier->turn_cells), err));
    }
}

typedef struct {
    const seine_backlog *backlog;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t has_written;
    uint64_t n_written;
    bool has_failed;
} finishing;

/* The workers and batches are for the host's route and the device's. */
typedef struct {
    seine_classify_thread thread;
    seine_worker workers[2];
    seine_batch batches[2];
} finishing_thread;

/* A batch of the host's route has waited in a GPU's memory, and is brought back. */
static seine_status fetch(const seine_classify_run *run, seine_classify_thread *thread,
                          seine_scanned_batch *scanned, seine_error *err) {
    seine_context *context = run->context;
    seine_stream **stream = &thread->staging.stream;
    SEINE_TRY(seine_stream_open(&context->device, stream, err));
    for (unsigned array = 0; array < SEINE_N_SCANNED_ARRAYS; array++) {
        const void *from = scanned->arrays[array];
        size_t size = scanned->sizes[array];
        SEINE_TRY(seine_scanned_reserve(scanned, &thread->memory, array, size, err));
        if (size) seine_copy(*stream, scanned->arrays[array], from, size);
    }
    return seine_wait(&context->allocator, *stream, err);
}

static seine_status call(seine_classify_run *run, waiting_batch waiting, finishing_thread *own,
                         seine_error *err) {
    const seine_text_route *route = waiting.scanned.route;
    seine_worker *worker = own->workers + route->on_device;
    seine_batch *batch = own->batches + route->on_device;
    worker->stream_context.route = batch->route = route;
    worker->allocator = route->allocator;
    worker->own = &own->thread;
    batch->feed = &waiting.sample->feed;
    if (seine_should_stop(&run->context->group)) return seine_stopped(err);
    SEINE_TRY(seine_classify_thread_open(&own->thread, run, err));
    SEINE_TRY(seine_stream_context_open(&worker->stream_context, err));
    if (!route->on_device && seine_has_device_memory(run->context))
        SEINE_TRY(fetch(run, &own->thread, &waiting.scanned, err));
    seine_scanned_use_copy(&waiting.scanned);
    return seine_call_batch(run, waiting.sample, &waiting.scanned, worker, batch, err);
}

static seine_status finish_batch(const seine_iteration *at, seine_error *err) {
    finishing *self = at->shared;
    finishing_thread *own = at->local;
    waiting_batch waiting = SEINE_ITEMS(waiting_batch, self->backlog->batches)[at->item];
    unsigned route = waiting.scanned.route->on_device;
    uint64_t slots = seine_feed_slots(&waiting.sample->feed);
    seine_status status = call(self->backlog->run, waiting, own, err);
    pthread_mutex_lock(&self->lock);
    while (self->n_written < at->item)
        pthread_cond_wait(&self->has_written, &self->lock);
    if (!status && self->has_failed) status = seine_stopped(err);
    if (!status && slots)
        status = seine_results_write(own->workers + route, own->batches + route, slots, err);
    self->has_failed = status != SEINE_OK;
    self->n_written++;
    pthread_cond_broadcast(&self->has_written);
    pthread_mutex_unlock(&self->lock);
    return status;
}

static seine_status free_thread(const seine_iteration *at, seine_status status, seine_error *err) {
    (void)err;
    finishing_thread *own = at->local;
    for (unsigned route = 0; route < 2; route++) {
        if (!own->workers[route].allocator) continue;
        seine_worker_free(own->workers + route);
        seine_results_free(own->batches + route, own->workers[route].allocator);
    }
    seine_classify_thread_close(&own->thread, ((finishing *)at->shared)->backlog->run);
    return status;
}

seine_status seine_backlog_flush(seine_backlog *self, seine_error *err) {
    seine_context *context = self->run->context;
    finishing shared = {.backlog = self,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .has_written = PTHREAD_COND_INITIALIZER};
    seine_loop loop = {.n_items = SEINE_COUNT(waiting_batch, self->batches),
                       .n_threads = context->n_threads,
                       .body = finish_batch,
                       .shared = &shared,
                       .local_bytes = sizeof(finishing_thread),
                       .finish = free_thread};
    for (size_t i = 0; i < loop.n_items; i++)
        if (SEINE_ITEMS(waiting_batch, self->batches)[i].scanned.route->on_device)
            loop.n_threads = DEVICE_THREADS;
    seine_status status = self->front ? sweep(self, err) : SEINE_OK;
    if (!status) status = seine_parallel_for(&context->threads, &loop, err);
    empty(self);
    return status;
}
