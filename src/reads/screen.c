/* `filter`: its samples, through the pipeline and the indexes' filters. */
#include <stdlib.h>
#include <unistd.h>

#include "src/base/checksum.h"
#include "src/pipeline/pipeline.h"
#include "src/reads/clean_sheet.h"
#include "src/reads/sample_checks.h"
#include "src/reads/sample_outputs.h"
#include "src/reads/screen_summary.h"
#include "src/reads/screener.h"
#include "src/samples/sample_loop.h"

typedef struct {
    seine_screening screening;
    seine_context *context;
    seine_samples samples;
    seine_outputs outputs; /* the summary's, and those of a sample from the command line */
    seine_sample_loop loop;
    seine_screen_counts *counts;    /* of each sample */
    seine_index_counts *of_indexes; /* the same, for each index in turn */
} screen;

/* A checksum of the indexes and of every option that can change an output, but for those that only
 * name files. It is 0 if an index is not that of a file. */
static uint64_t checksum_of_settings(const seine_screening *screening) {
    const seine_screen_options *options = screening->options;
    const bool flags[] = {options->interleaved,   options->deplete, options->count_low_complexity,
                          options->no_name_check, options->rename,  options->keep_short,
                          options->single};
    uint64_t sum = seine_checksum(flags, sizeof flags, 0);
    sum = seine_checksum(&options->min_hits, sizeof options->min_hits, sum);
    sum = seine_checksum(&options->min_fraction, sizeof options->min_fraction, sum);
    for (size_t i = 0; i < screening->index_set.count; i++) {
        const seine_index *index = screening->index_set.indexes[i];
        if (!index->path || index->changed) return 0;
        /* The directory has the parameters, and a checksum that covers all else in the file. */
        sum = seine_checksum(&index->file.directory, sizeof index->file.directory, sum);
    }
    return sum;
}

static seine_index_counts *index_counts_of(const screen *self, size_t number) {
    return self->of_indexes + number * self->screening.index_set.count;
}

static size_t index_counts_bytes(const screen *self) {
    return self->screening.index_set.count * sizeof *self->of_indexes;
}

static void pack_counts(void *user, size_t number, seine_buffer *packed) {
    const screen *self = user;
    seine_buffer_add(packed, self->counts + number, sizeof *self->counts);
    seine_buffer_add(packed, index_counts_of(self, number), index_counts_bytes(self));
}

static bool unpack_counts(void *user, size_t number, const seine_buffer *packed) {
    screen *self = user;
    if (packed->size != sizeof *self->counts + index_counts_bytes(self)) return false;
    memcpy(self->counts + number, packed->data, sizeof *self->counts);
    memcpy(index_counts_of(self, number), packed->data + sizeof *self->counts,
           index_counts_bytes(self));
    return true;
}

static json_t *summarise(void *user, size_t number) {
    const screen *self = user;
    return seine_screen_summary(&self->screening, self->samples.items + number, 1,
                                self->counts + number, index_counts_of(self, number));
}

static seine_status open_sample(void *user, seine_feed *feed, seine_error *err) {
    screen *self = user;
    seine_sample_run *run = feed->own;
    const seine_index_set *index_set = &self->screening.index_set;
    size_t number = seine_sample_of_feed(&self->loop, feed);
    *run = (seine_sample_run){.sample = self->samples.items + number,
                              .begins_outputs = !self->loop.shared || seine_is_root(self->context),
                              .of_indexes = index_counts_of(self, number),
                              .evidence = calloc(index_set->count, sizeof *run->evidence),
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .spool_fd = -1};
    feed->n_outputs = seine_bin_slot(seine_bin_count(index_set));
    return run->evidence ? seine_sample_loop_open(&self->loop, feed, err) : seine_no_memory(err);
}

static seine_status close_sample(void *user, seine_feed *feed, seine_status status,
                                 seine_error *err) {
    screen *self = user;
    seine_sample_run *run = feed->own;
    self->counts[seine_sample_of_feed(&self->loop, feed)] = run->counts;
    free(run->evidence);
    json_decref(run->bam_renames);
    if (run->spool_fd >= 0) close(run->spool_fd);
    return seine_sample_loop_close(&self->loop, feed, status, err);
}

static seine_status check(void *user, seine_feed *feed, const seine_source_view *view,
                          seine_error *err) {
    return seine_check_sample_source(&((screen *)user)->screening, feed, view, err);
}

static seine_status work(void *user, seine_worker *worker, seine_batch *batch, seine_error *err) {
    return seine_screen_batch(&((screen *)user)->screening, worker, batch, err);
}

static void free_worker(void *user, void *own) {
    (void)user;
    seine_screener_free(own);
}

static seine_status consume(seine_service *service, void *user, seine_error *err) {
    screen *self = user;
    const seine_screen_options *options = self->screening.options;
    seine_index_set *index_set = &self->screening.index_set;
    index_set->service = service;
    seine_consumer consumer = {
        .context = self->context,
        .user = self,
        .framing = {.layout = options->interleaved ? SEINE_INTERLEAVED
                              : options->single    ? SEINE_SINGLE
                                                   : SEINE_AS_IT_LOOKS,
                    .bare_mate_names = options->out[1] != NULL,
                    .symbol_bits = self->screening.index->filter.shape.symbol_bits,
                    .overlap = index_set->most_k - 1},
        .n_feeds = self->loop.n_pending,
        .most_at_once = seine_samples_at_once(&self->loop, 10 + 2 * seine_bin_count(index_set)),
        .over_ranks = self->loop.shared != NULL,
        .numbers_fragments = options->rename,
        .feed_bytes = sizeof(seine_sample_run),
        .worker_bytes = sizeof(seine_screener),
        .open = open_sample,
        .check = check,
        .work = work,
        .close = close_sample,
        .free_worker = free_worker};
    return seine_pipeline_consume(&consumer, err);
}

static seine_status all_load(void *user, seine_error *err) {
    const seine_index_set *index_set = &((screen *)user)->screening.index_set;
    for (size_t i = 0; i < index_set->count; i++)
        SEINE_TRY(seine_index_load(index_set->indexes[i], err));
    return SEINE_OK;
}

static seine_status all_screen(void *user, seine_error *err) {
    screen *self = user;
    const seine_index_set *index_set = &self->screening.index_set;
    SEINE_TRY(seine_all_serve_filters(index_set->indexes, index_set->count, SEINE_LOOK_UP, consume,
                                      self, err));
    seine_all_sum(&self->context->group, &self->of_indexes->seqs_matched,
                  self->samples.count * index_counts_bytes(self) / sizeof(uint64_t));
    seine_all_sum(&self->context->group, &self->counts->seqs_in,
                  self->samples.count * sizeof *self->counts / sizeof(uint64_t));
    return SEINE_OK;
}

static seine_status write_clean_sheet(void *user, seine_error *err) {
    screen *self = user;
    return seine_write_clean_sheet(self->context, &self->samples, self->loop.has_failed, err);
}

static const seine_sample_ops ops = {.all_load = all_load,
                                     .all_read = all_screen,
                                     .summarise = summarise,
                                     .pack_counts = pack_counts,
                                     .unpack_counts = unpack_counts,
                                     .write_totals = write_clean_sheet};

static seine_status check_options(const seine_screen_options *options, seine_error *err) {
    if (options->single && (options->interleaved || options->reads[1]))
        return seine_invalid(err, "--single takes one file of reads, and no --interleaved");
    if (options->sheet_path && (options->reads[0] || options->out[1] || options->rest[1]))
        return seine_invalid(
            err, "--samples takes no files of reads, -O or --rest2; -o and --rest name folders");
    if (options->sheet_path) return SEINE_OK;
    if (options->interleaved && options->reads[1])
        return seine_invalid(err, "--interleaved takes one file of reads");
    if (options->rest[1] && !options->rest[0]) return seine_invalid(err, "--rest2 needs --rest");
    if (options->sheet_suffix && !options->bins_folder)
        return seine_invalid(err, "--suffix needs --samples or --bins");
    if (options->resume)
        return seine_invalid(err, "--resume skips whole samples of a sheet, so it needs --samples");
    return SEINE_OK;
}

static seine_status all_find_samples(seine_context *context, const seine_screen_options *options,
                                     seine_samples *samples, seine_error *err) {
    SEINE_TRY(check_options(options, err));
    const char *reads[] = {options->reads[0] ? options->reads[0] : "-", options->reads[1]};
    seine_samples_request request = {
        .inputs.paths = {reads, options->sheet_path ? 0 : 1 + (reads[1] != NULL)},
        .sheet_path = options->sheet_path,
        .may_be_unnamed = true,
        .pairing = reads[1] ? SEINE_FILES_IN_PAIRS : SEINE_FILES_UNPAIRED,
        .unpaired_folders = options->single || options->interleaved,
        /* Under one suffix, nothing in the outputs' names would tell formats apart. */
        .joining = options->sheet_suffix ? SEINE_JOIN_BY_KIND : SEINE_JOIN_BY_KIND_AND_FORMAT,
        .mixing = options->pool ? SEINE_POOL_MIXED : SEINE_REFUSE_MIXED};
    return seine_all_find_samples(context, &request, samples, err);
}

static seine_status run(screen *self, seine_error *err) {
    seine_context *context = self->context;
    seine_group *group = &context->group;
    const seine_screen_options *options = self->screening.options;
    seine_index_set *index_set = &self->screening.index_set;
    SEINE_TRY(seine_all_make_index_set(self->screening.index, options, index_set, err));
    SEINE_TRY(seine_check_bins(index_set, err));
    SEINE_TRY(all_find_samples(context, options, &self->samples, err));
    SEINE_TRY(seine_all_name_outputs(context, options, index_set, &self->samples, err));
    size_t count = self->samples.count;
    SEINE_TRY(seine_all_alloc(group, count * index_set->count, sizeof *self->of_indexes,
                              &self->of_indexes, err));
    SEINE_TRY(seine_all_alloc(group, count, sizeof *self->counts, &self->counts, err));
    self->loop = (seine_sample_loop){.ops = &ops,
                                     .user = self,
                                     .sheet = {.context = context,
                                               .samples = &self->samples,
                                               .summary_path = options->summary_path,
                                               .totals_paths = {self->samples.clean_sheet_path},
                                               .outputs = &self->outputs},
                                     .phase = SEINE_PHASE_SCREEN,
                                     .settings = checksum_of_settings(&self->screening),
                                     .resumes = options->resume};
    return seine_all_loop_over_samples(&self->loop, err);
}

seine_status seine_screen(seine_index *index, const seine_screen_options *options,
                          seine_error *err) {
    seine_context *context = index->context;
    SEINE_PUBLIC_CALL(context);
    screen self = {.screening = {.index = index, .options = options},
                   .context = context,
                   .outputs = seine_outputs_of(context)};
    seine_status status = run(&self, err);
    json_t *summary = status
                          ? NULL
                          : seine_screen_summary(&self.screening, self.samples.items,
                                                 self.samples.count, self.counts, self.of_indexes);
    status = seine_all_conclude(context, status, &self.outputs, summary, err);
    if (!status && self.counts && seine_is_root(context))
        seine_say_result(&self.screening, self.samples.count, self.counts);
    seine_index_set_free(&self.screening.index_set);
    free(self.counts);
    free(self.of_indexes);
    seine_sample_loop_free(&self.loop);
    seine_samples_free(&self.samples);
    return status;
}
