#include "src/runtime/sink.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#include "src/base/text.h"
#include "src/runtime/report.h"

static const char MEMORY_NAME[] = "the table in memory";

const char *seine_sink_path(const seine_sink *sink) {
    return sink->table ? MEMORY_NAME : sink->path ? sink->path : "-";
}

seine_status seine_sink_open(seine_sink *sink, seine_context *context, seine_path_check *check,
                             const char *summary_path, seine_outputs *outputs, seine_error *err) {
    const char *path = sink->table ? NULL : seine_sink_path(sink);
    check->refuse_stdout = seine_has_peers(context);
    SEINE_TRY(seine_open_outputs(outputs, check, &path, 1, summary_path, err));
    if (!sink->table) return SEINE_OK;
    sink->memory_fd = memfd_create("seine", MFD_CLOEXEC);
    sink->is_open = sink->memory_fd >= 0;
    return sink->is_open
               ? seine_outputs_open_descriptor(outputs, 0, sink->memory_fd, MEMORY_NAME, err)
               : seine_fail_errno(err, "%s", MEMORY_NAME);
}

/* For a probability. */
static void add_scientific(seine_buffer *out, double value) {
    if (value <= 0 || value >= 0.9995) {
        seine_buffer_add_char(out, value > 0 ? '1' : '0');
        return;
    }
    double exponent = floor(log10(value * 1.0005));
    seine_add_decimal(out, value / pow(10, exponent), 2);
    seine_buffer_add_text(out, exponent > -10 ? "e-0" : "e-");
    seine_add_integer(out, (uint64_t)-exponent);
}

void seine_add_cell(seine_buffer *out, const seine_column *column, seine_value cell) {
    if (column->type == SEINE_INTEGERS)
        seine_add_integer(out, cell.integer);
    else if (column->type == SEINE_TEXTS ? !cell.text.bytes : isnan(cell.real))
        seine_buffer_add_text(out, "NA");
    else if (column->type == SEINE_TEXTS)
        seine_buffer_add(out, cell.text.bytes, cell.text.size);
    else if (column->decimals == SEINE_SCIENTIFIC)
        add_scientific(out, cell.real);
    else
        seine_add_decimal(out, fmin(cell.real, 1e9), column->decimals);
}

void seine_sink_add_header(const seine_sink *sink, seine_buffer *out) {
    for (unsigned i = 0; !sink->table && i < sink->n_columns; i++) {
        seine_buffer_add_text(out, sink->columns[i].name);
        seine_buffer_add_char(out, i + 1 < sink->n_columns ? '\t' : '\n');
    }
}

void seine_sink_add_row(const seine_sink *sink, const seine_value *cells, seine_buffer *out) {
    if (sink->table) {
        seine_add_row_as_block(sink->columns, sink->n_columns, cells, out);
        return;
    }
    for (unsigned i = 0; i < sink->n_columns; i++) {
        seine_add_cell(out, sink->columns + i, cells[i]);
        seine_buffer_add_char(out, i + 1 < sink->n_columns ? '\t' : '\n');
    }
}

seine_status seine_all_close_sink(seine_sink *sink, seine_context *context, seine_status status,
                                  seine_error *err) {
    if (!sink->table) return status;
    *sink->table = NULL;
    if (!status)
        status = seine_all_agree(&context->group,
                                 seine_table_make(context, sink->columns, sink->n_columns,
                                                  sink->is_open ? sink->memory_fd : -1, sink->table,
                                                  err),
                                 err);
    if (sink->is_open) close(sink->memory_fd);
    if (!status) return SEINE_OK;
    seine_table_free(*sink->table);
    *sink->table = NULL;
    return status;
}

seine_status seine_all_make_root_table(seine_context *context, seine_sink sink,
                                       seine_row_source add_rows, void *from, seine_error *err) {
    if (!sink.table) return SEINE_OK;
    seine_outputs outputs = seine_outputs_of(context);
    seine_buffer rows = {0};
    seine_status status = SEINE_OK;
    if (seine_is_root(context)) {
        status = seine_sink_open(&sink, context, &(seine_path_check){0}, NULL, &outputs, err);
        if (!status) status = add_rows(&sink, from, &rows, err);
        if (!status) status = seine_outputs_write_text(&outputs, 0, &rows, err);
    }
    seine_outputs_close(&outputs);
    seine_buffer_free(&rows);
    return seine_all_close_sink(&sink, context, seine_all_agree(&context->group, status, err), err);
}
