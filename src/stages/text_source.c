#include "src/stages/text_source.h"

#include "src/io/paths.h"

/* Room before a chunk's text for the record that the last one cut. */
enum { CARRY_BYTES = 64 << 10, DEVICE_CARRY_BYTES = 4 << 20 };
/* Longer sections leave the cache, and shorter ones spend more of their time finding a start. */
enum { SECTION_CHUNKS = 2 };

/* Fills the chunk, so that where chunks end does not depend on how a pipe delivers. */
static seine_status read_on_host(seine_text_source *self, seine_text_chunk *chunk,
                                 seine_stream_context *stream_context, seine_error *err) {
    /* Tiny chunks, which tests ask for, grow with the file. */
    size_t room = seine_max(stream_context->route->chunk_bytes,
                            seine_min(self->n_decoded_bytes / 64, 1 << 20));
    const seine_codec *codec;
    const seine_input_buffer *in = seine_decoder_input_buffer(self->decoder);
    self->holds_text = false;
    SEINE_TRY(seine_chunk_make_room(chunk, stream_context,
                                    seine_max(CARRY_BYTES, chunk->longest_carry), room, err));
    SEINE_TRY(seine_decoder_detect(self->decoder, &codec, err));
    uint64_t began = seine_input_buffer_position(in);
    while (room && !chunk->job.pending && !(self->hurry && self->holds_text)) {
        size_t size;
        seine_status status = seine_decoder_read(
            self->decoder, seine_chunk_text(chunk) + chunk->end, room, &size, &chunk->job, err);
        if (status == SEINE_STOPPED && self->holds_text) break;
        SEINE_TRY(status);
        chunk->end += (uint32_t)size;
        self->n_decoded_bytes += size;
        room -= size;
        self->holds_text = true;
        if ((chunk->is_last = !size)) break;
    }
    if (codec)
        seine_count(self->statistics, SEINE_COUNT_HOST_INFLATED_BYTES,
                    seine_input_buffer_position(in) - began);
    chunk->lacked_end_block = chunk->is_last && seine_decoder_lacked_end_block(self->decoder);
    return SEINE_OK;
}

static bool should_hurry(void *owner) { return ((const seine_text_source *)owner)->hurry; }

static seine_status open_device(seine_text_source *self, seine_error *err) {
    seine_device_decoder *device = NULL;
    seine_status status = seine_device_decoder_open(
        self->buffers, self->decoder, (seine_stop){.requested = should_hurry, .owner = self},
        self->wake, &device, err);
    if (status) {
        seine_device_decoder_close(device);
        return status;
    }
    self->device = device;
    self->wake.call(self->wake.pool);
    return SEINE_OK;
}

/* One span's text is a chunk, unless that is very little. */
static seine_status read_on_device(seine_text_source *self, seine_text_chunk *chunk,
                                   seine_stream_context *stream_context, seine_error *err) {
    size_t room = stream_context->route->chunk_bytes, filled = 0, size;
    if (!self->device) SEINE_TRY(open_device(self, err));
    SEINE_TRY(seine_chunk_make_room(chunk, stream_context, seine_min(room, DEVICE_CARRY_BYTES),
                                    room, err));
    do {
        SEINE_TRY(seine_device_decoder_read(self->device, seine_chunk_text(chunk) + chunk->end,
                                            room - filled, &size, err));
        chunk->end += (uint32_t)size;
        filled += size;
    } while (size && filled <= room / 8 && !self->hurry);
    chunk->is_last = !size;
    chunk->lacked_end_block = chunk->is_last && seine_decoder_lacked_end_block(self->decoder);
    return SEINE_OK;
}

static seine_status read_bundle(seine_text_source *self, seine_text_chunk *chunk,
                                seine_stream_context *stream_context, seine_error *err) {
    chunk->is_last = true;
    SEINE_TRY(seine_bundle_read(self->bundle, self->buffers, &self->framer->parser, chunk,
                                stream_context, err));
    for (size_t i = 0; i < self->bundle->n_files; i++) {
        if (!self->bundle->files[i].done) continue;
        self->statistics->done_bytes += self->bundle->files[i].file_bytes;
        seine_count(self->statistics, SEINE_COUNT_FILES, 1);
    }
    seine_count(self->statistics, SEINE_COUNT_DEVICE_TEXT_BYTES, chunk->end);
    return SEINE_OK;
}

static seine_status read_range(seine_text_source *self, seine_text_chunk *chunk,
                               seine_stream_context *stream_context, seine_error *err) {
    return seine_range_read(&self->ranges, self->framer, self->buffers, chunk, stream_context, err);
}

static seine_status read_sequences(seine_text_source *self, seine_text_chunk *chunk,
                                   seine_stream_context *stream_context, seine_error *err) {
    return seine_sequence_source_read(&self->in_memory, self->framer->parser.simd, chunk,
                                      stream_context, self->statistics, err);
}

enum { HOST_STREAM, HOST_RANGES, DEVICE_STREAM, DEVICE_RANGES, BUNDLE, SEQUENCES };

static const seine_text_source_ops sources[] = {
    [HOST_STREAM] = {.read = read_on_host},
    [HOST_RANGES] = {.read = read_range,
                     .in_ranges = true,
                     .in_parallel = true,
                     .gives_rows = true},
    [DEVICE_STREAM] = {.read = read_on_device},
    [DEVICE_RANGES] = {.read = read_range, .in_ranges = true, .gives_rows = true},
    [BUNDLE] = {.read = read_bundle, .gives_rows = true},
    [SEQUENCES] = {.read = read_sequences},
};

void seine_text_source_choose(seine_text_source *self, bool in_ranges) {
    self->ops = sources + (self->bundle                    ? BUNDLE
                           : self->in_memory.run.sequences ? SEQUENCES
                           : self->buffers ? (in_ranges ? DEVICE_RANGES : DEVICE_STREAM)
                                           : (in_ranges ? HOST_RANGES : HOST_STREAM));
}

/* Asking a pipe's decoder to stop loses nothing, so it also serves to get the text in hand. */
static bool should_stop(void *owner) {
    seine_text_source *self = owner;
    return seine_stop_requested(self->stop) || (self->hurry && self->holds_text);
}

seine_status seine_text_source_open(seine_text_source *self, const char *path, size_t chunk_bytes,
                                    seine_error *err) {
    char start[SEINE_BGZF_MAX];
    SEINE_TRY(seine_decoder_open(path, (seine_stop){.requested = should_stop, .owner = self},
                                 &self->statistics->done_bytes, &self->decoder, err));
    self->threads.simd = self->framer->parser.simd;
    self->threads.section_bytes = SECTION_CHUNKS * chunk_bytes;
    self->threads.wake = self->wake;
    SEINE_TRY(seine_decoder_accept_help(self->decoder, &self->threads, &self->parallel, err));
    const seine_input *input = &seine_decoder_input_buffer(self->decoder)->input;
    self->input = input;
    self->ranges.input = *input;
    self->is_pipe = seine_size_of(path) == SEINE_STREAM_SIZE;
    if (self->is_pipe) return SEINE_OK;
    /* References are not read in ranges, since their records are long. */
    bool references = self->framer->how.references;
    size_t size = seine_min(input->size_bytes, references ? SEINE_BGZF_HEADER : sizeof start);
    SEINE_TRY(seine_read_at(input->fd, input->name, start, size, 0, err));
    self->codec = seine_codec_of_content(start, size);
    if (!references)
        seine_file_ranges_plan(&self->ranges, (seine_text){.bytes = start, .size = size},
                               chunk_bytes);
    return SEINE_OK;
}

void seine_text_source_close(seine_text_source *self) {
    seine_device_decoder_close(self->device);
    seine_decoder_close(self->decoder);
}
