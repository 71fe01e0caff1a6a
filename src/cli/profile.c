#include "src/cli/cli.h"

static const cli_option options[] = {
    {"output", 'o', "TABLE", "write the table here [stdout]"},
    {"format", 0, "tsv|kraken|cami|wide",
     "wide has a column per sample; kraken and cami need --taxonomy [tsv]"},
    {"samples", 0, "SHEET", "profile all samples of an nf-core sample sheet"},
    {"list", 'l', "FILE", "a file that lists the sample's files, one a line", .may_repeat = true},
    {"name", 0, "NAME", "the name of a single sample in the table [its first file]"},
    {"pool", 0, NULL, "take the files as one sample, even if they look like several"},
    {"min-ani", 0, "PERCENT", "leave out genomes below this ANI, from 80 to 100 [95]"},
    {"all", 0, NULL, "also list the relatives of each genome that is found"},
    CLI_SUMMARY_OPTION,
    {0}};

static seine_status run(cli *self, seine_error *err) {
    seine_profile_options profile = {.inputs = cli_inputs(self, 1),
                                     .sheet_path = cli_value(self, "samples"),
                                     .all = cli_value(self, "all") != NULL,
                                     .sample_name = cli_value(self, "name"),
                                     .pool = cli_value(self, "pool") != NULL,
                                     .taxonomy = cli_value(self, "taxonomy"),
                                     .taxids = cli_values(self, "taxids"),
                                     .table_path = cli_value(self, "output"),
                                     .summary_path = cli_value(self, "summary")};
    unsigned format = SEINE_PROFILE_TSV;
    SEINE_TRY(cli_choice(self, "format", &format, err));
    profile.format = (seine_profile_format)format;
    SEINE_TRY(cli_real(self, "min-ani", 80, 100, &profile.min_ani, err));
    SEINE_TRY(cli_require_input(self, profile.inputs.paths.count || profile.sheet_path, err));
    SEINE_TRY(cli_open_index(self, true, err));
    return seine_profile(self->index, &profile, err);
}

const cli_command cli_profile = {
    .name = "profile",
    .summary = "Tell which of an index's genomes a sample holds, and how much of each",
    .operands = "INDEX [READS ...]",
    .details = "The table has a row for each genome that is found, with its coverage, its\n"
               "abundance and its average nucleotide identity (ANI) to the reads. Files given\n"
               "together are one sample, and those that hold mates are paired.",
    .example = "seine profile refs.seine R1.fq.gz R2.fq.gz -o profile.tsv",
    .least_operands = 1,
    .most_operands = CLI_ANY_NUMBER,
    .tables = {options, cli_taxonomy_options, cli_backend_options, cli_basic_options},
    .run = run};
