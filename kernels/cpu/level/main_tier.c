/* Insert and lookup in the main tier. A stretch is hashed with vector code and cut into runs of
 * k-mers with one minimizer. Their blocks are prefetched while the next stretch is hashed. */
#include "kernels/cpu/level/blocks.h"
#include "kernels/cpu/level/minimizers.h"

enum { MAX_ROUNDS = SEINE_MAX_HASHES / SEINE_BLOCK_WORDS };

typedef struct {
    _Alignas(64) uint32_t seeds[MAX_ROUNDS][PADDED];
    uint64_t *blocks[SEINE_STRETCH + PREFETCH_STEP];
    uint16_t positions[MOST_LISTED];
    uint64_t lasts[STRETCH_WORDS + 1];
    unsigned n_runs;
} stretch_runs;

/* Lists the runs of a stretch, of which none is longer than the window. Meanwhile it prefetches
 * the blocks of the stretch before. */
static void find_runs(const seine_filter *filter, const seine_kmers *kmers, uint64_t stretch,
                      bool is_past_end, const stretch_runs *before, stretch_runs *restrict out) {
    prefetch_queue queue = {.next = before->blocks, .end = before->blocks + before->n_runs};
    stretch_cuts cuts;
    cuts.n_words = 0;
    if (!is_past_end) cut_stretch(&filter->shape, kmers, stretch, out->seeds[0], &queue, &cuts);
    while (queue.next < queue.end)
        prefetch_some(&queue);
    out->n_runs = list_heads(&cuts, filter->shape.k - filter->shape.m + 1, out->positions);
    if (!out->n_runs) return;
    memcpy(out->lasts, cuts.lasts, sizeof out->lasts);
    for (unsigned round = 0; round < filter->shape.hashes / SEINE_BLOCK_WORDS; round++) {
        uint32_t *seeds = out->seeds[round], n_seeds = 64 * cuts.n_words + 32;
        for (size_t i = 0; round && i < n_seeds; i++)
            seeds[i] = seine_next_seed(out->seeds[round - 1][i]);
        memset(seeds + n_seeds, 0, 32 * sizeof *seeds);
    }
    seine_tier tier = filter->main;
    for (size_t i = 0; i < out->n_runs; i++)
        out->blocks[i] = seine_tier_block(&tier, block_at(&cuts, out->positions[i], tier.n_blocks));
    for (unsigned i = 0; i < PREFETCH_STEP; i++)
        out->blocks[out->n_runs + i] = tier.words;
}

static void insert_runs(const seine_shape *shape, const stretch_runs *runs) {
    for (size_t i = 0; i < runs->n_runs; i++) {
        unsigned position = runs->positions[i];
        unsigned n_smers = length_at(runs->lasts, position) + shape->k - shape->s;
        uint64_t bits[SEINE_BLOCK_WORDS] = {0};
        for (unsigned round = 0; round < shape->hashes / SEINE_BLOCK_WORDS; round++)
            add_bits(runs->seeds[round] + position, n_smers, bits);
        or_into_block(runs->blocks[i], bits);
    }
}

void LEVEL(insert)(const seine_filter *filter, const seine_kmers *kmers) {
    stretch_runs found[2];
    uint64_t end = seine_div_up(kmers->n_positions, SEINE_STRETCH);
    found[0].n_runs = found[1].n_runs = 0;
    for (uint64_t stretch = 0; stretch <= end; stretch++) {
        const stretch_runs *before = found + (stretch + 1) % 2;
        find_runs(filter, kmers, stretch, stretch == end, before, found + stretch % 2);
        insert_runs(&filter->shape, before);
    }
}

/* Of a stretch: the k-mers that pass in blocks that are not crowded, and in those that are. */
typedef struct {
    /* Bits that spill into the next word are kept apart: overlapping stores would stall. */
    uint64_t planes[2][STRETCH_WORDS], spills[2][STRETCH_WORDS + 1];
} stretch_passes;

SEINE_INLINE void test_runs(const seine_filter *filter, const stretch_runs *runs, unsigned n_rounds,
                            unsigned most_smers, unsigned smers_per_kmer, stretch_passes *out) {
    for (size_t i = 0; i < runs->n_runs; i++) {
        const uint64_t *block = runs->blocks[i];
        unsigned position = runs->positions[i];
        /* With wide vectors, testing as many as the longest run has beats a missed branch. */
        unsigned n =
            VECTOR_BYTES > 16 ? most_smers : length_at(runs->lasts, position) + smers_per_kmer - 1;
        uint64_t present = UINT64_MAX;
        for (unsigned round = 0; round < n_rounds; round++)
            present &= test_seeds(block, runs->seeds[round] + position, n);
        uint64_t passed = seine_all_of_next(present, smers_per_kmer);
        if (!passed) continue;
        uint64_t lasts = lasts_from(runs->lasts, position);
        passed &= lasts ^ (lasts - 1);
        bool crowded = seine_block_fill(block) > filter->crowded_above;
        out->planes[crowded][position / 64] |= passed << position % 64;
        out->spills[crowded][position / 64 + 1] |= passed >> 1 >> (63 - position % 64);
    }
}

/* The loop is compiled apart for the default k - s and H, with a short window and with a long. */
static void look_up_runs(const seine_filter *filter, const stretch_runs *runs,
                         stretch_passes *out) {
    const seine_shape *shape = &filter->shape;
    unsigned n_rounds = shape->hashes / SEINE_BLOCK_WORDS, smers_per_kmer = shape->k - shape->s + 1,
             most_smers = shape->k - shape->m + smers_per_kmer;
    if (n_rounds > 1 || smers_per_kmer != 4 || most_smers > 24)
        test_runs(filter, runs, n_rounds, most_smers, smers_per_kmer, out);
    else if (most_smers > 16)
        test_runs(filter, runs, 1, 24, 4, out);
    else
        test_runs(filter, runs, 1, 16, 4, out);
}

void LEVEL(lookup_main)(const seine_filter *filter, const seine_kmers *kmers,
                        uint64_t first_stretch, uint64_t end_stretch, uint64_t *hits,
                        uint64_t *doubtful) {
    stretch_runs found[2];
    found[0].n_runs = found[1].n_runs = 0;
    for (uint64_t next = first_stretch; next <= end_stretch; next++) {
        const stretch_runs *before = found + (next + 1) % 2;
        find_runs(filter, kmers, next, next == end_stretch, before, found + next % 2);
        if (next == first_stretch) continue;
        stretch_passes passes = {0};
        look_up_runs(filter, before, &passes);
        for (uint64_t word = 0, stretch = next - 1; word < stretch_words(kmers, stretch); word++) {
            hits[stretch * STRETCH_WORDS + word] = passes.planes[0][word] | passes.spills[0][word];
            doubtful[stretch * STRETCH_WORDS + word] =
                passes.planes[1][word] | passes.spills[1][word];
        }
    }
}
