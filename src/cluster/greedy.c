/* The work goes in waves. A wave is those of the next unsettled genomes that the sketches link to
 * no earlier one of them, so none can be a member of another, and the result is that of taking one
 * genome at a time. Only pairs with a representative are ever refined. */
#include "src/cluster/greedy.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_WINDOW = 16, WINDOW_PER_WAVE = 4 };

typedef struct {
    double score, quality;
    uint32_t genome;
} entrant;

/* The queue starts as all genomes, best first. A mixed one is queued again at the end. */
typedef struct {
    seine_linker *linker;
    const double *scores;
    seine_membership *memberships;
    uint32_t *queue;
    uint64_t *places, n_queued, first_open;

    uint32_t wave[SEINE_MOST_CHOSEN], wave_size;
    seine_buffer matches;
    uint64_t mixed[SEINE_MOST_CHOSEN / 64];
    pthread_mutex_t lock; /* guards `mixed` */
    _Atomic uint32_t n_examined;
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
    const entrant *a = left, *b = right;
    if (a->score != b->score) return a->score > b->score ? -1 : 1;
    if (a->quality != b->quality) return a->quality > b->quality ? -1 : 1;
    return (a->genome > b->genome) - (a->genome < b->genome);
}

static void enqueue(greedy *self, uint32_t genome) {
    self->places[genome] = self->n_queued;
    self->queue[self->n_queued++] = genome;
}

static seine_status queue_all(greedy *self, seine_error *err) {
    const seine_index *index = self->linker->comparison.references.index;
    size_t n_genomes = seine_n_genomes(index);
    entrant *entrants = calloc(n_genomes + 1, sizeof *entrants);
    self->queue = calloc(2 * n_genomes + 1, sizeof *self->queue);
    self->places = calloc(n_genomes + 1, sizeof *self->places);
    bool ready = entrants && self->queue && self->places;
    for (uint32_t i = 0; ready && i < n_genomes; i++)
        entrants[i] = (entrant){.score = isnan(self->scores[i]) ? -INFINITY : self->scores[i],
                                .quality = quality_of(seine_genome_of(index, i)),
                                .genome = i};
    if (ready) qsort(entrants, n_genomes, sizeof *entrants, best_first);
    for (size_t i = 0; ready && i < n_genomes; i++)
        enqueue(self, entrants[i].genome);
    free(entrants);
    return ready ? SEINE_OK : seine_no_memory(err);
}

static bool is_open(const greedy *self, uint64_t place) {
    uint32_t genome = self->queue[place];
    return !self->memberships[genome].settled && self->places[genome] == place;
}

/* Leaves the wave empty when all are settled. */
static seine_status choose_wave(greedy *self, seine_error *err) {
    uint64_t window = seine_min(
        SEINE_MOST_CHOSEN, seine_max(LEAST_WINDOW, (uint64_t)WINDOW_PER_WAVE * self->wave_size));
    while (self->first_open < self->n_queued && !is_open(self, self->first_open))
        self->first_open++;
    self->wave_size = 0;
    for (uint64_t place = self->first_open; place < self->n_queued && self->wave_size < window;
         place++)
        if (is_open(self, place)) self->wave[self->wave_size++] = self->queue[place];
    return self->wave_size ? seine_keep_unlinked(self->linker, self->wave, &self->wave_size, err)
                           : SEINE_OK;
}

/* The first match whose query is that genome or a later one. */
static size_t first_match(const greedy *self, uint64_t genome) {
    size_t low = 0, high = SEINE_COUNT(seine_match, self->matches);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (SEINE_ITEMS(seine_match, self->matches)[middle].pair.query < genome)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static seine_status find_mixed(void *shared, unsigned worker, seine_error *err) {
    greedy *self = shared;
    const seine_comm *comm = self->linker->comparison.context->comm;
    for (uint32_t i; (i = self->n_examined++ * (uint32_t)comm->size + (uint32_t)comm->rank) <
                     self->wave_size;) {
        size_t begin = first_match(self, self->wave[i]),
               end = first_match(self, self->wave[i] + 1ULL);
        if (begin == end || self->memberships[self->wave[i]].mixed) continue;
        bool mixed;
        SEINE_TRY(seine_looks_mixed(self->linker, worker,
                                    SEINE_ITEMS(seine_match, self->matches) + begin, end - begin,
                                    self->memberships, &mixed, err));
        pthread_mutex_lock(&self->lock);
        self->mixed[i / 64] |= (uint64_t)mixed << i % 64;
        pthread_mutex_unlock(&self->lock);
    }
    return SEINE_OK;
}

static seine_status all_find_mixed(greedy *self, seine_error *err) {
    seine_context *context = self->linker->comparison.context;
    unsigned n_workers = (unsigned)seine_min(context->n_threads, self->wave_size);
    memset(self->mixed, 0, sizeof self->mixed);
    self->n_examined = 0;
    SEINE_TRY(seine_all_agree(&context->group,
                              seine_run_workers(&context->group, n_workers, find_mixed, self, err),
                              err));
    seine_all_or(&context->group, self->mixed, seine_plane_words(self->wave_size));
    return SEINE_OK;
}

/* A member takes the nearest of the representatives before it, and of equals the first. */
static void offer_representative(greedy *self, seine_match match) {
    seine_membership *own = self->memberships + match.pair.query;
    if (own->settled && (match.ani != own->match.ani ? match.ani < own->match.ani
                                                     : self->places[match.pair.reference] >
                                                           self->places[own->match.pair.reference]))
        return;
    self->linker->comparison.context->statistics.done_bytes += !own->settled;
    own->settled = true;
    own->match = match;
}

static void make_representative(greedy *self, uint32_t genome) {
    offer_representative(self, (seine_match){.pair = {.query = genome, .reference = genome},
                                             .ani = 100 * SEINE_ANI_UNITS,
                                             .query_aligned = 100 * SEINE_SHARE_UNITS,
                                             .reference_aligned = 100 * SEINE_SHARE_UNITS,
                                             .kind = SEINE_ALIGNED});
    const seine_match *matches = SEINE_ITEMS(seine_match, self->matches);
    for (size_t i = first_match(self, genome), end = first_match(self, genome + 1ULL); i < end; i++)
        if (seine_meets(&self->linker->criteria, matches + i))
            offer_representative(self, seine_match_mirrored(matches + i));
}

static seine_status all_run_waves(greedy *self, seine_error *err) {
    seine_context *context = self->linker->comparison.context;
    SEINE_TRY(seine_all_agree(&context->group, queue_all(self, err), err));
    for (;;) {
        SEINE_TRY(seine_all_agree(&context->group, choose_wave(self, err), err));
        if (!self->wave_size) return SEINE_OK;
        SEINE_TRY(seine_all_link(self->linker, self->wave, self->wave_size, self->places,
                                 &self->matches, err));
        SEINE_TRY(all_find_mixed(self, err));
        for (uint32_t i = 0; i < self->wave_size; i++) {
            uint32_t genome = self->wave[i];
            bool mixed = self->mixed[i / 64] >> i % 64 & 1;
            self->memberships[genome].mixed |= mixed;
            /* A score is the user's word, and stands. */
            if (mixed && isnan(self->scores[genome]))
                enqueue(self, genome);
            else
                make_representative(self, genome);
        }
        seine_progress_tick(&context->statistics);
    }
}

seine_status seine_all_cluster_greedily(seine_linker *linker, const double *scores,
                                        seine_membership *memberships, seine_error *err) {
    greedy self = {.linker = linker,
                   .scores = scores,
                   .memberships = memberships,
                   .lock = PTHREAD_MUTEX_INITIALIZER};
    seine_status status = all_run_waves(&self, err);
    free(self.queue);
    free(self.places);
    seine_buffer_free(&self.matches);
    return status;
}
