/* `search`, `pairs` and `cluster`. */
#include "python/native/commands.h"

static const keyword compare_options[] = {
    INPUTS("queries", inputs),
    OPTION("sequences", sequences, inputs.sequences),
    OPTION("output", path, compare.output_path),
    CHOICE("format", compare.format, "tsv|mash|phylip|matrix"),
    OPTION("top", count, compare.top),
    OPTION("min_ani", real, compare.min_ani),
    OPTION("min_aligned", threshold, compare.min_aligned),
    OPTION("min_aligned_shorter", threshold, compare.min_aligned_shorter),
    OPTION("no_refine", flag, compare.no_refine),
    OPTION("all", flag, compare.all),
    OPTION("exhaustive", flag, compare.exhaustive),
    OPTION("short_names", flag, compare.short_names),
    OPTION("per_record", flag, per_record),
    OPTION("summary", path, compare.summary_path),
    TAXONOMY(compare),
    {0}};

static seine_status search(call *self) {
    SEINE_TRY(require_input(self, &self->inputs, NULL));
    self->compare.table = table_unless(self, self->compare.output_path);
    return seine_search(self->session->index, &self->inputs, self->per_record, &self->compare,
                        &self->err);
}

static seine_status pairs(call *self) {
    self->compare.table = table_unless(self, self->compare.output_path);
    return seine_pairs(self->session->index, &self->compare, &self->err);
}

static const keyword cluster_options[] = {
    OPTION("output", path, cluster.output_path),
    OPTION("min_ani", threshold, cluster.min_ani),
    OPTION("min_aligned", threshold, cluster.min_aligned),
    OPTION("min_aligned_shorter", threshold, cluster.min_aligned_shorter),
    OPTION("priority", path, cluster.priority_path),
    OPTION("min_completeness", real, cluster.min_completeness),
    OPTION("max_contamination", threshold, cluster.max_contamination),
    OPTION("summary", path, cluster.summary_path),
    {0}};

static seine_status cluster(call *self) {
    self->cluster.table = table_unless(self, self->cluster.output_path);
    return seine_cluster(self->session->index, &self->cluster, &self->err);
}

const command compare_commands[] = {
    {"search", NEEDS_INDEX, compare_options, search, .has_summary = true},
    {"pairs", NEEDS_INDEX, compare_options, pairs, .has_summary = true},
    {"cluster", NEEDS_INDEX, cluster_options, cluster, .has_summary = true},
    {0}};
