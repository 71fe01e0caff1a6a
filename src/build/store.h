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
/* From any thread: fills the workspace with the next batches that fit it; none at the end. */
SEINE_MUST_CHECK seine_status seine_store_next(seine_store *store, seine_workspace *workspace,
                                               seine_error *err);

/* Moves batches between ranks until all hold about as much, so that one very large file does not
 * leave the others idle. Collective. */
SEINE_MUST_CHECK seine_status seine_all_balance_store(seine_store *store, seine_error *err);

#endif
