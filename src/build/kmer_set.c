#include "src/build/kmer_set.h"

#include "src/base/pages.h"
#include "src/base/text.h"

/* The filter has 16 bits for a k-mer, and more in a small set, where they cost nothing. */
enum { KMERS_PER_BLOCK = 16, SPARE_BLOCKS = 2048, SPARE_HOMES = 1024 };

void seine_kmer_set_free(seine_kmer_set *set) {
    if (!set->memory.at) return;
    if (set->is_pinned) {
        set->context->backend->memory->unpin(&set->context->device, set->memory.at);
        seine_pages_free(set->memory.at, set->memory.size_bytes);
    } else {
        seine_memory_free(&set->context->allocator, &set->memory);
    }
    *set = (seine_kmer_set){0};
}

static seine_status pin_memory(seine_kmer_set *set, size_t size_bytes, seine_error *err) {
    void *pages = seine_pages_alloc(size_bytes);
    if (!pages || !set->context->backend->memory->pin(&set->context->device, pages, size_bytes)) {
        seine_pages_free(pages, size_bytes);
        return seine_fail_as(SEINE_NO_MEMORY, err, "out of GPU memory and of pinned host memory");
    }
    set->memory = (seine_memory){.at = pages, .size_bytes = size_bytes};
    set->is_pinned = true;
    return SEINE_OK;
}

static seine_status make_empty(seine_kmer_set *set, seine_context *context,
                               const seine_kmer_set_plan *plan, seine_error *err) {
    seine_params params = {.k = plan->shape.k, .forward = !plan->shape.canonical};
    (void)seine_alphabet_of_bits(plan->shape.symbol_bits, &params.alphabet);
    SEINE_TRY(seine_params_resolve(&params, err));
    uint64_t n_blocks = plan->n_kmers / KMERS_PER_BLOCK + SPARE_BLOCKS;
    seine_kmer_set_free(set);
    *set = (seine_kmer_set){.context = context,
                            .filter = {.shape = seine_filter_shape(&params),
                                       .main = seine_shard_of(n_blocks, 0, 1),
                                       .crowded_above = SEINE_BLOCK_BITS},
                            .table = {.shape = plan->shape,
                                      .n_homes = plan->n_kmers / 2 * 3 + SPARE_HOMES,
                                      .partition = plan->partition,
                                      .n_partitions = plan->n_partitions}};
    set->filter.shape.m = seine_auto_minimizer(&set->filter.shape, plan->n_kmers);
    size_t size = n_blocks * SEINE_BLOCK_BYTES +
                  seine_kmer_table_slots(set->table.n_homes) * sizeof(uint64_t);
    seine_status status = plan->on_host ? pin_memory(set, size, err)
                                        : seine_memory_alloc(&context->allocator, &set->memory,
                                                             size, SEINE_FOR_WORK, err);
    if (status) {
        seine_error_prefix(err, "the k-mers to leave out need %s", seine_format_size(size).text);
        return status;
    }
    set->filter.main.words = set->memory.at;
    set->table.slots = set->filter.main.words + n_blocks * SEINE_BLOCK_WORDS;
    return SEINE_OK;
}

typedef struct {
    const seine_kmer_set *set;
    _Atomic uint64_t n_added;
    _Atomic bool is_full;
} filling;

static seine_status add_batch(void *user, seine_pass_worker *worker, const seine_kmers *kmers,
                              seine_error *err) {
    filling *self = user;
    seine_context *context = self->set->context;
    seine_mirror *results = &worker->results;
    const seine_kmers_added *added;
    SEINE_TRY(seine_mirror_reserve(&context->allocator, results, sizeof *added, err));
    seine_kmer_table_job job = {.table = self->set->table,
                                .kmers = *kmers,
                                .starts = seine_plane_after(kmers, 0),
                                .result = results->device};
    context->backend->memory->fill(worker->stream, job.result, 0, sizeof *added);
    context->backend->build->add_kmers(worker->stream, &job);
    context->backend->filter->insert(worker->stream, &self->set->filter, kmers);
    seine_download(&context->allocator, worker->stream, results, results->host, sizeof *added);
    SEINE_TRY(seine_wait(&context->allocator, worker->stream, err));
    added = results->host;
    self->n_added += added->n_added;
    if (added->is_full) self->is_full = true;
    return SEINE_OK;
}

seine_status seine_kmer_set_fill(seine_kmer_set *set, seine_kmer_set_plan plan,
                                 seine_passes *passes, seine_error *err) {
    /* The plan has only an estimate, and the set must be exact even if that is far off. */
    for (;; plan.n_kmers = 2 * set->count) {
        filling self = {.set = set};
        SEINE_TRY(make_empty(set, passes->index->context, &plan, err));
        SEINE_TRY(seine_visit_references(passes, add_batch, &self, SEINE_READS_STARTS, err));
        set->count = self.n_added;
        if (!self.is_full) return SEINE_OK;
    }
}

void seine_kmer_set_mask(const seine_kmer_set *set, seine_stream *stream, const seine_kmers *kmers,
                         uint64_t *hits, uint64_t *doubtful) {
    const seine_backend *backend = set->context->backend;
    backend->filter->lookup(stream, &set->filter, kmers, hits, doubtful);
    seine_kmer_table_job job = {.table = set->table,
                                .kmers = seine_kmers_at(kmers, hits),
                                .starts = (uint64_t *)kmers->starts};
    backend->build->mask_kmers(stream, &job);
}
