/* `profile`: which of an index's genomes each sample holds. */
#include <inttypes.h>
#include <stdlib.h>

#include "src/index/sparse_markers.h"
#include "src/profile/profile_summary.h"
#include "src/profile/profile_table.h"
#include "src/profile/profiler.h"
#include "src/samples/failures.h"

/* Below this, under one marker in a thousand is shared, which conserved genes alone can give. */
static const double LEAST_ANI = 80;

typedef struct {
    seine_context *context;
    seine_samples samples;
    seine_taxonomy_files taxonomy;
    seine_genome_taxa taxa;
    seine_sink sink;
    seine_outputs outputs;
    seine_buffer profiles;
    seine_profile_report report;
} profiling;

static seine_status check_format(const seine_profile_options *options, size_t n_samples,
                                 seine_error *err) {
    if (options->format == SEINE_PROFILE_TSV) return SEINE_OK;
    if (options->format > SEINE_PROFILE_WIDE) return seine_invalid(err, "there is no such format");
    if (options->table)
        return seine_invalid(
            err, "a table in memory has the format tsv; other formats need an output file");
    if (options->all)
        return seine_invalid(err, "--all gives no shares of a sample, so it needs --format tsv");
    if (options->format != SEINE_PROFILE_WIDE && !options->taxonomy)
        return seine_invalid(err, "--format kraken and cami need --taxonomy");
    if (options->format == SEINE_PROFILE_KRAKEN && n_samples > 1)
        return seine_invalid(err,
                             "a Kraken report is of one sample, and the sheet has %zu; --format "
                             "cami and wide hold many",
                             n_samples);
    return SEINE_OK;
}

static seine_status check_request(const seine_index *index, const seine_profile_options *options,
                                  seine_error *err) {
    const char *name = index->path ? index->path : "the index";
    if (options->min_ani != 0 && !(options->min_ani >= LEAST_ANI && options->min_ani <= 100))
        return seine_invalid(err, "the least ANI must be from %.0f to 100", LEAST_ANI);
    if (index->params.alphabet != SEINE_DNA)
        return seine_fail(err,
                          "%s is a %s index, and only DNA has the markers that a profile needs",
                          name, seine_alphabet_name(index->params.alphabet));
    if (!seine_has_markers(index))
        return seine_fail(err,
                          "%s has no markers: it is in format 1, or was built with --no-markers; "
                          "`seine build --no-filter` makes an index that has them",
                          name);
    return seine_index_refuse_reads(index, err);
}

static seine_status open_outputs(profiling *self, seine_error *err) {
    const seine_profile_options *options = self->report.options;
    seine_path_check check = {0};
    seine_path_check_input(&check, self->report.index->path);
    seine_path_check_input(&check, options->sheet_path);
    seine_path_check_taxonomy(&check, &self->taxonomy);
    seine_path_check_inputs(&check, options->inputs.lists);
    for (const seine_sample *sample = self->samples.items;
         sample < self->samples.items + self->samples.count; sample++)
        for (size_t i = 0; i < 2 * sample->n_lanes; i++)
            seine_path_check_input(&check, sample->lanes[i / 2].paths[i % 2]);
    return seine_sink_open(&self->sink, self->context, &check, options->summary_path,
                           &self->outputs, err);
}

static seine_status all_collect_profiles(profiling *self, seine_error *err) {
    seine_group *group = &self->context->group;
    SEINE_TRY(seine_all_gather_buffers(group, &self->profiles, err));
    SEINE_TRY(seine_all_alloc(group, self->samples.count, sizeof(seine_sample_profile *),
                              (void *)&self->report.profiles, err));
    for (size_t at = 0; at < self->profiles.size;) {
        const seine_sample_profile *profile = (const void *)(self->profiles.data + at);
        self->report.profiles[profile->sample] = profile;
        at += sizeof *profile + profile->n_rows * sizeof(seine_profile_row);
    }
    return SEINE_OK;
}

/* Below a gigabyte, reading all the markers takes about a second. */
static void note_old_format(const seine_index *index) {
    uint64_t n_genomes = seine_n_genomes(index);
    if (index->path && !index->changed && !seine_stores_sparse_markers(index, n_genomes) &&
        seine_column_offset(index, SEINE_MARKERS, n_genomes) >> 30)
        seine_say(index->context, SEINE_NOTE,
                  "%s is in format 2, so all its markers are read for each sample; `seine merge` "
                  "makes a copy that is faster to profile with",
                  index->path);
}

static seine_status all_run(profiling *self, seine_error *err) {
    seine_context *context = self->context;
    seine_group *group = &context->group;
    const seine_profile_options *options = self->report.options;
    bool root = seine_is_root(context);
    SEINE_TRY(check_request(self->report.index, options, err));
    seine_samples_request request = {.inputs = options->inputs,
                                     .sheet_path = options->sheet_path,
                                     .name = options->sample_name,
                                     .pairing = SEINE_FILES_PAIRED_BY_READS,
                                     .joining = SEINE_JOIN_ALL,
                                     .mixing =
                                         options->pool ? SEINE_POOL_MIXED : SEINE_REFUSE_MIXED};
    SEINE_TRY(seine_all_find_samples(context, &request, &self->samples, err));
    SEINE_TRY(check_format(options, self->samples.count, err));
    SEINE_TRY(seine_all_agree(group, root ? open_outputs(self, err) : SEINE_OK, err));
    self->taxa.is_for_memory = self->report.options->table != NULL;
    SEINE_TRY(seine_all_find_genome_taxa(self->report.index, &self->taxonomy, &self->taxa, err));
    if (root) note_old_format(self->report.index);
    SEINE_TRY(seine_all_profile_samples(self->report.index, options, &self->samples,
                                        &self->profiles, err));
    SEINE_TRY(all_collect_profiles(self, err));
    return seine_all_agree(
        group,
        root ? seine_write_profile_table(&self->report, &self->sink, &self->outputs, err)
             : SEINE_OK,
        err);
}

static bool has_failed(const void *report, size_t sample) {
    return !((const seine_profile_report *)report)->profiles[sample];
}

static void say_result(const profiling *self, const char *name,
                       const seine_sample_profile *profile) {
    seine_context *context = self->context;
    if (!profile->totals.n_windows) {
        seine_say(context, SEINE_WARNING,
                  "%s has no read of %d bases or more, so no genome can be found", name,
                  SEINE_MARKER_BASES);
        return;
    }
    seine_say(context, SEINE_NOTE,
              "%s: %" PRIu64 " genome%s; about %.0f%% of %" PRIu64 " reads unexplained", name,
              profile->n_rows, profile->n_rows == 1 ? "" : "s", 100 * profile->unexplained,
              profile->totals.n_reads);
    for (const seine_profile_row *miss = profile->misses;
         miss < profile->misses + profile->n_misses; miss++)
        seine_say(context, SEINE_NOTE,
                  "%s: near miss: %.1000s, with an ANI of %.1f (%.1f to %.1f) at %.3gx; a lower "
                  "--min-ani would show it",
                  name, seine_label_of(self->report.index, miss->genome), miss->ani, miss->ani_low,
                  miss->ani_high, miss->coverage);
    if (profile->duplicates > 0.5)
        seine_say(context, SEINE_NOTE,
                  "%s: about %.0f%% of the explained reads look like duplicates, %s", name,
                  floor(100 * profile->duplicates),
                  profile->counts_duplicates
                      ? "as amplicons and very deep reads do; `coverage` and `reads` count them all"
                      : "which `reads` counts and `coverage` does not");
}

seine_status seine_profile(seine_index *index, const seine_profile_options *options,
                           seine_error *err) {
    seine_context *context = index->context;
    SEINE_PUBLIC_CALL(context);
    profiling self = {
        .context = context,
        .taxonomy = {.taxonomy = options->taxonomy, .taxids = options->taxids},
        .sink = seine_profile_sink(options),
        .outputs = seine_outputs_of(context),
        .report = {
            .index = index, .options = options, .samples = &self.samples, .taxa = &self.taxa}};
    seine_status status = all_run(&self, err);
    bool reports = !status && seine_is_root(context);
    status = seine_all_conclude(context, status, &self.outputs,
                                reports ? seine_profile_summary(&self.report) : NULL, err);
    for (size_t i = 0; !status && reports && i < self.samples.count; i++)
        if (self.report.profiles[i])
            say_result(&self, self.samples.items[i].name, self.report.profiles[i]);
    if (!status) status = seine_report_failed_samples(&self.samples, has_failed, &self.report, err);
    status = seine_all_close_sink(&self.sink, context, status, err);
    seine_samples_free(&self.samples);
    seine_genome_taxa_free(&self.taxa);
    seine_buffer_free(&self.profiles);
    free((void *)self.report.profiles);
    return status;
}
