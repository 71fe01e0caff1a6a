#include "src/profile/partition.h"

#include "src/profile/regions.h"

/* A longer gap between markers, in their usual spacing, is a run of N or a tandem repeat. */
enum { LONGEST_GAP = 16 };

/* The sparsest level whose genomes share a twentieth of the markers. */
static unsigned common_level(const seine_partition *self, const seine_chosen *chosen) {
    const seine_chosen_match *matches = SEINE_ITEMS(seine_chosen_match, self->matches);
    for (unsigned level = 0; level < self->view.level; level++) {
        uint64_t n_shared = 0, n_markers = 0;
        for (size_t i = 0; i < SEINE_COUNT(seine_chosen_match, self->matches); i++)
            n_shared += seine_chosen_at(chosen, matches[i].chosen)->level == level;
        for (uint32_t i = 0; n_shared && i < self->view.count; i++)
            n_markers += seine_marker_in_level(self->view.markers[i], level);
        if (n_shared > 1 && 20 * n_shared >= n_markers) return level;
    }
    return self->view.level;
}

static bool is_in_level(const seine_partition *self, uint32_t marker) {
    return self->level == self->view.level ||
           seine_marker_in_level(self->view.markers[marker], self->level);
}

static bool is_used(const seine_partition *self, uint32_t marker) {
    return (self->view.copies[marker] == SEINE_UNIQUE) & is_in_level(self, marker);
}

/* Without a branch, which could not be predicted. */
static inline void add_if(bool belongs, seine_marker_subset *subset, const seine_genome_view *view,
                          uint32_t marker) {
    subset->items[subset->count] = marker;
    subset->found[subset->n_found] = subset->count;
    subset->count += belongs;
    subset->n_found += belongs & (view->counts[marker].n_reads > 0);
}

static void list_all(seine_partition *self) {
    const seine_genome_view *view = &self->view;
    uint64_t spacing = SEINE_MARKER_SPACING >> self->view.level, length = spacing, n_in_level = 0;
    seine_marker_subset all = self->all;
    for (uint32_t i = 0; i < view->count; i++) {
        if (i)
            length += seine_min(view->markers[i].position - view->markers[i - 1].position,
                                LONGEST_GAP * spacing);
        n_in_level += is_in_level(self, i);
        add_if(is_used(self, i), &all, view, i);
    }
    self->all = all;
    self->bases_per_marker = (double)length / (double)seine_max(n_in_level, 1);
}

static void list_own_and_shared(seine_partition *self) {
    seine_marker_subset own = self->own, shared = self->shared;
    for (uint32_t i = 0; self->matches.size && i < self->all.count; i++) {
        uint32_t marker = self->all.items[i];
        bool is_shared = self->others_depth[marker] > 0;
        add_if(!is_shared, &own, &self->view, marker);
        add_if(is_shared, &shared, &self->view, marker);
    }
    self->own = self->matches.size ? own : self->all;
    self->shared = shared;
}

/* `n_common` is zeroed, with a count for each chosen genome. Ties go to the lower number. */
static void find_relative(seine_partition *self, uint32_t *n_common) {
    const seine_chosen_match *matches = SEINE_ITEMS(seine_chosen_match, self->matches);
    uint32_t most = 0, relative = SEINE_NOT_CHOSEN;
    for (size_t i = 0; i < SEINE_COUNT(seine_chosen_match, self->matches); i++) {
        uint32_t other = matches[i].chosen;
        n_common[other] += is_used(self, matches[i].marker);
        if (n_common[other] < most + (other >= relative)) continue;
        most = n_common[other];
        relative = other;
    }
    self->relative = relative;
}

/* `is_common` is zeroed, with a flag for each marker. */
static void list_common(seine_partition *self, bool *is_common) {
    const seine_chosen_match *matches = SEINE_ITEMS(seine_chosen_match, self->matches);
    for (size_t i = 0; i < SEINE_COUNT(seine_chosen_match, self->matches); i++)
        is_common[matches[i].marker] |= matches[i].chosen == self->relative;
    seine_marker_subset common = self->common;
    for (uint32_t i = 0; i < self->shared.count; i++)
        add_if(is_common[self->shared.items[i]], &common, &self->view, self->shared.items[i]);
    self->common = common;
}

seine_status seine_partition_genome(seine_partition *self, const seine_counted_sample *sample,
                                    unsigned thread, uint64_t genome, const seine_chosen *chosen,
                                    uint32_t ignored, seine_error *err) {
    SEINE_TRY(seine_genome_view_load(&self->view, sample, thread, genome, err));
    size_t count = self->view.count;
    size_t zeroed_bytes = seine_n_chosen(chosen) * sizeof(uint32_t) +
                          count * (sizeof *self->others_depth + sizeof(bool));
    uint32_t *words =
        (uint32_t *)seine_buffer_room(&self->memory, 8 * count * sizeof *words + zeroed_bytes);
    if (!words) return seine_no_memory(err);
    seine_marker_subset *subsets[] = {&self->all, &self->own, &self->shared, &self->common};
    for (size_t i = 0; i < 4; i++, words += 2 * count)
        *subsets[i] = (seine_marker_subset){.items = words, .found = words + count};
    uint32_t *n_common = memset(words, 0, zeroed_bytes);
    self->others_depth = (float *)(n_common + seine_n_chosen(chosen));

    SEINE_TRY(seine_match_chosen(chosen, ignored, &self->view, &self->matches, err));
    for (size_t i = 0; i < SEINE_COUNT(seine_chosen_match, self->matches); i++) {
        seine_chosen_match one = SEINE_ITEMS(seine_chosen_match, self->matches)[i];
        self->others_depth[one.marker] += (float)seine_chosen_at(chosen, one.chosen)->depth;
    }
    self->level = common_level(self, chosen);
    list_all(self);
    list_own_and_shared(self);
    find_relative(self, n_common);
    list_common(self, (bool *)(self->others_depth + count));
    self->typical_extra = seine_typical_extra(&self->view, self->all);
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

double seine_others_depth(const seine_partition *self) {
    double sum = 0;
    for (uint32_t i = 0; i < self->shared.count; i++)
        sum += self->others_depth[self->shared.items[i]];
    return sum / (double)seine_max(self->shared.count, 1);
}
