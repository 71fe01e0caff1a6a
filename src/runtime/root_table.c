#include "src/runtime/root_table.h"

#include "src/runtime/report.h"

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
