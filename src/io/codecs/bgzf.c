#include "src/io/codecs/bgzf.h"

const char seine_bgzf_end_block[SEINE_BGZF_EMPTY] =
    "\x1F\x8B\x08\x04\0\0\0\0\0\xFF\x06\0BC\x02\0\x1B\0\x03";

size_t seine_bgzf_size(const char *bytes, size_t size) {
    if (size < SEINE_BGZF_HEADER || memcmp(bytes, seine_bgzf_end_block, 4) != 0 ||
        memcmp(bytes + 10, seine_bgzf_end_block + 10, 6) != 0)
        return 0;
    uint16_t last_byte;
    memcpy(&last_byte, bytes + SEINE_BGZF_HEADER - 2, 2);
    return last_byte + 1U;
}
