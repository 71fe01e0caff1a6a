/* The genomes that are prepared for chaining, in the backend's memory. Threads share it. */
#ifndef SEINE_COMPARE_LOCI_CACHE_H
#define SEINE_COMPARE_LOCI_CACHE_H

#include <pthread.h>

#include "src/compare/refined.h"
#include "src/index/index.h"

/* A genome at one level. It is in the cache if `generation` is the cache's. */
typedef struct {
    seine_loci loci;
    unsigned level;
    bool ready;
    uint64_t generation;
    uint64_t checksum; /* orders genomes of equally many loci by their content */
} seine_cached_genome;

typedef struct {
    const seine_index *index;
    seine_cached_genome *genomes; /* all of level 0, then all of level 1, and so on */
} seine_cache_side;

/* `lock` guards all that follows it, and the cached genomes. Memory is handed out in order; when it
 * is full, the cache waits until no lease is left, and starts a new generation, empty. */
typedef struct {
    seine_context *context;
    seine_cache_side sides[2]; /* queries, references; the same if there is one index */
    seine_memory memory;
    uint64_t lease_bytes; /* the most working memory for a lease of several pairs */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t generation, used_bytes;
    unsigned n_leases;
    bool full, failed;
} seine_loci_cache;

/* Keeps the genomes of some pairs in the cache for one thread. Starts zeroed. */
typedef struct {
    seine_stream *stream;
    seine_buffer pairs; /* of seine_cached_pair */
    seine_buffer loads;
    seine_buffer lengths, markers, contigs; /* of the genome that is being read */
    seine_mirror staging;
} seine_lease;

typedef struct {
    const seine_cached_genome *query, *reference;
} seine_cached_pair;

/* Starts zeroed. Free it after a failure too. */
SEINE_MUST_CHECK seine_status seine_loci_cache_init(seine_loci_cache *cache,
                                                    const seine_index *queries,
                                                    const seine_index *references,
                                                    uint64_t cap_bytes, seine_error *err);
void seine_loci_cache_free(seine_loci_cache *cache);

/* Loads the genomes of the first few pairs, at least one, and lists them in the lease. They stay
 * until seine_lease_end, which is called only after a success. */
SEINE_MUST_CHECK seine_status seine_lease_begin(seine_loci_cache *cache, seine_lease *lease,
                                                const seine_candidate *pairs, uint32_t n_pairs,
                                                seine_error *err);
void seine_lease_end(seine_loci_cache *cache);
void seine_lease_free(seine_loci_cache *cache, seine_lease *lease);

#endif
