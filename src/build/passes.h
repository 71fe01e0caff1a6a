/* The passes of a build over packed references. */
#ifndef SEINE_BUILD_PASSES_H
#define SEINE_BUILD_PASSES_H

#include "src/build/packed_references.h"
#include "src/index/index.h"
#include "src/index/sizing.h"

/* A thread's stream and buffers, each made at its first use. */
typedef struct {
    seine_stream *stream;
    seine_mirror batch, results;
    seine_taken_references taken; /* what the batch holds */
} seine_pass_worker;

typedef struct {
    seine_index *index;
    seine_packed_references *packed;
    seine_pass_worker *workers; /* one for each thread, made by the first pass */
    seine_memory crowded_map;   /* a bit for each block of the whole main tier */
    uint64_t routed_symbols;    /* of all ranks, if the build may shard to save time; else 0 */
} seine_passes;

void seine_passes_end(seine_passes *passes);

/* A worker's batch holds words, starts, hits and doubtful k-mers, so that one copy uploads it. */
static inline uint64_t *seine_plane_after(const seine_kmers *kmers, unsigned n_planes) {
    return (uint64_t *)kmers->starts + n_planes * seine_plane_words(kmers->n_positions);
}

/* Gets a copy of each batch, in the backend's memory. It may leave work queued on the stream. */
typedef seine_status seine_batch_visitor(void *user, seine_pass_worker *, const seine_kmers *,
                                         seine_error *);
typedef enum { SEINE_READS_STARTS, SEINE_CHANGES_STARTS } seine_visit_kind;
/* A pass on this rank alone. Changes to the starts last only if they are declared. */
SEINE_MUST_CHECK seine_status seine_visit_references(seine_passes *passes,
                                                     seine_batch_visitor *visit, void *user,
                                                     seine_visit_kind kind, seine_error *err);
/* Estimates, within 0.4%, this rank's distinct k-mers. */
SEINE_MUST_CHECK seine_status seine_count_kmers(seine_passes *passes, const seine_shape *shape,
                                                uint64_t *n_distinct, seine_error *err);

/* Moves batches between ranks until all hold about as much, so that one very large file does not
 * leave the others idle. Collective. */
SEINE_MUST_CHECK seine_status seine_all_balance_references(seine_packed_references *packed,
                                                           seine_error *err);
/* Makes the map, which the passes over crowded blocks need. */
SEINE_MUST_CHECK seine_status seine_all_map_crowded(seine_passes *passes, seine_error *err);
static inline uint64_t seine_crowded_map_bytes(uint64_t n_blocks) {
    return seine_plane_words(n_blocks) * sizeof(uint64_t);
}
/* The distinct k-mers of all ranks: all of them, or those in crowded blocks. */
SEINE_MUST_CHECK seine_status seine_all_count_kmers(seine_passes *passes, bool only_crowded,
                                                    uint64_t *n_distinct, seine_error *err);
/* Fills a tier, and ORs the replicas. */
SEINE_MUST_CHECK seine_status seine_all_insert(seine_passes *passes, seine_section tier,
                                               seine_error *err);
SEINE_MUST_CHECK seine_status seine_all_count_fills(seine_index *index, seine_fill_histogram fills,
                                                    seine_error *err);
/* Looks up seeded random k-mers, about as many as asked for. */
SEINE_MUST_CHECK seine_status seine_all_probe(seine_passes *passes, uint64_t *n_probes,
                                              uint64_t *n_hits, seine_error *err);

/* Sizes and fills the filter, and measures its false-positive rate. With `only_for_file`, no rank
 * needs the whole of it afterwards. */
SEINE_MUST_CHECK seine_status seine_all_build_filter(seine_index *index,
                                                     seine_packed_references *packed,
                                                     bool only_for_file, seine_error *err);

#endif
