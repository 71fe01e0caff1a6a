/* Framing FASTA. Four kinds of byte are counted up to each tile, so that one thread can measure
 * and check a record of any length by looking at its two ends. */
#ifndef SEINE_TEXT_FRAME_FASTA_H
#define SEINE_TEXT_FRAME_FASTA_H

#include "kernels/backend/records.h"
#include "kernels/text/sums.h"
#include "kernels/text/window.h"

enum { FASTA_TILE = 128, FASTA_MAX_BLANK_BYTES = 4096 };

/* A mark is the > of a header. Odd bytes are those that no plain sequence line has. */
enum { FASTA_MARKS, FASTA_LINES, FASTA_LETTERS, FASTA_ODD, FASTA_KINDS };

typedef struct {
    uint32_t of[FASTA_KINDS];
} fasta_tally;

typedef struct {
    seine_frame_job job;
    uint32_t n_tiles; /* the last may be empty */
    uint32_t *before; /* for each kind and tile, summed as one array */
    uint32_t *begins; /* of each row and the one after */
    uint32_t *n_rows; /* to be tried */
    uint32_t *stop;   /* twice the closed rows that are taken, and one for an open row */
    uint64_t *partial;
} fasta_plan;

static inline fasta_plan plan_fasta(const seine_frame_job *job, seine_scratch *scratch) {
    fasta_plan plan = {.job = *job};
    plan.n_tiles = (job->end - job->begin) / FASTA_TILE + 1;
    plan.before = SEINE_TAKE(scratch, uint32_t, FASTA_KINDS *plan.n_tiles + 1);
    plan.begins = SEINE_TAKE(scratch, uint32_t, job->max_records + 1ULL);
    plan.n_rows = SEINE_TAKE(scratch, uint32_t, 1);
    plan.stop = SEINE_TAKE(scratch, uint32_t, 1);
    plan.partial = SEINE_TAKE(scratch, uint64_t, SUM_MAX_WARPS);
    return plan;
}

/* A mask for each kind, of the window at `at`. */
SEINE_KERNEL_CODE fasta_tally fasta_masks(const seine_frame_job *job, uint32_t at) {
    seine_text_window window = seine_load_window(job->text + at);
    uint32_t feeds = seine_bytes_equal(window, '\n') & seine_first_bytes(job->end - at);
    uint32_t returns =
        seine_returns_before_feeds(job->text, at, job->end, seine_bytes_equal(window, '\r'), feeds);
    uint32_t marks = seine_bytes_equal(window, '>'), sequence = seine_sequence_bytes(window);
    bool starts_line =
        marks & 1 && (at > job->begin ? job->text[at - 1] == '\n' : !job->inside_line);
    fasta_tally masks;
    masks.of[FASTA_MARKS] = marks & (feeds << 1 | starts_line);
    masks.of[FASTA_LINES] = feeds;
    masks.of[FASTA_LETTERS] =
        job->skip_gaps ? sequence & ~seine_bytes_within(window, '-', '.') : sequence;
    masks.of[FASTA_ODD] = ~(sequence | feeds | returns);
    return masks;
}

SEINE_KERNEL_CODE fasta_tally fasta_count(const seine_frame_job *job, uint32_t at, uint32_t end) {
    fasta_tally tally = {{0}};
    for (; at < end; at += WINDOW_BYTES) {
        fasta_tally masks = fasta_masks(job, at);
        for (unsigned kind = 0; kind < FASTA_KINDS; kind++)
            tally.of[kind] += seine_popcount32(masks.of[kind] & seine_first_bytes(end - at));
    }
    return tally;
}

/* The counts before `end`, each plus some constant. */
SEINE_KERNEL_CODE fasta_tally fasta_rank(const fasta_plan *plan, uint32_t end) {
    uint32_t tile = (end - plan->job.begin) / FASTA_TILE;
    fasta_tally tally = fasta_count(&plan->job, plan->job.begin + tile * FASTA_TILE, end);
    for (unsigned kind = 0; kind < FASTA_KINDS; kind++)
        tally.of[kind] += plan->before[kind * plan->n_tiles + tile];
    return tally;
}

SEINE_KERNEL_CODE void count_fasta_tile(const fasta_plan *plan, uint32_t tile) {
    uint32_t at = plan->job.begin + tile * FASTA_TILE;
    fasta_tally tally = fasta_count(&plan->job, at, seine_lesser(at + FASTA_TILE, plan->job.end));
    for (unsigned kind = 0; kind < FASTA_KINDS; kind++)
        plan->before[kind * plan->n_tiles + tile] = tally.of[kind];
}

SEINE_KERNEL_CODE void list_fasta_marks(const fasta_plan *plan, uint32_t tile) {
    const seine_frame_job *job = &plan->job;
    if (!tile) {
        uint32_t n_records = plan->before[plan->n_tiles] + job->inside;
        bool starts_well = job->inside || (n_records && job->text[job->begin] == '>');
        *plan->n_rows = starts_well ? seine_lesser(n_records, job->max_records) : 0;
        *plan->stop = 2 * *plan->n_rows;
        if (job->inside) plan->begins[0] = job->begin;
        if (n_records <= job->max_records && n_records) plan->begins[n_records] = job->end;
    }
    uint32_t row = plan->before[tile] + job->inside;
    uint32_t end_row = plan->before[tile + 1] + job->inside;
    for (uint32_t at = job->begin + tile * FASTA_TILE; row < end_row; at += WINDOW_BYTES) {
        uint32_t marks = fasta_masks(job, at).of[FASTA_MARKS] & seine_first_bytes(job->end - at);
        for (; marks; marks &= marks - 1, row++)
            if (row <= job->max_records) plan->begins[row] = at + seine_lowest_bit32(marks);
    }
}

/* True for any text that has more blank space in a row than the parser allows. */
SEINE_KERNEL_CODE bool may_have_long_blank(const fasta_plan *plan, uint32_t begin, uint32_t end) {
    const uint32_t stride = SEINE_MAX_HEADER_BYTES / 4 / FASTA_TILE;
    const uint32_t *letters = plan->before + FASTA_LETTERS * plan->n_tiles;
    uint32_t last = (end - plan->job.begin) / FASTA_TILE;
    for (uint32_t at = (begin - plan->job.begin) / FASTA_TILE; at + stride <= last; at += stride)
        if (letters[at] == letters[at + stride]) return true;
    return false;
}

/* Fills in a row whose next header, or else the text's end, is at `limit`. Returns 2 if it is
 * closed, 1 if it is open, and 0 if it is left to the parser. */
SEINE_KERNEL_CODE uint32_t try_fasta_row(const fasta_plan *plan, seine_record *row, bool has_header,
                                         uint32_t limit) {
    const char *text = plan->job.text;
    if (has_header) {
        uint32_t reach = seine_lesser(limit, row->begin + SEINE_MAX_HEADER_BYTES + 2);
        row->header_end = seine_find_line_end(text, row->begin, reach);
        row->letters_begin = seine_past_line_end(text, row->header_end, reach);
        if (row->letters_begin == row->header_end) return 0;
    }
    fasta_tally first = fasta_rank(plan, row->letters_begin), last = fasta_rank(plan, limit);
    bool closed = limit < plan->job.end && last.of[FASTA_ODD] == first.of[FASTA_ODD];
    uint32_t end = limit;
    if (last.of[FASTA_ODD] != first.of[FASTA_ODD]) {
        end = row->letters_begin;
        for (uint32_t n = limit - end; n > 1; n -= n / 2)
            if (fasta_rank(plan, end + n / 2).of[FASTA_ODD] == first.of[FASTA_ODD]) end += n / 2;
        last = fasta_rank(plan, end);
    }
    for (uint32_t n = 0; end > row->letters_begin && text[end - 1] <= ' '; end--)
        if (++n > FASTA_MAX_BLANK_BYTES) return 0;
    if (may_have_long_blank(plan, row->letters_begin, end)) return 0;
    bool has_lines = end > row->letters_begin;
    row->letters_end = end;
    row->end = closed && (has_header || has_lines) ? seine_past_line_end(text, end, limit) : end;
    row->n_letters = last.of[FASTA_LETTERS] - first.of[FASTA_LETTERS];
    return closed ? 2 : has_lines;
}

SEINE_KERNEL_CODE void make_fasta_row(const fasta_plan *plan, uint32_t record) {
    uint32_t begin = plan->begins[record];
    seine_record row = {.begin = begin, .header_end = begin, .letters_begin = begin};
    uint32_t taken =
        try_fasta_row(plan, &row, record || !plan->job.inside, plan->begins[record + 1]);
    plan->job.records[record] = row;
    if (taken < 2) seine_lower_to(plan->stop, 2 * record + taken);
}

SEINE_KERNEL_CODE void conclude_fasta(const fasta_plan *plan, uint32_t only) {
    const seine_frame_job *job = &plan->job;
    uint32_t n_closed = *plan->stop / 2, open = *plan->stop % 2;
    uint32_t end = open       ? job->records[n_closed].end
                   : n_closed ? plan->begins[n_closed]
                              : job->begin;
    seine_framed framed = {.n_records = n_closed + open,
                           .end = end,
                           .n_lines = fasta_rank(plan, end).of[FASTA_LINES] -
                                      plan->before[FASTA_LINES * plan->n_tiles],
                           .open = open};
    job->result[only] = framed;
}

static inline void seine_run_frame_fasta(seine_stream *stream, const seine_frame_job *job) {
    seine_scratch scratch = {.memory = job->scratch};
    fasta_plan plan = plan_fasta(job, &scratch);
    SEINE_RUN_ITEMS(stream, count_fasta_tile, &plan, seine_known(plan.n_tiles));
    seine_run_sums(stream, plan.before, 0, seine_known(FASTA_KINDS * plan.n_tiles), plan.partial);
    SEINE_RUN_ITEMS(stream, list_fasta_marks, &plan, seine_known(plan.n_tiles));
    SEINE_RUN_ITEMS(stream, make_fasta_row, &plan, seine_left_at(plan.n_rows));
    SEINE_RUN_ITEMS(stream, conclude_fasta, &plan, seine_known(1));
}

#endif
