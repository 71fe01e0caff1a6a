/* Whether zlib reads some bytes as whole BGZF blocks of exactly a given text. */
#ifndef SEINE_TESTS_BGZF_CHECK_H
#define SEINE_TESTS_BGZF_CHECK_H

#include <zlib.h>

#include "src/io/codecs/bgzf.h"

static inline bool is_bgzf_of(seine_text packed, seine_text text) {
    static char block[SEINE_BGZF_TEXT];
    z_stream stream = {.next_in = (Bytef *)packed.bytes, .avail_in = (uInt)packed.size};
    bool good = inflateInit2(&stream, 16 + MAX_WBITS) == Z_OK;
    for (size_t at = 0; good && at < text.size; at += SEINE_BGZF_TEXT) {
        size_t declared = seine_bgzf_size((const char *)stream.next_in, stream.avail_in);
        size_t size = text.size - at < sizeof block ? text.size - at : sizeof block;
        stream.next_out = (Bytef *)block;
        stream.avail_out = sizeof block;
        good = inflateReset(&stream) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END &&
               stream.total_in == declared && stream.total_out == size &&
               memcmp(block, text.bytes + at, size) == 0;
    }
    inflateEnd(&stream);
    return good && !stream.avail_in;
}

#endif
