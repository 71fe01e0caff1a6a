#include "src/cli/cli.h"

static const cli_option options[] = {
    {"output", 'o', "INDEX", "the index to write"},
    {"list", 'l', "FILE", "a file of paths, one a line; a tab and a name may follow each",
     .may_repeat = true},
    {"exclude", 0, "FILE", "keep this file's k-mers out of the filter", .may_repeat = true},
    {"blacklist", 0, "FILE", "keep this file's k-mers out of the sketches and markers",
     .may_repeat = true},
    {"skip-empty", 0, NULL, "skip references that have no k-mers, instead of failing"},
    {"short-names", 0, NULL, "name each genome as its file, without folder and suffix"},
    {"dry-run", 0, NULL, "only estimate the memory, and show how it would be used"},
    CLI_SUMMARY_OPTION,
    {0}};

static seine_status run(cli *self, seine_error *err) {
    seine_params params;
    seine_build_options build = {.inputs = cli_inputs(self, 0),
                                 .exclude = cli_values(self, "exclude"),
                                 .blacklist = cli_values(self, "blacklist"),
                                 .skip_empty = cli_value(self, "skip-empty") != NULL,
                                 .index_path = cli_value(self, "output"),
                                 .summary_path = cli_value(self, "summary"),
                                 .short_names = cli_value(self, "short-names") != NULL};
    bool dry_run = cli_value(self, "dry-run") != NULL;
    if (!build.index_path && !dry_run) return seine_invalid(err, "name the index with -o");
    SEINE_TRY(cli_parameters(self, &params, err));
    SEINE_TRY(cli_require_input(self, self->operands.count, err));
    SEINE_TRY(cli_start(self, true, err));
    if (!dry_run) return seine_index_build(self->context, &params, &build, NULL, err);
    char *plan;
    SEINE_TRY(seine_index_plan(self->context, &params, &build, &plan, err));
    if (self->launch.rank == 0) (void)fputs(plan, stdout);
    seine_free(plan);
    return SEINE_OK;
}

const cli_command cli_build = {
    .name = "build",
    .summary = "Build an index of reference genomes",
    .operands = "-o INDEX [FILE|FOLDER ...]",
    .details = "Each file is one genome, named by its path. It may be FASTA or FASTQ, plain or\n"
               "compressed, and - is stdin. The index has three parts:\n"
               "  filter    all k-mers of the genomes, for filter and query\n"
               "  sketches  a small summary of each genome's k-mers, for search and pairs\n"
               "  markers   sampled 31-mers (not marker genes), for ANI and for profile",
    .example = "seine build -o refs.seine genomes/",
    .most_operands = CLI_ANY_NUMBER,
    .tables = {options, cli_parameter_options, cli_backend_options, cli_basic_options},
    .run = run};
