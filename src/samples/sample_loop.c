#include "src/samples/sample_loop.h"

#include <stdlib.h>

#include "src/samples/failures.h"
#include "src/samples/resume.h"

/* For all open samples together. */
enum { MOST_DESCRIPTORS = 200 };

struct seine_open_sample {
    seine_outputs outputs;
    uint64_t fingerprint; /* from before it was read, for its record */
};

static const seine_sample *sample_at(const seine_sample_loop *self, size_t number) {
    return self->sheet.samples->items + number;
}

static seine_status open_outputs(const seine_sample_loop *self, size_t number,
                                 seine_outputs *outputs, seine_error *err) {
    const seine_sample *sample = sample_at(self, number);
    SEINE_TRY(seine_check_sheet_lock(&self->sheet, err));
    for (unsigned slot = 0; slot < SEINE_SAMPLE_OUTPUTS; slot++)
        SEINE_TRY(seine_outputs_open_reads(outputs, slot, sample->paths[slot], err));
    return seine_outputs_open(outputs, SEINE_SUMMARY_SLOT, sample->summary_path, true, err);
}

static seine_status write_reports(const seine_sample_loop *self, size_t number,
                                  seine_outputs *outputs, seine_error *err) {
    return self->ops->write_reports ? self->ops->write_reports(self->user, number, outputs, err)
                                    : SEINE_OK;
}

static seine_status commit_sample(const seine_sample_loop *self, size_t number,
                                  seine_open_sample *open, seine_error *err) {
    seine_outputs *outputs = &open->outputs;
    SEINE_TRY(write_reports(self, number, outputs, err));
    json_t *summary = self->ops->summarise(self->user, number);
    seine_describe_setting(self->sheet.context, summary);
    seine_buffer counts = {0};
    self->ops->pack_counts(self->user, number, &counts);
    seine_status status = seine_summary_write(outputs, summary, err);
    if (!status)
        status =
            seine_add_record(outputs, sample_at(self, number), open->fingerprint, &counts, err);
    json_decref(summary);
    seine_buffer_free(&counts);
    SEINE_TRY(status);
    /* A full disk shows here at the latest, before any earlier file is touched. */
    SEINE_TRY(seine_outputs_finish(outputs, err));
    SEINE_TRY(seine_remove_older_totals(&self->sheet, err));
    return seine_outputs_commit(outputs, err);
}

/* Inflating a stream takes one thread, so several samples keep the others busy. */
unsigned seine_samples_at_once(const seine_sample_loop *self, unsigned n_descriptors) {
    unsigned n_threads = self->sheet.context->n_threads;
    bool are_small =
        seine_are_many_and_small(self->sheet.samples, self->pending, self->n_pending, n_threads);
    return (unsigned)seine_min(MOST_DESCRIPTORS / n_descriptors,
                               are_small ? n_threads : (n_threads + 1) / 2);
}

static seine_open_sample begin_sample(const seine_sample_loop *self, size_t number) {
    return (seine_open_sample){
        .outputs = seine_outputs_of(self->sheet.context),
        .fingerprint = seine_sample_fingerprint(self->settings, sample_at(self, number))};
}

seine_status seine_sample_loop_open(seine_sample_loop *self, seine_feed *feed, seine_error *err) {
    size_t number = seine_sample_of_feed(self, feed);
    const seine_sample *sample = sample_at(self, number);
    feed->sources = sample->lanes;
    feed->n_sources = sample->n_lanes;
    feed->output_paths = sample->paths;
    feed->outputs = self->shared;
    if (self->shared) return SEINE_OK;
    seine_open_sample *open = self->open[number] = malloc(sizeof *open);
    if (!open) return seine_no_memory(err);
    *open = begin_sample(self, number);
    feed->outputs = &open->outputs;
    return open_outputs(self, number, &open->outputs, err);
}

static void fail_sample(seine_sample_loop *self, size_t number, bool removes_older) {
    self->has_failed[number] = true;
    seine_error why;
    if (removes_older && seine_remove_older_sample(&self->sheet, sample_at(self, number), &why))
        seine_say(self->sheet.context, SEINE_WARNING, "%s", why.message);
}

/* Bad input fails only its sample, and the others go on. Any other failure, such as a full disk,
 * says nothing about the sample, so it ends the run and the sample's earlier outputs stay. */
seine_status seine_sample_loop_close(seine_sample_loop *self, const seine_feed *feed,
                                     seine_status status, seine_error *err) {
    if (self->shared) return status;
    size_t number = seine_sample_of_feed(self, feed);
    const seine_sample *sample = sample_at(self, number);
    seine_open_sample *open = self->open[number];
    bool is_bad = seine_is_samples_fault(sample, status);
    if (!status) status = commit_sample(self, number, open, err);
    if (open) seine_outputs_close(&open->outputs);
    free(open);
    if (!is_bad) {
        if (status) seine_error_prefix(err, "sample %s", sample->name);
        return status;
    }
    seine_say_sample_failed(self->sheet.context, sample, err);
    fail_sample(self, number, true);
    return SEINE_OK;
}

/* If an earlier run finished the sample, the command takes over its counts. */
static bool is_finished(const seine_sample_loop *self, size_t number) {
    const seine_sample *sample = sample_at(self, number);
    seine_buffer counts = {0};
    bool found =
        seine_read_record(sample, seine_sample_fingerprint(self->settings, sample), &counts) &&
        self->ops->unpack_counts(self->user, number, &counts);
    seine_buffer_free(&counts);
    return found;
}

/* Only rank 0 gets the counts of the samples that are finished. */
static seine_status all_list_pending(seine_sample_loop *self, seine_error *err) {
    seine_context *context = self->sheet.context;
    const seine_samples *samples = self->sheet.samples;
    bool resumes = self->resumes && seine_is_root(context), *finished;
    SEINE_TRY(
        seine_all_alloc(&context->group, samples->count, sizeof *finished, (void *)&finished, err));
    for (size_t i = 0; resumes && i < samples->count; i++)
        finished[i] = is_finished(self, i);
    seine_all_broadcast(&context->group, finished, samples->count * sizeof *finished, 0);
    for (size_t i = 0; i < samples->count; i++)
        if (!finished[i]) self->pending[self->n_pending++] = seine_sample_assignment(samples, i);
    free(finished);
    if (resumes)
        seine_say(context, SEINE_NOTE, "%zu of %zu samples are finished already",
                  samples->count - self->n_pending, samples->count);
    return SEINE_OK;
}

static seine_status all_read(seine_sample_loop *self, uint64_t own_bytes, seine_error *err) {
    SEINE_TRY(self->ops->all_load(self->user, err));
    self->is_loaded = true;
    seine_phase_begin(&self->sheet.context->statistics, self->phase, own_bytes);
    return self->ops->all_read(self->user, err);
}

static bool has_failed(const void *loop, size_t number) {
    return ((const seine_sample_loop *)loop)->has_failed[number];
}

/* Each rank reads whole samples. */
static seine_status all_read_dealt(seine_sample_loop *self, seine_error *err) {
    seine_group *group = &self->sheet.context->group;
    uint64_t own_bytes = 0;
    bool is_dealt = seine_assign_own(self->pending, &self->n_pending, group->comm->size,
                                     group->comm->rank, &own_bytes);
    SEINE_TRY(seine_all_agree(group, is_dealt ? SEINE_OK : seine_no_memory(err), err));
    SEINE_TRY(all_read(self, own_bytes, err));
    seine_all_sum(group, self->has_failed, self->sheet.samples->count);
    seine_status status = seine_report_failed_samples(self->sheet.samples, has_failed, self, err);
    self->has_bad_samples = status != SEINE_OK;
    return status;
}

/* All ranks read the one pending sample together. */
static seine_status all_read_shared(seine_sample_loop *self, seine_outputs *outputs,
                                    seine_error *err) {
    seine_context *context = self->sheet.context;
    size_t number = self->pending->item;
    self->shared = outputs;
    seine_status status = seine_all_agree(
        &context->group,
        seine_is_root(context) ? open_outputs(self, number, outputs, err) : SEINE_OK, err);
    if (!status) status = all_read(self, sample_at(self, number)->size_bytes, err);
    self->shared = NULL;
    return status;
}

/* A sheet's only sample, or the only one that is left. */
static seine_status all_read_last(seine_sample_loop *self, seine_error *err) {
    seine_group *group = &self->sheet.context->group;
    size_t number = self->pending->item;
    const seine_sample *sample = sample_at(self, number);
    bool root = seine_is_root(self->sheet.context);
    seine_open_sample open = begin_sample(self, number);
    seine_status status = all_read_shared(self, &open.outputs, err);
    self->has_bad_samples = self->is_loaded && seine_is_samples_fault(sample, status);
    if (!status)
        status =
            seine_all_agree(group, root ? commit_sample(self, number, &open, err) : SEINE_OK, err);
    seine_outputs_close(&open.outputs);
    if (status) seine_error_prefix(err, "sample %s", sample->name);
    if (status == SEINE_RANKS_LOST) return status;
    seine_all_broadcast(group, &self->has_bad_samples, sizeof(bool), 0);
    if (self->has_bad_samples) fail_sample(self, number, root);
    return status;
}

static seine_status all_read_sheet(seine_sample_loop *self, seine_error *err) {
    seine_context *context = self->sheet.context;
    seine_status status = !self->n_pending       ? SEINE_OK
                          : self->n_pending == 1 ? all_read_last(self, err)
                                                 : all_read_dealt(self, err);
    if (status && !self->has_bad_samples) return status;
    /* After bad samples, the totals are of the others. */
    seine_status written = SEINE_OK;
    seine_error why;
    if (seine_is_root(context)) written = seine_remove_older_totals(&self->sheet, &why);
    if (seine_is_root(context) && !written) written = self->ops->write_totals(self->user, &why);
    if (written) *err = why;
    return seine_all_agree(&context->group, written ? written : status, err);
}

seine_status seine_all_loop_over_samples(seine_sample_loop *self, seine_error *err) {
    seine_sheet_outputs *sheet = &self->sheet;
    seine_group *group = &sheet->context->group;
    size_t count = sheet->samples->count;
    bool root = seine_is_root(sheet->context), has_sheet = sample_at(self, 0)->run != NULL;
    SEINE_TRY(seine_all_alloc(group, count, sizeof *self->pending, &self->pending, err));
    SEINE_TRY(seine_all_alloc(group, count, sizeof(seine_open_sample *), (void *)&self->open, err));
    SEINE_TRY(
        seine_all_alloc(group, count, sizeof *self->has_failed, (void *)&self->has_failed, err));
    if (has_sheet) SEINE_TRY(seine_all_lock_sheet(sheet, self->resumes, err));
    SEINE_TRY(all_list_pending(self, err));
    const char *summary_path = root ? sheet->summary_path : NULL;
    SEINE_TRY(seine_all_agree(
        group, seine_outputs_open(sheet->outputs, SEINE_SUMMARY_SLOT, summary_path, true, err),
        err));
    if (has_sheet) return all_read_sheet(self, err);
    SEINE_TRY(all_read_shared(self, sheet->outputs, err));
    return seine_all_agree(group, root ? write_reports(self, 0, sheet->outputs, err) : SEINE_OK,
                           err);
}

void seine_sample_loop_free(seine_sample_loop *self) {
    free(self->pending);
    free((void *)self->open);
    free(self->has_failed);
}
