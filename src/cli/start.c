/* Starting the context that the options describe, once all ranks' command lines are usable. */
#include <limits.h>
#include <stdlib.h>

#include "src/base/text.h"
#include "src/cli/cli.h"

static seine_status read_threads(const cli *self, unsigned *threads, seine_error *err) {
    const char *text = cli_value(self, "threads"), *variable = self->command->threads_variable;
    if (text) return cli_whole(self, "threads", 0, threads, err);
    uint64_t number;
    if (!variable || !(text = getenv(variable)) || !*text) return SEINE_OK;
    if (!seine_parse_integer(text, &number) || number > UINT_MAX)
        return seine_invalid(err, "%s is '%s', but must be a number of threads", variable, text);
    *threads = (unsigned)number;
    return SEINE_OK;
}

static seine_status read_context_options(cli *self, bool wants_backend, seine_error *err) {
    seine_context_options *options = &self->context_options;
    unsigned backend = wants_backend ? SEINE_BACKEND_AUTO : SEINE_BACKEND_CPU,
             placement = SEINE_PLACE_AUTO;
    SEINE_TRY(cli_choice(self, "backend", &backend, err));
    SEINE_TRY(cli_choice(self, "placement", &placement, err));
    bool shows_progress = self->launch.rank == 0 && !cli_value(self, "quiet") && cli_has_terminal();
    *options = (seine_context_options){.backend = (seine_backend_choice)backend,
                                       .placement = (seine_placement)placement,
                                       .scratch_folder = cli_value(self, "scratch"),
                                       .bind_threads = true,
                                       .on_message = cli_on_message,
                                       .on_progress = shows_progress ? cli_on_progress : NULL,
                                       .user = self};
    SEINE_TRY(read_threads(self, &options->threads, err));
    SEINE_TRY(cli_size(self, "memory", &options->memory_bytes, err));
    return cli_size(self, "device-memory", &options->device_memory_bytes, err);
}

static seine_status check_same_command(cli *self, seine_error *err) {
    seine_buffer words = {0};
    seine_buffer_add_string(&words, self->command->name);
    for (unsigned i = 0; i < self->n_options; i++) {
        seine_paths values = cli_values(self, self->options[i]->name);
        for (size_t j = 0; j < values.count && !self->options[i]->per_host; j++)
            seine_buffer_printf(&words, "--%s=%s\n", self->options[i]->name, values.items[j]);
    }
    seine_status status = seine_context_check_same(self->context, words.data, words.size,
                                                   "the command's options", err);
    words.size = 0;
    for (size_t i = 0; i < self->operands.count; i++)
        seine_buffer_add_string(&words, self->operands.items[i]);
    if (!status)
        status =
            seine_context_check_same(self->context, words.data, words.size, "the input list", err);
    seine_buffer_free(&words);
    return status;
}

seine_status cli_start(cli *self, bool wants_backend, seine_error *err) {
    SEINE_TRY(read_context_options(self, wants_backend, err));
    self->ranks_agreed = true;
    SEINE_TRY(seine_launch_check(&self->launch, err));
    if (seine_launch_first_with(&self->launch, false) < self->launch.size) return SEINE_STOPPED;
    SEINE_TRY(seine_launch_context(&self->launch, self->launch.size, &self->context_options,
                                   &self->context, err));
    cli_set_signal_context(self->context);
    return check_same_command(self, err);
}

seine_status cli_open_index(cli *self, bool wants_backend, seine_error *err) {
    SEINE_TRY(cli_start(self, wants_backend, err));
    return seine_index_open(self->context, self->operands.items[0], &self->index, err);
}
