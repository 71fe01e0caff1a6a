/* Inflating gzip, through ISA-L where it was found and zlib otherwise. */
#include <stdlib.h>
#include <zlib.h>

#include "src/io/codecs/bgzf_writer.h"
#include "src/io/codecs/codec.h"

#ifdef SEINE_WITH_ISAL
#include <isa-l.h>

uint32_t seine_gzip_crc(uint32_t crc, const char *more, size_t size) {
    return crc32_gzip_refl(crc, (const uint8_t *)more, size);
}

typedef struct {
    struct inflate_state stream;
    struct isal_gzip_header header;
    bool past_header;
} member;

typedef struct {
    member now, before; /* `before` is kept only from a member's second call on */
    bool started, failed;
} inflater;

static void reset(member *self) {
    isal_inflate_reset(&self->stream);
    self->stream.crc_flag = ISAL_GZIP_NO_HDR_VER;
    isal_gzip_header_init(&self->header);
    self->past_header = false;
}

static bool begin(void **state) {
    inflater *self = *state;
    if (!self) {
        if (!(self = *state = malloc(sizeof *self))) return false;
        isal_inflate_init(&self->now.stream);
    }
    reset(&self->now);
    self->started = self->failed = false;
    return true;
}

bool seine_gzip_resume(void **state, const seine_gzip_progress *progress) {
    if (!begin(state)) return false;
    inflater *self = *state;
    struct inflate_state *stream = &self->now.stream;
    self->started = self->now.past_header = true;
    stream->read_in = progress->bits;
    stream->read_in_length = (int32_t)progress->n_bits;
    stream->crc = progress->crc;
    stream->total_out = progress->size;
    return isal_inflate_set_dict(stream, (uint8_t *)progress->window,
                                 (uint32_t)progress->window_size) == COMP_OK;
}

/* The header is read apart, because isal_inflate forgets one that is split between two calls. */
static int inflate_some(member *self, seine_flow *flow, size_t n_bytes) {
    struct inflate_state *stream = &self->stream;
    stream->next_in = (uint8_t *)flow->in;
    stream->avail_in = (uint32_t)n_bytes;
    stream->next_out = (uint8_t *)flow->out;
    stream->avail_out = (uint32_t)flow->out_left;
    int result = self->past_header ? ISAL_DECOMP_OK : isal_read_gzip_header(stream, &self->header);
    self->past_header = result == ISAL_DECOMP_OK;
    if (self->past_header) result = isal_inflate(stream);
    /* On invalid data, the counts can be left wrapped around. */
    if (stream->avail_in <= n_bytes && stream->avail_out <= flow->out_left)
        seine_flow_advance(flow, flow->in_left - n_bytes + stream->avail_in, stream->avail_out);
    return result == ISAL_END_INPUT ? ISAL_DECOMP_OK : result;
}

/* Where ISA-L's fast loop meets invalid data, it counts bytes that it never wrote. It stays out of
 * that loop when it is given fewer than 8 bytes at a time. */
static int inflate_again_slowly(inflater *self, seine_flow *flow) {
    if (self->started)
        self->now = self->before;
    else
        reset(&self->now);
    int result;
    do
        result = inflate_some(&self->now, flow, flow->in_left < 7 ? flow->in_left : 7);
    while (!result && flow->in_left && flow->out_left &&
           self->now.stream.block_state != ISAL_BLOCK_FINISH);
    return result;
}

/* Text from before the damage may still be in ISA-L's own buffer. */
static seine_flow_state drain(struct inflate_state *stream, seine_flow *flow) {
    size_t held = (size_t)(stream->tmp_out_valid - stream->tmp_out_processed);
    size_t size = held < flow->out_left ? held : flow->out_left;
    memcpy(flow->out, stream->tmp_out_buffer + stream->tmp_out_processed, size);
    stream->tmp_out_processed += (int32_t)size;
    seine_flow_advance(flow, flow->in_left, flow->out_left - size);
    flow->damage = "invalid data";
    return size < held ? SEINE_FLOW_MORE : SEINE_FLOW_DAMAGED;
}

static seine_flow_state decode(void *state, seine_flow *flow) {
    inflater *self = state;
    if (self->failed) return drain(&self->now.stream, flow);
    if (self->started) self->before = self->now;
    seine_flow given = *flow;
    int result = inflate_some(&self->now, flow, flow->in_left);
    if (result && result != ISAL_INCORRECT_CHECKSUM) {
        *flow = given;
        result = inflate_again_slowly(self, flow);
    }
    self->started = true;
    flow->damage = "wrong CRC";
    if (result == ISAL_INCORRECT_CHECKSUM) return SEINE_FLOW_DAMAGED;
    self->failed = result != ISAL_DECOMP_OK;
    if (self->failed) return drain(&self->now.stream, flow);
    return self->now.stream.block_state == ISAL_BLOCK_FINISH ? SEINE_FLOW_MEMBER_END
                                                             : SEINE_FLOW_MORE;
}

static void close_inflater(void *state) { free(state); }

static void describe(seine_buffer *out) {
    seine_buffer_printf(out, "ISA-L %d.%d", ISAL_MAJOR_VERSION, ISAL_MINOR_VERSION);
}

#else
uint32_t seine_gzip_crc(uint32_t crc, const char *more, size_t size) {
    return (uint32_t)crc32_z(crc, (const Bytef *)more, size);
}

/* zlib can only resume raw deflate, so the trailer of such a member is checked here. */
typedef struct {
    z_stream stream;
    bool resumed, in_trailer;
    uint32_t sums[2]; /* CRC and size */
    char trailer[SEINE_GZIP_TRAILER];
    size_t trailer_size;
} inflater;

static bool begin(void **state) {
    inflater *self = *state;
    if (!self) {
        self = *state = calloc(1, sizeof *self);
        return self && inflateInit2(&self->stream, 16 + MAX_WBITS) == Z_OK;
    }
    self->resumed = self->in_trailer = false;
    self->trailer_size = 0;
    return inflateReset2(&self->stream, 16 + MAX_WBITS) == Z_OK;
}

bool seine_gzip_resume(void **state, const seine_gzip_progress *progress) {
    if (!begin(state)) return false;
    inflater *self = *state;
    self->resumed = true;
    self->sums[0] = progress->crc;
    self->sums[1] = progress->size;
    return inflateReset2(&self->stream, -MAX_WBITS) == Z_OK &&
           inflatePrime(&self->stream, (int)progress->n_bits, (int)progress->bits) == Z_OK &&
           inflateSetDictionary(&self->stream, (const Bytef *)progress->window,
                                (uInt)progress->window_size) == Z_OK;
}

/* A field at a time, as zlib does. */
static seine_flow_state check_trailer(inflater *self, seine_flow *flow) {
    size_t missing = SEINE_GZIP_TRAILER - self->trailer_size;
    size_t size = missing < flow->in_left ? missing : flow->in_left;
    memcpy(self->trailer + self->trailer_size, flow->in, size);
    self->trailer_size += size;
    seine_flow_advance(flow, flow->in_left - size, flow->out_left);
    flow->damage = "wrong CRC";
    if (memcmp(self->trailer, self->sums, self->trailer_size / 4 * 4) != 0)
        return SEINE_FLOW_DAMAGED;
    return self->trailer_size == SEINE_GZIP_TRAILER ? SEINE_FLOW_MEMBER_END : SEINE_FLOW_MORE;
}

static seine_flow_state decode(void *state, seine_flow *flow) {
    inflater *self = state;
    if (self->in_trailer) return check_trailer(self, flow);
    z_stream *stream = &self->stream;
    stream->next_in = (Bytef *)flow->in;
    stream->avail_in = (uInt)flow->in_left;
    stream->next_out = (Bytef *)flow->out;
    stream->avail_out = (uInt)flow->out_left;
    int result = inflate(stream, Z_NO_FLUSH);
    if (self->resumed) {
        uInt size = (uInt)flow->out_left - stream->avail_out;
        self->sums[0] = seine_gzip_crc(self->sums[0], flow->out, size);
        self->sums[1] += size;
    }
    seine_flow_advance(flow, stream->avail_in, stream->avail_out);
    self->in_trailer = result == Z_STREAM_END && self->resumed;
    if (self->in_trailer) return check_trailer(self, flow);
    if (result == Z_STREAM_END) return SEINE_FLOW_MEMBER_END;
    if (result == Z_OK || result == Z_BUF_ERROR) return SEINE_FLOW_MORE;
    if (result == Z_MEM_ERROR) return SEINE_FLOW_NO_MEMORY;
    flow->damage = stream->msg && strstr(stream->msg, " check") ? "wrong CRC" : "invalid data";
    return SEINE_FLOW_DAMAGED;
}

static void close_inflater(void *state) {
    inflateEnd(&((inflater *)state)->stream);
    free(state);
}

static void describe(seine_buffer *out) { seine_buffer_printf(out, "zlib %s", zlibVersion()); }
#endif

uint32_t seine_gzip_crc_of_both(uint32_t first, uint32_t second, size_t second_size) {
    return (uint32_t)crc32_combine(first, second, (z_off_t)second_size);
}

const seine_codec seine_gzip = {
    .name = "gzip",
    .package = "zlib1g-dev",
    .magic = "\x1F\x8B",
    .begin = begin,
    .decode = decode,
    .close = close_inflater,
    .encode = seine_bgzf_encode,
    .describe = describe,
};
