#include "src/cli/cli.h"

static const cli_option options[] = {
    {"output", 'o', "INDEX", "the index to write; it may replace an input that has no filter"},
    {"remove", 0, "LIST", "leave out the genomes that this file names, one on each line"},
    {0}};

static seine_status run(cli *self, seine_error *err) {
    if (!cli_value(self, "output")) return seine_invalid(err, "name the merged index with -o");
    SEINE_TRY(cli_start(self, false, err));
    return seine_index_merge(self->context, self->operands, cli_value(self, "remove"),
                             cli_value(self, "output"), err);
}

const cli_command cli_merge = {
    .name = "merge",
    .summary = "Join the genomes of indexes, or remove some",
    .operands = "-o INDEX A [B ...]",
    .details = "The result serves search, pairs, cluster and profile. It has no filter, so it\n"
               "cannot screen reads. The inputs must have the same alphabet, strands, sketch\n"
               "settings and blacklist.",
    .example = "seine merge -o all.seine refs.seine more.seine",
    .least_operands = 1,
    .most_operands = CLI_ANY_NUMBER,
    .tables = {options, cli_basic_options},
    .run = run};
