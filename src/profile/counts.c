#include "src/profile/counts.h"

#include <stdlib.h>

enum { STAGED = 1 << 15, FIRST_SLOTS = 1 << 12 };
/* All counting waits while the table grows, so on the host even a small one is moved by many
 * threads. */
enum { MOVED_ON_HOST = 1 << 15, MOVED_ON_DEVICE = 1 << 20 };
/* Growing stops all of a GPU's streams, so there the table starts large. */
enum { FIRST_DEVICE_SLOTS = 1 << 24 };
/* The copy of a table with this many markers takes 16 MiB. */
enum { MOST_COPIED = 1 << 18, AHEAD = 16 };

/* What one thread passes to and from the backend. */
typedef union {
    struct {
        uint64_t kmers[STAGED];
        seine_marker_count counts[STAGED];
    };
    struct {
        seine_marker_slot slots[STAGED / 2];
        uint32_t n_new;
    };
} staging;

static uint64_t most_used(uint64_t n_slots) { return n_slots / 3 * 2; }

static staging *staging_of(const seine_sample_counts *self, unsigned thread) {
    return (staging *)self->staging.host + thread;
}

/* `slots` are in the backend's memory. */
static seine_status merge_slots(const seine_sample_counts *self, unsigned thread,
                                const seine_marker_slot *slots, uint64_t count,
                                _Atomic uint64_t *n_new, seine_error *err) {
    seine_allocator *allocator = &self->context->allocator;
    uint32_t *added = &staging_of(self, thread)->n_new;
    self->context->backend->marker_table->merge(self->streams[thread], &self->table, slots,
                                                (uint32_t)count,
                                                seine_on_device(&self->staging, added));
    seine_download(allocator, self->streams[thread], &self->staging, added, sizeof *added);
    SEINE_TRY(seine_wait(allocator, self->streams[thread], err));
    *n_new += *added;
    return SEINE_OK;
}

typedef struct {
    const seine_sample_counts *counts;
    seine_marker_table old;
    uint64_t piece_slots;
    _Atomic uint64_t n_used;
} rehash_job;

static seine_status rehash_piece(const seine_iteration *at, seine_error *err) {
    rehash_job *job = at->shared;
    uint64_t first = at->item * job->piece_slots;
    return merge_slots(job->counts, at->thread, job->old.slots + first,
                       seine_min(job->old.n_slots - first, job->piece_slots), &job->n_used, err);
}

static seine_status rehash(seine_sample_counts *self, uint64_t n_slots, seine_error *err) {
    seine_context *context = self->context;
    seine_memory old = self->slots, slots;
    SEINE_TRY(seine_memory_alloc(&context->allocator, &slots, n_slots * sizeof(seine_marker_slot),
                                 SEINE_FOR_WORK, err));
    rehash_job job = {.counts = self,
                      .old = self->table,
                      .piece_slots =
                          seine_has_device_memory(context) ? MOVED_ON_DEVICE : MOVED_ON_HOST};
    self->slots = slots;
    self->table.slots = slots.at;
    self->table.n_slots = n_slots;
    seine_loop loop = {.n_items = self->n_used ? seine_div_up(job.old.n_slots, job.piece_slots) : 0,
                       .n_threads = self->n_threads,
                       .body = rehash_piece,
                       .shared = &job};
    seine_status status = seine_parallel_for(&context->threads, &loop, err);
    /* After a failure the old count is still a bound, which keeps the table from filling. */
    if (!status) self->n_used = job.n_used;
    seine_memory_free(&context->allocator, &old);
    return status;
}

static void use_filter(seine_sample_counts *self) {
    self->table.filter = self->filter->words.device;
    self->table.n_filter_words = seine_marker_filter_words(self->filter->index);
}

/* One step towards that many used slots: a larger table or, once, the same one filtered. */
static seine_status grow(seine_sample_counts *self, uint64_t n_wanted, seine_error *err) {
    uint64_t n_slots = 2 * self->table.n_slots;
    while (most_used(n_slots) < n_wanted)
        n_slots *= 2;
    if (self->table.filter || n_slots * sizeof(seine_marker_slot) <= self->most_unfiltered_bytes)
        return rehash(self, n_slots, err);
    SEINE_TRY(seine_marker_filter_make(self->filter, self->streams[0], err));
    use_filter(self);
    return self->n_used ? rehash(self, self->table.n_slots, err) : SEINE_OK;
}

/* `n_spare` leaves room for the batches of other threads, so that they need not take turns. */
static seine_status reserve(seine_sample_counts *self, uint64_t n_markers, uint64_t n_spare,
                            seine_error *err) {
    seine_status status = SEINE_OK;
    pthread_mutex_lock(&self->lock);
    while (!status) {
        uint64_t most = most_used(self->table.n_slots), wanted = self->n_used + n_markers + n_spare;
        self->must_grow |= wanted > most;
        if (self->n_reserved &&
            (self->must_grow || self->n_used + self->n_reserved + n_markers > most)) {
            pthread_cond_wait(&self->changed, &self->lock);
            continue;
        }
        self->must_grow = false;
        if (wanted <= most) break;
        status = grow(self, wanted, err);
    }
    if (!status) self->n_reserved += n_markers + 1;
    pthread_mutex_unlock(&self->lock);
    return status;
}

seine_status seine_counts_reserve(seine_sample_counts *self, uint64_t n_markers, seine_error *err) {
    unsigned n_others = seine_has_device_memory(self->context) ? 2 : self->n_threads / 2;
    return reserve(self, n_markers, n_others * n_markers, err);
}

/* A reservation counts one more than its markers, so that one of none is seen too. */
void seine_counts_release(seine_sample_counts *self, uint64_t n_markers, uint64_t n_new) {
    pthread_mutex_lock(&self->lock);
    self->n_reserved -= n_markers + 1;
    self->n_used += n_new;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

/* Filtering pays once the table takes much of the memory, or is far larger than the index. */
static uint64_t most_unfiltered_bytes(const seine_index *index, unsigned n_tables) {
    uint64_t asked = index->context->options.memory_bytes;
    uint64_t room = asked && !seine_has_device_memory(index->context)
                        ? asked / 2
                        : seine_work_room(index->context) / 3;
    uint64_t filter_bytes = seine_marker_filter_words(index) * sizeof(uint64_t);
    return seine_min(seine_max(room, filter_bytes / 2) / n_tables,
                     8 * seine_column_offset(index, SEINE_MARKERS, seine_n_genomes(index)));
}

seine_status seine_counts_open(seine_sample_counts *self, seine_marker_filter *filter,
                               unsigned n_tables, unsigned n_threads, seine_error *err) {
    seine_context *context = filter->index->context;
    *self = (seine_sample_counts){.context = context,
                                  .filter = filter,
                                  .most_unfiltered_bytes =
                                      most_unfiltered_bytes(filter->index, n_tables),
                                  .n_threads = n_threads,
                                  .streams = calloc(n_threads, sizeof(seine_stream *)),
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .changed = PTHREAD_COND_INITIALIZER};
    if (!self->streams) return seine_no_memory(err);
    for (unsigned thread = 0; thread < n_threads; thread++)
        SEINE_TRY(context->backend->memory->stream_open(&context->device, NULL,
                                                        self->streams + thread, err));
    SEINE_TRY(seine_mirror_reserve(&context->allocator, &self->staging, n_threads * sizeof(staging),
                                   err));
    uint64_t n_slots =
        seine_has_device_memory(context)
            ? seine_min(self->most_unfiltered_bytes / sizeof(seine_marker_slot), FIRST_DEVICE_SLOTS)
            : 0;
    return rehash(self, seine_max(n_slots, FIRST_SLOTS), err);
}

void seine_counts_close(seine_sample_counts *self) {
    if (!self->streams) return;
    for (unsigned thread = 0; thread < self->n_threads && self->streams[thread]; thread++)
        self->context->backend->memory->stream_close(self->streams[thread]);
    free(self->streams);
    seine_buffer_free(&self->list);
    free(self->bloom.words);
    seine_mirror_free(&self->context->allocator, &self->copy_slots);
    seine_mirror_free(&self->context->allocator, &self->staging);
    seine_memory_free(&self->context->allocator, &self->slots);
}

seine_status seine_counts_clear(seine_sample_counts *self, seine_error *err) {
    if (self->filter->is_ready) use_filter(self);
    if (!self->n_used) return SEINE_OK;
    bool is_oversized = self->n_used < self->table.n_slots / 64;
    self->n_used = 0;
    /* Samples come largest first, and the host is slow to clear a large table. */
    if (is_oversized && !seine_has_device_memory(self->context))
        return rehash(self, FIRST_SLOTS, err);
    self->context->backend->memory->fill(self->streams[0], self->slots.at, 0,
                                         self->slots.size_bytes);
    return seine_wait(&self->context->allocator, self->streams[0], err);
}

static void pass(const seine_sample_counts *self, int peer, bool sending, void *bytes,
                 size_t size) {
    seine_message message = {.peer = peer, .sending = sending, .bytes = bytes, .size = size};
    seine_all_exchange(&self->context->group, &message, 1);
}

/* The used slots go in pieces, each after its count. A count of 0 always ends them. */
static seine_status send_slots(const seine_sample_counts *self, int peer, seine_error *err) {
    seine_marker_slot *slots = staging_of(self, 0)->slots;
    seine_status status = SEINE_OK;
    uint64_t n_used = self->n_used;
    pass(self, peer, true, &n_used, sizeof n_used);
    for (uint64_t first = 0; !status && first < self->table.n_slots; first += STAGED / 2) {
        uint64_t count = seine_min(self->table.n_slots - first, STAGED / 2), n_kept = 0;
        seine_copy(self->streams[0], slots, self->table.slots + first, count * sizeof *slots);
        status = seine_wait(&self->context->allocator, self->streams[0], err);
        for (uint64_t i = 0; !status && i < count; i++)
            if (slots[i].key) slots[n_kept++] = slots[i];
        if (!n_kept) continue;
        pass(self, peer, true, &n_kept, sizeof n_kept);
        pass(self, peer, true, slots, n_kept * sizeof *slots);
    }
    pass(self, peer, true, &(uint64_t){0}, sizeof(uint64_t));
    return status;
}

/* They come in the order of their hashes, so room is made for all at once: a table that grew as
 * they came would be overfull at one end. */
static seine_status receive_slots(seine_sample_counts *self, int peer, seine_error *err) {
    seine_marker_slot *slots = staging_of(self, 0)->slots;
    uint64_t n_coming, count;
    _Atomic uint64_t n_new = 0;
    pass(self, peer, false, &n_coming, sizeof n_coming);
    seine_status reserved = reserve(self, n_coming, 0, err), status = reserved;
    for (pass(self, peer, false, &count, sizeof count); count;
         pass(self, peer, false, &count, sizeof count)) {
        pass(self, peer, false, slots, count * sizeof *slots);
        if (status) continue;
        seine_upload(&self->context->allocator, self->streams[0], &self->staging, slots,
                     count * sizeof *slots, SEINE_DIRECT);
        status = merge_slots(self, 0, seine_on_device(&self->staging, slots), count, &n_new, err);
    }
    if (!reserved) seine_counts_release(self, n_coming, n_new);
    return status;
}

/* Along a binomial tree. */
seine_status seine_all_merge_counts(seine_sample_counts *self, seine_error *err) {
    int rank = self->context->comm->rank, n_ranks = self->context->comm->size;
    for (int step = 1; step < n_ranks; step *= 2) {
        seine_status status = SEINE_OK;
        if (rank % (2 * step) == step) status = send_slots(self, rank - step, err);
        if (rank % (2 * step) == 0 && rank + step < n_ranks)
            status = receive_slots(self, rank + step, err);
        SEINE_TRY(seine_all_agree(&self->context->group, status, err));
    }
    return SEINE_OK;
}

static seine_status copy_table(seine_sample_counts *self, seine_error *err) {
    seine_context *context = self->context;
    seine_stream *stream = self->streams[0];
    seine_marker_table copy = {.n_slots = 2 * self->n_used + 1};
    size_t size_bytes = copy.n_slots * sizeof *copy.slots;
    SEINE_TRY(seine_mirror_reserve(&context->allocator, &self->copy_slots, size_bytes, err));
    copy.slots = self->copy_slots.device;
    context->backend->memory->fill(stream, copy.slots, 0, size_bytes);
    for (uint64_t first = 0; first < self->table.n_slots; first += FIRST_DEVICE_SLOTS)
        context->backend->marker_table->merge(
            stream, &copy, self->table.slots + first,
            (uint32_t)seine_min(self->table.n_slots - first, FIRST_DEVICE_SLOTS),
            seine_on_device(&self->staging, &staging_of(self, 0)->n_new));
    seine_download(&context->allocator, stream, &self->copy_slots, self->copy_slots.host,
                   size_bytes);
    self->copy = (seine_marker_table){.slots = self->copy_slots.host, .n_slots = copy.n_slots};
    return seine_wait(&context->allocator, stream, err);
}

/* The slots are listed first, and without a branch, which could not be predicted. */
static seine_status list_markers(seine_sample_counts *self, seine_error *err) {
    const seine_marker_table *table = &self->copy;
    uint64_t *kmers = self->kmers = (uint64_t *)seine_buffer_room(
        &self->list, (self->n_used + 1) * (sizeof *self->kmers + sizeof *self->counts));
    if (!kmers) return seine_no_memory(err);
    self->counts = (seine_marker_count *)(kmers + self->n_used + 1);
    uint32_t count = 0;
    for (uint64_t slot = 0, end = table->n_slots; slot < end; slot++) {
        kmers[count] = slot;
        count += table->slots[slot].key != 0;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint64_t key = table->slots[kmers[i]].key;
        self->counts[i] = seine_marker_table_look_up(table, key, kmers[i]);
        seine_bloom_add(self->bloom, kmers[i] = key ^ seine_marker_key(0));
    }
    self->n_listed = count;
    return SEINE_OK;
}

/* A small sample lacks nearly all of a genome's markers. A filter on the host says so faster than
 * the table does, and much faster than a round trip to a GPU. */
seine_status seine_counts_finish(seine_sample_counts *self, seine_error *err) {
    free(self->bloom.words);
    uint64_t n_affordable = self->most_unfiltered_bytes / (4 * sizeof(seine_marker_slot));
    self->bloom = self->n_used <= seine_min(n_affordable, MOST_COPIED)
                      ? seine_bloom_create(self->n_used)
                      : (seine_bloom){0};
    if (!self->bloom.words) return SEINE_OK;
    self->copy = self->table;
    if (seine_has_device_memory(self->context)) SEINE_TRY(copy_table(self, err));
    return list_markers(self, err);
}

/* Without a branch, which could not be predicted. */
static void add_if_found(seine_found_markers *found, uint32_t place, seine_marker_count count) {
    found->places[found->count] = place;
    found->counts[found->count] = count;
    found->count += count.n_reads > 0;
}

static void look_up_in_copy(const seine_sample_counts *self, const uint64_t *kmers, uint32_t count,
                            seine_found_markers *found) {
    const seine_marker_table *copy = &self->copy;
    const uint32_t *places = found->places;
    uint32_t n_listed = seine_bloom_select(self->bloom, kmers, count, found->places);
    for (uint32_t i = 0; i < n_listed; i++) {
        uint64_t later = seine_marker_key(kmers[places[seine_min(i + AHEAD, n_listed - 1)]]);
        __builtin_prefetch(copy->slots + seine_marker_home(copy, later));
        uint64_t key = seine_marker_key(kmers[places[i]]);
        add_if_found(found, places[i],
                     seine_marker_table_look_up(copy, key, seine_marker_home(copy, key)));
    }
}

static seine_status look_up_on_backend(const seine_sample_counts *self, unsigned thread,
                                       const uint64_t *kmers, uint32_t n_kmers,
                                       seine_found_markers *found, seine_error *err) {
    seine_allocator *allocator = &self->context->allocator;
    seine_stream *stream = self->streams[thread];
    staging *staged = staging_of(self, thread);
    for (uint32_t first = 0; first < n_kmers; first += STAGED) {
        uint32_t count = (uint32_t)seine_min(n_kmers - first, STAGED);
        memcpy(staged->kmers, kmers + first, count * sizeof *kmers);
        seine_upload(allocator, stream, &self->staging, staged->kmers, count * sizeof *kmers,
                     SEINE_STAGED);
        self->context->backend->marker_table->look_up(
            stream, &self->table, seine_on_device(&self->staging, staged->kmers), count,
            seine_on_device(&self->staging, staged->counts));
        seine_download(allocator, stream, &self->staging, staged->counts,
                       count * sizeof *staged->counts);
        SEINE_TRY(seine_wait(allocator, stream, err));
        for (uint32_t i = 0; i < count; i++)
            add_if_found(found, first + i, staged->counts[i]);
    }
    return SEINE_OK;
}

seine_status seine_counts_look_up(const seine_sample_counts *self, unsigned thread,
                                  const uint64_t *kmers, uint32_t n_kmers,
                                  seine_found_markers *found, seine_error *err) {
    seine_found_markers own = {.places = found->places, .counts = found->counts};
    if (seine_is_small_sample(self))
        look_up_in_copy(self, kmers, n_kmers, &own);
    else
        SEINE_TRY(look_up_on_backend(self, thread, kmers, n_kmers, &own, err));
    found->count = own.count;
    return SEINE_OK;
}
