#include "src/compare/sketch_set.h"

#include <stdlib.h>

#include "src/compare/ani.h"
#include "src/index/sketching.h"

enum { SLICE_BYTES = 2 << 20 };

typedef struct {
    seine_sketch_set *set;
    uint32_t rows_at_once;
    _Atomic uint32_t next_row;
} slicing;

static uint64_t padded_rows(uint64_t n_rows) {
    return seine_round_up(n_rows + 1, SEINE_SLICE_ROWS);
}

static seine_status alloc_planes(const seine_sketch_set *set, uint64_t n_rows, seine_memory *planes,
                                 seine_memory_use use, seine_error *err) {
    seine_context *context = set->context;
    uint64_t row_bytes = seine_sliced_row_words(set->index->params.sketch_size) * sizeof(uint32_t) *
                         context->backend->sketch->sliced_copies;
    return seine_memory_alloc(&context->allocator, planes, padded_rows(n_rows) * row_bytes, use,
                              err);
}

static seine_status slice_through(slicing *self, seine_stream *stream, seine_mirror *codes,
                                  seine_error *err) {
    seine_sketch_set *set = self->set;
    const seine_index *index = set->index;
    seine_context *context = set->context;
    uint32_t n_rows = (uint32_t)seine_n_genomes(index), n_buckets = index->params.sketch_size;
    size_t row_bytes = n_buckets * sizeof(uint16_t);
    SEINE_TRY(seine_mirror_reserve(&context->allocator, codes,
                                   seine_min(self->rows_at_once, n_rows) * row_bytes, err));
    for (uint32_t first;
         (first = (self->next_row += self->rows_at_once) - self->rows_at_once) < n_rows;) {
        uint32_t count = (uint32_t)seine_min(self->rows_at_once, n_rows - first);
        memcpy(codes->host, seine_sketch_of(index, first), count * row_bytes);
        seine_upload(&context->allocator, stream, codes, codes->host, count * row_bytes,
                     SEINE_STAGED);
        context->backend->sketch->slice(stream, codes->device, n_buckets, first, count, n_rows,
                                        set->planes.at);
        for (uint32_t row = first; row < first + count; row++) {
            set->distinct[row] = seine_sketch_distinct(seine_sketch_of(index, row), n_buckets);
            set->collisions[row] = seine_collision_chance(&index->params, set->distinct[row]);
        }
        SEINE_TRY(seine_wait(&context->allocator, stream, err));
    }
    return SEINE_OK;
}

static seine_status slice_rows(void *shared, unsigned worker, seine_error *err) {
    (void)worker;
    slicing *self = shared;
    seine_context *context = self->set->context;
    seine_stream *stream = NULL;
    seine_mirror codes = {0};
    seine_status status =
        context->backend->memory->stream_open(&context->device, NULL, &stream, err);
    if (!status) status = slice_through(self, stream, &codes, err);
    context->backend->memory->stream_close(stream);
    seine_mirror_free(&context->allocator, &codes);
    return status;
}

seine_status seine_sketch_set_load(seine_sketch_set *set, seine_context *context,
                                   const seine_index *index, seine_error *err) {
    uint64_t n_rows = seine_n_genomes(index), padded = padded_rows(n_rows);
    SEINE_TRY(seine_index_fetch_sketches(index, err));
    set->index = index;
    set->context = context;
    set->distinct = calloc(padded, sizeof *set->distinct);
    set->collisions = calloc(padded, sizeof *set->collisions);
    if (!set->distinct || !set->collisions) return seine_no_memory(err);
    SEINE_TRY(alloc_planes(set, n_rows, &set->planes, SEINE_FOR_INDEX, err));
    SEINE_TRY(seine_memory_alloc(&context->allocator, &set->device_collisions,
                                 padded * sizeof(uint32_t), SEINE_FOR_WORK, err));
    slicing job = {.set = set, .rows_at_once = SLICE_BYTES / 2 / index->params.sketch_size};
    SEINE_TRY(seine_run_workers(
        &context->group, (unsigned)seine_min(context->n_threads, n_rows / job.rows_at_once + 1),
        slice_rows, &job, err));
    context->backend->memory->copy(context->stream, set->device_collisions.at, set->collisions,
                                   padded * sizeof(uint32_t));
    set->sliced = (seine_sliced){.planes = set->planes.at,
                                 .collisions = set->device_collisions.at,
                                 .n_rows = (uint32_t)n_rows};
    return SEINE_OK;
}

void seine_sketch_set_free(seine_sketch_set *set) {
    if (!set->index) return;
    seine_memory_free(&set->context->allocator, &set->planes);
    seine_memory_free(&set->context->allocator, &set->device_collisions);
    free(set->distinct);
    free(set->collisions);
}

seine_status seine_sketch_subset_init(seine_sketch_subset *self, const seine_sketch_set *source,
                                      uint32_t max_rows, seine_error *err) {
    const seine_index *index = source->index;
    seine_allocator *allocator = &source->context->allocator;
    self->source = source;
    SEINE_TRY(seine_mirror_reserve(allocator, &self->codes,
                                   sizeof(uint16_t) * max_rows * index->params.sketch_size, err));
    SEINE_TRY(seine_mirror_reserve(allocator, &self->collisions,
                                   sizeof(uint32_t) * padded_rows(max_rows), err));
    return alloc_planes(source, max_rows, &self->planes, SEINE_FOR_WORK, err);
}

seine_status seine_sketch_subset_choose(seine_sketch_subset *self, const uint32_t *rows,
                                        uint32_t count, seine_error *err) {
    const seine_index *index = self->source->index;
    seine_context *context = self->source->context;
    size_t row_bytes = index->params.sketch_size * sizeof(uint16_t);
    uint32_t *collisions = self->collisions.host;
    for (uint32_t i = 0; i < count; i++) {
        memcpy((char *)self->codes.host + i * row_bytes, seine_sketch_of(index, rows[i]),
               row_bytes);
        collisions[i] = self->source->collisions[rows[i]];
    }
    seine_upload(&context->allocator, context->stream, &self->codes, self->codes.host,
                 count * row_bytes, SEINE_STAGED);
    seine_upload(&context->allocator, context->stream, &self->collisions, collisions,
                 count * sizeof *collisions, SEINE_STAGED);
    context->backend->sketch->slice(context->stream, self->codes.device, index->params.sketch_size,
                                    0, count, count, self->planes.at);
    self->sliced = (seine_sliced){
        .planes = self->planes.at, .collisions = self->collisions.device, .n_rows = count};
    return seine_wait(&context->allocator, context->stream, err);
}

void seine_sketch_subset_free(seine_sketch_subset *self) {
    if (!self->source) return;
    seine_allocator *allocator = &self->source->context->allocator;
    seine_mirror_free(allocator, &self->codes);
    seine_mirror_free(allocator, &self->collisions);
    seine_memory_free(allocator, &self->planes);
}
