/* Rows of a table on their way into memory. */
#ifndef SEINE_MATH_COLUMN_BLOCK_H
#define SEINE_MATH_COLUMN_BLOCK_H

#include <stdint.h>

/* Each column's cells follow this header, and then the texts, which end in NUL. A text's cell is
 * its offset from the header, or 0 for none. */
typedef struct {
    uint64_t size_bytes; /* of all that */
    uint32_t n_rows;
    uint32_t cell_bytes; /* 4 or 8 */
} seine_column_block;

#endif
