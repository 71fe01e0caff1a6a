#include "src/profile/chosen_table.h"

#include <stdlib.h>

#include "src/base/pages.h"

enum { AHEAD = 16, ENTRIES_PER_WORD = 12, USUAL_REPEATED = 1 << 17 };
enum { GROUP = 1024, ADDED_AT_ONCE = 1 << 12, MOVED_AT_ONCE = 1 << 15 };

static size_t table_bytes(uint64_t n_entries) {
    return (n_entries + n_entries / ENTRIES_PER_WORD) * sizeof(uint64_t);
}

typedef struct {
    seine_chosen_table *table;
    const uint64_t *old; /* entries to move */
    uint64_t count;      /* of those, or of the markers to add */
    uint32_t number;
    _Atomic uint64_t n_added;
} table_job;

static uint64_t *word_of(seine_bloom bloom, uint64_t hash) {
    return bloom.words + seine_marker_filter_word(hash, bloom.n_words);
}

static void add_to_bloom(seine_bloom bloom, uint64_t hash) {
    __atomic_fetch_or(word_of(bloom, hash), seine_marker_filter_bits(hash), __ATOMIC_RELAXED);
}

/* Fails if another thread has just taken the entry. */
static bool claim(seine_chosen_table *self, uint64_t place, uint64_t entry) {
    return __atomic_compare_exchange_n(self->entries + place, &(uint64_t){0}, entry, false,
                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

static uint64_t next_free(const table_job *job, uint64_t place) {
    while (job->old[place % job->count])
        place++;
    return place;
}

/* A piece runs from one free entry to another, which keeps the entries of one marker in their
 * order: their depths are added as floats. */
static seine_status move_piece(const seine_iteration *at, seine_error *err) {
    (void)err;
    const table_job *job = at->shared;
    seine_chosen_table *self = job->table;
    uint64_t first = at->item * MOVED_AT_ONCE, count = job->count;
    uint64_t end = next_free(job, seine_min(first + MOVED_AT_ONCE, count));
    for (uint64_t from = next_free(job, first); from < end;) {
        uint64_t entries[GROUP];
        uint32_t n_listed = 0;
        for (; from < end && n_listed < GROUP; from++)
            n_listed += (entries[n_listed] = job->old[from < count ? from : from - count]) != 0;
        for (uint32_t i = 0; i < n_listed; i++) {
            uint64_t hash = entries[i] >> SEINE_UNHASHED_BITS << SEINE_UNHASHED_BITS;
            uint64_t place = seine_reduce(hash, self->n_entries);
            while (!claim(self, place, entries[i]))
                place = place + 1 < self->n_entries ? place + 1 : 0;
            __builtin_prefetch(word_of(self->bloom, entries[i] = hash), 1);
        }
        for (uint32_t i = 0; i < n_listed; i++)
            add_to_bloom(self->bloom, entries[i]);
    }
    return SEINE_OK;
}

/* Keeps the table at most two thirds full. */
static seine_status make_room(seine_chosen_table *self, uint64_t n_more, seine_thread_pool *threads,
                              unsigned n_threads, seine_error *err) {
    if (3 * (self->n_used + n_more) < 2 * self->n_entries) return SEINE_OK;
    uint64_t *old = self->entries, n_entries = 3 * (self->n_used + n_more) + 1024;
    uint64_t *entries = seine_pages_alloc(table_bytes(n_entries));
    if (!entries) return seine_no_memory(err);
    table_job job = {.table = self, .old = old, .count = self->n_entries};
    self->entries = entries;
    self->n_entries = n_entries;
    self->bloom = (seine_bloom){entries + n_entries, n_entries / ENTRIES_PER_WORD};
    seine_loop loop = {.n_items = seine_div_up(job.count, MOVED_AT_ONCE),
                       .n_threads = n_threads,
                       .body = move_piece,
                       .shared = &job};
    seine_status status = seine_parallel_for(threads, &loop, err);
    seine_pages_free(old, table_bytes(job.count));
    return status;
}

/* Says whether the genome lacked the entry. */
static bool insert(seine_chosen_table *self, seine_chosen_search search, uint32_t number) {
    do {
        for (uint32_t there; (there = seine_next_chosen(self, &search)) != SEINE_NOT_CHOSEN;) {
            if (there == number) return false;
            add_to_bloom(self->repeated, search.hash);
        }
    } while (!claim(self, search.place, search.hash | (number + 1)));
    add_to_bloom(self->bloom, search.hash);
    return true;
}

static seine_status add_piece(const seine_iteration *at, seine_error *err) {
    (void)err;
    table_job *job = at->shared;
    seine_chosen_table *self = job->table;
    const seine_marker *markers = SEINE_ITEMS(seine_marker, self->markers);
    uint64_t first = at->item * ADDED_AT_ONCE, end = seine_min(first + ADDED_AT_ONCE, job->count);
    uint64_t n_added = 0;
    for (uint64_t i = first; i < end; i++) {
        seine_chosen_search later =
            seine_search_chosen(self, seine_marker_kmer(markers[seine_min(i + AHEAD, end - 1)]));
        __builtin_prefetch(self->entries + later.place, 1);
        __builtin_prefetch(word_of(self->bloom, later.hash), 1);
        n_added +=
            insert(self, seine_search_chosen(self, seine_marker_kmer(markers[i])), job->number);
    }
    job->n_added += n_added;
    return SEINE_OK;
}

seine_status seine_chosen_table_add(seine_chosen_table *self, const seine_index *index,
                                    uint64_t genome, uint32_t number, unsigned n_threads,
                                    seine_error *err) {
    seine_thread_pool *threads = &index->context->threads;
    table_job job = {
        .table = self, .count = seine_genome_of(index, genome)->n_markers, .number = number};
    seine_marker *markers =
        (seine_marker *)seine_buffer_room(&self->markers, job.count * sizeof *markers);
    if (!self->repeated.words) self->repeated = seine_bloom_create(USUAL_REPEATED);
    if (!markers || !self->repeated.words) return seine_no_memory(err);
    SEINE_TRY(seine_index_read_markers(index, genome, 1, markers, err));
    SEINE_TRY(make_room(self, job.count, threads, n_threads, err));
    seine_loop loop = {.n_items = seine_div_up(job.count, ADDED_AT_ONCE),
                       .n_threads = n_threads,
                       .body = add_piece,
                       .shared = &job};
    seine_status status = seine_parallel_for(threads, &loop, err);
    self->n_used += job.n_added;
    return status;
}

static void add_match(seine_buffer *matches, uint32_t marker, uint32_t other) {
    seine_shared_word match = {.bits = 1ULL << marker % 64, .word = marker / 64, .other = other};
    seine_shared_word *last =
        matches->size ? (seine_shared_word *)(matches->data + matches->size) - 1 : NULL;
    if (last && last->word == match.word && last->other == other)
        last->bits |= match.bits;
    else
        seine_buffer_add(matches, &match, sizeof match);
}

void seine_chosen_table_match(const seine_chosen_table *self, const uint64_t *kmers, uint32_t count,
                              uint32_t own, seine_buffer *matches) {
    /* All of a chosen genome's markers are in the table, but few are there for another genome. */
    seine_bloom bloom = own != SEINE_NOT_CHOSEN ? self->repeated : self->bloom;
    uint64_t hashes[GROUP];
    uint32_t places[GROUP];
    for (uint32_t first = 0; first < count; first += GROUP) {
        uint32_t size = (uint32_t)seine_min(count - first, GROUP);
        for (uint32_t i = 0; i < size; i++)
            hashes[i] = seine_sharing_hash(kmers[first + i]);
        uint32_t n_listed = seine_bloom_select(bloom, hashes, size, places);
        for (uint32_t i = 0; i < n_listed; i++) {
            uint64_t later = hashes[places[seine_min(i + AHEAD, n_listed - 1)]];
            const uint64_t *home = self->entries + seine_reduce(later, self->n_entries);
            __builtin_prefetch(home);
            __builtin_prefetch(home + 4); /* a search may well run into the next cache line */
            seine_chosen_search search = seine_search_chosen(self, kmers[first + places[i]]);
            for (uint32_t other; (other = seine_next_chosen(self, &search)) != SEINE_NOT_CHOSEN;)
                if (other != own) add_match(matches, first + places[i], other);
        }
    }
}

/* Fresh pages cost far more than zeroing, so the table is kept unless it was far too large. */
void seine_chosen_table_clear(seine_chosen_table *self) {
    if (self->n_used <= self->n_entries / 16) seine_chosen_table_free(self);
    if (self->entries) memset(self->entries, 0, table_bytes(self->n_entries));
    free(self->repeated.words);
    self->repeated.words = NULL;
    self->n_used = 0;
}

void seine_chosen_table_free(seine_chosen_table *self) {
    seine_buffer_free(&self->markers);
    seine_pages_free(self->entries, table_bytes(self->n_entries));
    free(self->repeated.words);
    *self = (seine_chosen_table){0};
}
