#include "src/build/packed_references.h"

/* From the device, symbols come back this many at a time. */
enum { SLICE_SYMBOLS = 8192 * SEINE_GROUP_SYMBOLS };

/* Words and then starts, padded to whole groups so that entries can be laid end to end. */
typedef struct {
    seine_arena_address address;
    uint64_t n_symbols;
} entry;

uint64_t seine_references_budget(const seine_context *context) {
    if (context->options.memory_bytes) return context->options.memory_bytes;
    /* On the CPU backend the filter lives in the same memory. */
    return context->host_bytes / (seine_has_device_memory(context) ? 2 : 8);
}

uint64_t seine_references_bytes(uint64_t n_symbols, unsigned symbol_bits) {
    return (seine_packed_words(n_symbols, symbol_bits) + seine_plane_words(n_symbols)) *
           sizeof(uint64_t);
}

void seine_references_init(seine_packed_references *self, seine_context *context,
                           unsigned symbol_bits) {
    *self = (seine_packed_references){
        .context = context,
        .symbol_bits = symbol_bits,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .arena = seine_arena_of(context, seine_references_budget(context)),
        .on_device = {.allocator = &context->allocator, .lock = PTHREAD_MUTEX_INITIALIZER}};
}

void seine_references_free(seine_packed_references *self) {
    if (!self->context) return;
    seine_arena_free(&self->arena);
    seine_device_references_free(&self->on_device);
    seine_buffer_free(&self->entries);
    self->context = NULL;
}

/* The k-mers from position `at` on that lie in `most` symbols. */
typedef struct {
    seine_kmers kmers;
    uint64_t n_symbols; /* in whole groups, and so far that the last k-mer ends */
} part;

static part part_of(const seine_kmers *all, uint64_t at, uint64_t most, unsigned bits) {
    /* Parts overlap by the fewest symbols that are whole words of both kinds. */
    uint64_t overlap = 64, left = all->n_positions - at, n_symbols = seine_min(left, most);
    while (overlap % (64 / bits))
        overlap += 64;
    return (part){.kmers = {.words = all->words + seine_packed_words(at, bits),
                            .starts = all->starts + at / 64,
                            .n_words = seine_packed_words(n_symbols, bits),
                            .n_positions = left <= most ? left : most - overlap},
                  .n_symbols = seine_round_up(n_symbols, SEINE_GROUP_SYMBOLS)};
}

/* Queues a copy to the backend's memory, laid out as by seine_packed_kmers. */
static void queue_part(seine_stream *stream, const part *from, unsigned bits, uint64_t *words) {
    const seine_memory_ops *memory = stream->device->backend->memory;
    char *starts = (char *)(words + seine_packed_words(from->n_symbols, bits));
    size_t used = seine_plane_words(from->kmers.n_positions) * sizeof(uint64_t);
    memory->copy(stream, words, from->kmers.words, from->kmers.n_words * sizeof *words);
    memory->copy(stream, starts, from->kmers.starts, used);
    memory->fill(stream, starts + used, 0, from->n_symbols / 8 - used);
}

static seine_status add_entry(seine_packed_references *self, const part *from, seine_error *err) {
    const seine_kmers *kmers = &from->kmers;
    entry added = {.n_symbols = from->n_symbols};
    size_t size = seine_references_bytes(added.n_symbols, self->symbol_bits),
           plane_bytes = added.n_symbols / 8;
    SEINE_TRY(seine_arena_alloc(&self->arena, size, &added.address, err));
    pthread_mutex_lock(&self->lock);
    seine_buffer_add(&self->entries, &added, sizeof added);
    self->n_symbols += added.n_symbols;
    seine_status status = seine_buffer_check(&self->entries, err);
    pthread_mutex_unlock(&self->lock);
    SEINE_TRY(status);

    static const uint64_t zeros[2 * SEINE_GROUP_SYMBOLS / 64];
    size_t used = seine_plane_words(kmers->n_positions) * sizeof(uint64_t);
    SEINE_TRY(seine_arena_write(&self->arena, added.address, 0, kmers->words,
                                kmers->n_words * sizeof(uint64_t), err));
    SEINE_TRY(seine_arena_write(&self->arena, added.address, size - plane_bytes, kmers->starts,
                                used, err));
    return seine_arena_write(&self->arena, added.address, size - plane_bytes + used, zeros,
                             plane_bytes - used, err);
}

seine_status seine_references_add(seine_packed_references *self, const seine_kmers *kmers,
                                  seine_error *err) {
    for (uint64_t at = 0; at < kmers->n_positions;) {
        part next = part_of(kmers, at, self->context->batch_symbols, self->symbol_bits);
        SEINE_TRY(add_entry(self, &next, err));
        at += next.kmers.n_positions;
    }
    return SEINE_OK;
}

static seine_status download(seine_packed_references *self, seine_stream *stream,
                             seine_mirror *staging, const seine_kmers *kmers, seine_error *err) {
    seine_allocator *allocator = &self->context->allocator;
    unsigned bits = self->symbol_bits;
    for (uint64_t at = 0; at < kmers->n_positions;) {
        part slice = part_of(kmers, at, SLICE_SYMBOLS, bits);
        size_t size = seine_references_bytes(slice.n_symbols, bits);
        SEINE_TRY(seine_mirror_reserve(allocator, staging, size, err));
        queue_part(stream, &slice, bits, staging->device);
        seine_download(allocator, stream, staging, staging->host, size);
        SEINE_TRY(seine_wait(allocator, stream, err));
        seine_kmers on_host = seine_packed_kmers(staging->host, slice.n_symbols, bits);
        SEINE_TRY(seine_references_add(self, &on_host, err));
        at += slice.kmers.n_positions;
    }
    return SEINE_OK;
}

static void recount(seine_packed_references *self, uint64_t n_added, uint64_t n_removed) {
    pthread_mutex_lock(&self->lock);
    self->n_symbols = self->n_symbols + n_added - n_removed;
    pthread_mutex_unlock(&self->lock);
}

seine_status seine_references_add_from_device(seine_packed_references *self, seine_stream *stream,
                                              seine_mirror *staging, const seine_kmers *kmers,
                                              seine_error *err) {
    if (!kmers->n_positions || !seine_device_references_keep(&self->on_device, stream, kmers))
        return download(self, stream, staging, kmers, err);
    recount(self, kmers->n_positions, 0);
    return SEINE_OK;
}

seine_status seine_references_add_packed(seine_packed_references *self, seine_worker *worker,
                                         const uint64_t *plane, seine_error *err) {
    seine_stream_context *stream_context = &worker->stream_context;
    seine_kmers kmers = seine_worker_own_kmers(worker, plane);
    if (!stream_context->route->on_device) return seine_references_add(self, &kmers, err);
    return seine_references_add_from_device(self, stream_context->stream, &stream_context->pinned,
                                            &kmers, err);
}

typedef struct {
    seine_packed_references *packed;
    uint64_t most_bytes;
} eviction;

/* Each thread goes on until the device holds little enough. */
static seine_status evict_batches(const seine_iteration *at, seine_error *err) {
    const eviction *job = at->shared;
    seine_context *context = job->packed->context;
    seine_mirror staging = {0};
    seine_stream *stream = NULL;
    seine_status status = seine_stream_open(&context->device, &stream, err);
    seine_device_batch batch;
    while (!status &&
           seine_device_references_evict(&job->packed->on_device, job->most_bytes, &batch)) {
        recount(job->packed, 0, batch.kmers.n_positions);
        status = download(job->packed, stream, &staging, &batch.kmers, err);
        seine_memory_free(&context->allocator, &batch.memory);
    }
    context->backend->memory->stream_close(stream);
    seine_mirror_free(&context->allocator, &staging);
    return status;
}

seine_status seine_references_leave_device(seine_packed_references *self, uint64_t most_bytes,
                                           seine_error *err) {
    eviction job = {.packed = self, .most_bytes = most_bytes};
    if (self->on_device.held_bytes <= most_bytes) return SEINE_OK;
    unsigned n_threads = self->context->n_threads;
    seine_loop loop = {
        .n_items = n_threads, .n_threads = n_threads, .body = evict_batches, .shared = &job};
    return seine_parallel_for(&self->context->threads, &loop, err);
}

static seine_status load(const seine_packed_references *self, const entry *entries, size_t count,
                         uint64_t n_symbols, uint64_t *words, seine_error *err) {
    uint64_t *starts = words + seine_packed_words(n_symbols, self->symbol_bits);
    for (const entry *one = entries; one < entries + count; one++) {
        uint64_t n_words = seine_packed_words(one->n_symbols, self->symbol_bits);
        SEINE_TRY(
            seine_arena_read(&self->arena, one->address, 0, words, n_words * sizeof *words, err));
        SEINE_TRY(seine_arena_read(&self->arena, one->address, n_words * sizeof *words, starts,
                                   one->n_symbols / 8, err));
        words += n_words;
        starts += one->n_symbols / 64;
    }
    return SEINE_OK;
}

/* False once all that the device holds has been taken. */
static bool take_from_device(seine_packed_references *self, uint64_t room_symbols, part *next) {
    pthread_mutex_lock(&self->lock);
    bool is_left = self->next_on_device < SEINE_COUNT(seine_device_batch, self->on_device.batches);
    if (is_left) {
        const seine_kmers *batch =
            &SEINE_ITEMS(seine_device_batch, self->on_device.batches)[self->next_on_device].kmers;
        *next = part_of(batch, self->next_position, room_symbols, self->symbol_bits);
        self->next_position = (self->next_position + next->kmers.n_positions) % batch->n_positions;
        self->next_on_device += !self->next_position;
    }
    pthread_mutex_unlock(&self->lock);
    return is_left;
}

seine_status seine_references_next(seine_packed_references *self, seine_stream *stream,
                                   const seine_mirror *batch, uint64_t room_symbols,
                                   seine_taken_references *taken, seine_error *err) {
    part next;
    if (take_from_device(self, room_symbols, &next)) {
        queue_part(stream, &next, self->symbol_bits, batch->device);
        *taken = (seine_taken_references){.n_symbols = next.n_symbols, .on_device = next.kmers};
        return SEINE_OK;
    }
    const entry *entries = SEINE_ITEMS(entry, self->entries);
    uint64_t n_symbols = 0;
    pthread_mutex_lock(&self->lock);
    size_t first = self->next_entry, end = first;
    for (; end < SEINE_COUNT(entry, self->entries) &&
           n_symbols + entries[end].n_symbols <= room_symbols;
         end++)
        n_symbols += entries[end].n_symbols;
    self->next_entry = end;
    pthread_mutex_unlock(&self->lock);
    *taken =
        (seine_taken_references){.n_symbols = n_symbols, .first_entry = first, .end_entry = end};
    if (end == first) return SEINE_OK;
    SEINE_TRY(load(self, entries + first, end - first, n_symbols, batch->host, err));
    seine_upload(&self->context->allocator, stream, batch, batch->host,
                 seine_references_bytes(n_symbols, self->symbol_bits), SEINE_STAGED);
    return SEINE_OK;
}

seine_status seine_references_put_starts(seine_packed_references *self, seine_stream *stream,
                                         const seine_mirror *batch,
                                         const seine_taken_references *taken, seine_error *err) {
    seine_allocator *allocator = &self->context->allocator;
    uint64_t *starts =
        (uint64_t *)batch->host + seine_packed_words(taken->n_symbols, self->symbol_bits);
    if (taken->on_device.n_positions) {
        seine_copy(stream, (void *)taken->on_device.starts, seine_on_device(batch, starts),
                   seine_plane_words(taken->on_device.n_positions) * sizeof *starts);
        return SEINE_OK;
    }
    seine_download(allocator, stream, batch, starts, taken->n_symbols / 8);
    SEINE_TRY(seine_wait(allocator, stream, err));
    for (size_t i = taken->first_entry; i < taken->end_entry; i++) {
        const entry *one = SEINE_ITEMS(entry, self->entries) + i;
        size_t word_bytes = seine_packed_words(one->n_symbols, self->symbol_bits) * sizeof *starts;
        SEINE_TRY(seine_arena_write(&self->arena, one->address, word_bytes, starts,
                                    one->n_symbols / 8, err));
        starts += one->n_symbols / 64;
    }
    return SEINE_OK;
}

seine_status seine_references_take_last(seine_packed_references *self, uint64_t most_symbols,
                                        uint64_t *words, uint64_t *n_symbols, seine_error *err) {
    *n_symbols = 0;
    if (!self->entries.size) return SEINE_OK;
    const entry *last = SEINE_ITEMS(entry, self->entries) + SEINE_COUNT(entry, self->entries) - 1;
    if (last->n_symbols > most_symbols) return SEINE_OK;
    SEINE_TRY(load(self, last, 1, last->n_symbols, words, err));
    *n_symbols = last->n_symbols;
    self->n_symbols -= last->n_symbols;
    self->entries.size -= sizeof *last;
    return SEINE_OK;
}
