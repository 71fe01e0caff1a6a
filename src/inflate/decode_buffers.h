/* What the parts of the device decoder share. */
#ifndef SEINE_INFLATE_DECODE_BUFFERS_H
#define SEINE_INFLATE_DECODE_BUFFERS_H

#include "src/base/wake.h"
#include "src/inflate/inflater.h"

/* A span is as much of a file as the device takes at once. */
enum { SEINE_MIN_SPAN_BYTES = 256, SEINE_MAX_SPAN_BYTES = 256 << 20 };

/* A pinned piece on its way to the device. Its copy is waited for only when it is needed again. */
typedef struct {
    seine_mirror piece;
    seine_stream *stream;
    bool taken, under_way;
} seine_upload_buffer;

/* One thread reads about 5 GB/s from the page cache. */
enum { SEINE_N_UPLOAD_BUFFERS = 6 };

/* Streams, device memory and about 12 MiB of pinned memory, for one decoder after another. What
 * only gzip needs is allocated when the first gzip is met. */
typedef struct seine_decode_buffers {
    seine_allocator *allocator;
    seine_stream *stream;
    seine_inflate_sizes sizes;
    size_t piece_bytes;    /* whole cells */
    seine_memory spans[2]; /* each has room for a carried section first, and slack last */
    seine_memory spill;    /* text for which the caller had too little room */
    seine_mirror pieces;   /* of the upload buffers */
    seine_upload_buffer uploads[SEINE_N_UPLOAD_BUFFERS];
    unsigned next_upload;
    seine_inflater inflater;
} seine_decode_buffers;

/* The most that they take of the device, about 15 spans, whatever the compression ratio. */
uint64_t seine_decode_buffers_bytes(size_t span_bytes);
SEINE_MUST_CHECK seine_status seine_decode_buffers_create(seine_allocator *allocator,
                                                          size_t span_bytes,
                                                          seine_decode_buffers **buffers,
                                                          seine_error *err);
void seine_decode_buffers_destroy(seine_decode_buffers *buffers);

/* The free upload buffer that has gone unused longest, or null. */
seine_upload_buffer *seine_upload_buffer_next(seine_decode_buffers *buffers);
/* After this, `piece.host` may be filled. */
SEINE_MUST_CHECK seine_status seine_upload_buffer_wait(seine_decode_buffers *buffers,
                                                       seine_upload_buffer *upload,
                                                       seine_error *err);
void seine_upload_buffer_send(seine_decode_buffers *buffers, seine_upload_buffer *upload, char *to,
                              size_t size);
/* Waits for the copies of all of them, none of which may be taken. */
SEINE_MUST_CHECK seine_status seine_upload_buffers_wait(seine_decode_buffers *buffers,
                                                        seine_error *err);

/* Between any two kinds of memory, and finished on return. */
SEINE_MUST_CHECK seine_status seine_decode_copy(seine_decode_buffers *buffers, void *to,
                                                const void *from, size_t size, seine_error *err);

#endif
