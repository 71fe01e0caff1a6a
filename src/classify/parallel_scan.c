#include "src/classify/parallel_scan.h"

enum { PIECE_TOKENS = 1 << 16 };

typedef struct {
    uint32_t frame, begin, end; /* in tokens */
    uint32_t first_run, n_runs;
} piece;

/* Where a thread puts the runs that it only counts. */
typedef struct {
    uint64_t words[PIECE_TOKENS];
    uint8_t lengths[PIECE_TOKENS];
} piece_runs;

static seine_status scan_piece(const seine_iteration *at, seine_error *err) {
    (void)err;
    const seine_parallel_scan *self = at->shared;
    const seine_token_runs *runs = &self->job->runs;
    piece *one = SEINE_ITEMS(piece, self->pieces) + at->item;
    piece_runs *counted = at->local;
    uint64_t *words = runs->words ? runs->words + one->first_run : counted->words;
    uint8_t *lengths = runs->words ? runs->lengths + one->first_run : counted->lengths;
    one->n_runs = self->context->simd->find_frame_runs(self->job, one->frame, one->begin, one->end,
                                                       words, lengths);
    return SEINE_OK;
}

static seine_status scan_pieces(const seine_parallel_scan *self, seine_error *err) {
    seine_loop loop = {.n_items = SEINE_COUNT(piece, self->pieces),
                       .n_threads = self->context->n_threads,
                       .body = scan_piece,
                       .shared = (void *)self,
                       .local_bytes = sizeof(piece_runs)};
    return seine_parallel_for(&self->context->threads, &loop, err);
}

seine_status seine_count_runs_in_parallel(seine_parallel_scan *self, seine_error *err) {
    const seine_scan_job *job = self->job;
    uint32_t n_frames = seine_scanned_frames(job), n_runs = 0;
    self->context->simd->mask_records(job);
    for (uint32_t frame = 0; frame < n_frames; frame++) {
        seine_frame_letters letters = seine_scanned_frame(job, frame);
        uint32_t n_tokens = seine_frame_tokens(&job->params, &letters);
        for (uint32_t begin = 0; !begin || begin < n_tokens; begin += PIECE_TOKENS) {
            piece next = {frame, begin, (uint32_t)seine_min(begin + PIECE_TOKENS, n_tokens)};
            seine_buffer_add(&self->pieces, &next, sizeof next);
        }
    }
    SEINE_TRY(seine_buffer_check(&self->pieces, err));
    SEINE_TRY(scan_pieces(self, err));
    for (size_t i = 0; i < SEINE_COUNT(piece, self->pieces); i++) {
        piece *one = SEINE_ITEMS(piece, self->pieces) + i;
        if (!one->begin) job->runs.begins[one->frame] = n_runs;
        one->first_run = n_runs;
        n_runs += one->n_runs;
    }
    *job->n_runs = job->runs.begins[n_frames] = n_runs;
    return SEINE_OK;
}

seine_status seine_write_runs_in_parallel(const seine_parallel_scan *self, seine_error *err) {
    const seine_token_runs *runs = &self->job->runs;
    SEINE_TRY(scan_pieces(self, err));
    for (size_t i = 0; i < SEINE_COUNT(piece, self->pieces); i++) {
        const piece *one = SEINE_ITEMS(piece, self->pieces) + i;
        seine_join_groups(runs->words, runs->begins[one->frame], one->first_run,
                          one->first_run + one->n_runs);
    }
    return SEINE_OK;
}
