/* Extending a chain: the next 32 loci each look for their core near its last anchor's diagonal. */
#ifndef SEINE_CHAINS_EXTEND_H
#define SEINE_CHAINS_EXTEND_H

#include "kernels/chains/links.h"

enum {
    /* Of 24 flanking bases. A locus that keeps its distance from the last may differ more than one
     * that does not, which in AT-rich genomes would often be there by chance. */
    MOST_GAPPED_DIFFERENCES = 7,
    MOST_GAPLESS_DIFFERENCES = 9,
    /* At 85% identity, 1 link in 500 is longer, in loci. */
    LONGEST_LINK = 16,
    /* In bases: how far an anchor may be from the diagonal, and from the last anchor. */
    BAND_WIDTH = 500,
    MOST_DISTANCE = 30000,
    WINDOW = 2 * SEINE_WARP
};

/* A warp's shared memory. */
typedef struct {
    /* The target's next loci. A key is a locus's offset from the last anchor above its core. */
    int32_t keys[WINDOW];
    uint32_t befores[WINDOW], afters[WINDOW];
    anchor anchors[1 + SEINE_WARP]; /* the chain's last, and then each lane's */
} chain_window;

/* The window starts `skipped` loci of the target after the last anchor. A lane's loads depend on no
 * branch and come before its stores, so that a GPU waits for them all at once. */
SEINE_KERNEL_CODE void load_window(const chainer *self, chain_window *window, int32_t skipped) {
    uint32_t origin = self->target.loci[self->last.other].position, n_loci = self->target.n_loci;
    SEINE_EACH(lane, SEINE_WARP) {
        seine_locus loci[WINDOW / SEINE_WARP];
        int32_t first = self->last.other + self->direction * (skipped + (int32_t)lane);
        for (int32_t i = 0; i < WINDOW / SEINE_WARP; i++)
            loci[i] = self->target.loci[seine_lesser(
                (uint32_t)(first + self->direction * i * SEINE_WARP), n_loci - 1)];
        for (int32_t i = 0; i < WINDOW / SEINE_WARP; i++) {
            int32_t slot = (int32_t)lane + i * SEINE_WARP;
            seine_locus locus = seine_locus_facing(loci[i], self->direction < 0);
            int32_t offset = (int32_t)((locus.position - origin) * (uint32_t)self->direction);
            bool is_near = (uint32_t)(first + self->direction * i * SEINE_WARP) < n_loci &&
                           magnitude(offset) <= INT16_MAX;
            int32_t far = skipped + slot < 0 ? INT32_MIN : INT32_MAX;
            window->keys[slot] = is_near ? offset * 65536 + (int32_t)seine_locus_core(locus) : far;
            window->befores[slot] = locus.before;
            window->afters[slot] = locus.after;
        }
    }
}

/* For each lane, how many of the window's keys but the last are less than its own. */
SEINE_KERNEL_CODE void rank_keys(const chain_window *window, const int32_t *keys, uint32_t *ranks) {
#ifdef __CUDACC__
    ranks[0] = 0;
    for (unsigned step = WINDOW / 2; step; step /= 2)
        ranks[0] += window->keys[ranks[0] + step - 1] < keys[0] ? step : 0;
#else
    /* Counting in vectors beats a search for each. */
    int32_t greatest = INT32_MIN;
    uint32_t counts[SEINE_WARP] = {0};
    for (unsigned lane = 0; lane < SEINE_WARP; lane++)
        greatest = keys[lane] > greatest ? keys[lane] : greatest;
    for (unsigned slot = 0; slot < WINDOW - 1 && window->keys[slot] < greatest; slot++)
        for (unsigned lane = 0; lane < SEINE_WARP; lane++)
            counts[lane] += window->keys[slot] < keys[lane];
    __builtin_memcpy(ranks, counts, sizeof counts);
#endif
}

/* Of the window's four loci around that key, the nearest that has the core; else WINDOW. */
SEINE_KERNEL_CODE unsigned find_candidate(const chain_window *window, int32_t key, unsigned above) {
    uint32_t best = (BAND_WIDTH + 1) << 16;
    for (unsigned i = 0; i < 4; i++) {
        unsigned slot = (above + i - 2) % WINDOW;
        uint32_t apart = magnitude((int32_t)((uint32_t)window->keys[slot] - (uint32_t)key));
        uint32_t rank = apart & 0xFFFF ? UINT32_MAX : apart | slot;
        best = rank < best ? rank : best;
    }
    return best >> 16 <= BAND_WIDTH ? best % WINDOW : (unsigned)WINDOW;
}

/* The matched lanes before the first link that is too long. */
SEINE_KERNEL_CODE uint32_t linked_lanes(uint32_t matched, bool has_anchors) {
    if (!matched) return 0;
    uint32_t from_first = has_anchors ? UINT32_MAX : UINT32_MAX << seine_lowest_bit32(matched);
    uint32_t too_long = (uint32_t)seine_all_of_next(~matched & from_first, LONGEST_LINK);
    return too_long ? matched & ((1U << seine_lowest_bit32(too_long)) - 1) : matched;
}

/* What each lane has of its locus. */
typedef struct {
    SEINE_PER_THREAD(seine_locus, loci, SEINE_WARP); /* its position counts from the last anchor */
    SEINE_PER_THREAD(uint32_t, slots, SEINE_WARP);
    SEINE_PER_THREAD(bool, within, SEINE_WARP); /* the contig and the segment */
    SEINE_PER_THREAD(bool, likely, SEINE_WARP);
    SEINE_PER_THREAD(bool, anchored, SEINE_WARP);
    SEINE_PER_THREAD(bool, gapless, SEINE_WARP);
} candidates;

SEINE_KERNEL_CODE void find_candidates(const chainer *self, const chain_window *window,
                                       uint32_t origin, candidates *found) {
    SEINE_PER_THREAD(int32_t, keys, SEINE_WARP);
    SEINE_PER_THREAD(uint32_t, ranks, SEINE_WARP);
    SEINE_EACH(lane, SEINE_WARP) {
        seine_locus own = SEINE_OWN(found->loci, lane);
        own.position -= origin;
        bool within = (self->next + (int32_t)lane < self->end) &
                      (own.position + MOST_DISTANCE <= 2 * MOST_DISTANCE);
        SEINE_OWN(found->loci, lane) = own;
        SEINE_OWN(found->within, lane) = within;
        SEINE_OWN(keys, lane) = within ? (int32_t)(own.position << 16 | seine_locus_core(own)) : 0;
    }
    rank_keys(window, keys, ranks);
    SEINE_EACH(lane, SEINE_WARP) {
        SEINE_OWN(found->slots, lane) =
            find_candidate(window, SEINE_OWN(keys, lane), SEINE_OWN(ranks, lane));
        SEINE_OWN(found->gapless, lane) = false;
    }
    SEINE_EACH(lane, SEINE_WARP) {
        unsigned slot = SEINE_OWN(found->slots, lane);
        seine_locus other = {window->befores[slot % WINDOW], window->afters[slot % WINDOW], 0};
        unsigned n_differences = seine_locus_differences(SEINE_OWN(found->loci, lane), other);
        bool likely = SEINE_OWN(found->within, lane) & (slot < WINDOW) &
                      (n_differences <= MOST_GAPLESS_DIFFERENCES);
        SEINE_OWN(found->likely, lane) = likely;
        SEINE_OWN(found->anchored, lane) = likely & (n_differences <= MOST_GAPPED_DIFFERENCES);
    }
}

/* Decides which of the candidates are anchors. */
SEINE_KERNEL_CODE void choose_anchors(const chainer *self, chain_window *window,
                                      candidates *found) {
    uint32_t likely = seine_warp_ballot(found->likely);
    EACH_IN_MASK(lane, likely) {
        seine_locus own = SEINE_OWN(found->loci, lane);
        unsigned slot = SEINE_OWN(found->slots, lane);
        int32_t offset = (int32_t)own.position;
        anchor candidate = {offset, offset - (window->keys[slot] >> 16), (int32_t)slot,
                            (uint16_t)seine_flank_differences(own.before, window->befores[slot]),
                            (uint16_t)seine_flank_differences(own.after, window->afters[slot])};
        anchor chain_end = {0, 0, -1, 0, (uint16_t)self->last_after};
        window->anchors[1 + lane] = candidate;
        if (lane == seine_lowest_bit32(likely)) window->anchors[0] = chain_end;
    }
    EACH_IN_MASK(lane, likely) {
        anchor from = anchor_before(window->anchors, likely, lane), to = window->anchors[1 + lane];
        uint32_t later = likely >> lane >> 1;
        bool same = to.diagonal == from.diagonal;
        /* A lone anchor off its neighbours' diagonal is another unit of a tandem repeat. */
        bool is_outlier = later && window->anchors[2 + lane + seine_lowest_bit32(later)].diagonal ==
                                       from.diagonal;
        SEINE_OWN(found->anchored, lane) = same | (SEINE_OWN(found->anchored, lane) & !is_outlier);
        SEINE_OWN(found->gapless, lane) = same & (to.offset - from.offset >= SEINE_MARKER_BASES);
    }
}

/* The target's loci from the last anchor to the window. A new chain also takes in the loci before
 * its seed. */
SEINE_KERNEL_CODE int32_t loci_to_window(const chainer *self) {
    return self->n_anchors ? 1 : self->next - self->last.own - SEINE_WARP / 2;
}

/* Moves the chain's end to the last of the linked lanes. Returns whether the chain may go on. */
SEINE_KERNEL_CODE bool take_anchors(chainer *self, int32_t window_start, const uint32_t *slots,
                                    uint32_t linked, uint32_t gapless, uint32_t within) {
    unsigned first = seine_lowest_bit32(linked), last = seine_highest_bit(linked);
    if (!self->n_anchors) {
        self->first.own = self->next + (int32_t)first;
        self->first.other = window_start + self->direction * (int32_t)seine_warp_pick(slots, first);
    }
    self->last.own = self->next + (int32_t)last;
    self->last.other = window_start + self->direction * (int32_t)seine_warp_pick(slots, last);
    self->n_anchors += seine_popcount32(linked);
    self->n_gapless += seine_popcount32(gapless & linked);
    self->next = self->last.own + 1;
    return self->next < self->end && !(~within >> last & 2);
}

/* Adds the next anchors to the chain, and their links to each lane's counts. Returns whether the
 * chain may go on. kernels/cpu/level/extend_avx512.h does the same in vector registers. */
SEINE_KERNEL_CODE bool extend_chain(chainer *self, chain_window *window, link_counts *counts) {
    int32_t skipped = loci_to_window(self);
    candidates found;
    uint32_t origin = self->query.loci[self->last.own].position;
    SEINE_EACH(lane, SEINE_WARP) {
        int32_t at = self->next + (int32_t)lane;
        SEINE_OWN(found.loci, lane) = self->query.loci[at < self->end ? at : self->end - 1];
    }
    load_window(self, window, skipped);
    find_candidates(self, window, origin, &found);
    choose_anchors(self, window, &found);
    uint32_t linked = linked_lanes(seine_warp_ballot(found.anchored), self->n_anchors > 0);
    if (!linked) return false;

    count_links(window->anchors, linked, self->n_anchors ? linked : linked & (linked - 1), counts);
    self->last_after = window->anchors[1 + seine_highest_bit(linked)].after;
    return take_anchors(self, self->last.other + self->direction * skipped, found.slots, linked,
                        seine_warp_ballot(found.gapless), seine_warp_ballot(found.within));
}

#endif
