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

typedef struct {
    const char *name;
    /* Whether a cell is the path of a file of reads that exists. */
    bool (*names_reads)(const void *user, const char *cell);
    const void *user;
    seine_buffer rows;
    size_t n_commented, first_commented_line; /* rows that start with # */
} seine_sheet;

/* Cuts up `text`, as seine_lines_read gives it, and lists the rows by sample: first its paired
 * lanes and then its single ones, each in the sheet's order. Fails rather than leave reads out. */
SEINE_MUST_CHECK seine_status seine_sheet_parse(seine_sheet *sheet, char *text, seine_error *err);

#endif
