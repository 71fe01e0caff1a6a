#include "src/io/codecs/bgzf_writer.h"

#include <stdlib.h>

#include "src/io/codecs/bgzf.h"

#ifdef SEINE_WITH_ISAL
#include <isa-l.h>

#include "src/io/codecs/fastq_deflater.h"

enum { SAMPLE_BYTES = 32 << 10, TRIAL_BYTES = 16 << 10 };

typedef struct {
    struct isal_zstream stream;
    struct isal_huff_histogram histogram;
    struct isal_hufftables codes;
    seine_fastq_deflater *fastq; /* null unless it suits the text */
} deflater;

static void close_deflater(deflater *self) {
    free(self->fastq);
    free(self);
}

/* Returns the size of the raw deflate data; 0 on failure. */
static size_t deflate_block(deflater *self, const char *bytes, size_t size, char *to, size_t room) {
    seine_text packed =
        self->fastq ? seine_fastq_deflate(self->fastq, (seine_text){bytes, size}) : (seine_text){0};
    if (packed.size && packed.size < size) {
        memcpy(to, packed.bytes, packed.size);
        return packed.size;
    }
    struct isal_zstream *stream = &self->stream;
    isal_deflate_stateless_init(stream);
    isal_deflate_set_hufftables(stream, &self->codes, IGZIP_HUFFTABLE_CUSTOM);
    stream->end_of_stream = 1;
    stream->next_in = (uint8_t *)bytes;
    stream->avail_in = (uint32_t)size;
    stream->next_out = (uint8_t *)to;
    stream->avail_out = (uint32_t)room;
    return isal_deflate_stateless(stream) == COMP_OK ? stream->total_out : 0;
}

/* ISA-L's levels 1 and 2 hash the stream's address, so their bytes differ from run to run. Level 0
 * with a Huffman code made from a sample is as fast, and within 2% as small. */
static bool fit_codes(deflater *self, const char *bytes, size_t size) {
    memset(&self->histogram, 0, sizeof self->histogram);
    isal_update_histogram((uint8_t *)bytes, (int)size, &self->histogram);
    return !isal_create_hufftables(&self->codes, &self->histogram);
}

/* The encoder for FASTQ is faster, but misses reads that repeat, as amplicons do. So both deflate
 * the text's end, and it is taken unless its output is larger. ISA-L then keeps its codes, for
 * blocks that are not ASCII or do not shrink. */
static bool try_fastq(deflater *self, seine_text text) {
    char packed[TRIAL_BYTES];
    const char *last = text.bytes + text.size - TRIAL_BYTES;
    seine_fastq_deflater *fastq = seine_fastq_deflater_for(text);
    size_t size = fastq ? seine_fastq_deflate(fastq, (seine_text){last, TRIAL_BYTES}).size : 0;
    if (size && fit_codes(self, last, TRIAL_BYTES * 3 / 4) &&
        size <= deflate_block(self, last, TRIAL_BYTES, packed, sizeof packed))
        self->fastq = fastq;
    else
        free(fastq);
    return self->fastq != NULL;
}

static deflater *open_deflater(const char *bytes, size_t size) {
    deflater *self = calloc(1, sizeof *self);
    if (!self) return NULL;
    if (size > SEINE_BGZF_TEXT && try_fastq(self, (seine_text){bytes, size})) return self;
    if (fit_codes(self, bytes, size < SAMPLE_BYTES ? size : SAMPLE_BYTES)) return self;
    free(self);
    return NULL;
}

#else
#include <zlib.h>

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

static size_t deflate_block(deflater *stream, const char *bytes, size_t size, char *to,
                            size_t room) {
    deflateReset(stream);
    stream->next_in = (Bytef *)bytes;
    stream->avail_in = (uInt)size;
    stream->next_out = (Bytef *)to;
    stream->avail_out = (uInt)room;
    return deflate(stream, Z_FINISH) == Z_STREAM_END ? stream->total_out : 0;
}
#endif

static bool add_block(deflater *self, const char *bytes, size_t size, seine_buffer *out) {
    char *block = seine_buffer_room(out, SEINE_BGZF_MAX);
    uint32_t trailer[2] = {seine_gzip_crc(0, bytes, size), (uint32_t)size};
    size_t packed = block ? deflate_block(self, bytes, size, block + SEINE_BGZF_HEADER,
                                          SEINE_BGZF_MAX - SEINE_BGZF_HEADER - SEINE_GZIP_TRAILER)
                          : 0;
    if (!packed) return false;
    uint16_t last_byte = (uint16_t)(SEINE_BGZF_HEADER + packed + SEINE_GZIP_TRAILER - 1);
    memcpy(block, seine_bgzf_end_block, SEINE_BGZF_HEADER - 2);
    memcpy(block + SEINE_BGZF_HEADER - 2, &last_byte, 2);
    memcpy(block + SEINE_BGZF_HEADER + packed, trailer, SEINE_GZIP_TRAILER);
    out->size += last_byte + 1U;
    return true;
}

void seine_bgzf_encode(const char *bytes, size_t size, seine_buffer *out) {
    if (!size) {
        seine_buffer_add(out, seine_bgzf_end_block, sizeof seine_bgzf_end_block);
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
