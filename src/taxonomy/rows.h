/* Reading a table one row at a time, as a program wrote it or a spreadsheet saved it. */
#ifndef SEINE_TAXONOMY_ROWS_H
#define SEINE_TAXONOMY_ROWS_H

#include "src/io/lines.h"

/* GTDB's metadata has over 100 columns. Any beyond these are ignored. */
enum { SEINE_MOST_ROW_CELLS = 256 };

/* The cells are trimmed, and at least one has text. */
typedef struct {
    char *cells[SEINE_MOST_ROW_CELLS];
    unsigned n_cells;
    char separator;
    bool is_comment; /* it started with #, which the first cell is without */
} seine_table_row;

typedef seine_status (*seine_row_visitor)(void *user, const seine_table_row *, seine_error *);

/* Cells are separated by tabs, else by commas or semicolons, else by spaces. The visitor's message
 * gets the path and line put before it. */
SEINE_MUST_CHECK seine_status seine_rows_visit(const char *path, seine_stop stop,
                                               seine_row_visitor visit, void *user,
                                               seine_error *err);

static inline const char *seine_row_cell(const seine_table_row *row, unsigned column) {
    return column < row->n_cells ? row->cells[column] : "";
}

/* The first column whose cell is one of the names, in either case, with spaces, dots and hyphens
 * taken for underscores. Else SEINE_MOST_ROW_CELLS. The names end with null. */
unsigned seine_find_column(const seine_table_row *row, const char *const *names);

#endif
