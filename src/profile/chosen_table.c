#include "src/profile/chosen_table.h"

#include <stdlib.h>

#include "src/base/pages.h"

enum { AHEAD = 16, ENTRIES_PER_WORD = 12, USUAL_REPEATED = 1 << 17 };

static size_t table_bytes(uint64_t n_entries) {
    return (n_entries + n_entries / ENTRIES_PER_WORD) * sizeof(uint64_t);
}

static void insert(seine_chosen_table *self, seine_chosen_search search, uint32_t number) {
    for (uint32_t there; (there = seine_next_chosen(self, &search)) != SEINE_NOT_CHOSEN;) {
        if (there == number) return;
        seine_bloom_add(self->repeated, search.hash);
    }
    self->entries[search.place] = search.hash | (number + 1);
    self->n_used++;
}

/* Keeps the table at most two thirds full. The entries move from a free one on, which keeps those
 * of one marker in their order: their depths are added as floats. */
static seine_status make_room(seine_chosen_table *self, uint64_t n_more, seine_error *err) {
    if (3 * (self->n_used + n_more) < 2 * self->n_entries) return SEINE_OK;
    uint64_t *old = self->entries, n_old = self->n_entries, from = 0;
    uint64_t n_entries = 3 * (self->n_used + n_more) + 1024;
    uint64_t *entries = seine_pages_alloc(table_bytes(n_entries));
    if (!entries) return seine_no_memory(err);
    self->entries = entries;
    self->n_entries = n_entries;
    self->bloom = (seine_bloom){entries + n_entries, n_entries / ENTRIES_PER_WORD};
    while (from < n_old && old[from])
        from++;
    for (uint64_t i = 0; i < n_old; i++, from = from + 1 < n_old ? from + 1 : 0) {
        if (!old[from]) continue;
        uint64_t hash = old[from] >> SEINE_UNHASHED_BITS << SEINE_UNHASHED_BITS;
        uint64_t place = seine_reduce(hash, n_entries);
        while (entries[place])
            place = place + 1 < n_entries ? place + 1 : 0;
        entries[place] = old[from];
        seine_bloom_add(self->bloom, hash);
    }
    seine_pages_free(old, table_bytes(n_old));
    return SEINE_OK;
}

seine_status seine_chosen_table_add(seine_chosen_table *self, const seine_index *index,
                                    uint64_t genome, uint32_t number, seine_error *err) {
    uint64_t count = seine_genome_of(index, genome)->n_markers;
    seine_marker *markers =
        (seine_marker *)seine_buffer_room(&self->markers, count * sizeof *markers);
    if (!self->repeated.words) self->repeated = seine_bloom_create(USUAL_REPEATED);
    if (!markers || !self->repeated.words) return seine_no_memory(err);
    SEINE_TRY(seine_index_read_markers(index, genome, 1, markers, err));
    SEINE_TRY(make_room(self, count, err));
    for (uint64_t i = 0; i < count; i++) {
        seine_marker later = markers[seine_min(i + AHEAD, count - 1)];
        __builtin_prefetch(self->entries +
                           seine_search_chosen(self, seine_marker_kmer(later)).place);
        insert(self, seine_search_chosen(self, seine_marker_kmer(markers[i])), number);
    }
    for (uint64_t i = 0; i < count; i++)
        seine_bloom_add(self->bloom, seine_sharing_hash(seine_marker_kmer(markers[i])));
    return SEINE_OK;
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
    enum { GROUP = 1024 };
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
