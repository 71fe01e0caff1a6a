/* Sample sheets in nf-core's form, as spreadsheets save them. */
#ifndef SEINE_READS_SHEET_H
#define SEINE_READS_SHEET_H

#include "src/base/buffer.h"

enum { SEINE_MAX_SHEET_BYTES = 64 << 20 };

/* One row. Strings point into the sheet's text. */
typedef struct {
    const char *sample;
    const char *paths[2]; /* the second is null for single reads */
    size_t line;
} seine_sheet_row;

/* Cuts up `text`, as seine_lines_read gives it, and lists the rows with those of one sample
 * together, in the sheet's order within it. */
SEINE_MUST_CHECK seine_status seine_sheet_parse(char *text, const char *name, seine_buffer *rows,
                                                seine_error *err);

#endif
