#include "src/cli/cli.h"

static const cli_option options[] = {
    {"output", 'o', "TABLE", "write the table here; several ranks need a file [stdout]"},
    {"bed", 0, "FILE", "also write the parts of each read that matching k-mers cover"},
    {"with-file", 0, NULL, "add a column that names each read's file"},
    {"list", 'l', "FILE", "a file that lists the files of reads, one a line", .may_repeat = true},
    CLI_SUMMARY_OPTION,
    {0}};

static seine_status run(cli *self, seine_error *err) {
    seine_query_options query = {.inputs = cli_inputs(self, 1),
                                 .table_path = cli_value(self, "output"),
                                 .bed_path = cli_value(self, "bed"),
                                 .summary_path = cli_value(self, "summary"),
                                 .with_file = cli_value(self, "with-file") != NULL};
    SEINE_TRY(cli_require_input(self, query.inputs.paths.count, err));
    SEINE_TRY(cli_open_index(self, true, err));
    return seine_query(self->index, &query, err);
}

const cli_command cli_query = {
    .name = "query",
    .summary = "Count each read's k-mers that are in an index",
    .operands = "INDEX [READS ...]",
    .details = "The table has a row for each read, in input order: its name, its length, its\n"
               "number of k-mers, and how many of those are in the index.",
    .example = "seine query refs.seine reads.fq.gz -o hits.tsv",
    .least_operands = 1,
    .most_operands = CLI_ANY_NUMBER,
    .tables = {options, cli_backend_options, cli_basic_options},
    .run = run};
