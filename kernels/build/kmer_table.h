/* Adding k-mers to an exact table, and finding them there. */
#ifndef SEINE_BUILD_KMER_TABLE_H
#define SEINE_BUILD_KMER_TABLE_H

#include "kernels/backend/build.h"
#include "kernels/math/slots.h"
#include "kernels/text/launch.h"

/* Every probe misses the cache. A GPU hides that with a thread for each word of the plane, and a
 * CPU by prefetching the slots of the k-mers that come next. */
#ifdef __CUDACC__
enum { SEINE_PROBED_WORDS = 1, SEINE_PROBES_AHEAD = 1 };
#define SEINE_PREFETCH_SLOT(slot)
#else
enum { SEINE_PROBED_WORDS = 1024, SEINE_PROBES_AHEAD = 32 };
#define SEINE_PREFETCH_SLOT(slot) __builtin_prefetch(slot)
#endif

typedef struct {
    uint64_t *home; /* null for a k-mer of another partition */
    uint64_t key, position;
} seine_kmer_probe;

SEINE_KERNEL_CODE seine_kmer_probe seine_probe_at(const seine_kmer_table_job *job,
                                                  uint64_t position) {
    const seine_kmer_table *table = &job->table;
    unsigned bits = table->shape.symbol_bits;
    uint64_t value = seine_kmer_value(seine_window(&job->kmers, position, bits),
                                      table->shape.k * bits, table->shape.canonical != 0);
    uint64_t hash = seine_mix64(value);
    seine_kmer_probe probe = {.home = 0, .key = value ? value : 1, .position = position};
    if (seine_reduce(hash, table->n_partitions) != table->partition) return probe;
    /* The product's low half is what choosing the partition left of the hash. */
    probe.home =
        table->slots + (value ? 1 + seine_reduce(hash * table->n_partitions, table->n_homes) : 0);
    /* A run often reaches into the next cache line. */
    SEINE_PREFETCH_SLOT(probe.home);
    SEINE_PREFETCH_SLOT(probe.home + 4);
    return probe;
}

SEINE_KERNEL_CODE bool seine_add_probed(const seine_kmer_table_job *job, seine_kmer_probe probe) {
    if (!probe.home) return false;
    for (uint64_t *slot = probe.home; slot < probe.home + SEINE_LONGEST_KMER_RUN; slot++) {
        uint64_t held = seine_read_slot(slot);
        if (!held) held = seine_swap_slot(slot, 0, probe.key);
        if (!held || held == probe.key) return !held;
    }
    seine_raise_to(&job->result->is_full, 1);
    return false;
}

/* The table's last slot is always free. */
SEINE_KERNEL_CODE bool seine_find_probed(seine_kmer_probe probe) {
    if (!probe.home) return false;
    while (*probe.home && *probe.home != probe.key)
        probe.home++;
    return *probe.home != 0;
}

/* Returns whether the k-mer's start stays. */
SEINE_KERNEL_CODE bool seine_end_probe(const seine_kmer_table_job *job, seine_kmer_probe probe,
                                       bool adds) {
    bool stays = adds ? seine_add_probed(job, probe) : !seine_find_probed(probe);
    if (!stays) job->starts[probe.position / 64] &= ~(1ULL << probe.position % 64);
    return stays;
}

/* Returns how many starts stay. */
SEINE_KERNEL_CODE uint32_t seine_probe_words(const seine_kmer_table_job *job, uint64_t item,
                                             bool adds) {
    seine_kmer_probe ring[SEINE_PROBES_AHEAD];
    uint32_t n_begun = 0, n_ended = 0, n_staying = 0;
    uint64_t first = item * SEINE_PROBED_WORDS,
             end = seine_min(first + SEINE_PROBED_WORDS, seine_plane_words(job->kmers.n_positions));
    for (uint64_t word = first; word < end; word++) {
        for (uint64_t bits = job->kmers.starts[word]; bits; bits &= bits - 1) {
            ring[n_begun++ % SEINE_PROBES_AHEAD] =
                seine_probe_at(job, word * 64 + seine_lowest_bit(bits));
            if (n_begun - n_ended == SEINE_PROBES_AHEAD)
                n_staying += seine_end_probe(job, ring[n_ended++ % SEINE_PROBES_AHEAD], adds);
        }
    }
    while (n_ended < n_begun)
        n_staying += seine_end_probe(job, ring[n_ended++ % SEINE_PROBES_AHEAD], adds);
    return n_staying;
}

SEINE_KERNEL_CODE void seine_add_kmers(const seine_kmer_table_job *job, uint32_t item) {
    seine_add_to(&job->result->n_added, seine_probe_words(job, item, true));
}

SEINE_KERNEL_CODE void seine_mask_kmers(const seine_kmer_table_job *job, uint32_t item) {
    seine_probe_words(job, item, false);
}

static inline seine_thread_count seine_probe_items(const seine_kmer_table_job *job) {
    return seine_known(seine_div_up(job->kmers.n_positions, 64 * SEINE_PROBED_WORDS));
}

static void seine_run_add_kmers(seine_stream *stream, const seine_kmer_table_job *job) {
    SEINE_RUN_ITEMS(stream, seine_add_kmers, job, seine_probe_items(job));
}

static void seine_run_mask_kmers(seine_stream *stream, const seine_kmer_table_job *job) {
    SEINE_RUN_ITEMS(stream, seine_mask_kmers, job, seine_probe_items(job));
}

#endif
