/* Slicing and comparing sketches. A plane of a slab is one 512-bit vector. */
#include "kernels/cpu/level/level.h"

enum {
    PLANE_VECTORS = SEINE_SLAB_WORDS / VECTOR_LANES,
    SLAB_VECTORS = SEINE_SLAB_PLANES * PLANE_VECTORS
};

void LEVEL(slice_row)(const uint16_t *codes, uint32_t n_buckets, uint32_t *planes) {
    for (uint32_t word = 0; word < seine_slabs(n_buckets) * SEINE_SLAB_WORDS; word++) {
        uint32_t flags[32];
        for (uint32_t i = 0; i < 32; i++) {
            uint32_t code = 32 * word + i < n_buckets ? codes[32 * word + i] : 0;
            flags[i] = code << 1 | (code == 0);
        }
        for (unsigned plane = 0; plane < SEINE_SLAB_PLANES; plane++) {
            uint64_t bits = 0;
            for (unsigned at = 0; at < 32; at += VECTOR_LANES)
                bits |= lane_signs(load_lanes(flags + at) << (31 - plane)) << at;
            planes[seine_sliced_offset(word, plane)] = (uint32_t)bits;
        }
    }
}

/* Running bit counts, in a vector where the CPU counts that way. */
#if VECTOR_BYTES == 64
typedef word_vector tally;
SEINE_INLINE tally bits_in(word_vector v) { return (tally)_mm512_popcnt_epi64((__m512i)v); }
SEINE_INLINE uint32_t total(tally sum) { return (uint32_t)_mm512_reduce_add_epi64((__m512i)sum); }
SEINE_INLINE word_vector greater_so_far(word_vector a, word_vector b, word_vector so_far) {
    enum { TRUTH_TABLE = SEINE_GREATER_SO_FAR(0xCC, 0xAA, 0xF0) & 0xFF };
    return (word_vector)_mm512_ternarylogic_epi64((__m512i)so_far, (__m512i)a, (__m512i)b,
                                                  TRUTH_TABLE);
}
#else
typedef uint32_t tally;
SEINE_INLINE tally bits_in(word_vector v) {
    tally sum = 0;
    for (unsigned i = 0; i < VECTOR_BYTES / 8; i++)
        sum += seine_popcount(v[i]);
    return sum;
}
SEINE_INLINE uint32_t total(tally sum) { return sum; }
SEINE_INLINE word_vector greater_so_far(word_vector a, word_vector b, word_vector so_far) {
    return SEINE_GREATER_SO_FAR(a, b, so_far);
}
#endif

SEINE_INLINE seine_counts count_slabs(const word_vector *q, const word_vector *r,
                                      uint32_t n_slabs) {
    tally up = {0}, down = {0}, same = {0};
    for (uint32_t slab = 0; slab < n_slabs; slab++, q += SLAB_VECTORS, r += SLAB_VECTORS) {
        for (unsigned part = 0; part < PLANE_VECTORS; part++) {
            word_vector above = {0}, below = {0};
            for (unsigned at = PLANE_VECTORS + part; at < SLAB_VECTORS; at += PLANE_VECTORS) {
                above = greater_so_far(q[at], r[at], above);
                below = greater_so_far(r[at], q[at], below);
            }
            up += bits_in(above);
            down += bits_in(below);
            same += bits_in(~(above | below | q[part]));
        }
    }
    return (seine_counts){total(same), total(up), total(down)};
}

SEINE_INLINE uint32_t most_shared(const word_vector *q, const word_vector *r, uint32_t n_slabs,
                                  unsigned n_planes) {
    tally same = {0};
    for (uint32_t slab = 0; slab < n_slabs; slab++, q += SLAB_VECTORS, r += SLAB_VECTORS) {
        for (unsigned part = 0; part < PLANE_VECTORS; part++) {
            word_vector differ = q[part];
#pragma GCC unroll 16
            for (unsigned plane = 1; plane <= SEINE_CODE_BITS; plane++) {
                if (plane > n_planes) break;
                differ |= q[plane * PLANE_VECTORS + part] ^ r[plane * PLANE_VECTORS + part];
            }
            same += bits_in(~differ);
        }
    }
    return total(same);
}

/* The first slab is always counted in full; it holds all the bound's ordered buckets. */
static bool keep_pair(const seine_query_batch *batch, uint32_t row, uint32_t reference) {
    uint32_t query = batch->first_query + row, n_more = seine_slabs(batch->rule.n_buckets) - 1;
    uint64_t row_words = seine_sliced_row_words(batch->rule.n_buckets);
    const word_vector *q = (const word_vector *)(batch->queries.planes + query * row_words);
    const word_vector *r = (const word_vector *)(batch->references.planes + reference * row_words);
    seine_counts counts = count_slabs(q, r, 1);
    q += SLAB_VECTORS, r += SLAB_VECTORS;
    if (batch->bound.low_planes &&
        counts.shared + most_shared(q, r, n_more, batch->bound.low_planes) <
            batch->bound.least_shared[seine_unshared(counts)])
        return false;
    uint64_t cell = seine_counts_pack(counts) + seine_counts_pack(count_slabs(q, r, n_more));
    return seine_batch_keep(batch, query, reference, seine_counts_unpack(cell));
}

/* 64 references stay in the L2 cache while every query of the batch passes over them. */
void LEVEL(compare)(const seine_query_batch *batch) {
    for (uint32_t word = 0; word < batch->stride / 64; word++) {
        for (uint32_t row = 0; row < batch->n_queries; row++) {
            uint64_t kept = 0;
            uint64_t open = seine_batch_partners(batch, batch->first_query + row, word);
            for (; open; open &= open - 1)
                if (keep_pair(batch, row, word * 64 + seine_lowest_bit(open))) kept |= open & -open;
            batch->kept[row * batch->stride / 64 + word] = kept;
        }
    }
}
