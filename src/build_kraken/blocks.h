/* A rank's references, packed in blocks, and the passes over them. */
#ifndef SEINE_BUILD_KRAKEN_BLOCKS_H
#define SEINE_BUILD_KRAKEN_BLOCKS_H

#include "src/build_kraken/settings.h"
#include "src/runtime/arena.h"

/* A stored block is this, its packed words, its gaps and its sequences. Until the first pass, a
 * sequence's `first_counter` holds its number on this rank. */
typedef struct {
    uint32_t n_letters, begin, end, n_sequences;
} seine_block_header;

/* What one thread of a pass works with. */
typedef struct {
    seine_stream *stream;
    seine_mirror block, results;
} seine_block_worker;

typedef struct {
    seine_context *context;
    const seine_kraken_settings *settings;
    /* A block's own letters, and the context that it has after them. Before them it has
     * SEINE_MASK_REACH. All are multiples of 64. */
    uint32_t own_letters, later_letters;
    pthread_mutex_t lock; /* guards `stored` while the references are read */
    seine_arena arena;
    seine_buffer stored;
    seine_block_worker *workers; /* one for each thread */
} seine_blocks;

void seine_blocks_init(seine_blocks *blocks, seine_context *context,
                       const seine_kraken_settings *settings);
/* Accepts zeroed ones. */
void seine_blocks_free(seine_blocks *blocks);

/* From any thread. The block is in host memory. */
SEINE_MUST_CHECK seine_status seine_blocks_add(seine_blocks *blocks,
                                               const seine_reference_block *block,
                                               seine_error *err);

static inline uint32_t seine_most_block_letters(const seine_blocks *blocks) {
    return SEINE_MASK_REACH + blocks->own_letters + blocks->later_letters;
}

/* Before the first pass. */
SEINE_MUST_CHECK seine_status seine_blocks_start_workers(seine_blocks *blocks, seine_error *err);
/* How much of the backend's memory every rank has left for a table. */
uint64_t seine_all_table_room(const seine_blocks *blocks);

/* A block in a worker's memory. Its upload has not been queued. */
typedef struct {
    seine_block_worker *worker;
    uint64_t number;
    seine_reference_block on_host, on_backend;
    size_t size_bytes;
} seine_loaded_block;

void seine_block_upload(const seine_blocks *blocks, const seine_loaded_block *block);
/* Keeps what the host's copy now has. */
SEINE_MUST_CHECK seine_status seine_block_store(const seine_blocks *blocks,
                                                const seine_loaded_block *block, seine_error *err);

/* Several run at once. The pass waits for the worker's stream afterwards. */
typedef seine_status (*seine_block_visitor)(void *user, const seine_loaded_block *, seine_error *);

/* Visits those of this rank's blocks that are in [first, end). */
SEINE_MUST_CHECK seine_status seine_visit_blocks(const seine_blocks *blocks, uint64_t first,
                                                 uint64_t end, seine_block_visitor visit,
                                                 void *user, seine_error *err);
/* Every rank visits the blocks of all ranks. */
SEINE_MUST_CHECK seine_status seine_all_visit_blocks(const seine_blocks *blocks,
                                                     seine_block_visitor visit, void *user,
                                                     seine_error *err);
/* The most blocks that any rank has. */
uint64_t seine_all_most_blocks(const seine_blocks *blocks);

#endif
