/* Opening a feed's source on this rank. For its FEED_STEP tasks. */
#include "src/pipeline/feed_state.h"

/* One small file cannot keep the threads busy, so the next ones are read ahead. The limits
 * count chunks: the size of such a source, the size of all of them for each thread, and the text
 * that may wait in one file's queue. */
enum { MOST_SMALL_CHUNKS = 4, CHUNKS_AHEAD_PER_THREAD = 2, MOST_QUEUED_AHEAD = 24 };

static bool should_stop(void *owner) {
    seine_feed_state *self = owner;
    return self->has_failed || seine_stop_requested(self->stop);
}

seine_status seine_source_open(seine_feed_state *self, size_t number, seine_batcher *batcher,
                               seine_error *err) {
    const seine_consumer *consumer = self->pools->consumer;
    const seine_source *source = self->feed.sources + number;
    seine_reading reading = {.framing = consumer->framing,
                             .pool = &self->pools->host.chunks,
                             .simd = consumer->context->simd,
                             .statistics = &consumer->context->statistics,
                             .stop = {.requested = should_stop, .owner = self},
                             .wake = self->pools->wake};
    if (source->paths[1]) reading.framing.layout = SEINE_ONE_MATE;
    self->route_pool = &self->pools->host;
    for (unsigned mate = 0; mate < (source->paths[1] ? 2U : 1U); mate++)
        SEINE_TRY(seine_reader_open(batcher->readers + mate, source, mate, &reading, err));
    return SEINE_OK;
}

static bool is_decoded_on_host(const seine_text_source *source) {
    return source->codec && source->codec != &seine_gzip;
}

/* Whether the device's route would make up for its start. A pipe may be of any size. */
static bool is_large(const seine_text_source *source, const seine_device_plan *plan) {
    return source->bundle || source->is_pipe ||
           source->input->size_bytes >= (source->codec == &seine_gzip ? plan->least_compressed_bytes
                                                                      : plan->least_plain_bytes);
}

/* The device's route leaves to the host each stage that it cannot do, and moves that stage's data.
 * It is not taken where that would be slower than the host's route. */
static bool suits_device(const seine_feed_state *self, const seine_batcher *batcher) {
    const seine_device_plan *plan = &self->pools->plan;
    seine_reader *const *readers = batcher->readers;
    unsigned n_files = seine_batcher_files(batcher);
    if (!plan->n_files || readers[0]->source.in_memory.run.sequences ||
        !(is_large(&readers[0]->source, plan) || is_large(&readers[n_files - 1]->source, plan)))
        return false;
    /* Each such file takes a thread, and the host's route can have more of them open. */
    for (unsigned mate = 0; mate < n_files; mate++)
        if (is_decoded_on_host(&readers[mate]->source) &&
            self->pools->consumer->n_feeds * n_files > plan->n_files)
            return false;
    return true;
}

static uint64_t bytes_ahead(const seine_feed_state *self) {
    uint64_t sum = 0;
    for (unsigned file = 0; file < 2 * self->n_ahead; file++) {
        const seine_reader *reader = self->ahead[file / 2].readers[file % 2];
        if (reader) sum += reader->source.input->size_bytes;
    }
    return sum;
}

/* False if the source must wait for its turn, as one does that fails to open. */
static bool open_ahead(seine_feed_state *self) {
    size_t chunk_bytes = self->pools->host.route.chunk_bytes;
    size_t number = self->n_sources_done + 1 + self->n_ahead;
    unsigned n_threads = (unsigned)seine_div_up(self->all_threads, self->pools->consumer->n_feeds);
    if (number >= self->feed.n_sources ||
        self->n_ahead >= seine_min(n_threads - 1, SEINE_MOST_SOURCES_AHEAD) ||
        bytes_ahead(self) >= chunk_bytes * CHUNKS_AHEAD_PER_THREAD * n_threads)
        return false;
    const seine_source *source = self->feed.sources + number;
    uint64_t size = source->bundle || source->run.sequences ? 0 : seine_source_bytes(source);
    if (!size || size > chunk_bytes * MOST_SMALL_CHUNKS) return false;
    seine_batcher opened = {0};
    seine_error unused;
    if (seine_source_open(self, number, &opened, &unused) || suits_device(self, &opened)) {
        seine_batcher_close(&opened);
        return false;
    }
    for (unsigned mate = 0; mate < seine_batcher_files(&opened); mate++)
        opened.readers[mate]->max_queued = MOST_QUEUED_AHEAD;
    self->ahead[self->n_ahead++] = opened;
    return true;
}

seine_status seine_source_open_next(seine_feed_state *self, seine_error *err) {
    if (self->n_ahead) {
        self->batcher = self->ahead[0];
        memmove(self->ahead, self->ahead + 1, --self->n_ahead * sizeof *self->ahead);
    } else {
        SEINE_TRY(seine_source_open(self, self->n_sources_done, &self->batcher, err));
    }
    bool on_device = suits_device(self, &self->batcher);
    self->next_step = on_device ? SEINE_FEED_TAKES_DEVICE : SEINE_FEED_CHECKS_SOURCE;
    while (!on_device && !seine_feed_is_shared(self) && open_ahead(self))
        continue;
    return SEINE_OK;
}

seine_status seine_source_take_device(seine_feed_state *self, bool in_ranges, seine_error *err) {
    self->route_pool = &self->pools->device;
    for (unsigned mate = 0; mate < seine_batcher_files(&self->batcher); mate++) {
        seine_reader *reader = self->batcher.readers[mate];
        seine_decode_buffers **buffers = &self->decode_slots[mate]->buffers;
        seine_status status =
            *buffers ? SEINE_OK
                     : seine_decode_buffers_create(self->route_pool->route.allocator,
                                                   self->pools->plan.span_bytes, buffers, err);
        if (status) {
            seine_decode_buffers_destroy(*buffers);
            *buffers = NULL;
            return status;
        }
        reader->pool = &self->route_pool->chunks;
        reader->source.buffers = *buffers;
        seine_text_source_choose(&reader->source, in_ranges);
    }
    return SEINE_OK;
}

/* A file that failed before its head was known has its failure reported instead. */
seine_status seine_source_check(seine_feed_state *self, size_t number, const seine_batcher *batcher,
                                seine_error *err) {
    const seine_consumer *consumer = self->pools->consumer;
    seine_source_view view = {.source = self->feed.sources + number,
                              .paired =
                                  batcher->readers[1] || seine_batcher_is_interleaved(batcher)};
    for (unsigned mate = 0; mate < seine_batcher_files(batcher); mate++) {
        const seine_framer *framer = &batcher->readers[mate]->framer;
        view.names[mate] = framer->parser.name;
        view.heads[mate] = &framer->head;
        if (!framer->has_head) return SEINE_OK;
    }
    return consumer->check ? consumer->check(consumer->user, &self->feed, &view, err) : SEINE_OK;
}
