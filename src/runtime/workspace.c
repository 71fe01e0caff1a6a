#include "src/runtime/workspace.h"

#include <stdlib.h>

seine_status seine_lane_get(seine_context *context, unsigned worker, unsigned symbol_bits,
                            seine_lane **got, seine_error *err) {
    if (!context->lanes[worker]) context->lanes[worker] = calloc(1, sizeof(seine_lane));
    seine_lane *lane = *got = context->lanes[worker];
    if (!lane) return seine_no_memory(err);
    lane->context = context;
    lane->symbol_bits = symbol_bits;
    uint64_t plane_words = seine_plane_words(context->batch_symbols);
    if (!lane->stream)
        SEINE_TRY(context->backend->stream_open(&context->device, NULL, &lane->stream, err));
    uint64_t n_words = seine_packed_words(context->batch_symbols, symbol_bits) + 3 * plane_words;
    return seine_mirror_reserve(context, &lane->batch, n_words * sizeof(uint64_t), err);
}

void seine_lane_destroy(seine_lane *lane) {
    if (!lane) return;
    lane->context->backend->stream_close(lane->stream);
    seine_mirror_free(lane->context, &lane->batch);
    seine_mirror_free(lane->context, &lane->extra);
    free(lane);
}

void seine_lane_lay_out(seine_lane *lane, uint64_t n_symbols) {
    lane->n_symbols = n_symbols;
    lane->n_words = seine_packed_words(n_symbols, lane->symbol_bits);
    lane->words = lane->batch.host;
    lane->starts = lane->words + lane->n_words;
    lane->hits = lane->starts + seine_plane_words(n_symbols);
    lane->doubtful = lane->hits + seine_plane_words(n_symbols);
}

seine_packer_options seine_lane_packing(const seine_lane *lane, unsigned k, uint32_t max_pieces,
                                        seine_status (*on_batch)(void *, const seine_batch *,
                                                                 seine_error *),
                                        void *user) {
    return (seine_packer_options){
        lane->context->simd,          lane->batch.host, lane->symbol_bits, k - 1,
        lane->context->batch_symbols, max_pieces,       on_batch,          user};
}

void seine_lane_take(seine_lane *lane, const seine_batch *batch, unsigned k) {
    seine_lane_lay_out(lane, batch->n_symbols);
    lane->context->simd->mark_starts(k, batch->gaps, batch->n_symbols, lane->starts);
}

void seine_lane_upload(seine_lane *lane, seine_route route) {
    seine_upload(lane->context, lane->stream, &lane->batch, lane->words,
                 (size_t)(lane->hits - lane->words) * sizeof(uint64_t), route);
    seine_count(lane->context, SEINE_COUNT_BATCHES, 1);
    seine_count(lane->context, SEINE_COUNT_SYMBOLS, lane->n_symbols);
    seine_progress_tick(lane->context);
}

seine_status seine_lane_fetch_hits(seine_lane *lane, seine_error *err) {
    seine_download(lane->context, lane->stream, &lane->batch, lane->hits,
                   seine_plane_words(lane->n_symbols) * sizeof(uint64_t));
    return seine_wait(lane->context, lane->stream, err);
}
