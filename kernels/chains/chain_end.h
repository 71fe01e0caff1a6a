/* Ending a chain: how far it reaches, what it covers, and what kind it is. */
#ifndef SEINE_CHAINS_CHAIN_END_H
#define SEINE_CHAINS_CHAIN_END_H

#include "kernels/chains/extend.h"
#include "kernels/chains/one_to_one.h"

enum {
    /* Chance anchors do not share a diagonal. A chain needs these unless it is a whole contig. */
    FEWEST_GAPLESS_LINKS = 2,
    /* 8 kb at level 0: more than an rRNA operon or an insertion sequence. */
    REPEAT_LOCI = 64,
    /* Past an open end of a chain that differs this much or more, alignment fades out slowly. */
    DIVERGED_PERCENT = 3,
    /* How far each end of a chain looks for the end of its contig, in each genome. */
    END_LANES = SEINE_WARP / 4
};

/* Sets the bits from `low` to `high`, both included. */
SEINE_KERNEL_CODE void cover(uint32_t *covered, uint32_t low, uint32_t high) {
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

/* For the chain's start and end in the query, and then in the target: END_LANES bits, which are
 * set for the loci further out that are past the contig, or past the segment. */
SEINE_KERNEL_CODE uint32_t look_past_ends(const chainer *self, int32_t begin) {
    SEINE_PER_THREAD(bool, past, SEINE_WARP);
    SEINE_EACH(lane, SEINE_WARP) {
        bool in_target = lane / END_LANES >= 2, at_end = lane / END_LANES % 2;
        locus_pair first = self->first, last = self->last;
        const seine_locus *loci = in_target ? self->target.loci : self->query.loci;
        int32_t from =
            in_target ? (at_end ? last.other : first.other) : (at_end ? last.own : first.own);
        int32_t at = from + (at_end ? 1 : -1) * (in_target ? self->direction : 1) *
                                (int32_t)(1 + lane % END_LANES);
        bool inside =
            in_target ? (uint32_t)at < self->target.n_loci : at >= begin && at < self->end;
        SEINE_OWN(past, lane) =
            !inside ||
            magnitude((int32_t)(loci[at].position - loci[from].position)) > MOST_DISTANCE;
    }
    return seine_warp_ballot(past);
}

/* The loci between one such end and its contig's, or -1 if they are more than `slack`. */
SEINE_KERNEL_CODE int32_t loci_to_end(uint32_t past, unsigned end, uint32_t slack) {
    uint32_t near = past >> end * END_LANES & ((2U << slack) - 1);
    return near ? (int32_t)seine_lowest_bit32(near) : -1;
}

/* The chain that has just ended, but for its kind. `genome` is the query's number in the pair. */
SEINE_KERNEL_CODE seine_chain describe_chain(const chainer *self, unsigned genome,
                                             const link_counts *counts, uint32_t n_open_ends) {
    seine_chain chain;
    locus_pair first = self->first, last = self->last;
    for (unsigned i = 0; i < SEINE_N_LINK_COUNTS; i++)
        chain.counts[i] = sum_over_lanes(counts->of[i]);
    /* The last anchor's flanks stand for the two that no link has. */
    seine_locus end = self->query.loci[last.own];
    uint32_t n_differences =
        chain.counts[SEINE_DIFFERENCES] +
        seine_locus_differences(
            end, seine_locus_facing(self->target.loci[last.other], self->direction < 0));
    uint32_t divergence = n_differences * (100 * SEINE_WHOLE / DIVERGED_PERCENT) /
                          (SEINE_FLANK_BASES * (chain.counts[SEINE_FLANKS] + 2));
    chain.counts[SEINE_CHAINED_BASES] = end.position - self->query.loci[first.own].position;
    chain.counts[SEINE_CONTIG_ENDS] = self->n_gapless < FEWEST_GAPLESS_LINKS ? 0 : 2 - n_open_ends;
    chain.counts[SEINE_OPEN_ENDS] = n_open_ends;
    chain.counts[SEINE_DIVERGED_ENDS] = n_open_ends * seine_lesser(divergence, SEINE_WHOLE);
    chain.score = score_chain(chain.counts, 2 * (uint32_t)first.own + genome);
    chain.begins[genome] = seine_n_checkpoints((uint32_t)first.own);
    chain.ends[genome] = seine_n_checkpoints((uint32_t)last.own + 1);
    chain.begins[!genome] =
        seine_n_checkpoints((uint32_t)(self->direction < 0 ? last : first).other);
    chain.ends[!genome] =
        seine_n_checkpoints((uint32_t)(self->direction < 0 ? first : last).other + 1);
    return chain;
}

SEINE_KERNEL_CODE seine_chain_kind kind_of_chain(const uint32_t *counts, uint32_t n_loci) {
    if (n_loci >= REPEAT_LOCI) return SEINE_ORTHOLOGOUS;
    if (counts[SEINE_OPEN_ENDS]) return SEINE_SHORT_OPEN;
    bool differs = 100 * counts[SEINE_DIFFERENCES] > SEINE_FLANK_BASES * counts[SEINE_FLANKS] ||
                   100 * counts[SEINE_GAP_COLUMNS] > counts[SEINE_CHAINED_BASES];
    return differs ? SEINE_SHORT_DIVERGED : SEINE_ORTHOLOGOUS;
}

/* Where a warp's results go. */
typedef struct {
    const seine_chain_pair *pair;
    unsigned genome; /* the one that is being mapped */
    seine_chain_sums *total;
} chain_output;

/* A chain that is too short or too weak to compete counts at once, unless its place in the target
 * has another partner: a chain of the first genome, or the locus that its own seed leads to. Weak
 * chains are found from both genomes, and count from the second. */
SEINE_KERNEL_CODE void submit_chain(const chainer *self, const seine_chain *chain, bool is_weak,
                                    chain_output out) {
    if (!is_weak && has_checkpoints(chain)) {
        list_chain(out.pair, chain, out.total);
        return;
    }
    uint32_t place = (uint32_t)self->last.other;
    if (out.genome && out.pair->covered[0][place / 32] >> place % 32 & 1) return;
    uint32_t partner = find_seed(self->query, self->target.loci[place]).place;
    if (partner != NO_SEED && partner / 2 != (uint32_t)self->last.own) return;
    SEINE_EACH(lane, SEINE_WARP) {
        if (!lane) add_counts(out.total, chain, SEINE_WHOLE);
    }
}

/* Submits the chain, and returns how many of the query's loci it covers; a weak one covers none.
 * It reaches a contig's end if no more loci lie between than often do between its anchors. */
SEINE_KERNEL_CODE uint32_t end_chain(chainer *self, int32_t begin, int32_t *covered_to,
                                     const link_counts *counts, chain_output out) {
    uint32_t n_loci = (uint32_t)(self->last.own - self->first.own + 1);
    uint32_t n_missed = n_loci - self->n_anchors, past = look_past_ends(self, begin);
    uint32_t slack =
        seine_lesser(END_LANES - 1, (4 * n_missed + self->n_anchors - 1) / self->n_anchors);
    int32_t own_start = loci_to_end(past, 0, slack), own_end = loci_to_end(past, 1, slack);
    bool is_whole = !n_missed && !own_start && !own_end;
    bool is_weak = self->n_gapless < FEWEST_GAPLESS_LINKS && !is_whole;
    if (is_weak && !out.genome) return 0;
    int32_t other_start = loci_to_end(past, 2, slack), other_end = loci_to_end(past, 3, slack);
    uint32_t n_open_ends = (own_start < 0 && other_start < 0) + (own_end < 0 && other_end < 0);
    seine_chain chain = describe_chain(self, out.genome, counts, n_open_ends);
    chain.kind = is_weak ? SEINE_SHORT_OPEN : kind_of_chain(chain.counts, n_loci);
    submit_chain(self, &chain, is_weak, out);
    if (is_weak) return 0;

    int32_t from = self->first.own - not_negative(own_start);
    from = from < *covered_to ? *covered_to : from;
    *covered_to = self->next = self->last.own + 1 + not_negative(own_end);
    if (!out.genome) {
        uint32_t head = (uint32_t)(self->first.other - self->direction * not_negative(other_start));
        uint32_t tail = (uint32_t)(self->last.other + self->direction * not_negative(other_end));
        cover(out.pair->covered[0], (uint32_t)from, (uint32_t)self->next - 1);
        cover(out.pair->covered[1], seine_lesser(head, tail), head < tail ? tail : head);
    }
    return (uint32_t)(*covered_to - from);
}

#endif
