#include "src/build_kraken/table.h"

#include "src/base/text.h"
#include "src/kraken/hash_file.h"
#include "src/runtime/shared_output.h"

enum { CELL_BITS = 32, CLEARED_AT_ONCE = 32 << 20 };

seine_built_table seine_plan_table(const seine_kraken_settings *settings, uint64_t n_minimizers,
                                   uint64_t n_nodes) {
    seine_built_table table = {.shape.value_bits = 1};
    uint64_t capacity = (uint64_t)((double)n_minimizers / settings->load_factor);
    uint64_t most = settings->max_size_bytes / sizeof(uint32_t);
    if (most && most < capacity) {
        table.min_hash = (uint64_t)((1 - (double)most / (double)capacity) * 0x1p64);
        capacity = most;
    }
    while (1ULL << table.shape.value_bits < n_nodes)
        table.shape.value_bits++;
    table.shape.key_bits = CELL_BITS - table.shape.value_bits;
    table.shape.capacity = capacity;
    table.shape.reciprocal = UINT64_MAX / capacity;
    return table;
}

seine_status seine_refuse_room(uint64_t room_bytes, uint64_t needed_bytes, seine_error *err) {
    return seine_fail_as(
        SEINE_NO_MEMORY, err,
        "the table needs at least %s at a time, but --memory and --device-memory leave %s",
        seine_format_size(needed_bytes).text, seine_format_size(room_bytes).text);
}

typedef struct {
    const seine_blocks *blocks;
    seine_context *context;
    seine_outputs *outputs;
    seine_shared_output *shared_output;
    uint64_t n_ranges, range_cells, piece_cells;
    seine_memory nodes, slots;
    seine_ordered_table ordered; /* this rank's range */
    seine_mirror cells;
    uint64_t piece_first, piece_count; /* in the range */
    _Atomic uint64_t n_occupied;
} filling;

static seine_status plan_ranges(filling *self, uint64_t room, seine_error *err) {
    uint64_t capacity = self->ordered.shape.capacity, margin = self->ordered.margin;
    uint64_t n_ranks = (uint64_t)self->context->comm->size;
    self->piece_cells = seine_min(seine_piece_cells(room), capacity);
    uint64_t n_slots = seine_min(room / 16 * 15 / sizeof(uint64_t), UINT32_MAX);
    if (n_slots < 3 * margin)
        return seine_refuse_room(room, 3 * margin * sizeof(uint64_t) / 15 * 16, err);
    self->n_ranges = seine_round_up(seine_div_up(capacity, n_slots - 2 * margin), n_ranks);
    self->range_cells = seine_div_up(capacity, self->n_ranges);
    seine_allocator *allocator = &self->context->allocator;
    SEINE_TRY(
        seine_mirror_reserve(allocator, &self->cells, self->piece_cells * sizeof(uint32_t), err));
    SEINE_TRY(seine_memory_alloc(allocator, &self->slots,
                                 (self->range_cells + 2 * margin) * sizeof(uint64_t),
                                 SEINE_FOR_INDEX, err));
    self->ordered.slots = self->slots.at;
    return SEINE_OK;
}

/* The last ranges may be short or empty. */
static uint64_t cells_of_range(const filling *self, uint64_t range) {
    uint64_t capacity = self->ordered.shape.capacity;
    return seine_min(capacity - seine_min(capacity, range * self->range_cells), self->range_cells);
}

/* Even new memory is written first. A read of it would map the kernel's page of zeros, and the
 * write after that may not get a huge page. */
static seine_status clear_slots(const seine_iteration *iteration, seine_error *err) {
    const filling *self = iteration->shared;
    seine_stream *stream = self->blocks->workers[iteration->thread].stream;
    size_t done = iteration->item * CLEARED_AT_ONCE;
    self->context->backend->memory->fill(stream, (char *)self->slots.at + done, 0,
                                         seine_min(self->slots.size_bytes - done, CLEARED_AT_ONCE));
    return seine_wait(&self->context->allocator, stream, err);
}

static seine_status insert(void *user, const seine_loaded_block *block, seine_error *err) {
    (void)err;
    const filling *self = user;
    seine_insert_job job = {.block = block->on_backend, .table = self->ordered};
    if (!job.table.count) return SEINE_OK;
    seine_block_upload(self->blocks, block);
    self->context->backend->kraken_build->insert(block->worker->stream, &job);
    return SEINE_OK;
}

static seine_status make_cells(const seine_iteration *iteration, seine_error *err) {
    filling *self = iteration->shared;
    seine_allocator *allocator = &self->context->allocator;
    seine_block_worker *worker = self->blocks->workers + iteration->thread;
    uint64_t done = iteration->item * SEINE_CELLS_AT_ONCE;
    uint32_t *cells = (uint32_t *)self->cells.host + done;
    seine_cells_job job = {.table = self->ordered,
                           .first = self->piece_first + done,
                           .count =
                               (uint32_t)seine_min(self->piece_count - done, SEINE_CELLS_AT_ONCE),
                           .cells = seine_on_device(&self->cells, cells),
                           .n_occupied = worker->results.device};
    self->context->backend->memory->fill(worker->stream, job.n_occupied, 0, sizeof(uint64_t));
    self->context->backend->kraken_build->make_cells(worker->stream, &job);
    seine_download(allocator, worker->stream, &self->cells, cells, job.count * sizeof *cells);
    seine_download(allocator, worker->stream, &worker->results, worker->results.host,
                   sizeof(uint64_t));
    SEINE_TRY(seine_wait(allocator, worker->stream, err));
    self->n_occupied += *(uint64_t *)worker->results.host;
    return SEINE_OK;
}

static seine_status all_write_range(filling *self, int owner, uint64_t n_cells, seine_error *err) {
    seine_context *context = self->context;
    for (self->piece_first = 0; self->piece_first < n_cells;
         self->piece_first += self->piece_cells) {
        self->piece_count = seine_min(n_cells - self->piece_first, self->piece_cells);
        seine_loop loop = {.n_items = seine_div_up(self->piece_count, SEINE_CELLS_AT_ONCE),
                           .n_threads = context->n_threads,
                           .body = make_cells,
                           .shared = self};
        seine_status status = seine_should_stop(&context->group) ? seine_stopped(err) : SEINE_OK;
        if (!status && owner == context->comm->rank)
            status = seine_parallel_for(&context->threads, &loop, err);
        seine_shared_output_piece piece = {
            .texts = {{self->cells.host, self->piece_count * sizeof(uint32_t)}}};
        SEINE_TRY(seine_all_shared_output_append(self->shared_output, &piece,
                                                 owner == context->comm->rank, status, err));
    }
    return SEINE_OK;
}

static seine_status all_fill_ranges(filling *self, uint64_t first_range, seine_error *err) {
    seine_context *context = self->context;
    uint64_t own = first_range + (uint64_t)context->comm->rank;
    self->ordered.first = own * self->range_cells;
    self->ordered.count = cells_of_range(self, own);
    seine_phase_begin(&context->statistics, SEINE_PHASE_INSERT, 0);
    seine_loop clearing = {.n_items = seine_div_up(self->slots.size_bytes, CLEARED_AT_ONCE),
                           .n_threads = context->n_threads,
                           .body = clear_slots,
                           .shared = self};
    SEINE_TRY(seine_all_agree(&context->group,
                              seine_parallel_for(&context->threads, &clearing, err), err));
    SEINE_TRY(seine_all_visit_blocks(self->blocks, insert, self, err));
    seine_phase_begin(&context->statistics, SEINE_PHASE_WRITE, 0);
    for (int rank = 0; rank < context->comm->size; rank++)
        SEINE_TRY(
            all_write_range(self, rank, cells_of_range(self, first_range + (uint64_t)rank), err));
    return SEINE_OK;
}

static seine_status all_fill(filling *self, const seine_buffer *nodes, seine_built_table *table,
                             seine_error *err) {
    seine_context *context = self->context;
    seine_group *group = &context->group;
    seine_status status =
        seine_memory_alloc(&context->allocator, &self->nodes, nodes->size, SEINE_FOR_WORK, err);
    SEINE_TRY(seine_all_agree(group, status, err));
    SEINE_TRY(
        seine_all_agree(group, plan_ranges(self, seine_all_table_room(self->blocks), err), err));
    seine_copy(context->stream, self->nodes.at, nodes->data, nodes->size);
    SEINE_TRY(seine_all_agree(group, seine_wait(&context->allocator, context->stream, err), err));
    self->ordered.nodes = self->nodes.at;

    seine_hash_header header = {.capacity = table->shape.capacity,
                                .key_bits = table->shape.key_bits,
                                .value_bits = table->shape.value_bits};
    seine_shared_output_piece piece = {.texts = {{(const char *)&header, sizeof header}}};
    SEINE_TRY(
        seine_all_shared_output_open(&self->shared_output, context, group, self->outputs, 1, err));
    status = seine_all_shared_output_append(self->shared_output, &piece, seine_is_root(context),
                                            SEINE_OK, err);
    for (uint64_t range = 0; !status && range < self->n_ranges;
         range += (uint64_t)context->comm->size, table->n_passes++)
        status = all_fill_ranges(self, range, err);
    SEINE_TRY(seine_all_shared_output_close(self->shared_output, status, err));
    header.n_occupied = self->n_occupied;
    seine_all_sum(group, &header.n_occupied, 1);
    table->n_occupied = header.n_occupied;
    if (!header.n_occupied)
        return seine_fail(err, "the references have no k-mers: they are shorter than k, ambiguous, "
                               "or of low complexity");
    /* A small table's size comes from a small sample. In a fuller one, runs may outgrow the
     * margins. */
    if (header.n_occupied > header.capacity / 50 * 49)
        return seine_fail(
            err,
            "the table is full, because its size was underestimated; try a lower --load-factor");
    const seine_output *output = self->outputs->items;
    if (seine_is_root(context))
        status = seine_write_at(output->fd, output->name, &header, sizeof header, 0, err);
    return seine_all_agree(group, status, err);
}

seine_status seine_all_write_hash_file(const seine_blocks *blocks, const seine_buffer *nodes,
                                       seine_built_table *table, seine_outputs *outputs,
                                       seine_error *err) {
    seine_context *context = blocks->context;
    filling self = {.blocks = blocks,
                    .context = context,
                    .outputs = outputs,
                    .ordered = {.shape = table->shape,
                                .min_hash = table->min_hash,
                                .margin = seine_min(SEINE_RUN_MARGIN, table->shape.capacity)}};
    seine_status status = all_fill(&self, nodes, table, err);
    seine_mirror_free(&context->allocator, &self.cells);
    seine_memory_free(&context->allocator, &self.slots);
    seine_memory_free(&context->allocator, &self.nodes);
    return status;
}
