#include "src/profile/measure.h"

#include <stdlib.h>

#include "src/profile/estimate.h"

enum { MOST_KEPT_BYTES = 8 << 20 };

/* The genomes to measure are the chosen, then the near misses, and then any that are judged alone.
 */
typedef struct {
    const seine_counted_sample *sample;
    seine_partition *partitions; /* for each thread */
    seine_choice *choice;
    seine_buffer numbers; /* of the active chosen genomes */
    size_t n_chosen, n_misses, count;
    seine_genome_stats *stats;
    seine_genome_estimate *estimates;
    seine_read_model model;
} measuring;

static seine_status gather_one(const seine_iteration *at, seine_error *err) {
    measuring *self = at->shared;
    const seine_choice *choice = self->choice;
    seine_partition *partition = self->partitions + at->thread;
    size_t item = at->item, first_alone = self->n_chosen + self->n_misses;
    uint32_t number =
        item < self->n_chosen ? SEINE_ITEMS(uint32_t, self->numbers)[item] : SEINE_NOT_CHOSEN;
    const seine_chosen_genome *chosen =
        item < self->n_chosen ? seine_chosen_at(&choice->chosen, number) : NULL;
    uint64_t genome = chosen ? chosen->genome
                      : item < first_alone
                          ? SEINE_ITEMS(uint64_t, choice->misses)[item - self->n_chosen]
                          : SEINE_ITEMS(uint64_t, choice->plausible)[item - first_alone];
    SEINE_TRY(seine_partition_genome(partition, self->sample, at->thread, genome,
                                     item < first_alone ? &choice->chosen : &(seine_chosen){0},
                                     number, err));
    return seine_gather_stats(self->sample, partition, chosen, self->stats + item, err);
}

static void adapt_depth_model(const seine_counted_sample *sample, double strands) {
    seine_depth_model_adapt(sample->model, strands * seine_read_span(sample),
                            sample->totals.n_mates > 0, seine_has_long_reads(sample));
}

/* Scales the genomes' reads and letters so that they do not exceed the sample's. For long reads an
 * excess points to a wrong error rate, so coverage is lowered too. The more of the letters the
 * genomes explain, the nearer their mean read length is drawn to the sample's. */
static void reconcile(measuring *self) {
    const seine_read_totals *totals = &self->sample->totals;
    double reads = 0, letters = 0;
    for (size_t i = 0; i < self->n_chosen; i++) {
        reads += self->estimates[i].n_reads / (double)totals->n_reads;
        letters += self->estimates[i].n_letters / (double)totals->n_letters;
    }
    if (reads == 0) return;
    double excess = fmax(letters, 1), explained = letters / excess;
    double read_factor = fmin(1 / reads, pow(letters / reads, explained) / excess);
    for (seine_genome_estimate *one = self->estimates; one < self->estimates + self->count; one++) {
        one->n_reads *= read_factor;
        one->n_letters /= excess;
        if (seine_has_long_reads(self->sample)) one->coverage /= excess;
    }
}

static seine_status estimate_genomes(measuring *self, bool alone, seine_error *err) {
    const seine_counted_sample *sample = self->sample;
    seine_context *context = sample->index->context;
    adapt_depth_model(sample, 2);
    SEINE_TRY(seine_choose_genomes(sample, self->partitions, alone, self->choice, err));
    for (uint32_t number = 0; number < seine_n_chosen(&self->choice->chosen); number++)
        if (seine_chosen_at(&self->choice->chosen, number)->is_active)
            seine_buffer_add(&self->numbers, &number, sizeof number);
    self->n_chosen = SEINE_COUNT(uint32_t, self->numbers);
    self->n_misses = SEINE_COUNT(uint64_t, self->choice->misses);
    size_t count = self->n_chosen + self->n_misses + SEINE_COUNT(uint64_t, self->choice->plausible);
    self->stats = calloc(count + 1, sizeof *self->stats);
    self->estimates = calloc(count + 1, sizeof *self->estimates);
    if (!self->stats || !self->estimates || self->numbers.failed) return seine_no_memory(err);
    self->count = count;
    seine_loop loop = {
        .n_items = count, .n_threads = sample->n_threads, .body = gather_one, .shared = self};
    SEINE_TRY(seine_parallel_for(&context->threads, &loop, err));
    SEINE_TRY(seine_fit_read_model(sample, self->stats, self->n_chosen + self->n_misses,
                                   &self->model, err));
    /* Adapters, and mates that overlap, leave fewer places for a fragment to start. */
    adapt_depth_model(sample, self->model.genomic_share * (2 - self->model.mate_overlap));
    for (size_t i = 0; i < count; i++)
        self->estimates[i] = seine_estimate_genome(sample, &self->model, self->stats + i);
    reconcile(self);
    return SEINE_OK;
}

static bool has_row(const measuring *self, size_t item) {
    bool is_miss = item >= self->n_chosen && item < self->n_chosen + self->n_misses;
    return !is_miss && self->estimates[item].ani >= self->sample->min_ani &&
           self->estimates[item].coverage > 0;
}

static seine_profile_row row_of(const measuring *self, size_t item) {
    const seine_genome_estimate *estimate = self->estimates + item;
    const seine_read_totals *totals = &self->sample->totals;
    double share = fmin(1, estimate->n_reads / (double)totals->n_reads);
    uint64_t n_fragments = totals->n_reads - totals->n_mates / 2;
    return (seine_profile_row){.genome = self->stats[item].genome,
                               .n_found = self->stats[item].n_found,
                               .n_markers = self->stats[item].n_markers,
                               .ani = estimate->ani,
                               .ani_low = estimate->ani_low,
                               .ani_high = estimate->ani_high,
                               .coverage = estimate->coverage,
                               .abundance = NAN,
                               .n_reads = (uint64_t)llround(share * (double)n_fragments),
                               .read_share = 100 * share};
}

static int best_first(const void *left, const void *right) {
    const seine_profile_row *a = left, *b = right;
    double one = isnan(a->abundance) ? a->ani : a->abundance,
           other = isnan(b->abundance) ? b->ani : b->abundance;
    if (one != other) return one > other ? -1 : 1;
    return (a->genome > b->genome) - (a->genome < b->genome);
}

/* Sets what the genomes that get rows explain together. */
static void sum_up(const measuring *self, seine_sample_profile *profile) {
    double n_reads = 0, n_letters = 0, n_duplicates = 0, n_counted = 0;
    for (size_t i = 0; i < self->n_chosen; i++) {
        const seine_genome_estimate *estimate = self->estimates + i;
        if (!has_row(self, i)) continue;
        n_reads += estimate->n_reads;
        n_letters += estimate->n_letters;
        n_duplicates += estimate->n_reads * estimate->duplicate_share;
        if (self->stats[i].fit.kind != SEINE_SHOTGUN) n_counted += estimate->n_reads;
    }
    profile->unexplained = fmax(0, 1 - n_letters / (double)seine_max(profile->totals.n_letters, 1));
    profile->duplicates = n_reads > 0 ? n_duplicates / n_reads : 0;
    profile->counts_duplicates = n_counted > n_reads / 2;
}

/* `rows` is room for as many as there are genomes. */
static void list_misses(const measuring *self, seine_profile_row *rows,
                        seine_sample_profile *profile) {
    size_t count = 0;
    for (size_t i = 0; i < self->n_chosen + self->n_misses; i++)
        if (!has_row(self, i) &&
            self->estimates[i].ani >= seine_species_ani(self->sample) - SEINE_MISS_MARGIN)
            rows[count++] = row_of(self, i);
    qsort(rows, count, sizeof *rows, best_first);
    profile->n_misses = (uint32_t)seine_min(count, SEINE_MOST_MISSES);
    memcpy(profile->misses, rows, profile->n_misses * sizeof *rows);
}

static seine_status add_profile(const measuring *self, uint64_t number, bool alone,
                                seine_buffer *profiles, seine_error *err) {
    seine_sample_profile profile = {.sample = number, .totals = self->sample->totals};
    char *room =
        seine_buffer_room(profiles, sizeof profile + self->count * sizeof(seine_profile_row));
    if (!room) return seine_no_memory(err);
    seine_profile_row *rows = (seine_profile_row *)(room + sizeof profile);
    double total = 0;
    sum_up(self, &profile);
    list_misses(self, rows, &profile);
    for (size_t i = alone ? self->n_chosen : 0; i < self->count; i++) {
        if (!has_row(self, i)) continue;
        rows[profile.n_rows++] = row_of(self, i);
        total += self->estimates[i].coverage;
    }
    for (uint64_t i = 0; !alone && i < profile.n_rows; i++)
        rows[i].abundance = 100 * rows[i].coverage / total;
    qsort(rows, profile.n_rows, sizeof *rows, best_first);
    memcpy(room, &profile, sizeof profile);
    profiles->size += sizeof profile + profile.n_rows * sizeof *rows;
    return SEINE_OK;
}

void seine_measuring_memory_free(seine_measuring_memory *memory, const seine_context *context) {
    for (unsigned thread = 0; memory->partitions && thread < context->n_threads; thread++)
        seine_partition_free(memory->partitions + thread);
    free(memory->partitions);
    seine_choice_free(&memory->choice);
}

seine_status seine_measure_sample(const seine_counted_sample *sample, uint64_t number, bool alone,
                                  seine_measuring_memory *memory, seine_buffer *profiles,
                                  seine_error *err) {
    unsigned n_threads = sample->index->context->n_threads;
    if (!memory->partitions) memory->partitions = calloc(n_threads, sizeof *memory->partitions);
    if (!memory->partitions) return seine_no_memory(err);
    measuring self = {
        .sample = sample, .partitions = memory->partitions, .choice = &memory->choice};
    seine_status status = estimate_genomes(&self, alone, err);
    if (!status) status = add_profile(&self, number, alone, profiles, err);
    /* Otherwise every thread would in time keep the room for the largest genome. */
    for (unsigned thread = 0; thread < n_threads; thread++)
        if (self.partitions[thread].view.memory.capacity + self.partitions[thread].memory.capacity >
            MOST_KEPT_BYTES)
            seine_partition_free(self.partitions + thread);
    for (size_t i = 0; i < self.count; i++)
        seine_buffer_free(&self.stats[i].long_reads);
    seine_buffer_free(&self.numbers);
    free(self.stats);
    free(self.estimates);
    return status;
}
