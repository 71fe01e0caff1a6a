#include "src/classify/classify_summary.h"

#include <inttypes.h>

#include "src/classify/sample_reports.h"
#include "src/samples/sample_loop.h"

static void add_samples(seine_sample_counts *sum, const seine_classification *run, size_t first,
                        size_t count) {
    for (size_t i = first; i < first + count; i++) {
        sum->n_fragments += run->counts[i]->n_fragments;
        sum->n_classified += run->counts[i]->n_classified;
        sum->n_sequences += run->counts[i]->n_sequences;
        sum->n_letters += run->counts[i]->n_letters;
    }
}

static double classified_share(const seine_sample_counts *counts) {
    return counts->n_fragments ? (double)counts->n_classified / (double)counts->n_fragments : 0;
}

static json_t *add_counts(json_t *object, const seine_sample_counts *counts) {
    json_object_update_new(object,
                           json_pack("{s:o, s:o, s:o, s:o, s:o, s:f}", "seqs_in",
                                     seine_json_count(counts->n_sequences), "bp_in",
                                     seine_json_count(counts->n_letters), "fragments",
                                     seine_json_count(counts->n_fragments), "classified",
                                     seine_json_count(counts->n_classified), "unclassified",
                                     seine_json_count(counts->n_fragments - counts->n_classified),
                                     "classified_proportion", classified_share(counts)));
    return object;
}

static json_t *describe_sample(const seine_classification *run, size_t number) {
    const seine_sample *sample = run->samples.items + number;
    json_t *one =
        json_pack("{s:o, s:o}", "sample", seine_json_name(sample->name), "inputs",
                  run->options.inputs.sequences ? json_array() : seine_json_sample_inputs(sample));
    if (run->distributions.count)
        json_object_set_new(one, "kmer_distrib",
                            seine_json_name(seine_distribution_of_sample(run, number)->path));
    return add_counts(one, run->counts[number]);
}

json_t *seine_classify_summary(const seine_classification *run, size_t first, size_t count) {
    const seine_classify_settings *settings = &run->settings;
    json_t *summary =
        json_pack("{s:s, s:o, s:i, s:f, s:o, s:o, s:b}", "command", "classify", "database",
                  seine_json_name(run->database->folder), "k", (int)run->database->files.params.k,
                  "confidence", settings->confidence, "minimum_hit_groups",
                  seine_json_count(settings->min_hit_groups), "minimum_base_quality",
                  seine_json_count(settings->min_base_quality), "quick", settings->quick);
    json_t *each = json_array();
    for (size_t i = first; i < first + count; i++)
        json_array_append_new(each, describe_sample(run, i));
    seine_sample_counts totals = {0};
    add_samples(&totals, run, first, count);
    json_object_set_new(add_counts(summary, &totals), "samples", each);
    return summary;
}

void seine_say_classified(const seine_classification *run) {
    seine_sample_counts all = {0};
    add_samples(&all, run, 0, run->samples.count);
    const char *unit = all.n_sequences == all.n_fragments       ? "reads"
                       : all.n_sequences == 2 * all.n_fragments ? "pairs"
                                                                : "reads and pairs";
    seine_say(run->context, SEINE_NOTE, "classified %" PRIu64 " of %" PRIu64 " %s (%.2f%%)",
              all.n_classified, all.n_fragments, unit, 100 * classified_share(&all));
}
