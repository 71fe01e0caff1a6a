#include "src/profile/profile_output.h"

#include <stdlib.h>

#include "src/base/text.h"
#include "src/index/description.h"
#include "src/taxonomy/profile_formats.h"

/* More colours than this cannot be told apart. */
enum { MOST_BARS = 12 };

static const seine_profile_row *rows_of(const seine_sample_profile *profile) {
    return (const seine_profile_row *)(profile + 1);
}

static const seine_column COLUMNS[] = {
    {"sample", SEINE_TEXTS, 0},     {"genome", SEINE_TEXTS, 0},
    {"ani", SEINE_REALS, 4},        {"ani_low", SEINE_REALS, 4},
    {"ani_high", SEINE_REALS, 4},   {"coverage", SEINE_REALS, 4},
    {"abundance", SEINE_REALS, 4},  {"markers_found", SEINE_INTEGERS, 0},
    {"markers", SEINE_INTEGERS, 0}, {"reads", SEINE_INTEGERS, 0},
    {"read_share", SEINE_REALS, 4}, SEINE_TAXON_COLUMNS};
enum {
    N_COLUMNS = sizeof COLUMNS / sizeof *COLUMNS,
    TAXID_COLUMN = N_COLUMNS - SEINE_N_TAXON_COLUMNS
};

seine_sink seine_profile_sink(const seine_profile_options *options) {
    return (seine_sink){.columns = COLUMNS,
                        .n_columns = options->taxonomy ? N_COLUMNS : TAXID_COLUMN,
                        .path = options->table_path,
                        .table = options->table};
}

static void add_row(const seine_sink *sink, const seine_genome_taxa *taxa, const char *sample,
                    const char *genome, const seine_profile_row *row, seine_buffer *out) {
    seine_value cells[N_COLUMNS] = {
        seine_text_value(sample),  seine_text_value(genome),  {.real = row->ani},
        {.real = row->ani_low},    {.real = row->ani_high},   {.real = row->coverage},
        {.real = row->abundance},  {.integer = row->n_found}, {.integer = row->n_markers},
        {.integer = row->n_reads}, {.real = row->read_share}};
    if (genome) seine_taxon_cells(taxa, row->genome, cells + TAXID_COLUMN);
    seine_sink_add_row(sink, cells, out);
}

/* A sample in which nothing is found keeps a row, so that a negative control stays in the table. */
static void add_sample(const seine_profile_report *report, const seine_sink *sink, size_t number,
                       seine_buffer *out) {
    static const seine_profile_row nothing = {.ani = NAN,
                                              .ani_low = NAN,
                                              .ani_high = NAN,
                                              .coverage = NAN,
                                              .abundance = NAN,
                                              .read_share = NAN};
    const seine_sample_profile *profile = report->profiles[number];
    const seine_profile_row *rows = rows_of(profile);
    const char *name = report->samples->items[number].name;
    char *sample = sink->table ? strdup(name) : seine_escaped(name);
    out->failed |= !sample;
    if (!profile->n_rows) add_row(sink, report->taxa, sample, NULL, &nothing, out);
    for (const seine_profile_row *row = rows; row < rows + profile->n_rows; row++)
        add_row(sink, report->taxa, sample, seine_name_for_sink(sink, report->index, row->genome),
                row, out);
    free(sample);
}

static seine_status write_rows(const seine_profile_report *report, const seine_sink *sink,
                               seine_outputs *outputs, seine_error *err) {
    seine_buffer rows = {0};
    seine_sink_add_header(sink, &rows);
    seine_status status = SEINE_OK;
    for (size_t i = 0; !status && i < report->samples->count; i++, rows.size = 0) {
        if (report->profiles[i]) add_sample(report, sink, i, &rows);
        status = seine_outputs_write_text(outputs, 0, &rows, err);
    }
    seine_buffer_free(&rows);
    return status;
}

static void list_findings(const seine_profile_report *report, seine_buffer *samples,
                          seine_buffer *found) {
    for (size_t i = 0; i < report->samples->count; i++) {
        const seine_sample_profile *profile = report->profiles[i];
        seine_profiled_sample sample = {
            .name = report->samples->items[i].name,
            .n_reads = profile ? profile->totals.n_reads - profile->totals.n_mates / 2 : 0,
            .has_failed = !profile};
        seine_buffer_add(samples, &sample, sizeof sample);
        for (uint64_t j = 0; profile && j < profile->n_rows; j++) {
            const seine_profile_row *row = rows_of(profile) + j;
            seine_found_genome genome = {.sample = i,
                                         .genome = row->genome,
                                         .n_reads = row->n_reads,
                                         .abundance = row->abundance};
            seine_buffer_add(found, &genome, sizeof genome);
        }
    }
}

seine_status seine_write_profile_table(const seine_profile_report *report, const seine_sink *sink,
                                       seine_outputs *outputs, seine_error *err) {
    seine_buffer samples = {0}, found = {0}, text = {0};
    list_findings(report, &samples, &found);
    seine_profiles profiles = {.index = report->index,
                               .taxa = report->taxa,
                               .samples = SEINE_ITEMS(seine_profiled_sample, samples),
                               .n_samples = report->samples->count,
                               .found = SEINE_ITEMS(seine_found_genome, found),
                               .n_found = SEINE_COUNT(seine_found_genome, found)};
    seine_profile_format format = report->options->format;
    seine_status status = samples.failed || found.failed
                              ? seine_no_memory(err)
                              : seine_warn_of_unnamed_findings(&profiles, err);
    if (!status && format == SEINE_PROFILE_TSV) status = write_rows(report, sink, outputs, err);
    if (!status && format == SEINE_PROFILE_KRAKEN)
        status = seine_add_kraken_profile(&profiles, &text, err);
    if (!status && format == SEINE_PROFILE_CAMI)
        status = seine_add_cami_profiles(&profiles, &text, err);
    if (!status && format == SEINE_PROFILE_WIDE)
        status = seine_add_wide_table(&profiles, &text, err);
    if (!status && text.size) status = seine_outputs_write_text(outputs, 0, &text, err);
    seine_buffer_free(&samples);
    seine_buffer_free(&found);
    seine_buffer_free(&text);
    return status;
}

/* The name goes into a web page, so markup is taken out of it. A number is added to one that is
 * there already. */
static json_t *under_label(json_t *object, const char *name, json_t *value) {
    char *label = seine_escaped(name);
    seine_blank_markup(label);
    json_t *old = json_object_get(object, label ? label : "");
    if (json_is_real(old)) json_real_set(value, json_real_value(old) + json_real_value(value));
    json_object_set_new(object, label, value);
    free(label);
    return object;
}

/* The least sum of abundances that gets a genome its own colour; `sums` has every genome's. */
static double least_shown(const double *sums, uint64_t count) {
    double least = INFINITY;
    for (unsigned bar = 0; bar < MOST_BARS; bar++) {
        double next = 0;
        for (uint64_t genome = 0; genome < count; genome++)
            if (sums[genome] < least) next = fmax(next, sums[genome]);
        least = next;
    }
    return least;
}

static json_t *bars_of(const seine_profile_report *report) {
    uint64_t n_genomes = seine_n_genomes(report->index);
    double *sums = calloc(n_genomes + 1, sizeof *sums);
    if (!sums) return NULL;
    for (size_t i = 0; i < report->samples->count; i++)
        for (uint64_t j = 0; report->profiles[i] && j < report->profiles[i]->n_rows; j++)
            sums[rows_of(report->profiles[i])[j].genome] +=
                rows_of(report->profiles[i])[j].abundance;
    double least = least_shown(sums, n_genomes);
    json_t *bars = json_object();
    for (size_t i = 0; i < report->samples->count; i++) {
        if (!report->profiles[i]) continue;
        const seine_profile_row *rows = rows_of(report->profiles[i]);
        json_t *bar = json_object();
        for (const seine_profile_row *row = rows; row < rows + report->profiles[i]->n_rows; row++)
            under_label(bar,
                        sums[row->genome] >= least ? seine_label_of(report->index, row->genome)
                                                   : "Other genomes",
                        json_real(row->abundance));
        if (!json_object_size(bar)) under_label(bar, "No genome found", json_real(100));
        under_label(bars, report->samples->items[i].name, bar);
    }
    free(sums);
    return bars;
}

static json_t *describe_misses(const seine_index *index, const seine_sample_profile *profile) {
    json_t *misses = json_array();
    for (const seine_profile_row *miss = profile->misses;
         miss < profile->misses + profile->n_misses; miss++)
        json_array_append_new(misses,
                              json_pack("{s:o, s:f, s:f, s:f, s:f}", "genome",
                                        seine_json_name(seine_given_name_of(index, miss->genome)),
                                        "ani", miss->ani, "ani_low", miss->ani_low, "ani_high",
                                        miss->ani_high, "coverage", miss->coverage));
    return misses;
}

static json_t *describe_sample(const seine_index *index, const seine_sample *sample,
                               const seine_sample_profile *profile) {
    json_t *inputs = json_array();
    for (size_t i = 0; i < 2 * sample->n_lanes; i++)
        if (sample->lanes[i / 2].paths[i % 2])
            json_array_append_new(inputs, seine_json_name(sample->lanes[i / 2].paths[i % 2]));
    return json_pack(
        "{s:o, s:o, s:o, s:o, s:o, s:o, s:f, s:f, s:o}", "sample", seine_json_name(sample->name),
        "inputs", inputs, "seqs_in", seine_json_count(profile->totals.n_reads), "seqs_paired",
        seine_json_count(profile->totals.n_mates), "bp_in",
        seine_json_count(profile->totals.n_letters), "genomes", seine_json_count(profile->n_rows),
        "unexplained_proportion", profile->unexplained, "duplicate_proportion", profile->duplicates,
        "nearest_misses", describe_misses(index, profile));
}

json_t *seine_profile_summary(const seine_profile_report *report) {
    json_t *each = json_array(), *failed = json_array();
    uint64_t n_reads = 0, n_letters = 0;
    double unexplained = 0;
    for (size_t i = 0; i < report->samples->count; i++) {
        const seine_sample_profile *profile = report->profiles[i];
        if (!profile) {
            json_array_append_new(failed, seine_json_name(report->samples->items[i].name));
            continue;
        }
        json_array_append_new(each,
                              describe_sample(report->index, report->samples->items + i, profile));
        n_reads += profile->totals.n_reads;
        n_letters += profile->totals.n_letters;
        unexplained += profile->unexplained * (double)profile->totals.n_letters;
    }
    json_t *summary = json_pack(
        "{s:s, s:o, s:o, s:o, s:f, s:o, s:o}", "command", "profile", "index",
        seine_json_name(report->index->path), "seqs_in", seine_json_count(n_reads), "bp_in",
        seine_json_count(n_letters), "unexplained_proportion",
        unexplained / (double)seine_max(n_letters, 1), "samples", each, "failed_samples", failed);
    if (summary && !report->options->all)
        json_object_update_new(
            summary,
            json_pack("{s:s, s:s, s:s, s:s, s:{s:s, s:s, s:s, s:b}, s:o}", "id", "seine_profile",
                      "section_name", "seine profile", "description",
                      "Each genome's share of the genomes found in a sample.", "plot_type",
                      "bargraph", "pconfig", "id", "seine_abundance", "title", "seine: abundance",
                      "ylab", "Percent", "cpswitch", false, "data", bars_of(report)));
    return summary;
}
