/* Tables in memory. Their rows are gathered in a file, as blocks of columns. */
#ifndef SEINE_RUNTIME_TABLE_H
#define SEINE_RUNTIME_TABLE_H

#include "src/runtime/context.h"

/* Instead of a number of decimals: three significant digits, as in 1.23e-05. */
enum { SEINE_SCIENTIFIC = 0 };

typedef struct {
    const char *name;
    seine_value_type type;
    unsigned decimals; /* of a real, as text */
} seine_column;

/* Text for a file is escaped already. Null text and a NaN are written as NA. */
typedef union {
    seine_text text;
    uint64_t integer;
    double real;
} seine_value;

/* Appends a seine_column_block of one row. */
void seine_add_row_as_block(const seine_column *columns, unsigned n_columns,
                            const seine_value *cells, seine_buffer *out);

/* Makes a table of the blocks in a file, which it maps. With a negative `fd` it has no rows. */
SEINE_MUST_CHECK seine_status seine_table_make(seine_context *context, const seine_column *columns,
                                               unsigned n_columns, int fd, seine_table **table,
                                               seine_error *err);

#endif
