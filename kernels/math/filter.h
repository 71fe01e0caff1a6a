/* Which block a k-mer touches, and which bits of it. Part of the index format. */
#ifndef SEINE_MATH_FILTER_H
#define SEINE_MATH_FILTER_H

#include "kernels/math/hashing.h"

enum {
    SEINE_BLOCK_WORDS = 4,
    SEINE_BLOCK_BYTES = 32,
    SEINE_BLOCK_BITS = 256,
    SEINE_MAX_HASHES = 16
};

/* Lengths are in symbols. A sketch sets only the first three fields. */
typedef struct {
    uint32_t symbol_bits, canonical, k;
    uint32_t s, m, hashes;
} seine_shape;

/* One rank's shard of a tier: blocks [first, first + count) of n_blocks. */
typedef struct {
    uint64_t *words;
    uint64_t n_blocks, first, count;
} seine_tier;

typedef struct {
    seine_shape shape;
    seine_tier main, overflow;
    /* A main block with more bits set than this is crowded. 256 when there is no overflow tier. */
    uint32_t crowded_above;
} seine_filter;

SEINE_INLINE bool seine_tier_owns(const seine_tier *tier, uint64_t block) {
    return block - tier->first < tier->count;
}

SEINE_INLINE uint64_t *seine_tier_block(const seine_tier *tier, uint64_t block) {
    return tier->words + (block - tier->first) * SEINE_BLOCK_WORDS;
}

/* An m-mer has two keys with the same top 16 bits. A k-mer's least major and least minor key
 * together give 48 bits of address from 32-bit comparisons. */
SEINE_INLINE uint32_t seine_major_key(seine_ends mmer) { return seine_ends_sum(mmer); }
SEINE_INLINE uint32_t seine_minor_key(seine_ends mmer) {
    return (seine_ends_sum(mmer) & 0xFFFF0000U) | seine_ends_product(mmer) >> 16;
}

/* Minima skew low, hence the remix. Only the low half of least_minor is read. */
SEINE_INLINE uint64_t seine_main_block(uint32_t least_major, uint32_t least_minor,
                                       uint64_t n_blocks) {
    return seine_reduce(seine_mix64((uint64_t)least_major << 16 | (least_minor & 0xFFFF)),
                        n_blocks);
}

/* An s-mer sets hashes / 4 rounds of bits, one bit in each word a round. Folding the product's
 * halves makes all four bytes of the seed uniform. */
SEINE_INLINE uint32_t seine_smer_seed(seine_ends smer) {
    uint64_t product = (uint64_t)smer.head * smer.tail;
    return (uint32_t)product ^ (uint32_t)(product >> 32);
}

SEINE_INLINE uint32_t seine_next_seed(uint32_t seed) { return seine_mix32(seed); }

/* The low 6 bits of byte `word`. A GPU picks the byte with its multiplier, which is otherwise idle
 * while the shifter limits the kernel. */
SEINE_INLINE unsigned seine_seed_bit(uint32_t seed, unsigned word) {
#ifdef __CUDA_ARCH__
    return __dp4a(seed & 0x3F3F3F3FU, 1U << 8 * word, 0U);
#else
    return seed >> 8 * word & 63;
#endif
}

/* 1 when a block has all four bits of a round. */
SEINE_INLINE uint32_t seine_block_has(const uint64_t *block, uint32_t seed) {
    return (uint32_t)(block[0] >> seine_seed_bit(seed, 0)) &
           (uint32_t)(block[1] >> seine_seed_bit(seed, 1)) &
           (uint32_t)(block[2] >> seine_seed_bit(seed, 2)) &
           (uint32_t)(block[3] >> seine_seed_bit(seed, 3)) & 1;
}

SEINE_INLINE unsigned seine_block_fill(const uint64_t *block) {
    return seine_popcount(block[0]) + seine_popcount(block[1]) + seine_popcount(block[2]) +
           seine_popcount(block[3]);
}

/* The overflow tier is addressed by the whole k-mer, which sets one bit in each half word. */
SEINE_INLINE uint64_t seine_overflow_hash(const seine_shape *shape, uint64_t window) {
    return seine_ends_hash64(
        seine_ends_of(window, shape->k * shape->symbol_bits, shape->canonical != 0));
}

SEINE_INLINE uint64_t seine_overflow_bits(uint64_t hash, unsigned word) {
    uint32_t fields = (uint32_t)((hash ^ hash >> 32) * 0x9E3779B97F4A7C15ULL >> (24 + 10 * word));
    return 1ULL << (fields & 31) | 1ULL << (32 + (fields >> 5 & 31));
}

SEINE_INLINE bool seine_overflow_has(const uint64_t *block, uint64_t hash) {
    uint64_t missing = 0;
    for (unsigned word = 0; word < SEINE_BLOCK_WORDS; word++)
        missing |= seine_overflow_bits(hash, word) & ~block[word];
    return missing == 0;
}

#endif
