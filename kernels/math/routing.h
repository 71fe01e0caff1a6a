/* What ranks send to the owner of a block, and what comes back. */
#ifndef SEINE_MATH_ROUTING_H
#define SEINE_MATH_ROUTING_H

#include "kernels/math/filter.h"

/* Shards end at multiples of this many blocks. */
enum { SEINE_SHARD_STEP = 2048 };

/* Step i of a tier is rank (i * scale >> 48)'s, which takes no division to find. */
typedef struct {
    uint64_t scale;
    uint32_t last_rank;
} seine_owners;

SEINE_INLINE seine_owners seine_owners_of(uint64_t n_blocks, uint32_t n_ranks) {
    seine_owners owners;
    owners.scale = seine_div_up((uint64_t)n_ranks << 48,
                                seine_max(seine_div_up(n_blocks, SEINE_SHARD_STEP), 1));
    owners.last_rank = n_ranks - 1;
    return owners;
}

SEINE_INLINE uint32_t seine_owner(seine_owners owners, uint64_t block) {
    return (uint32_t)seine_min(block / SEINE_SHARD_STEP * owners.scale >> 48, owners.last_rank);
}

/* Consecutive k-mers with one main block. From the lowest bit: their symbols, their number, and the
 * low bits of the block, which are enough within a shard of 8 TiB. */
typedef struct {
    uint64_t low, high;
} seine_run;

enum { SEINE_RUN_SYMBOL_BITS = 86, SEINE_RUN_LENGTH_SHIFT = 22, SEINE_RUN_BLOCK_SHIFT = 26 };

/* Bit i says whether k-mer i passed. The overflow tier is asked for one k-mer, by its hash. */
typedef uint16_t seine_answer;
enum { SEINE_ANSWER_CROWDED = 1 << 15 };

/* 13 for DNA at k = 31, which is the window of the minimizer of a large index. */
SEINE_INLINE unsigned seine_longest_run(const seine_shape *shape) {
    return (unsigned)seine_min(SEINE_RUN_SYMBOL_BITS / shape->symbol_bits - shape->k + 1, 15);
}

/* From 128 bits that start with its symbols. */
SEINE_INLINE seine_run seine_run_from(uint64_t low, uint64_t high, unsigned length,
                                      uint64_t block) {
    seine_run run;
    run.low = low;
    run.high = (high & seine_low_bits(SEINE_RUN_LENGTH_SHIFT)) |
               (uint64_t)length << SEINE_RUN_LENGTH_SHIFT | block << SEINE_RUN_BLOCK_SHIFT;
    return run;
}

SEINE_INLINE seine_run seine_run_of(const seine_kmers *kmers, unsigned bits, uint64_t position,
                                    unsigned length, uint64_t block) {
    unsigned per_word = bits == SEINE_DNA_BITS ? 32 : bits == SEINE_PROTEIN_BITS ? 12 : 10;
    uint64_t beyond = seine_window(kmers, position + per_word, bits) >> (64 - per_word * bits);
    return seine_run_from(seine_window(kmers, position, bits), beyond, length, block);
}

SEINE_INLINE unsigned seine_run_length(seine_run run) {
    return (unsigned)(run.high >> SEINE_RUN_LENGTH_SHIFT) & 15;
}

SEINE_INLINE uint64_t *seine_run_block(const seine_tier *shard, seine_run run) {
    uint64_t offset = ((run.high >> SEINE_RUN_BLOCK_SHIFT) - shard->first) &
                      seine_low_bits(64 - SEINE_RUN_BLOCK_SHIFT);
    return shard->words + offset * SEINE_BLOCK_WORDS;
}

SEINE_INLINE unsigned seine_run_smers(const seine_shape *shape, seine_run run) {
    return seine_run_length(run) + shape->k - shape->s;
}

/* The seed of the run's first s-mer, which it then drops. */
SEINE_INLINE uint32_t seine_run_take_seed(const seine_shape *shape, seine_run *run) {
    unsigned bits = shape->symbol_bits;
    seine_ends ends = seine_ends_of(run->low, shape->s * bits, shape->canonical != 0);
    run->low = run->low >> bits | run->high << (64 - bits);
    run->high >>= bits;
    return seine_smer_seed(ends);
}

/* `present` has a bit for each s-mer that the block has. */
SEINE_INLINE seine_answer seine_answer_of(const seine_filter *filter, seine_run run,
                                          const uint64_t *block, uint64_t present) {
    // NOLINTBEGIN(clang-analyzer-core.BitwiseShift): a length has four bits
    uint64_t passed = seine_all_of_next(present, filter->shape.k - filter->shape.s + 1) &
                      ((1U << seine_run_length(run)) - 1);
    // NOLINTEND(clang-analyzer-core.BitwiseShift)
    bool crowded = seine_block_fill(block) > filter->crowded_above;
    return (seine_answer)(passed | (uint64_t)(crowded & (passed != 0)) * SEINE_ANSWER_CROWDED);
}

#endif
