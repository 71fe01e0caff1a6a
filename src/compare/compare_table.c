#include "src/compare/compare_table.h"

#include <inttypes.h>
#include <stdlib.h>

#include "src/compare/pair_formats.h"
#include "src/compare/strip_runner.h"
#include "src/runtime/drafts.h"
#include "src/runtime/report.h"

/* A strip is sized for about 16 MB of text. One that makes far more hands it in early. */
enum { PAIRS_PER_STRIP = 1 << 17, DRAFT_BYTES = 1 << 20, HELD_BYTES = 32 << 20 };
enum { FIRST_QUERY, N_QUERIES };

typedef struct {
    seine_pair pair;
    uint64_t key;
} ranked_pair;

typedef struct {
    seine_strip_runner runner;
    seine_drafts drafts;
    seine_buffer ranked, sorted;
} worker;

typedef struct {
    seine_comparison comparison;
    const seine_compare_options *options;
    seine_outputs *outputs;
    worker *workers;
    unsigned *workers_of_rank;
    uint32_t strip_rows, next_query;
    uint64_t n_written;
} table;

static seine_status draw(void *user, seine_tile *tile, bool *none_left, seine_error *err) {
    table *self = user;
    uint32_t n_left = self->comparison.strip.queries.n_rows - self->next_query;
    *none_left = !n_left;
    tile->labels[FIRST_QUERY] = self->next_query;
    tile->labels[N_QUERIES] = seine_min(n_left, self->strip_rows);
    self->next_query += (uint32_t)tile->labels[N_QUERIES];
    return seine_should_stop(&self->comparison.context->group) ? seine_stopped(err) : SEINE_OK;
}

static int best_first(const void *left, const void *right) {
    uint64_t a = ((const ranked_pair *)left)->key, b = ((const ranked_pair *)right)->key;
    return (a < b) - (a > b);
}

static seine_status rank_pairs(const seine_comparison *comparison, worker *own,
                               const seine_pair **pairs, size_t count, seine_error *err) {
    ranked_pair *ranked = (ranked_pair *)seine_buffer_room(&own->ranked, count * sizeof *ranked);
    seine_pair *sorted = (seine_pair *)seine_buffer_room(&own->sorted, count * sizeof *sorted);
    if (!ranked || !sorted) return seine_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        seine_pair pair = (*pairs)[i];
        uint64_t collision = seine_max(comparison->queries->collisions[pair.query],
                                       comparison->references.collisions[pair.reference]);
        ranked[i] = (ranked_pair){
            pair, seine_rank_key(&comparison->host_rule,
                                 (seine_counts){pair.shared, pair.query_only, pair.reference_only},
                                 (uint32_t)collision, pair.reference)};
    }
    qsort(ranked, count, sizeof *ranked, best_first);
    for (size_t i = 0; i < count; i++)
        sorted[i] = ranked[i].pair;
    *pairs = sorted;
    return SEINE_OK;
}

static seine_status write_tile(const table *self, worker *own, const seine_pair_tile *tile,
                               seine_result *result, seine_turn *turn, seine_error *err) {
    const seine_comparison *comparison = &self->comparison;
    const seine_pair *next;
    SEINE_TRY(seine_tile_download(tile, &next, err));
    for (uint32_t query = tile->first_query; query < tile->first_query + tile->n_queries; query++) {
        size_t count =
            ((const uint32_t *)own->runner.n_kept.host)[query - own->runner.strip.first_query];
        const seine_pair *pairs = next;
        next += count;
        if (self->options->top) SEINE_TRY(rank_pairs(comparison, own, &pairs, count, err));
        seine_format_query(comparison, self->options->format, query, pairs, count,
                           own->drafts.texts);
        result->counts[0] += count;
        if (own->drafts.texts[0].size > DRAFT_BYTES)
            SEINE_TRY(seine_drafts_deliver(&own->drafts, result, err));
        if (result->texts[0].size > HELD_BYTES) SEINE_TRY(seine_turn_hand_in(turn, err));
    }
    return SEINE_OK;
}

static seine_status work(void *user, unsigned number, const seine_tile *strip, seine_result *result,
                         seine_turn *turn, seine_error *err) {
    const table *self = user;
    worker *own = self->workers + number;
    if (!own->runner.strip.kept) {
        seine_strip_runner_free(&own->runner);
        SEINE_TRY(seine_strip_runner_init(&own->runner, &self->comparison, self->strip_rows, err));
    }
    seine_drafts_begin(&own->drafts, &self->options->output_path, 1);
    seine_strip_begin(&own->runner, (uint32_t)strip->labels[FIRST_QUERY],
                      (uint32_t)strip->labels[N_QUERIES]);
    for (seine_pair_tile tile;;) {
        SEINE_TRY(seine_strip_next(&own->runner, &tile, err));
        if (!tile.n_queries) return seine_drafts_deliver(&own->drafts, result, err);
        SEINE_TRY(write_tile(self, own, &tile, result, turn, err));
    }
}

static seine_status retire(void *user, const seine_tile *strip, const seine_result *result,
                           bool whole, seine_error *err) {
    table *self = user;
    self->n_written += result->counts[0];
    if (whole) self->comparison.context->statistics.done_bytes += strip->labels[N_QUERIES];
    seine_progress_tick(&self->comparison.context->statistics);
    return seine_outputs_write(self->outputs, result->texts, 1, err);
}

static void cancel(void *user) { ((table *)user)->comparison.context->group.failed = true; }

static seine_status prepare(table *self, const seine_index *queries, const seine_index *references,
                            seine_error *err) {
    seine_context *context = references->context;
    SEINE_TRY(seine_index_fetch_sketches(references, err));
    if (queries) SEINE_TRY(seine_index_fetch_sketches(queries, err));
    SEINE_TRY(seine_comparison_init(&self->comparison, queries, references, self->options,
                                    seine_is_matrix(self->options->format), err));
    self->strip_rows = seine_comparison_strip_rows(&self->comparison, PAIRS_PER_STRIP);
    /* As many workers as there is room for, but one at least, whose failure says what is short. */
    uint64_t room = context->backend->uses_host_memory
                        ? context->host_bytes / 4
                        : context->allocator.cap_bytes - context->allocator.bytes_in_use;
    self->workers_of_rank[context->comm->rank] = (unsigned)seine_max(
        1, seine_min(context->n_threads,
                     room / seine_strip_runner_bytes(&self->comparison, self->strip_rows)));
    seine_buffer heading = {0};
    seine_format_heading(&self->comparison, self->options->format, &heading);
    seine_status status = seine_buffer_check(&heading, err);
    if (!status) status = seine_write_heading(self->outputs, heading.data, heading.size, err);
    seine_buffer_free(&heading);
    return status;
}

static seine_status run(table *self, const seine_index *queries, const seine_index *references,
                        seine_error *err) {
    seine_context *context = references->context;
    SEINE_TRY(seine_all_alloc(&context->group, context->n_threads, sizeof *self->workers,
                              &self->workers, err));
    SEINE_TRY(seine_all_alloc(&context->group, (size_t)context->comm->size, sizeof(unsigned),
                              &self->workers_of_rank, err));
    SEINE_TRY(seine_all_agree(&context->group, prepare(self, queries, references, err), err));
    seine_all_gather(&context->group, self->workers_of_rank, sizeof(unsigned));
    seine_phase_begin(&context->statistics, SEINE_PHASE_COMPARE,
                      self->comparison.strip.queries.n_rows);
    seine_stages stages = {self, draw, work, retire, cancel};
    return seine_all_agree(&context->group,
                           seine_pipeline_run(&stages,
                                              seine_has_peers(context) ? context->comm : NULL,
                                              self->workers_of_rank, err),
                           err);
}

static void say_left_out(const table *self) {
    const seine_compare_options *options = self->options;
    uint64_t n_possible =
        self->comparison.n_tested * (self->comparison.strip.space == SEINE_OTHER_PAIRS ? 2 : 1);
    if (seine_is_matrix(options->format) || self->n_written == n_possible) return;
    seine_buffer reasons = {0};
    if (!options->all) seine_buffer_add_text(&reasons, ", not significant (--all prints those)");
    if (options->min_ani > 0) seine_buffer_add_text(&reasons, ", below --min-ani");
    if (options->top) seine_buffer_add_text(&reasons, ", past --top");
    if (reasons.size)
        seine_say(self->comparison.context, SEINE_NOTE,
                  "%" PRIu64 " of %" PRIu64 " pairs left out:%.*s", n_possible - self->n_written,
                  n_possible, (int)reasons.size - 1, reasons.data + 1);
    seine_buffer_free(&reasons);
}

seine_status seine_all_write_table(const seine_index *queries, const seine_index *references,
                                   const seine_compare_options *options, seine_outputs *outputs,
                                   seine_status status, seine_error *err) {
    seine_context *context = references->context;
    table self = {.options = options, .outputs = outputs};
    if (!status) status = run(&self, queries, references, err);
    json_t *summary = json_pack("{s:s, s:o, s:o, s:o}", "command", queries ? "search" : "pairs",
                                "index", seine_json_name(references->path), "pairs_tested",
                                seine_json_count(self.comparison.n_tested), "pairs_written",
                                seine_json_count(self.n_written));
    status = seine_all_conclude(context, status, outputs, summary, err);
    if (!status && seine_is_root(context)) say_left_out(&self);
    for (worker *own = self.workers; own && own < self.workers + context->n_threads; own++) {
        seine_strip_runner_free(&own->runner);
        seine_drafts_free(&own->drafts);
        seine_buffer_free(&own->ranked);
        seine_buffer_free(&own->sorted);
    }
    seine_comparison_free(&self.comparison);
    free(self.workers);
    free(self.workers_of_rank);
    return status;
}

seine_status seine_all_open_table(const seine_index *references,
                                  const seine_compare_options *options, seine_claims *claims,
                                  seine_outputs *outputs, seine_error *err) {
    seine_context *context = references->context;
    const char *path = options->output_path ? options->output_path : "-";
    seine_status status = SEINE_OK;
    if (seine_is_matrix(options->format) && (options->top || options->min_ani > 0) &&
        !claims->status)
        claims->status = seine_invalid(
            &claims->err, "a matrix has every pair, so it takes neither --top nor --min-ani");
    if (seine_is_root(context)) {
        claims->refuse_stdout = seine_has_peers(context);
        seine_claim_input(claims, references->path);
        status = seine_open_outputs(outputs, claims, &path, 1, options->summary_path, err);
    }
    return seine_all_agree(&context->group, status, err);
}

seine_status seine_pairs(seine_index *index, const seine_compare_options *options,
                         seine_error *err) {
    seine_outputs outputs = seine_outputs_of(index->context);
    seine_claims claims = {0};
    return seine_all_write_table(NULL, index, options, &outputs,
                                 seine_all_open_table(index, options, &claims, &outputs, err), err);
}
