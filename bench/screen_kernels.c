/* Verdicts on resident reads, with early exit and with every k-mer looked up. */
#include <stdlib.h>

#include "bench/resident.h"
#include "src/reads/verdicts.h"

typedef struct {
    uint32_t length;
    bool matching;
    const char *name;
    unsigned shrink; /* the second look is slow, so it gets that much less sequence */
} read_kind;

/* Those that match come first, while the sequence is still the filter's. */
static const read_kind KINDS[] = {
    {.length = 20000, .matching = true, .name = "20 kb reads that match", .shrink = 1},
    {.length = 150, .matching = true, .name = "150-base reads that match", .shrink = 1},
    {.length = 20000, .name = "20 kb reads that do not", .shrink = 1},
    {.length = 150, .name = "150-base reads that do not", .shrink = 1},
    {.length = 36, .name = "36-base reads that do not", .shrink = 8}};

typedef struct {
    seine_rule rule;
    seine_judged batch;
    seine_judge_state state;
    seine_status status;
    seine_error *err;
    /* On the host. */
    uint32_t *begins;
    uint64_t *gaps;
    uint8_t *verdicts;
} reads;

static void judge(const seine_resident *self) {
    reads *cut = self->argument;
    if (!cut->status)
        cut->status = seine_verdicts_give(&cut->state, &cut->rule, NULL, self->context->stream,
                                          &cut->batch, cut->err);
}

/* Cuts the sequence into reads, each followed by a gap. */
static seine_status cut_reads(seine_resident *self, reads *cut, const read_kind *kind,
                              seine_error *err) {
    uint32_t stride = kind->length + 1;
    uint32_t n_fragments = (uint32_t)(self->kmers.n_positions / kind->shrink / stride);
    seine_kmers kmers = self->kmers;
    kmers.n_positions = (uint64_t)n_fragments * stride;
    size_t plane_bytes = seine_plane_words(kmers.n_positions) * sizeof(uint64_t),
           begins_bytes = (n_fragments + 1ULL) * sizeof *cut->begins;
    cut->begins = calloc(1, begins_bytes);
    cut->verdicts = malloc(n_fragments);
    cut->gaps = calloc(1, plane_bytes);
    if (!cut->begins || !cut->verdicts || !cut->gaps) return seine_no_memory(err);
    for (uint32_t i = 1; i <= n_fragments; i++) {
        uint32_t gap = i * stride - 1;
        cut->begins[i] = gap + 1;
        cut->gaps[gap / 64] |= 1ULL << gap % 64;
    }
    SEINE_TRY(seine_resident_small(self, begins_bytes + n_fragments, err));
    cut->batch = (seine_judged){.kmers = kmers,
                                .hits = self->hits.at,
                                .doubtful = self->doubtful.at,
                                .begins = self->small.at,
                                .n_fragments = n_fragments,
                                .n_mates = 1,
                                .longest = stride,
                                .verdicts = (uint8_t *)self->small.at + begins_bytes};
    SEINE_TRY(seine_resident_copy(self, self->small.at, cut->begins, begins_bytes, err));
    SEINE_TRY(seine_resident_copy(self, self->hits.at, cut->gaps, plane_bytes, err));
    self->context->backend->filter->mark_starts(self->context->stream, self->index->params.k,
                                                self->hits.at, kmers.n_positions, self->starts.at);
    return seine_rule_make(self->index, &(seine_screen_options){0}, &cut->rule, err);
}

static seine_status time_both_ways(seine_resident *self, reads *cut, const read_kind *kind,
                                   seine_error *err) {
    double seconds[2];
    uint64_t n_matched[2] = {0};
    SEINE_TRY(cut_reads(self, cut, kind, err));
    uint32_t n_fragments = cut->batch.n_fragments;
    for (int early = 0; early < 2; early++) {
        cut->rule.early_exit = early;
        SEINE_TRY(seine_resident_time(self, judge, seconds + early, err));
        SEINE_TRY(cut->status);
        SEINE_TRY(seine_resident_copy(self, cut->verdicts, cut->batch.verdicts, n_fragments, err));
        for (uint32_t i = 0; i < n_fragments; i++)
            n_matched[early] += cut->verdicts[i] == SEINE_MATCHED;
    }
    bool too_many =
        !kind->matching && !self->bench->own_params && n_matched[0] > n_fragments / 100 + 1;
    if (n_matched[0] != n_matched[1] || too_many || (kind->matching && n_matched[0] != n_fragments))
        return seine_bench_wrong(err, "a read got the wrong verdict");
    double giga = 1e-9 * (double)cut->batch.kmers.n_positions;
    seine_bench_row(self->bench, giga / seconds[0], "Gbases/s", 0, "screen, every k-mer: %s",
                    kind->name);
    seine_bench_row(self->bench, giga / seconds[1], "Gbases/s", 0, "screen, early exit: %s",
                    kind->name);
    return SEINE_OK;
}

seine_status seine_bench_screen(seine_resident *self, seine_error *err) {
    self->kmers.n_positions =
        seine_min(self->kmers.n_positions, (uint64_t)SEINE_GROUP_SYMBOLS << 18);
    for (const read_kind *kind = KINDS; kind < KINDS + sizeof KINDS / sizeof *KINDS; kind++) {
        if (!kind->matching && kind[-1].matching)
            SEINE_TRY(seine_resident_generate(
                self, 2, seine_packed_words(self->kmers.n_positions, self->symbol_bits), err));
        reads cut = {.err = err};
        self->argument = &cut;
        seine_status status = time_both_ways(self, &cut, kind, err);
        self->argument = NULL;
        seine_judge_state_free(&cut.state);
        free(cut.begins);
        free(cut.verdicts);
        free(cut.gaps);
        SEINE_TRY(status);
    }
    return SEINE_OK;
}
