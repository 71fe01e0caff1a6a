/* gzip in and BGZF out, through ISA-L where it was found and zlib otherwise. */
#include <stdlib.h>

#include "src/io/codecs/codec.h"

enum { TRAILER = 8 };

/* Also the header of every block, but for the size in bytes 16 and 17. */
static const char end_block[SEINE_BGZF_EMPTY] =
    "\x1F\x8B\x08\x04\0\0\0\0\0\xFF\x06\0BC\x02\0\x1B\0\x03";

#ifdef SEINE_WITH_ISAL
#include <isa-l.h>

typedef struct {
    struct inflate_state stream;
    struct isal_gzip_header header;
    bool past_header;
} inflater;

static bool begin(void **state) {
    inflater *self = *state;
    if (self) {
        isal_inflate_reset(&self->stream);
    } else {
        if (!(self = *state = malloc(sizeof *self))) return false;
        isal_inflate_init(&self->stream);
    }
    self->stream.crc_flag = ISAL_GZIP_NO_HDR_VER;
    isal_gzip_header_init(&self->header);
    self->past_header = false;
    return true;
}

/* The header is read apart, because isal_inflate forgets one that is split between two calls. */
static seine_flow_state decode(void *state, seine_flow *flow) {
    inflater *self = state;
    struct inflate_state *stream = &self->stream;
    stream->next_in = (uint8_t *)flow->in;
    stream->avail_in = (uint32_t)flow->in_left;
    stream->next_out = (uint8_t *)flow->out;
    stream->avail_out = (uint32_t)flow->out_left;
    int result = self->past_header ? ISAL_DECOMP_OK : isal_read_gzip_header(stream, &self->header);
    self->past_header = result == ISAL_DECOMP_OK;
    if (self->past_header) result = isal_inflate(stream);
    /* On some invalid data, ISA-L 2.30 leaves avail_in wrapped around. */
    bool sane = stream->avail_in <= flow->in_left && stream->avail_out <= flow->out_left;
    if (sane) seine_flow_advance(flow, stream->avail_in, stream->avail_out);
    flow->damage = result == ISAL_INCORRECT_CHECKSUM ? "wrong CRC" : "invalid data";
    if (!sane || (result != ISAL_DECOMP_OK && result != ISAL_END_INPUT)) return SEINE_FLOW_DAMAGED;
    return stream->block_state == ISAL_BLOCK_FINISH ? SEINE_FLOW_MEMBER_END : SEINE_FLOW_MORE;
}

static void close_inflater(void *state) { free(state); }

typedef struct {
    struct isal_zstream stream;
    struct isal_huff_histogram histogram;
    struct isal_hufftables codes;
} deflater;

/* ISA-L's levels 1 and 2 hash the stream's address, so their bytes differ from run to run. Level 0
 * with a Huffman code made from a sample is as fast, and within 2% as small. */
static deflater *open_deflater(const char *bytes, size_t size) {
    enum { SAMPLE_BYTES = 32 << 10 };
    deflater *self = calloc(1, sizeof *self);
    if (!self) return NULL;
    isal_update_histogram((uint8_t *)bytes, size < SAMPLE_BYTES ? (int)size : SAMPLE_BYTES,
                          &self->histogram);
    if (!isal_create_hufftables(&self->codes, &self->histogram)) return self;
    free(self);
    return NULL;
}

static void close_deflater(deflater *self) { free(self); }

/* Returns the size of the raw deflate data; 0 on failure. */
static size_t deflate_block(deflater *self, const char *bytes, size_t size, char *to, size_t room,
                            uint32_t *crc) {
    struct isal_zstream *stream = &self->stream;
    isal_deflate_stateless_init(stream);
    isal_deflate_set_hufftables(stream, &self->codes, IGZIP_HUFFTABLE_CUSTOM);
    stream->end_of_stream = 1;
    stream->next_in = (uint8_t *)bytes;
    stream->avail_in = (uint32_t)size;
    stream->next_out = (uint8_t *)to;
    stream->avail_out = (uint32_t)room;
    *crc = crc32_gzip_refl(0, (const uint8_t *)bytes, size);
    return isal_deflate_stateless(stream) == COMP_OK ? stream->total_out : 0;
}

static void describe(seine_buffer *out) {
    seine_buffer_printf(out, "ISA-L %d.%d", ISAL_MAJOR_VERSION, ISAL_MINOR_VERSION);
}

#else
#include <zlib.h>

static bool begin(void **state) {
    if (*state) return inflateReset(*state) == Z_OK;
    *state = calloc(1, sizeof(z_stream));
    return *state && inflateInit2(*state, 16 + MAX_WBITS) == Z_OK;
}

static seine_flow_state decode(void *state, seine_flow *flow) {
    z_stream *stream = state;
    stream->next_in = (Bytef *)flow->in;
    stream->avail_in = (uInt)flow->in_left;
    stream->next_out = (Bytef *)flow->out;
    stream->avail_out = (uInt)flow->out_left;
    int result = inflate(stream, Z_NO_FLUSH);
    seine_flow_advance(flow, stream->avail_in, stream->avail_out);
    if (result == Z_STREAM_END) return SEINE_FLOW_MEMBER_END;
    if (result == Z_OK || result == Z_BUF_ERROR) return SEINE_FLOW_MORE;
    if (result == Z_MEM_ERROR) return SEINE_FLOW_NO_MEMORY;
    flow->damage = stream->msg && strstr(stream->msg, " check") ? "wrong CRC" : "invalid data";
    return SEINE_FLOW_DAMAGED;
}

static void close_inflater(void *state) {
    inflateEnd(state);
    free(state);
}

typedef z_stream deflater;

static deflater *open_deflater(const char *bytes, size_t size) {
    (void)bytes, (void)size;
    z_stream *stream = calloc(1, sizeof *stream);
    if (stream && deflateInit2(stream, 1, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) == Z_OK)
        return stream;
    free(stream);
    return NULL;
}

static void close_deflater(deflater *stream) {
    deflateEnd(stream);
    free(stream);
}

static size_t deflate_block(deflater *stream, const char *bytes, size_t size, char *to, size_t room,
                            uint32_t *crc) {
    deflateReset(stream);
    stream->next_in = (Bytef *)bytes;
    stream->avail_in = (uInt)size;
    stream->next_out = (Bytef *)to;
    stream->avail_out = (uInt)room;
    *crc = (uint32_t)crc32(0, (const Bytef *)bytes, (uInt)size);
    return deflate(stream, Z_FINISH) == Z_STREAM_END ? stream->total_out : 0;
}

static void describe(seine_buffer *out) { seine_buffer_printf(out, "zlib %s", zlibVersion()); }
#endif

static bool add_block(deflater *self, const char *bytes, size_t size, seine_buffer *out) {
    char *block = seine_buffer_room(out, SEINE_BGZF_MAX);
    uint32_t trailer[2] = {0, (uint32_t)size};
    size_t packed = block ? deflate_block(self, bytes, size, block + SEINE_BGZF_HEADER,
                                          SEINE_BGZF_MAX - SEINE_BGZF_HEADER - TRAILER, trailer)
                          : 0;
    if (!packed) return false;
    uint16_t last_byte = (uint16_t)(SEINE_BGZF_HEADER + packed + TRAILER - 1);
    memcpy(block, end_block, SEINE_BGZF_HEADER - 2);
    memcpy(block + SEINE_BGZF_HEADER - 2, &last_byte, 2);
    memcpy(block + SEINE_BGZF_HEADER + packed, trailer, TRAILER);
    out->size += last_byte + 1U;
    return true;
}

static void encode(const char *bytes, size_t size, seine_buffer *out) {
    if (!size) {
        seine_buffer_add(out, end_block, sizeof end_block);
        return;
    }
    deflater *self = open_deflater(bytes, size);
    bool whole = self != NULL;
    for (size_t at = 0; whole && at < size; at += SEINE_BGZF_TEXT)
        whole = add_block(self, bytes + at,
                          size - at < SEINE_BGZF_TEXT ? size - at : SEINE_BGZF_TEXT, out);
    if (self) close_deflater(self);
    out->failed |= !whole;
}

size_t seine_bgzf_size(const char *bytes, size_t size) {
    if (size < SEINE_BGZF_HEADER || memcmp(bytes, end_block, 4) != 0 ||
        memcmp(bytes + 10, end_block + 10, 6) != 0)
        return 0;
    uint16_t last_byte;
    memcpy(&last_byte, bytes + SEINE_BGZF_HEADER - 2, 2);
    return last_byte + 1U;
}

const seine_codec seine_gzip = {"gzip",         "zlib1g-dev", begin,   decode,
                                close_inflater, encode,       describe};
