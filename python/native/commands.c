#include "python/native/commands.h"

const keyword no_options[] = {{0}}, path_options[] = {OPTION("path", path, path), {0}};

seine_status fail(call *self, seine_status status, const char *message) {
    (void)snprintf(self->err.message, sizeof self->err.message, "%s", message);
    return status;
}

/* The library would wait for stdin, but an empty list is likely a glob that matched nothing. */
seine_status require_input(call *self, const seine_inputs *inputs, const char *sheet_path) {
    return inputs->paths.count || inputs->lists.count || inputs->sequences || sheet_path
               ? SEINE_OK
               : invalid(self, "no input is given");
}

seine_table **table_unless(call *self, const char *path) { return path ? NULL : self->tables; }

seine_status require_path(call *self) {
    return self->path ? SEINE_OK : invalid(self, "no path is given");
}

const command *find_command(const char *name) {
    static const command *const tables[] = {
        contains_commands, read_commands, compare_commands, kraken_commands, index_commands,
        context_commands,  NULL};
    for (const command *const *table = tables; *table; table++)
        for (const command *one = *table; one->name; one++)
            if (!strcmp(one->name, name)) return one;
    return NULL;
}

static seine_status run_on_all_ranks(const command *which, call *self) {
    seine_context *context = self->session->context;
    SEINE_TRY(seine_context_check_same(context, which->name, strlen(which->name), "the call",
                                       &self->err));
    SEINE_TRY(seine_context_check_same(context, &self->digest, sizeof self->digest,
                                       "the call's arguments", &self->err));
    SEINE_TRY(which->run(self));
    return which->has_summary ? seine_context_summary(context, &self->summary, &self->err)
                              : SEINE_OK;
}

void run_command(const command *which, call *self) {
    self->status = which->is_local ? which->run(self) : run_on_all_ranks(which, self);
}
