/* Early exit against looking up every k-mer, on long reads that match and short ones that do not.
 */
#include <stdlib.h>

#include "src/bench/resident.h"
#include "src/reads/judge.h"

typedef struct {
    uint32_t n_units;
    seine_unit *units;
    uint32_t *counts;
    uint64_t *gaps;
} reads;

static void screen(const seine_resident *self) {
    self->context->backend->filter->screen(self->context->stream, &self->index->filter,
                                           &self->kmers, self->argument);
}

/* Cuts the sequence into reads, each followed by a gap. */
static seine_status cut_reads(seine_resident *self, reads *cut, uint32_t length,
                              seine_screen_job *job, seine_error *err) {
    uint64_t n_positions = self->kmers.n_positions,
             plane_bytes = seine_plane_words(n_positions) * sizeof(uint64_t);
    uint32_t n_units = cut->n_units = (uint32_t)(n_positions / (length + 1));
    seine_match_rule rule;
    SEINE_TRY(seine_match_rule_of(&(seine_screen_options){0}, &rule, err));
    cut->units = malloc(n_units * sizeof *cut->units);
    cut->counts = malloc(n_units * sizeof *cut->counts);
    cut->gaps = calloc(1, plane_bytes);
    if (!cut->units || !cut->counts || !cut->gaps) return seine_no_memory(err);
    for (uint32_t i = 0; i < n_units; i++) {
        uint32_t begin = i * (length + 1), gap = begin + length;
        cut->units[i] = (seine_unit){
            begin, gap + 1, (uint32_t)seine_hits_needed(&rule, length - self->index->params.k + 1)};
        cut->gaps[gap / 64] |= 1ULL << gap % 64;
    }
    SEINE_TRY(seine_resident_small(self,
                                   n_units * (sizeof(seine_unit) + sizeof(uint32_t)) +
                                       seine_screen_scratch_words(n_positions, n_units) *
                                           sizeof(uint32_t),
                                   err));
    uint32_t *counts = (uint32_t *)((seine_unit *)self->small.at + n_units);
    *job = (seine_screen_job){self->small.at, n_units,           length + 1,       false, false,
                              self->hits.at,  self->doubtful.at, counts + n_units, counts};
    SEINE_TRY(
        seine_resident_copy(self, self->small.at, cut->units, n_units * sizeof *cut->units, err));
    SEINE_TRY(seine_resident_copy(self, self->hits.at, cut->gaps, plane_bytes, err));
    self->context->backend->filter->mark_starts(self->context->stream, self->index->params.k,
                                                self->hits.at, n_positions, self->starts.at);
    return SEINE_OK;
}

static seine_status time_both_ways(seine_resident *self, reads *cut, uint32_t length, bool matching,
                                   seine_error *err) {
    seine_screen_job job;
    double seconds[2];
    uint64_t n_matched[2] = {0};
    SEINE_TRY(cut_reads(self, cut, length, &job, err));
    self->argument = &job;
    for (int early = 0; early < 2; early++) {
        job.early_exit = early;
        SEINE_TRY(seine_resident_time(self, screen, seconds + early, err));
        SEINE_TRY(seine_resident_copy(self, cut->counts, job.counts,
                                      cut->n_units * sizeof *cut->counts, err));
        for (uint32_t i = 0; i < cut->n_units; i++)
            n_matched[early] += cut->counts[i] == cut->units[i].needed;
    }
    if (n_matched[0] != n_matched[1] || (matching && n_matched[0] != cut->n_units))
        return seine_bench_wrong(err, "a read got the wrong verdict");
    const char *kind = matching ? "20 kb reads that match" : "150-base reads that do not";
    double giga = 1e-9 * (double)self->kmers.n_positions;
    seine_bench_row(self->bench, giga / seconds[0], "Gbases/s", 0, "screen, every k-mer: %s", kind);
    seine_bench_row(self->bench, giga / seconds[1], "Gbases/s", 0, "screen, early exit: %s", kind);
    return SEINE_OK;
}

seine_status seine_bench_screen(seine_resident *self, seine_error *err) {
    seine_status status = SEINE_OK;
    self->kmers.n_positions =
        seine_min(self->kmers.n_positions, (uint64_t)SEINE_GROUP_SYMBOLS << 18);
    for (int matching = 1; !status && matching >= 0; matching--) {
        reads cut = {0};
        if (!matching)
            status = seine_resident_generate(
                self, 2, seine_packed_words(self->kmers.n_positions, self->symbol_bits), err);
        if (!status) status = time_both_ways(self, &cut, matching ? 20000 : 150, matching, err);
        free(cut.units);
        free(cut.counts);
        free(cut.gaps);
    }
    return status;
}
