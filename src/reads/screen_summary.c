#include "src/reads/screen_summary.h"

#include <stdlib.h>

#include "src/base/text.h"

static double share(uint64_t part, uint64_t whole) {
    return whole ? (double)part / (double)whole : 0;
}

static json_t *add_counts(json_t *object, const seine_screen_counts *counts) {
    static const char *const keys[2][5] = {
        {"seqs_in", "seqs_out", "seqs_removed", "seqs_out_proportion", "seqs_removed_proportion"},
        {"bp_in", "bp_out", "bp_removed", "bp_out_proportion", "bp_removed_proportion"}};
    for (unsigned i = 0; i < 2; i++) {
        uint64_t in = i ? counts->bp_in : counts->seqs_in,
                 out = i ? counts->bp_out : counts->seqs_out;
        json_object_update_new(object,
                               json_pack("{s:o, s:o, s:o, s:f, s:f}", keys[i][0],
                                         seine_json_count(in), keys[i][1], seine_json_count(out),
                                         keys[i][2], seine_json_count(in - out), keys[i][3],
                                         share(out, in), keys[i][4], share(in - out, in)));
    }
    json_object_set_new(object, "seqs_unscreened", seine_json_count(counts->seqs_unscreened));
    return object;
}

/* The name goes into a web page, so markup is taken out of it. */
static void add_bar(json_t *bars, const seine_sample *sample, const seine_screen_counts *counts) {
    const char *path = sample->lanes->paths[0], *slash = strrchr(path, '/');
    char *label = seine_escaped(sample->name          ? sample->name
                                : seine_is_dash(path) ? "stdin"
                                : slash               ? slash + 1
                                                      : path);
    for (char *c = label; c && (c = strpbrk(c, "<>&\"'"));)
        *c = '_';
    json_object_set_new(bars, label,
                        json_pack("{s:o, s:o}", "Kept", seine_json_count(counts->seqs_out),
                                  "Removed", seine_json_count(counts->seqs_in - counts->seqs_out)));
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
                             size_t n_samples, const seine_screen_counts *counts) {
    json_t *summary =
        json_pack("{s:s, s:o, s:i, s:b, s:b}", "command", "filter", "index",
                  seine_json_name(screening->index->path), "k", (int)screening->index->params.k,
                  "deplete", screening->options->deplete, "rename", screening->options->rename);
    json_t *bars = json_object(), *each = json_array();
    seine_screen_counts totals = {0};
    seine_rule_describe(&screening->rule, summary);
    for (size_t i = 0; i < n_samples; i++, counts++) {
        seine_screen_counts_add(&totals, counts);
        add_bar(bars, samples + i, counts);
        json_array_append_new(each, add_counts(describe_sample(samples + i), counts));
    }
    json_object_update_new(add_counts(summary, &totals),
                           json_pack("{s:o, s:s, s:s, s:s, s:s, s:{s:s, s:s, s:s}, s:o}", "samples",
                                     each, "id", "seine", "section_name", "seine", "description",
                                     "Reads kept and removed by k-mer screening.", "plot_type",
                                     "bargraph", "pconfig", "id", "seine_reads", "title",
                                     "seine: reads", "ylab", "Reads", "data", bars));
    return summary;
}
