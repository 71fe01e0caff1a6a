#include "src/profile/profile_output.h"

#include <stdlib.h>

#include "src/base/text.h"

/* More colours than this cannot be told apart. */
enum { MOST_BARS = 12 };

static const seine_profile_row *rows_of(const seine_sample_profile *profile) {
    return (const seine_profile_row *)(profile + 1);
}

static void add_line(seine_buffer *text, const char *sample, const char *genome,
                     const seine_profile_row *row) {
    seine_add_name(text, sample, strlen(sample));
    seine_buffer_add_char(text, '\t');
    seine_buffer_add_text(text, genome);
    const double values[] = {row->ani, row->ani_low, row->ani_high, row->coverage, row->abundance};
    for (size_t i = 0; i < sizeof values / sizeof values[0]; i++) {
        seine_buffer_add_char(text, '\t');
        if (isnan(values[i]))
            seine_buffer_add_text(text, "NA");
        else
            seine_add_decimal(text, fmin(values[i], 1e9), 4);
    }
    seine_buffer_add_char(text, '\t');
    seine_add_integer(text, row->n_found);
    seine_buffer_add_char(text, '\t');
    seine_add_integer(text, row->n_markers);
    seine_buffer_add_char(text, '\n');
}

seine_status seine_write_profile_table(const seine_profile_report *report, seine_outputs *outputs,
                                       seine_error *err) {
    const seine_codec *codec = outputs->items->codec;
    seine_buffer text = {0}, encoded = {0};
    seine_buffer_add_text(&text, "sample\tgenome\tani\tani_low\tani_high\tcoverage\tabundance\t"
                                 "markers_found\tmarkers\n");
    seine_status status = SEINE_OK;
    for (size_t i = 0; !status && i < report->samples->count; i++, text.size = encoded.size = 0) {
        const seine_profile_row *rows = rows_of(report->profiles[i]);
        for (const seine_profile_row *row = rows; row < rows + report->profiles[i]->n_rows; row++)
            add_line(&text, report->samples->items[i].name,
                     seine_label_of(report->index, row->genome), row);
        if (codec && text.size) codec->encode(text.data, text.size, &encoded);
        status = text.failed || encoded.failed
                     ? seine_no_memory(err)
                     : seine_outputs_write(outputs, codec ? &encoded : &text, 1, err);
    }
    seine_buffer_free(&text);
    seine_buffer_free(&encoded);
    return status;
}

/* Adds to the value of a name that goes into a web page, so markup is taken out of it. */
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
        for (uint64_t j = 0; j < report->profiles[i]->n_rows; j++)
            sums[rows_of(report->profiles[i])[j].genome] +=
                rows_of(report->profiles[i])[j].abundance;
    double least = least_shown(sums, n_genomes);
    json_t *bars = json_object();
    for (size_t i = 0; i < report->samples->count; i++) {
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

static json_t *describe_sample(const seine_sample *sample, const seine_sample_profile *profile) {
    json_t *inputs = json_array();
    for (size_t i = 0; i < 2 * sample->n_lanes; i++)
        if (sample->lanes[i / 2].paths[i % 2])
            json_array_append_new(inputs, seine_json_name(sample->lanes[i / 2].paths[i % 2]));
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:f}", "sample", seine_json_name(sample->name),
                     "inputs", inputs, "seqs_in", seine_json_count(profile->totals.n_reads),
                     "seqs_paired", seine_json_count(profile->totals.n_mates), "bp_in",
                     seine_json_count(profile->totals.n_letters), "genomes",
                     seine_json_count(profile->n_rows), "unexplained_proportion",
                     profile->unexplained);
}

json_t *seine_profile_summary(const seine_profile_report *report) {
    json_t *each = json_array();
    uint64_t n_reads = 0, n_letters = 0;
    double unexplained = 0;
    for (size_t i = 0; i < report->samples->count; i++) {
        const seine_sample_profile *profile = report->profiles[i];
        json_array_append_new(each, describe_sample(report->samples->items + i, profile));
        n_reads += profile->totals.n_reads;
        n_letters += profile->totals.n_letters;
        unexplained += profile->unexplained * (double)profile->totals.n_letters;
    }
    json_t *summary =
        json_pack("{s:s, s:o, s:o, s:o, s:f, s:o}", "command", "profile", "index",
                  seine_json_name(report->index->path), "seqs_in", seine_json_count(n_reads),
                  "bp_in", seine_json_count(n_letters), "unexplained_proportion",
                  unexplained / (double)seine_max(n_letters, 1), "samples", each);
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
