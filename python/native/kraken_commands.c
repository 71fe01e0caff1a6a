/* Building, opening and inspecting a Kraken 2 database, and `classify`. */
#include "python/native/commands.h"

static const keyword build_kraken_options[] = {
    INPUTS("references", build_kraken.inputs),
    OPTION("output", path, build_kraken.folder),
    OPTION("skip_unmapped", flag, build_kraken.skip_unmapped),
    OPTION("protein", flag, build_kraken.protein),
    OPTION("no_masking", flag, build_kraken.no_masking),
    OPTION("kmer_len", count, build_kraken.k),
    OPTION("minimizer_len", count, build_kraken.minimizer),
    OPTION("minimizer_spaces", limit, build_kraken.spaces),
    OPTION("load_factor", threshold, build_kraken.load_factor),
    OPTION("max_size", size, build_kraken.max_size_bytes),
    OPTION("read_lengths", numbers, read_lengths),
    OPTION("summary", path, build_kraken.summary_path),
    TAXONOMY(build_kraken),
    {0}};

static seine_status build_kraken(call *self) {
    seine_build_kraken_options *options = &self->build_kraken;
    SEINE_TRY(require_input(self, &options->inputs, NULL));
    options->read_lengths = self->read_lengths.items;
    options->n_read_lengths = self->read_lengths.count;
    options->no_distributions = self->read_lengths.items && !self->read_lengths.count;
    return seine_build_kraken(self->session->context, options, &self->err);
}

static seine_status find_database(call *self) {
    return seine_kraken_find(self->path, &self->text, &self->err);
}

static seine_status open_database(call *self) {
    SEINE_TRY(require_path(self));
    return seine_kraken_open(self->session->context, self->path, &self->session->database,
                             &self->err);
}

static seine_status load_database(call *self) {
    return seine_kraken_load(self->session->database, &self->err);
}

static seine_status describe_database(call *self) {
    return seine_kraken_describe_json(self->session->database, &self->text, &self->err);
}

static const keyword taxa_options[] = {OPTION("output", path, inspect.output_path),
                                       OPTION("use_mpa_style", flag, inspect.mpa_style),
                                       OPTION("report_zero_counts", flag, inspect.zero_counts),
                                       {0}};

static seine_status taxa(call *self) {
    self->inspect.table = table_unless(self, self->inspect.output_path);
    return seine_kraken_inspect(self->session->database, &self->inspect, &self->err);
}

static const keyword classify_options[] = {
    OPTION("reads", paths, classify.inputs.paths),
    OPTION("sequences", sequences, classify.inputs.sequences),
    OPTION("mates", sequences, classify.mates),
    OPTION("paired", flag, classify.paired),
    OPTION("output", path, classify.output_path),
    OPTION("use_names", flag, classify.use_names),
    OPTION("report", path, classify.report_path),
    OPTION("use_mpa_style", flag, classify.mpa_style),
    OPTION("report_zero_counts", flag, classify.zero_counts),
    OPTION("report_minimizer_data", flag, classify.minimizer_data),
    OPTION("classified_out", path, classify.classified_path),
    OPTION("unclassified_out", path, classify.unclassified_path),
    OPTION("confidence", real, classify.confidence),
    OPTION("minimum_hit_groups", minimum, classify.min_hit_groups),
    OPTION("minimum_base_quality", number, classify.min_base_quality),
    OPTION("quick", flag, classify.quick),
    OPTION("abundance", path, classify.abundance_path),
    OPTION("wants_abundances", flag, wants_abundances),
    OPTION("abundance_report", path, classify.abundance_report_path),
    OPTION("level", text, classify.level),
    OPTION("min_reads", minimum, classify.min_reads),
    OPTION("read_length", count, classify.read_length),
    OPTION("extract", taxids, classify.extract),
    OPTION("extract_except", taxids, extract_except),
    OPTION("samples", path, classify.sheet_path),
    OPTION("suffix", text, classify.sheet_suffix),
    OPTION("resume", flag, classify.resume),
    OPTION("no_read_lines", flag, classify.no_read_lines),
    OPTION("interleaved", flag, classify.interleaved),
    OPTION("single", flag, classify.single),
    OPTION("pool", flag, classify.pool),
    OPTION("no_name_check", flag, classify.no_name_check),
    OPTION("summary", path, classify.summary_path),
    {0}};

static seine_status classify(call *self) {
    seine_classify_options *options = &self->classify;
    SEINE_TRY(require_input(self, &options->inputs, options->sheet_path));
    if (options->extract.count && self->extract_except.count)
        return invalid(self, "give extract or extract_except, not both");
    options->extract_except = self->extract_except.count;
    if (options->extract_except) options->extract = self->extract_except;
    if (!options->sheet_path && !options->no_read_lines)
        options->read_table = table_unless(self, options->output_path);
    options->report_table = self->tables + 1;
    if (self->wants_abundances) options->abundance_table = self->tables + 2;
    return seine_classify(self->session->database, options, &self->err);
}

const command kraken_commands[] = {
    {"build_kraken", NEEDS_CONTEXT, build_kraken_options, build_kraken, .has_summary = true},
    {"find_database", NEEDS_NOTHING, path_options, find_database, .is_local = true},
    {"open_database", NEEDS_CONTEXT, path_options, open_database},
    {"load_database", NEEDS_DATABASE, no_options, load_database},
    {"describe_database", NEEDS_DATABASE, no_options, describe_database, .is_local = true},
    {"taxa", NEEDS_DATABASE, taxa_options, taxa},
    {"classify", NEEDS_DATABASE, classify_options, classify, .has_summary = true},
    {0}};
