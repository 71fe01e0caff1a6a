#include "src/profile/candidates.h"

#include <stdlib.h>

#include "src/index/sparse_markers.h"

enum { PIECE_MARKERS = 1 << 16, LEAST_STRIDE = 8 };

typedef struct {
    const seine_counted_sample *sample;
    seine_buffer firsts; /* the first genome of each piece, and then the number of genomes */
    float *bounds;       /* for each genome; 0 if it is no candidate */
} screening;

typedef struct {
    uint64_t n_markers, n_found, n_once;
} tally;

static void add_count(tally *sum, seine_marker_count count) {
    sum->n_found++;
    sum->n_once += count.n_starts == 1;
}

/* An upper bound on the share of the markers that are found, or 0 if the genome is no candidate. A
 * rare organism gives about five sparse markers, mostly seen once. Genes that are shared with an
 * abundant organism are seen many times, so those must make up a plausible share. */
static double bound_of(tally sum, double ani) {
    double n_found = (double)sum.n_found, n = (double)sum.n_markers;
    double most = n_found + 2 * sqrt(n_found) + 1;
    bool too_sparse = seine_share_of_ani(ani) * n < 8;
    bool passes = sum.n_once >= 2 ||
                  (n_found >= 2 && most >= seine_share_of_ani(ani - SEINE_MISS_MARGIN) * n);
    return sum.n_markers && (too_sparse || passes) ? fmin(1, most / n) : 0;
}

static uint32_t count_sparse(const seine_index *index, uint64_t first, uint64_t end) {
    return (uint32_t)(seine_sparse_bytes(index, first, end) / sizeof(uint64_t));
}

/* Room for that many sparse markers, and for what is found of them. Null when out of memory. */
static uint64_t *room_for(seine_buffer *memory, uint32_t count, seine_found_markers *found) {
    uint64_t *kmers = (uint64_t *)seine_buffer_room(
        memory, count * (sizeof *kmers + sizeof *found->counts + sizeof *found->places));
    if (!kmers) return NULL;
    found->counts = (seine_marker_count *)(kmers + count);
    found->places = (uint32_t *)(found->counts + count);
    return kmers;
}

static seine_status screen_piece(const seine_iteration *at, seine_error *err) {
    screening *self = at->shared;
    const seine_index *index = self->sample->index;
    const uint64_t *range = SEINE_ITEMS(uint64_t, self->firsts) + at->item;
    if (seine_should_stop(&index->context->group)) return seine_stopped(err);
    uint32_t count = count_sparse(index, range[0], range[1]), next = 0;
    seine_found_markers found = {0};
    uint64_t *kmers = room_for(at->local, count, &found);
    if (!kmers) return seine_no_memory(err);
    SEINE_TRY(seine_read_sparse_markers(index, range[0], range[1], kmers, err));
    SEINE_TRY(seine_counts_look_up(self->sample->counts, at->thread, kmers, count, &found, err));
    for (uint64_t genome = range[0]; genome < range[1]; genome++) {
        tally sum = {.n_markers = count_sparse(index, genome, genome + 1)};
        uint32_t end = count_sparse(index, range[0], genome + 1);
        for (; next < found.count && found.places[next] < end; next++)
            add_count(&sum, found.counts[next]);
        self->bounds[genome] = (float)bound_of(sum, seine_species_ani(self->sample));
    }
    return SEINE_OK;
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
                       .finish = seine_free_local_buffer};
    SEINE_TRY(seine_parallel_for(&index->context->threads, &loop, err));
    for (uint64_t genome = 0; genome < n_genomes; genome++)
        if (self->bounds[genome] > 0) seine_buffer_add(candidates, &genome, sizeof genome);
    return seine_buffer_check(candidates, err);
}

seine_status seine_screen_index(const seine_counted_sample *sample, seine_candidates *candidates,
                                seine_error *err) {
    screening self = {.sample = sample,
                      .bounds = calloc(seine_n_genomes(sample->index) + 1, sizeof *self.bounds)};
    candidates->most_found_shares = self.bounds;
    seine_status status = screen(&self, &candidates->genomes, err);
    seine_buffer_free(&self.firsts);
    return status;
}

void seine_candidates_free(seine_candidates *candidates) {
    seine_buffer_free(&candidates->genomes);
    free(candidates->most_found_shares);
}

/* Sets one bit in `stride`. */
static void mark_sparse(uint64_t *words, uint64_t n_words, uint32_t stride) {
    uint64_t comb = 0;
    for (uint32_t bit = 0; bit < 64; bit += stride)
        comb |= 1ULL << bit;
    for (uint32_t word = 0; word < n_words; word++) {
        uint32_t lead = stride - 1 - (64 * word + stride - 1) % stride;
        words[word] = lead < 64 ? comb << lead : 0;
    }
}

/* One in `stride` of the markers that are matched and found is a sparse one. `sparse` is room for
 * two bitsets of them all. A genome that is nearly the same as a chosen one, or much deeper than
 * those that share its markers, may be present with few markers of its own. */
static bool passes_again(const seine_chosen *chosen, const seine_buffer *matches,
                         seine_found_markers found, uint32_t n_sparse, uint32_t stride,
                         uint64_t *sparse, double ani) {
    uint64_t n_words = seine_plane_words((uint64_t)n_sparse * stride);
    uint64_t *shared = memset(sparse + n_words, 0, n_words * sizeof *shared);
    mark_sparse(sparse, n_words, stride);
    tally own = {.n_markers = n_sparse};
    double n_reads = 0, n_explained = 0;
    for (size_t i = 0; i < SEINE_COUNT(seine_shared_word, *matches); i++) {
        seine_shared_word match = SEINE_ITEMS(seine_shared_word, *matches)[i];
        uint64_t bits = match.bits & sparse[match.word];
        n_explained += seine_chosen_at(chosen, match.other)->n_reads * seine_popcount(bits);
        own.n_markers -= seine_popcount(bits & ~shared[match.word]);
        shared[match.word] |= bits;
    }
    for (uint32_t i = 0; i < found.count; i++) {
        if (!seine_has_bit(sparse, found.places[i])) continue;
        if (seine_has_bit(shared, found.places[i]))
            n_reads += found.counts[i].n_reads;
        else
            add_count(&own, found.counts[i]);
    }
    return 10 * own.n_markers < n_sparse ||
           (2 * own.n_markers < n_sparse && n_reads > 1.4 * n_explained) || bound_of(own, ani) > 0;
}

/* A small genome is cheap to read. */
seine_status seine_screen_again(const seine_counted_sample *sample, const seine_chosen *chosen,
                                unsigned thread, uint64_t genome, seine_buffer *scratch,
                                seine_buffer *matches, bool *passes, seine_error *err) {
    const seine_index *index = sample->index;
    uint32_t stride = (uint32_t)seine_sparse_stride(seine_genome_of(index, genome)->n_markers);
    *passes = true;
    if (!seine_n_chosen(chosen) || stride < LEAST_STRIDE) return SEINE_OK;
    if (seine_should_stop(&index->context->group)) return seine_stopped(err);
    bool has_dictionary = sample->search->dictionary;
    uint32_t count = count_sparse(index, genome, genome + 1), spacing = has_dictionary ? stride : 1;
    seine_found_markers found = {0};
    uint64_t *kmers = room_for(
        scratch, (uint32_t)seine_max(count, 2 * seine_plane_words((uint64_t)count * spacing)),
        &found);
    if (!kmers) return seine_no_memory(err);
    if (!has_dictionary)
        SEINE_TRY(seine_read_sparse_markers(index, genome, genome + 1, kmers, err));
    seine_match_query query = {
        .genome = genome, .ignored = SEINE_NOT_CHOSEN, .kmers = kmers, .n_kmers = count};
    SEINE_TRY(seine_match_chosen(chosen, sample, query, matches, err));
    if (!matches->size) return SEINE_OK;
    if (has_dictionary)
        found = seine_dictionary_found(sample->search, genome);
    else
        SEINE_TRY(seine_counts_look_up(sample->counts, thread, kmers, count, &found, err));
    *passes =
        passes_again(chosen, matches, found, count, spacing, kmers, seine_species_ani(sample));
    return SEINE_OK;
}
