/* The one-to-one filter: a chain counts only where it is the best for both of its genomes. Chains
 * are listed with their scores as they end, and counted once all are known. */
#ifndef SEINE_CHAINS_ONE_TO_ONE_H
#define SEINE_CHAINS_ONE_TO_ONE_H

#include "kernels/chains/links.h"

/* For one lane. */
SEINE_KERNEL_CODE void add_counts(seine_chain_sums *total, const seine_chain *chain,
                                  uint32_t weight) {
    for (unsigned i = 0; i < SEINE_N_COUNTS; i++) {
        uint64_t *sum = total->counts[chain->kind] + i, value = (uint64_t)weight * chain->counts[i];
#ifdef __CUDACC__
        if (value) atomicAdd((unsigned long long *)sum, value);
#else
        *sum += value;
#endif
    }
}

/* Higher for fewer differences per flank. The 2 that are added keep a short chain from winning by
 * luck. The low bits break ties, so that one of several identical copies wins. */
SEINE_KERNEL_CODE uint32_t score_chain(const uint32_t *counts, uint32_t name) {
    uint32_t n_changes =
        counts[SEINE_DIFFERENCES] + counts[SEINE_LOST_CORES] / 2 + counts[SEINE_GAP_LOST_CORES] + 2;
    uint32_t divergence =
        seine_lesser(n_changes * 4096 / (counts[SEINE_FLANKS] + 2), UINT16_MAX - 1);
    return (UINT16_MAX - divergence) << 16 | seine_mix32(name) >> 16;
}

SEINE_KERNEL_CODE bool has_checkpoints(const seine_chain *chain) {
    return chain->begins[0] < chain->ends[0] && chain->begins[1] < chain->ends[1];
}

/* The list has room, as the chains that one genome starts share no checkpoint of it. */
SEINE_KERNEL_CODE void list_chain(const seine_chain_pair *pair, const seine_chain *chain,
                                  seine_chain_sums *total) {
    SEINE_EACH(lane, SEINE_WARP) {
        if (!lane) pair->chains[seine_atomic_add(&total->n_chains, 1)] = *chain;
        for (unsigned genome = 0; genome < 2; genome++) {
            uint32_t *best = pair->best_scores[genome];
            SEINE_KEEP_ROLLED
            for (uint32_t at = chain->begins[genome] + lane; at < chain->ends[genome];
                 at += SEINE_WARP) {
#ifdef __CUDACC__
                atomicMax(best + at, chain->score);
#else
                best[at] = best[at] > chain->score ? best[at] : chain->score;
#endif
            }
        }
    }
}

/* The share of its checkpoints in that genome that the chain has won, in units of SEINE_WHOLE. */
SEINE_KERNEL_CODE uint32_t share_won(const seine_chain_pair *pair, const seine_chain *chain,
                                     unsigned genome) {
    const uint32_t *best = pair->best_scores[genome];
    uint32_t begin = chain->begins[genome], end = chain->ends[genome], n_won = 0;
    for (uint32_t first = begin; first < end; first += SEINE_WARP) {
        SEINE_PER_THREAD(bool, won, SEINE_WARP);
        SEINE_EACH(lane, SEINE_WARP) {
            SEINE_OWN(won, lane) = first + lane < end && best[first + lane] == chain->score;
        }
        n_won += seine_popcount32(seine_warp_ballot(won));
    }
    return n_won * SEINE_WHOLE / (end - begin);
}

/* Runs after both genomes are mapped. A chain that is the best over half its length counts whole,
 * as an aligner's filter keeps whole alignments. */
SEINE_KERNEL_CODE void count_listed_chain(const seine_chain_pair *pair, uint32_t number,
                                          seine_chain_sums *total) {
    seine_chain chain = pair->chains[number];
    uint32_t share = seine_lesser(share_won(pair, &chain, 0), share_won(pair, &chain, 1));
    SEINE_EACH(lane, SEINE_WARP) {
        if (!lane) add_counts(total, &chain, seine_lesser(2 * share, SEINE_WHOLE));
    }
}

#endif
