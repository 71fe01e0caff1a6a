#include "src/base/text.h"
#include "src/cli/cli.h"

static const cli_option kraken_options[] = {
    {"db", 0, "FOLDER", "the database, also sought in $KRAKEN2_DB_PATH [$KRAKEN2_DEFAULT_DB]"},
    {"paired", 0, NULL, "the files come in pairs: R1, R2, R1, R2 and so on"},
    {"output", 'o', "FILE", "write a line for each read or pair here; - writes none [stdout]"},
    {"use-names", 0, NULL, "give the taxon's name in those lines, beside its taxid"},
    {"report", 0, "FILE", "write the number of reads of each taxon here"},
    {"use-mpa-style", 0, NULL, "write the report as lineages and counts"},
    {"report-zero-counts", 0, NULL, "also report the taxa that have no reads"},
    {"report-minimizer-data", 0, NULL,
     "also report the minimizers that were hit, and the distinct ones"},
    {"classified-out", 0, "FILE",
     "write the classified reads here; for pairs, # becomes _1 and _2"},
    {"unclassified-out", 0, "FILE", "write the other reads here, in the same way"},
    {"confidence", 0, "SHARE", "share of a read's k-mers that must support its taxon, 0 to 1 [0]"},
    {"minimum-hit-groups", 0, "N",
     "separate minimizer hits that a read needs to be classified [2]"},
    {"minimum-base-quality", 0, "Q", "take a base of lower quality as ambiguous [0]"},
    {"quick", 0, NULL, "classify a read by its first hits alone"},
    {"memory-mapping", 0, NULL, "has no effect; see --placement"},
    {"gzip-compressed", 0, NULL, "has no effect: each file's compression is recognised"},
    {"bzip2-compressed", 0, NULL, "has no effect"},
    {"only-classified-output", 0, NULL, "has no effect, as in kraken2"},
    {"version", 0, NULL, "show seine's version"},
    {0}};

static const cli_option options[] = {
    {"abundance", 0, "TABLE", "write the reads of each species here, estimated as by Bracken"},
    {"abundance-report", 0, "FILE", "write those estimates here in the format of --report"},
    {"level", 0, "RANK", "estimate abundances at this level: D, K, P, C, O, F, G, S, S1... [S]"},
    {"min-reads", 0, "N", "give no abundance to a taxon with fewer reads [10]"},
    {"read-length", 0, "N", "use the database's Bracken file for this length [the reads' mean]"},
    {"extract", 0, "TAXID,...", "write only the reads of these clades to --classified-out"},
    {"extract-except", 0, "TAXID,...",
     "write all other reads to it, including the unclassified ones"},
    {"samples", 0, "SHEET", "classify all samples of an nf-core sample sheet"},
    {"suffix", 0, "SUFFIX", "file ending for reads, with --samples [.fastq.gz or .fasta.gz]"},
    {"resume", 0, NULL, "skip the samples that an earlier, equal run has finished"},
    {"no-read-lines", 0, NULL, "write no line for each read; this also works with --samples"},
    {"interleaved", 0, NULL, "mates follow each other in one file"},
    {"single", 0, NULL, "do not look for mates in a sheet's files, a folder or BAM"},
    {"pool", 0, NULL, "take the files as one sample, even if they look like several"},
    {"no-name-check", 0, NULL, "do not check that mates' names agree"},
    CLI_SUMMARY_OPTION,
    {0}};

/* Kraken takes an empty value as none, and scripts pass it variables that are unset. */
static const char *path_of(const cli *self, const char *name) {
    const char *path = cli_value(self, name);
    return path && *path ? path : NULL;
}

static seine_status add_taxids(const char *option, const char *text, seine_buffer *taxids,
                               seine_error *err) {
    size_t size_before = taxids->size;
    for (const char *at = text; *(at += strspn(at, ", \t\r\n"));) {
        char word[32];
        size_t size = strcspn(at, ", \t\r\n");
        uint64_t taxid;
        (void)snprintf(word, sizeof word, "%.*s", (int)size, at);
        if (size >= sizeof word || !seine_parse_integer(word, &taxid))
            return seine_invalid(err, "--%s has '%s', but takes taxids, such as 562,1280", option,
                                 word);
        seine_buffer_add(taxids, &taxid, sizeof taxid);
        at += size;
    }
    SEINE_TRY(seine_buffer_check(taxids, err));
    return taxids->size > size_before ? SEINE_OK
                                      : seine_invalid(err, "--%s names no taxid", option);
}

static seine_status read_taxids(const cli *self, seine_classify_options *classify,
                                seine_buffer *taxids, seine_error *err) {
    classify->extract_except = cli_value(self, "extract-except") != NULL;
    if (classify->extract_except && cli_value(self, "extract"))
        return seine_invalid(err, "give --extract or --extract-except, not both");
    const char *option = classify->extract_except ? "extract-except" : "extract";
    seine_paths lists = cli_values(self, option);
    for (size_t i = 0; i < lists.count; i++)
        SEINE_TRY(add_taxids(option, lists.items[i], taxids, err));
    classify->extract = (seine_taxids){.items = SEINE_ITEMS(uint64_t, *taxids),
                                       .count = SEINE_COUNT(uint64_t, *taxids)};
    return SEINE_OK;
}

/* A minimum of 0 means the same as 1, but the library would take it for its default. */
static seine_status read_minimum(const cli *self, const char *name, unsigned *value,
                                 seine_error *err) {
    SEINE_TRY(cli_whole(self, name, 0, value, err));
    if (cli_value(self, name) && !*value) *value = 1;
    return SEINE_OK;
}

static seine_status read_options(const cli *self, seine_classify_options *classify,
                                 seine_error *err) {
    const char *output = path_of(self, "output");
    bool is_silent = output && !strcmp(output, "-");
    *classify =
        (seine_classify_options){.inputs = cli_inputs(self, 0),
                                 .sheet_path = cli_value(self, "samples"),
                                 .paired = cli_value(self, "paired") != NULL,
                                 .interleaved = cli_value(self, "interleaved") != NULL,
                                 .single = cli_value(self, "single") != NULL,
                                 .pool = cli_value(self, "pool") != NULL,
                                 .no_name_check = cli_value(self, "no-name-check") != NULL,
                                 .quick = cli_value(self, "quick") != NULL,
                                 .output_path = is_silent ? NULL : output,
                                 .no_read_lines = is_silent || cli_value(self, "no-read-lines"),
                                 .use_names = cli_value(self, "use-names") != NULL,
                                 .classified_path = path_of(self, "classified-out"),
                                 .unclassified_path = path_of(self, "unclassified-out"),
                                 .sheet_suffix = cli_value(self, "suffix"),
                                 .report_path = path_of(self, "report"),
                                 .mpa_style = cli_value(self, "use-mpa-style") != NULL,
                                 .zero_counts = cli_value(self, "report-zero-counts") != NULL,
                                 .minimizer_data = cli_value(self, "report-minimizer-data") != NULL,
                                 .abundance_path = cli_value(self, "abundance"),
                                 .abundance_report_path = cli_value(self, "abundance-report"),
                                 .level = cli_value(self, "level"),
                                 .summary_path = cli_value(self, "summary"),
                                 .resume = cli_value(self, "resume") != NULL};
    SEINE_TRY(cli_real(self, "confidence", 0, 1, &classify->confidence, err));
    SEINE_TRY(read_minimum(self, "minimum-hit-groups", &classify->min_hit_groups, err));
    SEINE_TRY(cli_whole(self, "minimum-base-quality", 0, &classify->min_base_quality, err));
    SEINE_TRY(read_minimum(self, "min-reads", &classify->min_reads, err));
    SEINE_TRY(cli_whole(self, "read-length", 1, &classify->read_length, err));
    return cli_require_input(self, self->operands.count || classify->sheet_path, err);
}

static seine_status run(cli *self, seine_error *err) {
    if (cli_value(self, "version")) {
        if (self->launch.rank == 0) cli_print_version();
        return SEINE_OK;
    }
    seine_classify_options classify;
    seine_buffer taxids = {0};
    char *folder = NULL;
    seine_status status = read_options(self, &classify, err);
    if (!status) status = read_taxids(self, &classify, &taxids, err);
    if (!status) status = seine_kraken_find(cli_value(self, "db"), &folder, err);
    if (!status) status = cli_start(self, true, err);
    if (!status) status = seine_kraken_open(self->context, folder, &self->database, err);
    if (!status) status = seine_classify(self->database, &classify, err);
    seine_free(folder);
    seine_buffer_free(&taxids);
    return status;
}

const cli_command cli_classify = {
    .name = "classify",
    .summary = "Assign reads to taxa with a Kraken 2 database, and count them",
    .operands = "--db DATABASE [READS ... | FOLDER]",
    .details = "It takes the command lines of kraken2, and writes the same outputs. Several\n"
               "files are one sample. With --samples, each sample gets its own files: -o,\n"
               "--classified-out, --unclassified-out and --abundance-report then name folders,\n"
               "and --report and --abundance name tables that have a column for each sample.",
    .example = "seine classify --db standard/ --paired R1.fq.gz R2.fq.gz --report report.txt -o -",
    .most_operands = CLI_ANY_NUMBER,
    .tables = {kraken_options, options, cli_backend_options, cli_basic_options},
    .run = run,
    .parses_as_perl = true,
    .threads_variable = "KRAKEN2_NUM_THREADS"};
