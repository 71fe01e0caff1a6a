#include "src/profile/counts.h"

#include <stdlib.h>

enum { ROLLS_AT_ONCE = 128, CLEARED_AT_ONCE = 64 << 20 };

static seine_context *context_of(const seine_sample_counts *self) {
    return self->registry->index->context;
}

seine_status seine_counts_open(seine_sample_counts *self, const seine_registry *registry,
                               seine_error *err) {
    seine_context *context = registry->index->context;
    self->registry = registry;
    self->lone = (seine_comm){.size = 1};
    self->alone.comm = &self->lone;
    self->group = registry->split ? &context->group : &self->alone;
    if (!(self->hands = calloc(context->n_threads, sizeof *self->hands)))
        return seine_no_memory(err);
    for (seine_hand *hand = self->hands; hand < self->hands + context->n_threads; hand++)
        SEINE_TRY(
            context->backend->memory->stream_open(&context->device, NULL, &hand->stream, err));
    SEINE_TRY(seine_memory_alloc(&context->allocator, &self->slots,
                                 registry->census.n_slots * sizeof(seine_slot), SEINE_FOR_INDEX,
                                 err));
    self->census = registry->census;
    self->census.slots = self->slots.at;
    return SEINE_OK;
}

void seine_counts_close(seine_sample_counts *self) {
    if (!self->hands) return;
    seine_context *context = context_of(self);
    for (seine_hand *hand = self->hands; hand < self->hands + context->n_threads; hand++) {
        if (hand->stream) context->backend->memory->stream_close(hand->stream);
        seine_memory_free(&context->allocator, &hand->room);
        seine_roster_free(&hand->roster);
        seine_buffer_free(&hand->slots);
    }
    free(self->hands);
    seine_memory_free(&context->allocator, &self->slots);
}

static seine_status reserve(seine_context *context, seine_hand *hand, size_t size,
                            seine_error *err) {
    return seine_memory_reserve(&context->allocator, &hand->room, size,
                                seine_max(2 * size, 1 << 20), err);
}

/* Items that the hands take in turn. */
typedef struct chore {
    seine_sample_counts *counts;
    seine_status (*take)(const struct chore *, seine_hand *, size_t item, seine_error *);
    size_t n_items;
    _Atomic size_t n_taken;
    union {
        struct {
            uint64_t first, count;
            seine_histogram *histograms;
        } tally;
        struct {
            const uint64_t *genomes;
            seine_viewer viewer;
            void *user;
        } view;
    };
} chore;

static seine_status take_items(void *shared, unsigned member, seine_error *err) {
    chore *job = shared;
    for (size_t item; (item = job->n_taken++) < job->n_items;)
        SEINE_TRY(job->take(job, job->counts->hands + member, item, err));
    return SEINE_OK;
}

/* Claims are queued on the first hand's stream, which the others must not overtake. */
static seine_status run(chore *job, seine_error *err) {
    seine_context *context = context_of(job->counts);
    if (job->n_items < 2) return take_items(job, 0, err);
    SEINE_TRY(seine_wait(&context->allocator, job->counts->hands->stream, err));
    return seine_team_run((unsigned)seine_min(context->n_threads, job->n_items), take_items, job,
                          err);
}

static seine_status clear_part(const chore *job, seine_hand *hand, size_t item, seine_error *err) {
    seine_context *context = context_of(job->counts);
    const seine_memory *slots = &job->counts->slots;
    size_t at = item * CLEARED_AT_ONCE;
    context->backend->memory->fill(hand->stream, (char *)slots->at + at, 0,
                                   seine_min(slots->size_bytes - at, CLEARED_AT_ONCE));
    return seine_wait(&context->allocator, hand->stream, err);
}

seine_status seine_counts_clear(seine_sample_counts *self, seine_error *err) {
    chore job = {.counts = self,
                 .take = clear_part,
                 .n_items = self->used ? seine_div_up(self->slots.size_bytes, CLEARED_AT_ONCE) : 0};
    self->used = true;
    return run(&job, err);
}

static seine_status tally_part(const chore *job, seine_hand *hand, size_t item, seine_error *err) {
    seine_context *context = context_of(job->counts);
    const seine_roll *rolls = job->counts->registry->device_rolls.at;
    seine_spectrum spectra[ROLLS_AT_ONCE];
    size_t before = item * ROLLS_AT_ONCE;
    uint32_t count = (uint32_t)seine_min(job->tally.count - before, ROLLS_AT_ONCE);
    SEINE_TRY(reserve(context, hand, sizeof spectra, err));
    context->backend->census->tally(hand->stream, &job->counts->census,
                                    rolls + job->tally.first + before, count, hand->room.at);
    context->backend->memory->copy(hand->stream, spectra, hand->room.at, count * sizeof *spectra);
    SEINE_TRY(seine_wait(&context->allocator, hand->stream, err));
    for (uint32_t i = 0; i < count; i++)
        for (unsigned bin = 0; bin < SEINE_N_BINS; bin++)
            job->tally.histograms[before + i].counts[bin] = spectra[i].counts[bin];
    return SEINE_OK;
}

seine_status seine_all_tally(seine_sample_counts *self, uint64_t first, uint64_t count,
                             seine_histogram *histograms, seine_error *err) {
    chore job = {.counts = self,
                 .take = tally_part,
                 .n_items = seine_div_up(count, ROLLS_AT_ONCE),
                 .tally = {.first = first, .count = count, .histograms = histograms}};
    SEINE_TRY(seine_all_agree(self->group, run(&job, err), err));
    if (self->registry->split)
        seine_all_sum(self->group, (uint64_t *)histograms, count * SEINE_N_BINS);
    return SEINE_OK;
}

void seine_counts_claim(seine_sample_counts *self, uint64_t genome, uint32_t holder) {
    context_of(self)->backend->census->claim(self->hands->stream, &self->census,
                                             self->registry->rolls[genome], holder);
}

/* Other ranks' markers get zeros. */
static seine_status view_own(seine_sample_counts *self, seine_hand *hand, uint64_t genome,
                             seine_genome_view *view, seine_error *err) {
    seine_context *context = context_of(self);
    seine_roll roll = self->registry->rolls[genome];
    SEINE_TRY(
        seine_roster_read(&hand->roster, self->registry->index, genome, 1, &view->count, err));
    seine_slot *slots =
        (seine_slot *)seine_buffer_room(&hand->slots, (view->count + 1) * sizeof *slots);
    if (!slots) return seine_no_memory(err);
    view->markers = SEINE_ITEMS(seine_marker, hand->roster.markers);
    view->slots = slots;
    SEINE_TRY(reserve(context, hand, roll.count * sizeof *slots, err));
    context->backend->census->gather(hand->stream, &self->census, roll, hand->room.at);
    context->backend->memory->copy(hand->stream, slots, hand->room.at, roll.count * sizeof *slots);
    SEINE_TRY(seine_wait(&context->allocator, hand->stream, err));
    slots[view->count] = (seine_slot){0};
    for (uint64_t i = view->count, own = roll.count; own < i && i--;)
        slots[i] = seine_registry_has(self->registry, seine_census_key(view->markers[i]))
                       ? slots[--own]
                       : (seine_slot){0};
    return SEINE_OK;
}

static seine_status all_view_one(const chore *job, seine_hand *hand, size_t item,
                                 seine_error *err) {
    seine_sample_counts *self = job->counts;
    seine_genome_view view = {0};
    seine_status status = view_own(self, hand, job->view.genomes[item], &view, err);
    if (self->registry->split) status = seine_all_agree(self->group, status, err);
    SEINE_TRY(status);
    seine_all_or(self->group, SEINE_ITEMS(uint64_t, hand->slots),
                 seine_div_up(view.count * sizeof(seine_slot), sizeof(uint64_t)));
    job->view.viewer(job->view.user, item, &view);
    return SEINE_OK;
}

seine_status seine_all_view(seine_sample_counts *self, const uint64_t *genomes, size_t count,
                            seine_viewer viewer, void *user, seine_error *err) {
    chore job = {.counts = self,
                 .take = all_view_one,
                 .n_items = count,
                 .view = {.genomes = genomes, .viewer = viewer, .user = user}};
    return self->registry->split ? take_items(&job, 0, err) : run(&job, err);
}
