#include "src/profile/profile_summary.h"

#include <stdlib.h>

#include "src/base/text.h"
#include "src/index/description.h"

/* More colours than this cannot be told apart. */
enum { MOST_BARS = 12 };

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
            sums[seine_rows_of_profile(report->profiles[i])[j].genome] +=
                seine_rows_of_profile(report->profiles[i])[j].abundance;
    double least = least_shown(sums, n_genomes);
    json_t *bars = json_object();
    for (size_t i = 0; i < report->samples->count; i++) {
        if (!report->profiles[i]) continue;
        const seine_profile_row *rows = seine_rows_of_profile(report->profiles[i]);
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
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:f, s:f, s:o}", "sample",
                     seine_json_name(sample->name), "inputs", seine_json_sample_inputs(sample),
                     "seqs_in", seine_json_count(profile->totals.n_reads), "seqs_paired",
                     seine_json_count(profile->totals.n_mates), "bp_in",
                     seine_json_count(profile->totals.n_letters), "genomes",
                     seine_json_count(profile->n_rows), "unexplained_proportion",
                     profile->unexplained, "duplicate_proportion", profile->duplicates,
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
