/* XXH3, 64 bits. */
#ifndef SEINE_BASE_CHECKSUM_H
#define SEINE_BASE_CHECKSUM_H

#include <xxhash.h>

static inline uint64_t seine_checksum(const void *bytes, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes, size, seed);
}

#endif
