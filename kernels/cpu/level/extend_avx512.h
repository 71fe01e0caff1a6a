/* extend_chain with a warp in two AVX-512 registers, and its window in four. A look-up in the
 * window is then a permutation, which makes chaining nearly three times as fast. The results must
 * equal those of kernels/chains/extend.h and links.h, whose comments give the reasons. */
#ifndef SEINE_CPU_LEVEL_EXTEND_AVX512_H
#define SEINE_CPU_LEVEL_EXTEND_AVX512_H

#include "kernels/chains/extend.h"
#include "kernels/cpu/level/level.h"

typedef int32_t ints __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));

enum { HALVES = SEINE_WARP / VECTOR_LANES, QUARTERS = WINDOW / VECTOR_LANES };

static const ints LANES = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

SEINE_INLINE ints all(int32_t value) { return (ints){0} + value; }
SEINE_INLINE ints choose(ints mask, ints yes, ints no) { return (mask & yes) | (~mask & no); }
SEINE_INLINE ints lesser(ints a, ints b) { return (ints)_mm512_min_epu32((__m512i)a, (__m512i)b); }
SEINE_INLINE ints absolute(ints x) { return (ints)_mm512_abs_epi32((__m512i)x); }
SEINE_INLINE ints popcounts(ints x) { return (ints)_mm512_popcnt_epi32((__m512i)x); }

/* These wrap around, which signed lanes may not. */
SEINE_INLINE ints minus(ints a, ints b) { return (ints)((lane_vector)a - (lane_vector)b); }
SEINE_INLINE ints shifted_up(ints x, ints bits) {
    return (ints)((lane_vector)x << (lane_vector)bits);
}

/* Between a warp's ballot and the masks of one half. */
SEINE_INLINE uint32_t ballot_of(ints mask, int half) {
    return (uint32_t)lane_signs((lane_vector)mask) << half * VECTOR_LANES;
}
SEINE_INLINE ints mask_of(uint32_t ballot, int half) {
    return (ints)_mm512_movm_epi32((__mmask16)(ballot >> half * VECTOR_LANES));
}

SEINE_INLINE ints from_warp(const ints *values, ints lanes) {
    return (ints)_mm512_permutex2var_epi32((__m512i)values[0], (__m512i)lanes, (__m512i)values[1]);
}

SEINE_INLINE ints from_window(const ints *values, ints slots) {
    return (ints)_mm512_mask_blend_epi32(
        _mm512_test_epi32_mask((__m512i)slots, (__m512i)all(SEINE_WARP)),
        (__m512i)from_warp(values, slots), (__m512i)from_warp(values + HALVES, slots));
}

/* As place_before, by the exponent of a float. */
SEINE_INLINE ints places_before(uint32_t lanes, ints own) {
    ints below = shifted_up(all((int32_t)lanes) & ~shifted_up(all(-1), own), all(1)) | 1;
    __m512 real = _mm512_cvt_roundepu32_ps((__m512i)below, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
    return ((ints)real >> 23) - 127;
}

SEINE_INLINE ints at_places(const ints *values, ints places, int32_t of_last_anchor) {
    return choose(places == 0, all(of_last_anchor), from_warp(values, places - 1));
}

typedef struct {
    ints before, after, position;
} locus_vector;

/* The 16 loci from `first` on, or back from it as the other strand has them. */
SEINE_INLINE locus_vector load_loci(const seine_locus *first, bool backwards) {
    const ints *words = (const ints *)(backwards ? first - (VECTOR_LANES - 1) : first);
    ints places = 3 * (LANES ^ (backwards ? VECTOR_LANES - 1 : 0)), fields[3];
    for (int i = 0; i < 3; i++)
        fields[i] =
            choose(places + i < SEINE_WARP, from_warp(words, places + i),
                   (ints)_mm512_permutexvar_epi32((__m512i)(places + i), (__m512i)words[2]));
    return (locus_vector){backwards ? fields[1] : fields[0], backwards ? fields[0] : fields[1],
                          fields[2]};
}

SEINE_INLINE ints keys_of(locus_vector loci, ints offsets) {
    return shifted_up(offsets, all(16)) | (loci.before & 0xFF) |
           (loci.after & 0xFF) << SEINE_ARM_CORE_BITS;
}

SEINE_INLINE ints differing(ints a, ints b) { return ((a ^ b) | (a ^ b) >> 1) & 0x55555555; }

SEINE_INLINE ints flank_differences(ints a, ints b) {
    ints bases = differing(a, b), n = popcounts(bases), outer = bases | minus(all(0), bases),
         fewest = n;
    for (int32_t bits = 2; bits <= 4; bits += 2) {
        fewest = lesser(fewest, popcounts(differing(shifted_up(a, all(bits)), b) & outer));
        fewest = lesser(fewest, popcounts(differing(a, shifted_up(b, all(bits))) & outer));
    }
    return choose(fewest + 3 <= n, all(SEINE_DISPLACED), n);
}

typedef struct {
    ints keys[QUARTERS], befores[QUARTERS], afters[QUARTERS];
} vector_window;

SEINE_INLINE void load_vector_window(const chainer *self, int32_t skipped, vector_window *window) {
    const seine_locus *last = self->target.loci + self->last.other;
    ints origin = all((int32_t)last->position);
    bool backwards = self->direction < 0;
    for (int i = 0; i < QUARTERS; i++) {
        int32_t first = skipped + i * VECTOR_LANES;
        locus_vector loci = load_loci(backwards ? last - first : last + first, backwards);
        ints offsets = backwards ? minus(origin, loci.position) : minus(loci.position, origin);
        window->keys[i] =
            choose((lane_vector)absolute(offsets) <= INT16_MAX, keys_of(loci, offsets),
                   choose(first + LANES < 0, all(INT32_MIN), all(INT32_MAX)));
        window->befores[i] = loci.before;
        window->afters[i] = loci.after;
    }
}

/* As rank_keys and find_candidate: the slot, below the distance in bases times 65,536. */
SEINE_INLINE ints nearest_with_core(const vector_window *window, ints keys) {
    ints ranks = all(0), best = all((BAND_WIDTH + 1) << 16);
    for (int32_t step = WINDOW / 4; step; step /= 4) {
        ints first = ranks;
        for (int32_t i = 1; i < 4; i++)
            ranks += step & (from_window(window->keys, first + i * step - 1) < keys);
    }
    for (int32_t i = -2; i < 2; i++) {
        ints slots = (ranks + i) & (WINDOW - 1);
        ints apart = absolute(minus(from_window(window->keys, slots), keys));
        best = lesser(best, apart | slots | ((apart & 0xFFFF) != 0));
    }
    return best;
}

/* Each lane's locus and its partner, as in `anchor`, and the ballots of `candidates`. */
typedef struct {
    ints offsets[HALVES], diagonals[HALVES], slots[HALVES], befores[HALVES], afters[HALVES];
    uint32_t within, likely, anchored, gapless;
} vector_candidates;

SEINE_INLINE void find_vector_candidates(const chainer *self, const vector_window *window,
                                         vector_candidates *found) {
    ints origin = all((int32_t)self->query.loci[self->last.own].position);
    found->within = found->likely = found->anchored = found->gapless = 0;
    for (int half = 0; half < HALVES; half++) {
        int32_t first = self->next + half * VECTOR_LANES;
        locus_vector own = load_loci(self->query.loci + first, false);
        ints offsets = minus(own.position, origin);
        ints within =
            (first + LANES < self->end) & ((lane_vector)absolute(offsets) <= MOST_DISTANCE);
        ints best = nearest_with_core(window, keys_of(own, offsets)), slots = best & (WINDOW - 1);
        ints before = from_window(window->befores, slots),
             after = from_window(window->afters, slots);
        ints n_differences = popcounts(differing(own.before, before) |
                                       shifted_up(differing(own.after, after), all(1)));
        ints likely =
            within & (best >> 16 <= BAND_WIDTH) & (n_differences <= MOST_GAPLESS_DIFFERENCES);
        found->within |= ballot_of(within, half);
        found->likely |= ballot_of(likely, half);
        found->anchored |= ballot_of(likely & (n_differences <= MOST_GAPPED_DIFFERENCES), half);
        found->offsets[half] = offsets & within;
        found->diagonals[half] = found->offsets[half] - (from_window(window->keys, slots) >> 16);
        found->slots[half] = slots;
        found->befores[half] = flank_differences(own.before, before);
        found->afters[half] = flank_differences(own.after, after);
    }
}

SEINE_INLINE void choose_vector_anchors(vector_candidates *found) {
    for (int half = 0; half < HALVES; half++) {
        ints lanes = half * VECTOR_LANES + LANES, places = places_before(found->likely, lanes);
        ints diagonal = at_places(found->diagonals, places, 0);
        ints length = found->offsets[half] - at_places(found->offsets, places, 0);
        ints later = all((int32_t)found->likely) & shifted_up(all(-2), lanes);
        ints next_diagonal = from_warp(found->diagonals, popcounts(~later & minus(later, all(1))));
        uint32_t same = found->likely & ballot_of(found->diagonals[half] == diagonal, half);
        uint32_t outliers = ballot_of((later != 0) & (next_diagonal == diagonal), half);
        found->anchored = same | (found->anchored & ~outliers);
        found->gapless |= same & ballot_of(length >= SEINE_MARKER_BASES, half);
    }
}

SEINE_INLINE void add_to(link_counts *counts, unsigned which, ints values) {
    *(ints *)counts->of[which] += values;
}

SEINE_INLINE void count_vector_flanks(link_counts *counts, ints gapless, ints n_differences) {
    ints compared = gapless & (n_differences != SEINE_DISPLACED);
    ints paired = lesser(compared & n_differences, all(MOST_PAIRED));
    add_to(counts, SEINE_FLANKS, compared & 1);
    add_to(counts, SEINE_DIFFERENCES, compared & n_differences);
    add_to(counts, SEINE_DIFFERENCE_PAIRS, paired * (paired - 1) >> 1);
}

SEINE_INLINE void count_vector_links(const chainer *self, const vector_candidates *found,
                                     uint32_t linked, link_counts *counts) {
    uint32_t ends = self->n_anchors ? linked : linked & (linked - 1), long_gaps = 0;
    ints columns[HALVES];
    for (int half = 0; half < HALVES; half++) {
        ints lanes = half * VECTOR_LANES + LANES, places = places_before(linked, lanes);
        ints gap = absolute(found->diagonals[half] - at_places(found->diagonals, places, 0));
        ints lost_in_query = lanes - places;
        ints lost_in_target = found->slots[half] - at_places(found->slots, places, -1) - 1;
        lost_in_target &= lost_in_target > 0;
        ints gapless = mask_of(ends, half) & (gap == 0);
        count_vector_flanks(counts, gapless,
                            at_places(found->afters, places, (int32_t)self->last_after));
        count_vector_flanks(counts, gapless, found->befores[half]);
        add_to(counts, SEINE_LOST_CORES, gapless & (lost_in_query + lost_in_target));

        ints gapped = mask_of(ends, half) & (gap != 0) & (gap <= LONGEST_GAP);
        ints n_lost = lesser(lesser(lost_in_query, lost_in_target), all(REPLACED_CORES));
        add_to(counts, SEINE_GAPPED_LINKS, gapped & 1);
        add_to(counts, SEINE_GAP_LOST_CORES, gapped & n_lost);
        columns[half] = gapped & lesser(gap, choose(n_lost < REPLACED_CORES, all(MOST_GAP_COLUMNS),
                                                    all(MOST_REPLACED_COLUMNS)));
        long_gaps |= ends & ballot_of(gap >= SHORTEST_JUMP, half);
    }
    for (int half = 0; half < HALVES; half++)
        add_to(counts, SEINE_GAP_COLUMNS,
               columns[half] & ~mask_of(with_neighbours(long_gaps), half));
}

/* Vectors are loaded whole, so the ends of the genomes are left to extend_chain. */
SEINE_INLINE bool extend_chain_avx512(chainer *self, chain_window *spare, link_counts *counts) {
    int32_t skipped = loci_to_window(self), start = self->last.other + self->direction * skipped;
    if ((uint32_t)self->next + SEINE_WARP > self->query.n_loci ||
        (uint32_t)start >= self->target.n_loci ||
        (uint32_t)(start + self->direction * (WINDOW - 1)) >= self->target.n_loci)
        return extend_chain(self, spare, counts);
    vector_window window;
    vector_candidates found;
    load_vector_window(self, skipped, &window);
    find_vector_candidates(self, &window, &found);
    choose_vector_anchors(&found);
    uint32_t linked = linked_lanes(found.anchored, self->n_anchors > 0);
    if (!linked) return false;
    count_vector_links(self, &found, linked, counts);
    unsigned last = seine_highest_bit(linked);
    self->last_after = (uint32_t)found.afters[last / VECTOR_LANES][last % VECTOR_LANES];
    uint32_t slots[SEINE_WARP];
    memcpy(slots, found.slots, sizeof slots);
    return take_anchors(self, start, slots, linked, found.gapless, found.within);
}

#endif
