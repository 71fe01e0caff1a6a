#include "src/stages/ranges.h"

#include "src/stages/first_record.h"

/* The search for a record looks at this much, and then at four times as much. */
enum { FIRST_LOOK_BYTES = 2048, LEAST_MOST_BYTES = 512 << 10 };

typedef struct {
    const seine_file_ranges *ranges;
    const seine_framer *model;
    seine_text_chunk *chunk;
    seine_stream_context *stream_context;
    seine_decoder *decoder;
    seine_device_decoder *device; /* null on the host's route */
    seine_buffer ahead;           /* the first text of the next range */
    bool sees_end;                /* the file ends with that */
} range;

void seine_file_ranges_plan(seine_file_ranges *ranges, seine_text start, size_t chunk_bytes) {
    uint64_t range_bytes = seine_codec_of_content(start.bytes, start.size) ? 0 : chunk_bytes;
    /* The first block alone may mislead: in BAM it is the header. */
    size_t at = 0, text_bytes = 0;
    for (size_t size;
         (size = seine_bgzf_size(start.bytes + at, start.size - at)) >= SEINE_BGZF_EMPTY &&
         size <= start.size - at;
         at += size)
        text_bytes += seine_bgzf_text_size(start.bytes + at, size);
    ranges->is_bgzf = at > 0;
    if (ranges->is_bgzf) range_bytes = seine_div_up(chunk_bytes * at, seine_max(text_bytes, at));
    ranges->n_ranges = range_bytes ? seine_div_up(ranges->input.size_bytes, range_bytes) : 0;
    ranges->most_bytes = seine_max(8 * chunk_bytes, LEAST_MOST_BYTES);
}

static seine_status refuse(seine_error *err) { return seine_fail(err, "the range is refused"); }

/* Finds where a range's bytes begin, and leaves the decoder there. */
static seine_status seek(const range *self, uint64_t number, uint64_t *offset, seine_error *err) {
    const seine_file_ranges *ranges = self->ranges;
    *offset = (uint64_t)((__uint128_t)ranges->input.size_bytes * number / ranges->n_ranges);
    return seine_decoder_peek_from(self->decoder, offset, err);
}

/* Reads the next range's text until its first record shows. */
static seine_status find_end(range *self, seine_point *end, seine_error *err) {
    size_t most = self->ranges->most_bytes, size;
    SEINE_TRY(seek(self, self->chunk->range + 1, &end->offset, err));
    for (size_t look = FIRST_LOOK_BYTES; self->ahead.size <= most;
         look = seine_min(4 * look, most / 4)) {
        char *to = seine_buffer_room(&self->ahead, look + SEINE_TEXT_MARGIN);
        if (!to) return seine_no_memory(err);
        SEINE_TRY(seine_decoder_read(self->decoder, to, look, &size, NULL, err));
        to[size] = '\0';
        seine_text text = {.bytes = self->ahead.data, .size = self->ahead.size += size};
        self->sees_end = !size;
        /* BGZF that lacks its end block is for the stream to judge. */
        if (!size && seine_decoder_lacked_end_block(self->decoder)) break;
        if ((end->skip = seine_guess_first_record(self->model, text, !size)) !=
            SEINE_NEEDS_MORE_TEXT)
            return SEINE_OK;
    }
    return refuse(err);
}

static seine_status read_own_text(range *self, seine_decode_buffers *buffers, seine_error *err) {
    seine_text_chunk *chunk = self->chunk;
    size_t usual = self->stream_context->route->chunk_bytes;
    seine_decoder_set_range(self->decoder, chunk->from.offset, chunk->to.offset);
    if (buffers)
        SEINE_TRY(seine_device_decoder_open(buffers, self->decoder, (seine_stop){0},
                                            (seine_wake){0}, &self->device, err));
    SEINE_TRY(seine_chunk_make_room(chunk, self->stream_context, 0,
                                    usual + SEINE_BGZF_MAX + self->ahead.size, err));
    for (size_t size = 1; size; chunk->end += (uint32_t)size) {
        if (chunk->end >= (buffers ? usual : self->ranges->most_bytes)) return refuse(err);
        size_t room = usual - seine_min(usual, chunk->end) + SEINE_BGZF_MAX;
        SEINE_TRY(seine_chunk_make_room(chunk, self->stream_context, 0, room, err));
        char *to = seine_chunk_text(chunk) + chunk->end;
        SEINE_TRY(buffers ? seine_device_decoder_read(self->device, to, room, &size, err)
                          : seine_decoder_read(self->decoder, to, room, &size, NULL, err));
    }
    return seine_decoder_lacked_end_block(self->decoder) ? refuse(err) : SEINE_OK;
}

/* The range before this one has made the same guess from the same text. */
static seine_status find_start(const range *self, uint64_t *skip, seine_error *err) {
    const seine_text_chunk *chunk = self->chunk;
    *skip = chunk->range ? SEINE_NEEDS_MORE_TEXT : 0;
    for (size_t look = FIRST_LOOK_BYTES; *skip == SEINE_NEEDS_MORE_TEXT; look *= 4) {
        seine_text text = {.size = seine_min(look, chunk->end)};
        SEINE_TRY(seine_stream_context_view(self->stream_context, seine_chunk_text(chunk),
                                            text.size + SEINE_TEXT_MARGIN, &text.bytes, err));
        *skip =
            seine_guess_first_record(self->model, text, self->sees_end && text.size == chunk->end);
        if (text.size == chunk->end || look > self->ranges->most_bytes) break;
    }
    return SEINE_OK;
}

static seine_status read_text(range *self, seine_decode_buffers *buffers, seine_error *err) {
    seine_text_chunk *chunk = self->chunk;
    SEINE_TRY(seine_decoder_borrow(&self->ranges->input, chunk->is_bgzf, &self->decoder, err));
    SEINE_TRY(find_end(self, &chunk->to, err));
    SEINE_TRY(seek(self, chunk->range, &chunk->from.offset, err));
    SEINE_TRY(read_own_text(self, buffers, err));
    uint64_t end = chunk->end + chunk->to.skip;
    /* With the zero that ends it. */
    SEINE_TRY(seine_chunk_make_room(chunk, self->stream_context, 0, self->ahead.size, err));
    SEINE_TRY(seine_stream_context_put(self->stream_context, seine_chunk_text(chunk) + chunk->end,
                                       self->ahead.data, self->ahead.size + 1, err));
    chunk->end += (uint32_t)self->ahead.size;
    SEINE_TRY(find_start(self, &chunk->from.skip, err));
    if (chunk->from.skip > end) return refuse(err);
    chunk->begin = chunk->fresh = (uint32_t)chunk->from.skip;
    chunk->end = (uint32_t)end;
    return SEINE_OK;
}

static seine_status frame(const range *self, seine_error *err) {
    const seine_framer *model = self->model;
    seine_text_chunk *chunk = self->chunk;
    seine_framer framer;
    seine_framer_start_range(&framer, model, chunk->from.offset + chunk->from.skip);
    chunk->is_last = true;
    seine_status status = seine_framer_frame(&framer, chunk, self->stream_context, err);
    chunk->is_last = false;
    chunk->n_lines = framer.parser.place.n_lines;
    seine_framer_free(&framer);
    return !status && model->how.layout == SEINE_INTERLEAVED && chunk->n_records % 2 ? refuse(err)
                                                                                     : status;
}

seine_status seine_range_read(const seine_file_ranges *ranges, const seine_framer *model,
                              seine_decode_buffers *buffers, seine_text_chunk *chunk,
                              seine_stream_context *stream_context, seine_error *err) {
    range self = {
        .ranges = ranges, .model = model, .chunk = chunk, .stream_context = stream_context};
    chunk->is_bgzf = ranges->is_bgzf;
    seine_status status = read_text(&self, buffers, err);
    seine_device_decoder_close(self.device);
    seine_decoder_close(self.decoder);
    seine_buffer_free(&self.ahead);
    return status ? status : frame(&self, err);
}

void seine_range_count(const seine_text_chunk *chunk, seine_statistics *statistics) {
    uint64_t file_bytes = chunk->to.offset - chunk->from.offset;
    bool on_device = chunk->pool->route->on_device;
    statistics->done_bytes += file_bytes;
    seine_count(statistics, on_device ? SEINE_COUNT_DEVICE_TEXT_BYTES : SEINE_COUNT_HOST_TEXT_BYTES,
                chunk->end - chunk->begin);
    if (chunk->is_bgzf && !on_device)
        seine_count(statistics, SEINE_COUNT_HOST_INFLATED_BYTES, file_bytes);
}
