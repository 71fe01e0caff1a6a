/* A rank's packed references, kept so that each file is inflated once: in memory up to a budget,
 * and past it in a scratch file. */
#ifndef SEINE_BUILD_STORE_H
#define SEINE_BUILD_STORE_H

#include "src/runtime/context.h"

typedef struct {
    seine_context *context;
    unsigned symbol_bits;
    pthread_mutex_t lock;
    seine_buffer entries, slabs;
    char *slab_at;
    size_t slab_left;
    uint64_t n_symbols, budget_bytes, scratch_bytes;
    int scratch_fd;
    size_t next_entry;
} seine_store;

void seine_store_init(seine_store *store, seine_context *context, unsigned symbol_bits);
/* Accepts a zeroed store. */
void seine_store_free(seine_store *store);
/* The memory that packed references may take on this rank. */
uint64_t seine_store_budget(const seine_context *context);
/* What that many symbols take. */
uint64_t seine_store_bytes(uint64_t n_symbols, unsigned symbol_bits);

/* From any thread: k-mers in host memory, of any size, none of which reaches past the end. */
SEINE_MUST_CHECK seine_status seine_store_add(seine_store *store, const seine_kmers *kmers,
                                              seine_error *err);

static inline void seine_store_rewind(seine_store *store) { store->next_entry = 0; }
/* From any thread: puts as many of the next symbols as fit into `words`, laid out as by
 * seine_stored_kmers; none at the end. There must be room for a batch. */
SEINE_MUST_CHECK seine_status seine_store_next(seine_store *store, uint64_t *words,
                                               uint64_t room_symbols, uint64_t *n_symbols,
                                               seine_error *err);

/* Words, and after them the plane of starts. */
static inline seine_kmers seine_stored_kmers(const uint64_t *words, uint64_t n_symbols,
                                             unsigned symbol_bits) {
    uint64_t n_words = seine_packed_words(n_symbols, symbol_bits);
    return (seine_kmers){
        .words = words, .starts = words + n_words, .n_words = n_words, .n_positions = n_symbols};
}

/* Moves batches between ranks until all hold about as much, so that one very large file does not
 * leave the others idle. Collective. */
SEINE_MUST_CHECK seine_status seine_all_balance_store(seine_store *store, seine_error *err);

#endif
