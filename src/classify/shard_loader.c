#include "src/classify/shard_loader.h"

#include <stdlib.h>

/* A huge page of 32-bit cells, so that threads do not fault on each other's. */
enum { PIECE_CELLS = 1 << 19, MOST_PIECE_BYTES = 5 * PIECE_CELLS };

struct seine_loader_thread {
    seine_stream *stream;
    seine_mirror staging; /* its halves are used in turn */
    size_t half;
};

typedef struct {
    seine_shard_loader *loader;
    uint64_t n_cells;
} loading;

uint64_t seine_shard_loader_bytes(const seine_context *context) {
    return seine_counted_work_bytes(&context->allocator,
                                    context->most_threads * (2ULL * MOST_PIECE_BYTES + 4096));
}

static seine_status load_piece(const seine_iteration *at, seine_error *err) {
    const loading *job = at->shared;
    const seine_shard_loader *self = job->loader;
    seine_context *context = self->context;
    struct seine_loader_thread *own = self->threads + at->thread;
    if (seine_should_stop(&context->group)) return seine_stopped(err);
    SEINE_TRY(seine_stream_open(&context->device, &own->stream, err));
    SEINE_TRY(seine_mirror_reserve(&context->allocator, &own->staging, 2 * MOST_PIECE_BYTES, err));
    uint64_t first = at->item * PIECE_CELLS, count = seine_min(job->n_cells - first, PIECE_CELLS);
    size_t cell_bytes = seine_cell_bytes(&self->shard.shape);
    own->half ^= 1;
    seine_mirror view =
        seine_mirror_view(&own->staging, own->half * MOST_PIECE_BYTES,
                          (char *)self->memory.at + first * cell_bytes, count * cell_bytes);
    SEINE_TRY(
        seine_hash_file_read(&self->files->hash, self->shard.first + first, count, view.host, err));
    /* The other half has been sent by now, and is free for the next piece. */
    SEINE_TRY(seine_wait(&context->allocator, own->stream, err));
    seine_upload(&context->allocator, own->stream, &view, view.host, view.size_bytes, SEINE_DIRECT);
    if (self->is_resident) context->statistics.done_bytes += view.size_bytes;
    seine_progress_tick(&context->statistics);
    return SEINE_OK;
}

static seine_status finish_thread(const seine_iteration *at, seine_status status,
                                  seine_error *err) {
    const seine_shard_loader *self = ((const loading *)at->shared)->loader;
    return status ? status
                  : seine_wait(&self->context->allocator, self->threads[at->thread].stream, err);
}

static void free_threads(seine_shard_loader *self) {
    for (unsigned i = 0; self->threads && i < self->context->n_threads; i++) {
        self->context->backend->memory->stream_close(self->threads[i].stream);
        seine_mirror_free(&self->context->allocator, &self->threads[i].staging);
    }
    free(self->threads);
    self->threads = NULL;
}

static seine_status make_room(seine_shard_loader *self, size_t size_bytes, seine_error *err) {
    seine_allocator *allocator = &self->context->allocator;
    if (self->is_resident)
        return seine_memory_alloc(allocator, &self->memory, size_bytes, SEINE_FOR_INDEX, err);
    return seine_memory_reserve(allocator, &self->memory, size_bytes,
                                size_bytes + SEINE_SHARD_SLACK_BYTES, err);
}

/* The cells that follow the table's end, and the empty one after them, are the mapping's tail. */
static seine_status fetch_mapped(seine_shard_loader *self, uint64_t n_following, seine_error *err) {
    const seine_hash_file *file = &self->files->hash;
    uint64_t size = seine_hash_file_bytes(file);
    char *cells = seine_mapping_at(self->mapped.mapping, sizeof(seine_hash_header));
    self->shard.cells = cells;
    SEINE_TRY(seine_hash_file_read(file, 0, n_following, cells + size, err));
    return seine_fetch_mapped(self->context, self->mapped.mapping, sizeof(seine_hash_header), size,
                              NULL, NULL, err);
}

static seine_mapping_request request_for_all(const seine_hash_file *file, uint64_t n_following) {
    return (seine_mapping_request){
        .input = file->input,
        .offset = sizeof(seine_hash_header),
        .size_bytes = seine_hash_file_bytes(file),
        .tail_bytes = (n_following + 1) * seine_cell_bytes(&file->shape) + SEINE_SHARD_MARGIN};
}

seine_status seine_all_map_whole_table(seine_shard_loader *self, seine_error *err) {
    const seine_hash_file *file = &self->files->hash;
    uint64_t n_following = 0;
    seine_status status = seine_hash_file_run_length(file, file->shape.capacity, &n_following, err);
    SEINE_TRY(seine_all_agree(&self->context->group, status, err));
    seine_all_map_instead_of_shards(self->context, request_for_all(file, n_following),
                                    &self->mapped);
    return SEINE_OK;
}

seine_status seine_load_shard(seine_shard_loader *self, uint64_t first, uint64_t count,
                              seine_error *err) {
    seine_context *context = self->context;
    const seine_hash_file *file = &self->files->hash;
    uint64_t n_following;
    SEINE_TRY(seine_hash_file_run_length(file, first + count, &n_following, err));
    loading job = {.loader = self, .n_cells = count + n_following};
    size_t cell_bytes = seine_cell_bytes(&file->shape), size = job.n_cells * cell_bytes;
    self->shard = (seine_table_shard){.shape = file->shape,
                                      .min_hash = self->files->params.min_hash,
                                      .first = first,
                                      .count = count};
    seine_count(&context->statistics, SEINE_COUNT_TABLE_BYTES, size);
    if (self->is_resident) seine_phase_begin(&context->statistics, SEINE_PHASE_LOAD, size);
    if (self->is_resident && count == file->shape.capacity && !self->mapped.mapping)
        seine_map_table(context, request_for_all(file, n_following), &self->mapped);
    if (self->mapped.mapping) return fetch_mapped(self, n_following, err);
    SEINE_TRY(make_room(self, size + cell_bytes + SEINE_SHARD_MARGIN, err));
    self->shard.cells = self->memory.at;
    if (!self->threads && !(self->threads = calloc(context->n_threads, sizeof *self->threads)))
        return seine_no_memory(err);
    seine_loop loop = {.n_items = seine_div_up(job.n_cells, PIECE_CELLS),
                       .n_threads = context->n_threads,
                       .body = load_piece,
                       .shared = &job,
                       .finish = finish_thread};
    SEINE_TRY(seine_parallel_for(&context->threads, &loop, err));
    if (self->is_resident) free_threads(self);
    context->backend->memory->fill(context->stream, (char *)self->memory.at + size, 0, cell_bytes);
    return seine_wait(&context->allocator, context->stream, err);
}

void seine_shard_loader_free(seine_shard_loader *self) {
    free_threads(self);
    seine_memory_free(&self->context->allocator, &self->memory);
    seine_unmap_table(self->context, &self->mapped);
}
