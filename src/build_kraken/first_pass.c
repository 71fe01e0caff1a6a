#include "src/build_kraken/first_pass.h"

#include "src/base/sort.h"

/* The sample is split among sets by hash, so that threads seldom wait for each other. */
enum { N_SETS = 16, SET_SHIFT = 60, KRAKEN_SPARE_MINIMIZERS = 8192 };

/* The first n_distinct hashes are sorted. Those that came later may repeat them. */
typedef struct {
    seine_buffer hashes;
    size_t n_distinct;
} hash_set;

typedef struct {
    const seine_blocks *blocks;
    const uint32_t *own_nodes;
    const seine_window_counts *distributions;
    pthread_mutex_t locks[N_SETS];
    hash_set sets[N_SETS];
} pass;

static void give_taxa(const pass *self, const seine_reference_block *block) {
    seine_block_sequence *sequences = (seine_block_sequence *)block->sequences;
    for (uint32_t i = 0; i < block->n_sequences; i++) {
        uint32_t node = sequences[i].taxon = self->own_nodes[sequences[i].first_counter];
        if (!self->distributions->depths) continue;
        sequences[i].depth = self->distributions->depths[node];
        sequences[i].first_counter = self->distributions->first_counters[node];
    }
}

static seine_status mask(const pass *self, const seine_loaded_block *block, seine_error *err) {
    seine_context *context = self->blocks->context;
    seine_block_worker *worker = block->worker;
    size_t plane_bytes =
        (size_t)((const char *)block->on_host.sequences - (const char *)block->on_host.gaps);
    SEINE_TRY(seine_mirror_reserve(&context->allocator, &worker->results, plane_bytes, err));
    seine_mask_job job = {.block = block->on_backend, .masked = worker->results.device};
    context->backend->kraken_build->mask(worker->stream, &job);
    seine_copy(worker->stream, (void *)block->on_backend.gaps, job.masked, plane_bytes);
    seine_download(&context->allocator, worker->stream, &worker->block, (void *)block->on_host.gaps,
                   plane_bytes);
    return seine_wait(&context->allocator, worker->stream, err);
}

/* Leaves a count and that many hashes in the worker's results. The first try has room for three
 * times the usual number, which only a repeat can exceed. */
static seine_status sample(const pass *self, const seine_loaded_block *block, seine_error *err) {
    seine_context *context = self->blocks->context;
    seine_block_worker *worker = block->worker;
    seine_mirror *results = &worker->results;
    for (uint64_t room = block->on_host.n_letters / 256;; room = *(uint64_t *)results->host) {
        size_t size_bytes = (1 + room) * sizeof(uint64_t);
        SEINE_TRY(seine_mirror_reserve(&context->allocator, results, size_bytes, err));
        seine_sample_job job = {.block = block->on_backend,
                                .hashes = (uint64_t *)results->device + 1,
                                .room = (uint32_t)room,
                                .count = results->device};
        context->backend->memory->fill(worker->stream, job.count, 0, sizeof *job.count);
        context->backend->kraken_build->sample(worker->stream, &job);
        seine_download(&context->allocator, worker->stream, results, results->host, size_bytes);
        SEINE_TRY(seine_wait(&context->allocator, worker->stream, err));
        if (*(uint64_t *)results->host <= room) return SEINE_OK;
    }
}

static void drop_repeats(hash_set *set) {
    uint64_t *hashes = SEINE_ITEMS(uint64_t, set->hashes);
    size_t count = SEINE_COUNT(uint64_t, set->hashes);
    seine_sort_words(hashes, count, SET_SHIFT);
    set->n_distinct = 0;
    for (size_t i = 0; i < count; i++)
        if (!i || hashes[i] != hashes[i - 1]) hashes[set->n_distinct++] = hashes[i];
    set->hashes.size = set->n_distinct * sizeof *hashes;
}

static seine_status add_to_set(pass *self, unsigned number, const uint64_t *hashes, uint64_t count,
                               seine_error *err) {
    hash_set *set = self->sets + number;
    pthread_mutex_lock(self->locks + number);
    for (uint64_t i = 0; i < count; i++)
        if (hashes[i] >> SET_SHIFT == number)
            seine_buffer_add(&set->hashes, hashes + i, sizeof *hashes);
    if (SEINE_COUNT(uint64_t, set->hashes) > 2 * set->n_distinct) drop_repeats(set);
    seine_status status = seine_buffer_check(&set->hashes, err);
    pthread_mutex_unlock(self->locks + number);
    return status;
}

static seine_status visit(void *user, const seine_loaded_block *block, seine_error *err) {
    pass *self = user;
    give_taxa(self, &block->on_host);
    seine_block_upload(self->blocks, block);
    if (self->blocks->settings->masks) SEINE_TRY(mask(self, block, err));
    SEINE_TRY(sample(self, block, err));
    const uint64_t *results = block->worker->results.host;
    for (uint64_t i = 0; i < N_SETS; i++)
        SEINE_TRY(add_to_set(self, (block->number + i) % N_SETS, results + 1, results[0], err));
    return seine_block_store(self->blocks, block, err);
}

seine_status seine_all_first_pass(const seine_blocks *blocks, const uint32_t *own_nodes,
                                  const seine_window_counts *distributions, uint64_t *n_minimizers,
                                  seine_error *err) {
    seine_context *context = blocks->context;
    pass self = {.blocks = blocks, .own_nodes = own_nodes, .distributions = distributions};
    for (unsigned set = 0; set < N_SETS; set++)
        self.locks[set] = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    seine_status status = seine_all_agree(
        &context->group, seine_visit_blocks(blocks, 0, UINT64_MAX, visit, &self, err), err);
    uint64_t n_sampled = 1;
    for (unsigned set = 0; set < N_SETS; set++) {
        if (!status && seine_has_peers(context)) {
            drop_repeats(self.sets + set);
            status = seine_all_gather_buffers(&context->group, &self.sets[set].hashes, err);
        }
        drop_repeats(self.sets + set);
        n_sampled += self.sets[set].n_distinct;
        seine_buffer_free(&self.sets[set].hashes);
    }
    *n_minimizers =
        n_sampled * (SEINE_SAMPLE_MODULUS / SEINE_SAMPLE_RESIDUES) + KRAKEN_SPARE_MINIMIZERS;
    return status;
}
