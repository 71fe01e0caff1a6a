/* `search` and `pairs`, which differ only in where the queries come from. */
#include "src/cli/cli.h"

static const cli_option table_options[] = {
    {"output", 'o', "FILE",
     "the table, compressed by its suffix [stdout; needed with several ranks]"},
    {"format", 0, "tsv|mash|phylip|matrix", "[tsv]"},
    {"top", 0, "N", "only each query's N nearest, best first"},
    {"min-ani", 0, "PERCENT", "only pairs at or above this ANI"},
    {"all", 0, NULL, "also pairs that are not significant, with NA where there is no signal"},
    {"exhaustive", 0, NULL, "count every pair in full; the answer is the same"},
    CLI_SUMMARY_OPTION,
    {0}};

static const cli_option query_options[] = {
    {"list", 'l', "FILE", "a file with a query's path on each line", .may_repeat = true},
    {"per-record", 0, NULL, "each record of a sequence file is a query"},
    {0}};

static seine_status read_options(const cli *self, seine_compare_options *compare,
                                 seine_error *err) {
    unsigned format = SEINE_TSV;
    SEINE_TRY(cli_choice(self, "format", &format, err));
    *compare = (seine_compare_options){.all = cli_value(self, "all") != NULL,
                                       .exhaustive = cli_value(self, "exhaustive") != NULL,
                                       .format = (seine_format)format,
                                       .output_path = cli_value(self, "output"),
                                       .summary_path = cli_value(self, "summary")};
    SEINE_TRY(cli_real(self, "min-ani", 0, 100, &compare->min_ani, err));
    if (compare->min_ani > 0 && compare->min_ani <= 1)
        return seine_invalid(err, "--min-ani is in percent: did you mean %g?",
                             100 * compare->min_ani);
    return cli_count(self, "top", &compare->top, err);
}

static seine_status run_search(cli *self, seine_error *err) {
    seine_compare_options compare;
    seine_inputs queries = cli_inputs(self, 1);
    SEINE_TRY(read_options(self, &compare, err));
    SEINE_TRY(cli_require_input(self, queries.paths.count, err));
    SEINE_TRY(cli_open_index(self, true, err));
    return seine_search(self->index, &queries, cli_value(self, "per-record") != NULL, &compare,
                        err);
}

static seine_status run_pairs(cli *self, seine_error *err) {
    seine_compare_options compare;
    SEINE_TRY(read_options(self, &compare, err));
    SEINE_TRY(cli_open_index(self, true, err));
    return seine_pairs(self->index, &compare, err);
}

const cli_command cli_search = {
    "search",
    "Find the genomes of an index that are like some others",
    "INDEX QUERY ...",
    "A query is a sequence file, a folder of them, or another index.",
    "seine search refs.seine new_isolate.fa.gz --top 5",
    1,
    CLI_ANY_NUMBER,
    {table_options, query_options, cli_backend_options, cli_basic_options},
    run_search};

const cli_command cli_pairs = {
    "pairs",
    "Compare the genomes of an index with each other",
    "INDEX",
    "Each pair is written once; with --top, each genome gets its own nearest.",
    "mpirun -n 8 seine pairs refs.seine --min-ani 95 -o edges.tsv",
    1,
    1,
    {table_options, cli_backend_options, cli_basic_options},
    run_pairs};
