#include <stdlib.h>

#include "seine_build_kraken.h"
#include "src/base/text.h"
#include "src/cli/cli.h"
#include "src/io/lines.h"

static const cli_option options[] = {
    {"output", 'o', "FOLDER", "the database to write"},
    {"list", 'l', "FILE", "a file of paths, one a line; a tab and a name may follow each",
     .may_repeat = true},
    {"skip-unmapped", 0, NULL, "skip sequences that have no taxon, instead of failing"},
    {"protein", 0, NULL, "the references are proteins"},
    {"no-masking", 0, NULL, "do not mask sequence of low complexity"},
    {"kmer-len", 'k', "K", "k-mer length [35; protein 15]"},
    {"minimizer-len", 0, "L", "minimizer length, up to 31, or 15 for protein [31; protein 12]"},
    {"minimizer-spaces", 0, "S",
     "ignore this many positions of a minimizer, up to L/4 [7; protein 0]"},
    {"load-factor", 0, "SHARE", "fill this share of the hash table, up to 0.9 [0.7]"},
    {"max-size", 0, "BYTES", "keep only as many minimizers as fit a table of this size"},
    {"read-lengths", 0, "LIST",
     "write Bracken's files for these, or none [50,75,100,150,200,250,300]"},
    CLI_SUMMARY_OPTION,
    {0}};

static seine_status parse_lengths(const char *list, seine_buffer *lengths, seine_error *err) {
    char *copy = strdup(list);
    if (!copy) return seine_no_memory(err);
    bool is_valid = true;
    for (char *rest = copy; rest && is_valid;) {
        uint64_t value = 0;
        is_valid =
            seine_parse_integer(seine_trim(strsep(&rest, ",")), &value) && value <= UINT32_MAX;
        seine_buffer_add(lengths, &(unsigned){(unsigned)value}, sizeof(unsigned));
    }
    free(copy);
    if (is_valid) return seine_buffer_check(lengths, err);
    return seine_invalid(err, "--read-lengths takes numbers such as 100,150, or none, not '%.80s'",
                         list);
}

static seine_status parse(const cli *self, seine_build_kraken_options *build, seine_buffer *lengths,
                          seine_error *err) {
    const char *list = cli_value(self, "read-lengths");
    unsigned n_spaces = 0;
    if (!build->folder) return seine_invalid(err, "name the database's folder with -o");
    SEINE_TRY(cli_whole(self, "kmer-len", 1, &build->k, err));
    SEINE_TRY(cli_whole(self, "minimizer-len", 1, &build->minimizer, err));
    SEINE_TRY(cli_whole(self, "minimizer-spaces", 0, &n_spaces, err));
    if (cli_value(self, "minimizer-spaces")) build->spaces = n_spaces ? (int)n_spaces : -1;
    SEINE_TRY(cli_real(self, "load-factor", 0.01, 0.9, &build->load_factor, err));
    SEINE_TRY(cli_size(self, "max-size", &build->max_size_bytes, err));
    build->no_distributions = list && !strcmp(list, "none");
    if (list && !build->no_distributions) SEINE_TRY(parse_lengths(list, lengths, err));
    build->read_lengths = SEINE_ITEMS(unsigned, *lengths);
    build->n_read_lengths = SEINE_COUNT(unsigned, *lengths);
    return cli_require_input(self, self->operands.count, err);
}

static seine_status run(cli *self, seine_error *err) {
    seine_build_kraken_options build = {.inputs = cli_inputs(self, 0),
                                        .folder = cli_value(self, "output"),
                                        .summary_path = cli_value(self, "summary"),
                                        .taxonomy = cli_value(self, "taxonomy"),
                                        .taxids = cli_values(self, "taxids"),
                                        .skip_unmapped = cli_value(self, "skip-unmapped") != NULL,
                                        .protein = cli_value(self, "protein") != NULL,
                                        .no_masking = cli_value(self, "no-masking") != NULL};
    seine_buffer lengths = {0};
    seine_status status = parse(self, &build, &lengths, err);
    if (!status) status = cli_start(self, true, err);
    if (!status) status = seine_build_kraken(self->context, &build, err);
    seine_buffer_free(&lengths);
    return status;
}

const cli_command cli_build_kraken = {
    .name = "build-kraken",
    .summary = "Build a database for Kraken 2, Bracken and classify",
    .operands = "-o FOLDER --taxonomy PATH [FILE|FOLDER ...]",
    .details = "A sequence's taxon comes from --taxids, or from kraken:taxid|N in its name.\n"
               "Otherwise the name of its file is looked up in --taxids or in the table of\n"
               "lineages.",
    .example = "seine build-kraken -o db --taxonomy bac120_taxonomy.tsv genomes/",
    .most_operands = CLI_ANY_NUMBER,
    .tables = {options, cli_taxonomy_options, cli_backend_options, cli_basic_options},
    .run = run};
