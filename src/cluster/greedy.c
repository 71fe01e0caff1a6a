/* The result is that of taking one genome at a time, but the work goes in rounds. A round looks at
 * a window of the next unassigned genomes, and takes some as centroids: their candidates are looked
 * up and refined. Then each centroid in turn becomes a representative, if it is still unassigned
 * and all its earlier candidates are assigned.
 *
 * A centroid with an unassigned earlier candidate is speculative, since it may be a member. So the
 * pairs among the centroids are refined first, and only those that are left get their other pairs.
 * A round may speculate twice as much as paid off in the last, so that a species of many strains
 * takes few rounds. The choice of centroids depends on the threads' timing; the result does not. */
#include "src/cluster/greedy.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "src/cluster/mixture.h"
#include "src/compare/candidates.h"
#include "src/compare/sharing.h"

enum { LEAST_WINDOW = 64, MOST_WINDOW = 1 << 15 };
/* In pairs. A GPU refines the lower number in about the time that a round takes anyway. */
enum { LEAST_SPECULATION_ON_GPU = 1 << 14, MOST_SPECULATION = 1 << 18 };

typedef struct {
    double score, quality;
    uint32_t genome;
} ranked_genome;

/* It is followed by its unassigned earlier candidates, and then by its later ones. */
typedef struct {
    uint32_t position; /* in the window */
    uint32_t n_earlier, n_later;
} centroid;

/* What a round knows of a genome from the pairs among its centroids. */
enum { IS_CENTROID = 1, WILL_BE_ASSIGNED = 2 };

/* A genome's place is its rank. A mixture's is raised by n_genomes, so that it is taken after all
 * others. A genome that is left out has a negative place. */
typedef struct {
    seine_clustering clustering;
    seine_context *context;
    const double *scores;
    ranked_genome *ranking;
    int64_t *places, n_genomes, first_open;

    uint32_t round, window[MOST_WINDOW], window_size, most_window;
    _Atomic uint32_t *last_hit; /* the last round in which a genome was a later candidate */
    _Atomic int64_t speculation_left;
    uint8_t *flags;      /* for each genome */
    seine_buffer *found; /* centroids, by each thread */
    seine_buffer centroids, candidates, matches;
    const centroid *centroid_at[MOST_WINDOW];
    uint64_t mixed[MOST_WINDOW]; /* flags */
} greedy;

/* Size stands for completeness, less a little for contiguity: an assembly whose N50 is 1% of it
 * must be 15% larger to beat a closed one. Square roots are exact, so all hosts agree. */
static double quality_of(const seine_genome *genome) {
    double n_bases = (double)seine_max(genome->n_bases, 1);
    double contiguity =
        genome->n50 ? (double)genome->n50 / n_bases : 1 / (double)seine_max(genome->n_records, 1);
    return n_bases * sqrt(sqrt(sqrt(sqrt(sqrt(contiguity)))));
}

static int best_first(const void *left, const void *right) {
    const ranked_genome *a = left, *b = right;
    if (a->score != b->score) return a->score > b->score ? -1 : 1;
    if (a->quality != b->quality) return a->quality > b->quality ? -1 : 1;
    return (a->genome > b->genome) - (a->genome < b->genome);
}

static void rank_genomes(greedy *self) {
    const seine_index *index = self->clustering.estimator.references;
    for (uint32_t i = 0; i < self->n_genomes; i++)
        self->ranking[i] =
            (ranked_genome){.score = isnan(self->scores[i]) ? -INFINITY : self->scores[i],
                            .quality = quality_of(seine_genome_of(index, i)),
                            .genome = i};
    qsort(self->ranking, (size_t)self->n_genomes, sizeof *self->ranking, best_first);
    for (int64_t rank = 0; rank < self->n_genomes; rank++) {
        uint32_t genome = self->ranking[rank].genome;
        self->places[genome] = self->scores[genome] == SEINE_LEFT_OUT_SCORE ? -1 : rank;
    }
}

static uint32_t genome_at(const greedy *self, int64_t place) {
    return self->ranking[place % self->n_genomes].genome;
}

static bool is_open(const greedy *self, int64_t place) {
    uint32_t genome = genome_at(self, place);
    return !self->clustering.memberships[genome].assigned && self->places[genome] == place;
}

/* Mixtures enter only after all other genomes. The window is empty when all are assigned. */
static void fill_window(greedy *self) {
    while (self->first_open < 2 * self->n_genomes && !is_open(self, self->first_open))
        self->first_open++;
    int64_t end = self->first_open < self->n_genomes ? self->n_genomes : 2 * self->n_genomes;
    self->window_size = 0;
    for (int64_t place = self->first_open; place < end && self->window_size < self->most_window;
         place++)
        if (is_open(self, place)) self->window[self->window_size++] = genome_at(self, place);
}

static seine_status try_centroid(const seine_iteration *at, seine_error *err) {
    greedy *self = at->shared;
    if (!at->item && seine_should_stop(&self->context->group)) return seine_stopped(err);
    centroid head = {.position = (uint32_t)seine_own_item(self->context, at->item)};
    uint32_t genome = self->window[head.position];
    if (self->last_hit[genome] == self->round && self->speculation_left <= 0) return SEINE_OK;
    seine_seeds seeds = seine_indexed_seeds(self->clustering.seeds, genome);
    seine_seed_hit *hits;
    size_t n_hits;
    SEINE_TRY(seine_look_up_seeds(self->clustering.seeds, at->thread, &seeds, &hits, &n_hits, err));
    seine_buffer *found = self->found + at->thread;
    centroid *room = (centroid *)seine_buffer_room(found, sizeof head + n_hits * sizeof(uint32_t));
    if (!room) return seine_no_memory(err);
    uint32_t *others = (uint32_t *)(room + 1);
    for (const seine_seed_hit *hit = hits; hit < hits + n_hits; hit++)
        if (self->places[hit->genome] >= 0 && self->places[hit->genome] < self->places[genome] &&
            !self->clustering.memberships[hit->genome].assigned)
            others[head.n_earlier++] = hit->genome;
    for (const seine_seed_hit *hit = hits; hit < hits + n_hits; hit++) {
        if (self->places[hit->genome] <= self->places[genome]) continue;
        others[head.n_earlier + head.n_later++] = hit->genome;
        if (self->last_hit[hit->genome] != self->round) self->last_hit[hit->genome] = self->round;
    }
    int64_t n_others = head.n_earlier + head.n_later;
    if (head.n_earlier && atomic_fetch_sub(&self->speculation_left, n_others) <= 0) return SEINE_OK;
    *room = head;
    found->size += sizeof head + (size_t)n_others * sizeof *others;
    return SEINE_OK;
}

static seine_status all_choose_centroids(greedy *self, seine_error *err) {
    seine_context *context = self->context;
    SEINE_TRY(seine_all_alloc(&context->group, context->n_threads, sizeof *self->found,
                              &self->found, err));
    seine_loop loop = {.n_items = seine_n_own_items(context, self->window_size),
                       .body = try_centroid,
                       .shared = self};
    seine_status status = seine_all_agree(&context->group, seine_run_loop(context, loop, err), err);
    self->centroids.size = 0;
    SEINE_TRY(seine_all_join_buffers(context, self->found, status, &self->centroids, err));
    for (uint32_t position = 0; position < self->window_size; position++)
        self->centroid_at[position] = NULL;
    for (size_t at = 0; at < self->centroids.size;) {
        const centroid *head = (const centroid *)(self->centroids.data + at);
        self->centroid_at[head->position] = head;
        self->flags[self->window[head->position]] = IS_CENTROID;
        at += sizeof *head + (head->n_earlier + head->n_later) * sizeof(uint32_t);
    }
    return SEINE_OK;
}

static const uint32_t *others_of(const centroid *head) { return (const uint32_t *)(head + 1); }

static bool is_of_use(void *user, const seine_match *match) {
    const seine_criteria *criteria = user;
    return seine_meets(criteria, match) || seine_may_show_mixture(criteria, match);
}

/* Refines the centroids' pairs with later centroids, or else with all other later candidates. */
static seine_status all_refine(greedy *self, bool among_centroids, seine_error *err) {
    self->candidates.size = 0;
    for (uint32_t position = 0; position < self->window_size; position++) {
        const centroid *head = self->centroid_at[position];
        for (uint32_t i = 0; head && i < head->n_later; i++) {
            seine_candidate pair = {self->window[position], others_of(head)[head->n_earlier + i]};
            if ((self->flags[pair.reference] & IS_CENTROID) == among_centroids)
                seine_buffer_add(&self->candidates, &pair, sizeof pair);
        }
    }
    SEINE_TRY(
        seine_all_agree(&self->context->group, seine_buffer_check(&self->candidates, err), err));
    return seine_all_refine_candidates(&self->clustering.estimator, &self->candidates, is_of_use,
                                       &self->clustering.criteria, &self->matches, err);
}

static bool must_wait(const greedy *self, const centroid *head) {
    for (const uint32_t *one = others_of(head); one < others_of(head) + head->n_earlier; one++)
        if (!self->clustering.memberships[*one].assigned && !(self->flags[*one] & WILL_BE_ASSIGNED))
            return true;
    return false;
}

/* Drops the centroids that will not be accepted, unless an earlier one proves to be a mixture. */
static void drop_members(greedy *self) {
    const seine_match *matches = SEINE_ITEMS(seine_match, self->matches);
    for (uint32_t position = 0; position < self->window_size; position++) {
        const centroid **head = self->centroid_at + position;
        uint32_t genome = self->window[position];
        if (*head && (self->flags[genome] & WILL_BE_ASSIGNED || must_wait(self, *head)))
            *head = NULL;
        if (!*head) continue;
        self->flags[genome] |= WILL_BE_ASSIGNED;
        for (size_t i = seine_first_match(&self->matches, genome),
                    end = seine_first_match(&self->matches, genome + 1);
             i < end; i++)
            if (seine_meets(&self->clustering.criteria, matches + i))
                self->flags[matches[i].pair.reference] |= WILL_BE_ASSIGNED;
    }
}

static seine_status test_centroid(const seine_iteration *at, seine_error *err) {
    greedy *self = at->shared;
    uint64_t position = seine_own_item(self->context, at->item);
    uint32_t genome = self->window[position];
    if (!self->centroid_at[position] || self->clustering.memberships[genome].mixed) return SEINE_OK;
    size_t begin = seine_first_match(&self->matches, genome),
           end = seine_first_match(&self->matches, genome + 1);
    bool mixed = false;
    if (begin < end)
        SEINE_TRY(seine_looks_mixed(&self->clustering, at->thread,
                                    SEINE_ITEMS(seine_match, self->matches) + begin, end - begin,
                                    &mixed, err));
    self->mixed[position] = mixed;
    return SEINE_OK;
}

static seine_status all_find_mixed(greedy *self, seine_error *err) {
    seine_context *context = self->context;
    seine_loop loop = {.n_items = seine_n_own_items(context, self->window_size),
                       .body = test_centroid,
                       .shared = self};
    memset(self->mixed, 0, self->window_size * sizeof *self->mixed);
    SEINE_TRY(seine_all_agree(&context->group, seine_run_loop(context, loop, err), err));
    seine_all_or(&context->group, self->mixed, self->window_size);
    return SEINE_OK;
}

/* A member takes the nearest of the representatives before it, and of equals the first. */
static void offer_representative(greedy *self, seine_match match) {
    seine_membership *own = self->clustering.memberships + match.pair.query;
    if (own->assigned &&
        (match.ani != own->match.ani
             ? match.ani < own->match.ani
             : self->places[match.pair.reference] > self->places[own->match.pair.reference]))
        return;
    self->context->statistics.done_bytes += !own->assigned;
    own->assigned = true;
    own->match = match;
}

static void make_representative(greedy *self, uint32_t genome) {
    offer_representative(self, (seine_match){.pair = {.query = genome, .reference = genome},
                                             .ani = 100 * SEINE_ANI_UNITS,
                                             .query_aligned = 100 * SEINE_SHARE_UNITS,
                                             .reference_aligned = 100 * SEINE_SHARE_UNITS,
                                             .kind = SEINE_ALIGNED});
    const seine_match *matches = SEINE_ITEMS(seine_match, self->matches);
    for (size_t i = seine_first_match(&self->matches, genome),
                end = seine_first_match(&self->matches, genome + 1);
         i < end; i++)
        if (seine_meets(&self->clustering.criteria, matches + i))
            offer_representative(self, seine_match_mirrored(matches + i));
}

/* Also sets the limits of the next round. */
static void accept_centroids(greedy *self) {
    uint64_t n_done = 0, speculation = 0;
    for (uint32_t position = 0; position < self->window_size; position++)
        self->flags[self->window[position]] = 0;
    for (uint32_t position = 0; position < self->window_size; position++) {
        const centroid *head = self->centroid_at[position];
        uint32_t genome = self->window[position];
        seine_membership *own = self->clustering.memberships + genome;
        n_done += own->assigned;
        if (own->assigned || !head || must_wait(self, head)) continue;
        n_done++;
        if (head->n_earlier) speculation += 2ULL * (head->n_earlier + head->n_later);
        own->mixed |= self->mixed[position];
        /* A genome that the user has scored keeps its place. */
        if (self->mixed[position] && isnan(self->scores[genome]))
            self->places[genome] += self->n_genomes;
        else
            make_representative(self, genome);
    }
    speculation += seine_has_device_memory(self->context) ? LEAST_SPECULATION_ON_GPU : 1;
    self->speculation_left = (int64_t)seine_div_up(seine_min(speculation, MOST_SPECULATION),
                                                   (uint64_t)self->context->comm->size);
    self->most_window = (uint32_t)seine_min(seine_max(4 * n_done, LEAST_WINDOW), MOST_WINDOW);
}

static seine_status all_run_rounds(greedy *self, seine_error *err) {
    seine_group *group = &self->context->group;
    size_t n_genomes = (size_t)self->n_genomes;
    SEINE_TRY(seine_all_alloc(group, n_genomes, sizeof *self->ranking, &self->ranking, err));
    SEINE_TRY(seine_all_alloc(group, n_genomes, sizeof *self->places, &self->places, err));
    SEINE_TRY(
        seine_all_alloc(group, n_genomes, sizeof *self->last_hit, (void *)&self->last_hit, err));
    SEINE_TRY(seine_all_alloc(group, n_genomes, sizeof *self->flags, &self->flags, err));
    rank_genomes(self);
    for (fill_window(self); self->window_size; fill_window(self)) {
        self->round++;
        SEINE_TRY(all_choose_centroids(self, err));
        self->matches.size = 0;
        SEINE_TRY(all_refine(self, true, err));
        drop_members(self);
        SEINE_TRY(all_refine(self, false, err));
        SEINE_TRY(all_find_mixed(self, err));
        accept_centroids(self);
        seine_progress_tick(&self->context->statistics);
    }
    return SEINE_OK;
}

seine_status seine_all_cluster_greedily(const seine_clustering *clustering, const double *scores,
                                        seine_error *err) {
    const seine_index *index = clustering->estimator.references;
    greedy *self;
    SEINE_TRY(seine_all_alloc(&index->context->group, 1, sizeof *self, (void *)&self, err));
    self->clustering = *clustering;
    self->context = index->context;
    self->scores = scores;
    self->n_genomes = (int64_t)seine_n_genomes(index);
    self->most_window = LEAST_WINDOW;
    seine_status status = all_run_rounds(self, err);
    free(self->ranking);
    free(self->places);
    free(self->flags);
    free((void *)self->last_hit);
    seine_buffer_free(&self->centroids);
    seine_buffer_free(&self->candidates);
    seine_buffer_free(&self->matches);
    free(self);
    return status;
}
