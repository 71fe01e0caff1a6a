#include "src/compare/compare_table.h"

#include <inttypes.h>

#include "kernels/math/chaining.h"
#include "src/compare/nearest.h"
#include "src/compare/ordered_output.h"
#include "src/compare/pair_formats.h"
#include "src/runtime/report.h"

typedef struct {
    uint64_t n_written;
    uint64_t n_unknown;   /* cells of a matrix */
    uint64_t n_unaligned; /* passes that left out a pair for sharing too little */
} pair_counts;

/* The comparison of as many queries as fit in memory at once. */
typedef struct {
    seine_pair_finder finder;
    seine_best_matches *nearest;
    seine_pair_format format;
    _Atomic uint64_t n_written, n_unknown;
} pass;

typedef struct {
    pass *pass;
    seine_output_batch *output;
} batch_state;

static seine_status add_query(void *user, uint32_t query, seine_match *matches, size_t count,
                              seine_error *err) {
    const batch_state *state = user;
    pass *self = state->pass;
    const seine_estimator *estimator = &self->finder.estimator;
    seine_buffer *rows = state->output->rows;
    if (seine_is_matrix(self->format.format)) {
        self->n_unknown += seine_format_matrix_row(&self->format, query, matches, count, rows);
    } else if (!count && self->finder.top && estimator->queries != estimator->references) {
        seine_format_no_match(&self->format, query, rows);
    } else {
        for (size_t i = 0; i < count; i++) {
            SEINE_TRY(seine_count_pair(estimator, &matches[i].pair, err));
            seine_format_match(&self->format, matches + i, rows);
        }
    }
    if (count) self->n_written += count;
    return seine_output_batch_flush(state->output, err);
}

static seine_status make_batch(void *user, seine_output_batch *output, seine_error *err) {
    pass *self = user;
    batch_state state = {.pass = self, .output = output};
    seine_rows rows = seine_batch_queries(&self->finder, output->batch);
    if (!output->batch && !self->finder.comparison.queries->rows.first)
        seine_format_header(&self->format, output->rows);
    if (rows.count && !self->nearest)
        return seine_match_batch(&self->finder, output->thread, output->batch, add_query, &state,
                                 err);
    for (uint32_t query = rows.first; query < rows.first + rows.count; query++) {
        size_t count;
        seine_match *matches = seine_nearest_of(self->nearest, query, self->finder.top, &count);
        SEINE_TRY(add_query(&state, query, matches, count, err));
    }
    return SEINE_OK;
}

static seine_status all_run_pass(seine_pair_table *table, const seine_index *queries,
                                 seine_rows rows, pair_counts *counts, seine_error *err) {
    seine_context *context = table->references->context;
    pass self = {.format = {.comparison = &self.finder.comparison,
                            .format = table->options.format,
                            .sink = &table->sink,
                            .taxa = &table->taxa}};
    seine_status status = seine_pair_finder_init(&self.finder, queries, rows, table->references,
                                                 &table->options, 0, err);
    status = seine_all_agree(&context->group, status, err);
    seine_phase_begin(&context->statistics, SEINE_PHASE_COMPARE, rows.count);
    if (!status) status = seine_all_add_short_pairs(&self.finder, err);
    if (!status && self.finder.needs_nearest)
        status = seine_all_find_nearest(&self.finder, &self.nearest, err);
    seine_ordered_job job = {.context = context,
                             .sink = &table->sink,
                             .outputs = &table->outputs,
                             .n_batches = seine_max(self.finder.n_batches, 1),
                             .n_threads = self.finder.n_threads,
                             .make = make_batch,
                             .user = &self};
    if (!status) status = seine_all_write_in_order(&job, err);
    counts->n_written += self.n_written;
    counts->n_unknown += self.n_unknown;
    counts->n_unaligned += self.finder.has_unaligned;
    seine_best_destroy(self.nearest);
    seine_pair_finder_free(&self.finder);
    return status;
}

/* The queries from `first` on whose sketches and prepared markers fit in half of the budget. Each
 * pass goes through all references, so it may also take an eighth as much memory as they do. */
static seine_rows all_plan_pass(const seine_index *queries, const seine_index *references,
                                uint32_t first) {
    seine_context *context = references->context;
    uint64_t sketch_bytes = seine_sliced_bytes(context, &queries->params);
    uint64_t budget = context->options.memory_bytes;
    if (!budget || seine_has_device_memory(context)) budget = seine_work_room(context) / 2;
    budget = seine_max(budget / 2, seine_n_genomes(references) * sketch_bytes / 8);
    seine_rows rows = {.first = first};
    for (uint64_t used = 0; used <= budget && first + rows.count < seine_n_genomes(queries);
         rows.count++)
        used += sketch_bytes +
                seine_loci_bytes((uint32_t)seine_genome_of(queries, first + rows.count)->n_markers);
    seine_all_least(&context->group, &rows.count, 1);
    return rows;
}

bool seine_can_refine(const seine_index *index) {
    if (seine_has_markers(index)) return true;
    if (index->params.alphabet == SEINE_DNA && seine_is_root(index->context))
        seine_say(index->context, SEINE_NOTE,
                  "%s has no markers, so ANI is that of k-mers, which is too low for incomplete "
                  "genomes; for ANI over the aligned part, build it again without --no-markers",
                  index->path ? index->path : "an index of these genomes");
    return false;
}

static seine_status choose_refining(seine_pair_table *table, const seine_index *queries,
                                    seine_error *err) {
    seine_compare_options *options = &table->options;
    SEINE_TRY(seine_index_refuse_reads(table->references, err));
    if (queries) SEINE_TRY(seine_index_refuse_reads(queries, err));
    options->no_refine = options->no_refine || !seine_can_refine(table->references) ||
                         (queries && !seine_can_refine(queries));
    if (options->no_refine && (options->min_aligned > 0 || options->min_aligned_shorter > 0))
        return seine_invalid(err, "--min-aligned%s needs markers on both sides, and no --no-refine",
                             options->min_aligned > 0 ? "" : "-shorter");
    /* With no alignment to confirm it, an insignificant pair may be unrelated. */
    if (options->no_refine && options->top) options->all = false;
    return SEINE_OK;
}

static seine_status all_run(seine_pair_table *table, const seine_index *queries,
                            pair_counts *counts, seine_error *err) {
    seine_group *group = &table->references->context->group;
    SEINE_TRY(seine_all_agree(group, choose_refining(table, queries, err), err));
    seine_rows rows = {0};
    do {
        rows = queries ? all_plan_pass(queries, table->references, rows.first + rows.count)
                       : seine_all_rows(table->references);
        SEINE_TRY(all_run_pass(table, queries, rows, counts, err));
    } while (queries && rows.first + rows.count < seine_n_genomes(queries));
    seine_all_sum(group, &counts->n_written, 1);
    seine_all_sum(group, &counts->n_unknown, 1);
    seine_all_sum(group, &counts->n_unaligned, 1);
    return SEINE_OK;
}

static void say_left_out(const seine_pair_table *table, uint64_t n_possible, pair_counts counts) {
    const seine_compare_options *options = &table->options;
    seine_context *context = table->references->context;
    uint64_t n_written = counts.n_written, n_unaligned = counts.n_unaligned;
    if (seine_is_matrix(options->format)) {
        if (counts.n_unknown)
            seine_say(context, SEINE_WARNING,
                      "%" PRIu64
                      " cells are unknown and written as %s: their genomes are unrelated%s",
                      counts.n_unknown, options->format == SEINE_PHYLIP ? "distance 1" : "NA",
                      n_unaligned ? ", or too little of one aligns (see --min-aligned)" : "");
        return;
    }
    seine_buffer reasons = {0};
    if (options->top)
        seine_buffer_add_text(&reasons, ", not significant");
    else if (!options->all)
        seine_buffer_add_text(&reasons, ", not significant (--all prints those)");
    if (n_unaligned) seine_buffer_add_text(&reasons, ", too little aligned (see --min-aligned)");
    if (options->min_ani > 0) seine_buffer_add_text(&reasons, ", below --min-ani");
    if (options->top) seine_buffer_add_text(&reasons, ", past --top");
    if (reasons.size && n_written < n_possible)
        seine_say(context, SEINE_NOTE, "%" PRIu64 " of %" PRIu64 " pairs left out:%.*s",
                  n_possible - n_written, n_possible, (int)reasons.size - 1, reasons.data + 1);
    seine_buffer_free(&reasons);
}

seine_status seine_all_write_table(seine_pair_table *table, const seine_index *queries,
                                   seine_status status, seine_error *err) {
    seine_context *context = table->references->context;
    uint64_t n_tested = seine_n_pairs(queries, table->references);
    pair_counts counts = {0};
    if (!status) status = all_run(table, queries, &counts, err);
    json_t *summary =
        json_pack("{s:s, s:o, s:b, s:o, s:o}", "command", queries ? "search" : "pairs", "index",
                  seine_json_name(table->references->path), "refined", !table->options.no_refine,
                  "pairs_tested", seine_json_count(n_tested), "pairs_written",
                  seine_json_count(counts.n_written));
    status = seine_all_conclude(context, status, &table->outputs, summary, err);
    if (!status && seine_is_root(context))
        say_left_out(table, n_tested * (!queries && table->options.top ? 2 : 1), counts);
    if (!status && seine_is_root(context)) seine_warn_of_missing_lineages(&table->taxa, NULL);
    seine_genome_taxa_free(&table->taxa);
    return seine_all_close_sink(&table->sink, context, status, err);
}

seine_status seine_check_percent(const char *name, double percent, seine_error *err) {
    if (!(percent <= 100))
        return seine_invalid(err, "--%s is %g, but must be a number from 0 to 100", name, percent);
    return percent > 0 && percent < 1
               ? seine_invalid(err, "--%s is in percent: did you mean %g?", name, 100 * percent)
               : SEINE_OK;
}

seine_status seine_check_thresholds(double min_ani, double min_aligned, double min_aligned_shorter,
                                    seine_error *err) {
    if (min_ani == 1) return seine_invalid(err, "--min-ani is in percent: did you mean 100?");
    SEINE_TRY(seine_check_percent("min-ani", min_ani, err));
    SEINE_TRY(seine_check_percent("min-aligned", min_aligned, err));
    return seine_check_percent("min-aligned-shorter", min_aligned_shorter, err);
}

static seine_status check_options(const seine_compare_options *options, bool is_search,
                                  seine_error *err) {
    SEINE_TRY(seine_check_thresholds(options->min_ani, options->min_aligned,
                                     options->min_aligned_shorter, err));
    if (is_search && options->format == SEINE_PHYLIP)
        return seine_invalid(
            err, "a PHYLIP matrix is square, so it comes from `pairs`; `merge` joins indexes");
    if (seine_is_matrix(options->format) && (options->top || options->min_ani > 0))
        return seine_invalid(err,
                             "a matrix has every pair, so it takes neither --top nor --min-ani");
    if (options->taxonomy && (!is_search || options->format != SEINE_TSV))
        return seine_invalid(err, "--taxonomy adds columns to a search in the format tsv only");
    if (options->table && options->format != SEINE_TSV)
        return seine_invalid(
            err, "a table in memory has the format tsv; other formats need an output file");
    return SEINE_OK;
}

seine_status seine_all_open_table(seine_pair_table *table, seine_path_check *check,
                                  seine_error *err) {
    seine_context *context = table->references->context;
    seine_taxonomy_files files = {.taxonomy = table->options.taxonomy,
                                  .taxids = table->options.taxids};
    seine_status status = SEINE_OK;
    if (seine_is_root(context)) {
        seine_path_check_input(check, table->references->path);
        seine_path_check_taxonomy(check, &files);
        status = seine_sink_open(&table->sink, context, check, table->options.summary_path,
                                 &table->outputs, err);
    }
    SEINE_TRY(seine_all_agree(&context->group, status, err));
    return seine_all_find_genome_taxa(table->references, &files, &table->taxa, err);
}

seine_status seine_pair_table_init(seine_pair_table *table, const seine_index *references,
                                   const seine_compare_options *options, bool is_search,
                                   seine_error *err) {
    *table = (seine_pair_table){.references = references,
                                .options = *options,
                                .sink = seine_pair_sink(options),
                                .outputs = seine_outputs_of(references->context),
                                .taxa.is_for_memory = options->table != NULL};
    return check_options(options, is_search, err);
}

seine_status seine_pairs(seine_index *index, const seine_compare_options *options,
                         seine_error *err) {
    SEINE_PUBLIC_CALL(index->context);
    seine_pair_table table;
    seine_status status = seine_pair_table_init(&table, index, options, false, err);
    if (!status) status = seine_all_open_table(&table, &(seine_path_check){0}, err);
    return seine_all_write_table(&table, NULL, status, err);
}
