/* What the host's decoder, alone or in sections, and the device's make of an input. */
#ifndef SEINE_TESTS_DECODING_H
#define SEINE_TESTS_DECODING_H

#include <stdlib.h>

#include "src/base/random.h"
#include "src/inflate/device_decoder.h"

typedef struct {
    seine_buffer text;
    seine_status status;
    seine_error error;
    bool lacked_end_block;
    unsigned n_helped; /* steps of sections that others took */
} decoding;

typedef struct {
    const char *path;
    uint64_t from, to; /* a range, unless `to` is 0 */
    size_t most_room;
    seine_random *random; /* picks each call's room */
    seine_stop hurry;
    const seine_decoding_threads *threads; /* null to decode without sections */
} decoding_order;

static inline seine_decoder *open_ordered(const decoding_order *order, decoding *result) {
    seine_decoder *host = NULL;
    if (seine_decoder_open(order->path, (seine_stop){0}, NULL, &host, &result->error)) abort();
    if (order->to) seine_decoder_set_range(host, order->from, order->to);
    return host;
}

/* Plays several threads, which all take a section before they finish in any order. */
static inline unsigned help_with_sections(seine_parallel_decoder *parallel, seine_random *random) {
    seine_queued_section *claimed[8];
    unsigned count = 0, most = (unsigned)seine_random_below(random, 9);
    while (count < most && (claimed[count] = seine_parallel_decoder_claim(parallel)))
        count++;
    for (unsigned left = count; left;) {
        uint64_t next = seine_random_below(random, left);
        seine_parallel_decoder_advance(parallel, claimed[next]);
        claimed[next] = claimed[--left];
    }
    return count;
}

static inline decoding decode_on_host(const decoding_order *order, bool with_jobs) {
    decoding result = {0};
    seine_decode_job job = {0};
    seine_decoder *host = open_ordered(order, &result);
    seine_parallel_decoder *parallel = NULL;
    if (order->threads && seine_decoder_accept_help(host, order->threads, &parallel, &result.error))
        abort();
    for (size_t size = 1; size && !result.status; result.text.size += size) {
        for (unsigned i = 0; parallel && i < 3; i++)
            result.n_helped += help_with_sections(parallel, order->random);
        size_t room = 1 + seine_random_below(order->random, order->most_room);
        result.status = seine_decoder_read(host, seine_buffer_room(&result.text, room), room, &size,
                                           with_jobs ? &job : NULL, &result.error);
        if (result.status || !with_jobs) continue;
        result.status = seine_decode_finish(host, &job, &result.error);
        size = job.size;
    }
    result.lacked_end_block = seine_decoder_lacked_end_block(host);
    seine_decode_job_free(&job);
    seine_decoder_close(host);
    return result;
}

/* `room` is the backend's memory, of most_room bytes. Each call's room ends where that does, so it
 * begins at any alignment. */
static inline decoding decode_on_device(const decoding_order *order, seine_decode_buffers *buffers,
                                        seine_stream *stream, char *room) {
    const seine_memory_ops *memory = stream->device->backend->memory;
    decoding result = {0};
    seine_decoder *host = open_ordered(order, &result);
    seine_device_decoder *decoder;
    result.status = seine_device_decoder_open(buffers, host, order->hurry, (seine_wake){0},
                                              &decoder, &result.error);
    for (size_t size = 1; size && !result.status; result.text.size += size) {
        size_t unused = seine_random_below(order->random, order->most_room);
        if (unused % 2 && seine_device_decoder_can_fetch(decoder))
            seine_device_decoder_fetch(decoder);
        result.status = seine_device_decoder_read(decoder, room + unused, order->most_room - unused,
                                                  &size, &result.error);
        if (result.status) size = 0;
        memory->copy(stream, seine_buffer_room(&result.text, size), room + unused, size);
        if (memory->wait(stream, true, &result.error)) abort();
    }
    result.lacked_end_block = seine_decoder_lacked_end_block(host);
    seine_device_decoder_close(decoder);
    seine_decoder_close(host);
    return result;
}

/* Messages begin with the path, which may differ. ISA-L decodes up to three symbols at once, and
 * gives none of them if the file is cut within the last. How much text libbz2 and liblzma give
 * before damage depends on their room. */
static inline bool decodings_agree(const decoding *a, const decoding *b) {
    if (a->status != b->status) return false;
    if (a->status ? strcmp(strchr(a->error.message, ':'), strchr(b->error.message, ':')) != 0
                  : a->lacked_end_block != b->lacked_end_block)
        return false;
    size_t common = seine_min(a->text.size, b->text.size);
    size_t leeway = a->status && strstr(a->error.message, "cut off") ? 2 : 0;
    if (a->status && strstr(a->error.message, "invalid data or wrong CRC")) leeway = 1 << 20;
    return seine_max(a->text.size, b->text.size) <= common + leeway &&
           (!common || !memcmp(a->text.data, b->text.data, common));
}

#endif
