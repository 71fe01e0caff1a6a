/* The genomes that match a mixture fall into two groups that are not of one species. Disjoint
 * pieces of one genome do so too, so the groups must also look like genomes of their own. */
#include "src/cluster/mixture.h"

#include <stdlib.h>

enum { SPECIES_ANI = 95, WHOLE = 100 * SEINE_SHARE_UNITS, MOST_COVERED = 110 * SEINE_SHARE_UNITS };
enum { OF_NEITHER, OF_FIRST, OF_SECOND, OF_BOTH };

typedef struct {
    const seine_genome *facts;
    uint32_t genome, ani;
    uint32_t cover;  /* the share of the assembly that it accounts for */
    unsigned groups; /* the anchors whose species it is of */
} relative;

typedef struct {
    const seine_clustering *clustering;
    unsigned thread;
    const seine_genome *assembly;
    seine_criteria same_species;
    size_t count;
    relative *relatives; /* by their cover */
    seine_match *trials;
} mixture_test;

typedef struct {
    size_t size;
    const relative *widest; /* by cover */
    uint32_t second_cover;
} group;

/* A genome aligns to both halves of a mixture of sister species, but accounts for only one. */
static relative relative_of(const mixture_test *self, const seine_match *match) {
    const seine_genome *facts =
        seine_genome_of(self->clustering->estimator.references, match->pair.reference);
    uint64_t by_size =
        match->reference_aligned * facts->n_bases / seine_max(self->assembly->n_bases, 1);
    return (relative){.facts = facts,
                      .genome = match->pair.reference,
                      .ani = match->ani,
                      .cover = (uint32_t)seine_min(match->query_aligned, by_size)};
}

static int by_cover(const void *left, const void *right) {
    const relative *a = left, *b = right;
    if (a->cover != b->cover) return a->cover < b->cover ? -1 : 1;
    return (a->genome > b->genome) - (a->genome < b->genome);
}

static int by_genome(const void *left, const void *right) {
    uint32_t a = ((const seine_seed_hit *)left)->genome,
             b = ((const seine_seed_hit *)right)->genome;
    return (a > b) - (a < b);
}

/* Marks those of the anchor's species. Most of them share so many of its seeds that they need not
 * be refined. */
static seine_status mark_group(const mixture_test *self, const relative *anchor, unsigned mark,
                               seine_error *err) {
    seine_seed_index *index = self->clustering->seeds;
    seine_seeds seeds = seine_indexed_seeds(index, anchor->genome);
    seine_seed_hit *hits;
    size_t n_hits;
    SEINE_TRY(seine_look_up_seeds(index, self->thread, &seeds, &hits, &n_hits, err));
    qsort(hits, n_hits, sizeof *hits, by_genome);
    for (size_t i = 0; i < self->count; i++) {
        seine_seed_hit key = {.genome = self->relatives[i].genome};
        const seine_seed_hit *hit = bsearch(&key, hits, n_hits, sizeof key, by_genome);
        double identity = seine_seed_identity(
            &seeds.sampling, seine_indexed_sampling(index, key.genome), hit ? hit->n_shared : 0);
        self->trials[i] = seine_match_of((seine_candidate){anchor->genome, key.genome});
        if (key.genome == anchor->genome ||
            100 * SEINE_ANI_UNITS * identity > self->same_species.min_ani)
            self->trials[i].kind = SEINE_UNREFINED;
    }
    SEINE_TRY(seine_refine_matches(&self->clustering->estimator, self->thread, self->trials,
                                   self->count, err));
    for (size_t i = 0; i < self->count; i++)
        if (self->trials[i].kind == SEINE_UNREFINED ||
            seine_meets(&self->same_species, self->trials + i))
            self->relatives[i].groups |= mark;
    return SEINE_OK;
}

static group group_of(const mixture_test *self, unsigned groups) {
    group found = {0};
    for (const relative *one = self->relatives; one < self->relatives + self->count; one++) {
        if (one->groups != groups) continue;
        found.second_cover = found.widest ? found.widest->cover : 0;
        found.widest = one;
        found.size++;
    }
    return found;
}

/* Of the relatives that are in no group yet, takes the one of median cover, since that is unlikely
 * to be another mixture. */
static const relative *next_anchor(const mixture_test *self) {
    size_t n_before = group_of(self, OF_NEITHER).size / 2;
    for (const relative *one = self->relatives; one < self->relatives + self->count; one++)
        if (one->groups == OF_NEITHER && !n_before--) return one;
    return NULL;
}

static bool cover_different_parts(const relative *one, const relative *other) {
    return one->cover + other->cover <= MOST_COVERED;
}

/* Whether their distances to the assembly add up to more than lies within a species. */
static bool are_distant(const mixture_test *self, const relative *one, const relative *other) {
    return one->ani + other->ani <
           100 * SEINE_ANI_UNITS + self->same_species.min_ani + SEINE_ANI_UNITS / 2;
}

static bool are_alike(uint64_t one, uint64_t other) {
    return 20 * seine_min(one, other) >= 19 * seine_max(one, other);
}

/* Tells two genomes from pieces of one. Pieces lie within the assembly, have more contigs than it,
 * and differ in how much of it they cover. */
static bool are_genomes(const mixture_test *self, group first, group second) {
    const seine_genome *one = first.widest->facts, *other = second.widest->facts;
    uint64_t covered = first.widest->cover + second.widest->cover,
             total =
                 WHOLE * (one->n_bases + other->n_bases) / seine_max(self->assembly->n_bases, 1);
    bool reach_beyond = total >= seine_max(covered, WHOLE) + WHOLE / 4;
    bool are_less_broken = 4 * covered >= 3ULL * WHOLE && covered <= MOST_COVERED &&
                           one->n_records + other->n_records <= self->assembly->n_records;
    bool end_alike = are_alike(covered, WHOLE) &&
                     are_alike(first.second_cover, first.widest->cover) &&
                     are_alike(second.second_cover, second.widest->cover);
    return reach_beyond || are_less_broken || end_alike;
}

/* In one diverse species, most strains would belong to neither group. */
static bool are_two_species(const mixture_test *self, group first, group second) {
    return first.size >= 2 && second.size >= 2 && 4 * (first.size + second.size) >= 3 * self->count;
}

static seine_status split_from(const mixture_test *self, const relative *one, bool *mixed,
                               seine_error *err) {
    bool may_split = false;
    for (relative *other = self->relatives; other < self->relatives + self->count; other++) {
        may_split |= cover_different_parts(one, other) || are_distant(self, one, other);
        other->groups = OF_NEITHER;
    }
    if (!may_split) return SEINE_OK;
    SEINE_TRY(mark_group(self, one, OF_FIRST, err));
    const relative *other = next_anchor(self);
    if (!other) return SEINE_OK;
    SEINE_TRY(mark_group(self, other, OF_SECOND, err));
    group first = group_of(self, OF_FIRST), second = group_of(self, OF_SECOND);
    *mixed = first.widest && second.widest &&
             3 * group_of(self, OF_BOTH).size < first.size + second.size &&
             (cover_different_parts(one, other) ? are_genomes(self, first, second)
                                                : are_two_species(self, first, second));
    return SEINE_OK;
}

/* Another mixture of the same two would match all, so a second anchor is tried. */
static seine_status test_relatives(const mixture_test *self, bool *mixed, seine_error *err) {
    size_t median = self->count / 2, quartile = 3 * self->count / 4;
    if (self->count < 2) return SEINE_OK;
    SEINE_TRY(split_from(self, self->relatives + median, mixed, err));
    return *mixed || quartile == median ? SEINE_OK
                                        : split_from(self, self->relatives + quartile, mixed, err);
}

seine_status seine_looks_mixed(const seine_clustering *clustering, unsigned thread,
                               const seine_match *matches, size_t count, bool *mixed,
                               seine_error *err) {
    *mixed = false;
    if (count < 2) return SEINE_OK;
    mixture_test self = {
        .clustering = clustering,
        .thread = thread,
        .assembly = seine_genome_of(clustering->estimator.references, matches->pair.query),
        .same_species = {.min_ani = (uint32_t)seine_min((uint64_t)SPECIES_ANI * SEINE_ANI_UNITS,
                                                        clustering->criteria.min_ani),
                         .min_either_aligned = SEINE_RELATIVE_PERCENT * SEINE_SHARE_UNITS},
        .relatives = malloc(count * sizeof *self.relatives),
        .trials = malloc(count * sizeof *self.trials)};
    seine_status status = SEINE_OK;
    if (self.relatives && self.trials) {
        for (size_t i = 0; i < count; i++)
            if (seine_may_show_mixture(&clustering->criteria, matches + i) &&
                !clustering->memberships[matches[i].pair.reference].mixed)
                self.relatives[self.count++] = relative_of(&self, matches + i);
        qsort(self.relatives, self.count, sizeof *self.relatives, by_cover);
        status = test_relatives(&self, mixed, err);
    } else {
        status = seine_no_memory(err);
    }
    free(self.relatives);
    free(self.trials);
    return status;
}
