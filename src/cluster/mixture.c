/* The genomes that match a mixture fall into two camps that are not kin to each other. Disjoint
 * pieces of one genome do so too, so the camps must also look like genomes of their own. */
#include "src/cluster/mixture.h"

#include <stdlib.h>

#include "src/index/sketching.h"

enum { SPECIES_ANI = 95, MOST_COVERED = 110 * SEINE_SHARE_UNITS };
enum { OF_NEITHER, OF_FIRST, OF_SECOND, OF_BOTH };

typedef struct {
    const seine_genome *facts;
    uint32_t genome, ani, cover;
    unsigned kinship; /* to the camps' anchors */
} witness;

typedef struct {
    const seine_linker *linker;
    unsigned worker;
    const seine_genome *suspect;
    seine_criteria kin;
    size_t count;
    witness *witnesses; /* by their cover */
    seine_match *trials;
} inquiry;

typedef struct {
    size_t size;
    const seine_genome *largest;
} camp;

/* A genome aligns to both halves of a mixture of sister species, but accounts for only one. */
static witness witness_of(const inquiry *self, const seine_match *match) {
    const seine_genome *facts =
        seine_genome_of(self->linker->comparison.references.index, match->pair.reference);
    uint64_t by_size =
        match->reference_aligned * facts->n_bases / seine_max(self->suspect->n_bases, 1);
    return (witness){.facts = facts,
                     .genome = match->pair.reference,
                     .ani = match->ani,
                     .cover = (uint32_t)seine_min(match->query_aligned, by_size)};
}

static int by_cover(const void *left, const void *right) {
    const witness *a = left, *b = right;
    if (a->cover != b->cover) return a->cover < b->cover ? -1 : 1;
    return (a->genome > b->genome) - (a->genome < b->genome);
}

static seine_status mark_kin(const inquiry *self, const witness *anchor, unsigned mark,
                             seine_error *err) {
    const seine_comparison *comparison = &self->linker->comparison;
    const seine_index *index = comparison->references.index;
    for (size_t i = 0; i < self->count; i++) {
        uint32_t other = self->witnesses[i].genome;
        seine_counts counts =
            seine_count_buckets(seine_sketch_of(index, anchor->genome),
                                seine_sketch_of(index, other), index->params.sketch_size);
        self->trials[i].pair = (seine_pair){.query = anchor->genome,
                                            .reference = other,
                                            .shared = counts.shared,
                                            .query_only = counts.query_only,
                                            .reference_only = counts.reference_only};
    }
    SEINE_TRY(seine_refine_matches(comparison, self->linker->refiner, self->worker, self->trials,
                                   self->count, err));
    for (size_t i = 0; i < self->count; i++)
        if (self->witnesses + i == anchor || seine_meets(&self->kin, self->trials + i))
            self->witnesses[i].kinship |= mark;
    return SEINE_OK;
}

static camp camp_of(const inquiry *self, unsigned kinship) {
    camp found = {0};
    for (const witness *one = self->witnesses; one < self->witnesses + self->count; one++) {
        if (one->kinship != kinship) continue;
        if (!found.largest || one->facts->n_bases > found.largest->n_bases)
            found.largest = one->facts;
        found.size++;
    }
    return found;
}

/* The median of those that are kin to no anchor, which another mixture is unlikely to be. */
static const witness *next_anchor(const inquiry *self) {
    size_t n_before = camp_of(self, OF_NEITHER).size / 2;
    for (const witness *one = self->witnesses; one < self->witnesses + self->count; one++)
        if (one->kinship == OF_NEITHER && !n_before--) return one;
    return NULL;
}

static bool cover_different_parts(const witness *one, const witness *other) {
    return one->cover + other->cover <= MOST_COVERED;
}

/* Whether their distances to the suspect add up to more than kin have between them. */
static bool are_distant(const inquiry *self, const witness *one, const witness *other) {
    return one->ani + other->ani < 100 * SEINE_ANI_UNITS + self->kin.min_ani + SEINE_ANI_UNITS / 2;
}

/* Pieces of a genome add up to no more than it and are more broken than it, and many pieces do not
 * all stop at one place. */
static bool are_genomes(const inquiry *self, camp first, camp second) {
    uint64_t four_sums = 4 * (first.largest->n_bases + second.largest->n_bases);
    if (four_sums < 3 * self->suspect->n_bases) return false;
    return four_sums >= 5 * self->suspect->n_bases ||
           first.largest->n_records + second.largest->n_records <= self->suspect->n_records ||
           first.size + second.size >= 4;
}

/* As against a wide species, all of whose strains are far from each other. */
static bool are_two_species(const inquiry *self, camp first, camp second) {
    return first.size >= 2 && second.size >= 2 && 4 * (first.size + second.size) >= 3 * self->count;
}

static seine_status split_from(const inquiry *self, const witness *one, bool *mixed,
                               seine_error *err) {
    bool may_split = false;
    for (witness *other = self->witnesses; other < self->witnesses + self->count; other++) {
        may_split |= cover_different_parts(one, other) || are_distant(self, one, other);
        other->kinship = OF_NEITHER;
    }
    if (!may_split) return SEINE_OK;
    SEINE_TRY(mark_kin(self, one, OF_FIRST, err));
    const witness *other = next_anchor(self);
    if (!other) return SEINE_OK;
    SEINE_TRY(mark_kin(self, other, OF_SECOND, err));
    camp first = camp_of(self, OF_FIRST), second = camp_of(self, OF_SECOND);
    *mixed = first.largest && second.largest &&
             3 * camp_of(self, OF_BOTH).size < first.size + second.size &&
             (cover_different_parts(one, other) ? are_genomes(self, first, second)
                                                : are_two_species(self, first, second));
    return SEINE_OK;
}

/* Another mixture of the same two would be kin to all, so a second anchor is tried. */
static seine_status inquire(const inquiry *self, bool *mixed, seine_error *err) {
    size_t median = self->count / 2, quartile = 3 * self->count / 4;
    if (self->count < 2) return SEINE_OK;
    SEINE_TRY(split_from(self, self->witnesses + median, mixed, err));
    return *mixed || quartile == median ? SEINE_OK
                                        : split_from(self, self->witnesses + quartile, mixed, err);
}

seine_status seine_looks_mixed(const seine_linker *linker, unsigned worker,
                               const seine_match *matches, size_t count,
                               const seine_membership *memberships, bool *mixed, seine_error *err) {
    *mixed = false;
    if (count < 2) return SEINE_OK;
    inquiry self = {.linker = linker,
                    .worker = worker,
                    .suspect =
                        seine_genome_of(linker->comparison.references.index, matches->pair.query),
                    .kin = seine_criteria_of(SPECIES_ANI, 0, SEINE_RELATIVE_PERCENT),
                    .witnesses = malloc(count * sizeof *self.witnesses),
                    .trials = malloc(count * sizeof *self.trials)};
    self.kin.min_ani = (uint32_t)seine_min(self.kin.min_ani, linker->criteria.min_ani);
    seine_status status = SEINE_OK;
    if (self.witnesses && self.trials) {
        for (size_t i = 0; i < count; i++)
            if (!memberships[matches[i].pair.reference].mixed)
                self.witnesses[self.count++] = witness_of(&self, matches + i);
        qsort(self.witnesses, self.count, sizeof *self.witnesses, by_cover);
        status = inquire(&self, mixed, err);
    } else {
        status = seine_no_memory(err);
    }
    free(self.witnesses);
    free(self.trials);
    return status;
}
