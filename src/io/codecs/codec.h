/* One interface over the compression libraries, whose headers stay in this folder. */
#ifndef SEINE_IO_CODEC_H
#define SEINE_IO_CODEC_H

#include "src/base/buffer.h"

/* Sizes stay far below the 32 bits that some libraries count in. */
typedef struct {
    const char *in;
    char *out;
    size_t in_left, out_left;
    bool input_ended;
    const char *damage; /* set with SEINE_FLOW_DAMAGED */
} seine_flow;

typedef enum {
    SEINE_FLOW_MORE,
    SEINE_FLOW_MEMBER_END,
    SEINE_FLOW_DAMAGED,
    SEINE_FLOW_NO_MEMORY
} seine_flow_state;

/* The most that threads may decode ahead of one stream's reader. */
enum { SEINE_MOST_AHEAD_BYTES = 512 << 20 };

/* In a build without the library, only the first three are set. */
typedef struct {
    const char *name, *package;
    const char *magic; /* the first bytes of a member that holds text */
    /* Readies a decoder for the next member, making one if `state` is null. False when out of
     * memory. */
    bool (*begin)(void **state);
    /* The same, for a library that has threads of its own. May be null. */
    bool (*begin_on_threads)(void **state, unsigned n_threads);
    seine_flow_state (*decode)(void *state, seine_flow *flow);
    void (*close)(void *state);
    /* Appends whole members. No bytes give the empty member that ends a file. */
    void (*encode)(const char *bytes, size_t size, seine_buffer *out);
    void (*describe)(seine_buffer *out);
} seine_codec;

extern const seine_codec seine_gzip, seine_zstd, seine_xz, seine_bzip2;

/* Null for plain data. */
const seine_codec *seine_codec_of_content(const char *bytes, size_t size);
const seine_codec *seine_codec_of_suffix(const char *path);
/* Fails, naming the package, if this build lacks the codec. */
SEINE_MUST_CHECK seine_status seine_codec_require(const seine_codec *codec, const char *path,
                                                  seine_error *err);
/* A line per codec. */
void seine_codecs_describe(seine_buffer *out);

/* A member ends with the CRC and the size of its text. */
enum { SEINE_GZIP_TRAILER = 8 };

/* A gzip member that someone else has decoded up to the start of a block. */
typedef struct {
    unsigned bits, n_bits; /* up to 16, that come before the next byte of input */
    uint32_t crc, size;    /* of its text so far, the size modulo 2^32 */
    const char *window;    /* the last of that text, up to 32 KiB */
    size_t window_size;
} seine_gzip_progress;
/* In place of `begin`. */
bool seine_gzip_resume(void **state, const seine_gzip_progress *progress);
/* The CRC of some text and more, from that of the first part. */
uint32_t seine_gzip_crc(uint32_t crc, const char *more, size_t size);
uint32_t seine_gzip_crc_of_both(uint32_t first, uint32_t second, size_t second_size);

static inline void seine_flow_advance(seine_flow *flow, size_t in_left, size_t out_left) {
    flow->in += flow->in_left - in_left;
    flow->out += flow->out_left - out_left;
    flow->in_left = in_left;
    flow->out_left = out_left;
}

#endif
