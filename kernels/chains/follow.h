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
    link_start starts[SEINE_WARP];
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

/* Of the window's four loci around that offset, the nearest that has the core; else WINDOW. */
SEINE_TEAM_CODE unsigned find_partner(const walk_room *room, int32_t offset, uint32_t core) {
    int32_t key = offset * 65536 + (int32_t)core;
    unsigned above = 0;
    for (unsigned step = WINDOW / 2; step; step /= 2)
        above += room->keys[above + step - 1] < key ? step : 0;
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
    uint32_t from_first = has_matches ? UINT32_MAX : UINT32_MAX << lowest_lane(matched);
    uint32_t too_long = (uint32_t)seine_all_of_next(~matched & from_first, LONGEST_LINK);
    return too_long ? matched & ((1U << lowest_lane(too_long)) - 1) : matched;
}

/* What each lane found for its locus. */
typedef struct {
    SEINE_PER_THREAD(uint32_t, slots, SEINE_WARP);
    SEINE_PER_THREAD(uint32_t, befores, SEINE_WARP); /* its flanks' differences */
    SEINE_PER_THREAD(uint32_t, afters, SEINE_WARP);
    SEINE_PER_THREAD(bool, likely, SEINE_WARP);
    SEINE_PER_THREAD(bool, matches, SEINE_WARP);
    SEINE_PER_THREAD(bool, steady, SEINE_WARP);
    SEINE_PER_THREAD(bool, beyond, SEINE_WARP); /* the contig or the leg */
} findings;

SEINE_TEAM_CODE void find_partners(const walk *self, walk_room *room, bool counts,
                                   findings *found) {
    uint32_t origin = self->walker.loci[self->guide.own].position;
    SEINE_EACH(lane, SEINE_WARP) {
        int32_t at = self->next + (int32_t)lane;
        seine_locus own = self->walker.loci[at < self->end ? at : self->end - 1];
        int32_t offset = (int32_t)(own.position - origin);
        bool within = at < self->end && magnitude(offset) <= REACH;
        unsigned slot = find_partner(room, within ? offset : 0, seine_locus_core(own));
        seine_locus other = {room->befores[slot % WINDOW], room->afters[slot % WINDOW], 0};
        unsigned n_differences =
            within && slot < WINDOW ? seine_locus_differences(own, other) : UINT32_MAX;
        bool likely = n_differences <= MOST_STEADY_DIFFERENCES;
        SEINE_OWN(found->slots, lane) = slot;
        SEINE_OWN(found->likely, lane) = likely;
        SEINE_OWN(found->matches, lane) = n_differences <= MOST_SHIFTED_DIFFERENCES;
        SEINE_OWN(found->beyond, lane) = !within;
        SEINE_OWN(found->befores, lane) =
            counts && likely ? seine_flank_differences(own.before, other.before) : 0;
        SEINE_OWN(found->afters, lane) =
            counts && likely ? seine_flank_differences(own.after, other.after) : 0;
        link_start start = {offset, likely ? offset - (room->keys[slot] >> 16) : 0,
                            SEINE_OWN(found->afters, lane)};
        room->starts[lane] = start;
    }
}

/* The last of those lanes before this one, or else the guide. */
SEINE_TEAM_CODE link_start start_before(const walk *self, const walk_room *room, uint32_t lanes,
                                        unsigned lane) {
    uint32_t earlier = lanes & ((1U << lane) - 1);
    link_start guide = {0, 0, self->guide_after};
    return earlier ? room->starts[highest_lane(earlier)] : guide;
}

SEINE_TEAM_CODE void find_steady(const walk *self, const walk_room *room, findings *found) {
    uint32_t likely = seine_warp_ballot(found->likely);
    SEINE_EACH(lane, SEINE_WARP) {
        link_start from = start_before(self, room, likely, lane), to = room->starts[lane];
        uint32_t later = likely >> lane >> 1;
        bool same = likely >> lane & 1 && to.drift == from.drift;
        /* Alone off the diagonal, it has met another unit of a tandem repeat. */
        bool astray = later && room->starts[lane + 1 + lowest_lane(later)].drift == from.drift;
        SEINE_OWN(found->matches, lane) = same || (SEINE_OWN(found->matches, lane) && !astray);
        SEINE_OWN(found->steady, lane) = same && to.offset - from.offset >= SEINE_MARKER_BASES;
    }
}

/* Adds the next matches to the chain, and with `counts` their links to each lane's sums. Returns
 * whether the chain may go on. */
SEINE_TEAM_CODE bool follow(walk *self, walk_room *room, bool counts, link_sums *sums) {
    /* A new chain also takes in the loci before its seed. */
    int32_t skipped = self->n_matches ? 1 : self->next - self->guide.own - SEINE_WARP / 2;
    findings found;
    load_window(self, room, skipped);
    find_partners(self, room, counts, &found);
    find_steady(self, room, &found);
    uint32_t linked = linked_lanes(seine_warp_ballot(found.matches), self->n_matches > 0);
    if (!linked) return false;

    unsigned first = lowest_lane(linked), last = highest_lane(linked);
    uint32_t counted = self->n_matches ? linked : linked & (linked - 1);
    if (counts) {
        SEINE_EACH(lane, SEINE_WARP) {
            if (counted >> lane & 1)
                add_link(&SEINE_OWN(sums, lane), start_before(self, room, linked, lane),
                         room->starts[lane], SEINE_OWN(found.befores, lane));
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
    return self->next < self->end && !(seine_warp_ballot(found.beyond) >> last & 2);
}

#endif
