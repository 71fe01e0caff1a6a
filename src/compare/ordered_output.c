#include "src/compare/ordered_output.h"

#include <stdlib.h>

#include "src/base/text.h"
#include "src/compare/sharing.h"
#include "src/runtime/shared_output.h"

/* Rows are compressed while they are in the cache. A very large batch is written in parts. */
enum { UNCOMPRESSED_BYTES = 1 << 20, PART_BYTES = 32 << 20 };

typedef struct {
    seine_buffer bytes;
    bool is_ready;
} early_batch;

/* A rank's n-th batch is its turn n. Only the thread that has turn `n_written` writes. A thread
 * that finishes early leaves its batch in early[turn % n_early] for that one, and goes on. */
typedef struct {
    const seine_ordered_job *job;
    const seine_codec *codec;
    size_t part_bytes;
    seine_shared_output *output;
    bool *ends_batch; /* for each rank */
    bool append_failed;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    early_batch *early;
    uint64_t n_early, n_written;
    bool failed;
} writer;

typedef struct {
    seine_output_batch batch;
    writer *owner;
    uint64_t turn;
    seine_buffer uncompressed, bytes;
} thread_state;

/* Ranks append in rank order, so one whose batch has more parts holds back those after it. */
static seine_status all_append(writer *self, const seine_buffer *bytes, bool ends_batch,
                               seine_status status, seine_error *err) {
    seine_group *group = &self->job->context->group;
    seine_shared_output_piece piece = {.texts[0] = {.bytes = bytes->data, .size = bytes->size}};
    for (bool is_written = false;;) {
        self->ends_batch[group->comm->rank] = ends_batch;
        seine_all_gather(group, self->ends_batch, sizeof *self->ends_batch);
        int first_unfinished = 0;
        while (first_unfinished < group->comm->size && self->ends_batch[first_unfinished])
            first_unfinished++;
        bool writes = !is_written && group->comm->rank <= first_unfinished;
        status = seine_all_shared_output_append(self->output, &piece, writes, status, err);
        self->append_failed = status != SEINE_OK;
        if (status) return status;
        is_written |= writes;
        if (ends_batch ? first_unfinished == group->comm->size : is_written) return SEINE_OK;
    }
}

/* Passes the turn on, and writes the batches that were left for it. */
static seine_status end_turn(writer *self, seine_error *err) {
    for (;;) {
        pthread_mutex_lock(&self->lock);
        early_batch *next = self->early + ++self->n_written % self->n_early;
        bool is_ready = next->is_ready;
        next->is_ready = false;
        pthread_cond_broadcast(&self->changed);
        pthread_mutex_unlock(&self->lock);
        if (!is_ready) return SEINE_OK;
        SEINE_TRY(all_append(self, &next->bytes, true, SEINE_OK, err));
    }
}

static seine_status compress(thread_state *own, seine_error *err) {
    seine_text text = {.bytes = own->uncompressed.data, .size = own->uncompressed.size};
    SEINE_TRY(seine_buffer_check(&own->uncompressed, err));
    own->uncompressed.size = 0;
    return seine_encode(own->owner->codec, text, &own->bytes, err);
}

static seine_status write_part(thread_state *own, bool ends_batch, seine_error *err) {
    writer *self = own->owner;
    SEINE_TRY(compress(own, err));
    pthread_mutex_lock(&self->lock);
    while (!self->failed && own->turn >= self->n_written + (ends_batch ? self->n_early : 1))
        pthread_cond_wait(&self->changed, &self->lock);
    bool failed = self->failed, is_early = own->turn > self->n_written;
    if (is_early && !failed) {
        early_batch *slot = self->early + own->turn % self->n_early;
        seine_buffer spare = slot->bytes;
        *slot = (early_batch){.bytes = own->bytes, .is_ready = true};
        own->bytes = spare;
    }
    pthread_mutex_unlock(&self->lock);
    if (failed) return seine_stopped(err);
    if (!is_early) SEINE_TRY(all_append(self, &own->bytes, ends_batch, SEINE_OK, err));
    own->bytes.size = 0;
    return ends_batch && !is_early ? end_turn(self, err) : SEINE_OK;
}

seine_status seine_output_batch_flush(seine_output_batch *batch, seine_error *err) {
    thread_state *own = (thread_state *)batch;
    if (own->uncompressed.size > seine_min(UNCOMPRESSED_BYTES, own->owner->part_bytes))
        SEINE_TRY(compress(own, err));
    return own->bytes.size > own->owner->part_bytes ? write_part(own, false, err) : SEINE_OK;
}

/* Every rank takes part in every turn, even if it has no batch for the last. */
static seine_status run_turn(const seine_iteration *at, seine_error *err) {
    writer *self = at->shared;
    thread_state *own = at->local;
    own->owner = self;
    own->turn = at->item;
    own->batch = (seine_output_batch){.batch = seine_own_item(self->job->context, at->item),
                                      .thread = at->thread,
                                      .rows = self->codec ? &own->uncompressed : &own->bytes};
    if (own->batch.batch < self->job->n_batches)
        SEINE_TRY(self->job->make(self->job->user, &own->batch, err));
    return write_part(own, true, err);
}

static seine_status finish_thread(const seine_iteration *at, seine_status status,
                                  seine_error *err) {
    (void)err;
    writer *self = at->shared;
    thread_state *own = at->local;
    seine_buffer_free(&own->uncompressed);
    seine_buffer_free(&own->bytes);
    pthread_mutex_lock(&self->lock);
    self->failed |= status != SEINE_OK;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    return status;
}

static seine_status all_run_turns(writer *self, seine_error *err) {
    seine_context *context = self->job->context;
    seine_loop loop = {.n_items = seine_div_up(self->job->n_batches, (uint64_t)context->comm->size),
                       .n_threads = self->job->n_threads,
                       .body = run_turn,
                       .shared = self,
                       .local_bytes = sizeof(thread_state),
                       .finish = finish_thread};
    seine_status status = seine_run_loop(context, loop, err);
    if (!status || self->append_failed) return status;
    /* The other ranks are waiting in an append, and learn of the failure there. */
    return all_append(self, &(seine_buffer){0}, true, status, err);
}

seine_status seine_all_write_in_order(const seine_ordered_job *job, seine_error *err) {
    seine_group *group = &job->context->group;
    writer self = {.job = job,
                   .codec = seine_codec_of_suffix(seine_sink_path(job->sink)),
                   .part_bytes = seine_env_integer("SEINE_PART_BYTES", PART_BYTES),
                   .n_early = job->n_threads + 2,
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .changed = PTHREAD_COND_INITIALIZER};
    seine_status status =
        seine_all_alloc(group, self.n_early, sizeof *self.early, &self.early, err);
    if (!status)
        status =
            seine_all_alloc(group, (size_t)group->comm->size, sizeof(bool), &self.ends_batch, err);
    if (!status)
        status =
            seine_all_shared_output_open(&self.output, job->context, group, job->outputs, 1, err);
    if (!status)
        status = seine_all_shared_output_close(self.output, all_run_turns(&self, err), err);
    for (uint64_t i = 0; self.early && i < self.n_early; i++)
        seine_buffer_free(&self.early[i].bytes);
    free(self.early);
    free(self.ends_batch);
    return status;
}
