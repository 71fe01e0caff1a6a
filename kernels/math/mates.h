/* Whether two read names belong to one pair. */
#ifndef SEINE_MATH_MATES_H
#define SEINE_MATH_MATES_H

#include "kernels/math/records.h"

/* Equal names (as Casava and SRA write them), or equal but for a last /1 and /2, .1 and .2, or the
 * same after _, - or :. 10x Genomics calls the second mate 3. */
SEINE_INLINE bool seine_are_mates(seine_name first, seine_name second) {
    uint32_t size = first.size, same = 0;
    if (size != second.size) return false;
    while (same < size && first.bytes[same] == second.bytes[same])
        same++;
    if (same == size) return true;
    if (same + 1 != size || !same) return false;
    char before = first.bytes[same - 1], other = second.bytes[same];
    return (before == '/' || before == '.' || before == '_' || before == '-' || before == ':') &&
           first.bytes[same] == '1' && (other == '2' || other == '3');
}

#endif
