#include "src/compare/strip_runner.h"

enum { LEAST_BUFFERED_PAIRS = 1 << 18 };

/* A whole query always fits. */
static uint64_t buffered_pairs(const seine_comparison *comparison, uint32_t max_rows) {
    return seine_min(seine_max(comparison->strip.stride, LEAST_BUFFERED_PAIRS),
                     max_rows * comparison->strip.stride);
}

static uint64_t result_words(const seine_comparison *comparison, uint32_t max_rows) {
    return max_rows * (comparison->strip.stride + comparison->strip.stride / 64);
}

uint64_t seine_strip_runner_bytes(const seine_comparison *comparison, uint32_t max_rows) {
    return result_words(comparison, max_rows) * sizeof(uint64_t) +
           buffered_pairs(comparison, max_rows) * sizeof(seine_pair) +
           comparison->strip.stride * sizeof(uint64_t) + 16384;
}

seine_status seine_strip_runner_init(seine_strip_runner *self, const seine_comparison *comparison,
                                     uint32_t max_rows, seine_error *err) {
    seine_context *context = comparison->context;
    self->comparison = comparison;
    SEINE_TRY(context->backend->memory->stream_open(&context->device, NULL, &self->stream, err));
    SEINE_TRY(seine_memory_alloc(&context->allocator, &self->results,
                                 result_words(comparison, max_rows) * sizeof(uint64_t),
                                 SEINE_FOR_WORK, err));
    SEINE_TRY(
        seine_mirror_reserve(&context->allocator, &self->n_kept, max_rows * sizeof(uint32_t), err));
    SEINE_TRY(seine_mirror_reserve(&context->allocator, &self->pairs,
                                   buffered_pairs(comparison, max_rows) * sizeof(seine_pair), err));
    self->strip = comparison->strip;
    self->strip.kept = self->results.at;
    self->strip.cells = self->strip.kept + max_rows * (self->strip.stride / 64);
    self->strip.n_kept = self->n_kept.device;
    return SEINE_OK;
}

seine_status seine_strip_use_floors(seine_strip_runner *self, seine_error *err) {
    SEINE_TRY(seine_mirror_reserve(&self->comparison->context->allocator, &self->floors,
                                   self->strip.stride * sizeof(uint64_t), err));
    self->strip.floors = self->floors.device;
    return SEINE_OK;
}

void seine_strip_runner_free(seine_strip_runner *self) {
    if (!self->comparison) return;
    seine_context *context = self->comparison->context;
    context->backend->memory->stream_close(self->stream);
    seine_memory_free(&context->allocator, &self->results);
    seine_mirror_free(&context->allocator, &self->n_kept);
    seine_mirror_free(&context->allocator, &self->pairs);
    seine_mirror_free(&context->allocator, &self->floors);
    *self = (seine_strip_runner){0};
}

seine_pair_tile seine_strip_empty_tile(seine_strip_runner *self, uint32_t first_query) {
    return (seine_pair_tile){.replica = (unsigned)self->comparison->context->comm->rank,
                             .first_query = first_query,
                             .device_pairs = self->pairs.device,
                             .stream = self->stream->native,
                             .owner = self};
}

void seine_strip_begin(seine_strip_runner *self, uint32_t first_query, uint32_t n_queries) {
    seine_context *context = self->comparison->context;
    uint64_t n_partners = self->strip.references.n_rows - (self->strip.space != SEINE_ALL_PAIRS);
    uint64_t n_earlier = self->strip.space == SEINE_LATER_PAIRS
                             ? (2ULL * first_query + n_queries - 1) * n_queries / 2
                             : 0;
    self->strip.first_query = first_query;
    self->strip.n_queries = n_queries;
    self->next_row = 0;
    if (self->strip.floors)
        seine_upload(&context->allocator, self->stream, &self->floors,
                     (uint64_t *)self->floors.host + first_query,
                     (self->strip.references.n_rows - first_query) * sizeof(uint64_t),
                     SEINE_DIRECT);
    context->backend->sketch->compare(self->stream, &self->strip);
    /* Queued now, the listing does not have to wait behind later strips. */
    context->backend->sketch->collect(self->stream, &self->strip, 0, seine_strip_capacity(self),
                                      self->pairs.device);
    seine_download(&context->allocator, self->stream, &self->n_kept, self->n_kept.host,
                   n_queries * sizeof(uint32_t));
    seine_count(&context->statistics, SEINE_COUNT_BATCHES, 1);
    seine_count(&context->statistics, SEINE_COUNT_PAIRS, n_queries * n_partners - n_earlier);
}

seine_status seine_strip_next(seine_strip_runner *self, seine_pair_tile *tile, seine_error *err) {
    seine_context *context = self->comparison->context;
    const uint32_t *n_kept = self->n_kept.host;
    uint32_t first = self->next_row;
    if (first == 0) SEINE_TRY(seine_wait(&context->allocator, self->stream, err));
    *tile = seine_strip_empty_tile(self, self->strip.first_query + first);
    while (self->next_row < self->strip.n_queries &&
           tile->n_pairs + n_kept[self->next_row] <= seine_strip_capacity(self))
        tile->n_pairs += n_kept[self->next_row++];
    tile->n_queries = self->next_row - first;
    if (first && tile->n_pairs)
        context->backend->sketch->collect(self->stream, &self->strip, first,
                                          seine_strip_capacity(self), self->pairs.device);
    return SEINE_OK;
}

seine_status seine_tile_download(const seine_pair_tile *tile, const seine_pair **pairs,
                                 seine_error *err) {
    seine_strip_runner *self = tile->owner;
    SEINE_PUBLIC_CALL(self->comparison->context);
    *pairs = self->pairs.host;
    if (!tile->n_pairs) return SEINE_OK;
    seine_download(&self->comparison->context->allocator, self->stream, &self->pairs,
                   self->pairs.host, tile->n_pairs * sizeof **pairs);
    return seine_wait(&self->comparison->context->allocator, self->stream, err);
}
