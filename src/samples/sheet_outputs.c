#include "src/samples/sheet_outputs.h"

#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>

#include "src/runtime/report.h"

enum { FILES_OF_SAMPLE = SEINE_SAMPLE_OUTPUTS + 2 };

/* Null for a file that the sample does not have. The record comes first. */
static const char *file_of(const seine_sample *sample, size_t i) {
    return i == 0 ? sample->record_path : i == 1 ? sample->summary_path : sample->paths[i - 2];
}

static seine_status reserve_all(const seine_sheet_outputs *self, seine_error *err) {
    const seine_samples *samples = self->samples;
    SEINE_TRY(seine_outputs_reserve(self->outputs, self->totals_paths[0], err));
    SEINE_TRY(seine_outputs_reserve(self->outputs, self->totals_paths[1], err));
    SEINE_TRY(seine_outputs_reserve(self->outputs, self->summary_path, err));
    for (size_t i = 0; i < samples->count; i++)
        for (size_t file = 0; file < FILES_OF_SAMPLE; file++)
            SEINE_TRY(seine_outputs_reserve(self->outputs, file_of(samples->items + i, file), err));
    return SEINE_OK;
}

/* `seen` has the folders that are cleared already. */
static uint64_t clear_beside(const seine_sheet_outputs *self, const char *path,
                             seine_buffer *seen) {
    char *target = seine_is_dash(path) ? NULL : seine_resolve_output(path);
    const char *folder = target ? dirname(target) : NULL;
    for (size_t at = 0; folder && at < seen->size; at += strlen(seen->data + at) + 1)
        if (!strcmp(seen->data + at, folder)) folder = NULL;
    uint64_t n_left = 0;
    if (folder) {
        seine_buffer_add_string(seen, folder);
        n_left = seine_clear_folder(&self->outputs->locks, self->context->registry.run, folder);
    }
    free(target);
    return n_left;
}

static void clear_folders(const seine_sheet_outputs *self) {
    const seine_samples *samples = self->samples;
    seine_buffer seen = {0};
    uint64_t n_left = clear_beside(self, self->summary_path, &seen);
    n_left += clear_beside(self, self->totals_paths[0], &seen);
    n_left += clear_beside(self, self->totals_paths[1], &seen);
    for (size_t i = 0; i < samples->count; i++)
        for (size_t file = 0; file < FILES_OF_SAMPLE; file++)
            n_left += clear_beside(self, file_of(samples->items + i, file), &seen);
    seine_buffer_free(&seen);
    uint64_t n_cleared = self->outputs->locks.n_cleared;
    if (n_cleared)
        seine_say(self->context, SEINE_NOTE,
                  "removed %" PRIu64 " temporary file%s that a killed run left", n_cleared,
                  n_cleared > 1 ? "s" : "");
    if (n_left)
        seine_say(self->context, SEINE_WARNING,
                  "left %" PRIu64 " hidden .seine-* that could not be locked and removed; delete "
                  "them when no other run is writing there",
                  n_left);
}

static seine_status check_lock(const seine_sheet_outputs *self, seine_error *err) {
    const char *name = self->totals_paths[0];
    char *path = seine_resolve_output(name);
    seine_status status = path ? seine_lock_check(self->context->registry.run, path, name, err)
                               : seine_fail_errno(err, "%s", name);
    free(path);
    return status;
}

seine_status seine_all_lock_sheet(seine_sheet_outputs *self, bool clears, seine_error *err) {
    seine_context *context = self->context;
    bool root = seine_is_root(context);
    SEINE_TRY(seine_all_agree(&context->group, root ? reserve_all(self, err) : SEINE_OK, err));
    if (root && clears) clear_folders(self);
    /* With rank 0's run number, the other ranks accept its locks as their own. */
    seine_all_broadcast(&context->group, &context->registry.run, sizeof(uint64_t), 0);
    seine_error unused;
    self->sees_locks = !check_lock(self, &unused);
    return SEINE_OK;
}

seine_status seine_check_sheet_lock(const seine_sheet_outputs *self, seine_error *err) {
    return self->sees_locks ? check_lock(self, err) : SEINE_OK;
}

seine_status seine_remove_older_totals(const seine_sheet_outputs *self, seine_error *err) {
    SEINE_TRY(seine_check_sheet_lock(self, err));
    SEINE_TRY(seine_outputs_remove_older(self->outputs, self->summary_path, err));
    SEINE_TRY(seine_outputs_remove_older(self->outputs, self->totals_paths[0], err));
    return seine_outputs_remove_older(self->outputs, self->totals_paths[1], err);
}

seine_status seine_remove_older_sample(const seine_sheet_outputs *self, const seine_sample *sample,
                                       seine_error *err) {
    SEINE_TRY(seine_remove_older_totals(self, err));
    for (size_t file = 0; file < FILES_OF_SAMPLE; file++)
        SEINE_TRY(seine_outputs_remove_older(self->outputs, file_of(sample, file), err));
    return SEINE_OK;
}
