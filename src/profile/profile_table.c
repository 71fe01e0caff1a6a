#include "src/profile/profile_table.h"

#include <stdlib.h>

#include "src/base/text.h"
#include "src/index/description.h"
#include "src/taxonomy/profile_formats.h"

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
    const seine_profile_row *rows = seine_rows_of_profile(profile);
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
            const seine_profile_row *row = seine_rows_of_profile(profile) + j;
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
