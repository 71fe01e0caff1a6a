#include "src/reads/screen_summary.h"

#include <stdlib.h>

#include "src/base/text.h"

static double share(uint64_t part, uint64_t whole) {
    return whole ? (double)part / (double)whole : 0;
}

static json_t *add_counts(json_t *object, const uint64_t *counts) {
    static const char *const keys[2][5] = {
        {"seqs_in", "seqs_out", "seqs_removed", "seqs_out_proportion", "seqs_removed_proportion"},
        {"bp_in", "bp_out", "bp_removed", "bp_out_proportion", "bp_removed_proportion"}};
    for (unsigned i = 0; i < 2; i++) {
        uint64_t in = counts[i ? SEINE_BASES_IN : SEINE_SEQS_IN],
                 out = counts[i ? SEINE_BASES_OUT : SEINE_SEQS_OUT];
        json_object_update_new(object,
                               json_pack("{s:o, s:o, s:o, s:f, s:f}", keys[i][0],
                                         seine_json_count(in), keys[i][1], seine_json_count(out),
                                         keys[i][2], seine_json_count(in - out), keys[i][3],
                                         share(out, in), keys[i][4], share(in - out, in)));
    }
    return object;
}

/* The name goes into a web page, so markup is taken out of it. */
static void add_bar(json_t *bars, const seine_sample *sample, const uint64_t *counts) {
    const char *path = sample->lanes->paths[0], *slash = strrchr(path, '/');
    char *label = seine_escaped(sample->name          ? sample->name
                                : seine_is_dash(path) ? "stdin"
                                : slash               ? slash + 1
                                                      : path);
    for (char *c = label; c && (c = strpbrk(c, "<>&\"'"));)
        *c = '_';
    json_object_set_new(
        bars, label,
        json_pack("{s:o, s:o}", "Kept", seine_json_count(counts[SEINE_SEQS_OUT]), "Removed",
                  seine_json_count(counts[SEINE_SEQS_IN] - counts[SEINE_SEQS_OUT])));
    free(label);
}

static json_t *describe_sample(const seine_sample *sample) {
    json_t *inputs = json_array();
    for (size_t i = 0; i < 2 * sample->n_lanes; i++)
        if (sample->lanes[i / 2].paths[i % 2])
            json_array_append_new(inputs, seine_json_name(sample->lanes[i / 2].paths[i % 2]));
    return json_pack("{s:o, s:o, s:o, s:o}", "sample", seine_json_name(sample->name), "inputs",
                     inputs, "output", seine_json_name(sample->paths[SEINE_OUT]), "output2",
                     seine_json_name(sample->paths[SEINE_OUT2]));
}

json_t *seine_screen_summary(const seine_screening *screening, const seine_sample *samples,
                             size_t n_samples, const uint64_t *counts) {
    json_t *summary =
        json_pack("{s:s, s:o, s:i, s:b, s:b, s:o, s:f}", "command", "filter", "index",
                  seine_json_name(screening->index->path), "k", (int)screening->index->params.k,
                  "deplete", screening->options->deplete, "rename", screening->options->rename,
                  "abs_threshold", seine_json_count(screening->rule.min_hits), "rel_threshold",
                  1e-9 * (double)screening->rule.min_billionths);
    json_t *bars = json_object(), *each = json_array();
    uint64_t totals[SEINE_RESULT_COUNTS] = {0};
    for (size_t i = 0; i < n_samples; i++, counts += SEINE_RESULT_COUNTS) {
        for (unsigned j = 0; j < SEINE_RESULT_COUNTS; j++)
            totals[j] += counts[j];
        add_bar(bars, samples + i, counts);
        json_array_append_new(each, add_counts(describe_sample(samples + i), counts));
    }
    json_object_update_new(add_counts(summary, totals),
                           json_pack("{s:o, s:s, s:s, s:s, s:s, s:{s:s, s:s, s:s}, s:o}", "samples",
                                     each, "id", "seine", "section_name", "seine", "description",
                                     "Reads kept and removed by k-mer screening.", "plot_type",
                                     "bargraph", "pconfig", "id", "seine_reads", "title",
                                     "seine: reads", "ylab", "Reads", "data", bars));
    return summary;
}
