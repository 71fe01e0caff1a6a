#include "src/cli/cli.h"

static seine_status run(cli *self, seine_error *err) {
    SEINE_TRY(cli_open_index(self, false, err));
    SEINE_TRY(seine_index_verify(self->index, err));
    if (self->launch.rank == 0) cli_on_message(self, SEINE_NOTE, "ok: every checksum matches");
    return SEINE_OK;
}

const cli_command cli_verify = {.name = "verify",
                                .summary = "Check every byte of an index against its checksums",
                                .operands = "INDEX",
                                .details = "The exit status is 0 only if the index is undamaged. "
                                           "This needs little memory at any size.",
                                .example = "seine verify refs.seine",
                                .least_operands = 1,
                                .most_operands = 1,
                                .tables = {cli_basic_options},
                                .run = run};
