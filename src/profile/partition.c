#include "src/profile/partition.h"

#include "src/profile/regions.h"

static const seine_shared_word *matches_of(const seine_partition *self) {
    return SEINE_ITEMS(seine_shared_word, self->matches);
}

static size_t count_matches(const seine_partition *self) {
    return SEINE_COUNT(seine_shared_word, self->matches);
}

static uint64_t count_words(const seine_partition *self) {
    return seine_plane_words(self->view.genome.count);
}

/* Sets the bits of the markers of a sparser level, and counts them. */
static uint64_t mark_level(const seine_genome_markers *genome, unsigned level, uint64_t *bits) {
    uint64_t count = 0;
    memset(bits, 0, seine_plane_words(genome->count) * sizeof *bits);
    for (uint32_t i = 0; i < genome->count; i++) {
        bool is_in_level = seine_marker_in_level(genome->markers[i], level);
        bits[i / 64] |= (uint64_t)is_in_level << i % 64;
        count += is_in_level;
    }
    return count;
}

/* Takes the sparsest level whose genomes share a twentieth of the markers. */
static void choose_level(seine_partition *self) {
    const seine_genome_markers *genome = &self->view.genome;
    uint64_t *used = self->all.members, n_markers = 0;
    for (self->level = 0; self->level < genome->level; self->level++) {
        uint64_t n_shared = 0;
        for (size_t i = 0; i < count_matches(self); i++)
            if (seine_chosen_at(self->chosen, matches_of(self)[i].other)->level == self->level)
                n_shared += seine_popcount(matches_of(self)[i].bits);
        if (n_shared < 2) continue;
        n_markers = mark_level(genome, self->level, used);
        if (20 * n_shared >= n_markers) break;
    }
    if (self->level == genome->level) {
        n_markers = genome->count;
        memset(used, 0xFF, count_words(self) * sizeof *used);
    }
    for (uint64_t word = 0; word < count_words(self); word++)
        used[word] &= genome->unique[word];
    self->bases_per_marker = (double)genome->n_bases / (double)seine_max(n_markers, 1);
}

/* Fills in a subset whose members are set. */
static void list_found(const seine_partition *self, seine_marker_subset *subset) {
    seine_found_markers found = self->view.found;
    uint32_t n_found = 0;
    subset->count = subset->n_before[count_words(self)] =
        seine_count_bits(subset->members, count_words(self), subset->n_before);
    for (uint32_t i = 0; i < found.count; i++) {
        subset->found[n_found] = i;
        n_found += seine_has_bit(subset->members, found.places[i]);
    }
    subset->n_found = n_found;
}

/* `n_common` is zeroed, with a count for each chosen genome. Ties go to the lower number. Gives the
 * relative's count. */
static uint32_t find_relative(seine_partition *self, uint32_t *n_common) {
    uint32_t most = 0, relative = SEINE_NOT_CHOSEN;
    for (size_t i = 0; i < count_matches(self); i++) {
        seine_shared_word match = matches_of(self)[i];
        n_common[match.other] += seine_popcount(match.bits & self->all.members[match.word]);
        if (n_common[match.other] < most + (match.other >= relative)) continue;
        most = n_common[match.other];
        relative = match.other;
    }
    self->relative = relative;
    return most;
}

static void split(seine_partition *self, uint32_t *n_common) {
    const uint64_t *used = self->all.members;
    for (size_t i = 0; i < count_matches(self); i++)
        self->matched[matches_of(self)[i].word] |= matches_of(self)[i].bits;
    for (uint64_t word = 0; word < count_words(self); word++) {
        self->own.members[word] = used[word] & ~self->matched[word];
        self->shared.members[word] = used[word] & self->matched[word];
    }
    list_found(self, &self->own);
    list_found(self, &self->shared);
    if (find_relative(self, n_common) == self->shared.count) {
        self->common = self->shared;
        return;
    }
    for (size_t i = 0; i < count_matches(self); i++) {
        seine_shared_word match = matches_of(self)[i];
        if (match.other == self->relative)
            self->common.members[match.word] |= match.bits & used[match.word];
    }
    list_found(self, &self->common);
}

seine_status seine_partition_genome(seine_partition *self, const seine_counted_sample *sample,
                                    unsigned thread, uint64_t genome, const seine_chosen *chosen,
                                    uint32_t ignored, seine_error *err) {
    enum { N_SUBSETS = 4 };
    const seine_genome_view *view = &self->view;
    SEINE_TRY(seine_genome_view_load(&self->view, sample, thread, genome, &self->memory, err));
    seine_match_query query = {
        .genome = genome, .ignored = ignored, .kmers = view->kmers, .n_kmers = view->genome.count};
    SEINE_TRY(seine_match_chosen(chosen, sample, query, &self->matches, err));

    size_t n_words = count_words(self), n_found = view->found.count;
    size_t zeroed_bytes =
        (N_SUBSETS + 1) * n_words * sizeof(uint64_t) + seine_n_chosen(chosen) * sizeof(uint32_t);
    char *memory = seine_buffer_room(
        &self->memory, zeroed_bytes + N_SUBSETS * (n_found + n_words + 1) * sizeof(uint32_t) +
                           view->genome.count * sizeof *self->depths);
    if (!memory) return seine_no_memory(err);
    self->chosen = chosen;
    self->matched = memset(memory, 0, zeroed_bytes);
    uint32_t *n_common = (uint32_t *)(self->matched + (N_SUBSETS + 1) * n_words);
    uint32_t *lists = (uint32_t *)(memory + zeroed_bytes);
    seine_marker_subset *subsets[] = {&self->all, &self->own, &self->shared, &self->common};
    for (size_t i = 0; i < N_SUBSETS; i++, lists += n_found + n_words + 1)
        *subsets[i] = (seine_marker_subset){.members = self->matched + (i + 1) * n_words,
                                            .found = lists,
                                            .n_before = lists + n_found};
    self->depths = (float *)lists;

    choose_level(self);
    list_found(self, &self->all);
    self->typical_extra = seine_typical_extra(view, self->all);
    self->relative = SEINE_NOT_CHOSEN;
    if (count_matches(self))
        split(self, n_common);
    else
        self->own = self->all;
    return SEINE_OK;
}

void seine_partition_free(seine_partition *self) {
    seine_buffer_free(&self->view.memory);
    seine_buffer_free(&self->memory);
    seine_buffer_free(&self->matches);
}

seine_histogram seine_partition_histogram(const seine_partition *self,
                                          const seine_counted_sample *sample,
                                          seine_marker_subset subset) {
    return seine_histogram_of_typical(&self->view, subset, self->typical_extra,
                                      seine_clumping(sample, self->level, 1));
}

const float *seine_others_depths(const seine_partition *self) {
    float *depths = memset(self->depths, 0, self->view.genome.count * sizeof *depths);
    for (size_t i = 0; i < count_matches(self); i++) {
        seine_shared_word match = matches_of(self)[i];
        float depth = (float)seine_chosen_at(self->chosen, match.other)->depth;
        for (; match.bits; match.bits &= match.bits - 1)
            depths[seine_first_bit(match.word, match.bits)] += depth;
    }
    return depths;
}

double seine_others_depth(const seine_partition *self) {
    const float *depths = seine_others_depths(self);
    double sum = 0;
    for (uint64_t word = 0; word < count_words(self); word++)
        for (uint64_t bits = self->shared.members[word]; bits; bits &= bits - 1)
            sum += depths[seine_first_bit(word, bits)];
    return sum / (double)seine_max(self->shared.count, 1);
}

/* The relative's part alone, less a margin for rounding. */
double seine_least_others_depth(const seine_partition *self) {
    if (!self->common.count) return 0;
    return 0.999 * seine_chosen_at(self->chosen, self->relative)->depth * self->common.count /
           self->shared.count;
}
