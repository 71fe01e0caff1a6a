#include "src/profile/chosen.h"

seine_status seine_chosen_add(seine_chosen *self, const seine_counted_sample *sample,
                              uint64_t genome, seine_error *err) {
    uint32_t number = seine_n_chosen(self);
    if (number + 2 == 1U << SEINE_UNHASHED_BITS)
        return seine_fail(err, "the sample holds more genomes than the limit of %u", number);
    SEINE_TRY(sample->search->dictionary
                  ? seine_dictionary_note_shared(sample->search, genome, number, err)
                  : seine_chosen_table_add(&self->table, sample->index, genome, number,
                                           sample->n_threads, err));
    seine_chosen_genome added = {.genome = genome,
                                 .level = seine_genome_of(sample->index, genome)->marker_level,
                                 .is_active = true,
                                 .changed_at = ++self->clock};
    seine_buffer_add(&self->genomes, &added, sizeof added);
    return seine_buffer_check(&self->genomes, err);
}

void seine_chosen_drop(seine_chosen *self, uint32_t number) {
    seine_chosen_at(self, number)->is_active = false;
    seine_chosen_at(self, number)->changed_at = ++self->clock;
}

void seine_chosen_clear(seine_chosen *self) {
    seine_chosen_table_clear(&self->table);
    self->genomes.size = self->clock = 0;
}

void seine_chosen_free(seine_chosen *self) {
    seine_chosen_table_free(&self->table);
    seine_buffer_free(&self->genomes);
}

seine_status seine_match_chosen(const seine_chosen *self, const seine_counted_sample *sample,
                                seine_match_query query, seine_buffer *matches, seine_error *err) {
    matches->size = 0;
    if (!seine_n_chosen(self)) return SEINE_OK;
    if (sample->search->dictionary) {
        const seine_buffer *shared = seine_dictionary_shared(sample->search, query.genome);
        seine_buffer_add(matches, shared->data, shared->size);
    } else {
        bool is_chosen = query.ignored != SEINE_NOT_CHOSEN &&
                         seine_chosen_at(self, query.ignored)->genome == query.genome;
        seine_chosen_table_match(&self->table, query.kmers, query.n_kmers,
                                 is_chosen ? query.ignored : SEINE_NOT_CHOSEN, matches);
    }
    seine_shared_word *words = SEINE_ITEMS(seine_shared_word, *matches);
    size_t n_kept = 0;
    for (size_t i = 0; i < SEINE_COUNT(seine_shared_word, *matches); i++)
        if (words[i].other != query.ignored && seine_chosen_at(self, words[i].other)->is_active)
            words[n_kept++] = words[i];
    matches->size = n_kept * sizeof *words;
    return seine_buffer_check(matches, err);
}

static bool has_changed(const seine_chosen *self, uint32_t number, const seine_probes *probes) {
    return seine_chosen_at(self, number)->changed_at > probes->clock;
}

static bool has_probe(seine_shared_word word, const seine_probes *probes) {
    for (const uint64_t *marker = probes->markers; marker < probes->markers + probes->count;
         marker++)
        if (*marker / 64 == word.word && word.bits >> *marker % 64 & 1) return true;
    return false;
}

bool seine_is_outdated(const seine_chosen *self, const seine_counted_sample *sample,
                       uint64_t genome, const seine_probes *probes) {
    if (probes->clock >= self->clock || !probes->count) return false;
    if (sample->search->dictionary) {
        const seine_buffer *shared = seine_dictionary_shared(sample->search, genome);
        for (size_t i = 0; i < SEINE_COUNT(seine_shared_word, *shared); i++) {
            seine_shared_word word = SEINE_ITEMS(seine_shared_word, *shared)[i];
            if (has_changed(self, word.other, probes) && has_probe(word, probes)) return true;
        }
        return false;
    }
    for (unsigned i = 0; i < probes->count; i++) {
        seine_chosen_search search = seine_search_chosen(&self->table, probes->markers[i]);
        for (uint32_t other;
             (other = seine_next_chosen(&self->table, &search)) != SEINE_NOT_CHOSEN;)
            if (has_changed(self, other, probes)) return true;
    }
    return false;
}
