/* An exact set of k-mers on the backend, for --exclude and --blacklist. A filter rules out most
 * k-mers, at a fraction of a memory access each, and a hash table decides about the rest. */
#ifndef SEINE_BUILD_KMER_SET_H
#define SEINE_BUILD_KMER_SET_H

#include "kernels/backend/build.h"
#include "src/build/passes.h"

enum { SEINE_SET_BYTES_PER_KMER = 14 };

/* Starts zeroed. */
typedef struct {
    seine_context *context;
    seine_filter filter;
    seine_kmer_table table;
    uint64_t count;
    seine_memory memory; /* holds both */
    bool is_pinned;      /* that is host memory, which the GPU reads over its bus */
} seine_kmer_set;

typedef struct {
    seine_shape shape; /* its first three fields */
    uint64_t n_kmers;  /* about how many the set will hold */
    uint64_t partition, n_partitions;
    bool on_host; /* because the GPU has no room */
} seine_kmer_set_plan;

/* Replaces the set by one partition of the k-mers of passes->packed. */
SEINE_MUST_CHECK seine_status seine_kmer_set_fill(seine_kmer_set *set, seine_kmer_set_plan plan,
                                                  seine_passes *passes, seine_error *err);
void seine_kmer_set_free(seine_kmer_set *set);

/* Queues the clearing of the starts of those k-mers that are in the set. The k-mers and the two
 * planes of scratch are the backend's memory. */
void seine_kmer_set_mask(const seine_kmer_set *set, seine_stream *stream, const seine_kmers *kmers,
                         uint64_t *hits, uint64_t *doubtful);

/* In kmer_list.c. Fills the empty buffer with the values, in ascending order. */
SEINE_MUST_CHECK seine_status seine_kmer_set_list(const seine_kmer_set *set, seine_buffer *values,
                                                  seine_error *err);

#endif
