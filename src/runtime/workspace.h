/* A worker's stream and buffers: one slot of the fixed ring that batches pass through. */
#ifndef SEINE_RUNTIME_WORKSPACE_H
#define SEINE_RUNTIME_WORKSPACE_H

#include "kernels/cpu/simd.h"
#include "src/runtime/memory.h"

typedef struct {
    seine_allocator *allocator;
    const seine_simd *simd;
    uint32_t batch_symbols;
    seine_stream *stream;
    /* The batch and its result planes, laid out for its size so that one copy uploads it. */
    seine_mirror batch;
    uint64_t *words, *starts, *hits, *doubtful; /* on the host */
    uint64_t n_words, n_symbols;
    unsigned symbol_bits;
    seine_mirror extra; /* whatever else a kernel takes or gives */
} seine_workspace;

/* A rank's workspaces, each made at its first use. */
typedef struct {
    seine_allocator *allocator;
    seine_workspace *items;
    unsigned count;
    uint32_t batch_symbols;
} seine_workspaces;

/* The workspace of thread `worker`, or its second one at `worker` + n_threads, ready for batches of
 * that alphabet. */
SEINE_MUST_CHECK seine_status seine_workspace_get(seine_workspaces *all, unsigned worker,
                                                  unsigned symbol_bits, seine_workspace **workspace,
                                                  seine_error *err);
void seine_workspaces_free(seine_workspaces *all);

/* Sets the pointers for a batch of that many symbols. */
void seine_workspace_lay_out(seine_workspace *workspace, uint64_t n_symbols);
void seine_workspace_upload(seine_workspace *workspace, seine_route route);
/* Queues the download of `hits`, and waits. */
SEINE_MUST_CHECK seine_status seine_workspace_fetch_hits(seine_workspace *workspace,
                                                         seine_error *err);

static inline seine_kmers seine_workspace_host_kmers(const seine_workspace *workspace) {
    return (seine_kmers){workspace->words, workspace->starts, workspace->n_words,
                         workspace->n_symbols};
}

/* The k-mers on the device that start where `plane`, one of the workspace's, says. */
static inline seine_kmers seine_workspace_kmers(const seine_workspace *workspace,
                                                const uint64_t *plane) {
    return (seine_kmers){seine_on_device(&workspace->batch, workspace->words),
                         seine_on_device(&workspace->batch, plane), workspace->n_words,
                         workspace->n_symbols};
}

#endif
