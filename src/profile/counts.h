/* The counts of one sample's markers: a marker table in the backend's memory, which grows with the
 * sample. The index stays on disk, and its genomes are looked up here. */
#ifndef SEINE_PROFILE_COUNTS_H
#define SEINE_PROFILE_COUNTS_H

#include "src/profile/marker_filter.h"
#include "src/runtime/bloom.h"

/* Starts zeroed, and must not move. */
typedef struct {
    seine_context *context;
    seine_marker_filter *filter;
    uint64_t most_unfiltered_bytes;
    unsigned n_threads;     /* the most of a parallel-for that uses it */
    seine_stream **streams; /* for each of those */
    seine_mirror staging;   /* the same */

    pthread_mutex_t lock; /* guards the rest, which changes only while nothing is reserved */
    pthread_cond_t changed;
    seine_memory slots;
    seine_marker_table table;
    uint64_t n_used, n_reserved;
    bool must_grow;

    /* A finished sample that is small has its table on the host, a list of its markers, and a
     * filter of them. Otherwise the filter has no words. */
    seine_mirror copy_slots;
    seine_marker_table copy;
    seine_buffer list;
    uint64_t *kmers;
    seine_marker_count *counts;
    uint32_t n_listed;
    seine_bloom bloom;
} seine_sample_counts;

/* `n_tables` is how many share the memory. Close it after a failure too. */
SEINE_MUST_CHECK seine_status seine_counts_open(seine_sample_counts *counts,
                                                seine_marker_filter *filter, unsigned n_tables,
                                                unsigned n_threads, seine_error *err);
void seine_counts_close(seine_sample_counts *counts);
/* Before each sample. */
SEINE_MUST_CHECK seine_status seine_counts_clear(seine_sample_counts *counts, seine_error *err);

/* Makes room for that many new markers, and keeps `table` as it is until they are released. From
 * any thread. */
SEINE_MUST_CHECK seine_status seine_counts_reserve(seine_sample_counts *counts, uint64_t n_markers,
                                                   seine_error *err);
void seine_counts_release(seine_sample_counts *counts, uint64_t n_markers, uint64_t n_new);

/* Adds all ranks' counts to rank 0's. */
SEINE_MUST_CHECK seine_status seine_all_merge_counts(seine_sample_counts *counts, seine_error *err);

typedef struct {
    uint32_t *places, count;
    seine_marker_count *counts;
} seine_found_markers;

/* Once a sample is counted, and before it is looked up. */
SEINE_MUST_CHECK seine_status seine_counts_finish(seine_sample_counts *counts, seine_error *err);
static inline bool seine_is_small_sample(const seine_sample_counts *counts) {
    return counts->bloom.words;
}
/* Lists the rising places of the k-mers that the sample has, and their counts. Both need room for
 * all. `thread` is the caller's number in a parallel-for. */
SEINE_MUST_CHECK seine_status seine_counts_look_up(const seine_sample_counts *counts,
                                                   unsigned thread, const uint64_t *kmers,
                                                   uint32_t n_kmers, seine_found_markers *found,
                                                   seine_error *err);

#endif
