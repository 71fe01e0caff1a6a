/* `filter`: one sample over all ranks, or many samples dealt over ranks and threads. */
#include <stdlib.h>

#include "src/base/deal.h"
#include "src/reads/screen_summary.h"

/* A sample holds up to 7 descriptors and two read-ahead rings. */
enum { MAX_AT_ONCE = 24 };
/* Beside a result's counts: whether the sample failed. */
enum { FAILED = SEINE_RESULT_COUNTS - 1 };

typedef struct {
    seine_screening screening;
    seine_context *context;
    seine_samples samples;
    seine_outputs outputs; /* the summary's, and those of a sample from the command line */
    seine_screener **screeners;
    uint64_t *counts;
    seine_share *shares; /* this rank's samples, largest first */
    size_t n_shares;
    _Atomic size_t n_taken;
    unsigned n_at_once;
} screen;

typedef struct {
    screen *owner;
    const seine_sample *sample;
    unsigned first_workspace;
} sample_run;

static seine_status work(void *user, unsigned worker, const seine_read_tile *tile,
                         seine_error *err) {
    const sample_run *run = user;
    unsigned workspace = run->first_workspace + worker;
    return seine_screener_work(run->owner->screeners + workspace, &run->owner->screening, workspace,
                               run->sample->paths, tile, err);
}

static seine_status open_sample(const seine_sample *sample, seine_outputs *outputs,
                                seine_error *err) {
    for (unsigned slot = 0; slot < SEINE_RESULT_TEXTS; slot++)
        SEINE_TRY(seine_outputs_open(outputs, slot, sample->paths[slot], true, err));
    return seine_outputs_open(outputs, SEINE_SUMMARY_SLOT, sample->summary_path, false, err);
}

/* `n_workers` is 0 to spread the sample over all ranks. */
static seine_status feed_sample(screen *self, size_t number, unsigned first_workspace,
                                unsigned n_workers, seine_outputs *outputs, seine_error *err) {
    const seine_sample *sample = self->samples.items + number;
    sample_run run = {self, sample, first_workspace};
    seine_feed feed = {
        self->context,   sample->lanes,
        sample->n_lanes, self->screening.options->interleaved && !sample->lanes->paths[1],
        !n_workers,      n_workers,
        outputs,         .work = work,
        .user = &run};
    SEINE_TRY(seine_feed_run(&feed, err));
    memcpy(self->counts + number * SEINE_RESULT_COUNTS, feed.counts, sizeof feed.counts);
    if (feed.counts[SEINE_SEEMS_INTERLEAVED])
        seine_say(self->context, SEINE_WARNING,
                  "%s looks interleaved, but its reads are judged one by one; "
                  "--interleaved keeps mates together",
                  sample->lanes->paths[0]);
    seine_warn_of_no_kmers(self->screening.index, feed.counts[SEINE_BASES_IN],
                           feed.counts[SEINE_KMERS_IN]);
    return SEINE_OK;
}

static seine_status finish_sample(screen *self, size_t number, seine_outputs *outputs,
                                  seine_error *err) {
    json_t *summary = seine_screen_summary(&self->screening, self->samples.items + number, 1,
                                           self->counts + number * SEINE_RESULT_COUNTS);
    seine_status status = seine_summary_write(outputs, summary, err);
    json_decref(summary);
    return status ? status : seine_outputs_commit(outputs, err);
}

/* A bad sample is named and noted, and the others go on. */
static seine_status run_samples(void *shared, unsigned member, seine_error *err) {
    screen *self = shared;
    unsigned n_workers = self->context->n_threads / self->n_at_once;
    for (size_t i; (i = self->n_taken++) < self->n_shares;) {
        size_t number = self->shares[i].item;
        seine_outputs outputs = seine_outputs_of(self->context);
        seine_status status = open_sample(self->samples.items + number, &outputs, err);
        if (!status)
            status = feed_sample(self, number, member * n_workers, n_workers, &outputs, err);
        if (!status) status = finish_sample(self, number, &outputs, err);
        seine_outputs_close(&outputs);
        if (status == SEINE_STOPPED) return status;
        if (status)
            seine_say(self->context, SEINE_WARNING, "sample %s failed: %s",
                      self->samples.items[number].name, err->message);
        self->counts[number * SEINE_RESULT_COUNTS + FAILED] = status != SEINE_OK;
    }
    return SEINE_OK;
}

static seine_status run_own_samples(seine_service *service, void *user, seine_error *err) {
    screen *self = user;
    self->screening.service = service;
    /* Inflating is the slow part and takes a thread a file, so a sample has two workers or more. */
    self->n_at_once = (unsigned)seine_max(
        1, seine_min(seine_min(self->n_shares, MAX_AT_ONCE), self->context->n_threads / 2));
    return seine_team_run(self->n_at_once, run_samples, self, err);
}

static seine_status deal_samples(screen *self, uint64_t *own_bytes, seine_error *err) {
    const seine_samples *samples = &self->samples;
    for (size_t i = 0; i < samples->count; i++)
        self->shares[i] =
            (seine_share){i, samples->items[i].size_bytes, samples->items[i].from_stream ? 0 : -1};
    if (!seine_deal(self->shares, samples->count, self->context->comm->size))
        return seine_no_memory(err);
    for (size_t i = 0; i < samples->count; i++) {
        if (self->shares[i].rank != self->context->comm->rank) continue;
        *own_bytes += self->shares[i].size;
        self->shares[self->n_shares++] = self->shares[i];
    }
    return SEINE_OK;
}

static seine_status report_failures(const screen *self, seine_error *err) {
    seine_buffer names = {0};
    size_t n_failed = 0;
    for (size_t i = 0; i < self->samples.count; i++)
        if (self->counts[i * SEINE_RESULT_COUNTS + FAILED])
            seine_buffer_printf(&names, "%s%s", n_failed++ ? ", " : "",
                                self->samples.items[i].name);
    if (n_failed)
        seine_error_set(err, "%zu of %zu samples failed; the others are finished: %.*s", n_failed,
                        self->samples.count, (int)names.size, names.size ? names.data : "");
    seine_buffer_free(&names);
    return n_failed ? SEINE_FAILED : SEINE_OK;
}

static seine_status screen_many(screen *self, seine_error *err) {
    seine_context *context = self->context;
    uint64_t own_bytes = 0;
    SEINE_TRY(seine_all_alloc(&context->group, self->samples.count, sizeof *self->shares,
                              &self->shares, err));
    SEINE_TRY(seine_all_agree(&context->group, deal_samples(self, &own_bytes, err), err));
    SEINE_TRY(seine_index_load(self->screening.index, err));
    seine_phase_begin(&context->statistics, SEINE_PHASE_SCREEN, own_bytes);
    SEINE_TRY(
        seine_all_serve_filter(self->screening.index, SEINE_LOOK_UP, run_own_samples, self, err));
    seine_all_or(&context->group, self->counts, self->samples.count * SEINE_RESULT_COUNTS);
    return report_failures(self, err);
}

typedef struct {
    screen *owner;
    seine_outputs *outputs;
} spread_run;

static seine_status run_spread(seine_service *service, void *user, seine_error *err) {
    const spread_run *run = user;
    run->owner->screening.service = service;
    return feed_sample(run->owner, 0, 0, 0, run->outputs, err);
}

static seine_status screen_one(screen *self, seine_outputs *outputs, seine_error *err) {
    seine_context *context = self->context;
    const seine_sample *sample = self->samples.items;
    spread_run run = {self, outputs};
    bool root = seine_is_root(context);
    SEINE_TRY(
        seine_all_agree(&context->group, root ? open_sample(sample, outputs, err) : SEINE_OK, err));
    SEINE_TRY(seine_index_load(self->screening.index, err));
    seine_phase_begin(&context->statistics, SEINE_PHASE_SCREEN, sample->size_bytes);
    SEINE_TRY(seine_all_serve_filter(self->screening.index, SEINE_LOOK_UP, run_spread, &run, err));
    return seine_all_agree(&context->group,
                           root && sample->name ? finish_sample(self, 0, outputs, err) : SEINE_OK,
                           err);
}

static seine_status run(screen *self, seine_error *err) {
    seine_context *context = self->context;
    const seine_screen_options *options = self->screening.options;
    SEINE_TRY(seine_match_rule_of(options, &self->screening.rule, err));
    SEINE_TRY(
        seine_all_make_samples(context, options, self->screening.index->path, &self->samples, err));
    SEINE_TRY(seine_all_alloc(&context->group, context->n_threads, sizeof(seine_screener *),
                              &self->screeners, err));
    SEINE_TRY(seine_all_alloc(&context->group, self->samples.count * SEINE_RESULT_COUNTS,
                              sizeof *self->counts, &self->counts, err));
    const char *summary_path = seine_is_root(context) ? options->summary_path : NULL;
    SEINE_TRY(seine_all_agree(
        &context->group,
        seine_outputs_open(&self->outputs, SEINE_SUMMARY_SLOT, summary_path, false, err), err));
    if (self->samples.count > 1) return screen_many(self, err);
    if (!options->sheet_path) return screen_one(self, &self->outputs, err);
    seine_outputs own = seine_outputs_of(context);
    seine_status status = screen_one(self, &own, err);
    seine_outputs_close(&own);
    if (status) seine_error_prefix(err, "sample %s", self->samples.items->name);
    return status;
}

seine_status seine_screen(seine_index *index, const seine_screen_options *options,
                          seine_error *err) {
    seine_context *context = index->context;
    screen self = {
        .screening = {index, options}, .context = context, .outputs = seine_outputs_of(context)};
    seine_status status = run(&self, err);
    json_t *summary = status ? NULL
                             : seine_screen_summary(&self.screening, self.samples.items,
                                                    self.samples.count, self.counts);
    json_int_t n_in = json_integer_value(json_object_get(summary, "seqs_in"));
    json_int_t n_out = json_integer_value(json_object_get(summary, "seqs_out"));
    status = seine_all_conclude(context, status, &self.outputs, summary, err);
    if (!status && seine_is_root(context))
        seine_say(context, SEINE_NOTE, "kept %lld of %lld reads (%.2f%%)", n_out, n_in,
                  n_in ? 100.0 * (double)n_out / (double)n_in : 0);
    for (unsigned i = 0; self.screeners && i < context->n_threads; i++)
        seine_screener_free(self.screeners[i]);
    free(self.screeners);
    free(self.counts);
    free(self.shares);
    seine_samples_free(&self.samples);
    return status;
}
