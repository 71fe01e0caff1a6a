/* Bytes through the device decoder, by file or pipe. Spans are tiny, so that small inputs cross
 * every kind of boundary. */
#ifndef SEINE_TESTS_INFLATE_ROUTES_H
#define SEINE_TESTS_INFLATE_ROUTES_H

#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/unit/decoding.h"
#include "tests/unit/support.h"

enum { ROOM = 300000, N_SIZES = 4 };
static const size_t span_sizes[N_SIZES] = {1000, 6000, 40000, 1 << 20};
static seine_decode_buffers *buffers[N_SIZES];
static char *room;

typedef struct {
    int fd;
    char path[32];
} named_fd;

static named_fd name_fd(int fd) {
    named_fd named = {.fd = fd};
    (void)snprintf(named.path, sizeof named.path, "/proc/self/fd/%d", fd);
    return named;
}

static named_fd make_file(const seine_buffer *bytes) {
    named_fd file = name_fd(memfd_create("input", 0));
    assert_ok(seine_write_at(file.fd, "input", bytes->data, bytes->size, 0, &failure));
    return file;
}

typedef struct {
    int fd;
    const seine_buffer *bytes;
    size_t piece;
} pipe_writer;

static void *write_pipe(void *argument) {
    const pipe_writer *self = argument;
    for (size_t at = 0; at < self->bytes->size; at += self->piece) {
        size_t size = seine_min(self->piece, self->bytes->size - at);
        if (write(self->fd, self->bytes->data + at, size) < 0) break;
    }
    close(self->fd);
    return NULL;
}

static bool always(void *owner) { return !owner; }

static decoding through_device(const decoding_order *order) {
    return decode_on_device(order, buffers[roll(0, N_SIZES - 1)], context->stream,
                            room + ROOM - order->most_room);
}

static decoding_order order_for(const char *path) {
    return (decoding_order){.path = path, .most_room = roll(0, 3) ? ROOM : 3000, .random = &dice};
}

static decoding through_pipe(const seine_buffer *bytes) {
    int ends[2];
    pthread_t thread;
    assert_int_equal(pipe(ends), 0);
    pipe_writer writer = {.fd = ends[1], .bytes = bytes, .piece = roll(500, 50000)};
    assert_int_equal(pthread_create(&thread, NULL, write_pipe, &writer), 0);
    named_fd pipe_end = name_fd(ends[0]);
    decoding_order order = order_for(pipe_end.path);
    order.hurry.requested = roll(0, 1) ? always : NULL;
    decoding result = through_device(&order);
    for (char rest[4096]; read(ends[0], rest, sizeof rest) > 0;) {
    }
    pthread_join(thread, NULL);
    close(ends[0]);
    return result;
}

static decoding through_file_or_pipe(const seine_buffer *bytes) {
    if (!roll(0, 2)) return through_pipe(bytes);
    named_fd file = make_file(bytes);
    decoding_order order = order_for(file.path);
    decoding result = through_device(&order);
    close(file.fd);
    return result;
}

static void expect_text(decoding result, const char *text, size_t size) {
    if (result.status) fail_msg("%s", result.error.message);
    assert_int_equal(result.text.size, size);
    assert_true(!size || !memcmp(result.text.data, text, size));
    seine_buffer_free(&result.text);
}

static uint64_t counted(seine_counter counter) { return context->statistics.counters[counter]; }

#endif
