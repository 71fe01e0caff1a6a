#include "src/compare/pair_finder.h"

#include <stdlib.h>

#include "src/base/text.h"
#include "src/compare/short_pairs.h"

/* A batch is sized for about 16 MB of text. With 8 batches each, no rank or thread has over 1/8
 * more of a triangle than the mean. */
enum { PAIRS_PER_BATCH = 1 << 17, LEAST_ROWS = 16, BATCHES_EACH = 8 };
/* Past this many places in all genomes' lists of nearest, pairs are compared from both sides. */
enum { MOST_NEAREST = 1 << 24 };

static seine_criteria criteria_of(const seine_compare_options *options) {
    seine_criteria criteria =
        seine_criteria_of(options->min_ani, options->min_aligned, options->min_aligned_shorter);
    bool by_default = options->min_aligned == 0 && options->min_aligned_shorter == 0;
    if (by_default && !options->all)
        criteria.min_either_aligned = SEINE_RELATIVE_PERCENT * SEINE_SHARE_UNITS;
    /* A plasmid would be at distance 0 from every genome that holds it. */
    if (by_default && seine_is_matrix(options->format))
        criteria.min_share_ratio = SEINE_FRAGMENT_PERCENT;
    criteria.keeps_no_signal = options->all && !options->top;
    return criteria;
}

static seine_selection selection_of(const seine_pair_finder *self, bool within_one,
                                    const seine_params *params,
                                    const seine_compare_options *options) {
    bool matrix = seine_is_matrix(options->format);
    bool once = within_one && !matrix && (!options->top || self->needs_nearest);
    bool wants_signal = options->min_ani > 0 || options->min_aligned > 0 ||
                        options->min_aligned_shorter > 0 || (options->top && !options->no_refine);
    return (seine_selection){
        .space = once                    ? SEINE_LATER_PAIRS
                 : within_one && !matrix ? SEINE_OTHER_PAIRS
                                         : SEINE_ALL_PAIRS,
        .level = matrix || (options->all && wants_signal) ? SEINE_KEEP_SIGNAL
                 : options->all                           ? SEINE_KEEP_ALL
                                                          : SEINE_KEEP_SIGNIFICANT,
        .min_ani = options->no_refine ? options->min_ani
                                      : seine_least_kmer_ani(&self->criteria, params->sketch_k),
        .top = options->no_refine && !once ? options->top : 0,
        .exhaustive = options->exhaustive};
}

/* The same on every rank. */
static uint32_t choose_batch_rows(const seine_pair_finder *self,
                                  const seine_compare_options *options) {
    const seine_comparison *comparison = &self->comparison;
    const seine_context *context = comparison->context;
    uint64_t n_queries = comparison->batch.queries.n_rows,
             n_threads = seine_threads_of_job(context),
             n_references = comparison->batch.references.n_rows;
    uint64_t per_row = (uint64_t)(comparison->kept_share * (double)n_references);
    if (seine_is_matrix(options->format)) per_row = seine_max(per_row, n_references / 16);
    if (self->top && options->no_refine) per_row = seine_min(per_row, self->top);
    uint64_t for_threads =
        seine_max(n_queries / (BATCHES_EACH * n_threads), context->backend->sketch->tile_rows);
    uint64_t for_ranks = n_queries / (BATCHES_EACH * (uint64_t)context->comm->size);
    uint32_t rows = SEINE_SLICE_ROWS;
    while ((rows > LEAST_ROWS && rows * per_row > PAIRS_PER_BATCH) || rows > for_threads ||
           (rows > 1 && seine_has_peers(context) && rows > for_ranks))
        rows /= 2;
    return rows;
}

/* Makes as many as there is room for, but at least one, so that a lack of memory is reported. */
static seine_status make_threads(seine_pair_finder *self, unsigned n_wanted, bool refines,
                                 seine_error *err) {
    seine_context *context = self->comparison.context;
    uint64_t n_own = seine_div_up(self->n_batches, (uint64_t)context->comm->size);
    uint64_t n_fitting = seine_work_room(context) / (refines ? 4 : 1) /
                         seine_batch_runner_bytes(&self->comparison, self->batch_rows);
    /* A lone thread refines on all threads, which serves a few queries better than one each. */
    if (refines && n_own < context->n_threads) n_own = 1;
    unsigned count = (unsigned)seine_max(1, seine_min(n_wanted, seine_min(n_own, n_fitting)));
    self->threads = calloc(count, sizeof *self->threads);
    if (!self->threads) return seine_no_memory(err);
    self->n_threads = count;
    for (unsigned i = 0; i < count; i++) {
        seine_batch_runner *runner = &self->threads[i].runner;
        SEINE_TRY(seine_batch_runner_init(runner, &self->comparison, self->batch_rows, err));
        if (self->needs_nearest && !refines) SEINE_TRY(seine_batch_use_cutoffs(runner, err));
    }
    return SEINE_OK;
}

seine_status seine_pair_finder_init(seine_pair_finder *self, const seine_index *queries,
                                    seine_rows rows, const seine_index *references,
                                    const seine_compare_options *options, unsigned n_in_flight,
                                    seine_error *err) {
    if (!(options->min_ani >= 0 && options->min_ani <= 100))
        return seine_invalid(err, "the least ANI must be from 0 to 100");
    if (!(options->min_aligned <= 100 && options->min_aligned_shorter <= 100))
        return seine_invalid(err, "the least aligned share must be at most 100");
    uint64_t n_references = seine_n_genomes(references);
    self->criteria = criteria_of(options);
    self->top = (unsigned)seine_min(options->top, seine_max(n_references, 1));
    self->needs_nearest =
        !queries && self->top &&
        self->top * n_references <= seine_env_integer("SEINE_MOST_NEAREST", MOST_NEAREST);
    if (self->needs_nearest && !options->no_refine && !options->exhaustive)
        self->most_refined = 2 * seine_shortlist_length(self->top);
    self->estimator =
        (seine_estimator){.queries = queries ? queries : references, .references = references};
    seine_selection selection = selection_of(self, !queries, &references->params, options);
    selection.queries = rows;
    SEINE_TRY(seine_comparison_init(&self->comparison, queries, references, &selection, err));
    bool threaded = !n_in_flight || self->needs_nearest;
    self->batch_rows = threaded ? choose_batch_rows(self, options) : SEINE_SLICE_ROWS;
    /* A small comparison is then one batch, so its tiles come in order. */
    if (n_in_flight) self->batch_rows = (uint32_t)seine_max(self->batch_rows, LEAST_ROWS);
    self->n_batches = seine_div_up(self->comparison.batch.queries.n_rows, self->batch_rows);
    SEINE_TRY(make_threads(self, threaded ? references->context->n_threads : n_in_flight,
                           !options->no_refine, err));
    return options->no_refine
               ? SEINE_OK
               : seine_refiner_create(queries, references, 0, &self->estimator.refiner, err);
}

seine_status seine_all_add_short_pairs(seine_pair_finder *self, seine_error *err) {
    uint64_t ratio = seine_short_ratio(&self->estimator.references->params);
    bool may_meet = self->criteria.min_both_aligned * ratio < 100ULL * SEINE_SHARE_UNITS &&
                    self->criteria.min_share_ratio * ratio < 100;
    return self->estimator.refiner && may_meet
               ? seine_all_find_short_pairs(&self->comparison, &self->short_pairs, err)
               : SEINE_OK;
}

void seine_pair_finder_free(seine_pair_finder *self) {
    for (unsigned i = 0; i < self->n_threads; i++) {
        seine_batch_runner_free(&self->threads[i].runner);
        seine_buffer_free(&self->threads[i].matches);
    }
    free(self->threads);
    seine_buffer_free(&self->short_pairs);
    seine_refiner_destroy(self->estimator.refiner);
    seine_comparison_free(&self->comparison);
}

seine_rows seine_batch_queries(const seine_pair_finder *self, uint64_t batch) {
    uint32_t first = (uint32_t)(batch * self->batch_rows);
    return (seine_rows){.first = first,
                        .count = (uint32_t)seine_min(
                            self->batch_rows, self->comparison.batch.queries.n_rows - first)};
}

int seine_rank_of_query(const seine_pair_finder *self, uint32_t query) {
    return (int)(query / self->batch_rows % (uint32_t)self->comparison.context->comm->size);
}
