/* A set's values in ascending order. The threads deal their shares of the table into buckets by the
 * values' high bits, and then sort each bucket. */
#include <stdlib.h>

#include "src/base/pages.h"
#include "src/base/sort.h"
#include "src/build/kmer_set.h"

enum { BUCKET_BITS = 10, N_BUCKETS = 1 << BUCKET_BITS, SLOTS_AT_ONCE = 1 << 17 };

typedef struct {
    const seine_kmer_set *set;
    unsigned n_shares, shift;
    /* For each share and bucket: first a count, and then where its next value goes. */
    uint64_t (*places)[N_BUCKETS];
    uint64_t *values; /* null while counting */
} listing;

static void deal(const listing *self, uint64_t *places, const uint64_t *slots, uint64_t first,
                 size_t count) {
    /* Whether a slot is free cannot be predicted, so its values are gathered with no branch. */
    enum { GATHERED = 1024 };
    uint64_t held[GATHERED];
    for (size_t at = 0; at < count;) {
        size_t n_held = 0;
        for (size_t end = seine_min(at + GATHERED, count); at < end; at++) {
            held[n_held] = first + at ? slots[at] : 0; /* slot 0 stands for the value 0 */
            n_held += slots[at] != 0;
        }
        for (size_t i = 0; i < n_held; i++) {
            uint64_t place = places[held[i] >> self->shift]++;
            if (self->values) self->values[place] = held[i];
        }
    }
}

static seine_status deal_share(const seine_iteration *at, seine_error *err) {
    const listing *self = at->shared;
    seine_context *context = self->set->context;
    uint64_t n_slots = seine_kmer_table_slots(self->set->table.n_homes);
    uint64_t first = n_slots * at->item / self->n_shares,
             end = n_slots * (at->item + 1) / self->n_shares;
    seine_stream *stream = NULL;
    seine_mirror staging = {0};
    seine_status status = seine_stream_open(&context->device, &stream, err);
    if (!status)
        status = seine_mirror_reserve(&context->allocator, &staging,
                                      SLOTS_AT_ONCE * sizeof(uint64_t), err);
    for (; !status && first < end; first += SLOTS_AT_ONCE) {
        size_t count = seine_min(end - first, SLOTS_AT_ONCE);
        seine_mirror view = seine_mirror_view(&staging, 0, self->set->table.slots + first,
                                              count * sizeof(uint64_t));
        seine_download(&context->allocator, stream, &view, view.host, view.size_bytes);
        status = seine_wait(&context->allocator, stream, err);
        if (!status) deal(self, self->places[at->item], view.host, first, count);
    }
    context->backend->memory->stream_close(stream);
    seine_mirror_free(&context->allocator, &staging);
    return status;
}

static seine_status sort_bucket(const seine_iteration *at, seine_error *err) {
    (void)err;
    const listing *self = at->shared;
    const uint64_t *ends = self->places[self->n_shares - 1];
    uint64_t begin = at->item ? ends[at->item - 1] : 0;
    seine_sort_words(self->values + begin, ends[at->item] - begin, self->shift);
    return SEINE_OK;
}

static seine_status list(listing *self, uint64_t *values, seine_error *err) {
    seine_thread_pool *threads = &self->set->context->threads;
    seine_loop loop = {
        .n_items = self->n_shares, .n_threads = self->n_shares, .body = deal_share, .shared = self};
    SEINE_TRY(seine_parallel_for(threads, &loop, err));
    for (uint64_t bucket = 0, sum = 0; bucket < N_BUCKETS; bucket++) {
        for (unsigned share = 0; share < self->n_shares; share++) {
            uint64_t count = self->places[share][bucket];
            self->places[share][bucket] = sum;
            sum += count;
        }
    }
    self->values = values;
    SEINE_TRY(seine_parallel_for(threads, &loop, err));
    loop.n_items = N_BUCKETS;
    loop.body = sort_bucket;
    return seine_parallel_for(threads, &loop, err);
}

seine_status seine_kmer_set_list(const seine_kmer_set *set, seine_buffer *values,
                                 seine_error *err) {
    unsigned n_bits = set->table.shape.k * set->table.shape.symbol_bits;
    listing self = {
        .set = set,
        .n_shares = (unsigned)seine_min(set->context->n_threads, set->count / SLOTS_AT_ONCE + 1),
        .shift = n_bits > BUCKET_BITS ? n_bits - BUCKET_BITS : 0};
    size_t size = set->count * sizeof(uint64_t);
    if (!seine_buffer_room(values, size) ||
        !(self.places = calloc(self.n_shares, sizeof *self.places)))
        return seine_no_memory(err);
    seine_want_huge_pages(values->data, values->size = size);
    seine_status status = list(&self, SEINE_ITEMS(uint64_t, *values), err);
    free(self.places);
    return status;
}
