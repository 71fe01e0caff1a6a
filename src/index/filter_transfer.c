/* Moving a filter between memory and its file, on all threads. */
#include "src/index/index.h"
#include "src/runtime/context.h"

/* One huge page, so that threads loading a CPU filter do not fault on each other's. */
enum { PIECE_BYTES = 2 << 20 };

typedef struct {
    seine_index *index;
    seine_index_file *file;
    seine_direction direction;
    seine_section section;
    seine_tier tier;
    _Atomic uint64_t n_taken;
} transfer;

static seine_status move_piece(transfer *self, seine_workspace *workspace, char *staging,
                               uint64_t at, size_t size, seine_error *err) {
    seine_context *context = self->index->context;
    uint64_t offset = self->tier.first * SEINE_BLOCK_BYTES + at;
    if (self->direction == SEINE_VERIFY)
        return seine_index_file_read(self->file, self->section, offset, staging, size, err);
    char *held = (char *)self->tier.words + at;
    seine_mirror route = {context->backend->uses_host_memory ? held : staging, held, size,
                          workspace->extra.pinned};
    if (self->direction == SEINE_SAVE) {
        seine_download(&context->allocator, workspace->stream, &route, route.host, size);
        SEINE_TRY(seine_wait(&context->allocator, workspace->stream, err));
        return seine_index_file_write(self->file, self->section, offset, route.host, size, err);
    }
    SEINE_TRY(seine_index_file_read(self->file, self->section, offset, route.host, size, err));
    /* The last piece has left the other half of the staging buffer by the time this one is read. */
    SEINE_TRY(seine_wait(&context->allocator, workspace->stream, err));
    seine_upload(&context->allocator, workspace->stream, &route, route.host, size, SEINE_DIRECT);
    return SEINE_OK;
}

static seine_status move_pieces(void *shared, unsigned worker, seine_error *err) {
    transfer *self = shared;
    seine_context *context = self->index->context;
    uint64_t total = self->tier.count * SEINE_BLOCK_BYTES;
    seine_workspace *workspace;
    SEINE_TRY(seine_workspace_get(&context->workspaces, worker,
                                  self->index->filter.shape.symbol_bits, &workspace, err));
    SEINE_TRY(seine_mirror_reserve(&context->allocator, &workspace->extra, 2 * PIECE_BYTES, err));
    seine_status status = SEINE_OK;
    for (uint64_t at, half = 0; !status && (at = self->n_taken++ * PIECE_BYTES) < total;
         half ^= 1) {
        size_t size = seine_min(total - at, PIECE_BYTES);
        status =
            seine_should_stop(&context->group)
                ? seine_stopped(err)
                : move_piece(self, workspace, (char *)workspace->extra.host + half * PIECE_BYTES,
                             at, size, err);
        context->statistics.done_bytes += size;
        seine_progress_tick(&context->statistics);
    }
    seine_error later;
    seine_status drained =
        seine_wait(&context->allocator, workspace->stream, status ? &later : err);
    return status ? status : drained;
}

seine_status seine_filter_transfer(seine_index *index, seine_index_file *file, seine_direction way,
                                   const seine_filter *filter, seine_error *err) {
    seine_context *context = index->context;
    seine_phase_begin(&context->statistics,
                      way == SEINE_SAVE ? SEINE_PHASE_WRITE : SEINE_PHASE_LOAD,
                      (filter->main.count + filter->overflow.count) * SEINE_BLOCK_BYTES);
    for (int section = SEINE_SECTION_MAIN; section <= SEINE_SECTION_OVERFLOW; section++) {
        transfer job = {index,
                        file,
                        way,
                        (seine_section)section,
                        section == SEINE_SECTION_MAIN ? filter->main : filter->overflow,
                        0};
        uint64_t n_pieces = seine_div_up(job.tier.count * SEINE_BLOCK_BYTES, PIECE_BYTES);
        if (n_pieces)
            SEINE_TRY(seine_run_workers(&context->group,
                                        (unsigned)seine_min(context->n_threads, n_pieces),
                                        move_pieces, &job, err));
    }
    return SEINE_OK;
}
