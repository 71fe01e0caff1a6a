/* The calls of reads as a table in memory. */
#ifndef SEINE_CLASSIFY_READ_TABLE_H
#define SEINE_CLASSIFY_READ_TABLE_H

#include "src/runtime/sink.h"

seine_sink seine_read_sink(seine_table **table);
/* Appends one seine_column_block. `calls` is what the kernel wrote as SEINE_FORMAT_CALLS. */
void seine_add_read_rows(seine_text calls, uint32_t n_rows, seine_buffer *rows);

#endif
