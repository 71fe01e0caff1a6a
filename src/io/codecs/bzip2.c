#include "src/io/codecs/codec.h"

#ifdef SEINE_WITH_BZIP2
#include <bzlib.h>
#include <stdlib.h>

static bool begin(void **state) {
    if (*state)
        BZ2_bzDecompressEnd(*state);
    else
        *state = calloc(1, sizeof(bz_stream));
    return *state && BZ2_bzDecompressInit(*state, 0, 0) == BZ_OK;
}

static seine_flow_state decode(void *state, seine_flow *flow) {
    bz_stream *stream = state;
    stream->next_in = (char *)flow->in;
    stream->avail_in = (unsigned)flow->in_left;
    stream->next_out = flow->out;
    stream->avail_out = (unsigned)flow->out_left;
    int result = BZ2_bzDecompress(stream);
    seine_flow_advance(flow, stream->avail_in, stream->avail_out);
    if (result == BZ_STREAM_END) return SEINE_FLOW_MEMBER_END;
    if (result == BZ_MEM_ERROR) return SEINE_FLOW_NO_MEMORY;
    flow->damage = "invalid data or wrong CRC";
    return result == BZ_OK ? SEINE_FLOW_MORE : SEINE_FLOW_DAMAGED;
}

static void close_decoder(void *state) {
    BZ2_bzDecompressEnd(state);
    free(state);
}

static void encode(const char *bytes, size_t size, seine_buffer *out) {
    unsigned packed = (unsigned)(size + size / 100 + 601); /* the manual's bound */
    char *room = seine_buffer_room(out, packed);
    if (room && BZ2_bzBuffToBuffCompress(room, &packed, (char *)(size ? bytes : ""), (unsigned)size,
                                         9, 0, 0) == BZ_OK)
        out->size += packed;
    else
        out->failed = true;
}

static void describe(seine_buffer *out) {
    const char *version = BZ2_bzlibVersion();
    seine_buffer_printf(out, "libbz2 %.*s", (int)strcspn(version, ","), version);
}
#endif

const seine_codec seine_bzip2 = {
    .name = "bzip2",
    .package = "libbz2-dev",
    .magic = "BZh",
#ifdef SEINE_WITH_BZIP2
    .begin = begin,
    .decode = decode,
    .close = close_decoder,
    .encode = encode,
    .describe = describe,
#endif
};
