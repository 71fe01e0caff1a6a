#include "bench/input_files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "kernels/math/bits.h"
#include "src/io/codecs/bgzf.h"
#include "src/io/file.h"

void seine_bench_gzip(const seine_buffer *text, uint64_t n_copies, seine_buffer *out) {
    z_stream stream = {.next_in = (Bytef *)text->data, .avail_in = (uInt)text->size};
    bool ready = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, 8,
                              Z_DEFAULT_STRATEGY) == Z_OK;
    stream.avail_out = ready ? (uInt)deflateBound(&stream, text->size) + 16 : 0;
    Bytef *blocks = stream.next_out = malloc(stream.avail_out + 1);
    out->failed |= text->failed || !ready || !blocks || deflate(&stream, Z_SYNC_FLUSH) != Z_OK;
    uLong crc = crc32(0, (const Bytef *)text->data, (uInt)text->size);
    uint32_t trailer[2] = {0, (uint32_t)(n_copies * text->size)};
    seine_buffer_add(out, "\x1F\x8B\x08\0\0\0\0\0\0\x03", 10);
    for (uint64_t i = 0; blocks && i < n_copies; i++) {
        seine_buffer_add(out, blocks, stream.total_out);
        trailer[0] = (uint32_t)crc32_combine(trailer[0], crc, (z_off_t)text->size);
    }
    seine_buffer_add(out, "\x03", 2); /* an empty last block */
    seine_buffer_add(out, trailer, sizeof trailer);
    deflateEnd(&stream);
    free(blocks);
}

static void add_bgzf_block(const char *text, size_t size, seine_buffer *out) {
    gz_header header = {.extra = (Bytef *)"BC\2\0\0", .extra_len = 6};
    z_stream stream = {.next_in = (Bytef *)text, .avail_in = (uInt)size};
    bool ready = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, 16 + MAX_WBITS, 8,
                              Z_DEFAULT_STRATEGY) == Z_OK &&
                 deflateSetHeader(&stream, &header) == Z_OK;
    stream.avail_out = ready ? (uInt)deflateBound(&stream, size) : 0;
    Bytef *block = stream.next_out = (Bytef *)seine_buffer_room(out, stream.avail_out);
    out->failed |= !ready || !block || deflate(&stream, Z_FINISH) != Z_STREAM_END;
    uint16_t last_byte = (uint16_t)(stream.total_out - 1);
    if (block && !out->failed) memcpy(block + SEINE_BGZF_HEADER - 2, &last_byte, sizeof last_byte);
    out->size += stream.total_out;
    deflateEnd(&stream);
}

void seine_bench_bgzf(const seine_buffer *text, uint64_t n_copies, seine_buffer *out) {
    seine_buffer blocks = {0};
    for (size_t at = 0; at < text->size; at += SEINE_BGZF_TEXT)
        add_bgzf_block(text->data + at, seine_min(text->size - at, SEINE_BGZF_TEXT), &blocks);
    out->failed |= text->failed || blocks.failed;
    for (uint64_t i = 0; i < n_copies; i++)
        seine_buffer_add(out, blocks.data, blocks.size);
    seine_buffer_free(&blocks);
}

static seine_status write_copies(const char *path, const seine_buffer *bytes, uint64_t n_copies,
                                 seine_error *err) {
    SEINE_TRY(seine_buffer_check(bytes, err));
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0) return seine_fail_errno(err, "%s", path);
    seine_status status = SEINE_OK;
    for (uint64_t i = 0; !status && i < n_copies; i++)
        status = seine_write_at(fd, path, bytes->data, bytes->size, i * bytes->size, err);
    if (close(fd) && !status) status = seine_fail_errno(err, "%s", path);
    return status;
}

seine_status seine_bench_write(const char *path, seine_buffer *text, uint64_t n_copies,
                               seine_bench_packing packing, seine_error *err) {
    seine_buffer packed = {0};
    if (packing == SEINE_AS_GZIP) seine_bench_gzip(text, n_copies, &packed);
    if (packing == SEINE_AS_BGZF) {
        seine_bench_bgzf(text, n_copies, &packed);
        seine_gzip.encode(NULL, 0, &packed);
    }
    seine_status status = packing == SEINE_AS_PLAIN ? write_copies(path, text, n_copies, err)
                                                    : write_copies(path, &packed, 1, err);
    seine_buffer_free(&packed);
    seine_buffer_free(text);
    return status;
}
