/* The genomes that are chosen for a sample, and which of them have a marker. */
#ifndef SEINE_PROFILE_CHOSEN_H
#define SEINE_PROFILE_CHOSEN_H

#include "src/profile/genome_view.h"

#define SEINE_NOT_CHOSEN UINT32_MAX

typedef struct {
    uint64_t genome;
    unsigned level;
    bool is_active;      /* one that is dropped again keeps its number */
    bool is_nested;      /* see SEINE_NESTED */
    double depth;        /* as in seine_fit */
    double n_reads;      /* of a marker that is there, with their duplicates */
    uint64_t changed_at; /* the set's clock when it was last added or dropped */
} seine_chosen_genome;

/* Starts zeroed. */
typedef struct {
    seine_buffer genomes;
    uint64_t clock;
    /* A hash table with an entry for each marker of each genome: 40 bits of its hash, above the
     * genome's number plus 1. */
    uint64_t *entries, n_entries, n_used;
    seine_bloom bloom;    /* of those hashes; it follows the entries in memory */
    seine_bloom repeated; /* of the hashes that several genomes have; it does not grow */
    seine_buffer markers;
} seine_chosen;

static inline uint32_t seine_n_chosen(const seine_chosen *chosen) {
    return (uint32_t)SEINE_COUNT(seine_chosen_genome, chosen->genomes);
}

static inline seine_chosen_genome *seine_chosen_at(const seine_chosen *chosen, uint32_t number) {
    return SEINE_ITEMS(seine_chosen_genome, chosen->genomes) + number;
}

/* Adds an active genome, with the next number. */
SEINE_MUST_CHECK seine_status seine_chosen_add(seine_chosen *chosen, const seine_index *index,
                                               uint64_t genome, seine_error *err);
void seine_chosen_drop(seine_chosen *chosen, uint32_t number);
/* Empties it for the next sample. */
void seine_chosen_clear(seine_chosen *chosen);
void seine_chosen_free(seine_chosen *chosen);

/* A chosen genome that has one of a list of markers. */
typedef struct {
    uint32_t marker, chosen;
} seine_chosen_match;

/* Replaces `matches` with those of a genome's markers in the active genomes, but for the one of
 * number `ignored`. */
SEINE_MUST_CHECK seine_status seine_match_chosen(const seine_chosen *chosen, uint32_t ignored,
                                                 const seine_genome_view *view,
                                                 seine_buffer *matches, seine_error *err);

enum { SEINE_CHOSEN_BITS = 24 };

/* A search for the genomes that have one marker. The set must not be empty. */
typedef struct {
    uint64_t hash, place;
} seine_chosen_search;

static inline uint64_t seine_chosen_hash(uint64_t kmer) {
    return seine_mix64(kmer) >> SEINE_CHOSEN_BITS << SEINE_CHOSEN_BITS;
}

static inline seine_chosen_search seine_search_chosen(const seine_chosen *chosen, uint64_t kmer) {
    uint64_t hash = seine_chosen_hash(kmer);
    return (seine_chosen_search){.hash = hash, .place = seine_reduce(hash, chosen->n_entries)};
}

/* The next one's number, active or not, or SEINE_NOT_CHOSEN with `place` at a free entry. */
static inline uint32_t seine_next_chosen(const seine_chosen *chosen, seine_chosen_search *search) {
    for (uint64_t entry; (entry = chosen->entries[search->place]);) {
        search->place = search->place + 1 < chosen->n_entries ? search->place + 1 : 0;
        if (!((entry ^ search->hash) >> SEINE_CHOSEN_BITS))
            return (uint32_t)(entry ^ search->hash) - 1;
    }
    return SEINE_NOT_CHOSEN;
}

#endif
