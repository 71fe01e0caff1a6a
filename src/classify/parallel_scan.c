#include "src/classify/parallel_scan.h"

#include <stdlib.h>

enum { PIECE_TOKENS = 1 << 18 };
/* Fewer are not worth a call to the GPU. They stay pending, and go with the whole batch. */
enum { LEAST_LOOKED_UP = 4096 };

typedef struct {
    uint32_t frame, begin, end; /* in tokens */
    uint32_t n_runs;
    uint64_t *words; /* the lengths follow them */
    /* The first and last runs that have a minimizer, as they were found; 0 if none has. */
    uint64_t first_pending, last_pending;
} piece;

typedef struct {
    seine_run_staging staging;
    uint64_t words[PIECE_TOKENS];
    uint8_t lengths[PIECE_TOKENS];
} scanning_thread;

/* Returns how many runs are left. One more group than is needed stays apart, since the first may
 * turn out to go on from the piece before. */
static uint32_t merge_runs(uint64_t *words, uint8_t *lengths, uint32_t n_runs,
                           unsigned min_hit_groups) {
    uint32_t last = 0, n_groups = seine_is_hit_group(words[0]);
    for (uint32_t run = 1; run < n_runs; run++) {
        bool is_group = seine_is_hit_group(words[run]);
        if ((words[run] ^ words[last]) & ~SEINE_RUN_STARTS_GROUP ||
            lengths[last] + lengths[run] > SEINE_MOST_RUN_TOKENS ||
            (n_groups <= min_hit_groups && is_group)) {
            words[++last] = words[run];
            lengths[last] = lengths[run];
            n_groups += is_group;
        } else {
            lengths[last] += lengths[run];
        }
    }
    return last + 1;
}

static seine_status scan_piece(const seine_iteration *at, seine_error *err) {
    const seine_parallel_scan *self = at->shared;
    piece *one = SEINE_ITEMS(piece, self->pieces) + at->item;
    scanning_thread *own = at->local;
    uint32_t n_runs = self->context->simd->find_frame_runs(self->job, one->frame, one->begin,
                                                           one->end, own->words, own->lengths);
    if (!n_runs) return SEINE_OK;
    for (uint32_t run = 0; run < n_runs && !one->first_pending; run++)
        if (own->words[run] & SEINE_RUN_IS_PENDING) one->first_pending = own->words[run];
    for (uint32_t run = n_runs; run-- && !one->last_pending;)
        if (own->words[run] & SEINE_RUN_IS_PENDING) one->last_pending = own->words[run];
    if (self->table && n_runs >= LEAST_LOOKED_UP) {
        SEINE_TRY(seine_look_up_host_runs(self->table, &own->staging, own->words, n_runs, err));
        n_runs = merge_runs(own->words, own->lengths, n_runs, self->min_hit_groups);
    }
    if (!(one->words = malloc(n_runs * (sizeof *one->words + 1)))) return seine_no_memory(err);
    memcpy(one->words, own->words, n_runs * sizeof *one->words);
    memcpy(one->words + n_runs, own->lengths, n_runs);
    one->n_runs = n_runs;
    return SEINE_OK;
}

static seine_status free_thread(const seine_iteration *at, seine_status status, seine_error *err) {
    (void)err;
    seine_run_staging_free(&((scanning_thread *)at->local)->staging,
                           ((const seine_parallel_scan *)at->shared)->context);
    return status;
}

seine_status seine_parallel_scan_run(seine_parallel_scan *self, seine_error *err) {
    const seine_scan_job *job = self->job;
    self->context->simd->mask_records(job);
    for (uint32_t frame = 0; frame < seine_scanned_frames(job); frame++) {
        seine_frame_letters letters = seine_scanned_frame(job, frame);
        uint32_t n_tokens = seine_frame_tokens(&job->params, &letters);
        for (uint32_t begin = 0; !begin || begin < n_tokens; begin += PIECE_TOKENS) {
            piece next = {frame, begin, (uint32_t)seine_min(begin + PIECE_TOKENS, n_tokens)};
            seine_buffer_add(&self->pieces, &next, sizeof next);
        }
    }
    SEINE_TRY(seine_buffer_check(&self->pieces, err));
    seine_loop loop = {.n_items = SEINE_COUNT(piece, self->pieces),
                       .n_threads = self->context->n_threads,
                       .body = scan_piece,
                       .shared = self,
                       .local_bytes = sizeof(scanning_thread),
                       .finish = free_thread};
    SEINE_TRY(seine_parallel_for(&self->context->threads, &loop, err));
    *job->n_runs = 0;
    for (size_t i = 0; i < loop.n_items; i++)
        *job->n_runs += SEINE_ITEMS(piece, self->pieces)[i].n_runs;
    return SEINE_OK;
}

void seine_parallel_scan_gather(const seine_parallel_scan *self) {
    const seine_token_runs *runs = &self->job->runs;
    uint32_t n_runs = 0;
    uint64_t before = 0;
    for (size_t i = 0; i < SEINE_COUNT(piece, self->pieces); i++) {
        const piece *one = SEINE_ITEMS(piece, self->pieces) + i;
        if (!one->begin) runs->begins[one->frame] = n_runs, before = 0;
        if (!one->n_runs) continue;
        uint64_t *words = memcpy(runs->words + n_runs, one->words, one->n_runs * sizeof *words);
        memcpy(runs->lengths + n_runs, one->words + one->n_runs, one->n_runs);
        n_runs += one->n_runs;
        if (!one->first_pending) continue;
        while (*words == SEINE_AMBIGUOUS_RUN)
            words++;
        if (!((before ^ one->first_pending) & ~SEINE_RUN_STARTS_GROUP))
            *words &= ~SEINE_RUN_STARTS_GROUP;
        before = one->last_pending;
    }
    runs->begins[seine_scanned_frames(self->job)] = n_runs;
}

void seine_parallel_scan_free(seine_parallel_scan *self) {
    for (size_t i = 0; i < SEINE_COUNT(piece, self->pieces); i++)
        free(SEINE_ITEMS(piece, self->pieces)[i].words);
    seine_buffer_free(&self->pieces);
}
