/* Serving the runs and hashes that ranks sent to this shard. */
#include "kernels/cpu/level/blocks.h"
#include "kernels/cpu/level/ends.h"

/* A run has under 43 s-mers, and they are tested in whole vectors. */
enum { MOST_SEEDS = 48 };
/* About as many blocks as a core can have on their way. */
enum { GROUP_RUNS = 16 };

/* With null `answers`, inserts. */
static void serve_any(const seine_filter *filter, const seine_run *runs, uint64_t n_runs,
                      seine_answer *answers) {
    _Alignas(64) uint32_t seeds[MOST_SEEDS] = {0};
    for (uint64_t at = 0; at < n_runs; at++) {
        prefetch_block(
            seine_run_block(&filter->main, runs[seine_min(at + PREFETCH_RUNS, n_runs - 1)]));
        seine_run rest = runs[at];
        uint64_t *block = seine_run_block(&filter->main, rest), present = UINT64_MAX,
                 bits[SEINE_BLOCK_WORDS] = {0};
        unsigned n = seine_run_smers(&filter->shape, rest);
        for (unsigned round = 0; round < filter->shape.hashes / SEINE_BLOCK_WORDS; round++) {
            for (unsigned i = 0; i < n; i++)
                seeds[i] =
                    round ? seine_next_seed(seeds[i]) : seine_run_take_seed(&filter->shape, &rest);
            if (answers)
                present &= test_seeds(block, seeds, n);
            else
                add_bits(seeds, n, bits);
        }
        if (answers)
            answers[at] = seine_answer_of(filter, runs[at], block, present);
        else
            or_into_block(block, bits);
    }
}

/* With the default k, s and H, a run has at most 16 s-mers, whose ends are whole 16-mers. */
enum { USUAL_K = 31, USUAL_S = 28 };

static bool is_usual(const seine_shape *shape) {
    return shares_ends(shape, shape->s) && shape->k == USUAL_K && shape->s == USUAL_S &&
           shape->hashes == SEINE_BLOCK_WORDS;
}

/* Of each run, the 32 bases from which its heads are read, and those of its tails. */
typedef struct {
    uint32_t low[GROUP_RUNS], high[GROUP_RUNS], left[GROUP_RUNS], right[GROUP_RUNS];
} group_ends;

/* Vector code across the runs. */
SEINE_INLINE void read_ends(const seine_run *restrict runs, unsigned n, group_ends *restrict ends) {
    enum { SHIFT = 2 * (USUAL_S - 16) };
    for (unsigned i = 0; i < n; i++) {
        uint64_t tails = runs[i].low >> SHIFT | runs[i].high << (64 - SHIFT);
        ends->low[i] = (uint32_t)runs[i].low;
        ends->high[i] = (uint32_t)(runs[i].low >> 32) << 1;
        ends->left[i] = (uint32_t)tails;
        ends->right[i] = (uint32_t)(tails >> 32);
    }
    for (unsigned i = 0; i < n; i++) {
        ends->left[i] = seine_reverse16(ends->left[i]);
        ends->right[i] = seine_reverse16(ends->right[i]) >> 1;
    }
}

SEINE_INLINE void seed_run(const group_ends *restrict ends, unsigned run,
                           uint32_t *restrict seeds) {
    uint32_t heads[16], tails[16];
#pragma GCC unroll 1
    for (unsigned i = 0; i < 16; i++) {
        heads[i] = seine_mix32(ends->low[run] >> BASE_SHIFTS[i] | ends->high[run]
                                                                      << (31 - BASE_SHIFTS[i]));
        tails[i] = seine_mix32(ends->left[run] << BASE_SHIFTS[i] |
                               ends->right[run] >> (31 - BASE_SHIFTS[i]));
    }
    make_seeds(heads, tails, 16, seeds);
}

SEINE_INLINE void serve_usual(seine_filter filter, const seine_run *runs, uint64_t n_runs,
                              bool inserts, seine_answer *answers) {
    filter.shape.k = USUAL_K;
    filter.shape.s = USUAL_S;
    for (uint64_t first = 0; first < n_runs; first += GROUP_RUNS) {
        unsigned n = (unsigned)seine_min(n_runs - first, GROUP_RUNS);
        _Alignas(64) uint32_t seeds[GROUP_RUNS][16];
        group_ends ends;
        read_ends(runs + first, n, &ends);
        for (uint64_t at = first + PREFETCH_RUNS; at < seine_min(first + PREFETCH_RUNS + n, n_runs);
             at++)
            prefetch_block(seine_run_block(&filter.main, runs[at]));
        for (unsigned i = 0; i < n; i++)
            seed_run(&ends, i, seeds[i]);
        for (uint64_t at = first; at < first + n; at++) {
            uint64_t *block = seine_run_block(&filter.main, runs[at]),
                     bits[SEINE_BLOCK_WORDS] = {0};
            unsigned n_smers = seine_run_smers(&filter.shape, runs[at]);
            if (inserts) {
                add_bits(seeds[at - first], n_smers, bits);
                or_into_block(block, bits);
            } else {
                uint64_t present =
                    test_seeds(block, seeds[at - first], VECTOR_BYTES > 16 ? 16 : n_smers);
                answers[at] = seine_all_of_next(present, USUAL_K - USUAL_S + 1)
                                  ? seine_answer_of(&filter, runs[at], block, present)
                                  : 0;
            }
        }
    }
}

void LEVEL(insert_runs)(const seine_filter *filter, const seine_run *runs, uint64_t n_runs) {
    if (is_usual(&filter->shape))
        serve_usual(*filter, runs, n_runs, true, NULL);
    else
        serve_any(filter, runs, n_runs, NULL);
}

void LEVEL(lookup_runs)(const seine_filter *filter, const seine_run *runs, uint64_t n_runs,
                        seine_answer *answers) {
    if (is_usual(&filter->shape))
        serve_usual(*filter, runs, n_runs, false, answers);
    else
        serve_any(filter, runs, n_runs, answers);
}

void LEVEL(serve_hashes)(const seine_filter *filter, const uint64_t *hashes, uint64_t n_hashes,
                         seine_answer *answers) {
    seine_tier tier = filter->overflow;
    for (uint64_t i = 0; i < n_hashes; i++) {
        if (i + PREFETCH_RUNS < n_hashes)
            prefetch_block(
                seine_tier_block(&tier, seine_reduce(hashes[i + PREFETCH_RUNS], tier.n_blocks)));
        uint64_t *block = seine_tier_block(&tier, seine_reduce(hashes[i], tier.n_blocks));
        if (answers)
            answers[i] = test_overflow(block, hashes[i]);
        else
            add_to_overflow(block, hashes[i]);
    }
}
