#include "src/cluster/linker.h"

#include <stdlib.h>

enum { LEAST_OVERLAP = SEINE_FRAGMENT_PERCENT * SEINE_SHARE_UNITS };

static seine_status make_runners(seine_linker *self, seine_error *err) {
    enum { STRIPS_EACH = 4 };
    seine_context *context = self->comparison.context;
    uint64_t n_genomes = self->comparison.strip.queries.n_rows;
    uint64_t rows =
        seine_min(SEINE_MOST_CHOSEN, n_genomes / (STRIPS_EACH * seine_threads_of_job(context)) + 1);
    self->strip_rows = (uint32_t)seine_round_up(rows, context->backend->sketch->tile_rows);
    self->comparison.strip.stride = seine_round_up(seine_min(n_genomes, SEINE_MOST_CHOSEN), 64);
    uint32_t max_rows = (uint32_t)seine_max(self->strip_rows, self->comparison.strip.stride);
    uint64_t n_fitting =
        seine_work_room(context) / 4 / seine_strip_runner_bytes(&self->comparison, max_rows);
    unsigned count = (unsigned)seine_max(
        1, seine_min(seine_min(context->n_threads, n_fitting), n_genomes / self->strip_rows));
    self->runners = calloc(count, sizeof *self->runners);
    self->found = calloc(count, sizeof *self->found);
    if (!self->runners || !self->found) return seine_no_memory(err);
    self->n_runners = count;
    for (unsigned i = 0; i < count; i++)
        SEINE_TRY(seine_strip_runner_init(self->runners + i, &self->comparison, max_rows, err));
    return seine_sketch_subset_init(&self->chosen, &self->comparison.references,
                                    (uint32_t)self->comparison.strip.stride, err);
}

seine_status seine_linker_init(seine_linker *self, const seine_index *index,
                               seine_criteria criteria, bool refines, seine_error *err) {
    seine_criteria loosest = criteria;
    loosest.min_both_aligned = (uint16_t)seine_min(criteria.min_both_aligned, LEAST_OVERLAP);
    /* A k-mer ANI just under the threshold may be rounded up to it. */
    double min_ani = refines ? seine_least_kmer_ani(&loosest, index->params.sketch_k)
                             : (criteria.min_ani - 1.0) / SEINE_ANI_UNITS;
    seine_selection selection = {
        .space = SEINE_ALL_PAIRS, .level = SEINE_KEEP_SIGNAL, .min_ani = min_ani};
    self->criteria = criteria;
    SEINE_TRY(seine_comparison_init(&self->comparison, NULL, index, &selection, err));
    SEINE_TRY(make_runners(self, err));
    return refines ? seine_refiner_create(NULL, index, 0, &self->refiner, err) : SEINE_OK;
}

void seine_linker_free(seine_linker *self) {
    for (unsigned i = 0; i < self->n_runners; i++) {
        seine_strip_runner_free(self->runners + i);
        seine_buffer_free(self->found + i);
    }
    free(self->runners);
    free(self->found);
    seine_refiner_destroy(self->refiner);
    seine_sketch_subset_free(&self->chosen);
    seine_comparison_free(&self->comparison);
}

static void aim(seine_strip_runner *runner, seine_sliced queries, seine_sliced references,
                seine_pair_space space) {
    runner->strip.queries = queries;
    runner->strip.references = references;
    runner->strip.space = space;
    runner->strip.stride = seine_round_up(references.n_rows, 64);
}

/* Gives the strip's next pairs, and an empty tile at its end. */
static seine_status next_pairs(seine_strip_runner *runner, seine_pair_tile *tile,
                               const seine_pair **pairs, seine_error *err) {
    SEINE_TRY(seine_strip_next(runner, tile, err));
    return seine_tile_download(tile, pairs, err);
}

seine_status seine_keep_unlinked(seine_linker *self, uint32_t *genomes, uint32_t *count,
                                 seine_error *err) {
    bool linked[SEINE_MOST_CHOSEN] = {0};
    SEINE_TRY(seine_sketch_subset_choose(&self->chosen, genomes, *count, err));
    aim(self->runners, self->chosen.sliced, self->chosen.sliced, SEINE_LATER_PAIRS);
    seine_strip_begin(self->runners, 0, *count);
    seine_pair_tile tile;
    do {
        const seine_pair *pairs;
        SEINE_TRY(next_pairs(self->runners, &tile, &pairs, err));
        for (uint64_t i = 0; i < tile.n_pairs; i++)
            linked[pairs[i].reference] = true;
    } while (tile.n_queries);
    uint32_t n_kept = 0;
    for (uint32_t i = 0; i < *count; i++)
        if (!linked[i]) genomes[n_kept++] = genomes[i];
    *count = n_kept;
    return SEINE_OK;
}

typedef struct {
    seine_linker *linker;
    const uint32_t *chosen;
    const uint64_t *places;
    _Atomic uint64_t n_strips_taken;
} sweep;

static seine_status add_candidates(const sweep *job, unsigned worker, seine_error *err) {
    seine_buffer *found = job->linker->found + worker;
    seine_pair_tile tile;
    do {
        const seine_pair *pairs;
        SEINE_TRY(next_pairs(job->linker->runners + worker, &tile, &pairs, err));
        for (uint64_t i = 0; i < tile.n_pairs; i++) {
            seine_match match = {.pair = pairs[i]};
            match.pair.reference = job->chosen[match.pair.reference];
            match = seine_match_mirrored(&match);
            if (job->places[match.pair.reference] > job->places[match.pair.query])
                seine_buffer_add(found, &match, sizeof match);
        }
    } while (tile.n_queries);
    return seine_buffer_check(found, err);
}

static seine_status sweep_strips(void *shared, unsigned worker, seine_error *err) {
    sweep *job = shared;
    seine_linker *self = job->linker;
    const seine_comm *comm = self->comparison.context->comm;
    seine_sliced all = self->comparison.references.sliced;
    aim(self->runners + worker, all, self->chosen.sliced, SEINE_ALL_PAIRS);
    self->found[worker].size = 0;
    for (;;) {
        uint64_t first = (job->n_strips_taken++ * (uint64_t)comm->size + (uint64_t)comm->rank) *
                         self->strip_rows;
        if (first >= all.n_rows) return SEINE_OK;
        seine_strip_begin(self->runners + worker, (uint32_t)first,
                          (uint32_t)seine_min(self->strip_rows, all.n_rows - first));
        SEINE_TRY(add_candidates(job, worker, err));
    }
}

static uint64_t order_of(const seine_match *match) {
    return (uint64_t)match->pair.query << 32 | match->pair.reference;
}

static int by_pair(const void *left, const void *right) {
    return (order_of(left) > order_of(right)) - (order_of(left) < order_of(right));
}

static void sort_by_pair(seine_buffer *matches) {
    if (matches->size)
        qsort(matches->data, SEINE_COUNT(seine_match, *matches), sizeof(seine_match), by_pair);
}

static bool overlaps(const seine_linker *self, const seine_match *match) {
    return match->ani >= self->criteria.min_ani && match->query_aligned >= LEAST_OVERLAP;
}

static seine_status link_own_share(sweep *job, uint32_t count, seine_buffer *matches,
                                   seine_error *err) {
    seine_linker *self = job->linker;
    SEINE_TRY(seine_sketch_subset_choose(&self->chosen, job->chosen, count, err));
    SEINE_TRY(seine_run_workers(&self->comparison.context->group, self->n_runners, sweep_strips,
                                job, err));
    for (unsigned i = 0; i < self->n_runners; i++)
        seine_buffer_add(matches, self->found[i].data, self->found[i].size);
    SEINE_TRY(seine_buffer_check(matches, err));
    sort_by_pair(matches);
    seine_match *all = SEINE_ITEMS(seine_match, *matches);
    size_t n_candidates = SEINE_COUNT(seine_match, *matches), n_kept = 0;
    SEINE_TRY(seine_refine_matches(&self->comparison, self->refiner, SEINE_ALL_THREADS, all,
                                   n_candidates, err));
    for (size_t i = 0; i < n_candidates; i++)
        if (seine_meets(&self->criteria, all + i) || overlaps(self, all + i))
            all[n_kept++] = all[i];
    matches->size = n_kept * sizeof *all;
    return SEINE_OK;
}

seine_status seine_all_link(seine_linker *self, const uint32_t *chosen, uint32_t count,
                            const uint64_t *places, seine_buffer *matches, seine_error *err) {
    seine_context *context = self->comparison.context;
    sweep job = {.linker = self, .chosen = chosen, .places = places};
    matches->size = 0;
    SEINE_TRY(seine_all_agree(&context->group, link_own_share(&job, count, matches, err), err));
    SEINE_TRY(seine_all_gather_buffers(&context->group, matches, err));
    if (seine_has_peers(context)) sort_by_pair(matches);
    return SEINE_OK;
}
