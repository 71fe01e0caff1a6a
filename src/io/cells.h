/* Cutting the text of a sheet into cells, as RFC 4180 has it. */
#ifndef SEINE_IO_CELLS_H
#define SEINE_IO_CELLS_H

#include "src/base/buffer.h"

typedef struct {
    char *at;
    size_t line;
    bool row_ended, unclosed;
} seine_cells;

/* Cuts out the next cell, in place, and trims it. A quote that stands alone is a ditto mark, and
 * comes back as it is. */
char *seine_cells_next(seine_cells *cells, char separator);

#endif
