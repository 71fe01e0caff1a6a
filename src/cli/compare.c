/* The commands that compare genomes: `search`, `pairs` and `cluster`. */
#include "src/cli/cli.h"

static const cli_option table_options[] = {
    {"output", 'o', "FILE", "write the table here; several ranks need a file [stdout]"},
    {"format", 0, "tsv|mash|phylip|matrix",
     "a table of pairs, Mash's, a distance matrix or an ANI matrix [tsv]"},
    {"top", 0, "N", "write only each query's N nearest genomes, the best first"},
    {"min-ani", 0, "PERCENT", "write only pairs with at least this ANI"},
    {"min-aligned", 0, "PERCENT", "this much of both genomes must align [10 of either genome]"},
    {"min-aligned-shorter", 0, "PERCENT", "this much of the shorter genome must align"},
    {"no-refine", 0, NULL, "take ANI from sketches alone: faster, but low for incomplete genomes"},
    {"all", 0, NULL, "write unrelated pairs too, with NA where there is no ANI"},
    {"exhaustive", 0, NULL, "take no short cuts: pairs --top then aligns every related pair"},
    CLI_SUMMARY_OPTION,
    {0}};

static const cli_option query_options[] = {
    {"list", 'l', "FILE", "a file that lists the queries' files, one a line", .may_repeat = true},
    {"short-names", 0, NULL, "name each query as its file, without folder and suffix"},
    {"per-record", 0, NULL, "take each record of a sequence file as a query"},
    {0}};

static seine_status read_options(const cli *self, seine_compare_options *compare,
                                 seine_error *err) {
    unsigned format = SEINE_TSV;
    SEINE_TRY(cli_choice(self, "format", &format, err));
    *compare = (seine_compare_options){.all = cli_value(self, "all") != NULL,
                                       .exhaustive = cli_value(self, "exhaustive") != NULL,
                                       .no_refine = cli_value(self, "no-refine") != NULL,
                                       .format = (seine_format)format,
                                       .output_path = cli_value(self, "output"),
                                       .summary_path = cli_value(self, "summary")};
    SEINE_TRY(cli_real(self, "min-ani", 0, 100, &compare->min_ani, err));
    SEINE_TRY(cli_threshold(self, "min-aligned", 100, &compare->min_aligned, err));
    SEINE_TRY(cli_threshold(self, "min-aligned-shorter", 100, &compare->min_aligned_shorter, err));
    return cli_whole(self, "top", 1, &compare->top, err);
}

static seine_status run_search(cli *self, seine_error *err) {
    seine_compare_options compare;
    seine_inputs queries = cli_inputs(self, 1);
    SEINE_TRY(read_options(self, &compare, err));
    compare.taxonomy = cli_value(self, "taxonomy");
    compare.taxids = cli_values(self, "taxids");
    compare.short_names = cli_value(self, "short-names") != NULL;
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

static const cli_option cluster_options[] = {
    {"output", 'o', "FILE", "write the table here; several ranks need a file [stdout]"},
    {"min-ani", 0, "PERCENT", "a genome needs this ANI to join a representative [95]"},
    {"min-aligned", 0, "PERCENT",
     "this much of both must align [15, and 30 of the shorter genome]"},
    {"min-aligned-shorter", 0, "PERCENT",
     "this much of the shorter must align; 85 is usual for viruses"},
    {"priority", 0, "TABLE",
     "choose by this CheckM, CheckM2, GTDB or score table [length and N50]"},
    {"min-completeness", 0, "PERCENT", "leave out genomes that --priority says are less complete"},
    {"max-contamination", 0, "PERCENT",
     "leave out genomes that --priority says are more contaminated"},
    CLI_SUMMARY_OPTION,
    {0}};

static seine_status run_cluster(cli *self, seine_error *err) {
    seine_cluster_options cluster = {.priority_path = cli_value(self, "priority"),
                                     .output_path = cli_value(self, "output"),
                                     .summary_path = cli_value(self, "summary")};
    SEINE_TRY(cli_threshold(self, "min-ani", 100, &cluster.min_ani, err));
    SEINE_TRY(cli_threshold(self, "min-aligned", 100, &cluster.min_aligned, err));
    SEINE_TRY(cli_threshold(self, "min-aligned-shorter", 100, &cluster.min_aligned_shorter, err));
    SEINE_TRY(cli_real(self, "min-completeness", 0, 100, &cluster.min_completeness, err));
    SEINE_TRY(cli_threshold(self, "max-contamination", 100, &cluster.max_contamination, err));
    SEINE_TRY(cli_open_index(self, true, err));
    return seine_cluster(self->index, &cluster, err);
}

const cli_command cli_search = {
    .name = "search",
    .summary = "Find the relatives of your genomes in an index, with their ANI",
    .operands = "INDEX QUERY ...",
    .details = "A query is a genome's file, a folder of such files, or another index. The table\n"
               "gives each related pair's average nucleotide identity (ANI), and how much of\n"
               "each genome aligns.",
    .example = "seine search refs.seine new_isolate.fa.gz --top 5",
    .least_operands = 1,
    .most_operands = CLI_ANY_NUMBER,
    .tables = {table_options, query_options, cli_taxonomy_options, cli_backend_options,
               cli_basic_options},
    .run = run_search};

const cli_command cli_pairs = {
    .name = "pairs",
    .summary = "Compare the genomes of an index with each other",
    .operands = "INDEX",
    .details = "The table gives each related pair's average nucleotide identity (ANI), and how\n"
               "much of each genome aligns. Each pair is written once, but with --top each\n"
               "genome gets rows of its own.",
    .example = "seine pairs refs.seine --min-ani 95 -o pairs.tsv",
    .least_operands = 1,
    .most_operands = 1,
    .tables = {table_options, cli_backend_options, cli_basic_options},
    .run = run_pairs};

const cli_command cli_cluster = {
    .name = "cluster",
    .summary = "Group genomes into species or strains, and choose a representative of each",
    .operands = "INDEX",
    .details = "Genomes are taken in order of quality. Each joins the nearest representative\n"
               "with which it meets the thresholds, or else becomes a representative. ANI is\n"
               "average nucleotide identity.",
    .example = "seine cluster genomes.seine --min-ani 95 -o species.tsv",
    .least_operands = 1,
    .most_operands = 1,
    .tables = {cluster_options, cli_backend_options, cli_basic_options},
    .run = run_cluster};
