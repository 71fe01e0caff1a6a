#include "src/build_kraken/windows.h"

#include "src/kraken/hash_file.h"

typedef struct {
    const seine_blocks *blocks;
    seine_context *context;
    seine_hash_file file;
    uint64_t margin, shard_cells, piece_cells;
    uint64_t group_blocks, first_block;
    seine_memory depths, counters, cells, hits;
    seine_mirror staging, piece;
    uint64_t piece_first, piece_count; /* in the table */
    seine_window_job job;
} counting;

static bool has_whole_table(const counting *self) {
    return self->shard_cells == self->file.shape.capacity;
}

static seine_status take_memory(counting *self, uint64_t room, uint64_t most_blocks,
                                seine_error *err) {
    seine_allocator *allocator = &self->context->allocator;
    uint64_t capacity = self->file.shape.capacity,
             block_bytes = seine_most_block_letters(self->blocks);
    uint64_t margin_bytes = (self->margin + 1) * sizeof(uint32_t), usable = room / 16 * 15;
    if (usable < block_bytes + 2 * margin_bytes)
        return seine_refuse_room(room, (block_bytes + 2 * margin_bytes) / 15 * 16, err);
    usable -= margin_bytes;
    /* Half the room for the table and half for the hits gives the fewest reads of the table. */
    bool fits = capacity * sizeof(uint32_t) + block_bytes <= usable;
    self->shard_cells =
        fits ? capacity : (usable - seine_max(usable / 2, block_bytes)) / sizeof(uint32_t);
    self->group_blocks =
        seine_min((usable - self->shard_cells * sizeof(uint32_t)) / block_bytes, most_blocks);
    if (fits)
        self->group_blocks = seine_min(self->group_blocks, 16ULL * self->context->most_threads);
    self->piece_cells = seine_min(seine_piece_cells(room), self->shard_cells + self->margin);
    SEINE_TRY(
        seine_mirror_reserve(allocator, &self->staging, self->piece_cells * sizeof(uint32_t), err));
    SEINE_TRY(seine_memory_alloc(allocator, &self->hits, self->group_blocks * block_bytes,
                                 SEINE_FOR_INDEX, err));
    return seine_memory_alloc(allocator, &self->cells,
                              self->shard_cells * sizeof(uint32_t) + margin_bytes, SEINE_FOR_INDEX,
                              err);
}

static seine_status read_cells(const seine_iteration *iteration, seine_error *err) {
    const counting *self = iteration->shared;
    uint64_t done = iteration->item * SEINE_CELLS_AT_ONCE;
    return seine_hash_file_read(&self->file, (self->piece_first + done) % self->file.shape.capacity,
                                seine_min(self->piece_count - done, SEINE_CELLS_AT_ONCE),
                                (uint32_t *)self->piece.host + done, err);
}

/* The cell after a whole shard's margin stays empty. No probe gets that far. */
static seine_status all_load_shard(counting *self, uint64_t first, seine_error *err) {
    seine_context *context = self->context;
    seine_table_shard *shard = &self->job.shard;
    shard->first = first;
    shard->count = seine_min(self->shard_cells, shard->shape.capacity - first);
    seine_status status = SEINE_OK;
    for (uint64_t done = 0; done < shard->count + self->margin; done += self->piece_cells) {
        self->piece_first = first + done;
        self->piece_count = seine_min(shard->count + self->margin - done, self->piece_cells);
        size_t size_bytes = self->piece_count * sizeof(uint32_t);
        self->piece =
            seine_mirror_view(&self->staging, 0, (uint32_t *)self->cells.at + done, size_bytes);
        seine_loop loop = {.n_items = seine_div_up(self->piece_count, SEINE_CELLS_AT_ONCE),
                           .n_threads = context->n_threads,
                           .body = read_cells,
                           .shared = self};
        if (!status && seine_is_root(context))
            status = seine_parallel_for(&context->threads, &loop, err);
        SEINE_TRY(seine_all_agree(&context->group, status, err));
        seine_all_broadcast(&context->group, self->piece.host, size_bytes, 0);
        seine_upload(&context->allocator, context->stream, &self->piece, self->piece.host,
                     size_bytes, SEINE_STAGED);
        status = seine_wait(&context->allocator, context->stream, err);
    }
    return seine_all_agree(&context->group, status, err);
}

static seine_status visit(void *user, const seine_loaded_block *block, seine_error *err) {
    (void)err;
    const counting *self = user;
    const seine_backend *backend = self->context->backend;
    seine_stream *stream = block->worker->stream;
    seine_window_job job = self->job;
    job.block = block->on_backend;
    job.hits += (block->number - self->first_block) * seine_most_block_letters(self->blocks);
    seine_block_upload(self->blocks, block);
    if (!job.shard.first) backend->memory->fill(stream, job.hits, 0, job.block.n_letters);
    backend->kraken_build->find_hits(stream, &job);
    if (job.shard.first + job.shard.count == job.shard.shape.capacity)
        backend->kraken_build->count_windows(stream, &job);
    return SEINE_OK;
}

static seine_status all_count_groups(counting *self, uint64_t most_blocks, seine_error *err) {
    for (; self->first_block < most_blocks; self->first_block += self->group_blocks)
        for (uint64_t first = 0; first < self->file.shape.capacity; first += self->shard_cells) {
            if (!self->first_block || !has_whole_table(self))
                SEINE_TRY(all_load_shard(self, first, err));
            seine_status status =
                seine_visit_blocks(self->blocks, self->first_block,
                                   self->first_block + self->group_blocks, visit, self, err);
            SEINE_TRY(seine_all_agree(&self->context->group, status, err));
        }
    return SEINE_OK;
}

static seine_status all_count(counting *self, seine_window_counts *distributions,
                              seine_error *err) {
    seine_context *context = self->context;
    seine_allocator *allocator = &context->allocator;
    const seine_kraken_settings *settings = self->blocks->settings;
    uint64_t n_counters = distributions->first_counters[distributions->n_nodes];
    uint64_t most_blocks = seine_all_most_blocks(self->blocks);
    seine_status status =
        seine_memory_alloc(allocator, &self->depths, distributions->n_nodes, SEINE_FOR_WORK, err);
    if (!status)
        status = seine_memory_alloc(allocator, &self->counters, n_counters * sizeof(uint64_t),
                                    SEINE_FOR_WORK, err);
    SEINE_TRY(seine_all_agree(&context->group, status, err));
    status = take_memory(self, seine_all_table_room(self->blocks), most_blocks, err);
    SEINE_TRY(seine_all_agree(&context->group, status, err));
    seine_copy(context->stream, self->depths.at, distributions->depths, distributions->n_nodes);

    seine_window_job *job = &self->job;
    job->hits = self->hits.at;
    job->shard.cells = self->cells.at;
    job->depths = self->depths.at;
    job->counters = self->counters.at;
    for (; job->n_widths < settings->n_read_lengths; job->n_widths++)
        job->widest = job->widths[job->n_widths] =
            settings->read_lengths[job->n_widths] - settings->params.k + 1;
    SEINE_TRY(all_count_groups(self, most_blocks, err));

    seine_copy(context->stream, distributions->counters, job->counters,
               n_counters * sizeof(uint64_t));
    SEINE_TRY(seine_all_agree(&context->group, seine_wait(allocator, context->stream, err), err));
    seine_all_sum(&context->group, distributions->counters, n_counters);
    return SEINE_OK;
}

seine_status seine_all_count_windows(const seine_blocks *blocks, const seine_built_table *table,
                                     const seine_output *hash_file,
                                     seine_window_counts *distributions, seine_error *err) {
    seine_allocator *allocator = &blocks->context->allocator;
    seine_input input = {.name = hash_file->name, .fd = hash_file->fd};
    counting self = {.blocks = blocks,
                     .context = blocks->context,
                     .file = {.input = &input, .shape = table->shape},
                     .margin = seine_min(SEINE_RUN_MARGIN, table->shape.capacity),
                     .job.shard = {.shape = table->shape, .min_hash = table->min_hash}};
    seine_status status = all_count(&self, distributions, err);
    seine_mirror_free(allocator, &self.staging);
    seine_memory_free(allocator, &self.depths);
    seine_memory_free(allocator, &self.counters);
    seine_memory_free(allocator, &self.cells);
    seine_memory_free(allocator, &self.hits);
    return status;
}
