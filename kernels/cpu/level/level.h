/* What differs between the compilations of this folder: symbol names and vector width. */
#ifndef SEINE_CPU_LEVEL_H
#define SEINE_CPU_LEVEL_H

#include <string.h>

#include "kernels/cpu/simd.h"

#define LEVEL_JOIN(name, level) seine_##name##_##level
#define LEVEL_EXPAND(name, level) LEVEL_JOIN(name, level)
#define LEVEL(name) LEVEL_EXPAND(name, SEINE_LEVEL)

/* Declares this level's entry with the type that the table gives it. */
#define LEVEL_ENTRY(name) __typeof__(*((seine_simd *)0)->name) LEVEL(name)
LEVEL_ENTRY(letter_run);
LEVEL_ENTRY(visible_run);
LEVEL_ENTRY(line_run);
LEVEL_ENTRY(join_letters);
LEVEL_ENTRY(frame_fastq);
LEVEL_ENTRY(pack);
LEVEL_ENTRY(mark_starts);
extern const struct seine_inflate_level LEVEL(inflate);
LEVEL_ENTRY(deflate_fastq);
LEVEL_ENTRY(count_bits);
LEVEL_ENTRY(insert);
LEVEL_ENTRY(lookup_main);
LEVEL_ENTRY(insert_overflow);
LEVEL_ENTRY(lookup_overflow);
LEVEL_ENTRY(mark_crowded);
LEVEL_ENTRY(find_crowded);
LEVEL_ENTRY(route_runs);
LEVEL_ENTRY(insert_runs);
LEVEL_ENTRY(lookup_runs);
LEVEL_ENTRY(route_hashes);
LEVEL_ENTRY(serve_hashes);
LEVEL_ENTRY(count_fill);
LEVEL_ENTRY(weigh);
LEVEL_ENTRY(cover);
LEVEL_ENTRY(look_again);
LEVEL_ENTRY(minima);
LEVEL_ENTRY(slice_row);
LEVEL_ENTRY(compare);
LEVEL_ENTRY(extract_markers);
LEVEL_ENTRY(prepare_loci);
LEVEL_ENTRY(chain_pair);
LEVEL_ENTRY(find_token_runs);
LEVEL_ENTRY(mask_records);
LEVEL_ENTRY(find_frame_runs);
LEVEL_ENTRY(look_up_token_runs);

#ifdef __AVX2__
#include <immintrin.h>
#endif

#if defined(__AVX512BW__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif
enum { VECTOR_LANES = VECTOR_BYTES / 4 };

typedef uint8_t byte_vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
typedef uint32_t lane_vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
typedef uint64_t word_vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));

SEINE_INLINE byte_vector load_bytes(const void *from) { return *(const byte_vector *)from; }
SEINE_INLINE lane_vector load_lanes(const uint32_t *from) { return *(const lane_vector *)from; }

/* The top bit of each byte. */
SEINE_INLINE uint64_t byte_signs(byte_vector v) {
#if VECTOR_BYTES == 64
    return _mm512_movepi8_mask((__m512i)v);
#elif VECTOR_BYTES == 32
    return (uint32_t)_mm256_movemask_epi8((__m256i)v);
#else
    word_vector signs = (word_vector)v & 0x8080808080808080ULL;
    return signs[0] * 0x0002040810204081ULL >> 56 | signs[1] * 0x0002040810204081ULL >> 56 << 8;
#endif
}

/* The top bit of each 32-bit lane. */
SEINE_INLINE uint64_t lane_signs(lane_vector v) {
#if VECTOR_BYTES == 64
    return _mm512_movepi32_mask((__m512i)v);
#elif VECTOR_BYTES == 32
    return (uint32_t)_mm256_movemask_ps((__m256)v);
#else
    return v[0] >> 31 | v[1] >> 31 << 1 | v[2] >> 31 << 2 | v[3] >> 31 << 3;
#endif
}

/* Which lanes are 0. */
SEINE_INLINE uint64_t zero_lanes(lane_vector v) {
#if VECTOR_BYTES == 64
    return _mm512_testn_epi32_mask((__m512i)v, (__m512i)v);
#else
    return lane_signs((lane_vector)(v == 0));
#endif
}

SEINE_INLINE lane_vector lesser_lanes(lane_vector a, lane_vector b) {
#if VECTOR_BYTES == 64
    return (lane_vector)_mm512_min_epu32((__m512i)a, (__m512i)b);
#elif VECTOR_BYTES == 32
    return (lane_vector)_mm256_min_epu32((__m256i)a, (__m256i)b);
#else
    return b ^ ((a ^ b) & (lane_vector)(a < b));
#endif
}

#ifdef __AVX2__
/* The byte of a table of 16 that each index names, or 0 for an index with its top bit set. */
SEINE_INLINE lane_vector look_up_bytes(const void *table, lane_vector indexes) {
    __m128i bytes = _mm_loadu_si128(table);
#if VECTOR_BYTES == 64
    return (lane_vector)_mm512_shuffle_epi8(_mm512_broadcast_i32x4(bytes), (__m512i)indexes);
#else
    return (lane_vector)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(bytes), (__m256i)indexes);
#endif
}
#endif

/* Threads share the filter. Bits that are already there, as in redundant genomes, cost no lock. */
SEINE_INLINE void or_into_block(uint64_t *block, const uint64_t bits[SEINE_BLOCK_WORDS]) {
    uint64_t missing = 0;
    for (unsigned word = 0; word < SEINE_BLOCK_WORDS; word++)
        missing |= bits[word] & ~__atomic_load_n(block + word, __ATOMIC_RELAXED);
    if (!missing) return;
    for (unsigned word = 0; word < SEINE_BLOCK_WORDS; word++)
        __atomic_fetch_or(block + word, bits[word], __ATOMIC_RELAXED);
}

enum { STRETCH_WORDS = SEINE_STRETCH / 64 };

/* Plane words that a stretch has. */
SEINE_INLINE unsigned stretch_words(const seine_kmers *kmers, uint64_t stretch) {
    return (unsigned)seine_min(seine_plane_words(kmers->n_positions) - stretch * STRETCH_WORDS,
                               STRETCH_WORDS);
}

#endif
