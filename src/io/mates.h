/* Whether two read names belong to one pair. */
#ifndef SEINE_IO_MATES_H
#define SEINE_IO_MATES_H

#include "src/stages/ring.h"

/* Equal names (as Casava and SRA write them), or equal but for a last /1 and /2, .1 and .2, or the
 * same after _, - or :. 10x Genomics calls the second mate 3. */
static inline bool seine_are_mates(seine_text first, seine_text second) {
    size_t size = first.size;
    if (size != second.size) return false;
    if (!size) return true;
    if (memcmp(first.bytes, second.bytes, size - 1) != 0) return false;
    char one = first.bytes[size - 1], other = second.bytes[size - 1];
    if (one == other) return true;
    return size > 1 && first.bytes[size - 2] && strchr("/._-:", first.bytes[size - 2]) &&
           one == '1' && (other == '2' || other == '3');
}

#endif
