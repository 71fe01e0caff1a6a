#include "src/profile/candidates.h"

#include <stdlib.h>

#include "src/index/sparse_markers.h"

enum { PIECE_MARKERS = 1 << 16, LEAST_STRIDE = 8 };

typedef struct {
    const seine_counted_sample *sample;
    seine_buffer firsts; /* the first genome of each piece, and then the number of genomes */
    float *bounds;       /* for each genome; 0 if it is no candidate */
} screening;

/* An upper bound on the share of the markers that are found, or 0 if the genome is no candidate. A
 * rare organism gives about five sparse markers, mostly seen once. Genes that are shared with an
 * abundant organism are seen many times, so those must make up a plausible share. */
static double bound_of(const seine_marker_count *counts, uint64_t n_markers, double ani) {
    double n_found = 0, n_once = 0, n = (double)n_markers;
    for (uint64_t i = 0; i < n_markers; i++) {
        if (!counts[i].n_reads) continue;
        n_found++;
        n_once += counts[i].n_starts == 1;
    }
    double most = n_found + 2 * sqrt(n_found) + 1;
    bool too_sparse = seine_share_of_ani(ani) * n < 8;
    bool passes =
        n_once >= 2 || (n_found >= 2 && most >= seine_share_of_ani(ani - SEINE_MISS_MARGIN) * n);
    return n_markers && (too_sparse || passes) ? fmin(1, most / n) : 0;
}

typedef struct {
    uint64_t *kmers, count;
    seine_marker_count *counts;
} sparse_view;

static seine_status view_sparse(const seine_counted_sample *sample, unsigned thread, uint64_t first,
                                uint64_t end, seine_buffer *memory, sparse_view *view,
                                seine_error *err) {
    if (seine_should_stop(&sample->index->context->group)) return seine_stopped(err);
    view->count = seine_sparse_bytes(sample->index, first, end) / sizeof *view->kmers;
    view->kmers = (uint64_t *)seine_buffer_room(
        memory, view->count * (sizeof *view->kmers + sizeof *view->counts));
    if (!view->kmers) return seine_no_memory(err);
    view->counts = (seine_marker_count *)(view->kmers + view->count);
    SEINE_TRY(seine_read_sparse_markers(sample->index, first, end, view->kmers, err));
    return seine_counts_look_up(sample->counts, thread, view->kmers, view->count, view->counts,
                                err);
}

static seine_status screen_piece(const seine_iteration *at, seine_error *err) {
    screening *self = at->shared;
    const seine_index *index = self->sample->index;
    const uint64_t *range = SEINE_ITEMS(uint64_t, self->firsts) + at->item;
    sparse_view view = {0};
    SEINE_TRY(view_sparse(self->sample, at->thread, range[0], range[1], at->local, &view, err));
    const seine_marker_count *counts = view.counts;
    for (uint64_t genome = range[0]; genome < range[1]; genome++) {
        uint64_t n_markers = seine_sparse_bytes(index, genome, genome + 1) / sizeof(uint64_t);
        self->bounds[genome] = (float)bound_of(counts, n_markers, seine_species_ani(self->sample));
        counts += n_markers;
    }
    return SEINE_OK;
}

static seine_status free_thread(const seine_iteration *at, seine_status status, seine_error *err) {
    (void)err;
    seine_buffer_free(at->local);
    return status;
}

static seine_status screen(screening *self, seine_buffer *candidates, seine_error *err) {
    const seine_index *index = self->sample->index;
    uint64_t n_genomes = seine_n_genomes(index);
    for (uint64_t first = 0; first < n_genomes;
         first = seine_sparse_run_end(index, first, PIECE_MARKERS))
        seine_buffer_add(&self->firsts, &first, sizeof first);
    seine_buffer_add(&self->firsts, &n_genomes, sizeof n_genomes);
    if (!self->bounds || self->firsts.failed) return seine_no_memory(err);
    seine_loop loop = {.n_items = SEINE_COUNT(uint64_t, self->firsts) - 1,
                       .n_threads = self->sample->n_threads,
                       .body = screen_piece,
                       .shared = self,
                       .local_bytes = sizeof(seine_buffer),
                       .finish = free_thread};
    SEINE_TRY(seine_parallel_for(&index->context->threads, &loop, err));
    for (uint64_t genome = 0; genome < n_genomes; genome++)
        if (self->bounds[genome] > 0)
            seine_buffer_add(candidates, &(seine_screened_genome){genome, self->bounds[genome]},
                             sizeof(seine_screened_genome));
    return seine_buffer_check(candidates, err);
}

seine_status seine_screen_index(const seine_counted_sample *sample, seine_buffer *candidates,
                                seine_error *err) {
    screening self = {.sample = sample,
                      .bounds = calloc(seine_n_genomes(sample->index) + 1, sizeof *self.bounds)};
    seine_status status = screen(&self, candidates, err);
    seine_buffer_free(&self.firsts);
    free(self.bounds);
    return status;
}

/* A small genome is cheap to read. One that is nearly the same as a chosen one, or much deeper than
 * those that share its markers, may be present with few markers of its own. */
seine_status seine_screen_again(const seine_counted_sample *sample, const seine_chosen *chosen,
                                unsigned thread, uint64_t genome, seine_buffer *scratch,
                                bool *passes, seine_error *err) {
    *passes = !seine_n_chosen(chosen) ||
              seine_sparse_stride(seine_genome_of(sample->index, genome)->n_markers) < LEAST_STRIDE;
    if (*passes) return SEINE_OK;
    sparse_view view = {0};
    SEINE_TRY(view_sparse(sample, thread, genome, genome + 1, scratch, &view, err));
    uint64_t n_own = 0;
    double n_reads = 0, n_explained = 0;
    for (uint64_t i = 0; i < view.count; i++) {
        seine_chosen_search search = seine_search_chosen(chosen, view.kmers[i]);
        double expected = 0;
        for (uint32_t other; (other = seine_next_chosen(chosen, &search)) != SEINE_NOT_CHOSEN;)
            if (seine_chosen_at(chosen, other)->is_active)
                expected += seine_chosen_at(chosen, other)->n_reads;
        n_explained += expected;
        if (expected > 0)
            n_reads += view.counts[i].n_reads;
        else
            view.counts[n_own++] = view.counts[i];
    }
    *passes = 10 * n_own < view.count || (2 * n_own < view.count && n_reads > 1.4 * n_explained) ||
              bound_of(view.counts, n_own, seine_species_ani(sample)) > 0;
    return SEINE_OK;
}
