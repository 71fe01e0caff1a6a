#include "src/profile/chosen.h"

#include <stdlib.h>

#include "src/base/pages.h"

enum { AHEAD = 16, ENTRIES_PER_WORD = 12, USUAL_REPEATED = 1 << 17 };

static size_t table_bytes(uint64_t n_entries) {
    return (n_entries + n_entries / ENTRIES_PER_WORD) * sizeof(uint64_t);
}

static void insert(seine_chosen *self, seine_chosen_search search, uint32_t number) {
    for (uint32_t there; (there = seine_next_chosen(self, &search)) != SEINE_NOT_CHOSEN;) {
        if (there == number) return;
        seine_bloom_add(self->repeated, search.hash);
    }
    self->entries[search.place] = search.hash | (number + 1);
    self->n_used++;
}

/* Keeps the table at most two thirds full. The entries move from a free one on, which keeps those
 * of one marker in their order: their depths are added as floats. */
static seine_status make_room(seine_chosen *self, uint64_t n_more, seine_error *err) {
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
        uint64_t hash = old[from] >> SEINE_CHOSEN_BITS << SEINE_CHOSEN_BITS;
        uint64_t place = seine_reduce(hash, n_entries);
        while (entries[place])
            place = place + 1 < n_entries ? place + 1 : 0;
        entries[place] = old[from];
        seine_bloom_add(self->bloom, hash);
    }
    seine_pages_free(old, table_bytes(n_old));
    return SEINE_OK;
}

seine_status seine_chosen_add(seine_chosen *self, const seine_index *index, uint64_t genome,
                              seine_error *err) {
    const seine_genome *row = seine_genome_of(index, genome);
    uint32_t number = seine_n_chosen(self);
    if (number + 2 == 1U << SEINE_CHOSEN_BITS)
        return seine_fail(err, "the sample holds more genomes than the limit of %u", number);
    seine_marker *markers =
        (seine_marker *)seine_buffer_room(&self->markers, row->n_markers * sizeof *markers);
    if (!self->repeated.words) self->repeated = seine_bloom_create(USUAL_REPEATED);
    if (!markers || !self->repeated.words) return seine_no_memory(err);
    SEINE_TRY(seine_index_read_markers(index, genome, 1, markers, err));
    SEINE_TRY(make_room(self, row->n_markers, err));
    seine_chosen_genome added = {.genome = genome,
                                 .level = row->marker_level,
                                 .is_active = true,
                                 .changed_at = ++self->clock};
    seine_buffer_add(&self->genomes, &added, sizeof added);
    SEINE_TRY(seine_buffer_check(&self->genomes, err));
    for (uint64_t i = 0; i < row->n_markers; i++) {
        seine_marker later = markers[seine_min(i + AHEAD, row->n_markers - 1)];
        __builtin_prefetch(self->entries +
                           seine_search_chosen(self, seine_marker_kmer(later)).place);
        insert(self, seine_search_chosen(self, seine_marker_kmer(markers[i])), number);
    }
    for (uint64_t i = 0; i < row->n_markers; i++)
        seine_bloom_add(self->bloom, seine_chosen_hash(seine_marker_kmer(markers[i])));
    return SEINE_OK;
}

seine_status seine_match_chosen(const seine_chosen *self, uint32_t ignored,
                                const seine_genome_view *view, seine_buffer *matches,
                                seine_error *err) {
    enum { GROUP = 1024 };
    const uint64_t *kmers = view->kmers;
    uint32_t count = view->count;
    /* All of a chosen genome's markers are in the table, but few are there for another genome. */
    bool is_chosen =
        ignored != SEINE_NOT_CHOSEN && seine_chosen_at(self, ignored)->genome == view->genome;
    seine_bloom bloom = is_chosen ? self->repeated : self->bloom;
    uint64_t hashes[GROUP];
    uint32_t places[GROUP];
    matches->size = 0;
    for (uint32_t first = 0; seine_n_chosen(self) && first < count; first += GROUP) {
        uint32_t size = (uint32_t)seine_min(count - first, GROUP);
        for (uint32_t i = 0; i < size; i++)
            hashes[i] = seine_chosen_hash(kmers[first + i]);
        uint32_t n_listed = seine_bloom_select(bloom, hashes, size, places);
        for (uint32_t i = 0; i < n_listed; i++) {
            uint64_t later = hashes[places[seine_min(i + AHEAD, n_listed - 1)]];
            const uint64_t *home = self->entries + seine_reduce(later, self->n_entries);
            __builtin_prefetch(home);
            __builtin_prefetch(home + 4); /* a search may well run into the next cache line */
            seine_chosen_search search = seine_search_chosen(self, kmers[first + places[i]]);
            for (uint32_t other; (other = seine_next_chosen(self, &search)) != SEINE_NOT_CHOSEN;)
                if (other != ignored && seine_chosen_at(self, other)->is_active)
                    seine_buffer_add(matches, &(seine_chosen_match){first + places[i], other},
                                     sizeof(seine_chosen_match));
        }
    }
    return seine_buffer_check(matches, err);
}

void seine_chosen_drop(seine_chosen *self, uint32_t number) {
    seine_chosen_at(self, number)->is_active = false;
    seine_chosen_at(self, number)->changed_at = ++self->clock;
}

/* Fresh pages cost far more than zeroing, so the table is kept unless it was far too large. */
void seine_chosen_clear(seine_chosen *self) {
    if (self->n_used <= self->n_entries / 16) seine_chosen_free(self);
    if (self->entries) memset(self->entries, 0, table_bytes(self->n_entries));
    free(self->repeated.words);
    self->repeated.words = NULL;
    self->genomes.size = self->n_used = self->clock = 0;
}

void seine_chosen_free(seine_chosen *self) {
    seine_buffer_free(&self->genomes);
    seine_buffer_free(&self->markers);
    seine_pages_free(self->entries, table_bytes(self->n_entries));
    free(self->repeated.words);
    *self = (seine_chosen){0};
}
