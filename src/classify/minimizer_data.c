#include "src/classify/minimizer_data.h"

#include "src/classify/batch_memory.h"

/* Runs that a thread adds to the set at once. */
enum { PIECE_RUNS = 1 << 16, LEAST_SEEN_BYTES = 4096 };

typedef struct {
    seine_minimizer_set *set;
    seine_hit_runs runs;
} adding;

static seine_status add_piece(const seine_iteration *at, seine_error *err) {
    const adding *self = at->shared;
    uint64_t first = at->item * PIECE_RUNS;
    seine_hit_runs piece = {.answered = self->runs.answered + first,
                            .pending = self->runs.pending + first,
                            .count = seine_min(self->runs.count - first, PIECE_RUNS),
                            .are_counted = self->runs.are_counted};
    return seine_minimizer_set_add(self->set, piece, at->local, err);
}

static seine_status add_to_set(seine_context *context, adding job, unsigned n_threads,
                               seine_error *err) {
    seine_loop loop = {.n_items = seine_div_up(job.runs.count, PIECE_RUNS),
                       .n_threads = n_threads,
                       .body = add_piece,
                       .shared = &job,
                       .local_bytes = sizeof(seine_buffer),
                       .finish = seine_free_local_buffer};
    return seine_parallel_for(&context->threads, &loop, err);
}

/* The pipeline's plan has no room for it, so it takes only a small share of what is left. */
static seine_status reserve_seen(seine_context *context, seine_classified_sample *sample,
                                 const seine_text_route *route, seine_error *err) {
    size_t size = seine_min(3 * route->chunk_bytes, seine_work_room(context) / 32);
    pthread_mutex_lock(&sample->lock);
    seine_status status =
        seine_memory_reserve(&context->allocator, &sample->seen_minimizers, LEAST_SEEN_BYTES,
                             seine_max(size, LEAST_SEEN_BYTES), err);
    pthread_mutex_unlock(&sample->lock);
    return status;
}

static seine_status add_group_counts(seine_classified_sample *sample,
                                     seine_stream_context *stream_context, const uint32_t *n_groups,
                                     uint32_t n_nodes, seine_error *err) {
    const char *view;
    SEINE_TRY(seine_stream_context_view(stream_context, n_groups, n_nodes * sizeof *n_groups, &view,
                                        err));
    pthread_mutex_lock(&sample->lock);
    for (uint32_t node = 0; node < n_nodes; node++)
        sample->counts.hit_groups[node] += ((const uint32_t *)(const void *)view)[node];
    pthread_mutex_unlock(&sample->lock);
    return SEINE_OK;
}

/* The device's route has few batches at once, so the host's threads share each. They read the new
 * minimizers where they arrive, in pinned memory. */
static seine_status add_from_device(const seine_classify_run *run, seine_classified_sample *sample,
                                    seine_hit_runs all, seine_classify_thread *thread,
                                    seine_stream_context *stream_context, seine_error *err) {
    seine_context *context = run->context;
    seine_stream *stream = stream_context->stream;
    seine_mirror *mirror = &thread->downloaded_runs;
    uint32_t n_nodes = run->classifier->files->taxonomy.n_nodes;
    uint64_t most = seine_min(all.count, 2ULL * context->n_threads * PIECE_RUNS);
    void *n_groups;
    SEINE_TRY(reserve_seen(context, sample, stream_context->route, err));
    SEINE_TRY(seine_mirror_reserve(&context->allocator, mirror, 2 * most * sizeof(uint64_t), err));
    SEINE_TRY(seine_batch_reserve(&thread->memory, stream_context->route, SEINE_HIT_TAXA,
                                  n_nodes * sizeof(uint32_t), &n_groups, err));
    context->backend->memory->fill(stream, n_groups, 0, n_nodes * sizeof(uint32_t));
    uint64_t *host = mirror->host, *device = mirror->device;
    for (uint64_t first = 0; first < all.count; first += most) {
        seine_hit_groups_job job = {.answered = all.answered + first,
                                    .pending = all.pending + first,
                                    .n_runs = (uint32_t)seine_min(all.count - first, most),
                                    .seen = sample->seen_minimizers.at,
                                    .n_slots = sample->seen_minimizers.size_bytes / sizeof *host,
                                    .n_groups = n_groups,
                                    .n_new = stream_context->report.at,
                                    .new_answered = device,
                                    .new_pending = device + most};
        uint32_t n_new;
        context->backend->memory->fill(stream, job.n_new, 0, sizeof n_new);
        context->backend->kraken->count_hit_groups(stream, &job);
        SEINE_TRY(seine_stream_context_get(stream_context, &n_new, job.n_new, sizeof n_new, err));
        seine_download(&context->allocator, stream, mirror, host, n_new * sizeof *host);
        seine_download(&context->allocator, stream, mirror, host + most, n_new * sizeof *host);
        SEINE_TRY(seine_stream_context_wait(stream_context, err));
        seine_hit_runs fresh = {host, host + most, n_new, .are_counted = true};
        SEINE_TRY(
            add_to_set(context, (adding){sample->minimizers, fresh}, context->n_threads, err));
    }
    return add_group_counts(sample, stream_context, n_groups, n_nodes, err);
}

seine_status seine_add_minimizer_data(const seine_classify_run *run,
                                      seine_classified_sample *sample,
                                      const seine_scanned_batch *scanned,
                                      seine_classify_thread *thread,
                                      seine_stream_context *stream_context, seine_error *err) {
    seine_hit_runs all = {.answered = scanned->arrays[SEINE_RUN_WORDS],
                          .pending = scanned->arrays[SEINE_RUN_MINIMIZERS],
                          .count = seine_scanned_runs(scanned)};
    if (scanned->route->on_device)
        return add_from_device(run, sample, all, thread, stream_context, err);
    return add_to_set(run->context, (adding){sample->minimizers, all}, 1, err);
}
