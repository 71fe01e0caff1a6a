/* Cutting a stretch into runs of k-mers with one minimizer. */
#ifndef SEINE_CPU_MINIMIZERS_H
#define SEINE_CPU_MINIMIZERS_H

#include "kernels/cpu/level/ends.h"

typedef struct {
    _Alignas(64) uint32_t major[PADDED];
    uint32_t minor[PADDED];
} stretch_keys;

/* The loops below take this many positions a step. */
enum { STEP = 32 };

SEINE_INLINE void make_keys(const uint32_t *restrict heads, const uint32_t *restrict tails,
                            size_t first, stretch_keys *restrict keys) {
    for (size_t i = first; i < first + STEP; i++) {
        keys->major[i] = seine_major_key((seine_ends){heads[i], tails[i]});
        keys->minor[i] = seine_minor_key((seine_ends){heads[i], tails[i]});
    }
}

/* Makes the s-mers' seeds too, unless that is null. */
SEINE_INLINE void hash_stretch(const seine_shape *shape, const seine_kmers *kmers, uint64_t first,
                               unsigned n, stretch_keys *keys, uint32_t *seeds,
                               prefetch_queue *queue) {
    stretch_ends ends;
    if (shares_ends(shape, (unsigned)seine_min(shape->m, shape->s))) {
        const uint32_t *mmer_tails = ends.tails + shape->m - 16,
                       *smer_tails = ends.tails + shape->s - 16;
        hash_16mers(kmers, first, n + 64, &ends, queue);
        for (size_t i = 0; i < n + 32; i += STEP) {
            make_keys(ends.heads, mmer_tails, i, keys);
            if (seeds) make_seeds(ends.heads + i, smer_tails + i, STEP, seeds + i);
        }
        return;
    }
    uint64_t windows[HASHED];
    read_windows(kmers, shape->symbol_bits, first, n + 32, windows);
    hash_windows(shape, shape->m, windows, n + 32, &ends);
    for (size_t i = 0; i < n + 32; i += STEP) {
        prefetch_some(queue);
        make_keys(ends.heads, ends.tails, i, keys);
    }
    if (!seeds) return;
    hash_windows(shape, shape->s, windows, n + 32, &ends);
    make_seeds(ends.heads, ends.tails, n + 32, seeds);
}

/* Each key becomes the least of four, at offsets 0, a, b and c. */
SEINE_INLINE void widen(uint32_t *keys, size_t a, size_t b, size_t c) {
    for (uint32_t *at = keys; at < keys + STEP; at += VECTOR_LANES)
        *(lane_vector *)at = lesser_lanes(lesser_lanes(load_lanes(at), load_lanes(at + a)),
                                          lesser_lanes(load_lanes(at + b), load_lanes(at + c)));
}

/* Sliding minima, in place, by growing the window up to fourfold a pass. */
SEINE_INLINE void slide(stretch_keys *keys, unsigned window, unsigned n) {
    for (size_t width = 1; width < window; width *= 4) {
        size_t most = window - width;
        size_t a = seine_min(width, most), b = seine_min(2 * width, most);
        size_t c = seine_min(3 * width, most);
        for (size_t i = 0; i < n + 32; i += STEP) {
            widen(keys->major + i, a, b, c);
            widen(keys->minor + i, a, b, c);
        }
    }
}

/* The positions of a plane word whose minimizer differs from the next one's. */
SEINE_INLINE uint64_t changes_after(const stretch_keys *least, unsigned word) {
    uint64_t same = 0;
    for (unsigned at = 0; at < 64; at += VECTOR_LANES) {
        const uint32_t *major = least->major + 64 * word + at,
                       *minor = least->minor + 64 * word + at;
        same |= zero_lanes((load_lanes(major) ^ load_lanes(major + 1)) |
                           (load_lanes(minor) ^ load_lanes(minor + 1)))
                << at;
    }
    return ~same;
}

typedef struct {
    stretch_keys least;
    /* Planes of each run's first k-mer, and of the positions past which no run goes on. */
    uint64_t heads[STRETCH_WORDS], lasts[STRETCH_WORDS + 1];
    unsigned n_words; /* 0 for a stretch with no k-mer */
} stretch_cuts;

/* `seeds` and `queue` may be null. */
SEINE_INLINE void cut_stretch(const seine_shape *shape, const seine_kmers *kmers, uint64_t stretch,
                              uint32_t *seeds, prefetch_queue *queue, stretch_cuts *cuts) {
    const uint64_t *starts = kmers->starts + stretch * STRETCH_WORDS;
    unsigned n_words = stretch_words(kmers, stretch);
    cuts->n_words = any_bit(starts, n_words) ? n_words : 0;
    if (!cuts->n_words) return;
    memset(cuts->least.major + 64 * n_words + 32, 0, 32 * sizeof(uint32_t));
    memset(cuts->least.minor + 64 * n_words + 32, 0, 32 * sizeof(uint32_t));
    hash_stretch(shape, kmers, stretch * SEINE_STRETCH, 64 * n_words, &cuts->least, seeds, queue);
    slide(&cuts->least, shape->k - shape->m + 1, 64 * n_words);
    uint64_t *lasts = cuts->lasts;
    for (unsigned word = 0; word < n_words; word++) {
        uint64_t next = word + 1 < n_words ? starts[word + 1] : 0;
        lasts[word] =
            changes_after(&cuts->least, word) | ~(starts[word] & (starts[word] >> 1 | next << 63));
        cuts->heads[word] = starts[word] & (lasts[word] << 1 | (word ? lasts[word - 1] >> 63 : 1));
    }
    lasts[n_words] = 1;
}

SEINE_INLINE uint64_t block_at(const stretch_cuts *cuts, unsigned position, uint64_t n_blocks) {
    return seine_main_block(cuts->least.major[position], cuts->least.minor[position], n_blocks);
}

/* The bits of `lasts` from a position on; 57 or more of them. */
SEINE_INLINE uint64_t lasts_from(const uint64_t *lasts, unsigned position) {
    uint64_t ahead;
    memcpy(&ahead, (const char *)lasts + position / 8, sizeof ahead);
    return ahead >> position % 8;
}

/* The k-mers of a listed run. */
SEINE_INLINE unsigned length_at(const uint64_t *lasts, unsigned position) {
    return seine_lowest_bit(lasts_from(lasts, position)) + 1;
}

/* Listing writes whole groups of positions, of which a word seldom has more than one. */
enum { LISTED_GROUP = 12, MOST_LISTED = SEINE_STRETCH + LISTED_GROUP };

/* Cuts the runs that have over `longest` k-mers, lists where all start, and counts them. */
SEINE_INLINE unsigned list_heads(stretch_cuts *cuts, unsigned longest,
                                 uint16_t *restrict positions) {
    unsigned n = 0;
    for (unsigned word = 0; word < cuts->n_words; word++) {
        uint64_t low = ~cuts->lasts[word], high = low >> 32 | ~cuts->lasts[word + 1] << 32;
        uint64_t too_long =
            (uint32_t)seine_all_of_next(low, longest) | seine_all_of_next(high, longest) << 32;
        for (uint64_t due; (due = cuts->heads[word] & too_long); too_long &= ~(due ^ (due - 1))) {
            unsigned next = 64 * word + seine_lowest_bit(due) + longest;
            cuts->heads[next / 64] |= 1ULL << next % 64;
            cuts->lasts[(next - 1) / 64] |= 1ULL << (next - 1) % 64;
        }
        uint64_t heads = cuts->heads[word];
        uint16_t *to = positions + n;
        n += seine_popcount(heads);
        do {
            for (unsigned i = 0; i < LISTED_GROUP; i++, heads &= heads - 1)
                *to++ = (uint16_t)(64 * word + seine_lowest_bit(heads | 1ULL << 63));
        } while (heads);
    }
    return n;
}

#endif
