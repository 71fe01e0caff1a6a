/* Insert and lookup in the main tier. A stretch is hashed with vector code and cut into runs of
 * k-mers with one minimizer, whose blocks are prefetched well before their use. */
#include "kernels/cpu/level/blocks.h"
#include "kernels/cpu/level/minimizers.h"

enum { MAX_ROUNDS = SEINE_MAX_HASHES / SEINE_BLOCK_WORDS };

typedef struct {
    uint64_t *block;
    uint32_t position, length;
} run;

typedef struct {
    _Alignas(64) uint32_t seeds[MAX_ROUNDS][PADDED];
    run runs[SEINE_STRETCH + PREFETCH_RUNS];
    unsigned n_runs;
} stretch_runs;

/* Lists the runs of a stretch. None is longer than the window. */
static void find_runs(const seine_filter *filter, const seine_kmers *kmers, uint64_t stretch,
                      stretch_runs *out) {
    stretch_cuts cuts;
    cut_stretch(&filter->shape, kmers, stretch, out->seeds[0], &cuts);
    out->n_runs = 0;
    if (!cuts.n_words) return;
    for (unsigned round = 1; round < filter->shape.hashes / SEINE_BLOCK_WORDS; round++)
        for (unsigned i = 0; i < 64 * cuts.n_words + 32; i++)
            out->seeds[round][i] = seine_next_seed(out->seeds[round - 1][i]);
    unsigned window = filter->shape.k - filter->shape.m + 1;
    seine_tier tier = filter->main;
    run *next = out->runs;
    for (unsigned word = 0; word < cuts.n_words; word++) {
        for (uint64_t heads = cuts.heads[word]; heads; heads &= heads - 1) {
            unsigned position = 64 * word + lowest_bit(heads);
            uint64_t block = block_at(&cuts, position, tier.n_blocks);
            for (bool more = true; more; position += window)
                *next++ = (run){.block = seine_tier_block(&tier, block),
                                .position = position,
                                .length = length_at(&cuts, position, window, &more)};
        }
    }
    out->n_runs = (unsigned)(next - out->runs);
    for (unsigned i = 0; i < PREFETCH_RUNS; i++) {
        next[i].block = tier.words;
        __builtin_prefetch(out->runs[i].block);
    }
}

void LEVEL(insert)(const seine_filter *filter, const seine_kmers *kmers) {
    stretch_runs found;
    unsigned extra = filter->shape.k - filter->shape.s;
    for (uint64_t stretch = 0; stretch * SEINE_STRETCH < kmers->n_positions; stretch++) {
        find_runs(filter, kmers, stretch, &found);
        for (const run *one = found.runs; one < found.runs + found.n_runs; one++) {
            __builtin_prefetch(one[PREFETCH_RUNS].block);
            uint64_t bits[SEINE_BLOCK_WORDS] = {0};
            for (unsigned round = 0; round < filter->shape.hashes / SEINE_BLOCK_WORDS; round++)
                add_bits(found.seeds[round] + one->position, one->length + extra, bits);
            or_into_block(one->block, bits);
        }
    }
}

void LEVEL(lookup_main)(const seine_filter *filter, const seine_kmers *kmers,
                        uint64_t first_stretch, uint64_t end_stretch, uint64_t *hits,
                        uint64_t *doubtful) {
    stretch_runs found;
    memset(found.seeds, 0, sizeof found.seeds[0] * filter->shape.hashes / SEINE_BLOCK_WORDS);
    seine_shape shape = filter->shape;
    unsigned smers = shape.k - shape.s + 1;
    for (uint64_t stretch = first_stretch; stretch < end_stretch; stretch++) {
        /* Bits that spill into the next word are kept apart: overlapping stores would stall. */
        uint64_t planes[2][STRETCH_WORDS] = {{0}}, spills[2][STRETCH_WORDS + 1] = {{0}};
        find_runs(filter, kmers, stretch, &found);
        for (const run *one = found.runs; one < found.runs + found.n_runs; one++) {
            __builtin_prefetch(one[PREFETCH_RUNS].block);
            /* With wide vectors, testing as many as the longest run has beats a missed branch. */
            unsigned n = (VECTOR_BYTES > 16 ? shape.k - shape.m + 1 : one->length) + smers - 1;
            uint64_t present = UINT64_MAX;
            for (unsigned round = 0; round < shape.hashes / SEINE_BLOCK_WORDS; round++)
                present &= test_seeds(one->block, found.seeds[round] + one->position, n);
            uint64_t passed = seine_all_of_next(present, smers) & seine_low_bits(one->length);
            bool crowded = seine_block_fill(one->block) > filter->crowded_above;
            planes[crowded][one->position / 64] |= passed << one->position % 64;
            spills[crowded][one->position / 64 + 1] |= passed >> 1 >> (63 - one->position % 64);
        }
        for (unsigned word = 0; word < stretch_words(kmers, stretch); word++) {
            hits[stretch * STRETCH_WORDS + word] = planes[0][word] | spills[0][word];
            doubtful[stretch * STRETCH_WORDS + word] = planes[1][word] | spills[1][word];
        }
    }
}
