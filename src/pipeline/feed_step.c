/* A feed's FEED_STEP task. */
#include "src/pipeline/feed_state.h"

/* Rank 0 has checked the sources of a file split already. */
static seine_status check_source(seine_feed_state *self, seine_error *err) {
    if (self->batcher.readers[0]->source.bundle) return SEINE_OK;
    seine_count(&self->pools->consumer->context->statistics, SEINE_COUNT_FILES,
                seine_batcher_files(&self->batcher));
    return self->file_split.end
               ? SEINE_OK
               : seine_source_check(self, self->n_sources_done, &self->batcher, err);
}

static seine_status end_source(seine_feed_state *self, seine_worker *worker, seine_error *err) {
    if (!worker) return seine_no_memory(err);
    SEINE_TRY(seine_stream_context_open(&worker->stream_context, err));
    SEINE_TRY(seine_batcher_check_end(&self->batcher, &worker->stream_context, err));
    const seine_text_chunk *last = self->batcher.ready[0].first;
    self->fragments_before_source += (last->records_before + last->n_records) /
                                     (seine_batcher_is_interleaved(&self->batcher) ? 2 : 1);
    self->n_sources_done++;
    self->next_step = seine_feed_next_source(self);
    return SEINE_OK;
}

static seine_status close_feed(seine_feed_state *self, seine_error *err) {
    const seine_consumer *consumer = self->pools->consumer;
    seine_status status = self->status;
    *err = self->err;
    if (!status) status = seine_feed_write_header(&self->feed, err);
    if (seine_feed_is_shared(self)) status = seine_all_end_feed(self, status, err);
    return consumer->close ? consumer->close(consumer->user, &self->feed, status, err) : status;
}

seine_status seine_feed_step_run(seine_feed_state *self, seine_worker *worker, seine_error *err) {
    const seine_consumer *consumer = self->pools->consumer;
    self->next_step = self->running_step + 1;
    switch (self->running_step) {
    case SEINE_FEED_OPENS:
        return consumer->open(consumer->user, &self->feed, err);
    case SEINE_FEED_OPENS_SOURCE:
        return seine_feed_is_shared(self) ? seine_all_open_source(self, err)
                                          : seine_source_open_next(self, err);
    case SEINE_FEED_TAKES_DEVICE:
        return seine_source_take_device(self, false, err);
    case SEINE_FEED_CHECKS_SOURCE:
        return check_source(self, err);
    case SEINE_FEED_ENDS_SOURCE:
        return end_source(self, worker, err);
    default:
        return close_feed(self, err);
    }
}
