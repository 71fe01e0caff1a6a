/* Bucket minima. Once a row is full, a vector comparison with its greatest minimum rejects nearly
 * every k-mer. */
#include "kernels/cpu/level/ends.h"

static uint32_t greatest(const uint32_t *row, uint32_t n_buckets) {
    uint32_t most = 0;
    for (uint32_t i = 0; i < n_buckets; i++)
        most = row[i] > most ? row[i] : most;
    return most;
}

/* Returns how many k-mers had to be looked at. */
SEINE_INLINE unsigned lower_word(const uint32_t *heads, const uint32_t *tails, uint64_t starts,
                                 uint32_t limit, uint32_t n_buckets, uint32_t *row) {
    uint32_t values[64];
    for (unsigned i = 0; i < 64; i++)
        values[i] = seine_bucket_value((seine_ends){heads[i], tails[i]});
    uint64_t low = 0;
    for (unsigned at = 0; at < 64; at += VECTOR_LANES)
        low |= lane_signs((lane_vector)(load_lanes(values + at) < limit)) << at;
    low &= starts;
    /* While a row is filling, as it is for all of a short genome, taking every k-mer is faster. */
    if (starts == UINT64_MAX && limit > UINT32_MAX / 3) {
        uint32_t buckets[64];
        for (unsigned i = 0; i < 64; i++)
            buckets[i] = seine_bucket((seine_ends){heads[i], tails[i]}, n_buckets);
#pragma GCC unroll 8
        for (unsigned i = 0; i < 64; i++)
            row[buckets[i]] = values[i] < row[buckets[i]] ? values[i] : row[buckets[i]];
        return seine_popcount(low);
    }
    for (uint64_t left = low; left; left &= left - 1) {
        unsigned i = seine_lowest_bit(left);
        uint32_t *bucket = row + seine_bucket((seine_ends){heads[i], tails[i]}, n_buckets);
        *bucket = values[i] < *bucket ? values[i] : *bucket;
    }
    return seine_popcount(low);
}

void LEVEL(minima)(const seine_shape *shape, const seine_kmers *kmers, uint64_t begin, uint64_t end,
                   uint32_t n_buckets, uint32_t *row) {
    uint32_t limit = greatest(row, n_buckets), looked_at = 0;
    bool shared = shares_ends(shape, shape->k);
    stretch_ends ends = {0};
    for (uint64_t first = begin / 64; first * 64 < end; first += STRETCH_WORDS) {
        unsigned n_words = (unsigned)seine_min(seine_plane_words(end) - first, STRETCH_WORDS);
        if (!any_bit(kmers->starts + first, n_words)) continue;

        if (shared) {
            hash_16mers(kmers, first * 64, 64 * n_words + 32, &ends, NULL);
        } else {
            uint64_t windows[SEINE_STRETCH];
            read_windows(kmers, shape->symbol_bits, first * 64, 64 * n_words, windows);
            hash_windows(shape, shape->k, windows, 64 * n_words, &ends);
        }
        const uint32_t *tails = ends.tails + (shared ? shape->k - 16 : 0);
        for (unsigned word = 0; word < n_words; word++) {
            uint64_t starts =
                kmers->starts[first + word] & seine_plane_mask(first + word, begin, end);
            looked_at += lower_word(ends.heads + 64 * word, tails + 64 * word, starts, limit,
                                    n_buckets, row);
        }
        if (looked_at < n_buckets / 2) continue;
        limit = greatest(row, n_buckets);
        looked_at = 0;
    }
}
