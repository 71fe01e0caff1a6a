/* The set is split by hash into partitions, so that threads add to different ones, and so that one
 * fits in memory when its spilled entries are joined. */
#include "src/classify/minimizer_set.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/base/pages.h"

static const char SCRATCH_NAME[] = "the scratch file of distinct minimizers";
static const uint64_t MOST_BYTES = 2ULL << 30;
enum { PARTITION_BITS = 8, N_PARTITIONS = 1 << PARTITION_BITS, INSERTS_AHEAD = 24 };

/* No two minimizers have one hash. Taxon 0 means an empty slot. */
typedef struct {
    uint64_t hash;
    uint64_t taxon : 31, n_groups : 33;
} entry;

typedef struct {
    entry *slots;
    size_t n_slots, n_entries; /* the first is a power of two */
} entry_table;

typedef struct {
    uint64_t offset, size;
} spilled_range;

typedef struct {
    pthread_mutex_t lock;
    entry_table table;
    seine_buffer spilled;
} partition;

struct seine_minimizer_set {
    seine_context *context;
    _Atomic uint64_t *bytes_in_use;
    uint64_t budget_bytes;
    pthread_mutex_t lock; /* guards the scratch file, and the counts at the end */
    int scratch_fd;
    uint64_t scratch_bytes;
    seine_taxon_counts *counts;
    partition partitions[N_PARTITIONS];
};

static unsigned partition_of(uint64_t hash) { return (unsigned)(hash >> (64 - PARTITION_BITS)); }

static size_t home_slot(const entry_table *table, uint64_t hash) {
    return seine_reduce(hash << PARTITION_BITS, table->n_slots);
}

static void insert(entry_table *table, const entry *entries, size_t count) {
    entry_table own = *table; /* stays in registers, whatever the stores may point to */
    for (size_t ahead = 0; ahead < count + INSERTS_AHEAD; ahead++) {
        if (ahead < count) {
            const entry *home = own.slots + home_slot(&own, entries[ahead].hash);
            __builtin_prefetch(home, 1);
            __builtin_prefetch(home + 2, 1);
        }
        if (ahead < INSERTS_AHEAD) continue;
        entry added = entries[ahead - INSERTS_AHEAD];
        size_t at = home_slot(&own, added.hash);
        while (own.slots[at].taxon && own.slots[at].hash != added.hash)
            at = (at + 1) & (own.n_slots - 1);
        own.n_entries += !own.slots[at].taxon;
        added.n_groups += own.slots[at].n_groups;
        own.slots[at] = added;
    }
    *table = own;
}

/* Moves the entries to the front, after which the slots are no longer a table. */
static size_t compact(const entry_table *table) {
    size_t count = 0;
    for (size_t i = 0; i < table->n_slots; i++) {
        table->slots[count] = table->slots[i];
        count += table->slots[i].taxon != 0;
    }
    return count;
}

static bool has_room(const entry_table *table, size_t n_more) {
    return table->n_entries + n_more < table->n_slots / 4 * 3;
}

/* Each insertion goes to a random page, so a large table is several times faster on huge ones. */
static seine_status make_table(seine_minimizer_set *self, entry_table *table, size_t n_entries,
                               seine_error *err) {
    entry_table made = {.n_slots = 4};
    while (!has_room(&made, n_entries))
        made.n_slots *= 2;
    size_t size = made.n_slots * sizeof(entry);
    made.slots = size < SEINE_HUGE_PAGE_BYTES ? calloc(size, 1) : seine_pages_alloc(size);
    *table = made.slots ? made : (entry_table){0};
    if (!made.slots) return seine_no_memory(err);
    *self->bytes_in_use += size;
    return SEINE_OK;
}

static void free_table(seine_minimizer_set *self, entry_table *table) {
    size_t size = table->n_slots * sizeof(entry);
    *self->bytes_in_use -= size;
    if (size < SEINE_HUGE_PAGE_BYTES)
        free(table->slots);
    else
        seine_pages_free(table->slots, size);
    *table = (entry_table){0};
}

static seine_status spill(seine_minimizer_set *self, partition *part, const entry_table *table,
                          seine_error *err) {
    spilled_range range = {.size = compact(table) * sizeof(entry)};
    seine_status status = SEINE_OK;
    pthread_mutex_lock(&self->lock);
    if (self->scratch_fd < 0)
        status = seine_scratch_open(self->context->options.scratch_folder, &self->scratch_fd, err);
    range.offset = self->scratch_bytes;
    self->scratch_bytes += range.size;
    pthread_mutex_unlock(&self->lock);
    SEINE_TRY(status);
    seine_count(&self->context->statistics, SEINE_COUNT_SCRATCH_BYTES, range.size);
    seine_buffer_add(&part->spilled, &range, sizeof range);
    SEINE_TRY(seine_buffer_check(&part->spilled, err));
    return seine_write_at(self->scratch_fd, SCRATCH_NAME, table->slots, range.size, range.offset,
                          err);
}

/* A table that would be over three quarters full grows or, past the budget, starts again. */
static seine_status make_room(seine_minimizer_set *self, partition *part, size_t n_more,
                              seine_error *err) {
    entry_table old = part->table;
    if (has_room(&old, n_more)) return SEINE_OK;
    bool spills = old.n_entries && *self->bytes_in_use > self->budget_bytes;
    seine_status status =
        make_table(self, &part->table,
                   spills ? seine_max(old.n_slots / 4, n_more) : old.n_entries + n_more, err);
    if (!status && spills) status = spill(self, part, &old, err);
    if (!status && !spills) insert(&part->table, old.slots, compact(&old));
    free_table(self, &old);
    return status;
}

seine_status seine_minimizer_set_add(seine_minimizer_set *self, seine_hit_runs runs,
                                     seine_buffer *scratch, seine_error *err) {
    const uint64_t *answered = runs.answered;
    size_t n_runs = runs.count;
    entry *sorted = (void *)seine_buffer_room(scratch, n_runs * (sizeof(entry) + sizeof(uint64_t)));
    if (!sorted) return seine_no_memory(err);
    /* Runs that are no hit group are sorted past the last partition. */
    uint64_t *hashes = (void *)(sorted + n_runs);
    uint32_t ends[N_PARTITIONS + 2] = {0};
    for (size_t i = 0; i < n_runs; i++) {
        hashes[i] = seine_kraken_hash(seine_run_minimizer(runs.pending[i]));
        ends[(seine_is_hit_group(answered[i]) ? partition_of(hashes[i]) : N_PARTITIONS) + 1]++;
    }
    for (size_t i = 1; i <= N_PARTITIONS; i++)
        ends[i] += ends[i - 1];
    for (size_t i = 0; i < n_runs; i++)
        sorted[ends[seine_is_hit_group(answered[i]) ? partition_of(hashes[i]) : N_PARTITIONS]++] =
            (entry){.hash = hashes[i],
                    .taxon = seine_run_taxon(answered[i]),
                    .n_groups = !runs.are_counted};
    /* Threads that all began at one partition would queue behind each other. */
    size_t first = n_runs ? partition_of(*hashes) : 0;
    for (size_t turn = 0; turn < N_PARTITIONS; turn++) {
        size_t i = (first + turn) % N_PARTITIONS, begin = i ? ends[i - 1] : 0;
        partition *part = self->partitions + i;
        if (begin == ends[i]) continue;
        pthread_mutex_lock(&part->lock);
        seine_status status = make_room(self, part, ends[i] - begin, err);
        if (!status) insert(&part->table, sorted + begin, ends[i] - begin);
        pthread_mutex_unlock(&part->lock);
        SEINE_TRY(status);
    }
    return SEINE_OK;
}

/* Moves all of a partition's entries to the end of the buffer. A minimizer may be in several. */
static seine_status take_entries(seine_minimizer_set *self, partition *part, seine_buffer *entries,
                                 seine_error *err) {
    seine_buffer_add(entries, part->table.slots, compact(&part->table) * sizeof(entry));
    free_table(self, &part->table);
    for (size_t i = 0; i < SEINE_COUNT(spilled_range, part->spilled); i++) {
        spilled_range range = SEINE_ITEMS(spilled_range, part->spilled)[i];
        char *room = seine_buffer_room(entries, range.size);
        if (!room) break;
        SEINE_TRY(
            seine_read_at(self->scratch_fd, SCRATCH_NAME, room, range.size, range.offset, err));
        entries->size += range.size;
    }
    seine_buffer_free(&part->spilled);
    return seine_buffer_check(entries, err);
}

/* Also frees the table. */
static void count_table(seine_minimizer_set *self, entry_table *table) {
    size_t count = compact(table);
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < count; i++) {
        self->counts->hit_groups[table->slots[i].taxon] += table->slots[i].n_groups;
        self->counts->distinct_minimizers[table->slots[i].taxon]++;
    }
    pthread_mutex_unlock(&self->lock);
    free_table(self, table);
}

static seine_status count_entries(seine_minimizer_set *self, const seine_buffer *entries,
                                  seine_error *err) {
    entry_table table;
    SEINE_TRY(make_table(self, &table, SEINE_COUNT(entry, *entries), err));
    insert(&table, SEINE_ITEMS(entry, *entries), SEINE_COUNT(entry, *entries));
    count_table(self, &table);
    return SEINE_OK;
}

static seine_status count_partition(const seine_iteration *at, seine_error *err) {
    seine_minimizer_set *self = at->shared;
    partition *part = self->partitions + at->item;
    if (!part->spilled.size) {
        count_table(self, &part->table);
        return SEINE_OK;
    }
    seine_buffer entries = {0};
    seine_status status = take_entries(self, part, &entries, err);
    if (!status) status = count_entries(self, &entries, err);
    seine_buffer_free(&entries);
    return status;
}

seine_status seine_minimizer_set_count(seine_minimizer_set *self, seine_taxon_counts *counts,
                                       seine_error *err) {
    /* A thread holds a partition's entries, and a table of up to three times their size. */
    uint64_t n_that_fit = self->budget_bytes / (4 * self->scratch_bytes / N_PARTITIONS + 1);
    seine_loop loop = {.n_items = N_PARTITIONS,
                       .n_threads = (unsigned)seine_min(self->context->n_threads, n_that_fit + 1),
                       .body = count_partition,
                       .shared = self};
    self->counts = counts;
    return seine_parallel_for(&self->context->threads, &loop, err);
}

/* Rank r counts partition first + r. */
static seine_status all_count_partitions(seine_minimizer_set *self, size_t first, seine_text *texts,
                                         uint64_t *sizes, seine_error *err) {
    seine_group *group = &self->context->group;
    size_t n_ranks = (size_t)group->comm->size;
    seine_buffer outgoing = {0}, incoming = {0};
    seine_status status = SEINE_OK;
    for (size_t rank = 0; rank < n_ranks; rank++) {
        size_t before = outgoing.size;
        if (!status && first + rank < N_PARTITIONS)
            status = take_entries(self, self->partitions + first + rank, &outgoing, err);
        texts[rank].size = outgoing.size - before;
    }
    for (size_t rank = 0, at = 0; rank < n_ranks; at += texts[rank++].size)
        texts[rank].bytes = texts[rank].size ? outgoing.data + at : NULL;
    status = seine_all_agree(group, status, err);
    if (!status) status = seine_all_to_all(group, texts, &incoming, sizes, err);
    seine_buffer_free(&outgoing);
    if (!status) status = seine_all_agree(group, count_entries(self, &incoming, err), err);
    seine_buffer_free(&incoming);
    return status;
}

seine_status seine_all_count_minimizer_sets(seine_minimizer_set *self, seine_taxon_counts *counts,
                                            seine_error *err) {
    seine_group *group = &self->context->group;
    size_t n_ranks = (size_t)group->comm->size;
    if (n_ranks == 1) return seine_minimizer_set_count(self, counts, err);
    seine_text *texts = NULL;
    uint64_t *sizes = NULL;
    self->counts = counts;
    seine_status status = seine_all_alloc(group, n_ranks, sizeof *texts, (void *)&texts, err);
    if (!status) status = seine_all_alloc(group, n_ranks, sizeof *sizes, (void *)&sizes, err);
    for (size_t first = 0; !status && first < N_PARTITIONS; first += n_ranks)
        status = all_count_partitions(self, first, texts, sizes, err);
    free(texts);
    free(sizes);
    return status;
}

seine_minimizer_set *seine_minimizer_set_create(seine_context *context,
                                                _Atomic uint64_t *bytes_in_use) {
    seine_minimizer_set *self = malloc(sizeof *self);
    if (!self) return NULL;
    uint64_t memory = context->options.memory_bytes;
    *self = (seine_minimizer_set){
        .context = context,
        .bytes_in_use = bytes_in_use,
        .budget_bytes = seine_min((memory ? memory : context->host_bytes) / 8, MOST_BYTES),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .scratch_fd = -1};
    for (size_t i = 0; i < N_PARTITIONS; i++)
        pthread_mutex_init(&self->partitions[i].lock, NULL);
    return self;
}

void seine_minimizer_set_destroy(seine_minimizer_set *self) {
    if (!self) return;
    for (size_t i = 0; i < N_PARTITIONS; i++) {
        free_table(self, &self->partitions[i].table);
        seine_buffer_free(&self->partitions[i].spilled);
    }
    if (self->scratch_fd >= 0) close(self->scratch_fd);
    free(self);
}
