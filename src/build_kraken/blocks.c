#include "src/build_kraken/blocks.h"

#include <stdlib.h>

#include "src/build/packed_references.h"

/* A block gives a GPU 10,000 threads, and several blocks run at once. */
enum { BLOCK_BASES = 2 << 20 };
/* The ranks exchange about this many blocks at a time, all together. */
enum { SHARED_BLOCKS = 64 };

typedef struct {
    seine_arena_address address;
    size_t size_bytes;
} stored_block;

/* On the CPU backend the references and the table share --memory. */
static uint64_t shared_budget(const seine_context *context) {
    return seine_has_device_memory(context) ? 0 : context->options.memory_bytes / 2;
}

void seine_blocks_init(seine_blocks *self, seine_context *context,
                       const seine_kraken_settings *settings) {
    uint64_t bases = seine_min(BLOCK_BASES, context->batch_symbols),
             budget = shared_budget(context);
    uint32_t n_lengths = settings->n_read_lengths;
    uint32_t window = n_lengths ? settings->read_lengths[n_lengths - 1] : settings->params.k;
    *self = (seine_blocks){
        .context = context,
        .settings = settings,
        .own_letters =
            (uint32_t)seine_round_up(bases / seine_bases_per_letter(&settings->params), 64),
        .later_letters = (uint32_t)seine_round_up(window + SEINE_MASK_REACH, 64),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .arena = seine_arena_of(context, budget ? budget : seine_references_budget(context))};
}

void seine_blocks_free(seine_blocks *self) {
    seine_context *context = self->context;
    if (!context) return;
    for (unsigned thread = 0; self->workers && thread < context->n_threads; thread++) {
        seine_block_worker *worker = self->workers + thread;
        if (worker->stream) context->backend->memory->stream_close(worker->stream);
        seine_mirror_free(&context->allocator, &worker->block);
        seine_mirror_free(&context->allocator, &worker->results);
    }
    free(self->workers);
    seine_arena_free(&self->arena);
    seine_buffer_free(&self->stored);
    *self = (seine_blocks){0};
}

/* Where the parts of a stored block lie. */
typedef struct {
    size_t words, gaps, sequences, end;
} block_layout;

static block_layout layout_of(const seine_blocks *self, const seine_block_header *header) {
    uint64_t n_bases =
        (uint64_t)header->n_letters * seine_bases_per_letter(&self->settings->params);
    block_layout layout = {.words = sizeof *header};
    layout.gaps = layout.words + seine_packed_words(n_bases, SEINE_DNA_BITS) * sizeof(uint64_t);
    layout.sequences = layout.gaps + seine_plane_words(n_bases) * sizeof(uint64_t);
    layout.end = layout.sequences + header->n_sequences * sizeof(seine_block_sequence);
    return layout;
}

seine_status seine_blocks_add(seine_blocks *self, const seine_reference_block *block,
                              seine_error *err) {
    seine_block_header header = {.n_letters = block->n_letters,
                                 .begin = block->begin,
                                 .end = block->end,
                                 .n_sequences = block->n_sequences};
    block_layout layout = layout_of(self, &header);
    stored_block stored = {.size_bytes = layout.end};
    const void *parts[] = {&header, block->words, block->gaps, block->sequences};
    size_t offsets[] = {0, layout.words, layout.gaps, layout.sequences, layout.end};
    SEINE_TRY(seine_arena_alloc(&self->arena, layout.end, &stored.address, err));
    for (unsigned i = 0; i < sizeof parts / sizeof *parts; i++)
        SEINE_TRY(seine_arena_write(&self->arena, stored.address, offsets[i], parts[i],
                                    offsets[i + 1] - offsets[i], err));
    pthread_mutex_lock(&self->lock);
    seine_buffer_add(&self->stored, &stored, sizeof stored);
    seine_status status = seine_buffer_check(&self->stored, err);
    pthread_mutex_unlock(&self->lock);
    return status;
}

static uint64_t n_blocks(const seine_blocks *self) {
    return SEINE_COUNT(stored_block, self->stored);
}

static uint64_t all_least(seine_context *context, uint64_t value) {
    uint32_t least = (uint32_t)seine_min(value, UINT32_MAX);
    seine_all_least(&context->group, &least, 1);
    return least;
}

uint64_t seine_all_most_blocks(const seine_blocks *self) {
    return UINT32_MAX - all_least(self->context, UINT32_MAX - n_blocks(self));
}

seine_status seine_blocks_start_workers(seine_blocks *self, seine_error *err) {
    seine_context *context = self->context;
    size_t most_bytes = 0;
    for (uint64_t i = 0; i < n_blocks(self); i++)
        most_bytes = seine_max(most_bytes, SEINE_ITEMS(stored_block, self->stored)[i].size_bytes);
    if (!(self->workers = calloc(context->n_threads, sizeof *self->workers)))
        return seine_no_memory(err);
    for (seine_block_worker *worker = self->workers; worker < self->workers + context->n_threads;
         worker++) {
        SEINE_TRY(
            context->backend->memory->stream_open(&context->device, NULL, &worker->stream, err));
        SEINE_TRY(seine_mirror_reserve(&context->allocator, &worker->block, most_bytes, err));
        SEINE_TRY(
            seine_mirror_reserve(&context->allocator, &worker->results, sizeof(uint64_t), err));
    }
    return SEINE_OK;
}

/* An eighth is left for the workers to grow, and for a GPU's threads' own arrays. */
uint64_t seine_all_table_room(const seine_blocks *self) {
    seine_context *context = self->context;
    uint64_t room = context->allocator.cap_bytes - context->allocator.bytes_in_use;
    if (shared_budget(context)) room = seine_min(room, shared_budget(context));
    return all_least(context, room / 8 * 7 >> 10) << 10;
}

void seine_block_upload(const seine_blocks *self, const seine_loaded_block *block) {
    seine_block_worker *worker = block->worker;
    seine_upload(&self->context->allocator, worker->stream, &worker->block, worker->block.host,
                 block->size_bytes, SEINE_STAGED);
}

seine_status seine_block_store(const seine_blocks *self, const seine_loaded_block *block,
                               seine_error *err) {
    return seine_arena_write(&self->arena,
                             SEINE_ITEMS(stored_block, self->stored)[block->number].address, 0,
                             block->worker->block.host, block->size_bytes, err);
}

static seine_reference_block block_at(const seine_blocks *self, const seine_block_header *header,
                                      const char *bytes) {
    block_layout layout = layout_of(self, header);
    return (seine_reference_block){.params = self->settings->params,
                                   .words = (const void *)(bytes + layout.words),
                                   .gaps = (const void *)(bytes + layout.gaps),
                                   .n_letters = header->n_letters,
                                   .begin = header->begin,
                                   .end = header->end,
                                   .n_sequences = header->n_sequences,
                                   .sequences = (const void *)(bytes + layout.sequences)};
}

typedef struct {
    const seine_blocks *blocks;
    const stored_block *stored;
    uint64_t first;
    seine_block_visitor visit;
    void *user;
} pass;

static seine_status visit_one(const seine_iteration *iteration, seine_error *err) {
    const pass *self = iteration->shared;
    seine_context *context = self->blocks->context;
    seine_block_worker *worker = self->blocks->workers + iteration->thread;
    const stored_block *stored = self->stored + self->first + iteration->item;
    if (seine_should_stop(&context->group)) return seine_stopped(err);
    SEINE_TRY(seine_mirror_reserve(&context->allocator, &worker->block, stored->size_bytes, err));
    SEINE_TRY(seine_arena_read(&self->blocks->arena, stored->address, 0, worker->block.host,
                               stored->size_bytes, err));
    const seine_block_header *header = worker->block.host;
    seine_loaded_block block = {.worker = worker,
                                .number = self->first + iteration->item,
                                .on_host = block_at(self->blocks, header, worker->block.host),
                                .on_backend = block_at(self->blocks, header, worker->block.device),
                                .size_bytes = stored->size_bytes};
    seine_status status = self->visit(self->user, &block, err);
    seine_error later;
    seine_status waited = seine_wait(&context->allocator, worker->stream, status ? &later : err);
    return status ? status : waited;
}

static seine_status run_pass(pass *self, uint64_t end, seine_error *err) {
    seine_context *context = self->blocks->context;
    seine_loop loop = {.n_items = end - self->first,
                       .n_threads = context->n_threads,
                       .body = visit_one,
                       .shared = self};
    return self->first < end ? seine_parallel_for(&context->threads, &loop, err) : SEINE_OK;
}

seine_status seine_visit_blocks(const seine_blocks *blocks, uint64_t first, uint64_t end,
                                seine_block_visitor visit, void *user, seine_error *err) {
    pass self = {.blocks = blocks,
                 .stored = SEINE_ITEMS(stored_block, blocks->stored),
                 .first = first,
                 .visit = visit,
                 .user = user};
    return run_pass(&self, seine_min(end, n_blocks(blocks)), err);
}

static seine_status copy_blocks(const seine_blocks *self, uint64_t first, uint64_t end,
                                seine_buffer *bytes, seine_error *err) {
    bytes->size = 0;
    for (uint64_t i = first; i < end && i < n_blocks(self); i++) {
        const stored_block *stored = SEINE_ITEMS(stored_block, self->stored) + i;
        char *room = seine_buffer_room(bytes, stored->size_bytes);
        if (!room) return seine_no_memory(err);
        SEINE_TRY(
            seine_arena_read(&self->arena, stored->address, 0, room, stored->size_bytes, err));
        bytes->size += stored->size_bytes;
    }
    return SEINE_OK;
}

static seine_status visit_copies(pass *self, const seine_buffer *bytes, seine_error *err) {
    seine_buffer list = {0};
    for (size_t at = 0; at < bytes->size;) {
        stored_block stored = {.address.bytes = bytes->data + at,
                               .size_bytes =
                                   layout_of(self->blocks, (void *)(bytes->data + at)).end};
        seine_buffer_add(&list, &stored, sizeof stored);
        at += stored.size_bytes;
    }
    self->stored = SEINE_ITEMS(stored_block, list);
    seine_status status = seine_buffer_check(&list, err);
    if (!status) status = run_pass(self, SEINE_COUNT(stored_block, list), err);
    seine_buffer_free(&list);
    return status;
}

seine_status seine_all_visit_blocks(const seine_blocks *blocks, seine_block_visitor visit,
                                    void *user, seine_error *err) {
    seine_context *context = blocks->context;
    seine_group *group = &context->group;
    if (!seine_has_peers(context))
        return seine_visit_blocks(blocks, 0, UINT64_MAX, visit, user, err);
    pass self = {.blocks = blocks, .visit = visit, .user = user};
    uint64_t most = seine_all_most_blocks(blocks);
    uint64_t step = seine_div_up(SHARED_BLOCKS, (uint64_t)context->comm->size);
    seine_buffer bytes = {0};
    seine_status status = SEINE_OK;
    for (uint64_t first = 0; !status && first < most; first += step) {
        status = seine_all_agree(group, copy_blocks(blocks, first, first + step, &bytes, err), err);
        if (!status) status = seine_all_gather_buffers(group, &bytes, err);
        if (!status) status = seine_all_agree(group, visit_copies(&self, &bytes, err), err);
    }
    seine_buffer_free(&bytes);
    return status;
}
