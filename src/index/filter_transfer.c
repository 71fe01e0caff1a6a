/* Moving a filter between memory and its file, on all threads. */
#include "src/index/index.h"

/* A range is one huge page, so that threads loading a CPU filter do not fault on each other's. */
enum { RANGE_BYTES = 2 << 20 };

typedef struct {
    seine_context *context;
    seine_index_file *file;
    seine_direction direction;
    const seine_filter *filter;
} transfer;

typedef struct {
    seine_section section;
    uint64_t offset; /* in the section */
    size_t size;     /* 0 past the last range */
    char *held;      /* null if the blocks are not in memory */
} range;

static uint64_t n_ranges_of(const seine_tier *tier) {
    return seine_div_up(tier->count * SEINE_BLOCK_BYTES, RANGE_BYTES);
}

static range range_of(const seine_filter *filter, uint64_t number) {
    bool in_main = number < n_ranges_of(&filter->main);
    const seine_tier *tier = in_main ? &filter->main : &filter->overflow;
    uint64_t at = (in_main ? number : number - n_ranges_of(&filter->main)) * RANGE_BYTES,
             total = tier->count * SEINE_BLOCK_BYTES;
    if (at >= total) return (range){0};
    return (range){.section = in_main ? SEINE_SECTION_MAIN : SEINE_SECTION_OVERFLOW,
                   .offset = tier->first * SEINE_BLOCK_BYTES + at,
                   .size = seine_min(total - at, RANGE_BYTES),
                   .held = tier->words ? (char *)tier->words + at : NULL};
}

static seine_status fetch(seine_context *context, seine_stream *stream, const seine_mirror *view,
                          seine_error *err) {
    seine_download(&context->allocator, stream, view, view->host, view->size_bytes);
    return seine_wait(&context->allocator, stream, err);
}

static seine_status write_range(seine_context *context, seine_index_file *file, range one,
                                const void *bytes, seine_error *err) {
    seine_count(&context->statistics, SEINE_COUNT_OUTPUT_BYTES, one.size);
    return seine_index_file_write(file, one.section, one.offset, bytes, one.size, err);
}

static seine_status move_range(transfer *self, seine_stream *stream, const seine_mirror *staging,
                               size_t staged_at, range one, seine_error *err) {
    seine_context *context = self->context;
    if (self->direction == SEINE_VERIFY)
        return seine_index_file_read(self->file, one.section, one.offset, staging->host, one.size,
                                     err);
    seine_mirror view = seine_mirror_view(staging, staged_at, one.held, one.size);
    if (self->direction == SEINE_SAVE) {
        SEINE_TRY(fetch(context, stream, &view, err));
        return write_range(context, self->file, one, view.host, err);
    }
    SEINE_TRY(seine_index_file_read(self->file, one.section, one.offset, view.host, one.size, err));
    /* The last range has left the other half of the staging buffer by the time this one is read. */
    SEINE_TRY(seine_wait(&context->allocator, stream, err));
    seine_upload(&context->allocator, stream, &view, view.host, one.size, SEINE_DIRECT);
    return SEINE_OK;
}

typedef struct {
    seine_stream *stream;
    seine_mirror staging; /* its halves are used in turn */
    size_t half;
} thread_state;

static seine_status move_next(const seine_iteration *at, seine_error *err) {
    transfer *self = at->shared;
    thread_state *own = at->local;
    seine_context *context = self->context;
    if (seine_should_stop(&context->group)) return seine_stopped(err);
    SEINE_TRY(seine_stream_open(&context->device, &own->stream, err));
    SEINE_TRY(seine_mirror_reserve(&context->allocator, &own->staging, 2 * RANGE_BYTES, err));
    range one = range_of(self->filter, at->item);
    own->half ^= 1;
    SEINE_TRY(move_range(self, own->stream, &own->staging, own->half * RANGE_BYTES, one, err));
    context->statistics.done_bytes += one.size;
    seine_progress_tick(&context->statistics);
    return SEINE_OK;
}

static seine_status finish_thread(const seine_iteration *at, seine_status status,
                                  seine_error *err) {
    seine_context *context = ((const transfer *)at->shared)->context;
    thread_state *own = at->local;
    if (!status) status = seine_wait(&context->allocator, own->stream, err);
    context->backend->memory->stream_close(own->stream);
    seine_mirror_free(&context->allocator, &own->staging);
    return status;
}

seine_status seine_filter_transfer(seine_index *index, seine_index_file *file, seine_direction way,
                                   const seine_filter *filter, seine_error *err) {
    seine_context *context = index->context;
    seine_phase_begin(&context->statistics,
                      way == SEINE_SAVE ? SEINE_PHASE_WRITE : SEINE_PHASE_LOAD,
                      (filter->main.count + filter->overflow.count) * SEINE_BLOCK_BYTES);
    transfer job = {.context = context, .file = file, .direction = way, .filter = filter};
    seine_loop loop = {.n_items = n_ranges_of(&filter->main) + n_ranges_of(&filter->overflow),
                       .n_threads = context->n_threads,
                       .body = move_next,
                       .shared = &job,
                       .local_bytes = sizeof(thread_state),
                       .finish = finish_thread,
                       .failed = &context->group.failed};
    seine_mapping *mapping = way == SEINE_SAVE ? index->mapped.mapping : NULL;
    seine_mapping_enter(mapping);
    return seine_mapping_leave(mapping, seine_parallel_for(&context->threads, &loop, err), err);
}

/* Both ends go through every range, failed or not, so that neither is left waiting. */
static seine_status pass_shard(seine_index *index, seine_index_file *file, int from,
                               const seine_mirror *staging, seine_error *err) {
    seine_context *context = index->context;
    seine_comm *comm = context->comm;
    seine_filter shard =
        comm->rank
            ? index->filter
            : (seine_filter){.main = seine_shard_of(index->filter.main.n_blocks, from, comm->size),
                             .overflow =
                                 seine_shard_of(index->filter.overflow.n_blocks, from, comm->size)};
    seine_status status = SEINE_OK;
    range one;
    for (uint64_t number = 0; (one = range_of(&shard, number)).size; number++) {
        if (comm->rank) {
            seine_mirror view = seine_mirror_view(staging, 0, one.held, one.size);
            if (!status) status = fetch(context, context->stream, &view, err);
            comm->ops->send(comm, 0, 0, view.host, one.size);
        } else {
            comm->ops->receive(comm, from, 0, staging->host, one.size);
            if (!status) status = write_range(context, file, one, staging->host, err);
        }
    }
    return status;
}

seine_status seine_all_pass_shards(seine_index *index, seine_index_file *file, seine_error *err) {
    seine_context *context = index->context;
    seine_mirror staging = {0};
    seine_status status =
        seine_all_agree(&context->group,
                        seine_mirror_reserve(&context->allocator, &staging, RANGE_BYTES, err), err);
    for (int from = 1; !status && from < context->comm->size; from++) {
        bool takes_part = seine_is_root(context) || from == context->comm->rank;
        status = seine_all_agree(
            &context->group, takes_part ? pass_shard(index, file, from, &staging, err) : SEINE_OK,
            err);
    }
    seine_mirror_free(&context->allocator, &staging);
    return status;
}
