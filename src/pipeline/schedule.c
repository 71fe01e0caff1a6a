/* Which of a feed's tasks may run now, and what follows from one. */
#include "src/pipeline/feed_state.h"
#include "src/stages/bam_spelling.h"

/* Chunks of a file that may wait to be cut, beside one for each thread. The writer of two pipes may
 * be this far ahead in one of them. */
enum { SPARE_CHUNKS = 3, PIPED_MATE_CHUNKS = 16 };

static void fail(seine_feed_state *self, seine_status status, const seine_error *err) {
    self->status = status;
    self->err = *err;
    self->step = SEINE_FEED_CLOSES;
    self->has_failed = true;
}

static void cancel(seine_feed_state *self, seine_status status, const seine_error *err) {
    if (!self->cancelled) fail(self, status, err);
    self->cancelled = true;
}

static bool is_reading(const seine_feed_state *self) {
    return self->step == SEINE_FEED_CHECKS_SOURCE || self->step == SEINE_FEED_ENDS_SOURCE;
}

static bool offer_write(seine_feed_state *self, bool may_compute, seine_task *task) {
    if (self->cancelled || self->is_range_split || !may_compute) return false;
    uint64_t open = self->slots & ~self->slots_being_written;
    for (seine_batch *batch = self->batches.first; batch && batch->worked && !batch->status && open;
         batch = batch->next) {
        uint64_t slots = batch->unwritten & open;
        if (!slots) continue;
        task->batch = batch;
        task->slots = seine_feed_writes_apart(&self->feed) ? slots & -slots : slots;
        self->slots_being_written |= task->slots;
        return true;
    }
    return false;
}

static bool has_room_for(const seine_feed_state *self, seine_cut cut) {
    const seine_framing *framing = &self->pools->consumer->framing;
    if (cut == SEINE_CUT_PART && !framing->references && !framing->independent_parts)
        return !self->batches.count;
    /* A chunk of references is up to three batches: two parts, and the records between them. */
    if (self->route_pool->route.on_device)
        return self->batches.count <
                   (self->feed.outputs ? SEINE_DEVICE_BATCHES : 3 * self->pools->plan.n_workers) &&
               self->route_pool->n_working < self->pools->plan.n_workers;
    return self->is_range_split || self->batches.count <= self->n_threads + self->n_threads / 2 + 1;
}

static bool offer_work(seine_feed_state *self, bool may_compute, seine_task *task) {
    if (self->step != SEINE_FEED_ENDS_SOURCE || (self->in_step && !self->is_range_split))
        return false;
    seine_cut cut = seine_batcher_peek(&self->batcher);
    task->waits = self->route_pool->route.on_device;
    if (cut == SEINE_CUT_WAITS || cut == SEINE_CUT_ENDS || !(may_compute || task->waits) ||
        !has_room_for(self, cut))
        return false;
    seine_batch *batch = task->batch = seine_batch_take(self->pools, self->route_pool);
    if (!batch) return true;
    seine_batcher_cut(&self->batcher, self->pools->consumer->most_fragments, batch);
    batch->feed = &self->feed;
    batch->source = self->feed.sources + self->n_sources_done;
    batch->fragments_before = self->fragments_before_source + batch->fragments_before_in_source;
    batch->unwritten = self->slots;
    batch->is_shared = self->is_range_split;
    seine_batches_push(&self->batches, batch);
    return true;
}

static bool has_piped_mates(const seine_feed_state *self) {
    seine_reader *const *readers = self->batcher.readers;
    return seine_batcher_files(&self->batcher) == 2 && readers[0]->source.is_pipe &&
           readers[1]->source.is_pipe;
}

static uint64_t file_bytes(const seine_text_source *source) {
    return source->input ? source->input->size_bytes : 0;
}

/* Decoding on many threads holds text back, for which the writer of two pipes may be waiting. */
static void share_decoding_threads(seine_feed_state *self) {
    unsigned n_files = seine_batcher_files(&self->batcher);
    self->open_bytes = 0;
    for (unsigned mate = 0; mate < n_files; mate++)
        self->open_bytes += file_bytes(&self->batcher.readers[mate]->source);
    for (unsigned mate = 0; mate < n_files; mate++) {
        seine_text_source *source = &self->batcher.readers[mate]->source;
        source->threads.n_threads = has_piped_mates(self) ? 1 : self->n_threads / n_files;
        source->threads.n_threads_by_size = (unsigned)(self->all_threads * file_bytes(source) /
                                                       (self->open_bytes + self->others_bytes + 1));
    }
}

static void size_queues(seine_feed_state *self) {
    seine_reader **readers = self->batcher.readers;
    bool piped_mates = has_piped_mates(self);
    for (unsigned mate = 0; mate < seine_batcher_files(&self->batcher); mate++) {
        seine_reader *reader = readers[mate];
        reader->max_queued = self->n_threads + (piped_mates ? PIPED_MATE_CHUNKS : SPARE_CHUNKS);
        if (reader->is_shared) reader->max_queued = 2 * (unsigned)reader->share.run;
        if (self->route_pool->route.on_device) reader->max_queued = SEINE_DEVICE_QUEUE;
    }
    for (unsigned mate = 0; piped_mates && mate < 2; mate++)
        readers[mate]->source.hurry = readers[!mate]->queue.count >= readers[!mate]->max_queued &&
                                      readers[mate]->queue.count <= 1 &&
                                      !self->batcher.ready[mate].count;
}

static bool offer_reading(seine_feed_state *self, seine_task_kind kind, bool may_compute,
                          seine_task *task) {
    seine_reader **readers = self->batcher.readers;
    unsigned behind = readers[1] && readers[1]->queue.count < readers[0]->queue.count;
    for (unsigned i = 0; i < seine_batcher_files(&self->batcher); i++) {
        seine_reader *reader = task->reader = readers[i ^ behind];
        task->waits = self->route_pool->route.on_device
                          ? kind != SEINE_FETCH && kind != SEINE_SECTION
                          : kind == SEINE_DECODE && reader->source.is_pipe;
        if ((may_compute || task->waits) && seine_reader_offer(reader, kind, task)) return true;
    }
    return false;
}

/* The nearest source goes first. */
static bool offer_reading_ahead(seine_feed_state *self, seine_task *task) {
    static const seine_task_kind order[] = {SEINE_FRAME, SEINE_FILL, SEINE_DECODE, SEINE_RANGE};
    task->waits = false;
    for (unsigned file = 0; file < 2 * self->n_ahead; file++) {
        task->reader = self->ahead[file / 2].readers[file % 2];
        for (size_t i = 0; task->reader && i < sizeof order / sizeof order[0]; i++) {
            task->chunk = NULL;
            if (seine_reader_offer(task->reader, task->kind = order[i], task)) return true;
        }
    }
    return false;
}

static bool readers_are_idle(const seine_feed_state *self) {
    const seine_reader *const *readers = (const seine_reader *const *)self->batcher.readers;
    return !readers[0]->n_tasks && !(readers[1] && readers[1]->n_tasks);
}

static void give_back_slots(seine_feed_state *self) {
    for (unsigned mate = 0; mate < 2; mate++) {
        if (self->decode_slots[mate]) self->decode_slots[mate]->is_taken = false;
        self->decode_slots[mate] = NULL;
    }
}

static bool may_step(seine_feed_state *self) {
    switch (self->step) {
    case SEINE_FEED_OPENS_SOURCE:
        return !self->batcher.readers[0] && !(seine_feed_is_shared(self) && self->batches.count);
    case SEINE_FEED_TAKES_DEVICE:
        if (self->decode_slots[0] && self->batches.count) return false;
        give_back_slots(self);
        return seine_decode_slots_take(self->pools, seine_batcher_files(&self->batcher),
                                       self->decode_slots);
    case SEINE_FEED_CHECKS_SOURCE:
        return seine_batcher_peek(&self->batcher) != SEINE_CUT_WAITS;
    case SEINE_FEED_ENDS_SOURCE:
        return !self->is_range_split && seine_batcher_peek(&self->batcher) == SEINE_CUT_ENDS;
    case SEINE_FEED_CLOSES:
        return !self->n_tasks;
    default:
        return self->step == SEINE_FEED_OPENS;
    }
}

static bool offer(seine_feed_state *self, seine_task_kind kind, bool may_compute,
                  seine_task *task) {
    task->kind = kind;
    task->waits = false;
    task->batch = NULL;
    task->chunk = NULL;
    if (kind == SEINE_WRITE) return offer_write(self, may_compute, task);
    if (kind == SEINE_WORK) return offer_work(self, may_compute, task);
    if (kind == SEINE_SYNC) {
        task->waits = true;
        return self->is_range_split && self->step == SEINE_FEED_ENDS_SOURCE && !self->in_step &&
               (self->in_step =
                    seine_range_split_offer(&self->range_split, &self->batcher, &self->batches));
    }
    if (kind != SEINE_FEED_STEP)
        return is_reading(self) && offer_reading(self, kind, may_compute, task);
    if (!may_compute || self->in_step || !may_step(self)) return false;
    self->running_step = self->step;
    return self->in_step = true;
}

/* The ranks can count the next round while they work on this one, if its ranges have been read. */
static bool lacks_next_round(const seine_feed_state *self) {
    bool lacks = false;
    for (unsigned mate = 0; self->is_range_split && mate < seine_batcher_files(&self->batcher);
         mate++)
        lacks |= self->batcher.readers[mate]->queue.count < self->batcher.readers[mate]->share.run;
    return lacks;
}

/* Later stages go first, while their input is in cache. But decoding one stream is the slowest
 * step, so with threads to spare it never waits. */
static bool find_task(seine_feed_state *self, bool may_compute, seine_task *task) {
    static const seine_task_kind order[] = {SEINE_WRITE, SEINE_WORK,      SEINE_FRAME,
                                            SEINE_FILL,  SEINE_FEED_STEP, SEINE_DECODE,
                                            SEINE_RANGE, SEINE_FETCH,     SEINE_SECTION};
    if (is_reading(self)) size_queues(self);
    if (is_reading(self)) share_decoding_threads(self);
    if (is_reading(self) && self->n_threads > seine_batcher_files(&self->batcher) &&
        offer(self, SEINE_DECODE, may_compute, task))
        return true;
    if (offer(self, SEINE_SYNC, may_compute, task) ||
        (is_reading(self) && lacks_next_round(self) && offer(self, SEINE_RANGE, may_compute, task)))
        return true;
    for (size_t i = 0; i < sizeof order / sizeof order[0]; i++)
        if (offer(self, order[i], may_compute, task)) return true;
    return may_compute && is_reading(self) && offer_reading_ahead(self, task);
}

/* Readers that have failed or ended may still have a task on a later chunk. */
static void retire_source(seine_feed_state *self) {
    if (is_reading(self) || self->step == SEINE_FEED_TAKES_DEVICE || self->in_step ||
        !self->batcher.readers[0] || !readers_are_idle(self))
        return;
    seine_batcher_close(&self->batcher);
}

bool seine_schedule_offer(seine_feed_state *self, bool may_compute, seine_task *task) {
    retire_source(self);
    /* A feed keeps its decode slots until its batches are gone, to bound the device's memory. */
    if (!self->in_step && !self->batcher.readers[0] && !self->batches.count) give_back_slots(self);
    if (!find_task(self, may_compute, task)) return false;
    seine_route_pool *route_pool = task->batch
                                       ? seine_route_pool_of(self->pools, task->batch->route)
                                   : is_reading(self) ? self->route_pool
                                                      : &self->pools->host;
    task->worker = seine_worker_take(self->pools, route_pool, task->kind == SEINE_WORK);
    self->n_tasks++;
    return true;
}

static seine_status run(seine_feed_state *self, seine_task *task, seine_error *err) {
    const seine_consumer *consumer = self->pools->consumer;
    if (task->kind == SEINE_SYNC) return seine_all_sync(&self->range_split, task->worker, err);
    if (task->kind == SEINE_FEED_STEP) return seine_feed_step_run(self, task->worker, err);
    /* Its reader may be waiting for it, whatever has failed. */
    if (task->kind == SEINE_SECTION) return seine_reader_run(task->reader, task);
    if (!task->worker || (task->kind == SEINE_WORK && !task->batch)) return seine_no_memory(err);
    if (seine_stop_requested(self->stop)) return seine_stopped(err);
    SEINE_TRY(seine_stream_context_open(&task->worker->stream_context, err));
    if (task->kind == SEINE_WRITE)
        return consumer->collect ? consumer->collect(consumer->user, task->batch, err)
                                 : seine_results_write(task->worker, task->batch, task->slots, err);
    if (task->kind != SEINE_WORK) return seine_reader_run(task->reader, task);
    seine_progress_tick(&consumer->context->statistics);
    SEINE_TRY(seine_spell_bam(task->worker, task->batch, &consumer->framing, err));
    SEINE_TRY(consumer->work(consumer->user, task->worker, task->batch, err));
    return task->batch->is_shared ? seine_results_fetch(task->worker, task->batch, err) : SEINE_OK;
}

void seine_schedule_run(seine_feed_state *self, seine_task *task) {
    task->status = run(self, task, &task->err);
}

/* A batch's failure counts once all before it is written. */
static void retire_batches(seine_feed_state *self) {
    for (seine_batch *batch; (batch = self->batches.first) && batch->worked;) {
        if (batch->status) cancel(self, batch->status, &batch->err);
        if (self->cancelled ? self->slots_being_written : batch->unwritten) return;
        seine_batch_return(self->pools, seine_batches_pop(&self->batches));
    }
}

static void finish_step(seine_feed_state *self, const seine_task *task) {
    self->in_step = false;
    self->is_range_split = self->range_split.shared_output != NULL;
    if (self->running_step == SEINE_FEED_OPENS)
        self->slots = self->pools->consumer->collect ? 1 : seine_feed_slots(&self->feed);
    if (self->running_step == self->step) self->step = self->next_step;
    if (task->status && self->step != SEINE_FEED_IS_CLOSED && !self->cancelled)
        fail(self, task->status, &task->err);
    if (self->step != SEINE_FEED_IS_CLOSED) return;
    self->status = task->status;
    self->err = task->err;
    while (self->batches.count)
        seine_batch_return(self->pools, seine_batches_pop(&self->batches));
    while (self->n_ahead)
        seine_batcher_close(self->ahead + --self->n_ahead);
    seine_range_split_free(&self->range_split);
    give_back_slots(self);
}

/* Rank 0 reads alone whatever the ranks could not share. */
static void finish_sync(seine_feed_state *self, const seine_task *task) {
    self->in_step = false;
    seine_range_split_finish(&self->range_split, &self->batcher);
    self->is_range_split = self->range_split.shared_output != NULL;
    if (self->is_range_split || task->status || self->has_failed ||
        seine_is_root(self->pools->consumer->context))
        return;
    self->n_sources_done++;
    self->step = seine_feed_next_source(self);
}

void seine_schedule_finish(seine_feed_state *self, seine_task *task) {
    seine_batch *batch = task->batch;
    self->n_tasks--;
    seine_worker_return(self->pools, task->worker, task->kind == SEINE_WORK);
    if (task->kind == SEINE_FEED_STEP) {
        finish_step(self, task);
        return;
    }
    if (task->kind == SEINE_SYNC) {
        finish_sync(self, task);
    } else if (task->kind == SEINE_WRITE) {
        batch->unwritten &= ~task->slots;
        self->slots_being_written &= ~task->slots;
    } else if (task->kind != SEINE_WORK) {
        seine_reader_finish(task->reader, task);
    } else if (batch) {
        seine_batch_release_chunks(batch);
        batch->worked = true;
        if ((batch->status = task->status)) batch->err = task->err;
        task->status = SEINE_OK;
    }
    if (task->status) cancel(self, task->status, &task->err);
    if (!self->is_range_split) retire_batches(self);
}
