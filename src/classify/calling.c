#include "src/classify/calling.h"

#include "src/classify/batch_memory.h"
#include "src/classify/minimizer_data.h"
#include "src/classify/read_table.h"

typedef struct {
    seine_classify_run *run;
    seine_classified_sample *sample;
    const seine_scanned_batch *scanned;
    seine_worker *worker;
    seine_batch *batch;
    seine_classify_thread *thread;
    seine_stream_context *stream_context; /* on the scanned batch's route */
    const seine_taxa *taxa;
    seine_called_fragments called;
} calling;

static seine_status clear_hit_taxa(const calling *self, seine_call_job *job, seine_error *err) {
    const seine_text_route *route = self->stream_context->route;
    void *at;
    SEINE_TRY(seine_batch_reserve(&self->thread->memory, route, SEINE_HIT_TAXA, job->of.n_nodes,
                                  &at, err));
    route->allocator->device->backend->memory->fill(self->stream_context->stream, at, 0,
                                                    job->of.n_nodes);
    job->is_hit = at;
    return SEINE_OK;
}

static seine_status mark_hit_taxa(const calling *self, const seine_call_job *job,
                                  seine_error *err) {
    const char *is_hit;
    SEINE_TRY(seine_stream_context_view(self->stream_context, job->is_hit, job->of.n_nodes, &is_hit,
                                        err));
    const char *end = is_hit + job->of.n_nodes;
    pthread_mutex_lock(&self->sample->lock);
    for (const char *at = is_hit; (at = memchr(at, 1, (size_t)(end - at))); at++)
        self->sample->counts.hit_groups[at - is_hit] = 1;
    pthread_mutex_unlock(&self->sample->lock);
    return SEINE_OK;
}

static seine_status call(calling *self, seine_error *err) {
    seine_stream_context *stream_context = self->stream_context;
    const seine_kraken_ops *ops = seine_kraken_ops_of(stream_context);
    seine_batch_memory *memory = &self->thread->memory;
    const seine_fragments *fragments = &self->called.fragments;
    void *at;
    SEINE_TRY(seine_ready_kraken_scratch(self->run, stream_context, fragments, 0, err));
    SEINE_TRY(seine_batch_reserve(memory, stream_context->route, SEINE_CALLS,
                                  fragments->n_fragments * sizeof(uint32_t), &at, err));
    self->called.calls = at;
    seine_call_job job = {.of = self->called,
                          .confidence = self->run->settings->confidence,
                          .min_hit_groups = self->run->settings->min_hit_groups,
                          .scratch = stream_context->scratch.at,
                          .result = stream_context->report.at};
    seine_call_result result;
    ops->call_simple(stream_context->stream, &job);
    SEINE_TRY(seine_stream_context_get(stream_context, &result, job.result, sizeof result, err));
    if (result.highest_taxon >= job.of.n_nodes) {
        self->run->has_failed = true;
        return seine_hash_file_refuse(&self->run->classifier->files->hash, result.highest_taxon,
                                      err);
    }
    SEINE_TRY(seine_batch_reserve(memory, stream_context->route, SEINE_TAXON_COUNTERS,
                                  result.n_counters * sizeof *job.counters, &at, err));
    job.counters = at;
    if (self->run->settings->marks_hit_taxa && !self->sample->minimizers)
        SEINE_TRY(clear_hit_taxa(self, &job, err));
    ops->call_rest(stream_context->stream, &job);
    return job.is_hit ? mark_hit_taxa(self, &job, err) : SEINE_OK;
}

static seine_status count_calls(const calling *self, seine_error *err) {
    uint32_t n_fragments = self->called.fragments.n_fragments;
    uint64_t *counts = self->sample->counts.fragments;
    const char *view;
    SEINE_TRY(seine_stream_context_view(self->stream_context, self->called.calls,
                                        n_fragments * sizeof(uint32_t), &view, err));
    pthread_mutex_lock(&self->sample->lock);
    for (uint32_t i = 0; i < n_fragments; i++)
        counts[((const uint32_t *)(const void *)view)[i]]++;
    pthread_mutex_unlock(&self->sample->lock);
    return SEINE_OK;
}

static seine_status write_output(const calling *self, unsigned slot, seine_format_job job,
                                 seine_error *err) {
    seine_stream_context *stream_context = self->stream_context;
    seine_buffer *output = &self->thread->output;
    bool has_moved = self->scanned->route->on_device != self->batch->route->on_device;
    uint64_t size;
    job.of = self->called;
    SEINE_TRY(seine_measure_text(stream_context, &job, &size, err));
    if (!has_moved)
        SEINE_TRY(seine_result_room(self->worker, self->batch, slot, size, &job.out, err));
    else if (!(job.out = seine_buffer_room(output, size)))
        return seine_no_memory(err);
    seine_kraken_ops_of(stream_context)->write_text(stream_context->stream, &job);
    if (!has_moved) return seine_result_add(self->worker, self->batch, slot, size, err);
    output->size = size;
    return seine_result_add_text(self->worker, self->batch, slot, output, err);
}

static seine_status write_rows(const calling *self, seine_error *err) {
    seine_stream_context *stream_context = self->stream_context;
    seine_format_job job = {.of = self->called, .kind = SEINE_FORMAT_CALLS};
    uint64_t size;
    void *calls;
    const char *view;
    SEINE_TRY(seine_measure_text(stream_context, &job, &size, err));
    SEINE_TRY(seine_batch_reserve(&self->thread->memory, stream_context->route, SEINE_CALL_ROWS,
                                  size, &calls, err));
    job.out = calls;
    seine_kraken_ops_of(stream_context)->write_text(stream_context->stream, &job);
    SEINE_TRY(seine_stream_context_view(stream_context, calls, size, &view, err));
    seine_add_read_rows((seine_text){.bytes = view, .size = size},
                        self->called.fragments.n_fragments, &self->thread->output);
    return seine_result_add_text(self->worker, self->batch, SEINE_LINES_SLOT, &self->thread->output,
                                 err);
}

static seine_status write_reads(const calling *self, unsigned slot, seine_format_kind kind,
                                seine_error *err) {
    if (!seine_sample_writes(self->sample, slot)) return SEINE_OK;
    unsigned n_mates = self->called.fragments.n_mates;
    unsigned step = seine_sample_writes(self->sample, slot + 1) ? 1 : n_mates;
    for (unsigned mate = 0; mate < n_mates; mate += step) {
        seine_format_job job = {.kind = kind,
                                .is_extracted = self->taxa->is_extracted,
                                .first_mate = mate,
                                .end_mate = mate + step,
                                .min_quality = seine_min_quality(self->run)};
        SEINE_TRY(write_output(self, slot + mate, job, err));
    }
    return SEINE_OK;
}

seine_status seine_call_batch(seine_classify_run *run, seine_classified_sample *sample,
                              const seine_scanned_batch *scanned, seine_worker *worker,
                              seine_batch *batch, seine_error *err) {
    const seine_kraken_files *files = run->classifier->files;
    seine_classify_thread *thread = worker->own;
    const seine_taxa *taxa = run->taxa + scanned->route->on_device;
    calling self = {.run = run,
                    .sample = sample,
                    .scanned = scanned,
                    .worker = worker,
                    .batch = batch,
                    .thread = thread,
                    .stream_context =
                        &(scanned->route->on_device ? worker : &thread->host)->stream_context,
                    .taxa = taxa,
                    .called = {.fragments = scanned->fragments,
                               .runs = {.words = scanned->arrays[SEINE_RUN_WORDS],
                                        .lengths = scanned->arrays[SEINE_RUN_LENGTHS],
                                        .begins = scanned->arrays[SEINE_RUN_BEGINS]},
                               .frames_per_mate = seine_frames_per_mate(&files->params),
                               .nodes = taxa->nodes,
                               .n_nodes = files->taxonomy.n_nodes,
                               .quick = run->settings->quick}};
    SEINE_TRY(call(&self, err));
    SEINE_TRY(count_calls(&self, err));
    if (sample->minimizers)
        SEINE_TRY(seine_add_minimizer_data(run, sample, scanned, thread, self.stream_context, err));
    seine_format_job lines = {.kind = SEINE_FORMAT_LINES,
                              .names = run->settings->use_names ? taxa->names : NULL};
    if (seine_sample_writes(sample, SEINE_LINES_SLOT))
        SEINE_TRY(run->settings->writes_rows ? write_rows(&self, err)
                                             : write_output(&self, SEINE_LINES_SLOT, lines, err));
    SEINE_TRY(write_reads(&self, SEINE_CLASSIFIED_SLOT, SEINE_FORMAT_CLASSIFIED, err));
    SEINE_TRY(write_reads(&self, SEINE_UNCLASSIFIED_SLOT, SEINE_FORMAT_UNCLASSIFIED, err));
    return seine_stream_context_wait(self.stream_context, err);
}
