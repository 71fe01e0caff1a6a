/* Where a command's typed rows go: into a table of text in a file, or into memory for the caller.
 *
 * Any thread or rank encodes rows into a buffer, and the command writes those buffers to output 0
 * in order, as it would any bytes. So both kinds are ordered and passed between ranks alike. */
#ifndef SEINE_RUNTIME_SINK_H
#define SEINE_RUNTIME_SINK_H

#include "src/io/path_check.h"
#include "src/runtime/table.h"

static inline seine_value seine_text_value(const char *text) {
    return (seine_value){.text = {.bytes = text, .size = text ? strlen(text) : 0}};
}

/* Starts zeroed but for the first four fields. */
typedef struct {
    const seine_column *columns;
    unsigned n_columns;
    const char *path;    /* null is stdout */
    seine_table **table; /* unless null, the rows go here and `path` is ignored */
    bool is_open;
    int memory_fd; /* holds the encoded rows of `table` until they are all there */
} seine_sink;

/* The name of output 0 on every rank, whose suffix picks its codec. */
const char *seine_sink_path(const seine_sink *sink);

/* On rank 0: checks the sink's path and the summary's against each other and those of `check`,
 * and opens both. */
SEINE_MUST_CHECK seine_status seine_sink_open(seine_sink *sink, seine_context *context,
                                              seine_path_check *check, const char *summary_path,
                                              seine_outputs *outputs, seine_error *err);

/* From any thread. Both append to `out`; `cells` has one for each column. */
void seine_sink_add_header(const seine_sink *sink, seine_buffer *out);
void seine_sink_add_row(const seine_sink *sink, const seine_value *cells, seine_buffer *out);
/* One cell as a file has it, for formats that are not a row of columns. */
void seine_add_cell(seine_buffer *out, const seine_column *column, seine_value cell);

/* After seine_all_conclude, with its status: gives the caller its table, if it asked for one. */
SEINE_MUST_CHECK seine_status seine_all_close_sink(seine_sink *sink, seine_context *context,
                                                   seine_status status, seine_error *err);

typedef seine_status (*seine_row_source)(const seine_sink *, void *from, seine_buffer *rows,
                                         seine_error *);

/* Makes a small table in memory, whose rows rank 0 adds alone. Does nothing for a sink without a
 * `table`. */
SEINE_MUST_CHECK seine_status seine_all_make_root_table(seine_context *context, seine_sink sink,
                                                        seine_row_source add_rows, void *from,
                                                        seine_error *err);

#endif
