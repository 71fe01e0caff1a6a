/* A genome's markers, and what follows from them whatever the sample. */
#ifndef SEINE_PROFILE_GENOME_MARKERS_H
#define SEINE_PROFILE_GENOME_MARKERS_H

#include "src/index/index.h"
#include "src/profile/bitset.h"

/* Borrows its arrays, which are in the genome's order. */
typedef struct {
    uint64_t number; /* in the index */
    unsigned level;
    uint32_t count;
    uint64_t n_bases; /* that the markers span, without long gaps */
    seine_marker *markers;
    /* Repeated markers would pass for depth, so a genome is judged by its unique ones. */
    uint64_t *unique, *later_copies;
} seine_genome_markers;

/* The caller sets `number`, and gives the arrays their room. */
SEINE_MUST_CHECK seine_status seine_read_genome_markers(seine_genome_markers *genome,
                                                        const seine_index *index,
                                                        seine_buffer *scratch, seine_error *err);

/* Markers that a genome shares with another, as one word of a bitset. */
typedef struct {
    uint64_t bits;
    uint32_t word, other;
} seine_shared_word;

/* Genomes share a marker if they have this hash of it, whose low bits are 0. */
enum { SEINE_UNHASHED_BITS = 24 };

static inline uint64_t seine_sharing_hash(uint64_t kmer) {
    return seine_mix64(kmer) >> SEINE_UNHASHED_BITS << SEINE_UNHASHED_BITS;
}

#endif
