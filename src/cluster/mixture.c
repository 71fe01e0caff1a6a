/* A mixture's would-be members fall into two camps, which cover different parts of it and are not
 * related to each other. Disjoint pieces of one genome do so too, so the camps must also look like
 * genomes of their own. */
#include "src/cluster/mixture.h"

#include <stdlib.h>

#include "src/index/sketching.h"

enum { SPECIES_ANI = 95, MOST_COVERED = 110 * SEINE_SHARE_UNITS };
enum { OF_FIRST = 1, OF_SECOND = 2, OF_BOTH = 3 };

typedef struct {
    const seine_linker *linker;
    unsigned worker;
    size_t count;
    seine_match *members, *trials; /* members by how much of the genome they cover */
    uint8_t *kinship;              /* of each member to the two camps' anchors */
} inquiry;

typedef struct {
    size_t n_members;
    const seine_genome *largest;
    uint64_t next_bases;
} camp;

static int by_cover(const void *left, const void *right) {
    const seine_match *a = left, *b = right;
    if (a->query_aligned != b->query_aligned) return a->query_aligned - b->query_aligned;
    return (a->pair.reference > b->pair.reference) - (a->pair.reference < b->pair.reference);
}

static seine_status mark_kin(const inquiry *self, size_t anchor, uint8_t mark, seine_error *err) {
    const seine_comparison *comparison = &self->linker->comparison;
    const seine_index *index = comparison->references.index;
    uint32_t query = self->members[anchor].pair.reference;
    for (size_t i = 0; i < self->count; i++) {
        uint32_t reference = self->members[i].pair.reference;
        seine_counts counts =
            seine_count_buckets(seine_sketch_of(index, query), seine_sketch_of(index, reference),
                                index->params.sketch_size);
        self->trials[i].pair = (seine_pair){.query = query,
                                            .reference = reference,
                                            .shared = counts.shared,
                                            .query_only = counts.query_only,
                                            .reference_only = counts.reference_only};
    }
    SEINE_TRY(seine_refine_matches(comparison, self->linker->refiner, self->worker, self->trials,
                                   self->count, err));
    seine_criteria related = seine_criteria_of(SPECIES_ANI, 0, SEINE_RELATIVE_PERCENT);
    related.min_ani = (uint32_t)seine_min(related.min_ani, self->linker->criteria.min_ani);
    for (size_t i = 0; i < self->count; i++)
        if (i == anchor || seine_meets(&related, self->trials + i)) self->kinship[i] |= mark;
    return SEINE_OK;
}

static camp camp_of(const inquiry *self, uint8_t kinship) {
    camp found = {0};
    for (size_t i = 0; i < self->count; i++) {
        if (self->kinship[i] != kinship) continue;
        const seine_genome *genome = seine_genome_of(self->linker->comparison.references.index,
                                                     self->members[i].pair.reference);
        uint64_t most = found.largest ? found.largest->n_bases : 0;
        found.next_bases = seine_max(found.next_bases, seine_min(most, genome->n_bases));
        if (!found.largest || genome->n_bases > most) found.largest = genome;
        found.n_members++;
    }
    return found;
}

static bool agrees_on_size(camp self) { return 10 * self.next_bases >= 9 * self.largest->n_bases; }

/* Pieces of a genome add up to no more than it, are more broken than it, and differ in size. */
static bool are_genomes(const seine_genome *whole, camp first, camp second) {
    return 4 * (first.largest->n_bases + second.largest->n_bases) >= 5 * whole->n_bases ||
           first.largest->n_records + second.largest->n_records <= whole->n_records ||
           (agrees_on_size(first) && agrees_on_size(second));
}

/* The median of the members that are kin to no anchor; `count` if there is none. A median is not
 * misled by another mixture of the same two. */
static size_t next_anchor(const inquiry *self) {
    size_t n_before = camp_of(self, 0).n_members / 2, at = 0;
    while (at < self->count && (self->kinship[at] || n_before--))
        at++;
    return at;
}

static seine_status inquire(const inquiry *self, bool *mixed, seine_error *err) {
    const seine_match *members = self->members;
    size_t one = next_anchor(self);
    if (members[one].query_aligned + members[0].query_aligned > MOST_COVERED) return SEINE_OK;
    SEINE_TRY(mark_kin(self, one, OF_FIRST, err));
    size_t other = next_anchor(self);
    if (other == self->count ||
        members[one].query_aligned + members[other].query_aligned > MOST_COVERED)
        return SEINE_OK;
    SEINE_TRY(mark_kin(self, other, OF_SECOND, err));
    camp first = camp_of(self, OF_FIRST), second = camp_of(self, OF_SECOND);
    *mixed =
        first.largest && second.largest &&
        camp_of(self, OF_BOTH).n_members < seine_min(first.n_members, second.n_members) &&
        are_genomes(seine_genome_of(self->linker->comparison.references.index, members->pair.query),
                    first, second);
    return SEINE_OK;
}

seine_status seine_looks_mixed(const seine_linker *linker, unsigned worker,
                               const seine_match *members, size_t count, bool *mixed,
                               seine_error *err) {
    *mixed = false;
    if (count < 2) return SEINE_OK;
    inquiry self = {.linker = linker,
                    .worker = worker,
                    .count = count,
                    .members = malloc(count * sizeof *members),
                    .trials = malloc(count * sizeof *members),
                    .kinship = calloc(count, 1)};
    seine_status status = SEINE_OK;
    if (self.members && self.trials && self.kinship) {
        qsort(memcpy(self.members, members, count * sizeof *members), count, sizeof *members,
              by_cover);
        status = inquire(&self, mixed, err);
    } else {
        status = seine_no_memory(err);
    }
    free(self.members);
    free(self.trials);
    free(self.kinship);
    return status;
}
