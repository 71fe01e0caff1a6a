/* A command's outputs and summary, from opening them to putting them in place. */
#include "src/runtime/report.h"

seine_status seine_open_outputs(seine_outputs *outputs, seine_path_check *check,
                                const char *const *paths, unsigned n_paths,
                                const char *summary_path, seine_error *err) {
    for (unsigned slot = 0; slot < n_paths; slot++)
        seine_path_check_output(check, paths[slot]);
    seine_path_check_output(check, summary_path);
    SEINE_TRY(seine_path_check_run(check, err));
    for (unsigned slot = 0; slot < n_paths; slot++)
        SEINE_TRY(seine_outputs_open(outputs, slot, paths[slot], true, err));
    return seine_outputs_open(outputs, SEINE_SUMMARY_SLOT, summary_path, true, err);
}

seine_status seine_write_text_file(seine_context *context, const char *path,
                                   const seine_buffer *text, seine_error *err) {
    seine_outputs outputs = seine_outputs_of(context);
    seine_status status = seine_outputs_open(&outputs, 0, path, false, err);
    if (!status) status = seine_outputs_write_text(&outputs, 0, text, err);
    if (!status) status = seine_outputs_commit(&outputs, err);
    seine_outputs_close(&outputs);
    return status;
}

static int append_json(const char *bytes, size_t size, void *buffer) {
    seine_buffer_add(buffer, bytes, size);
    return 0;
}

seine_status seine_summary_write(seine_outputs *outputs, const json_t *summary, seine_error *err) {
    if (!outputs->items[SEINE_SUMMARY_SLOT].name) return SEINE_OK;
    seine_buffer text = {0};
    text.failed =
        json_dump_callback(summary, append_json, &text, SEINE_JSON_STYLE) != 0 || text.failed;
    seine_buffer_add_char(&text, '\n');
    seine_status status = seine_outputs_write_text(outputs, SEINE_SUMMARY_SLOT, &text, err);
    seine_buffer_free(&text);
    return status;
}

seine_status seine_all_conclude(seine_context *context, seine_status status, seine_outputs *outputs,
                                json_t *summary, seine_error *err) {
    seine_phase_end(&context->statistics);
    /* A call may have done all its work without asking whether to stop. */
    if (!status)
        status = seine_all_agree(
            &context->group,
            seine_stop_requested(context->group.cancel) ? seine_stopped(err) : SEINE_OK, err);
    if (!status) status = seine_all_add_statistics(context, &context->summarised, summary, err);
    if (!status) {
        status = seine_summary_write(outputs, summary, err);
        if (!status) status = seine_outputs_commit(outputs, err);
        status = seine_all_agree(&context->group, status, err);
    }
    seine_start_next_summary(context);
    seine_outputs_close(outputs);
    json_decref(context->last_summary);
    context->last_summary = status ? NULL : json_incref(summary);
    json_decref(summary);
    return status;
}

/* Only rank 0's summary is whole. */
seine_status seine_context_summary(seine_context *context, char **json, seine_error *err) {
    seine_buffer text = {0};
    *json = NULL;
    if (seine_is_root(context) && context->last_summary)
        text.failed |=
            json_dump_callback(context->last_summary, append_json, &text, SEINE_JSON_STYLE) != 0;
    seine_status status = seine_all_broadcast_buffer(&context->group, &text, 0, err);
    if (!status && text.size && !(*json = seine_buffer_take(&text))) status = seine_no_memory(err);
    seine_buffer_free(&text);
    return seine_all_agree(&context->group, status, err);
}
