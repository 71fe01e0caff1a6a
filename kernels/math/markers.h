/* Markers: a sample of a genome's 31-mers, with their places. Part of the index format.
 *
 * Only the 7 bases at its centre, its core, decide whether a 31-mer is sampled. So a relative keeps
 * most markers even where it differs, and their other 24 bases show by how much. */
#ifndef SEINE_MATH_MARKERS_H
#define SEINE_MATH_MARKERS_H

#include "kernels/math/symbols.h"

enum { SEINE_MARKER_BASES = 31, SEINE_CORE_BASES = 7, SEINE_FLANK_BASES = 12 };

/* Level 0 samples 1 position in 128. Each further level doubles that, and has all of the last. */
enum { SEINE_MARKER_SPACING = 128, SEINE_DENSEST_LEVEL = 3 };

typedef struct {
    /* Bits 0 to 61 are the 31-mer, read on the strand where its middle base is A or C. Bit 62 is
     * set if that is the reverse strand. */
    uint32_t low, high;
    uint32_t position; /* of its first base on the forward strand, modulo 2^32 */
} seine_marker;

SEINE_INLINE uint64_t seine_marker_kmer(seine_marker marker) {
    return (uint64_t)(marker.high & 0x3FFFFFFFU) << 32 | marker.low;
}

SEINE_INLINE bool seine_marker_is_reverse(seine_marker marker) { return marker.high >> 30 & 1; }

/* The sparsest level that gives 1,024 markers. It never rises as a genome grows. */
SEINE_INLINE unsigned seine_marker_level(uint64_t n_bases) {
    unsigned level = 0;
    while (level < SEINE_DENSEST_LEVEL && n_bases < (1024U * SEINE_MARKER_SPACING >> level))
        level++;
    return level;
}

/* A core's rank is (557 * core + 13796) mod 2^14, here in the high bits of 16. Of 60,000 such maps,
 * this one's density varied least with composition: within 5% from 25 to 75% GC. */
enum { SEINE_CORE_FACTOR = 557 << 2, SEINE_CORE_OFFSET = 13796 << 2 };

/* Ignores the bits above the core. */
SEINE_INLINE uint16_t seine_core_rank(uint32_t core) {
    return (uint16_t)(core * SEINE_CORE_FACTOR + SEINE_CORE_OFFSET);
}

SEINE_INLINE uint16_t seine_rank_limit(unsigned level) {
    return (uint16_t)(65536 / SEINE_MARKER_SPACING << level);
}

/* Whether a marker of some denser level is one of this level too. */
SEINE_INLINE bool seine_marker_in_level(seine_marker marker, unsigned level) {
    uint32_t core = (uint32_t)(seine_marker_kmer(marker) >> 2 * SEINE_FLANK_BASES);
    return seine_core_rank(core) < seine_rank_limit(level);
}

/* The even bit of each base that differs. */
SEINE_INLINE uint64_t seine_differing_bases(uint64_t a, uint64_t b) {
    return ((a ^ b) | (a ^ b) >> 1) & 0x5555555555555555ULL;
}

/* A tandem repeat: for some period up to 8, at most 6 bases differ from the one a period on. */
SEINE_INLINE bool seine_is_simple_repeat(uint64_t kmer) {
    bool simple = false;
    for (unsigned period = 1; period <= 8; period++)
        simple |= seine_popcount(seine_differing_bases(kmer, kmer >> 2 * period) &
                                 seine_low_bits(2 * (SEINE_MARKER_BASES - period))) <= 6;
    return simple;
}

/* The record of the 31-mer in `window`. It is a marker if it is in the level, has no gap, and is
 * no simple repeat. */
SEINE_INLINE seine_marker seine_marker_of(uint64_t window, uint32_t position) {
    uint64_t kmer = window & seine_low_bits(2 * SEINE_MARKER_BASES);
    uint64_t stored = kmer >> 31 & 1 ? seine_reverse_complement(kmer, 62) | 1ULL << 62 : kmer;
    seine_marker marker;
    marker.low = (uint32_t)stored;
    marker.high = (uint32_t)(stored >> 32);
    marker.position = position;
    return marker;
}

#endif
