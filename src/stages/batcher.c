#include "src/stages/batcher.h"

#include <inttypes.h>

static uint32_t rows_left(const seine_text_chunk *chunk) { return chunk->n_records - chunk->n_cut; }

/* The chunk that has the file's next row, or its end. */
static seine_text_chunk *front(seine_batcher *self, unsigned mate) {
    seine_chunk_queue *ready = self->ready + mate;
    for (;;) {
        seine_text_chunk *chunk = ready->first;
        if (chunk && (rows_left(chunk) || chunk->is_last || chunk->status)) return chunk;
        if (chunk)
            seine_chunk_release(seine_chunks_pop(ready));
        else if ((chunk = seine_reader_take(self->readers[mate])))
            seine_chunks_push(ready, chunk);
        else
            return NULL;
    }
}

static const seine_part *next_part(const seine_text_chunk *chunk) {
    if (chunk->continued && !chunk->n_cut) return &chunk->first_part;
    return chunk->unfinished && rows_left(chunk) == 1 ? &chunk->last_part : NULL;
}

static uint32_t stride_of(const seine_batcher *self) {
    return seine_batcher_is_interleaved(self) ? 2 : 1;
}

static uint32_t fragments_at_hand(const seine_batcher *self) {
    const seine_text_chunk *first = self->ready[0].first, *second = self->ready[1].first;
    if (!rows_left(first)) return 0;
    if (next_part(first)) return 1;
    if (self->readers[1]) return (uint32_t)seine_min(rows_left(first), rows_left(second));
    return (rows_left(first) - first->unfinished) / stride_of(self);
}

seine_cut seine_batcher_peek(seine_batcher *self) {
    const seine_text_chunk *first = front(self, 0),
                           *second = self->readers[1] ? front(self, 1) : first;
    if (first && first->status && !rows_left(first)) return SEINE_CUT_ENDS;
    if (!first || !second) return SEINE_CUT_WAITS;
    if (!fragments_at_hand(self)) return SEINE_CUT_ENDS;
    return next_part(first) ? SEINE_CUT_PART : SEINE_CUT_FRAGMENTS;
}

void seine_batcher_cut(seine_batcher *self, uint32_t most_fragments, seine_batch *batch) {
    const seine_text_chunk *first = self->ready[0].first;
    uint32_t stride = stride_of(self);
    batch->part = next_part(first);
    batch->fragments_before_in_source = (first->records_before + first->n_cut) / stride;
    batch->fragments = (seine_fragments){
        .n_fragments = (uint32_t)seine_min(fragments_at_hand(self),
                                           most_fragments ? most_fragments : UINT32_MAX),
        .n_mates = stride * seine_batcher_files(self),
        .stride = stride};
    batch->text_bytes[1] = 0;
    batch->is_bam[1] = false;
    for (unsigned mate = 0; mate < seine_batcher_files(self); mate++) {
        seine_text_chunk *chunk = batch->chunks[mate] = self->ready[mate].first;
        batch->fragments.text[mate] = seine_chunk_text(chunk);
        batch->fragments.records[mate] = seine_chunk_rows(chunk) + chunk->n_cut;
        chunk->n_cut += batch->fragments.n_fragments * stride;
        batch->text_bytes[mate] = batch->route->on_device
                                      ? chunk->end - chunk->begin
                                      : seine_chunk_rows(chunk)[chunk->n_cut - 1].end -
                                            batch->fragments.records[mate]->begin;
        batch->is_bam[mate] = self->readers[mate]->framer.head.is_bam;
        chunk->n_holders++;
    }
    if (stride == 1) return;
    batch->fragments.text[1] = batch->fragments.text[0];
    batch->fragments.records[1] = batch->fragments.records[0] + 1;
}

static seine_status no_mate(const seine_batcher *self, unsigned mate,
                            seine_stream_context *stream_context, seine_error *err) {
    const seine_text_chunk *chunk = self->ready[mate].first;
    uint64_t n_before = chunk->records_before + chunk->n_cut;
    seine_buffer name = {0};
    seine_status status = seine_framer_add_name(&self->readers[mate]->framer, chunk, chunk->n_cut,
                                                stream_context, &name, err);
    if (!status && self->readers[1])
        seine_error_set(err, "%s ends after %" PRIu64 " records",
                        self->readers[!mate]->framer.parser.name, n_before);
    else if (!status)
        seine_error_set(err, "the interleaved input has an odd number of records");
    if (!status)
        seine_error_prefix(err, "%s: record %" PRIu64 " (%.*s) has no mate",
                           self->readers[mate]->framer.parser.name, n_before + 1,
                           (int)seine_min(name.size, 200), name.size ? name.data : "");
    seine_buffer_free(&name);
    return status ? status : SEINE_FAILED;
}

seine_status seine_batcher_check_end(const seine_batcher *self,
                                     seine_stream_context *stream_context, seine_error *err) {
    for (unsigned mate = 0; mate < seine_batcher_files(self); mate++) {
        const seine_text_chunk *chunk = self->ready[mate].first;
        if (!chunk->status || (self->readers[1] && rows_left(chunk))) continue;
        *err = chunk->err;
        return chunk->status;
    }
    for (unsigned mate = 0; mate < seine_batcher_files(self); mate++)
        if (rows_left(self->ready[mate].first)) return no_mate(self, mate, stream_context, err);
    return SEINE_OK;
}

void seine_batcher_close(seine_batcher *self) {
    for (unsigned mate = 0; mate < 2; mate++) {
        seine_chunks_release(self->ready + mate);
        seine_reader_close(self->readers[mate]);
        self->readers[mate] = NULL;
    }
}
