/* The genomes that are chosen for a sample, and which of them have a marker. */
#ifndef SEINE_PROFILE_CHOSEN_H
#define SEINE_PROFILE_CHOSEN_H

#include "src/profile/chosen_table.h"
#include "src/profile/genome_view.h"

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
    seine_chosen_table table;
} seine_chosen;

static inline uint32_t seine_n_chosen(const seine_chosen *chosen) {
    return (uint32_t)SEINE_COUNT(seine_chosen_genome, chosen->genomes);
}

static inline seine_chosen_genome *seine_chosen_at(const seine_chosen *chosen, uint32_t number) {
    return SEINE_ITEMS(seine_chosen_genome, chosen->genomes) + number;
}

/* Adds an active genome, with the next number. */
SEINE_MUST_CHECK seine_status seine_chosen_add(seine_chosen *chosen,
                                               const seine_counted_sample *sample, uint64_t genome,
                                               seine_error *err);
void seine_chosen_drop(seine_chosen *chosen, uint32_t number);
/* Empties it for the next sample. */
void seine_chosen_clear(seine_chosen *chosen);
void seine_chosen_free(seine_chosen *chosen);

typedef struct {
    uint64_t genome;
    uint32_t ignored; /* a chosen genome to pass over, or SEINE_NOT_CHOSEN */
    /* The genome's markers to match. With the dictionary, all are matched instead. */
    const uint64_t *kmers;
    uint32_t n_kmers;
} seine_match_query;

/* Replaces `matches` with the seine_shared_word of the active genomes. For each marker these come
 * in the order of their numbers. */
SEINE_MUST_CHECK seine_status seine_match_chosen(const seine_chosen *chosen,
                                                 const seine_counted_sample *sample,
                                                 seine_match_query query, seine_buffer *matches,
                                                 seine_error *err);

enum { SEINE_N_PROBES = 48 };

/* A few of a genome's markers, which show whether a change to the chosen genomes matters to it. */
typedef struct {
    uint64_t markers[SEINE_N_PROBES]; /* their k-mers or, with the dictionary, their numbers */
    unsigned count;
    uint64_t clock;
} seine_probes;

static inline void seine_add_probe(seine_probes *probes, const seine_genome_view *view,
                                   uint32_t marker) {
    probes->markers[probes->count++] = view->kmers ? view->kmers[marker] : marker;
}

/* Whether a genome that has one of the probes has been added or dropped since their clock. */
bool seine_is_outdated(const seine_chosen *chosen, const seine_counted_sample *sample,
                       uint64_t genome, const seine_probes *probes);

#endif
