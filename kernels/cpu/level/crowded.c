/* A build's passes over the k-mers of crowded blocks, which need only a bit for each block. */
#include "kernels/cpu/level/minimizers.h"

void LEVEL(mark_crowded)(const uint64_t *blocks, uint64_t n_blocks, uint32_t crowded_above,
                         uint64_t *map) {
    for (uint64_t first = 0; first < n_blocks; first += 64) {
        uint64_t bits = 0;
        for (uint64_t i = first; i < seine_min(first + 64, n_blocks); i++)
            bits |= (uint64_t)(seine_block_fill(blocks + i * SEINE_BLOCK_WORDS) > crowded_above)
                    << i % 64;
        map[first / 64] = bits;
    }
}

static void find_in_stretch(const stretch_cuts *cuts, uint64_t n_blocks, const uint64_t *map,
                            uint64_t *crowded) {
    uint64_t blocks[SEINE_STRETCH], *block = blocks;
    for (unsigned word = 0; word < cuts->n_words; word++) {
        for (uint64_t heads = cuts->heads[word]; heads; heads &= heads - 1) {
            *block = block_at(cuts, 64 * word + seine_lowest_bit(heads), n_blocks);
            __builtin_prefetch(map + *block++ / 64);
        }
    }
    /* Adding a run's head to the positions before its last flips every bit of the run. */
    __uint128_t sum = 0;
    block = blocks;
    for (unsigned word = 0; word < cuts->n_words; word++) {
        uint64_t chosen = 0, inner = ~cuts->lasts[word];
        for (uint64_t heads = cuts->heads[word]; heads; heads &= heads - 1, block++)
            chosen |= (map[*block / 64] >> *block % 64 & 1) << seine_lowest_bit(heads);
        sum = (sum >> 64) + inner + chosen;
        crowded[word] = (uint64_t)sum ^ inner;
    }
}

void LEVEL(find_crowded)(const seine_filter *filter, const uint64_t *map, const seine_kmers *kmers,
                         uint64_t *crowded) {
    memset(crowded, 0, seine_plane_words(kmers->n_positions) * sizeof *crowded);
    for (uint64_t stretch = 0; stretch * SEINE_STRETCH < kmers->n_positions; stretch++) {
        stretch_cuts cuts;
        cut_stretch(&filter->shape, kmers, stretch, NULL, NULL, &cuts);
        find_in_stretch(&cuts, filter->main.n_blocks, map, crowded + stretch * STRETCH_WORDS);
    }
}
