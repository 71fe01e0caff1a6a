#include "src/classify/classify_paths.h"

#include "src/io/suffixes.h"
#include "src/samples/sample_paths.h"

static const char *sheet_folder(const seine_classify_options *options) {
    return options->output_path ? options->output_path : ".";
}

static const char *in_folder(seine_classification *run, const char *folder,
                             const seine_sample *sample, const char *ending) {
    return folder ? seine_samples_keep(&run->samples, "%s/%s.%s", folder, sample->name, ending)
                  : NULL;
}

static void name_for_sheet(seine_classification *run, seine_sample *sample) {
    const seine_classify_options *options = &run->options;
    const char *folder = sheet_folder(options), **paths = sample->paths;
    const char *suffix = options->sheet_suffix;
    if (!suffix)
        suffix = seine_suffix_of_format(sample->format == SEINE_BAM_READS ? SEINE_FASTQ_READS
                                                                          : sample->format);
    if (!options->no_read_lines)
        paths[SEINE_LINES_SLOT] = in_folder(run, folder, sample, "kraken.txt");
    seine_name_reads_outputs(&run->samples, sample, SEINE_CLASSIFIED_SLOT, options->classified_path,
                             sample->name, ".classified", suffix);
    seine_name_reads_outputs(&run->samples, sample, SEINE_UNCLASSIFIED_SLOT,
                             options->unclassified_path, sample->name, ".unclassified", suffix);
    paths[SEINE_REPORT_SLOT] = in_folder(run, folder, sample, "report.txt");
    if (options->abundance_path)
        paths[SEINE_ABUNDANCE_SLOT] = in_folder(run, folder, sample, "bracken.tsv");
    paths[SEINE_ABUNDANCE_REPORT_SLOT] =
        in_folder(run, options->abundance_report_path, sample, "bracken.txt");
    sample->summary_path = in_folder(run, folder, sample, "classify.json");
    sample->record_path =
        seine_samples_keep(&run->samples, "%s/.%s.classified", folder, sample->name);
}

/* As in Kraken, # is an ordinary letter unless there are pairs. */
static seine_status name_mates(seine_classification *run, seine_sample *sample, unsigned slot,
                               const char *path, seine_error *err) {
    sample->paths[slot] = path;
    if (seine_is_dash(path)) return SEINE_OK;
    const char *mark = strchr(path, '#');
    bool has_two_files = sample->lanes->paths[1] != NULL;
    if (!has_two_files && !(mark && run->options.interleaved)) return SEINE_OK;
    if (!mark || strchr(mark + 1, '#'))
        return seine_invalid(err,
                             "%s: for pairs, the name needs one #, which becomes _1 and _2, as in "
                             "reads#.fq.gz",
                             path);
    for (unsigned mate = 0; mate < 2; mate++)
        sample->paths[slot + mate] = seine_samples_keep(
            &run->samples, "%.*s_%u%s", (int)(mark - path), path, mate + 1, mark + 1);
    return SEINE_OK;
}

static seine_status name_as_given(seine_classification *run, seine_sample *sample,
                                  seine_error *err) {
    const seine_classify_options *options = &run->options;
    const char *lines = options->output_path ? options->output_path : "-";
    /* Pipelines discard the lines this way, and making them would take much of the time. */
    if (!options->no_read_lines && !options->read_table && strcmp(lines, "/dev/null") != 0)
        sample->paths[SEINE_LINES_SLOT] = lines;
    sample->paths[SEINE_REPORT_SLOT] = options->report_path;
    sample->paths[SEINE_ABUNDANCE_SLOT] = options->abundance_path;
    sample->paths[SEINE_ABUNDANCE_REPORT_SLOT] = options->abundance_report_path;
    SEINE_TRY(name_mates(run, sample, SEINE_CLASSIFIED_SLOT, options->classified_path, err));
    return name_mates(run, sample, SEINE_UNCLASSIFIED_SLOT, options->unclassified_path, err);
}

static seine_status refuse_bam(const char *path, seine_error *err) {
    if (!path || !seine_named_as_bam(path)) return SEINE_OK;
    return seine_invalid(err, "%s: classify writes text, and reads as FASTQ or FASTA, but no BAM",
                         path);
}

static seine_status name_outputs(seine_classification *run, seine_error *err) {
    seine_classify_options *options = &run->options;
    seine_samples *samples = &run->samples;
    for (seine_sample *sample = samples->items; sample < samples->items + samples->count;
         sample++) {
        if (options->sheet_path)
            name_for_sheet(run, sample);
        else
            SEINE_TRY(name_as_given(run, sample, err));
        for (unsigned slot = 0; slot < SEINE_SAMPLE_OUTPUTS; slot++)
            SEINE_TRY(refuse_bam(sample->paths[slot], err));
    }
    if (options->sheet_path && !options->report_path)
        options->report_path = seine_name_after_sheet(samples, sheet_folder(options), "counts.tsv");
    return seine_buffer_check(&samples->strings, err);
}

static bool is_stdout(const char *path) {
    return path && (seine_is_dash(path) || !strcmp(path, "/dev/stdout"));
}

/* The report may follow the lines on stdout, as it does in Kraken. */
static void add_sample_paths(seine_path_check *check, const seine_samples *samples) {
    const char **paths = samples->items->paths, *report = paths[SEINE_REPORT_SLOT];
    if (is_stdout(paths[SEINE_LINES_SLOT]) && is_stdout(report)) paths[SEINE_REPORT_SLOT] = NULL;
    uint64_t reads_slots = 3U << SEINE_CLASSIFIED_SLOT | 3U << SEINE_UNCLASSIFIED_SLOT;
    seine_path_check_samples(check, samples, ~reads_slots);
    paths[SEINE_REPORT_SLOT] = report;
}

static seine_status check_paths(const seine_classification *run, seine_error *err) {
    const seine_classify_options *options = &run->options;
    const char *folders[] = {options->output_path, options->classified_path,
                             options->unclassified_path, options->abundance_report_path};
    SEINE_TRY(seine_check_outside_inputs(&run->samples, options->classified_path, err));
    SEINE_TRY(seine_check_outside_inputs(&run->samples, options->unclassified_path, err));
    for (size_t i = 0; options->sheet_path && i < sizeof folders / sizeof *folders; i++)
        SEINE_TRY(seine_make_folder(folders[i], err));
    seine_path_check check = {.refuse_stdout = seine_has_peers(run->context)};
    for (unsigned i = 0; i < SEINE_N_K2D_FILES; i++)
        seine_path_check_input(&check, run->database->files.paths[i]);
    for (size_t i = 0; i < run->distributions.count; i++)
        seine_path_check_input(&check, run->distributions.items[i].path);
    seine_path_check_inputs(&check, options->inputs.lists);
    seine_path_check_output(&check, options->summary_path);
    if (options->sheet_path) {
        seine_path_check_output(&check, options->report_path);
        seine_path_check_output(&check, options->abundance_path);
    }
    add_sample_paths(&check, &run->samples);
    return seine_path_check_run(&check, err);
}

seine_status seine_all_name_classify_outputs(seine_classification *run, seine_error *err) {
    seine_status status = name_outputs(run, err);
    if (!status && seine_is_root(run->context)) status = check_paths(run, err);
    return seine_all_agree(&run->context->group, status, err);
}
