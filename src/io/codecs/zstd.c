#include "src/io/codecs/codec.h"

#ifdef SEINE_WITH_ZSTD
#include <zstd.h>
#include <zstd_errors.h>

static bool begin(void **state) {
    if (*state) return true;
    *state = ZSTD_createDCtx();
    /* Genomes are often packed with --long=31, which the default limit refuses. */
    return *state && !ZSTD_isError(ZSTD_DCtx_setParameter(*state, ZSTD_d_windowLogMax, 31));
}

static seine_flow_state decode(void *state, seine_flow *flow) {
    ZSTD_inBuffer in = {flow->in, flow->in_left, 0};
    ZSTD_outBuffer out = {flow->out, flow->out_left, 0};
    size_t result = ZSTD_decompressStream(state, &out, &in);
    seine_flow_advance(flow, in.size - in.pos, out.size - out.pos);
    if (!ZSTD_isError(result)) return result ? SEINE_FLOW_MORE : SEINE_FLOW_MEMBER_END;
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) return SEINE_FLOW_NO_MEMORY;
    flow->damage = ZSTD_getErrorName(result);
    return SEINE_FLOW_DAMAGED;
}

static void close_decoder(void *state) { ZSTD_freeDCtx(state); }

static void encode(const char *bytes, size_t size, seine_buffer *out) {
    size_t bound = ZSTD_compressBound(size), packed = (size_t)-1;
    char *room = seine_buffer_room(out, bound);
    ZSTD_CCtx *encoder = ZSTD_createCCtx();
    if (room && encoder && !ZSTD_isError(ZSTD_CCtx_setParameter(encoder, ZSTD_c_checksumFlag, 1)))
        packed = ZSTD_compress2(encoder, room, bound, bytes, size);
    ZSTD_freeCCtx(encoder);
    if (ZSTD_isError(packed))
        out->failed = true;
    else
        out->size += packed;
}

static void describe(seine_buffer *out) {
    seine_buffer_printf(out, "libzstd %s", ZSTD_versionString());
}

const seine_codec seine_zstd = {"zstd",        "libzstd-dev", begin,   decode,
                                close_decoder, encode,        describe};
#else
const seine_codec seine_zstd = {.name = "zstd", .package = "libzstd-dev"};
#endif
