/* The evidence that a genome is in a sample, given the others that are chosen. */
#ifndef SEINE_PROFILE_EVIDENCE_H
#define SEINE_PROFILE_EVIDENCE_H

#include "src/profile/partition.h"

typedef enum {
    SEINE_ABSENT,    /* too little is found, whichever genomes are chosen */
    SEINE_DOUBTFUL,  /* not enough, beside the genomes that are chosen now */
    SEINE_NEAR_MISS, /* an organism that the others do not explain, a little too far from it */
    /* The rest are present. */
    SEINE_NESTED,  /* others have its markers, which are much deeper than they explain */
    SEINE_STRAIN,  /* nearly all of the markers that no other has are there */
    SEINE_SPECIES, /* those that are there would alone reach the least ANI */
} seine_presence;

typedef struct {
    uint64_t genome;
    seine_presence presence;
    double score; /* higher for the genome that explains the sample better */
    double score_alone;
    seine_fit fit; /* of its own markers or, if it is nested, of the depth that others leave */
    /* The chosen genome that shares the most, and the markers that it shares. */
    uint32_t relative;
    double common_share;
    seine_fit common;
    double found_apart;  /* see seine_found_apart */
    seine_probes probes; /* found markers, own and shared */
} seine_genome_evidence;

static inline bool seine_is_present(const seine_genome_evidence *evidence) {
    return evidence->presence >= SEINE_NESTED;
}

seine_genome_evidence seine_weigh_evidence(const seine_counted_sample *sample,
                                           const seine_partition *partition);
/* The best score that a genome of this size could have, with that share of its markers found. */
double seine_genome_score(double n_bases, double found_share);

/* Whether the counts are better explained by two organisms than by one that has markers of both
 * genomes. Both must have a fit, and `relative` be the first one's. */
bool seine_is_separate_organism(const seine_genome_evidence *evidence,
                                const seine_genome_evidence *relative);

#endif
