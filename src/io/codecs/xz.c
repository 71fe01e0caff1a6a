#include "src/io/codecs/codec.h"

#ifdef SEINE_WITH_XZ
#include <lzma.h>
#include <stdlib.h>

/* liblzma itself goes from stream to stream, and over the padding that may lie between. */
static bool begin(void **state) {
    if (!*state) *state = calloc(1, sizeof(lzma_stream));
    return *state && lzma_stream_decoder(*state, UINT64_MAX, LZMA_CONCATENATED) == LZMA_OK;
}

#if LZMA_VERSION >= 50040002
#define DECODES_ON_THREADS
/* Blocks are decoded at once if their headers give their sizes, as those of `xz -T` do. */
static bool begin_on_threads(void **state, unsigned n_threads) {
    lzma_mt options = {.flags = LZMA_CONCATENATED,
                       .threads = n_threads,
                       .memlimit_threading = SEINE_MOST_AHEAD_BYTES,
                       .memlimit_stop = UINT64_MAX};
    return begin(state) && lzma_stream_decoder_mt(*state, &options) == LZMA_OK;
}
#endif

static seine_flow_state decode(void *state, seine_flow *flow) {
    lzma_stream *stream = state;
    stream->next_in = (const uint8_t *)flow->in;
    stream->avail_in = flow->in_left;
    stream->next_out = (uint8_t *)flow->out;
    stream->avail_out = flow->out_left;
    lzma_ret result = lzma_code(stream, flow->input_ended ? LZMA_FINISH : LZMA_RUN);
    seine_flow_advance(flow, stream->avail_in, stream->avail_out);
    if (result == LZMA_STREAM_END) return SEINE_FLOW_MEMBER_END;
    if (result == LZMA_OK || result == LZMA_BUF_ERROR) return SEINE_FLOW_MORE;
    if (result == LZMA_MEM_ERROR) return SEINE_FLOW_NO_MEMORY;
    flow->damage = "invalid data or wrong CRC";
    return SEINE_FLOW_DAMAGED;
}

static void close_decoder(void *state) {
    lzma_end(state);
    free(state);
}

/* Preset 2 has a dictionary as large as a chunk; higher ones only cost time here. */
static void encode(const char *bytes, size_t size, seine_buffer *out) {
    size_t bound = lzma_stream_buffer_bound(size), packed = 0;
    uint8_t *room = (uint8_t *)seine_buffer_room(out, bound);
    if (!room || lzma_easy_buffer_encode(2, LZMA_CHECK_CRC64, NULL, (const uint8_t *)bytes, size,
                                         room, &packed, bound) != LZMA_OK)
        out->failed = true;
    out->size += packed;
}

static void describe(seine_buffer *out) {
    seine_buffer_printf(out, "liblzma %s", lzma_version_string());
}
#endif

const seine_codec seine_xz = {
    .name = "xz",
    .package = "liblzma-dev",
    .magic = "\xFD\x37zXZ",
#ifdef DECODES_ON_THREADS
    .begin_on_threads = begin_on_threads,
#endif
#ifdef SEINE_WITH_XZ
    .begin = begin,
    .decode = decode,
    .close = close_decoder,
    .encode = encode,
    .describe = describe,
#endif
};
