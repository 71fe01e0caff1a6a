/* Bytes through the device decoder, by file or pipe. Spans are tiny, so that small inputs cross
 * every kind of boundary. */
#ifndef SEINE_TESTS_INFLATE_ROUTES_H
#define SEINE_TESTS_INFLATE_ROUTES_H

#include "tests/unit/packed_inputs.h"

enum { ROOM = 300000, N_SIZES = 4 };
static const size_t span_sizes[N_SIZES] = {1000, 6000, 40000, 1 << 20};
static seine_decode_buffers *buffers[N_SIZES];
static char *room;

static bool always(void *owner) { return !owner; }

static decoding through_device(const decoding_order *order) {
    return decode_on_device(order, buffers[roll(0, N_SIZES - 1)], context->stream,
                            room + ROOM - order->most_room);
}

static decoding_order order_for(const char *path) {
    return (decoding_order){.path = path, .most_room = roll(0, 3) ? ROOM : 3000, .random = &dice};
}

static decoding through_pipe(const seine_buffer *bytes) {
    open_pipe fed;
    start_pipe(&fed, bytes);
    decoding_order order = order_for(fed.end.path);
    order.hurry.requested = roll(0, 1) ? always : NULL;
    decoding result = through_device(&order);
    finish_pipe(&fed);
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

static uint64_t counted(seine_counter counter) { return context->statistics.counters[counter]; }

#endif
