/* Chaining a pair of genomes. Each is cut into segments, which warps map independently. */
#ifndef SEINE_CHAINS_CHAIN_H
#define SEINE_CHAINS_CHAIN_H

#include "kernels/chains/chain_end.h"

/* A SIMD level may name a faster one. */
#ifndef EXTEND_CHAIN
#define EXTEND_CHAIN extend_chain
#endif

enum { WARPS_PER_PAIR = 8 };

SEINE_KERNEL_CODE uint32_t count_segments(uint32_t n_loci) {
    if (n_loci <= 1024 * WARPS_PER_PAIR) return (n_loci + 1023) / 1024;
    return (uint32_t)seine_div_up(n_loci, 8192 * WARPS_PER_PAIR) * WARPS_PER_PAIR;
}

/* A multiple of 32, but for the end of the last. */
SEINE_KERNEL_CODE int32_t segment_start(uint32_t n_loci, uint32_t segment) {
    uint32_t n_segments = count_segments(n_loci),
             size = (n_loci + 32 * n_segments - 1) / (32 * n_segments) * 32;
    return (int32_t)seine_min(segment * size, n_loci);
}

/* Returns how many of those loci lie in chains. */
SEINE_KERNEL_CODE uint32_t map_loci(const seine_loci genomes[2], int32_t begin, int32_t end,
                                    chain_window *window, chain_output out) {
    chainer self = {
        genomes[out.genome], genomes[!out.genome], begin, end, {0, 0}, {0, 0}, 1, 0, 0, 0};
    uint32_t n_covered = 0;
    for (int32_t covered_to = begin; self.next < end;) {
        if (!seed_chain(&self)) {
            self.next += SEINE_WARP;
            continue;
        }
        link_counts counts = {{{0}}};
        while (EXTEND_CHAIN(&self, window, &counts))
            continue;
        if (self.n_anchors)
            n_covered += end_chain(&self, begin, &covered_to, &counts, out);
        else
            self.next = self.last.own + 1;
    }
    return n_covered;
}

SEINE_KERNEL_CODE void add_covered(chain_output out, uint32_t n_covered) {
    SEINE_EACH(lane, SEINE_WARP) {
        if (!lane) seine_atomic_add(out.total->covered + out.genome, n_covered);
    }
}

/* `genomes` is the pair's, or a copy that a GPU keeps in registers. */
SEINE_KERNEL_CODE void map_first_genome(const seine_chain_pair *pair, const seine_loci genomes[2],
                                        uint32_t segment, chain_window *window,
                                        seine_chain_sums *total) {
    chain_output out = {pair, 0, total};
    add_covered(out, map_loci(genomes, segment_start(genomes[0].n_loci, segment),
                              segment_start(genomes[0].n_loci, segment + 1), window, out));
}

/* The first locus in [from, end) whose bit is `set`, or else `end`. */
SEINE_KERNEL_CODE int32_t next_locus(const uint32_t *covered, int32_t from, int32_t end, bool set) {
    for (int32_t first_word = from / 32; first_word * 32 < end; first_word += SEINE_WARP) {
        SEINE_PER_THREAD(uint32_t, words, SEINE_WARP);
        SEINE_PER_THREAD(bool, any, SEINE_WARP);
        SEINE_EACH(lane, SEINE_WARP) {
            int32_t word = first_word + (int32_t)lane;
            uint32_t bits = word * 32 >= end ? 0 : set ? covered[word] : ~covered[word];
            SEINE_OWN(words, lane) = word == from / 32 ? bits & UINT32_MAX << from % 32 : bits;
            SEINE_OWN(any, lane) = SEINE_OWN(words, lane) != 0;
        }
        uint32_t lanes = seine_warp_ballot(any);
        if (!lanes) continue;
        int32_t found =
            (first_word + (int32_t)seine_lowest_bit32(lanes)) * 32 +
            (int32_t)seine_lowest_bit32(seine_warp_pick(words, seine_lowest_bit32(lanes)));
        return found < end ? found : end;
    }
    return end;
}

/* Runs after all segments of the first genome. Loci that those did not cover may be further copies
 * of a repeat, or a better copy than the one that they took. */
SEINE_KERNEL_CODE void map_second_genome(const seine_chain_pair *pair, const seine_loci genomes[2],
                                         uint32_t segment, chain_window *window,
                                         seine_chain_sums *total) {
    if (!total->covered[0]) return;
    chain_output out = {pair, 1, total};
    int32_t at = segment_start(genomes[1].n_loci, segment);
    int32_t end = segment_start(genomes[1].n_loci, segment + 1);
    uint32_t n_covered = 0;
    while (at < end) {
        int32_t left = next_locus(pair->covered[1], at, end, false);
        n_covered += (uint32_t)(left - at);
        at = next_locus(pair->covered[1], left, end, true);
        if (at - left > FEWEST_GAPLESS_LINKS) n_covered += map_loci(genomes, left, at, window, out);
    }
    add_covered(out, n_covered);
}

#endif
