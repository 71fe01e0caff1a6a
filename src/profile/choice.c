#include "src/profile/choice.h"

#include <stdlib.h>

#include "src/profile/candidates.h"
#include "src/profile/evidence.h"

/* The batches are the same for any number of threads, and so is the choice. */
enum { WEIGHED_AT_ONCE = 64, MOST_MISSES = 8 };

typedef struct {
    /* Until it is weighed, this has only the genome and a bound on its score. */
    seine_genome_evidence evidence;
    bool is_weighed;
    uint32_t number; /* among the chosen, or SEINE_NOT_CHOSEN */
} candidate;

typedef struct {
    const seine_counted_sample *sample;
    seine_partition *partitions;
    seine_chosen *chosen;
    candidate *candidates;
    size_t n_candidates;
    /* Each has room for all candidates. */
    candidate **heap, **batch, **by_number;
    size_t n_waiting, n_batched;
    uint32_t ignored; /* a chosen genome that the batch is weighed without */
} selection;

static bool goes_before(const candidate *a, const candidate *b) {
    return a->evidence.score != b->evidence.score ? a->evidence.score > b->evidence.score : a < b;
}

static void push(selection *self, candidate *one) {
    size_t at = self->n_waiting++;
    for (; at && goes_before(one, self->heap[(at - 1) / 2]); at = (at - 1) / 2)
        self->heap[at] = self->heap[(at - 1) / 2];
    self->heap[at] = one;
}

static candidate *pop(selection *self) {
    candidate *best = self->heap[0], *last = self->heap[--self->n_waiting];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < self->n_waiting; at = child) {
        child +=
            child + 1 < self->n_waiting && goes_before(self->heap[child + 1], self->heap[child]);
        if (!goes_before(self->heap[child], last)) break;
        self->heap[at] = self->heap[child];
    }
    self->heap[at] = last;
    return best;
}

static bool is_current(const selection *self, const candidate *one) {
    return one->is_weighed && !seine_is_outdated(self->chosen, self->sample, one->evidence.genome,
                                                 &one->evidence.probes);
}

static seine_status weigh_one(const seine_iteration *at, seine_error *err) {
    selection *self = at->shared;
    candidate *one = self->batch[at->item];
    seine_partition *partition = self->partitions + at->thread;
    if (is_current(self, one)) return SEINE_OK;
    uint64_t genome = one->evidence.genome;
    bool passes = true;
    if (one->number == SEINE_NOT_CHOSEN && self->ignored == SEINE_NOT_CHOSEN)
        SEINE_TRY(seine_screen_again(self->sample, self->chosen, at->thread, genome,
                                     &partition->memory, &partition->matches, &passes, err));
    one->is_weighed = true;
    one->evidence = (seine_genome_evidence){.genome = genome, .relative = SEINE_NOT_CHOSEN};
    if (!passes) return SEINE_OK;
    SEINE_TRY(seine_partition_genome(partition, self->sample, at->thread, genome, self->chosen,
                                     one->number == SEINE_NOT_CHOSEN ? self->ignored : one->number,
                                     err));
    one->evidence = seine_weigh_evidence(self->sample, partition);
    return SEINE_OK;
}

/* Brings the batch's evidence up to date. */
static seine_status weigh_batch(selection *self, seine_error *err) {
    seine_context *context = self->sample->index->context;
    seine_loop loop = {.n_items = self->n_batched,
                       .n_threads = self->sample->n_threads,
                       .body = weigh_one,
                       .shared = self};
    return seine_parallel_for(&context->threads, &loop, err);
}

static void note_depth(selection *self, const candidate *one) {
    seine_chosen_genome *genome = seine_chosen_at(self->chosen, one->number);
    genome->depth = one->evidence.fit.depth;
    genome->n_reads = genome->depth * seine_reads_per_depth(&one->evidence.fit);
    genome->is_nested = one->evidence.presence == SEINE_NESTED;
}

static seine_status choose(selection *self, candidate *one, seine_error *err) {
    SEINE_TRY(seine_chosen_add(self->chosen, self->sample, one->evidence.genome, err));
    one->number = seine_n_chosen(self->chosen) - 1;
    one->evidence.probes.clock = self->chosen->clock;
    self->by_number[one->number] = one;
    note_depth(self, one);
    return SEINE_OK;
}

/* Chooses up to `most` of the waiting candidates that have at least that degree of presence. Scores
 * fall as markers are taken, so only the best need to be weighed again. */
static seine_status add_genomes(selection *self, seine_presence least, size_t most,
                                seine_error *err) {
    while (self->n_waiting && most) {
        if (is_current(self, self->heap[0])) {
            candidate *best = pop(self);
            if (best->evidence.presence < least) continue;
            SEINE_TRY(choose(self, best, err));
            most--;
            continue;
        }
        for (self->n_batched = 0; self->n_waiting && self->n_batched < WEIGHED_AT_ONCE;)
            self->batch[self->n_batched++] = pop(self);
        SEINE_TRY(weigh_batch(self, err));
        for (size_t i = 0; i < self->n_batched; i++)
            if (self->batch[i]->evidence.presence != SEINE_ABSENT) push(self, self->batch[i]);
    }
    return SEINE_OK;
}

static bool is_active(const selection *self, const candidate *one) {
    return one->number != SEINE_NOT_CHOSEN && seine_chosen_at(self->chosen, one->number)->is_active;
}

/* If its relative is worse and is not present, that one is dropped instead. */
static bool is_needed(const selection *self, const seine_genome_evidence *evidence) {
    if (!seine_is_present(evidence)) return false;
    if (evidence->relative == SEINE_NOT_CHOSEN) return true;
    const seine_genome_evidence *relative = &self->by_number[evidence->relative]->evidence;
    if (!relative->fit.n_found ||
        (!seine_is_present(relative) && relative->score < evidence->score))
        return true;
    return seine_is_separate_organism(evidence, relative);
}

static int worst_first(const void *left, const void *right) {
    const candidate *a = *(candidate *const *)left, *b = *(candidate *const *)right;
    return goes_before(a, b) - goes_before(b, a);
}

/* Dropping a genome gives its relatives more markers of their own, so they are weighed again before
 * any of them goes too. */
static seine_status drop_genomes(selection *self, seine_error *err) {
    for (uint32_t number = 0; number < seine_n_chosen(self->chosen); number++)
        self->by_number[number]->is_weighed = false;
    for (uint64_t clock = UINT64_MAX; clock != self->chosen->clock;) {
        clock = self->chosen->clock;
        self->n_batched = 0;
        for (uint32_t number = 0; number < seine_n_chosen(self->chosen); number++)
            if (is_active(self, self->by_number[number]))
                self->batch[self->n_batched++] = self->by_number[number];
        SEINE_TRY(weigh_batch(self, err));
        qsort(self->batch, self->n_batched, sizeof(candidate *), worst_first);
        for (size_t i = 0; i < self->n_batched; i++) {
            candidate *one = self->batch[i];
            uint32_t relative = one->evidence.relative;
            if (relative != SEINE_NOT_CHOSEN && !is_active(self, self->by_number[relative]))
                one->is_weighed = false;
            if (!is_current(self, one)) continue;
            if (is_needed(self, &one->evidence))
                note_depth(self, one);
            else
                seine_chosen_drop(self->chosen, one->number);
        }
        for (size_t i = 0; i < self->n_batched; i++)
            if (!self->batch[i]->is_weighed) clock = UINT64_MAX;
    }
    return SEINE_OK;
}

/* A genome may have won through markers that later ones turned out to explain. Then the candidates
 * that it had made needless compete with it again. */
static seine_status exchange_genome(selection *self, candidate *one, seine_error *err) {
    if (!is_active(self, one) || one->evidence.relative == SEINE_NOT_CHOSEN) return SEINE_OK;
    /* Taking markers away hardly ever raises a score. */
    double least = 0.9 * one->evidence.score;
    self->n_batched = 0;
    for (candidate *rival = self->candidates; rival < self->candidates + self->n_candidates;
         rival++) {
        if (rival->number != SEINE_NOT_CHOSEN || !rival->is_weighed ||
            rival->evidence.relative != one->number || rival->evidence.score_alone < least)
            continue;
        rival->is_weighed = false;
        self->batch[self->n_batched++] = rival;
    }
    self->ignored = one->number;
    SEINE_TRY(weigh_batch(self, err));
    self->ignored = SEINE_NOT_CHOSEN;
    candidate *best = one;
    for (size_t i = 0; i < self->n_batched; i++) {
        candidate *rival = self->batch[i];
        rival->is_weighed = false;
        if (seine_is_present(&rival->evidence) && rival->evidence.score > best->evidence.score)
            best = rival;
    }
    if (best == one) return SEINE_OK;
    seine_chosen_drop(self->chosen, one->number);
    return choose(self, best, err);
}

static seine_status list_plausible(selection *self, seine_buffer *genomes, seine_error *err) {
    for (self->n_batched = 0; self->n_batched < self->n_candidates; self->n_batched++)
        self->batch[self->n_batched] = self->candidates + self->n_batched;
    SEINE_TRY(weigh_batch(self, err));
    for (size_t i = 0; i < self->n_candidates; i++) {
        candidate *one = self->candidates + i;
        if (seine_is_present(&one->evidence))
            seine_buffer_add(genomes, &one->evidence.genome, sizeof(uint64_t));
    }
    return seine_buffer_check(genomes, err);
}

/* Near misses are added and then dropped again. In between each takes its relatives' markers, so
 * that one organism gives only one. */
static seine_status list_misses(selection *self, seine_buffer *genomes, seine_error *err) {
    uint32_t first = seine_n_chosen(self->chosen);
    for (candidate *one = self->candidates; one < self->candidates + self->n_candidates; one++)
        if (one->number == SEINE_NOT_CHOSEN && one->evidence.presence == SEINE_NEAR_MISS)
            push(self, one);
    SEINE_TRY(add_genomes(self, SEINE_NEAR_MISS, MOST_MISSES, err));
    for (uint32_t number = first; number < seine_n_chosen(self->chosen); number++) {
        seine_chosen_drop(self->chosen, number);
        seine_buffer_add(genomes, &self->by_number[number]->evidence.genome, sizeof(uint64_t));
    }
    return seine_buffer_check(genomes, err);
}

static seine_status select_genomes(selection *self, const seine_candidates *screened,
                                   bool lists_plausible, seine_choice *choice, seine_error *err) {
    const seine_counted_sample *sample = self->sample;
    const uint64_t *genomes = SEINE_ITEMS(uint64_t, screened->genomes);
    SEINE_TRY(seine_search_dictionary(sample->search, sample->dictionary, genomes,
                                      self->n_candidates, sample->counts, err));
    for (size_t i = 0; i < self->n_candidates; i++) {
        uint64_t genome = genomes[i];
        double n_bases = (double)seine_genome_of(sample->index, genome)->n_bases;
        self->candidates[i] = (candidate){
            .evidence = {.genome = genome,
                         .score = seine_genome_score(n_bases, screened->most_found_shares[genome])},
            .number = SEINE_NOT_CHOSEN};
    }
    if (lists_plausible) SEINE_TRY(list_plausible(self, &choice->plausible, err));
    for (size_t i = 0; i < self->n_candidates; i++)
        push(self, self->candidates + i);
    SEINE_TRY(add_genomes(self, SEINE_NESTED, SIZE_MAX, err));
    SEINE_TRY(drop_genomes(self, err));
    uint32_t n_before = seine_n_chosen(self->chosen);
    for (uint32_t number = 0; number < n_before; number++)
        SEINE_TRY(exchange_genome(self, self->by_number[number], err));
    if (seine_n_chosen(self->chosen) > n_before) SEINE_TRY(drop_genomes(self, err));
    return list_misses(self, &choice->misses, err);
}

seine_status seine_choose_genomes(const seine_counted_sample *sample, seine_partition *partitions,
                                  bool lists_plausible, seine_choice *choice, seine_error *err) {
    seine_chosen_clear(&choice->chosen);
    choice->misses.size = choice->plausible.size = 0;
    seine_candidates screened = {0};
    seine_status status = seine_screen_index(sample, &screened, err);
    size_t count = SEINE_COUNT(uint64_t, screened.genomes);
    candidate **lists = (candidate **)calloc(3 * count + 1, sizeof(candidate *));
    selection self = {.sample = sample,
                      .partitions = partitions,
                      .chosen = &choice->chosen,
                      .candidates = calloc(count + 1, sizeof(candidate)),
                      .n_candidates = count,
                      .ignored = SEINE_NOT_CHOSEN};
    if (!status && (!lists || !self.candidates)) status = seine_no_memory(err);
    if (!status) {
        self.heap = lists;
        self.batch = lists + count;
        self.by_number = lists + 2 * count;
        status = select_genomes(&self, &screened, lists_plausible, choice, err);
    }
    free((void *)lists);
    free(self.candidates);
    seine_candidates_free(&screened);
    return status;
}

void seine_choice_free(seine_choice *choice) {
    seine_chosen_free(&choice->chosen);
    seine_buffer_free(&choice->misses);
    seine_buffer_free(&choice->plausible);
}
