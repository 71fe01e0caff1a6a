#include "src/stages/encode.h"

#include <stdlib.h>

typedef struct {
    const seine_codec *codec;
    seine_text text;
    size_t piece_bytes;
    seine_buffer *encoded;                /* each piece */
    seine_stream_context *stream_context; /* null for text on the host */
    pthread_mutex_t lock;                 /* guards the stream context */
} encoding;

static seine_status encode_piece(const seine_iteration *at, seine_error *err) {
    encoding *self = at->shared;
    size_t begin = at->item * self->piece_bytes;
    seine_text piece = {.bytes = self->text.bytes + begin,
                        .size = seine_min(self->text.size - begin, self->piece_bytes)};
    if (self->stream_context) {
        seine_buffer *copy = at->local;
        copy->size = 0;
        pthread_mutex_lock(&self->lock);
        seine_status status =
            seine_stream_context_append(self->stream_context, copy, piece.bytes, piece.size, err);
        pthread_mutex_unlock(&self->lock);
        SEINE_TRY(status);
        piece.bytes = copy->data;
    }
    return seine_encode(self->codec, piece, self->encoded + at->item, err);
}

seine_status seine_encode_on_host(seine_worker *worker, const seine_codec *codec, seine_text text,
                                  bool is_on_device, seine_buffer *out, seine_error *err) {
    seine_encoders *encoders = worker->stream_context.route->encoders;
    if (!is_on_device && (!encoders || !codec || text.size <= encoders->piece_bytes))
        return seine_encode(codec, text, out, err);
    size_t n_pieces = seine_div_up(text.size, encoders->piece_bytes);
    encoding self = {.codec = codec,
                     .text = text,
                     .piece_bytes = encoders->piece_bytes,
                     .encoded = calloc(n_pieces, sizeof *self.encoded),
                     .stream_context = is_on_device ? &worker->stream_context : NULL,
                     .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!self.encoded) return seine_no_memory(err);
    seine_loop loop = {.n_items = n_pieces,
                       .n_threads = encoders->n_threads,
                       .body = encode_piece,
                       .shared = &self,
                       .local_bytes = sizeof(seine_buffer),
                       .finish = seine_free_local_buffer};
    pthread_mutex_lock(&encoders->lock);
    seine_status status = seine_parallel_for(encoders->pool, &loop, err);
    pthread_mutex_unlock(&encoders->lock);
    for (size_t i = 0; i < n_pieces; i++) {
        seine_buffer_add(out, self.encoded[i].data, self.encoded[i].size);
        seine_buffer_free(self.encoded + i);
    }
    free(self.encoded);
    return status ? status : seine_buffer_check(out, err);
}

seine_status seine_deflate_on_device(seine_worker *worker, seine_text *text, seine_error *err) {
    seine_stream_context *stream_context = &worker->stream_context;
    const seine_deflate_ops *ops = worker->allocator->device->backend->deflate;
    SEINE_TRY(
        seine_route_reserve(stream_context->route, &worker->encoded, ops->bound(text->size), err));
    SEINE_TRY(seine_route_reserve(stream_context->route, &worker->deflate_scratch,
                                  ops->scratch_bytes(text->size), err));
    seine_deflate_job job = {.text = text->bytes,
                             .size = text->size,
                             .out = worker->encoded.at,
                             .scratch = worker->deflate_scratch.at,
                             .out_size = stream_context->report.at};
    ops->deflate(stream_context->stream, &job);
    text->bytes = job.out;
    return seine_stream_context_get(stream_context, &text->size, job.out_size, sizeof text->size,
                                    err);
}
