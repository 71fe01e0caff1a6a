#include "src/stages/reader.h"

#include <stdlib.h>

#include "src/io/file_kind.h"

/* A failure to decode is left for the text source, which will meet it again. */
seine_status seine_reader_read_head(seine_reader *self, seine_error *err) {
    seine_status status = SEINE_OK;
    for (size_t size = 8 << 10; !status && !self->framer.has_head;) {
        seine_sniffed start;
        status = seine_sniff(self->source.input->name, size, self->source.stop, &start, err);
        seine_framer_take_head(&self->framer, seine_buffer_text(&start.text), start.is_whole);
        size = 4 * start.text.size;
        seine_buffer_free(&start.text);
    }
    return status == SEINE_FAILED ? SEINE_OK : status;
}

seine_status seine_reader_open(seine_reader **opened, const seine_source *from, unsigned mate,
                               const seine_reading *reading, seine_error *err) {
    const char *path = from->paths[mate];
    seine_bundle *bundle = from->bundle;
    size_t chunk_bytes = reading->pool->route->chunk_bytes;
    seine_reader *self = *opened = malloc(sizeof *self);
    if (!self) return seine_no_memory(err);
    *self = (seine_reader){.source = {.statistics = reading->statistics,
                                      .stop = reading->stop,
                                      .wake = reading->wake,
                                      .framer = &self->framer,
                                      .bundle = bundle,
                                      .in_memory.run = from->run},
                           .pool = reading->pool,
                           .share = {.run = 1, .stride = 1}};
    seine_text_source_choose(&self->source, false);
    seine_framer_start(&self->framer, &reading->framing, reading->simd,
                       bundle                ? ""
                       : seine_is_dash(path) ? "stdin"
                                             : path,
                       chunk_bytes);
    if (!bundle && !from->run.sequences)
        SEINE_TRY(seine_text_source_open(&self->source, path, chunk_bytes, err));
    if (self->source.ranges.n_ranges < 2) return SEINE_OK;
    SEINE_TRY(seine_reader_read_head(self, err));
    const seine_head *head = &self->framer.head;
    seine_text_source_choose(&self->source, self->framer.has_head &&
                                                (head->n_rows || head->is_bam) &&
                                                !head->is_malformed);
    return SEINE_OK;
}

void seine_reader_close(seine_reader *self) {
    if (!self) return;
    seine_chunks_release(&self->queue);
    seine_text_source_close(&self->source);
    seine_framer_free(&self->framer);
    free(self);
}

static uint64_t next_range(const seine_reader *self) {
    const seine_range_share *share = &self->share;
    return self->n_ranges_begun / share->run * share->stride + share->first +
           self->n_ranges_begun % share->run;
}

static seine_text_chunk *first_in_state(const seine_reader *self, seine_chunk_state state) {
    seine_text_chunk *chunk = self->queue.first;
    while (chunk && chunk->state != state)
        chunk = chunk->next;
    return chunk;
}

static seine_text_chunk *first_unframed(const seine_reader *self) {
    seine_text_chunk *chunk = self->queue.first;
    while (chunk && chunk->state == SEINE_CHUNK_FRAMED)
        chunk = chunk->next;
    return chunk;
}

/* A task with no chunk reports that memory ran out. */
static bool offer_read(seine_reader *self, seine_task *task) {
    const seine_text_source_ops *ops = self->source.ops;
    bool has_more =
        ops->in_ranges ? next_range(self) < self->source.ranges.n_ranges : !self->has_read_all;
    if (!has_more || (self->n_reads && !ops->in_parallel) || self->queue.count >= self->max_queued)
        return false;
    /* A task that counts among the threads must not wait for a section. */
    if (!task->waits && !ops->in_ranges && self->source.parallel &&
        seine_parallel_decoder_lacks(self->source.parallel, self->pool->route->chunk_bytes))
        return false;
    if (!(task->chunk = seine_chunk_take(self->pool))) return true;
    seine_chunks_push(&self->queue, task->chunk);
    task->chunk->range = next_range(self);
    self->n_ranges_begun++;
    self->n_reads++;
    return true;
}

static bool find_task(seine_reader *self, seine_task_kind kind, seine_task *task) {
    seine_device_decoder *device = self->source.device;
    switch (kind) {
    case SEINE_FETCH:
        return device && !self->has_read_all && seine_device_decoder_can_fetch(device);
    case SEINE_SECTION:
        return self->source.parallel &&
               (task->section = seine_parallel_decoder_claim(self->source.parallel));
    case SEINE_FILL:
        return (task->chunk = first_in_state(self, SEINE_CHUNK_PENDING));
    case SEINE_FRAME:
        task->chunk = first_unframed(self);
        return task->chunk && task->chunk->state == SEINE_CHUNK_DECODED;
    default:
        return (kind == SEINE_RANGE) == seine_reader_has_ranges(self) && offer_read(self, task);
    }
}

bool seine_reader_offer(seine_reader *self, seine_task_kind kind, seine_task *task) {
    if (self->discarding && !self->n_tasks) {
        seine_chunks_release(&self->queue);
        self->discarding = false;
    }
    if (self->discarding || self->has_framed_all || !find_task(self, kind, task)) return false;
    if (task->chunk) task->chunk->state = SEINE_CHUNK_BUSY;
    task->source = self->source.ops;
    self->n_tasks++;
    return true;
}

static seine_status fill(const seine_reader *self, seine_text_chunk *chunk, seine_error *err) {
    seine_status status = seine_decode_finish(self->source.decoder, &chunk->job, err);
    chunk->end = (uint32_t)(chunk->job.to + chunk->job.size - seine_chunk_text(chunk));
    chunk->job.pending = false;
    return status;
}

static seine_status frame(seine_reader *self, seine_text_chunk *chunk,
                          seine_stream_context *stream_context, seine_error *err) {
    seine_count(self->source.statistics,
                stream_context->route->on_device ? SEINE_COUNT_DEVICE_TEXT_BYTES
                                                 : SEINE_COUNT_HOST_TEXT_BYTES,
                chunk->end - chunk->fresh);
    uint32_t n_skipped = (uint32_t)seine_min(self->n_skipped_bytes, chunk->end - chunk->fresh);
    self->n_skipped_bytes -= n_skipped;
    chunk->begin = chunk->fresh += n_skipped;
    return seine_framer_frame(&self->framer, chunk, stream_context, err);
}

/* A failure waits in its chunk, behind the records that came before it. */
seine_status seine_reader_run(seine_reader *self, seine_task *task) {
    seine_text_chunk *chunk = task->chunk;
    seine_error *err = &task->err;
    if (task->kind == SEINE_FETCH) {
        seine_device_decoder_fetch(self->source.device);
        return SEINE_OK;
    }
    if (task->kind == SEINE_SECTION) {
        seine_parallel_decoder_advance(self->source.parallel, task->section);
        return SEINE_OK;
    }
    if (!chunk) return seine_no_memory(err);
    seine_stream_context *stream_context = &task->worker->stream_context;
    seine_status status = task->kind == SEINE_FILL ? fill(self, chunk, err)
                          : task->kind == SEINE_FRAME
                              ? frame(self, chunk, stream_context, err)
                              : task->source->read(&self->source, chunk, stream_context, err);
    if (!status) return SEINE_OK;
    chunk->job.pending = false;
    chunk->status = status;
    chunk->err = *err;
    return SEINE_OK;
}

void seine_reader_finish(seine_reader *self, const seine_task *task) {
    seine_text_chunk *chunk = task->chunk;
    self->n_tasks--;
    if (!chunk) return;
    bool ends_file = chunk->is_last || chunk->status;
    chunk->state = task->kind == SEINE_FRAME || task->source->gives_rows ? SEINE_CHUNK_FRAMED
                   : chunk->job.pending                                  ? SEINE_CHUNK_PENDING
                                                                         : SEINE_CHUNK_DECODED;
    self->n_reads -= task->kind == SEINE_DECODE || task->kind == SEINE_RANGE;
    if (task->kind != SEINE_RANGE) self->has_read_all |= ends_file;
    if (task->kind == SEINE_FRAME) self->has_framed_all |= ends_file;
}

void seine_reader_resume(seine_reader *self, seine_bookmark at, uint64_t n_skipped) {
    seine_text_source_choose(&self->source, false);
    self->is_shared = false;
    self->discarding = true;
    self->taken = at;
    self->n_skipped_bytes = at.point.skip;
    self->n_skipped_records = n_skipped;
    seine_decoder_set_range(self->source.decoder, at.point.offset, self->source.input->size_bytes);
    self->framer.parser.place = (seine_parser_place){.offset = at.point.offset + at.point.skip,
                                                     .n_lines = at.n_lines,
                                                     .n_records = at.n_records,
                                                     .mark = self->framer.head.mark};
}

/* The stream takes over from a refused range, and from the last, to find that the file ends. */
static bool accept_range(seine_reader *self, const seine_text_chunk *chunk) {
    if (chunk->status || !seine_same_point(chunk->from, self->taken.point)) {
        seine_reader_resume(self, self->taken, 0);
        return false;
    }
    seine_range_count(chunk, self->source.statistics);
    self->taken.point = chunk->to;
    self->taken.n_lines += chunk->n_lines;
    return true;
}

seine_text_chunk *seine_reader_take(seine_reader *self) {
    seine_text_chunk *chunk = self->queue.first;
    if (self->discarding || self->is_shared || !chunk || chunk->state != SEINE_CHUNK_FRAMED ||
        (seine_reader_has_ranges(self) && !accept_range(self, chunk)))
        return NULL;
    seine_chunks_pop(&self->queue);
    chunk->records_before = self->taken.n_records;
    self->taken.n_records += chunk->n_records - chunk->unfinished;
    chunk->n_cut = (uint32_t)seine_min(self->n_skipped_records, chunk->n_records);
    self->n_skipped_records -= chunk->n_cut;
    if (seine_reader_has_ranges(self) && chunk->range + 1 == self->source.ranges.n_ranges)
        seine_reader_resume(self, self->taken, 0);
    return chunk;
}
