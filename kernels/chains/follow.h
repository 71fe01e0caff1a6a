/* Following a chain: the next 32 loci each look for their core where the guide predicts it. */
#ifndef SEINE_CHAINS_FOLLOW_H
#define SEINE_CHAINS_FOLLOW_H

#include "kernels/chains/seek.h"

enum {
    /* Of 24 flanking bases. A locus that keeps its distance from the last may differ more than one
     * that does not, which in AT-rich genomes would often be there by chance. */
    MOST_SHIFTED_DIFFERENCES = 8,
    MOST_STEADY_DIFFERENCES = 12,
    /* At 85% identity, 1 link in 500 is longer, in loci. */
    LONGEST_LINK = 16,
    /* In bases: how far a match may be from its expected place, and from the guide. */
    MOST_DRIFT = 500,
    REACH = 30000,
    /* A longer gap counts as a break between two alignments, not as differences. */
    LONGEST_GAP = 100,
    WINDOW = 2 * SEINE_WARP
};

/* What a link needs of the match that starts it. */
typedef struct {
    int32_t offset, drift; /* from the guide: in the walker, and that less the target's */
    uint32_t after;        /* its flank's differences */
} link_start;

/* A warp's shared memory. */
typedef struct {
    /* The target's next loci. A key is a locus's offset from the guide above its core. */
    int32_t keys[WINDOW];
    uint32_t befores[WINDOW], afters[WINDOW];
    link_start starts[1 + SEINE_WARP]; /* the guide's, and then each lane's */
} walk_room;

typedef struct {
    uint32_t flanks, differences, difference_pairs, linked_bases, gap_bases;
} link_sums;

/* The window starts that many of the target's loci after the guide. */
SEINE_TEAM_CODE void load_window(const walk *self, walk_room *room, int32_t skipped) {
    uint32_t origin = self->target.loci[self->guide.other].position;
    SEINE_EACH(lane, SEINE_WARP) {
        for (unsigned slot = lane; slot < WINDOW; slot += SEINE_WARP) {
            int32_t steps = skipped + (int32_t)slot;
            uint32_t at = (uint32_t)(self->guide.other + self->direction * steps);
            int32_t key = steps < 0 ? INT32_MIN : INT32_MAX;
            if (at < self->target.n_loci) {
                seine_locus locus = seine_locus_facing(self->target.loci[at], self->direction < 0);
                int32_t offset = (int32_t)((locus.position - origin) * (uint32_t)self->direction);
                if (magnitude(offset) <= INT16_MAX)
                    key = offset * 65536 + (int32_t)seine_locus_core(locus);
                room->befores[slot] = locus.before;
                room->afters[slot] = locus.after;
            }
            room->keys[slot] = key;
        }
    }
}

/* For each lane, how many of the window's keys but the last are less than its own. */
SEINE_TEAM_CODE void rank_keys(const walk_room *room, const int32_t *keys, uint32_t *ranks) {
#ifdef __CUDACC__
    ranks[0] = 0;
    for (unsigned step = WINDOW / 2; step; step /= 2)
        ranks[0] += room->keys[ranks[0] + step - 1] < keys[0] ? step : 0;
#else
    /* Counting in vectors beats a search for each. */
    int32_t greatest = INT32_MIN;
    uint32_t counts[SEINE_WARP] = {0};
    for (unsigned lane = 0; lane < SEINE_WARP; lane++)
        greatest = keys[lane] > greatest ? keys[lane] : greatest;
    for (unsigned slot = 0; slot < WINDOW - 1 && room->keys[slot] < greatest; slot++)
        for (unsigned lane = 0; lane < SEINE_WARP; lane++)
            counts[lane] += room->keys[slot] < keys[lane];
    __builtin_memcpy(ranks, counts, sizeof counts);
#endif
}

/* Of the window's four loci around that key, the nearest that has the core; else WINDOW. */
SEINE_TEAM_CODE unsigned find_partner(const walk_room *room, int32_t key, unsigned above) {
    uint32_t best = (MOST_DRIFT + 1) << 16;
    for (unsigned i = 0; i < 4; i++) {
        unsigned slot = (above + i - 2) % WINDOW;
        uint32_t apart = magnitude((int32_t)((uint32_t)room->keys[slot] - (uint32_t)key));
        uint32_t rank = apart & 0xFFFF ? UINT32_MAX : apart | slot;
        best = rank < best ? rank : best;
    }
    return best >> 16 <= MOST_DRIFT ? best % WINDOW : (unsigned)WINDOW;
}

SEINE_TEAM_CODE void add_flank(link_sums *sums, uint32_t n_differences) {
    uint32_t counted = n_differences == SEINE_DISPLACED ? 0 : n_differences;
    sums->flanks += n_differences != SEINE_DISPLACED;
    sums->differences += counted;
    sums->difference_pairs += counted * (counted - 1) / 2;
}

SEINE_TEAM_CODE void add_link(link_sums *sums, link_start from, link_start to, uint32_t before) {
    uint32_t gap = magnitude(to.drift - from.drift);
    if (gap > LONGEST_GAP) return;
    sums->linked_bases += (uint32_t)(to.offset - from.offset);
    sums->gap_bases += gap;
    if (gap) return;
    add_flank(sums, from.after);
    add_flank(sums, before);
}

/* The matched lanes before the first link that is too long. */
SEINE_TEAM_CODE uint32_t linked_lanes(uint32_t matched, bool has_matches) {
    if (!matched) return 0;
    uint32_t from_first = has_matches ? UINT32_MAX : UINT32_MAX << seine_lowest_bit(matched);
    uint32_t too_long = (uint32_t)seine_all_of_next(~matched & from_first, LONGEST_LINK);
    return too_long ? matched & ((1U << seine_lowest_bit(too_long)) - 1) : matched;
}

/* What each lane has of its locus. */
typedef struct {
    SEINE_PER_THREAD(seine_locus, loci, SEINE_WARP); /* its position counts from the guide */
    SEINE_PER_THREAD(uint32_t, slots, SEINE_WARP);
    SEINE_PER_THREAD(uint32_t, befores, SEINE_WARP); /* its flanks' differences */
    SEINE_PER_THREAD(uint32_t, afters, SEINE_WARP);
    SEINE_PER_THREAD(bool, within, SEINE_WARP); /* the contig and the leg */
    SEINE_PER_THREAD(bool, likely, SEINE_WARP);
    SEINE_PER_THREAD(bool, matches, SEINE_WARP);
    SEINE_PER_THREAD(bool, steady, SEINE_WARP);
} findings;

SEINE_TEAM_CODE void find_partners(const walk *self, const walk_room *room, findings *found) {
    uint32_t origin = self->walker.loci[self->guide.own].position;
    SEINE_PER_THREAD(int32_t, keys, SEINE_WARP);
    SEINE_PER_THREAD(uint32_t, ranks, SEINE_WARP);
    SEINE_EACH(lane, SEINE_WARP) {
        int32_t at = self->next + (int32_t)lane;
        seine_locus own = self->walker.loci[at < self->end ? at : self->end - 1];
        own.position -= origin;
        bool within = (at < self->end) & (own.position + REACH <= 2 * REACH);
        SEINE_OWN(found->loci, lane) = own;
        SEINE_OWN(found->within, lane) = within;
        SEINE_OWN(keys, lane) = within ? (int32_t)(own.position << 16 | seine_locus_core(own)) : 0;
    }
    rank_keys(room, keys, ranks);
    SEINE_EACH(lane, SEINE_WARP) {
        SEINE_OWN(found->slots, lane) =
            find_partner(room, SEINE_OWN(keys, lane), SEINE_OWN(ranks, lane));
        SEINE_OWN(found->befores, lane) = SEINE_OWN(found->afters, lane) = 0;
        SEINE_OWN(found->steady, lane) = false;
    }
    SEINE_EACH(lane, SEINE_WARP) {
        unsigned slot = SEINE_OWN(found->slots, lane);
        seine_locus other = {room->befores[slot % WINDOW], room->afters[slot % WINDOW], 0};
        unsigned n_differences = seine_locus_differences(SEINE_OWN(found->loci, lane), other);
        bool likely = SEINE_OWN(found->within, lane) & (slot < WINDOW) &
                      (n_differences <= MOST_STEADY_DIFFERENCES);
        SEINE_OWN(found->likely, lane) = likely;
        SEINE_OWN(found->matches, lane) = likely & (n_differences <= MOST_SHIFTED_DIFFERENCES);
    }
}

/* The last of those lanes before this one, or else the guide. */
SEINE_TEAM_CODE link_start start_before(const walk_room *room, uint32_t lanes, unsigned lane) {
    return room->starts[seine_highest_bit((lanes & ((1U << lane) - 1)) << 1 | 1)];
}

/* Settles which of the likely partners are matches. */
SEINE_TEAM_CODE void weigh_partners(const walk *self, walk_room *room, bool counts,
                                    findings *found) {
    uint32_t likely = seine_warp_ballot(found->likely);
    EACH_OF(lane, likely) {
        seine_locus own = SEINE_OWN(found->loci, lane);
        unsigned slot = SEINE_OWN(found->slots, lane);
        if (counts) {
            SEINE_OWN(found->befores, lane) =
                seine_flank_differences(own.before, room->befores[slot]);
            SEINE_OWN(found->afters, lane) = seine_flank_differences(own.after, room->afters[slot]);
        }
        int32_t offset = (int32_t)own.position;
        link_start start = {offset, offset - (room->keys[slot] >> 16),
                            SEINE_OWN(found->afters, lane)};
        link_start guide = {0, 0, self->guide_after};
        room->starts[1 + lane] = start;
        if (lane == seine_lowest_bit(likely)) room->starts[0] = guide;
    }
    EACH_OF(lane, likely) {
        link_start from = start_before(room, likely, lane), to = room->starts[1 + lane];
        uint32_t later = likely >> lane >> 1;
        bool same = to.drift == from.drift;
        /* Alone off the diagonal, it has met another unit of a tandem repeat. */
        bool astray = later && room->starts[2 + lane + seine_lowest_bit(later)].drift == from.drift;
        SEINE_OWN(found->matches, lane) = same | (SEINE_OWN(found->matches, lane) & !astray);
        SEINE_OWN(found->steady, lane) = same & (to.offset - from.offset >= SEINE_MARKER_BASES);
    }
}

/* Adds the next matches to the chain, and with `counts` their links to each lane's sums. Returns
 * whether the chain may go on. */
SEINE_TEAM_CODE bool follow(walk *self, walk_room *room, bool counts, link_sums *sums) {
    /* A new chain also takes in the loci before its seed. */
    int32_t skipped = self->n_matches ? 1 : self->next - self->guide.own - SEINE_WARP / 2;
    findings found;
    load_window(self, room, skipped);
    find_partners(self, room, &found);
    weigh_partners(self, room, counts, &found);
    uint32_t linked = linked_lanes(seine_warp_ballot(found.matches), self->n_matches > 0);
    if (!linked) return false;

    unsigned first = seine_lowest_bit(linked), last = seine_highest_bit(linked);
    uint32_t counted = self->n_matches ? linked : linked & (linked - 1);
    if (counts) {
        EACH_OF(lane, counted) {
            add_link(&SEINE_OWN(sums, lane), start_before(room, linked, lane),
                     room->starts[1 + lane], SEINE_OWN(found.befores, lane));
        }
    }
    int32_t window_start = self->guide.other + self->direction * skipped;
    if (!self->n_matches) {
        self->first.own = self->next + (int32_t)first;
        self->first.other =
            window_start + self->direction * (int32_t)seine_warp_pick(found.slots, first);
    }
    self->guide.own = self->next + (int32_t)last;
    self->guide.other =
        window_start + self->direction * (int32_t)seine_warp_pick(found.slots, last);
    self->guide_after = seine_warp_pick(found.afters, last);
    self->n_matches += seine_popcount32(linked);
    self->n_steady += seine_popcount32(seine_warp_ballot(found.steady) & linked);
    self->next = self->guide.own + 1;
    return self->next < self->end && !(~seine_warp_ballot(found.within) >> last & 2);
}

#endif
