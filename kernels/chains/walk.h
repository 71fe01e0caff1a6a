/* Chaining a pair of genomes. Each is cut into legs, and a warp walks a leg on its own. */
#ifndef SEINE_CHAINS_WALK_H
#define SEINE_CHAINS_WALK_H

#include "kernels/backend/markers.h"
#include "kernels/chains/follow.h"

enum {
    /* Chance matches do not keep their distances. A chain needs these unless it is a whole contig.
     */
    FEWEST_STEADY_LINKS = 2,
    /* 8 kb at level 0: more than an rRNA operon or an insertion sequence. */
    FIRM_LOCI = 64,
    /* How far each end of a chain looks for the end of its contig, in each genome. */
    END_LANES = SEINE_WARP / 4,
    WARPS_PER_PAIR = 8
};

SEINE_TEAM_CODE uint32_t count_legs(uint32_t n_loci) {
    if (n_loci <= 1024 * WARPS_PER_PAIR) return (n_loci + 1023) / 1024;
    return (uint32_t)seine_div_up(n_loci, 8192 * WARPS_PER_PAIR) * WARPS_PER_PAIR;
}

/* A multiple of 32, but for the end of the last. */
SEINE_TEAM_CODE int32_t leg_start(uint32_t n_loci, uint32_t leg) {
    uint32_t n_legs = count_legs(n_loci), size = (n_loci + 32 * n_legs - 1) / (32 * n_legs) * 32;
    return (int32_t)seine_min(leg * size, n_loci);
}

SEINE_TEAM_CODE void add_to(uint64_t *sum, uint32_t value) {
#ifdef __CUDACC__
    if (value) atomicAdd((unsigned long long *)sum, value);
#else
    *sum += value;
#endif
}

/* Sets the bits from `low` to `high`, both included. */
SEINE_TEAM_CODE void cover(uint32_t *covered, uint32_t low, uint32_t high) {
    SEINE_EACH(lane, SEINE_WARP) {
        for (uint32_t word = low / 32 + lane; word <= high / 32; word += SEINE_WARP) {
            uint32_t bits = (word == low / 32 ? UINT32_MAX << low % 32 : UINT32_MAX) &
                            (word == high / 32 ? UINT32_MAX >> (31 - high % 32) : UINT32_MAX);
#ifdef __CUDACC__
            atomicOr(covered + word, bits);
#else
            covered[word] |= bits;
#endif
        }
    }
}

SEINE_TEAM_CODE link_sums sum_lanes(const link_sums *sums) {
#ifdef __CUDACC__
    link_sums all = {warp_sum(sums->flanks), warp_sum(sums->differences),
                     warp_sum(sums->difference_pairs), warp_sum(sums->linked_bases),
                     warp_sum(sums->gap_bases)};
#else
    link_sums all = {0};
    for (const link_sums *own = sums; own < sums + SEINE_WARP; own++) {
        all.flanks += own->flanks;
        all.differences += own->differences;
        all.difference_pairs += own->difference_pairs;
        all.linked_bases += own->linked_bases;
        all.gap_bases += own->gap_bases;
    }
#endif
    return all;
}

SEINE_TEAM_CODE void add_chain(seine_chain_sums *total, link_sums chain, uint32_t n_loci,
                               bool spans_contig) {
    bool differs = 100 * chain.differences > SEINE_FLANK_BASES * chain.flanks ||
                   100 * chain.gap_bases > chain.linked_bases;
    seine_link_sums *kind = &total->firm;
    if (n_loci < FIRM_LOCI && differs) kind = &total->doubtful;
    if (n_loci < FIRM_LOCI && !spans_contig) kind = &total->loose;
    SEINE_EACH(lane, SEINE_WARP) {
        if (lane) continue;
        add_to(&kind->flanks, chain.flanks);
        add_to(&kind->differences, chain.differences);
        add_to(&kind->difference_pairs, chain.difference_pairs);
        add_to(&kind->linked_bases, chain.linked_bases);
        add_to(&kind->gap_bases, chain.gap_bases);
    }
}

/* For the chain's start and end in the walker, and then in the target: END_LANES bits, which are
 * set for the loci further out that are past the contig, or past the leg. */
SEINE_TEAM_CODE uint32_t look_past_ends(const walk *self, int32_t begin) {
    SEINE_PER_THREAD(bool, past, SEINE_WARP);
    SEINE_EACH(lane, SEINE_WARP) {
        bool in_target = lane / END_LANES >= 2, at_end = lane / END_LANES % 2;
        locus_pair first = self->first, last = self->guide;
        const seine_locus *loci = in_target ? self->target.loci : self->walker.loci;
        int32_t from =
            in_target ? (at_end ? last.other : first.other) : (at_end ? last.own : first.own);
        int32_t at = from + (at_end ? 1 : -1) * (in_target ? self->direction : 1) *
                                (int32_t)(1 + lane % END_LANES);
        bool inside =
            in_target ? (uint32_t)at < self->target.n_loci : at >= begin && at < self->end;
        SEINE_OWN(past, lane) =
            !inside || magnitude((int32_t)(loci[at].position - loci[from].position)) > REACH;
    }
    return seine_warp_ballot(past);
}

/* The loci between one such end and its contig's, or -1 if they are more than `slack`. */
SEINE_TEAM_CODE int32_t loci_to_end(uint32_t past, unsigned end, uint32_t slack) {
    uint32_t near = past >> end * END_LANES & ((2U << slack) - 1);
    return near ? (int32_t)seine_lowest_bit(near) : -1;
}

SEINE_TEAM_CODE int32_t not_negative(int32_t x) { return x < 0 ? 0 : x; }

/* Books the chain if it counts, and returns how many of the walker's loci it covers. It takes in
 * the rest of a contig where it misses no more loci than it often does within. */
SEINE_TEAM_CODE uint32_t end_chain(walk *self, int32_t begin, int32_t *covered_to,
                                   const link_sums *sums, seine_chain_sums *total,
                                   uint32_t *covered) {
    uint32_t n_loci = (uint32_t)(self->guide.own - self->first.own + 1);
    uint32_t n_missed = n_loci - self->n_matches, past = look_past_ends(self, begin);
    uint32_t slack =
        (uint32_t)seine_min(END_LANES - 1, (4 * n_missed + self->n_matches - 1) / self->n_matches);
    int32_t own_start = loci_to_end(past, 0, slack), own_end = loci_to_end(past, 1, slack);
    bool is_whole = !n_missed && !own_start && !own_end;
    if (self->n_steady < FEWEST_STEADY_LINKS && !is_whole) return 0;
    if (total) {
        int32_t other_start = loci_to_end(past, 2, slack), other_end = loci_to_end(past, 3, slack);
        add_chain(total, sum_lanes(sums), n_loci,
                  (own_start >= 0 || other_start >= 0) && (own_end >= 0 || other_end >= 0));
        uint32_t from = (uint32_t)(self->first.other - self->direction * not_negative(other_start));
        uint32_t to = (uint32_t)(self->guide.other + self->direction * not_negative(other_end));
        cover(covered, from < to ? from : to, from < to ? to : from);
    }
    int32_t from = self->first.own - not_negative(own_start);
    from = from < *covered_to ? *covered_to : from;
    *covered_to = self->next = self->guide.own + 1 + not_negative(own_end);
    return (uint32_t)(*covered_to - from);
}

/* Returns how many of those loci lie in chains. With a `total`, also adds to it, and marks what
 * the chains cover of the target. */
SEINE_TEAM_CODE uint32_t walk_loci(seine_loci walker, seine_loci target, int32_t begin, int32_t end,
                                   walk_room *room, seine_chain_sums *total, uint32_t *covered) {
    walk self = {walker, target, begin, end, {0, 0}, {0, 0}, 1, 0, 0, 0};
    uint32_t n_covered = 0;
    for (int32_t covered_to = begin; self.next < end;) {
        if (!seek(&self)) {
            self.next += SEINE_WARP;
            continue;
        }
        SEINE_PER_THREAD(link_sums, sums, SEINE_WARP);
        SEINE_EACH(lane, SEINE_WARP) {
            link_sums none = {0, 0, 0, 0, 0};
            SEINE_OWN(sums, lane) = none;
        }
        while (follow(&self, room, total != NULL, sums))
            continue;
        if (self.n_matches)
            n_covered += end_chain(&self, begin, &covered_to, sums, total, covered);
        else
            self.next = self.guide.own + 1;
    }
    return n_covered;
}

SEINE_TEAM_CODE void add_covered(uint64_t *sum, uint32_t n_covered) {
    SEINE_EACH(lane, SEINE_WARP) {
        if (lane) continue;
        add_to(sum, n_covered);
    }
}

SEINE_TEAM_CODE void walk_first_genome(seine_chain_pair pair, uint32_t leg, walk_room *room,
                                       seine_chain_sums *total) {
    uint32_t n_loci = pair.genomes[0].n_loci;
    add_covered(total->covered, walk_loci(pair.genomes[0], pair.genomes[1], leg_start(n_loci, leg),
                                          leg_start(n_loci, leg + 1), room, total, pair.covered));
}

/* The first locus in [from, end) whose bit is `set`, or else `end`. */
SEINE_TEAM_CODE int32_t next_locus(const uint32_t *covered, int32_t from, int32_t end, bool set) {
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
        int32_t found = (first_word + (int32_t)seine_lowest_bit(lanes)) * 32 +
                        (int32_t)seine_lowest_bit(seine_warp_pick(words, seine_lowest_bit(lanes)));
        return found < end ? found : end;
    }
    return end;
}

/* After every leg of the first. What it left may be further copies of something that it has. */
SEINE_TEAM_CODE void walk_second_genome(seine_chain_pair pair, uint32_t leg, walk_room *room,
                                        seine_chain_sums *total) {
    if (!total->covered[0]) return;
    int32_t at = leg_start(pair.genomes[1].n_loci, leg);
    int32_t end = leg_start(pair.genomes[1].n_loci, leg + 1);
    uint32_t n_covered = 0;
    while (at < end) {
        int32_t left = next_locus(pair.covered, at, end, false);
        n_covered += (uint32_t)(left - at);
        at = next_locus(pair.covered, left, end, true);
        if (at - left > FEWEST_STEADY_LINKS)
            n_covered += walk_loci(pair.genomes[1], pair.genomes[0], left, at, room, NULL, NULL);
    }
    add_covered(total->covered + 1, n_covered);
}

#endif
