/* In a DNA read of under 2k bases, one wrong base near the middle spoils every k-mer. So a read
 * that has not matched is tried again with each such base changed: these are its variants. */
#ifndef SEINE_MATH_SECOND_LOOK_H
#define SEINE_MATH_SECOND_LOOK_H

#include "kernels/math/verdicts.h"

enum { SEINE_MOST_VARIANTS = 96 };

/* The bases from a read's first k-mer on. It has no room for two runs of k-mers. */
typedef struct {
    uint64_t low, high;
    uint32_t n_kmers;
} seine_short_read;

/* The record at positions [begin, end), at most 2k of them with its gap. */
SEINE_INLINE seine_short_read seine_short_read_at(const seine_kmers *kmers, uint32_t begin,
                                                  uint32_t end) {
    uint32_t word = begin / 64, shift = begin % 64;
    uint64_t starts = kmers->starts[word] >> shift;
    if ((end - 1) / 64 > word) starts |= kmers->starts[word + 1] << (64 - shift);
    starts &= seine_low_bits(end - begin);
    uint64_t first = begin + (starts ? seine_popcount(~starts & (starts - 1)) : 0);
    seine_short_read read;
    read.low = seine_window(kmers, first, SEINE_DNA_BITS);
    read.high = seine_window(kmers, first + 32, SEINE_DNA_BITS);
    read.n_kmers = seine_popcount(starts);
    return read;
}

SEINE_INLINE uint32_t seine_count_variants(const seine_weighing *rule, seine_short_read read) {
    if (!read.n_kmers || read.n_kmers < rule->second_look_kmers) return 0;
    return 3 * (rule->shape.k + 1 - read.n_kmers);
}

SEINE_INLINE seine_short_read seine_variant_of(seine_short_read read, uint32_t variant) {
    read.low ^= (uint64_t)(1 + variant % 3) << 2 * (read.n_kmers - 1 + variant / 3);
    return read;
}

SEINE_INLINE uint64_t seine_short_window(seine_short_read read, uint32_t position) {
    return read.low >> 2 * position | read.high << 1 << (63 - 2 * position);
}

/* Whether a read would match if all its k-mers hit. */
SEINE_INLINE bool seine_weighs_enough(const seine_weighing *rule, seine_short_read read) {
    uint64_t needed = seine_weight_needed(rule, read.n_kmers), weight = 0;
    for (uint32_t i = 0; i < read.n_kmers && weight < needed; i++)
        weight += seine_hit_weight(rule, seine_short_window(read, i));
    return weight >= needed;
}

SEINE_INLINE bool seine_block_has_kmer(const seine_shape *shape, const uint64_t *block,
                                       uint64_t window) {
    for (unsigned i = 0; i + shape->s <= shape->k; i++) {
        uint32_t seed =
            seine_smer_seed(seine_ends_of(window >> 2 * i, 2 * shape->s, shape->canonical != 0));
        for (unsigned round = 0; round < shape->hashes / SEINE_BLOCK_WORDS; round++) {
            if (!seine_block_has(block, seed)) return false;
            seed = seine_next_seed(seed);
        }
    }
    return true;
}

/* One DNA k-mer, in both tiers of a whole filter. */
SEINE_INLINE bool seine_filter_has(const seine_filter *filter, uint64_t window) {
    const seine_shape *shape = &filter->shape;
    uint32_t major = UINT32_MAX, minor = UINT32_MAX;
    for (unsigned i = 0; i + shape->m <= shape->k; i++) {
        seine_ends mmer = seine_ends_of(window >> 2 * i, 2 * shape->m, shape->canonical != 0);
        major = (uint32_t)seine_min(major, seine_major_key(mmer));
        minor = (uint32_t)seine_min(minor, seine_minor_key(mmer));
    }
    const uint64_t *block =
        seine_tier_block(&filter->main, seine_main_block(major, minor, filter->main.n_blocks));
    if (!seine_block_has_kmer(shape, block, window)) return false;
    if (seine_block_fill(block) <= filter->crowded_above) return true;
    uint64_t hash = seine_overflow_hash(shape, window);
    return seine_overflow_has(
        seine_tier_block(&filter->overflow, seine_reduce(hash, filter->overflow.n_blocks)), hash);
}

SEINE_INLINE bool seine_variant_matches(const seine_weighing *rule, const seine_filter *filter,
                                        seine_short_read variant) {
    for (uint32_t i = 0; i < variant.n_kmers; i++)
        if (!seine_filter_has(filter, seine_short_window(variant, i))) return false;
    return seine_weighs_enough(rule, variant);
}

#endif
