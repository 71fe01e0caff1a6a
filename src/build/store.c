#include "src/build/store.h"

#include <stdlib.h>
#include <unistd.h>

#include "src/base/deal.h"
#include "src/base/pages.h"

enum { SLAB_BYTES = 32 << 20 };

/* Words and then starts, padded to whole groups so that entries can be laid end to end. */
typedef struct {
    char *bytes; /* null when in the scratch file */
    uint64_t scratch_offset, n_symbols;
} entry;

typedef struct {
    void *pages;
    size_t size_bytes;
} slab;

uint64_t seine_store_budget(const seine_context *context) {
    if (context->options.memory_bytes) return context->options.memory_bytes;
    /* On the CPU backend the filter lives in the same memory. */
    return context->host_bytes / (seine_has_device_memory(context) ? 2 : 8);
}

uint64_t seine_store_bytes(uint64_t n_symbols, unsigned symbol_bits) {
    return (seine_packed_words(n_symbols, symbol_bits) + seine_plane_words(n_symbols)) *
           sizeof(uint64_t);
}

void seine_store_init(seine_store *store, seine_context *context, unsigned symbol_bits) {
    *store = (seine_store){.context = context,
                           .symbol_bits = symbol_bits,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .budget_bytes = seine_store_budget(context),
                           .scratch_fd = -1};
}

void seine_store_free(seine_store *store) {
    if (!store->context) return;
    for (size_t i = 0; i < SEINE_COUNT(slab, store->slabs); i++)
        seine_pages_free(SEINE_ITEMS(slab, store->slabs)[i].pages,
                         SEINE_ITEMS(slab, store->slabs)[i].size_bytes);
    if (store->scratch_fd >= 0) close(store->scratch_fd);
    seine_buffer_free(&store->slabs);
    seine_buffer_free(&store->entries);
    store->context = NULL;
}

/* With the lock held. Null past the budget. */
static char *take_memory(seine_store *store, size_t size) {
    if (size > store->slab_left) {
        slab fresh = {NULL, seine_min(SLAB_BYTES, store->budget_bytes)};
        if (size > fresh.size_bytes || !seine_buffer_room(&store->slabs, sizeof fresh) ||
            !(fresh.pages = seine_pages_alloc(fresh.size_bytes)))
            return NULL;
        seine_buffer_add(&store->slabs, &fresh, sizeof fresh);
        store->budget_bytes -= fresh.size_bytes;
        store->slab_at = fresh.pages;
        store->slab_left = fresh.size_bytes;
    }
    store->slab_left -= size;
    store->slab_at += size;
    return store->slab_at - size;
}

static seine_status put(const seine_store *store, const entry *to, size_t at, const void *from,
                        size_t size, seine_error *err) {
    if (!to->bytes)
        return seine_write_at(store->scratch_fd, "the scratch file (see --scratch and --memory)",
                              from, size, to->scratch_offset + at, err);
    memcpy(to->bytes + at, from, size);
    return SEINE_OK;
}

static seine_status get(const seine_store *store, const entry *from, size_t at, void *to,
                        size_t size, seine_error *err) {
    if (!from->bytes)
        return seine_read_at(store->scratch_fd, "the scratch file", to, size,
                             from->scratch_offset + at, err);
    memcpy(to, from->bytes + at, size);
    return SEINE_OK;
}

/* Keeps n_symbols, which are more than the k-mers' positions where the last k-mers reach on. */
static seine_status add_entry(seine_store *store, const seine_kmers *kmers, uint64_t n_symbols,
                              seine_error *err) {
    entry added = {.n_symbols = seine_round_up(n_symbols, SEINE_GROUP_SYMBOLS)};
    size_t size = seine_store_bytes(added.n_symbols, store->symbol_bits),
           plane_bytes = added.n_symbols / 8;
    seine_status status = SEINE_OK;
    pthread_mutex_lock(&store->lock);
    if (!(added.bytes = take_memory(store, size))) {
        if (store->scratch_fd < 0)
            status =
                seine_scratch_open(store->context->options.scratch_folder, &store->scratch_fd, err);
        added.scratch_offset = store->scratch_bytes;
        store->scratch_bytes += size;
        seine_count(&store->context->statistics, SEINE_COUNT_SCRATCH_BYTES, size);
    }
    seine_buffer_add(&store->entries, &added, sizeof added);
    store->n_symbols += added.n_symbols;
    if (!status) status = seine_buffer_check(&store->entries, err);
    pthread_mutex_unlock(&store->lock);
    SEINE_TRY(status);

    static const uint64_t zeros[2 * SEINE_GROUP_SYMBOLS / 64];
    size_t used = seine_plane_words(kmers->n_positions) * sizeof(uint64_t);
    SEINE_TRY(put(store, &added, 0, kmers->words, kmers->n_words * sizeof(uint64_t), err));
    SEINE_TRY(put(store, &added, size - plane_bytes, kmers->starts, used, err));
    return put(store, &added, size - plane_bytes + used, zeros, plane_bytes - used, err);
}

seine_status seine_store_add(seine_store *store, const seine_kmers *kmers, seine_error *err) {
    unsigned bits = store->symbol_bits;
    /* Entries overlap by the fewest symbols that are whole words of both kinds. */
    uint64_t most = store->context->batch_symbols, overlap = 64;
    while (overlap % (64 / bits))
        overlap += 64;
    for (uint64_t at = 0; at < kmers->n_positions;) {
        uint64_t left = kmers->n_positions - at, n_symbols = seine_min(left, most);
        seine_kmers part = {.words = kmers->words + seine_packed_words(at, bits),
                            .starts = kmers->starts + at / 64,
                            .n_words = seine_packed_words(n_symbols, bits),
                            .n_positions = left <= most ? left : most - overlap};
        SEINE_TRY(add_entry(store, &part, n_symbols, err));
        at += part.n_positions;
    }
    return SEINE_OK;
}

static seine_status load(const seine_store *store, const entry *entries, size_t count,
                         uint64_t n_symbols, uint64_t *words, seine_error *err) {
    uint64_t *starts = words + seine_packed_words(n_symbols, store->symbol_bits);
    for (const entry *one = entries; one < entries + count; one++) {
        uint64_t n_words = seine_packed_words(one->n_symbols, store->symbol_bits);
        SEINE_TRY(get(store, one, 0, words, n_words * sizeof *words, err));
        SEINE_TRY(get(store, one, n_words * sizeof *words, starts, one->n_symbols / 8, err));
        words += n_words;
        starts += one->n_symbols / 64;
    }
    return SEINE_OK;
}

seine_status seine_store_next(seine_store *store, uint64_t *words, uint64_t room_symbols,
                              uint64_t *n_symbols, seine_error *err) {
    const entry *entries = SEINE_ITEMS(entry, store->entries);
    pthread_mutex_lock(&store->lock);
    size_t first = store->next_entry, end = first;
    for (*n_symbols = 0; end < SEINE_COUNT(entry, store->entries) &&
                         *n_symbols + entries[end].n_symbols <= room_symbols;
         end++)
        *n_symbols += entries[end].n_symbols;
    store->next_entry = end;
    pthread_mutex_unlock(&store->lock);
    return end > first ? load(store, entries + first, end - first, *n_symbols, words, err)
                       : SEINE_OK;
}

/* A size goes before each batch, and 0 after the last, failed or not, so the peer never hangs. */
static seine_status give(seine_store *store, uint64_t *words, int peer, uint64_t amount,
                         seine_status status, seine_error *err) {
    seine_comm *comm = store->context->comm;
    while (!status && store->entries.size) {
        const entry *last =
            SEINE_ITEMS(entry, store->entries) + SEINE_COUNT(entry, store->entries) - 1;
        if (last->n_symbols / 2 > amount ||
            (status = load(store, last, 1, last->n_symbols, words, err)))
            break;
        comm->table->send(comm, peer, 0, &last->n_symbols, sizeof last->n_symbols);
        comm->table->send(comm, peer, 0, words,
                          seine_store_bytes(last->n_symbols, store->symbol_bits));
        amount -= seine_min(amount, last->n_symbols);
        store->n_symbols -= last->n_symbols;
        store->entries.size -= sizeof *last;
    }
    comm->table->send(comm, peer, 0, &(uint64_t){0}, sizeof(uint64_t));
    return status;
}

static seine_status take(seine_store *store, uint64_t *words, int peer, seine_status status,
                         seine_error *err) {
    seine_comm *comm = store->context->comm;
    for (;;) {
        uint64_t n_symbols;
        comm->table->receive(comm, peer, 0, &n_symbols, sizeof n_symbols);
        if (!n_symbols) return status;
        comm->table->receive(comm, peer, 0, words,
                             seine_store_bytes(n_symbols, store->symbol_bits));
        seine_kmers kmers = seine_stored_kmers(words, n_symbols, store->symbol_bits);
        if (!status) status = seine_store_add(store, &kmers, err);
    }
}

seine_status seine_all_balance_store(seine_store *store, seine_error *err) {
    seine_context *context = store->context;
    int own = context->comm->rank, n_ranks = context->comm->size;
    if (n_ranks == 1) return SEINE_OK;
    seine_phase_begin(&context->statistics, SEINE_PHASE_BALANCE, 0);
    uint64_t *loads,
        batch_words = seine_store_bytes(context->batch_symbols, store->symbol_bits) / sizeof *loads;
    SEINE_TRY(seine_all_alloc(&context->group, (size_t)n_ranks + batch_words, sizeof *loads,
                              (void *)&loads, err));
    uint64_t *words = loads + n_ranks;
    loads[own] = store->n_symbols;
    seine_all_gather(&context->group, loads, sizeof *loads);
    seine_status status = SEINE_OK;
    for (int peer = 0; peer < n_ranks; peer++) {
        uint64_t amount = seine_deal_transfer(loads, n_ranks, own, peer);
        if (amount) status = give(store, words, peer, amount, status, err);
        if (seine_deal_transfer(loads, n_ranks, peer, own))
            status = take(store, words, peer, status, err);
    }
    free(loads);
    return seine_all_agree(&context->group, status, err);
}
