/* Finding markers. Vectors rank the core at every position, and the few that pass are read singly.
 */
#include "kernels/cpu/level/level.h"

typedef uint16_t short_vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
typedef uint8_t half_vector __attribute__((vector_size(VECTOR_BYTES / 2), aligned(1), may_alias));

enum { STRETCH_BYTES = SEINE_STRETCH / 4, CORE_BYTE = SEINE_FLANK_BASES / 4 };

/* The reverse complement of each lane's 8 bases. */
SEINE_INLINE short_vector reverse8(short_vector x) {
    x = x >> 8 | x << 8;
    x = (x >> 4 & 0x0F0F) | (x & 0x0F0F) << 4;
    return ~((x >> 2 & 0x3333) | (x & 0x3333) << 2);
}

/* Each lane holds 8 bases, and gives a bit for the core that starts at each of them. */
SEINE_INLINE half_vector sampled_cores(const uint8_t *cores, uint16_t limit) {
    short_vector here = *(const short_vector *)cores, next = *(const short_vector *)(cores + 2);
    short_vector here_reversed = reverse8(here), next_reversed = reverse8(next), sampled = {0};
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++) {
        short_vector forward = here >> 2 * i, reverse = here_reversed >> 2;
        if (i >= 1) reverse = here_reversed << (2 * i - 2);
        if (i >= 2) forward |= next << (16 - 2 * i), reverse |= next_reversed >> (18 - 2 * i);
        short_vector flipped = (short_vector)((forward & 0x80) == 0x80);
        short_vector core = forward ^ ((forward ^ reverse) & flipped);
        short_vector rank = core * SEINE_CORE_FACTOR + (uint16_t)SEINE_CORE_OFFSET;
        sampled |= (short_vector)((rank & (uint16_t)-limit) == 0) & (uint16_t)(1 << i);
    }
    return __builtin_convertvector(sampled, half_vector);
}

/* Lists the offsets in a stretch where a sampled 31-mer with no gap starts. */
SEINE_INLINE unsigned list_sampled(const seine_kmers *kmers, const seine_extract_job *job,
                                   uint64_t stretch, const uint8_t *bases, uint16_t *offsets) {
    uint64_t plane[STRETCH_WORDS];
    for (unsigned at = 0; at < STRETCH_BYTES; at += VECTOR_BYTES)
        *(half_vector *)((uint8_t *)plane + at / 2) =
            sampled_cores(bases + CORE_BYTE + at, seine_rank_limit(job->level));

    uint64_t first = stretch * STRETCH_WORDS, any_gap = 0;
    bool at_end = (first + STRETCH_WORDS + 1) * 64 > kmers->n_positions;
    for (unsigned i = 0; !at_end && job->gaps && i <= STRETCH_WORDS; i++)
        any_gap |= job->gaps[first + i];
    for (unsigned i = 0; (at_end || any_gap) && i < STRETCH_WORDS; i++)
        plane[i] &= seine_start_word(job->gaps, kmers->n_positions, first + i, SEINE_MARKER_BASES);

    unsigned n = 0;
    for (unsigned i = 0; i < STRETCH_WORDS; i++) {
        uint64_t left = plane[i];
        /* Two are listed whether or not they are there, which spares most branches. */
        do {
            for (unsigned twice = 0; twice < 2; twice++, left &= left - 1) {
                offsets[n] = (uint16_t)(64 * i + seine_lowest_bit(left | 1ULL << 63));
                n += left != 0;
            }
        } while (left);
    }
    return n;
}

void LEVEL(extract_markers)(const seine_kmers *kmers, const seine_extract_job *job) {
    enum { READ_WORDS = STRETCH_BYTES / 8 + 2 };
    uint32_t n_markers = 0;
    for (uint64_t stretch = 0; stretch * SEINE_STRETCH < kmers->n_positions; stretch++) {
        uint64_t first_word = stretch * STRETCH_BYTES / 8, padded[READ_WORDS];
        const uint64_t *words = kmers->words + first_word;
        if (first_word + READ_WORDS > kmers->n_words) {
            for (unsigned i = 0; i < READ_WORDS; i++)
                padded[i] = seine_word_at(kmers, first_word + i);
            words = padded;
        }
        uint16_t offsets[SEINE_STRETCH + 1];
        unsigned n = list_sampled(kmers, job, stretch, (const uint8_t *)words, offsets);
        for (unsigned i = 0; i < n; i++) {
            unsigned word = offsets[i] / 32, shift = offsets[i] % 32 * 2;
            uint64_t window = words[word] >> shift | words[word + 1] << 1 << (63 - shift);
            if (seine_is_simple_repeat(window)) continue;
            if (n_markers < job->capacity)
                job->markers[n_markers] =
                    seine_marker_of(window, (uint32_t)(stretch * SEINE_STRETCH + offsets[i]));
            n_markers++;
        }
    }
    *job->n_markers = n_markers;
}
