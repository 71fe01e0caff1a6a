#include "src/compare/refine.h"

#include <stdlib.h>

#include "src/base/threads.h"
#include "src/compare/chain_estimate.h"
#include "src/compare/loci_cache.h"

/* A few times what a GPU runs at once. */
enum { MOST_PAIRS_AT_ONCE = 2048 };

typedef struct {
    seine_lease lease;
    seine_mirror batch; /* its pairs' sums, and then the pairs */
    seine_memory work;
} refine_worker;

struct seine_refiner {
    seine_loci_cache cache;
    refine_worker workers[];
};

seine_status seine_refiner_create(const seine_index *queries, const seine_index *references,
                                  uint64_t cap_bytes, seine_refiner **refiner, seine_error *err) {
    *refiner = calloc(1, sizeof **refiner + references->context->n_threads * sizeof(refine_worker));
    if (!*refiner) return seine_no_memory(err);
    seine_status status =
        seine_loci_cache_init(&(*refiner)->cache, queries, references, cap_bytes, err);
    if (!status) return SEINE_OK;
    seine_refiner_destroy(*refiner);
    *refiner = NULL;
    return status;
}

void seine_refiner_destroy(seine_refiner *self) {
    if (!self) return;
    seine_context *context = self->cache.context;
    for (refine_worker *one = self->workers; one < self->workers + context->n_threads; one++) {
        seine_lease_free(&self->cache, &one->lease);
        seine_mirror_free(&context->allocator, &one->batch);
        seine_memory_free(&context->allocator, &one->work);
    }
    seine_loci_cache_free(&self->cache);
    free(self);
}

/* The smaller genome is mapped first, whichever is the query. */
static bool reference_is_first(seine_cached_pair pair) {
    if (pair.reference->loci.n_loci != pair.query->loci.n_loci)
        return pair.reference->loci.n_loci < pair.query->loci.n_loci;
    return pair.reference->checksum < pair.query->checksum;
}

/* Gives each pair its working memory: first all that starts zeroed, and then the lists. */
static seine_status lay_out_work(const seine_loci_cache *cache, refine_worker *self,
                                 seine_chain_pair *pairs, uint32_t n_pairs, seine_error *err) {
    uint64_t size_bytes = 0;
    for (seine_chain_pair *pair = pairs; pair < pairs + n_pairs; pair++)
        size_bytes += seine_chaining_bytes(pair->genomes[0].n_loci) +
                      seine_chaining_bytes(pair->genomes[1].n_loci);
    uint64_t grown_bytes = seine_max(size_bytes, seine_min(16 * size_bytes, cache->lease_bytes));
    SEINE_TRY(seine_memory_reserve(&cache->context->allocator, &self->work, size_bytes, grown_bytes,
                                   err));
    uint32_t *words = self->work.at;
    for (seine_chain_pair *pair = pairs; pair < pairs + n_pairs; pair++)
        for (unsigned i = 0; i < 2; i++) {
            pair->covered[i] = words;
            pair->best_scores[i] = words + seine_bitmap_words(pair->genomes[i].n_loci);
            words = pair->best_scores[i] + seine_n_checkpoints(pair->genomes[i].n_loci);
        }
    cache->context->backend->memory->fill(self->lease.stream, self->work.at, 0,
                                          (size_t)((char *)words - (char *)self->work.at));
    seine_chain *chains = (void *)words;
    for (seine_chain_pair *pair = pairs; pair < pairs + n_pairs; pair++) {
        pair->chains = chains;
        chains += seine_n_checkpoints(pair->genomes[0].n_loci) +
                  seine_n_checkpoints(pair->genomes[1].n_loci);
    }
    return SEINE_OK;
}

static seine_status refine_leased(const seine_loci_cache *cache, refine_worker *self,
                                  seine_refined *results, seine_error *err) {
    seine_context *context = cache->context;
    const seine_cached_pair *cached = SEINE_ITEMS(seine_cached_pair, self->lease.pairs);
    uint32_t n_pairs = (uint32_t)SEINE_COUNT(seine_cached_pair, self->lease.pairs);
    uint64_t pair_bytes = sizeof(seine_chain_sums) + sizeof(seine_chain_pair);
    SEINE_TRY(seine_mirror_reserve(&context->allocator, &self->batch,
                                   MOST_PAIRS_AT_ONCE * pair_bytes, err));
    seine_chain_sums *sums = memset(self->batch.host, 0, n_pairs * sizeof *sums);
    seine_chain_pair *pairs = (seine_chain_pair *)(sums + n_pairs);
    for (uint32_t i = 0; i < n_pairs; i++) {
        unsigned query = reference_is_first(cached[i]);
        pairs[i].genomes[query] = cached[i].query->loci;
        pairs[i].genomes[!query] = cached[i].reference->loci;
    }
    SEINE_TRY(lay_out_work(cache, self, pairs, n_pairs, err));
    seine_stream *stream = self->lease.stream;
    seine_upload(&context->allocator, stream, &self->batch, sums, n_pairs * pair_bytes,
                 SEINE_DIRECT);
    context->backend->markers->chain(stream, seine_on_device(&self->batch, pairs), n_pairs,
                                     self->batch.device);
    seine_download(&context->allocator, stream, &self->batch, sums, n_pairs * sizeof *sums);
    SEINE_TRY(seine_wait(&context->allocator, stream, err));
    for (uint32_t i = 0; i < n_pairs; i++)
        results[i] = seine_chain_estimate(sums + i, pairs[i].genomes, cached[i].query->level,
                                          reference_is_first(cached[i]));
    return SEINE_OK;
}

seine_status seine_refine(seine_refiner *self, unsigned worker, const seine_candidate *pairs,
                          uint64_t n_pairs, seine_refined *results, seine_error *err) {
    refine_worker *own = self->workers + worker;
    for (uint64_t done = 0; done < n_pairs;
         done += SEINE_COUNT(seine_cached_pair, own->lease.pairs)) {
        if (seine_should_stop(&self->cache.context->group)) return seine_stopped(err);
        SEINE_TRY(seine_lease_begin(&self->cache, &own->lease, pairs + done,
                                    (uint32_t)seine_min(n_pairs - done, MOST_PAIRS_AT_ONCE), err));
        seine_status status = refine_leased(&self->cache, own, results + done, err);
        seine_lease_end(&self->cache);
        if (status) return status;
    }
    return SEINE_OK;
}

typedef struct {
    seine_refiner *refiner;
    const seine_candidate *pairs;
    seine_refined *results;
    uint64_t n_pairs, portion;
} pair_list;

static seine_status refine_portion(const seine_iteration *it, seine_error *err) {
    const pair_list *list = it->shared;
    uint64_t first = it->item * list->portion;
    return seine_refine(list->refiner, it->thread, list->pairs + first,
                        seine_min(list->portion, list->n_pairs - first), list->results + first,
                        err);
}

seine_status seine_refine_in_parallel(seine_refiner *self, const seine_candidate *pairs,
                                      uint64_t n_pairs, seine_refined *results, seine_error *err) {
    if (!n_pairs) return SEINE_OK;
    seine_context *context = self->cache.context;
    pair_list list = {.refiner = self,
                      .pairs = pairs,
                      .results = results,
                      .n_pairs = n_pairs,
                      .portion = seine_min(seine_div_up(n_pairs, 2ULL * context->n_threads), 1024)};
    seine_loop loop = {.n_items = seine_div_up(n_pairs, list.portion),
                       .n_threads = context->n_threads,
                       .body = refine_portion,
                       .shared = &list};
    return seine_parallel_for(&context->threads, &loop, err);
}
