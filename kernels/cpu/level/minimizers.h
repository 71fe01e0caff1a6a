/* Cutting a stretch into runs of k-mers with one minimizer. */
#ifndef SEINE_CPU_MINIMIZERS_H
#define SEINE_CPU_MINIMIZERS_H

#include "kernels/cpu/level/ends.h"

typedef struct {
    _Alignas(64) uint32_t major[PADDED];
    uint32_t minor[PADDED];
} stretch_keys;

SEINE_INLINE void make_keys(const uint32_t *restrict heads, const uint32_t *restrict tails,
                            unsigned n, stretch_keys *restrict keys) {
    for (unsigned i = 0; i < n; i++) {
        keys->major[i] = seine_major_key((seine_ends){heads[i], tails[i]});
        keys->minor[i] = seine_minor_key((seine_ends){heads[i], tails[i]});
    }
}

SEINE_INLINE void make_seeds(const uint32_t *restrict heads, const uint32_t *restrict tails,
                             unsigned n, uint32_t *restrict seeds) {
    for (unsigned i = 0; i < n; i++)
        seeds[i] = seine_smer_seed((seine_ends){heads[i], tails[i]});
}

/* Makes the s-mers' seeds too, unless that is null. */
SEINE_INLINE void hash_stretch(const seine_shape *shape, const seine_kmers *kmers, uint64_t first,
                               unsigned n, stretch_keys *keys, uint32_t *seeds) {
    stretch_ends ends;
    if (shares_ends(shape, (unsigned)seine_min(shape->m, shape->s))) {
        hash_16mers(kmers, first, n + 64, &ends);
        make_keys(ends.heads, ends.tails + shape->m - 16, n + 32, keys);
        if (seeds) make_seeds(ends.heads, ends.tails + shape->s - 16, n + 32, seeds);
        return;
    }
    uint64_t windows[HASHED];
    read_windows(kmers, shape->symbol_bits, first, n + 32, windows);
    hash_windows(shape, shape->m, windows, n + 32, &ends);
    make_keys(ends.heads, ends.tails, n + 32, keys);
    if (!seeds) return;
    hash_windows(shape, shape->s, windows, n + 32, &ends);
    make_seeds(ends.heads, ends.tails, n + 32, seeds);
}

SEINE_INLINE uint32_t lesser(uint32_t a, uint32_t b) { return a < b ? a : b; }

/* The least of four keys, at offsets 0, a, b and c. */
SEINE_INLINE void widen(const uint32_t *restrict from, size_t a, size_t b, size_t c, size_t n,
                        uint32_t *restrict to) {
    for (size_t i = 0; i < n; i++)
        to[i] = lesser(lesser(from[i], from[i + a]), lesser(from[i + b], from[i + c]));
}

/* Sliding minima by growing the window up to fourfold a pass. Returns keys[0] or keys[1]. */
static inline const stretch_keys *slide(stretch_keys keys[2], unsigned window, unsigned n) {
    unsigned current = 0;
    for (size_t width = 1; width < window; width *= 4, current ^= 1) {
        size_t most = window - width;
        size_t a = seine_min(width, most), b = seine_min(2 * width, most);
        size_t c = seine_min(3 * width, most);
        widen(keys[current].major, a, b, c, n + 32, keys[current ^ 1].major);
        widen(keys[current].minor, a, b, c, n + 32, keys[current ^ 1].minor);
    }
    return &keys[current];
}

/* The positions of a plane word whose minimizer differs from the next one's. */
SEINE_INLINE uint64_t changes_after(const stretch_keys *least, unsigned word) {
    uint64_t changes = 0;
    for (unsigned at = 0; at < 64; at += VECTOR_LANES) {
        const uint32_t *major = least->major + 64 * word + at,
                       *minor = least->minor + 64 * word + at;
        lane_vector differ = (load_lanes(major) ^ load_lanes(major + 1)) |
                             (load_lanes(minor) ^ load_lanes(minor + 1));
        changes |= lane_signs((lane_vector)(differ != 0)) << at;
    }
    return changes;
}

typedef struct {
    stretch_keys keys[2];
    const stretch_keys *least;
    /* Planes of each run's first k-mer, and of the positions past which no run goes on. */
    uint64_t heads[STRETCH_WORDS], lasts[STRETCH_WORDS + 1];
    unsigned n_words; /* 0 for a stretch with no k-mer */
} stretch_cuts;

SEINE_INLINE void cut_stretch(const seine_shape *shape, const seine_kmers *kmers, uint64_t stretch,
                              uint32_t *seeds, stretch_cuts *cuts) {
    const uint64_t *starts = kmers->starts + stretch * STRETCH_WORDS;
    unsigned n_words = stretch_words(kmers, stretch);
    cuts->n_words = any_bit(starts, n_words) ? n_words : 0;
    if (!cuts->n_words) return;
    for (unsigned i = 0; i < 2; i++) {
        memset(cuts->keys[i].major + 64 * n_words + 32, 0, 32 * sizeof(uint32_t));
        memset(cuts->keys[i].minor + 64 * n_words + 32, 0, 32 * sizeof(uint32_t));
    }
    hash_stretch(shape, kmers, stretch * SEINE_STRETCH, 64 * n_words, cuts->keys, seeds);
    cuts->least = slide(cuts->keys, shape->k - shape->m + 1, 64 * n_words);
    uint64_t *lasts = cuts->lasts;
    for (unsigned word = 0; word < n_words; word++) {
        uint64_t next = word + 1 < n_words ? starts[word + 1] : 0;
        lasts[word] =
            changes_after(cuts->least, word) | ~(starts[word] & (starts[word] >> 1 | next << 63));
        cuts->heads[word] = starts[word] & (lasts[word] << 1 | (word ? lasts[word - 1] >> 63 : 1));
    }
    lasts[n_words] = 1;
}

SEINE_INLINE uint64_t block_at(const stretch_cuts *cuts, unsigned position, uint64_t n_blocks) {
    return seine_main_block(cuts->least->major[position], cuts->least->minor[position], n_blocks);
}

/* The k-mers of a run from `position` on, up to `longest`. `more` says whether it has others. */
SEINE_INLINE unsigned length_at(const stretch_cuts *cuts, unsigned position, unsigned longest,
                                bool *more) {
    uint64_t ahead;
    memcpy(&ahead, (const char *)cuts->lasts + position / 8, sizeof ahead);
    ahead >>= position % 8;
    *more = !(ahead & seine_low_bits(longest));
    return *more ? longest : lowest_bit(ahead) + 1;
}

#endif
