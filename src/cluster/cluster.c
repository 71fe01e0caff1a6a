/* `cluster`: from options to the table of representatives. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "src/cluster/greedy.h"
#include "src/cluster/priority.h"
#include "src/compare/compare_table.h"
#include "src/compare/ordered_output.h"
#include "src/compare/pair_formats.h"
#include "src/index/description.h"
#include "src/runtime/report.h"

enum { DEFAULT_ANI = 95, DEFAULT_ALIGNED_SHORTER = 30, ROWS_PER_BATCH = 4096 };

static const seine_column columns[] = {{"genome", SEINE_TEXTS},
                                       {"representative", SEINE_TEXTS},
                                       {"ani", SEINE_REALS, 4},
                                       {"genome_aligned", SEINE_REALS, 2},
                                       {"representative_aligned", SEINE_REALS, 2}};

typedef struct {
    const seine_index *index;
    const seine_cluster_options *options;
    seine_sink sink;
    seine_outputs outputs;
    seine_clustering clustering;
    double *scores;
} command;

static seine_criteria criteria_of(const seine_cluster_options *options) {
    double min_ani = options->min_ani == 0 ? DEFAULT_ANI : options->min_ani;
    if (options->min_aligned == 0 && options->min_aligned_shorter == 0)
        return seine_criteria_of(min_ani, SEINE_FRAGMENT_PERCENT, DEFAULT_ALIGNED_SHORTER);
    return seine_criteria_of(min_ani, options->min_aligned, options->min_aligned_shorter);
}

static seine_status check_options(const seine_cluster_options *options, seine_error *err) {
    SEINE_TRY(seine_check_thresholds(options->min_ani, options->min_aligned,
                                     options->min_aligned_shorter, err));
    SEINE_TRY(seine_check_percent("min-completeness", options->min_completeness, err));
    if (!(options->max_contamination <= 100))
        return seine_invalid(err, "--max-contamination must be a number from 0 to 100");
    if (seine_limits_quality(options) && !options->priority_path)
        return seine_invalid(err,
                             "--min-completeness and --max-contamination need --priority, with a "
                             "report of CheckM, CheckM2 or GTDB");
    return SEINE_OK;
}

/* The seeds must find the pairs that meet the criteria, and those that may show a mixture. */
static seine_status all_index_seeds(command *self, seine_error *err) {
    const seine_index *index = self->index;
    const seine_criteria *criteria = &self->clustering.criteria;
    const double whole = 100.0 * SEINE_SHARE_UNITS;
    seine_seed_goal goal = {.identity = criteria->min_ani / (100.0 * SEINE_ANI_UNITS),
                            .share_of_shorter = criteria->min_shorter_aligned / whole,
                            .share_of_longer = criteria->min_both_aligned / whole,
                            .sufficient_share = SEINE_FRAGMENT_PERCENT / 100.0,
                            .uses_sketches = true};
    seine_genome_range all = {
        .index = index, .rows = seine_all_rows(index), .end_size = UINT64_MAX};
    uint64_t smallest = UINT64_MAX;
    for (uint32_t genome = 0; genome < all.rows.count; genome++)
        smallest = seine_min(smallest, seine_distinct_kmers_of(index, genome));
    seine_seed_rule rule = seine_seed_rule_of(goal, &index->params, smallest);
    return seine_all_index_seeds(&all, &rule, &self->clustering.seeds, err);
}

static seine_status open_files(command *self, seine_error *err) {
    const seine_cluster_options *options = self->options;
    seine_path_check check = {0};
    seine_path_check_input(&check, self->index->path);
    seine_path_check_input(&check, options->priority_path);
    SEINE_TRY(seine_sink_open(&self->sink, self->index->context, &check, options->summary_path,
                              &self->outputs, err));
    for (uint64_t i = 0; i < seine_n_genomes(self->index); i++)
        self->scores[i] = NAN;
    return options->priority_path ? seine_priority_read(options, self->index, self->scores, err)
                                  : SEINE_OK;
}

static seine_status make_batch(void *user, seine_output_batch *output, seine_error *err) {
    (void)err;
    const command *self = user;
    uint64_t first = output->batch * ROWS_PER_BATCH,
             end = seine_min(first + ROWS_PER_BATCH, seine_n_genomes(self->index));
    if (!first) seine_sink_add_header(&self->sink, output->rows);
    for (uint64_t genome = first; genome < end; genome++) {
        const seine_membership *own = self->clustering.memberships + genome;
        const seine_match *match =
            own->assigned ? &own->match : &(seine_match){.kind = SEINE_NO_SIGNAL};
        seine_value cells[] = {
            seine_text_value(seine_name_for_sink(&self->sink, self->index, genome)),
            seine_text_value(
                own->assigned ? seine_name_for_sink(&self->sink, self->index, match->pair.reference)
                              : NULL),
            seine_ani_value(match, match->ani), seine_share_value(match, match->query_aligned),
            seine_share_value(match, match->reference_aligned)};
        seine_sink_add_row(&self->sink, cells, output->rows);
    }
    return SEINE_OK;
}

static seine_status all_run(command *self, seine_error *err) {
    const seine_cluster_options *options = self->options;
    seine_context *context = self->index->context;
    seine_group *group = &context->group;
    uint64_t n_genomes = seine_n_genomes(self->index);
    SEINE_TRY(check_options(options, err));
    SEINE_TRY(seine_index_refuse_reads(self->index, err));
    SEINE_TRY(seine_all_alloc(group, n_genomes, sizeof *self->scores, &self->scores, err));
    SEINE_TRY(seine_all_alloc(group, n_genomes, sizeof *self->clustering.memberships,
                              &self->clustering.memberships, err));
    SEINE_TRY(
        seine_all_agree(group, seine_is_root(context) ? open_files(self, err) : SEINE_OK, err));
    seine_all_broadcast(group, self->scores, n_genomes * sizeof *self->scores, 0);

    seine_estimator *estimator = &self->clustering.estimator;
    self->clustering.criteria = criteria_of(options);
    estimator->queries = estimator->references = self->index;
    seine_phase_begin(&context->statistics, SEINE_PHASE_LOAD, 0);
    SEINE_TRY(
        seine_all_agree(group,
                        seine_can_refine(self->index)
                            ? seine_refiner_create(NULL, self->index, 0, &estimator->refiner, err)
                            : seine_index_fetch_sketches(self->index, err),
                        err));
    SEINE_TRY(all_index_seeds(self, err));
    seine_phase_begin(&context->statistics, SEINE_PHASE_COMPARE, n_genomes);
    SEINE_TRY(seine_all_cluster_greedily(&self->clustering, self->scores, err));
    seine_phase_begin(&context->statistics, SEINE_PHASE_WRITE, 0);
    seine_ordered_job job = {.context = context,
                             .sink = &self->sink,
                             .outputs = &self->outputs,
                             .n_batches = n_genomes / ROWS_PER_BATCH + 1,
                             .n_threads = context->n_threads,
                             .make = make_batch,
                             .user = self};
    return seine_all_write_in_order(&job, err);
}

/* Gives the summary, and prints the notes and warnings. */
static json_t *summarise(const command *self) {
    seine_context *context = self->index->context;
    uint64_t n_genomes = seine_n_genomes(self->index), n_clusters = 0, n_left_out = 0;
    json_t *mixed = json_array();
    for (uint64_t genome = 0; genome < n_genomes; genome++) {
        const seine_membership *own = self->clustering.memberships + genome;
        const char *label = seine_label_of(self->index, genome);
        n_clusters += own->assigned && own->match.pair.reference == genome;
        n_left_out += !own->assigned;
        if (own->mixed) json_array_append_new(mixed, json_string(label));
        if (own->mixed && !isnan(self->scores[genome]))
            seine_say(
                context, SEINE_WARNING,
                "%s looks like a mixture of two genomes, yet by --priority it is a representative",
                label);
    }
    seine_say(context, SEINE_NOTE, "%" PRIu64 " genomes in %" PRIu64 " clusters",
              n_genomes - n_left_out, n_clusters);
    if (n_left_out)
        seine_say(context, SEINE_NOTE,
                  "genomes left out as too incomplete or contaminated: %" PRIu64, n_left_out);
    if (json_array_size(mixed))
        seine_say(context, SEINE_NOTE,
                  "genomes that look like mixtures: %zu, such as %s; -s lists them",
                  json_array_size(mixed), json_string_value(json_array_get(mixed, 0)));
    return json_pack("{s:s, s:o, s:b, s:o, s:o, s:o, s:o}", "command", "cluster", "index",
                     seine_json_name(self->index->path), "refined",
                     self->clustering.estimator.refiner != NULL, "genomes",
                     seine_json_count(n_genomes), "clusters", seine_json_count(n_clusters),
                     "left_out", seine_json_count(n_left_out), "mixed", mixed);
}

seine_status seine_cluster(seine_index *index, const seine_cluster_options *options,
                           seine_error *err) {
    seine_context *context = index->context;
    SEINE_PUBLIC_CALL(context);
    command self = {.index = index,
                    .options = options,
                    .sink = {.columns = columns,
                             .n_columns = sizeof columns / sizeof *columns,
                             .path = options->output_path,
                             .table = options->table},
                    .outputs = seine_outputs_of(context)};
    seine_status status = all_run(&self, err);
    json_t *summary = !status && seine_is_root(context) ? summarise(&self) : json_object();
    status = seine_all_conclude(context, status, &self.outputs, summary, err);
    seine_seed_index_destroy(self.clustering.seeds);
    seine_refiner_destroy(self.clustering.estimator.refiner);
    free(self.scores);
    free(self.clustering.memberships);
    return seine_all_close_sink(&self.sink, context, status, err);
}
