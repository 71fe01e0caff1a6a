/* A hash table from a marker to the chosen genomes that have it, for a sample that does without the
 * dictionary. */
#ifndef SEINE_PROFILE_CHOSEN_TABLE_H
#define SEINE_PROFILE_CHOSEN_TABLE_H

#include "src/profile/genome_markers.h"
#include "src/runtime/bloom.h"

#define SEINE_NOT_CHOSEN UINT32_MAX

/* Starts zeroed. */
typedef struct {
    /* One for each marker of each genome: its hash, above the genome's number plus 1. */
    uint64_t *entries, n_entries, n_used;
    seine_bloom bloom;    /* of those hashes; it follows the entries in memory */
    seine_bloom repeated; /* of the hashes that several genomes have; it does not grow */
    seine_buffer markers;
} seine_chosen_table;

SEINE_MUST_CHECK seine_status seine_chosen_table_add(seine_chosen_table *table,
                                                     const seine_index *index, uint64_t genome,
                                                     uint32_t number, unsigned n_threads,
                                                     seine_error *err);
/* Empties it for the next sample. */
void seine_chosen_table_clear(seine_chosen_table *table);
void seine_chosen_table_free(seine_chosen_table *table);

/* Adds seine_shared_word for these k-mers, and for each k-mer in the order of the genomes' numbers.
 * If they are those of a genome in the table, `own` is its number, which is left out. */
void seine_chosen_table_match(const seine_chosen_table *table, const uint64_t *kmers,
                              uint32_t count, uint32_t own, seine_buffer *matches);

/* A search for the genomes that have one marker. The table must not be empty. */
typedef struct {
    uint64_t hash, place;
} seine_chosen_search;

static inline seine_chosen_search seine_search_chosen(const seine_chosen_table *table,
                                                      uint64_t kmer) {
    uint64_t hash = seine_sharing_hash(kmer);
    return (seine_chosen_search){.hash = hash, .place = seine_reduce(hash, table->n_entries)};
}

/* The next one's number, or SEINE_NOT_CHOSEN with `place` at a free entry. */
static inline uint32_t seine_next_chosen(const seine_chosen_table *table,
                                         seine_chosen_search *search) {
    for (uint64_t entry;
         (entry = __atomic_load_n(table->entries + search->place, __ATOMIC_RELAXED));) {
        search->place = search->place + 1 < table->n_entries ? search->place + 1 : 0;
        if (!((entry ^ search->hash) >> SEINE_UNHASHED_BITS))
            return (uint32_t)(entry ^ search->hash) - 1;
    }
    return SEINE_NOT_CHOSEN;
}

#endif
