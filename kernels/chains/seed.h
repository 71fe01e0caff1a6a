/* The state of a warp that maps one genome's loci to another's, and how it starts a chain: at a
 * seed among the next 32 loci. */
#ifndef SEINE_CHAINS_SEED_H
#define SEINE_CHAINS_SEED_H

#include "kernels/math/chaining.h"
#include "kernels/text/warp.h"

enum {
    /* Of 24 flanking bases. Unrelated loci of one seed pass 3 times in 10,000. */
    MOST_SEED_DIFFERENCES = 5,
    /* In loci, within 32 of them: as many as lost and gained cores put between two copies. */
    MOST_SEED_DRIFT = 12,
    MOST_SEED_GROUPS = 4
};

/* Locus numbers in the query and the target. */
typedef struct {
    int32_t own, other;
} locus_pair;

/* The same in all lanes. `last` is the chain's last anchor, or its seed while it has none. */
typedef struct {
    seine_loci query, target;
    int32_t next, end; /* the query's loci that are left */
    locus_pair last, first;
    int32_t direction; /* in the target */
    uint32_t last_after, n_anchors;
    uint32_t n_gapless; /* links with no gap whose markers do not overlap */
} chainer;

/* A step for the lanes in a mask. The host loops over its set bits, which avoids branch misses. */
#ifdef __CUDACC__
#define EACH_IN_MASK(lane, lanes) SEINE_EACH(lane, SEINE_WARP) if ((lanes) >> (lane) & 1)
#else
#define EACH_IN_MASK(lane, lanes)                                                          \
    for (uint32_t left_ = (lanes), lane; left_ && ((lane) = seine_lowest_bit32(left_), 1); \
         left_ &= left_ - 1)
#endif

SEINE_KERNEL_CODE uint32_t magnitude(int32_t x) { return x < 0 ? 0 - (uint32_t)x : (uint32_t)x; }

SEINE_KERNEL_CODE int32_t not_negative(int32_t x) { return x < 0 ? 0 : x; }

SEINE_KERNEL_CODE uint32_t sum_over_lanes(const uint32_t *values) {
#ifdef __CUDACC__
    return warp_sum(values[0]);
#else
    uint32_t sum = 0;
    for (unsigned lane = 0; lane < SEINE_WARP; lane++)
        sum += values[lane];
    return sum;
#endif
}

#define NO_SEED UINT32_MAX

/* The target's locus with the same seed. */
typedef struct {
    uint32_t place; /* its number, doubled, plus 1 if it is flipped; or NO_SEED */
    uint32_t n_differences;
} seed_hit;

SEINE_KERNEL_CODE bool is_seed_entry(uint32_t entry, uint32_t hash, uint32_t n_loci) {
    uint32_t locus = entry >> seine_check_bits(n_loci);
    return (locus < n_loci) & (entry == seine_seed_entry(hash, locus, n_loci));
}

SEINE_KERNEL_CODE seed_hit find_seed(seine_loci target, seine_locus own) {
    seed_hit hit = {NO_SEED, 0};
    uint32_t n = target.n_loci;
    uint32_t hash = seine_seed_hash(own, n), entry = seine_slots(target)[seine_seed_slot(hash, n)];
    if (!is_seed_entry(entry, hash, n)) return hit;
    uint32_t found = entry >> seine_check_bits(n);
    bool flipped = seine_loci_are_flipped(own, target.loci[found]);
    seine_locus other = seine_locus_facing(target.loci[found], flipped);
    bool same = !(((own.before ^ other.before) | (own.after ^ other.after)) & seine_seed_mask(n));
    hit.n_differences = seine_locus_differences(own, other);
    if (same && hit.n_differences <= MOST_SEED_DIFFERENCES) hit.place = 2 * found + flipped;
    return hit;
}

/* The lanes among the next loci for which find_seed may succeed. Most loci that start no chain
 * fail at its first test, which the host takes for all lanes in loops that have no branch. */
SEINE_KERNEL_CODE uint32_t lanes_to_seed(const chainer *self) {
#ifndef __CUDACC__
    if ((uint32_t)self->next + SEINE_WARP > self->query.n_loci) return UINT32_MAX;
    const seine_locus *own = self->query.loci + self->next;
    uint32_t n = self->target.n_loci, hashes[SEINE_WARP], entries[SEINE_WARP];
    bool passes[SEINE_WARP];
    for (unsigned lane = 0; lane < SEINE_WARP; lane++)
        hashes[lane] = seine_seed_hash(own[lane], n);
    for (unsigned lane = 0; lane < SEINE_WARP; lane++)
        entries[lane] = seine_slots(self->target)[seine_seed_slot(hashes[lane], n)];
    for (unsigned lane = 0; lane < SEINE_WARP; lane++)
        passes[lane] = is_seed_entry(entries[lane], hashes[lane], n);
    return seine_warp_ballot(passes);
#else
    (void)self;
    return UINT32_MAX;
#endif
}

/* Seeds on about one diagonal, which are of one copy in the target. */
typedef struct {
    uint32_t lanes, n_differences;
} seed_group;

/* The first of those lanes, and the others that agree with it. */
SEINE_KERNEL_CODE seed_group group_seeds(const uint32_t *places, const uint32_t *differences,
                                         uint32_t lanes) {
    unsigned first = seine_lowest_bit32(lanes);
    uint32_t origin = seine_warp_pick(places, first);
    SEINE_PER_THREAD(bool, agrees, SEINE_WARP);
    SEINE_PER_THREAD(uint32_t, counted, SEINE_WARP);
    SEINE_EACH(lane, SEINE_WARP) {
        uint32_t place = SEINE_OWN(places, lane), step = place / 2 - origin / 2;
        uint32_t drift = magnitude((int32_t)((origin % 2 ? 0 - step : step) - (lane - first)));
        SEINE_OWN(agrees, lane) =
            (lanes >> lane & 1) & (place % 2 == origin % 2) & (drift <= MOST_SEED_DRIFT);
        SEINE_OWN(counted, lane) = SEINE_OWN(agrees, lane) ? SEINE_OWN(differences, lane) : 0;
    }
    seed_group group = {seine_warp_ballot(agrees), sum_over_lanes(counted)};
    return group;
}

/* Where the target has similar copies, seeds lead to one or another. Of the groups that overlap,
 * this takes the one with the fewest differences per seed. */
SEINE_KERNEL_CODE uint32_t best_seeds(const uint32_t *places, const uint32_t *differences,
                                      uint32_t lanes) {
    seed_group best = group_seeds(places, differences, lanes);
    lanes &= ~best.lanes;
    SEINE_KEEP_ROLLED
    for (unsigned n_groups = 1; lanes && n_groups < MOST_SEED_GROUPS; n_groups++) {
        uint32_t n_best = seine_popcount32(best.lanes);
        if (n_best > 2 && seine_lowest_bit32(lanes) > seine_highest_bit(best.lanes)) break;
        seed_group next = group_seeds(places, differences, lanes);
        uint32_t n_next = seine_popcount32(next.lanes);
        if (n_next > 1 &&
            (n_best == 1 || (next.n_differences + 1) * n_best < (best.n_differences + 1) * n_next))
            best = next;
        lanes &= ~next.lanes;
    }
    return best.lanes;
}

SEINE_KERNEL_CODE void start_chain(chainer *self, unsigned lane, uint32_t place) {
    self->last.own = self->next + (int32_t)lane;
    self->last.other = (int32_t)(place / 2);
    self->direction = place % 2 ? -1 : 1;
    self->n_anchors = self->n_gapless = 0;
}

/* Starts a chain at a seed among the next loci, if there is one. The last chain's diagonal is tried
 * first, so that a genome meets itself in the same copy of each repeat. */
SEINE_KERNEL_CODE bool seed_chain(chainer *self) {
    uint32_t hint = (uint32_t)(self->last.other + self->next - self->last.own);
    if (hint < self->target.n_loci &&
        !seine_locus_differences(self->query.loci[self->next], self->target.loci[hint])) {
        start_chain(self, 0, 2 * hint);
        return true;
    }
    uint32_t possible = lanes_to_seed(self);
    if (!possible) return false;
    SEINE_PER_THREAD(uint32_t, places, SEINE_WARP);
    SEINE_PER_THREAD(uint32_t, differences, SEINE_WARP);
    SEINE_PER_THREAD(bool, seeded, SEINE_WARP);
    SEINE_EACH(lane, SEINE_WARP) {
        int32_t at = self->next + (int32_t)lane;
        seed_hit hit = {NO_SEED, 0};
        if (possible >> lane & 1 && at < self->end)
            hit = find_seed(self->target, self->query.loci[at]);
        SEINE_OWN(places, lane) = hit.place;
        SEINE_OWN(differences, lane) = hit.n_differences;
        SEINE_OWN(seeded, lane) = hit.place != NO_SEED;
    }
    uint32_t lanes = seine_warp_ballot(seeded);
    if (!lanes) return false;
    unsigned lane = seine_lowest_bit32(best_seeds(places, differences, lanes));
    start_chain(self, lane, seine_warp_pick(places, lane));
    return true;
}

#endif
