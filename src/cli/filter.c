#include <stdlib.h>

#include "src/cli/cli.h"

static const cli_option options[] = {
    {"deplete", 'd', NULL, "remove the reads that match, instead of keeping them"},
    {"output", 'o', "FILE", "write the kept reads here [stdout]"},
    {"output2", 'O', "FILE", "write their second mates here [interleaved with the first]"},
    {"rest", 0, "FILE", "write the reads that were not kept here"},
    {"rest2", 0, "FILE", "write their second mates here [interleaved with the first]"},
    {"also", 0, "INDEX", "screen against this index too, in the same pass", .may_repeat = true},
    {"bins", 0, "FOLDER", "sort all reads into files, by the index that they match"},
    {"interleaved", 0, NULL, "mates follow each other in one file"},
    {"single", 0, NULL, "judge each read alone, even if the file looks interleaved"},
    {"keep-short", 0, NULL, "keep reads that have no k-mer and so cannot be screened"},
    {"samples", 0, "SHEET", "screen an nf-core sample sheet; -o and --rest then name folders"},
    {"pool", 0, NULL, "take a folder as one sample, even if it looks like several"},
    {"suffix", 0, "SUFFIX", "file ending for --samples and --bins [.fastq.gz, .fasta.gz or .bam]"},
    {"resume", 0, NULL, "skip the samples that an earlier, equal run has finished"},
    {"abs-threshold", 'a', "N", "replace the default rule: a match needs N k-mers [8 with -r]"},
    {"rel-threshold", 'r', "SHARE",
     "likewise: a match needs this share of its k-mers [0.005 with -a]"},
    {"count-low-complexity", 0, NULL, "let k-mers of simple repeats count as much as any other"},
    {"rename", 'R', NULL, "replace each header with the read's or pair's number in the input"},
    {"no-name-check", 0, NULL, "do not check that mates' names agree"},
    {"no-early-exit", 0, NULL, "look up every k-mer, which changes only the speed"},
    CLI_SUMMARY_OPTION,
    {0}};

static seine_status screen_with_all(cli *self, seine_screen_options *screen, seine_error *err) {
    seine_paths paths = cli_values(self, "also");
    seine_index **also = (seine_index **)calloc(paths.count + 1, sizeof(seine_index *));
    if (!also) return seine_no_memory(err);
    seine_status status = SEINE_OK;
    for (size_t i = 0; !status && i < paths.count; i++)
        status = seine_index_open(self->context, paths.items[i], also + i, err);
    screen->also = also;
    screen->n_also = paths.count;
    if (!status) status = seine_screen(self->index, screen, err);
    for (size_t i = 0; i < paths.count; i++)
        seine_index_close(also[i]);
    free((void *)also);
    return status;
}

static seine_status run(cli *self, seine_error *err) {
    seine_screen_options screen = {.interleaved = cli_value(self, "interleaved") != NULL,
                                   .sheet_path = cli_value(self, "samples"),
                                   .sheet_suffix = cli_value(self, "suffix"),
                                   .out = {cli_value(self, "output"), cli_value(self, "output2")},
                                   .rest = {cli_value(self, "rest"), cli_value(self, "rest2")},
                                   .summary_path = cli_value(self, "summary"),
                                   .deplete = cli_value(self, "deplete") != NULL,
                                   .count_low_complexity =
                                       cli_value(self, "count-low-complexity") != NULL,
                                   .no_early_exit = cli_value(self, "no-early-exit") != NULL,
                                   .no_name_check = cli_value(self, "no-name-check") != NULL,
                                   .rename = cli_value(self, "rename") != NULL,
                                   .resume = cli_value(self, "resume") != NULL,
                                   .keep_short = cli_value(self, "keep-short") != NULL,
                                   .single = cli_value(self, "single") != NULL,
                                   .pool = cli_value(self, "pool") != NULL,
                                   .bins_folder = cli_value(self, "bins")};
    for (size_t i = 1; i < self->operands.count; i++)
        screen.reads[i - 1] = self->operands.items[i];
    /* Deacon's way to say that stdin is interleaved. */
    if (screen.reads[1] && !strcmp(screen.reads[0], "-") && !strcmp(screen.reads[1], "-")) {
        screen.reads[1] = NULL;
        screen.interleaved = true;
    }
    SEINE_TRY(cli_whole(self, "abs-threshold", 1, &screen.min_hits, err));
    SEINE_TRY(cli_threshold(self, "rel-threshold", 1, &screen.min_fraction, err));
    SEINE_TRY(cli_require_input(self, screen.reads[0] || screen.sheet_path, err));
    SEINE_TRY(cli_open_index(self, true, err));
    return screen_with_all(self, &screen, err);
}

const cli_command cli_filter = {
    .name = "filter",
    .summary = "Keep or remove the reads that match an index",
    .operands = "INDEX [R1 [R2] | FOLDER]",
    .details = "A read matches if it shares more k-mers with the index than chance would\n"
               "explain. The mates of a pair are kept or removed together. Reads are written\n"
               "unchanged and in input order, and a file whose name ends in .gz, .zst or .xz is\n"
               "compressed.",
    .example = "seine filter -d human.seine R1.fq.gz R2.fq.gz -o clean_R1.fq.gz -O clean_R2.fq.gz",
    .least_operands = 1,
    .most_operands = 3,
    .tables = {options, cli_backend_options, cli_basic_options},
    .run = run};
