/* Insert and lookup in the main tier. A stretch is hashed with vector code and cut into runs of
 * k-mers with one minimizer, whose blocks are prefetched well before their use. */
#include "kernels/cpu/level/ends.h"

enum { MAX_ROUNDS = SEINE_MAX_HASHES / SEINE_BLOCK_WORDS, PREFETCH_RUNS = 24 };

typedef struct {
    uint64_t *block;
    uint32_t position, length;
} run;

typedef struct {
    _Alignas(64) uint32_t seeds[MAX_ROUNDS][PADDED];
    run runs[SEINE_STRETCH + PREFETCH_RUNS];
    unsigned n_runs;
} stretch_runs;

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

static void hash_stretch(const seine_shape *shape, const seine_kmers *kmers, uint64_t first,
                         unsigned n, stretch_keys *keys, stretch_runs *out) {
    stretch_ends ends;
    if (shares_ends(shape, (unsigned)seine_min(shape->m, shape->s))) {
        hash_16mers(kmers, first, n + 64, &ends);
        make_keys(ends.heads, ends.tails + shape->m - 16, n + 32, keys);
        make_seeds(ends.heads, ends.tails + shape->s - 16, n + 32, out->seeds[0]);
    } else {
        uint64_t windows[HASHED];
        read_windows(kmers, shape->symbol_bits, first, n + 32, windows);
        hash_windows(shape, shape->m, windows, n + 32, &ends);
        make_keys(ends.heads, ends.tails, n + 32, keys);
        hash_windows(shape, shape->s, windows, n + 32, &ends);
        make_seeds(ends.heads, ends.tails, n + 32, out->seeds[0]);
    }
    for (unsigned round = 1; round < shape->hashes / SEINE_BLOCK_WORDS; round++)
        for (unsigned i = 0; i < n + 32; i++)
            out->seeds[round][i] = seine_next_seed(out->seeds[round - 1][i]);
}

SEINE_INLINE uint32_t lesser(uint32_t a, uint32_t b) { return a < b ? a : b; }

/* The least of four keys, at offsets 0, a, b and c. */
SEINE_INLINE void widen(const uint32_t *restrict from, size_t a, size_t b, size_t c, size_t n,
                        uint32_t *restrict to) {
    for (size_t i = 0; i < n; i++)
        to[i] = lesser(lesser(from[i], from[i + a]), lesser(from[i + b], from[i + c]));
}

/* Sliding minima by growing the window up to fourfold a pass. Returns keys[0] or keys[1]. */
static const stretch_keys *slide(stretch_keys keys[2], unsigned window, unsigned n) {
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

/* Lists the runs of a stretch whose blocks are in the shard. None is longer than the window. */
static void find_runs(const seine_filter *filter, const seine_kmers *kmers, uint64_t stretch,
                      stretch_runs *out) {
    const uint64_t *starts = kmers->starts + stretch * STRETCH_WORDS;
    unsigned n_words = stretch_words(kmers, stretch),
             window = filter->shape.k - filter->shape.m + 1;
    out->n_runs = 0;
    if (!any_bit(starts, n_words)) return;
    stretch_keys keys[2];
    for (unsigned i = 0; i < 2; i++) {
        memset(keys[i].major + 64 * n_words + 32, 0, 32 * sizeof(uint32_t));
        memset(keys[i].minor + 64 * n_words + 32, 0, 32 * sizeof(uint32_t));
    }
    hash_stretch(&filter->shape, kmers, stretch * SEINE_STRETCH, 64 * n_words, keys, out);
    const stretch_keys *least = slide(keys, window, 64 * n_words);

    uint64_t lasts[STRETCH_WORDS + 1];
    for (unsigned word = 0; word < n_words; word++) {
        uint64_t next = word + 1 < n_words ? starts[word + 1] : 0;
        lasts[word] =
            changes_after(least, word) | ~(starts[word] & (starts[word] >> 1 | next << 63));
    }
    lasts[n_words] = 1;
    seine_tier tier = filter->main;
    run *next = out->runs;
    for (unsigned word = 0; word < n_words; word++) {
        uint64_t heads = starts[word] & (lasts[word] << 1 | (word ? lasts[word - 1] >> 63 : 1));
        for (; heads; heads &= heads - 1) {
            unsigned position = 64 * word + lowest_bit(heads);
            uint64_t block =
                seine_main_block(least->major[position], least->minor[position], tier.n_blocks);
            if (!seine_tier_owns(&tier, block)) continue;
            for (bool more = true; more; position += window) {
                uint64_t ahead;
                memcpy(&ahead, (const char *)lasts + position / 8, sizeof ahead);
                ahead >>= position % 8;
                more = !(ahead & seine_low_bits(window));
                *next++ = (run){seine_tier_block(&tier, block), position,
                                more ? window : lowest_bit(ahead) + 1};
            }
        }
    }
    out->n_runs = (unsigned)(next - out->runs);
    for (unsigned i = 0; i < PREFETCH_RUNS; i++) {
        next[i].block = tier.words;
        __builtin_prefetch(out->runs[i].block);
    }
}

SEINE_INLINE void add_bits(const uint32_t *seeds, unsigned n, uint64_t bits[SEINE_BLOCK_WORDS]) {
#ifdef __AVX2__
    __m256i all = _mm256_loadu_si256((const __m256i *)bits);
    for (unsigned i = 0; i < n; i++) {
        __m256i chosen = _mm256_cvtepu8_epi64(_mm_cvtsi32_si128((int)(seeds[i] & 0x3F3F3F3FU)));
        all |= _mm256_sllv_epi64(_mm256_set1_epi64x(1), chosen);
    }
    _mm256_storeu_si256((__m256i *)bits, all);
#else
    for (unsigned i = 0; i < n; i++)
        for (unsigned word = 0; word < SEINE_BLOCK_WORDS; word++)
            bits[word] |= 1ULL << seine_seed_bit(seeds[i], word);
#endif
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

/* Bit i says whether the block has the bits of seeds[i], for n rounded up to whole vectors. */
SEINE_INLINE uint64_t test_seeds(const uint64_t *block, const uint32_t *seeds, unsigned n) {
    uint64_t present = 0;
#ifdef __AVX2__
    __m256i halves = _mm256_loadu_si256((const __m256i *)block);
    for (unsigned at = 0; at < n; at += VECTOR_LANES) {
        lane_vector own = load_lanes(seeds + at), all = ~(lane_vector){0};
        for (unsigned word = 0; word < SEINE_BLOCK_WORDS; word++) {
            lane_vector bit = own >> 8 * word, half = (bit >> 5 & 1) | 2 * word;
#if VECTOR_BYTES == 64
            __m512i chosen =
                _mm512_permutexvar_epi32((__m512i)half, _mm512_castsi256_si512(halves));
            all &= (lane_vector)_mm512_rorv_epi32(chosen, (__m512i)bit);
#else
            all &= (lane_vector)_mm256_permutevar8x32_epi32(halves, (__m256i)half) >> (bit & 31);
#endif
        }
        present |= lane_signs(all << 31) << at;
    }
#else
    for (unsigned i = 0; i < n; i++)
        present |= (uint64_t)seine_block_has(block, seeds[i]) << i;
#endif
    return present;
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
