#include "src/classify/batch_memory.h"

seine_status seine_batch_reserve(seine_batch_memory *memory, const seine_text_route *route,
                                 seine_batch_array array, size_t size_bytes, void **at,
                                 seine_error *err) {
    seine_memory *one = &memory->arrays[route->on_device][array];
    memory->allocators[route->on_device] = route->allocator;
    SEINE_TRY(seine_route_reserve(route, one, size_bytes + SEINE_TEXT_MARGIN, err));
    *at = one->at;
    return SEINE_OK;
}

seine_status seine_scanned_reserve(seine_scanned_batch *scanned, seine_batch_memory *memory,
                                   seine_batch_array array, size_t size_bytes, seine_error *err) {
    scanned->sizes[array] = size_bytes;
    return seine_batch_reserve(memory, scanned->route, array, size_bytes, scanned->arrays + array,
                               err);
}

void seine_scanned_use_copy(seine_scanned_batch *scanned) {
    seine_fragments *fragments = &scanned->fragments;
    if (!scanned->sizes[SEINE_COPIED_ROWS]) return;
    fragments->text[0] = fragments->text[1] = scanned->arrays[SEINE_COPIED_TEXT];
    fragments->records[0] = scanned->arrays[SEINE_COPIED_ROWS];
    fragments->records[1] = fragments->records[0] + 1;
    fragments->stride = fragments->n_mates;
}

void seine_batch_memory_free(seine_batch_memory *memory) {
    for (unsigned route = 0; route < 2; route++)
        for (unsigned array = 0; array < SEINE_N_BATCH_ARRAYS; array++)
            seine_memory_free(memory->allocators[route], &memory->arrays[route][array]);
}

seine_status seine_ready_kraken_scratch(const seine_classify_run *run,
                                        seine_stream_context *stream_context,
                                        const seine_fragments *fragments, uint64_t n_bases,
                                        seine_error *err) {
    uint64_t n_frames = (uint64_t)fragments->n_fragments * fragments->n_mates *
                        seine_frames_per_mate(&run->classifier->files->params);
    return seine_route_reserve(
        stream_context->route, &stream_context->scratch,
        seine_kraken_ops_of(stream_context)->scratch_bytes(n_frames, n_bases), err);
}

seine_status seine_measure_text(seine_stream_context *stream_context, seine_format_job *job,
                                uint64_t *size, seine_error *err) {
    job->scratch = stream_context->scratch.at;
    job->size = stream_context->report.at;
    seine_kraken_ops_of(stream_context)->measure_text(stream_context->stream, job);
    return seine_stream_context_get(stream_context, size, job->size, sizeof *size, err);
}

seine_status seine_classify_thread_open(seine_classify_thread *self, const seine_classify_run *run,
                                        seine_error *err) {
    self->host.stream_context.route = &run->host_route;
    self->host.allocator = run->host_route.allocator;
    return seine_stream_context_open(&self->host.stream_context, err);
}

void seine_classify_thread_close(seine_classify_thread *self, const seine_classify_run *run) {
    if (self->host.allocator) seine_worker_free(&self->host);
    seine_run_staging_free(&self->staging, run->context);
    seine_mirror_free(&run->context->allocator, &self->downloaded_runs);
    seine_batch_memory_free(&self->memory);
    seine_buffer_free(&self->text);
    seine_buffer_free(&self->rows);
    seine_buffer_free(&self->output);
}
