#include "src/io/codecs/codec.h"

#ifdef SEINE_WITH_ZSTD
#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { BLOCK_HEADER = 3 };

typedef struct {
    ZSTD_DCtx *context;
    size_t n_wanted; /* bytes of input that complete the next header or block */
    bool holds_text; /* the last call filled its room */
} decoder;

static bool begin(void **state) {
    decoder *self = *state = *state ? *state : calloc(1, sizeof *self);
    if (!self || !(self->context || (self->context = ZSTD_createDCtx()))) return false;
    self->n_wanted = 1;
    self->holds_text = false;
    /* Genomes are often packed with --long=31, which the default limit refuses. */
    return !ZSTD_isError(ZSTD_DCtx_reset(self->context, ZSTD_reset_session_only)) &&
           !ZSTD_isError(ZSTD_DCtx_setParameter(self->context, ZSTD_d_windowLogMax, 31));
}

/* A call that fails does not say what it read or wrote. So each gets one header or block, or only
 * gives the text that is held, and then neither depends on the sizes of the buffers. The library
 * asks for a block together with the next one's header. */
static seine_flow_state decode(void *state, seine_flow *flow) {
    decoder *self = state;
    size_t result;
    do {
        size_t size = self->n_wanted < flow->in_left ? self->n_wanted : flow->in_left;
        if (!flow->out_left || !(size || self->holds_text)) return SEINE_FLOW_MORE;
        ZSTD_inBuffer in = {.src = flow->in, .size = self->holds_text ? 0 : size};
        ZSTD_outBuffer out = {.dst = flow->out, .size = flow->out_left};
        result = ZSTD_decompressStream(self->context, &out, &in);
        seine_flow_advance(flow, flow->in_left - (ZSTD_isError(result) ? in.size : in.pos),
                           out.size - out.pos);
        self->holds_text = !flow->out_left;
        self->n_wanted = result > BLOCK_HEADER ? result - BLOCK_HEADER : result;
    } while (result && !ZSTD_isError(result));
    if (!result) return SEINE_FLOW_MEMBER_END;
    ZSTD_ErrorCode code = ZSTD_getErrorCode(result);
    if (code == ZSTD_error_memory_allocation) return SEINE_FLOW_NO_MEMORY;
    /* Whether a bad block overruns the library's buffer depends on the frames before it. */
    if (code == ZSTD_error_dstSize_tooSmall) code = ZSTD_error_corruption_detected;
    flow->damage = ZSTD_getErrorString(code);
    return SEINE_FLOW_DAMAGED;
}

static void close_decoder(void *state) {
    ZSTD_freeDCtx(((decoder *)state)->context);
    free(state);
}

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
#endif

const seine_codec seine_zstd = {
    .name = "zstd",
    .package = "libzstd-dev",
    .magic = "\x28\xB5\x2F\xFD",
#ifdef SEINE_WITH_ZSTD
    .begin = begin,
    .decode = decode,
    .close = close_decoder,
    .encode = encode,
    .describe = describe,
#endif
};
