#include "src/stages/flow.h"

static const seine_consumer *consumer_of(const seine_feed_flow *self) {
    return self->supplies->consumer;
}

static bool is_over_ranks(const seine_feed_flow *self) {
    return consumer_of(self)->over_ranks && seine_has_peers(consumer_of(self)->context);
}

static const seine_source *source_of(const seine_feed_flow *self) {
    return self->feed.sources + self->n_sources_done;
}

static bool should_stop(void *owner) {
    seine_feed_flow *self = owner;
    return self->has_failed || seine_stop_requested(self->stop);
}

seine_feed_step seine_feed_end_source(seine_feed_flow *self) {
    return ++self->n_sources_done < self->feed.n_sources ? SEINE_FEED_OPENS_SOURCE
                                                         : SEINE_FEED_CLOSES;
}

static seine_status open_readers(seine_feed_flow *self, seine_error *err) {
    const seine_consumer *consumer = consumer_of(self);
    const seine_source *source = source_of(self);
    seine_framing framing = consumer->framing;
    if (source->paths[1]) framing.layout = SEINE_ONE_MATE;
    self->stock = &self->supplies->host;
    for (unsigned mate = 0; mate < 2 && source->paths[mate]; mate++)
        SEINE_TRY(seine_reader_open(self->cutter.readers + mate, source->paths[mate], &framing,
                                    &self->stock->chunks, consumer->context->simd,
                                    &consumer->context->statistics,
                                    (seine_stop){.requested = should_stop, .owner = self}, err));
    return SEINE_OK;
}

/* A file that failed before its head was known has its failure reported instead. */
static seine_status check_source(seine_feed_flow *self, seine_error *err) {
    const seine_consumer *consumer = consumer_of(self);
    seine_source_view view = {.source = source_of(self),
                              .paired = source_of(self)->paths[1] ||
                                        seine_cutter_is_interleaved(&self->cutter)};
    for (unsigned mate = 0; mate < seine_cutter_files(&self->cutter); mate++) {
        const seine_framer *framer = &self->cutter.readers[mate]->framer;
        view.names[mate] = framer->parser.name;
        view.heads[mate] = &framer->head;
        if (!framer->has_head) return SEINE_OK;
    }
    seine_count(&consumer->context->statistics, SEINE_COUNT_FILES,
                seine_cutter_files(&self->cutter));
    return consumer->check ? consumer->check(consumer->user, &self->feed, &view, err) : SEINE_OK;
}

/* Each source starts with an agreement, and so does the feed's end. Whichever of the two a rank
 * that has failed comes to, the others learn of it at theirs. */
static seine_status all_agree_once(seine_feed_flow *self, seine_status status, seine_error *err) {
    if (self->spread.failure_is_agreed) return status;
    status = seine_all_agree(&consumer_of(self)->context->side_group, status, err);
    self->spread.failure_is_agreed = status != SEINE_OK;
    return status;
}

static seine_status all_open_source(seine_feed_flow *self, seine_error *err) {
    seine_context *context = consumer_of(self)->context;
    bool root = seine_is_root(context);
    SEINE_TRY(all_agree_once(self, SEINE_OK, err));
    seine_status status = root ? open_readers(self, err) : SEINE_OK;
    seine_spread_plan plan = {0};
    if (root && !status) plan = seine_spread_plan_for(context, &self->cutter);
    seine_all_broadcast(&context->side_group, &plan, sizeof plan, 0);
    seine_all_broadcast(&context->side_group, &self->units_before_source, sizeof(uint64_t), 0);
    if (plan.n_spans) {
        /* A rank that cannot see the same files leaves them to rank 0. */
        bool sees_them =
            root || (!open_readers(self, err) && seine_spread_fits(&plan, &self->cutter));
        if (seine_all_agree(&context->side_group, sees_them ? SEINE_OK : seine_stopped(err), err))
            plan.n_spans = 0;
    }
    if (!plan.n_spans) {
        if (!root) self->next_step = seine_feed_end_source(self);
        return status;
    }
    if (root) status = check_source(self, err);
    if (root && !status) status = seine_feed_write_heading(&self->feed, err);
    SEINE_TRY(all_agree_once(self, status, err));
    self->next_step = SEINE_FEED_ENDS_SOURCE;
    return seine_all_begin_spread(&self->spread, self->supplies, &plan, &self->cutter, &self->feed,
                                  err);
}

static seine_status end_source(seine_feed_flow *self, seine_worker *worker, seine_error *err) {
    if (!worker) return seine_no_memory(err);
    SEINE_TRY(seine_port_open(&worker->port, err));
    SEINE_TRY(seine_cutter_check_end(&self->cutter, &worker->port, err));
    const seine_text_chunk *last = self->cutter.ready[0].first;
    self->units_before_source += (last->records_before + last->n_records) /
                                 (seine_cutter_is_interleaved(&self->cutter) ? 2 : 1);
    self->next_step = seine_feed_end_source(self);
    return SEINE_OK;
}

static seine_status close_feed(seine_feed_flow *self, seine_error *err) {
    const seine_consumer *consumer = consumer_of(self);
    seine_status status = self->status;
    *err = self->err;
    if (self->spread.joint) status = seine_all_abandon_spread(&self->spread, status, err);
    if (!status && self->feed.outputs && (!is_over_ranks(self) || seine_is_root(consumer->context)))
        status = seine_feed_write_heading(&self->feed, err);
    if (is_over_ranks(self)) status = all_agree_once(self, status, err);
    return consumer->close(consumer->user, &self->feed, status, err);
}

seine_status seine_feed_advance(seine_feed_flow *self, seine_worker *worker, seine_error *err) {
    const seine_consumer *consumer = consumer_of(self);
    self->next_step = self->running_step + 1;
    switch (self->running_step) {
    case SEINE_FEED_OPENS:
        return consumer->open(consumer->user, &self->feed, err);
    case SEINE_FEED_OPENS_SOURCE:
        return is_over_ranks(self) ? all_open_source(self, err) : open_readers(self, err);
    case SEINE_FEED_CHECKS_SOURCE:
        return check_source(self, err);
    case SEINE_FEED_ENDS_SOURCE:
        return end_source(self, worker, err);
    default:
        return close_feed(self, err);
    }
}
