#include "src/cli/cli.h"

static const cli_option options[] = {{"output", 'o', "INDEX", "the index to write"}, {0}};

static seine_status run(cli *self, seine_error *err) {
    if (!cli_value(self, "output")) return seine_invalid(err, "name the merged index with -o");
    SEINE_TRY(cli_start(self, false, err));
    return seine_index_merge(self->context, self->operands, cli_value(self, "output"), err);
}

const cli_command cli_merge = {"merge",
                               "Join the sketches of several indexes",
                               "-o INDEX A B ...",
                               "The result has no filter. The parts must have been sketched alike.",
                               "seine merge -o all.seine refs.seine more.seine",
                               1,
                               CLI_ANY_NUMBER,
                               {options, cli_basic_options},
                               run};
