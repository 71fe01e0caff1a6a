#include "src/compare/seed_index.h"

#include <stdlib.h>

#include "src/base/pages.h"
#include "src/compare/sharing.h"

/* The seeds are sorted in two steps, which both stay in the cache: into partitions by the highest
 * bits of their hash, and then into buckets by the next 32 bits, the key. */
enum { PARTITION_BITS = 10, N_PARTITIONS = 1 << PARTITION_BITS, ENTRIES_PER_BUCKET = 4 };

typedef struct {
    uint32_t key, row;
} entry;

typedef struct {
    entry *entries;
    uint32_t *starts; /* of each bucket, and then their end */
    uint32_t n_entries, n_buckets;
} partition;

typedef struct {
    void *at;
    size_t size_bytes;
} pages;

typedef struct {
    uint32_t *n_shared; /* for each row; all 0 between look-ups */
    seine_buffer hits;
} thread_state;

struct seine_seed_index {
    seine_context *context;
    seine_seed_rule rule;
    seine_rows rows;
    seine_sampling *samplings;
    /* A row's seeds start at its place in `hashes`, and are followed by at least one 0. */
    uint64_t *first_hashes;
    pages hashes, entries, starts;
    partition partitions[N_PARTITIONS];
    /* While sorting: for each thread's range of rows, its next entry in each partition. */
    uint32_t (*cursors)[N_PARTITIONS];
    thread_state threads[];
};

static uint64_t partition_of(uint64_t hash) { return hash >> (64 - PARTITION_BITS); }
static uint32_t key_of(uint64_t hash) { return (uint32_t)(hash >> (32 - PARTITION_BITS)); }
static uint32_t bucket_of(const partition *part, uint32_t key) {
    return (uint32_t)((uint64_t)key * part->n_buckets >> 32);
}

static uint64_t *hashes_of(const seine_seed_index *self, uint64_t row) {
    return (uint64_t *)self->hashes.at + self->first_hashes[row];
}

static seine_status allocate(pages *memory, size_t size_bytes, seine_error *err) {
    *memory = (pages){.at = seine_pages_alloc(size_bytes + 1), .size_bytes = size_bytes + 1};
    return memory->at ? SEINE_OK : seine_no_memory(err);
}

static seine_status store_seeds(void *user, unsigned thread, const seine_seeds *seeds,
                                seine_error *err) {
    (void)thread, (void)err;
    const seine_seed_index *self = user;
    memcpy(hashes_of(self, seeds->genome - self->rows.first), seeds->hashes,
           seeds->count * sizeof *seeds->hashes);
    return SEINE_OK;
}

static seine_status sample_own(seine_seed_index *self, const seine_genome_range *genomes,
                               seine_error *err) {
    self->samplings = calloc(self->rows.count + 1ULL, sizeof *self->samplings);
    self->first_hashes = calloc(self->rows.count + 1ULL, sizeof *self->first_hashes);
    self->cursors = calloc(self->context->n_threads, sizeof *self->cursors);
    if (!self->samplings || !self->first_hashes || !self->cursors) return seine_no_memory(err);
    for (uint32_t row = 0; row < self->rows.count; row++) {
        self->first_hashes[row + 1] = self->first_hashes[row] + 1;
        if (!seine_range_holds(genomes, self->rows.first + row)) continue;
        self->samplings[row] =
            seine_sampling_of(&self->rule, genomes->index, self->rows.first + row);
        self->first_hashes[row + 1] += seine_most_seeds(self->samplings + row);
    }
    SEINE_TRY(
        allocate(&self->hashes, self->first_hashes[self->rows.count] * sizeof(uint64_t), err));
    return seine_sample_genomes(genomes, &self->rule, store_seeds, self, err);
}

/* Counts a range of rows' seeds by partition or, once there is room, puts them there. */
static seine_status partition_seeds(const seine_iteration *at, seine_error *err) {
    (void)err;
    seine_seed_index *self = at->shared;
    uint32_t *cursors = self->cursors[at->item];
    uint64_t end = (at->item + 1) * self->rows.count / self->context->n_threads;
    for (uint64_t row = at->item * self->rows.count / self->context->n_threads; row < end; row++) {
        for (const uint64_t *hash = hashes_of(self, row); *hash; hash++) {
            uint32_t place = cursors[partition_of(*hash)]++;
            entry *entries = self->partitions[partition_of(*hash)].entries;
            if (entries) entries[place] = (entry){.key = key_of(*hash), .row = (uint32_t)row};
        }
    }
    return SEINE_OK;
}

static seine_status lay_out_partitions(seine_seed_index *self, seine_error *err) {
    uint64_t n_entries = 0, n_starts = 0;
    for (unsigned i = 0; i < N_PARTITIONS; i++) {
        partition *part = self->partitions + i;
        for (unsigned range = 0; range < self->context->n_threads; range++) {
            uint32_t count = self->cursors[range][i];
            self->cursors[range][i] = part->n_entries;
            part->n_entries += count;
        }
        part->n_buckets = part->n_entries / ENTRIES_PER_BUCKET + 1;
        n_entries += part->n_entries;
        n_starts += part->n_buckets + 1;
    }
    SEINE_TRY(allocate(&self->entries, n_entries * sizeof(entry), err));
    SEINE_TRY(allocate(&self->starts, n_starts * sizeof(uint32_t), err));
    self->partitions->entries = self->entries.at;
    self->partitions->starts = self->starts.at;
    for (partition *part = self->partitions; part + 1 < self->partitions + N_PARTITIONS; part++) {
        part[1].entries = part->entries + part->n_entries;
        part[1].starts = part->starts + part->n_buckets + 1;
    }
    return SEINE_OK;
}

/* A counting sort. The thread's buffer of hits is still free to hold the copy. */
static seine_status sort_partition(const seine_iteration *at, seine_error *err) {
    seine_seed_index *self = at->shared;
    const partition *part = self->partitions + at->item;
    entry *copy =
        (entry *)seine_buffer_room(&self->threads[at->thread].hits, part->n_entries * sizeof *copy);
    if (!copy) return seine_no_memory(err);
    memcpy(copy, part->entries, part->n_entries * sizeof *copy);
    for (uint32_t i = 0; i < part->n_entries; i++)
        part->starts[bucket_of(part, copy[i].key)]++;
    for (uint32_t bucket = 0; bucket < part->n_buckets; bucket++)
        part->starts[bucket + 1] += part->starts[bucket];
    for (uint32_t i = part->n_entries; i--;)
        part->entries[--part->starts[bucket_of(part, copy[i].key)]] = copy[i];
    return SEINE_OK;
}

static seine_status sort_seeds(seine_seed_index *self, seine_error *err) {
    seine_loop loop = {
        .n_items = self->context->n_threads, .body = partition_seeds, .shared = self};
    SEINE_TRY(seine_run_loop(self->context, loop, err));
    SEINE_TRY(lay_out_partitions(self, err));
    SEINE_TRY(seine_run_loop(self->context, loop, err));
    loop = (seine_loop){.n_items = N_PARTITIONS, .body = sort_partition, .shared = self};
    return seine_run_loop(self->context, loop, err);
}

seine_status seine_all_index_seeds(const seine_genome_range *genomes, const seine_seed_rule *rule,
                                   seine_seed_index **index, seine_error *err) {
    seine_context *context = genomes->index->context;
    seine_group *group = &context->group;
    SEINE_TRY(seine_all_alloc(group, 1, sizeof **index + context->n_threads * sizeof(thread_state),
                              (void *)index, err));
    seine_seed_index *self = *index;
    self->context = context;
    self->rule = *rule;
    self->rows = genomes->rows;
    SEINE_TRY(seine_all_agree(group, sample_own(self, genomes, err), err));
    seine_all_or(group, self->hashes.at, self->first_hashes[self->rows.count]);
    return seine_all_agree(group, sort_seeds(self, err), err);
}

void seine_seed_index_destroy(seine_seed_index *self) {
    if (!self) return;
    for (unsigned i = 0; i < self->context->n_threads; i++) {
        free(self->threads[i].n_shared);
        seine_buffer_free(&self->threads[i].hits);
    }
    seine_pages_free(self->hashes.at, self->hashes.size_bytes);
    seine_pages_free(self->entries.at, self->entries.size_bytes);
    seine_pages_free(self->starts.at, self->starts.size_bytes);
    free(self->samplings);
    free(self->first_hashes);
    free((void *)self->cursors);
    free(self);
}

const seine_sampling *seine_indexed_sampling(const seine_seed_index *self, uint32_t genome) {
    return self->samplings + (genome - self->rows.first);
}

seine_seeds seine_indexed_seeds(const seine_seed_index *self, uint32_t genome) {
    seine_seeds seeds = {.genome = genome,
                         .sampling = *seine_indexed_sampling(self, genome),
                         .hashes = hashes_of(self, genome - self->rows.first)};
    while (seeds.hashes[seeds.count])
        seeds.count++;
    return seeds;
}

seine_bloom seine_bloom_of_seeds(const seine_seed_index *self) {
    const uint64_t *hashes = self->hashes.at, count = self->first_hashes[self->rows.count];
    seine_bloom bloom = seine_bloom_create(count);
    for (uint64_t i = 0; bloom.words && i < count; i++)
        if (hashes[i]) seine_bloom_add(bloom, hashes[i]);
    return bloom;
}

static const uint32_t *start_of(const seine_seed_index *self, uint64_t hash) {
    const partition *part = self->partitions + partition_of(hash);
    return part->starts + bucket_of(part, key_of(hash));
}

/* Counts the seeds that each row shares, and lists the rows that share any. */
static size_t count_shared(const seine_seed_index *self, const seine_seeds *seeds,
                           uint32_t *n_shared, seine_seed_hit *hits) {
    enum { AHEAD = 12 };
    size_t n_hits = 0;
    for (size_t i = 0; i < seeds->count; i++) {
        const uint64_t *hash = seeds->hashes + i;
        if (i + 2ULL * AHEAD < seeds->count) __builtin_prefetch(start_of(self, hash[2ULL * AHEAD]));
        if (i + AHEAD < seeds->count)
            __builtin_prefetch(self->partitions[partition_of(hash[AHEAD])].entries +
                               *start_of(self, hash[AHEAD]));
        const entry *entries = self->partitions[partition_of(*hash)].entries;
        const uint32_t *start = start_of(self, *hash), key = key_of(*hash);
        for (const entry *one = entries + start[0], *end = entries + start[1]; one < end; one++)
            if (one->key == key && !n_shared[one->row]++) hits[n_hits++].genome = one->row;
    }
    return n_hits;
}

seine_status seine_look_up_seeds(seine_seed_index *self, unsigned thread, const seine_seeds *seeds,
                                 seine_seed_hit **hits, size_t *n_hits, seine_error *err) {
    thread_state *own = self->threads + thread;
    if (!own->n_shared) own->n_shared = calloc(self->rows.count + 1ULL, sizeof *own->n_shared);
    *hits = (seine_seed_hit *)seine_buffer_room(&own->hits, self->rows.count * sizeof **hits);
    if (!own->n_shared || !*hits) return seine_no_memory(err);
    *n_hits = 0;
    for (size_t i = 0, count = count_shared(self, seeds, own->n_shared, *hits); i < count; i++) {
        uint32_t row = (*hits)[i].genome, n_shared = own->n_shared[row];
        own->n_shared[row] = 0;
        if (seine_shares_enough(&self->rule, &seeds->sampling, self->samplings + row, n_shared))
            (*hits)[(*n_hits)++] = (seine_seed_hit){self->rows.first + row, n_shared};
    }
    return SEINE_OK;
}
