#include "src/runtime/workspace.h"

#include <stdlib.h>

seine_status seine_workspace_get(seine_workspaces *all, unsigned worker, unsigned symbol_bits,
                                 seine_workspace **got, seine_error *err) {
    const seine_device *device = all->allocator->device;
    seine_workspace *workspace = *got = all->items + worker;
    workspace->allocator = all->allocator;
    workspace->simd = device->simd;
    workspace->batch_symbols = all->batch_symbols;
    workspace->symbol_bits = symbol_bits;
    if (!workspace->stream)
        SEINE_TRY(device->backend->memory->stream_open(device, NULL, &workspace->stream, err));
    uint64_t n_words = seine_packed_words(all->batch_symbols, symbol_bits) +
                       3 * seine_plane_words(all->batch_symbols);
    return seine_mirror_reserve(all->allocator, &workspace->batch, n_words * sizeof(uint64_t), err);
}

void seine_workspaces_free(seine_workspaces *all) {
    for (seine_workspace *one = all->items; one && one < all->items + all->count; one++) {
        if (one->stream) all->allocator->device->backend->memory->stream_close(one->stream);
        seine_mirror_free(all->allocator, &one->batch);
        seine_mirror_free(all->allocator, &one->extra);
    }
    free(all->items);
}

void seine_workspace_lay_out(seine_workspace *workspace, uint64_t n_symbols) {
    workspace->n_symbols = n_symbols;
    workspace->n_words = seine_packed_words(n_symbols, workspace->symbol_bits);
    workspace->words = workspace->batch.host;
    workspace->starts = workspace->words + workspace->n_words;
    workspace->hits = workspace->starts + seine_plane_words(n_symbols);
    workspace->doubtful = workspace->hits + seine_plane_words(n_symbols);
}

void seine_workspace_upload(seine_workspace *workspace, seine_route route) {
    seine_upload(workspace->allocator, workspace->stream, &workspace->batch, workspace->words,
                 (size_t)(workspace->hits - workspace->words) * sizeof(uint64_t), route);
    seine_count(workspace->allocator->statistics, SEINE_COUNT_BATCHES, 1);
    seine_count(workspace->allocator->statistics, SEINE_COUNT_SYMBOLS, workspace->n_symbols);
    seine_progress_tick(workspace->allocator->statistics);
}

seine_status seine_workspace_fetch_hits(seine_workspace *workspace, seine_error *err) {
    seine_download(workspace->allocator, workspace->stream, &workspace->batch, workspace->hits,
                   seine_plane_words(workspace->n_symbols) * sizeof(uint64_t));
    return seine_wait(workspace->allocator, workspace->stream, err);
}
