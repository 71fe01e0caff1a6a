/* Counting the differences that the links of a chain show. docs/accuracy.md gives the model. */
#ifndef SEINE_CHAINS_LINKS_H
#define SEINE_CHAINS_LINKS_H

#include "kernels/chains/seed.h"

enum {
    /* In bases. An aligner breaks its alignment at a longer gap. */
    LONGEST_GAP = 100,
    /* It bridges a shorter one less often the longer it is, so a gap adds at most this many columns
     * on average. Fewer if the link has lost so many cores that its sequence was replaced. */
    MOST_GAP_COLUMNS = 40,
    MOST_REPLACED_COLUMNS = 10,
    REPLACED_CORES = 3,
    /* Gaps this long, within this many loci of each other, are a chain that jumps between the units
     * of a tandem repeat. */
    SHORTEST_JUMP = 20,
    JUMP_LOCI = 4,
    /* A flank with more differences runs into unrelated sequence, and would swamp the pairs. */
    MOST_PAIRED = 6
};

/* A locus of the query and its partner in the target. */
typedef struct {
    int32_t offset, diagonal; /* in bases, relative to the chain's last anchor */
    int32_t slot;             /* the partner's place in the window */
    uint16_t before, after;   /* the differences in each flank */
} anchor;

typedef struct {
    SEINE_PER_THREAD(uint32_t, of[SEINE_N_LINK_COUNTS], SEINE_WARP);
} link_counts;

/* 1 + the last of those lanes before this one, or 0 for the chain's last anchor. */
SEINE_KERNEL_CODE unsigned place_before(uint32_t lanes, unsigned lane) {
    return seine_highest_bit((lanes & ((1U << lane) - 1)) << 1 | 1);
}

SEINE_KERNEL_CODE anchor anchor_before(const anchor *anchors, uint32_t lanes, unsigned lane) {
    return anchors[place_before(lanes, lane)];
}

SEINE_KERNEL_CODE void count_flank(link_counts *counts, unsigned lane, uint32_t n_differences) {
    uint32_t counted = n_differences == SEINE_DISPLACED ? 0 : n_differences;
    SEINE_OWN(counts->of[SEINE_FLANKS], lane) += n_differences != SEINE_DISPLACED;
    SEINE_OWN(counts->of[SEINE_DIFFERENCES], lane) += counted;
    uint32_t paired = seine_lesser(counted, MOST_PAIRED);
    SEINE_OWN(counts->of[SEINE_DIFFERENCE_PAIRS], lane) += paired * (paired - 1) / 2;
}

/* The lanes that have another of these within JUMP_LOCI. */
SEINE_KERNEL_CODE uint32_t with_neighbours(uint32_t lanes) {
    uint32_t near = 0;
    for (unsigned step = 1; step <= JUMP_LOCI; step++)
        near |= lanes << step | lanes >> step;
    return lanes & near;
}

/* Counts the link to each lane in `ends` from the last lane in `linked` before it. */
SEINE_KERNEL_CODE void count_links(const anchor *anchors, uint32_t linked, uint32_t ends,
                                   link_counts *counts) {
    SEINE_PER_THREAD(bool, is_long, SEINE_WARP) = {false};
    SEINE_PER_THREAD(uint32_t, columns, SEINE_WARP) = {0};
    EACH_IN_MASK(lane, ends) {
        unsigned place = place_before(linked, lane);
        anchor from = anchors[place], to = anchors[1 + lane];
        uint32_t gap = magnitude(to.diagonal - from.diagonal);
        uint32_t lost_in_query = lane - place,
                 lost_in_target = (uint32_t)not_negative(to.slot - from.slot - 1);
        if (!gap) {
            count_flank(counts, lane, from.after);
            count_flank(counts, lane, to.before);
            SEINE_OWN(counts->of[SEINE_LOST_CORES], lane) += lost_in_query + lost_in_target;
            continue;
        }
        SEINE_OWN(is_long, lane) = gap >= SHORTEST_JUMP;
        if (gap > LONGEST_GAP) continue;
        /* The lesser of the two leaves out the loci that lie in the gap itself. */
        uint32_t n_lost = seine_lesser(seine_lesser(lost_in_query, lost_in_target), REPLACED_CORES);
        SEINE_OWN(columns, lane) =
            seine_lesser(gap, n_lost < REPLACED_CORES ? MOST_GAP_COLUMNS : MOST_REPLACED_COLUMNS);
        SEINE_OWN(counts->of[SEINE_GAPPED_LINKS], lane)++;
        SEINE_OWN(counts->of[SEINE_GAP_LOST_CORES], lane) += n_lost;
        SEINE_OWN(counts->of[SEINE_GAP_COLUMNS], lane) += SEINE_OWN(columns, lane);
    }
    uint32_t long_gaps = seine_warp_ballot(is_long);
    if (!(long_gaps & (long_gaps - 1))) return;
    uint32_t jumps = with_neighbours(long_gaps);
    EACH_IN_MASK(lane, jumps) {
        SEINE_OWN(counts->of[SEINE_GAP_COLUMNS], lane) -= SEINE_OWN(columns, lane);
    }
}

#endif
