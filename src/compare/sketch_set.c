#include "src/compare/sketch_set.h"

#include <stdlib.h>

#include "src/compare/sharing.h"
#include "src/compare/sketch_estimate.h"
#include "src/index/sketching.h"

enum { SLICE_BYTES = 2 << 20 };

typedef struct {
    seine_stream *stream;
    seine_mirror codes;
} thread_state;

seine_status seine_read_sketches(const seine_index *index, seine_rows rows, uint16_t *sketches,
                                 seine_error *err) {
    return seine_columns_read(index->columns, SEINE_SKETCHES,
                              seine_column_offset(index, SEINE_SKETCHES, rows.first), sketches,
                              seine_column_offset(index, SEINE_SKETCHES, rows.count), err);
}

static uint32_t rows_at_once(const seine_index *index) {
    return SLICE_BYTES / sizeof(uint16_t) / index->params.sketch_size;
}

static seine_status slice_rows(const seine_iteration *at, seine_error *err) {
    seine_sketch_set *set = at->shared;
    thread_state *own = at->local;
    const seine_index *index = set->index;
    seine_context *context = set->context;
    uint32_t n_buckets = index->params.sketch_size,
             first = (uint32_t)at->item * rows_at_once(index),
             count = (uint32_t)seine_min(rows_at_once(index), set->rows.count - first);
    size_t size = sizeof(uint16_t) * count * n_buckets;
    if (!own->stream)
        SEINE_TRY(context->backend->memory->stream_open(&context->device, NULL, &own->stream, err));
    SEINE_TRY(seine_mirror_reserve(&context->allocator, &own->codes, size, err));
    uint16_t *codes = own->codes.host;
    SEINE_TRY(seine_read_sketches(index, (seine_rows){set->rows.first + first, count}, codes, err));
    seine_upload(&context->allocator, own->stream, &own->codes, codes, size, SEINE_STAGED);
    context->backend->sketch->slice(own->stream, own->codes.device, n_buckets, first, count,
                                    set->rows.count, set->planes.at);
    for (uint32_t row = first; row < first + count; row++, codes += n_buckets) {
        set->distinct[row] = seine_sketch_distinct(codes, n_buckets);
        set->collisions[row] = seine_collision_chance(&index->params, set->distinct[row]);
    }
    return seine_wait(&context->allocator, own->stream, err);
}

static seine_status finish_thread(const seine_iteration *at, seine_status status,
                                  seine_error *err) {
    (void)err;
    seine_context *context = ((seine_sketch_set *)at->shared)->context;
    thread_state *own = at->local;
    context->backend->memory->stream_close(own->stream);
    seine_mirror_free(&context->allocator, &own->codes);
    return status;
}

seine_status seine_sketch_set_load(seine_sketch_set *set, seine_context *context,
                                   const seine_index *index, seine_rows rows, seine_error *err) {
    uint64_t n_rows = rows.count, padded = seine_round_up(n_rows + 1, SEINE_SLICE_ROWS);
    *set = (seine_sketch_set){.index = index, .rows = rows, .context = context};
    set->distinct = calloc(padded, sizeof *set->distinct);
    set->collisions = calloc(padded, sizeof *set->collisions);
    if (!set->distinct || !set->collisions) return seine_no_memory(err);
    SEINE_TRY(seine_memory_alloc(&context->allocator, &set->planes,
                                 padded * seine_sliced_bytes(context, &index->params),
                                 SEINE_FOR_INDEX, err));
    SEINE_TRY(seine_memory_alloc(&context->allocator, &set->device_collisions,
                                 padded * sizeof(uint32_t), SEINE_FOR_WORK, err));
    seine_loop loop = {.n_items = seine_div_up(n_rows, rows_at_once(index)),
                       .body = slice_rows,
                       .shared = set,
                       .local_bytes = sizeof(thread_state),
                       .finish = finish_thread};
    SEINE_TRY(seine_run_loop(context, loop, err));
    seine_copy(context->stream, set->device_collisions.at, set->collisions,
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

static void destroy(seine_sketch_set *set) {
    seine_sketch_set_free(set);
    free(set);
}

seine_status seine_sketch_set_borrow(seine_sketch_set *set, const seine_index *index,
                                     seine_error *err) {
    seine_index *keeper = (seine_index *)index;
    /* Genomes can only be added, so the count shows whether the set is still true. */
    if (!keeper->sliced || keeper->sliced->rows.count != seine_n_genomes(index)) {
        if (keeper->sliced) destroy(keeper->sliced);
        keeper->destroy_sliced = destroy;
        if (!(keeper->sliced = calloc(1, sizeof *set))) return seine_no_memory(err);
        seine_status status = seine_sketch_set_load(keeper->sliced, index->context, index,
                                                    seine_all_rows(index), err);
        if (status) {
            destroy(keeper->sliced);
            keeper->sliced = NULL;
            return status;
        }
    }
    *set = *keeper->sliced;
    return SEINE_OK;
}
