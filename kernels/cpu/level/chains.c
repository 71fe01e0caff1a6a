/* Preparing and chaining genomes, one segment after another. */
#include "kernels/cpu/level/level.h"

#if VECTOR_BYTES == 64
#include "kernels/cpu/level/extend_avx512.h"
#define EXTEND_CHAIN extend_chain_avx512
#endif
#include "kernels/chains/chain.h"

void LEVEL(prepare_loci)(const seine_preparation *job) {
    uint32_t n_loci = job->genome.n_loci, *slots = seine_slots(job->genome);
    memset(slots, 0xFF, seine_n_slots(n_loci) * sizeof *slots);
    for (uint32_t i = 0; i < n_loci; i++)
        job->genome.loci[i] = seine_locus_of(job->markers[i]);
    /* Backwards, so that each slot ends with its least entry. */
    for (uint32_t end = n_loci, hashes[SEINE_WARP]; end;) {
        uint32_t count = seine_lesser(end, SEINE_WARP);
        const seine_locus *loci = job->genome.loci + (end -= count);
        for (size_t i = 0; i < count; i++)
            hashes[i] = seine_seed_hash(loci[i], n_loci);
        for (uint32_t i = count; i--;)
            slots[seine_seed_slot(hashes[i], n_loci)] =
                seine_seed_entry(hashes[i], end + i, n_loci);
    }
}

__attribute__((flatten)) void LEVEL(chain_pair)(const seine_chain_pair *pair,
                                                seine_chain_sums *sums) {
    chain_window window = {0};
    for (uint32_t segment = 0; segment < count_segments(pair->genomes[0].n_loci); segment++)
        map_first_genome(pair, pair->genomes, segment, &window, sums);
    for (uint32_t segment = 0; segment < count_segments(pair->genomes[1].n_loci); segment++)
        map_second_genome(pair, pair->genomes, segment, &window, sums);
    for (uint32_t i = 0; i < sums->n_chains; i++)
        count_listed_chain(pair, i, sums);
}
