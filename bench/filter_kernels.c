/* Insert and query, beside the rate at which the memory serves random blocks. */
#include <stdio.h>

#include "bench/resident.h"
#include "src/build/passes.h"

typedef struct {
    uint64_t count;
    bool write;
} touches;

static void touch(const seine_resident *self) {
    const touches *job = self->argument;
    const seine_tier *tier = &self->index->filter.main;
    self->context->backend->filter->touch_blocks(self->context->stream, tier->words, tier->n_blocks,
                                                 job->count, job->write);
}

static void insert(const seine_resident *self) {
    const seine_filter *filter = &self->index->filter;
    self->context->backend->memory->fill(self->context->stream, filter->main.words, 0,
                                         filter->main.n_blocks * SEINE_BLOCK_BYTES);
    self->context->backend->filter->insert(self->context->stream, filter, &self->kmers);
}

/* The map of crowded blocks is in `small`. */
static seine_kmers find_crowded(const seine_resident *self) {
    self->context->backend->filter->find_crowded(self->context->stream, &self->index->filter,
                                                 self->small.at, &self->kmers, self->doubtful.at);
    return seine_kmers_at(&self->kmers, self->doubtful.at);
}

static void insert_crowded(const seine_resident *self) {
    seine_kmers crowded = find_crowded(self);
    self->context->backend->filter->insert_overflow(self->context->stream, &self->index->filter,
                                                    &crowded);
}

static void query(const seine_resident *self) {
    self->context->backend->filter->lookup(self->context->stream, &self->index->filter,
                                           &self->kmers, self->hits.at, self->doubtful.at);
}

/* As a build sizes it. In random sequence every crowded k-mer is distinct. */
static seine_status size_overflow(seine_resident *self, double fpr, uint64_t *n_crowded,
                                  seine_error *err) {
    seine_filter *filter = &self->index->filter;
    seine_fill_histogram fills;
    SEINE_TRY(seine_resident_small(self, sizeof fills, err));
    self->context->backend->filter->count_fill(self->context->stream, filter->main.words,
                                               filter->main.n_blocks, self->small.at);
    SEINE_TRY(seine_resident_copy(self, fills, self->small.at, sizeof fills, err));
    seine_overflow_plan plan =
        seine_plan_overflow(&filter->shape, fills, self->kmers.n_positions, fpr);
    filter->crowded_above = plan.crowded_above;
    SEINE_TRY(seine_resident_small(self, seine_crowded_map_bytes(filter->main.n_blocks), err));
    self->context->backend->filter->mark_crowded(self->context->stream, filter->main.words,
                                                 filter->main.n_blocks, plan.crowded_above,
                                                 self->small.at);
    (void)find_crowded(self);
    SEINE_TRY(
        seine_resident_count(self, self->doubtful.at, self->kmers.n_positions, n_crowded, err));
    return seine_tier_alloc(self->index, SEINE_SECTION_OVERFLOW,
                            seine_blocks_for(*n_crowded, plan.bits_per_entry), err);
}

/* Looks up other random sequence, and puts the first back. */
static seine_status measure_fpr(seine_resident *self, double *fpr, seine_error *err) {
    seine_kmers all = self->kmers;
    uint64_t n_hits, n_probes = seine_min(all.n_positions, (uint64_t)SEINE_GROUP_SYMBOLS << 17) -
                                SEINE_GROUP_SYMBOLS;
    uint64_t n_words = seine_packed_words(n_probes + SEINE_GROUP_SYMBOLS, self->symbol_bits);
    SEINE_TRY(seine_resident_generate(self, 2, n_words, err));
    self->kmers.n_positions = n_probes;
    query(self);
    self->kmers = all;
    SEINE_TRY(seine_resident_count(self, self->hits.at, n_probes, &n_hits, err));
    *fpr = (double)n_hits / (double)n_probes;
    return seine_resident_generate(self, 1, n_words, err);
}

static seine_status make_index(seine_resident *self, seine_params *params, seine_error *err) {
    uint64_t n_symbols = self->kmers.n_positions;
    SEINE_TRY(seine_params_resolve(params, err));
    seine_shape shape = seine_filter_shape(params);
    params->minimizer = shape.m = shape.m ? shape.m : seine_auto_minimizer(&shape, n_symbols);
    uint64_t n_blocks =
        params->size_bytes
            ? params->size_bytes / SEINE_BLOCK_BYTES
            : seine_blocks_for(n_symbols, seine_forecast_size(&shape, n_symbols, params->fpr,
                                                              !params->no_overflow)
                                              .main_bits);
    seine_index_close(self->index);
    SEINE_TRY(seine_index_new(self->context, params, &self->index, err));
    self->context->backend->filter->mark_starts(self->context->stream, shape.k, NULL, n_symbols,
                                                self->starts.at);
    return seine_tier_alloc(self->index, SEINE_SECTION_MAIN, n_blocks, err);
}

seine_status seine_bench_filter(seine_resident *self, seine_params params, const char *label,
                                seine_error *err) {
    SEINE_TRY(make_index(self, &params, err));
    const seine_filter *filter = &self->index->filter;
    uint64_t n_kmers = self->kmers.n_positions - params.k + 1, n_crowded = 0, n_hits;
    double runs_per_kmer = 2.0 / (params.k - params.minimizer + 2), giga = 1e-9 * (double)n_kmers;
    double reading, writing, inserting, overflowing = 0, querying, fpr;
    touches reads = {n_kmers / 8, false}, writes = {n_kmers / 8, true};
    self->argument = &reads;
    SEINE_TRY(seine_resident_time(self, touch, &reading, err));
    self->argument = &writes;
    SEINE_TRY(seine_resident_time(self, touch, &writing, err));
    SEINE_TRY(seine_resident_time(self, insert, &inserting, err));
    if (!params.no_overflow) {
        SEINE_TRY(size_overflow(self, params.size_bytes ? 1e-5 : params.fpr, &n_crowded, err));
        SEINE_TRY(seine_resident_time(self, insert_crowded, &overflowing, err));
    }
    SEINE_TRY(seine_resident_time(self, query, &querying, err));
    SEINE_TRY(seine_resident_count(self, self->hits.at, self->kmers.n_positions, &n_hits, err));
    if (n_hits != n_kmers) return seine_bench_wrong(err, "an inserted k-mer was not found");
    SEINE_TRY(measure_fpr(self, &fpr, err));
    if (!self->bench->own_params && fpr > 0.01)
        return seine_bench_wrong(err, "random k-mers were found");
    if (!label) return SEINE_OK;

    char setting[64];
    (void)snprintf(setting, sizeof setting, "%s, k=%u s=%u m=%u H=%u", label, params.k, params.smer,
                   params.minimizer, params.hashes);
    double crowded_share = (double)n_crowded / (double)n_kmers, read_rate = giga / 8 / reading,
           write_rate = giga / 8 / writing;
    seine_bench *bench = self->bench;
    seine_bench_row(bench, giga / inserting, "G k-mers/s", write_rate / runs_per_kmer, "insert: %s",
                    setting);
    if (!params.no_overflow)
        seine_bench_row(bench, giga / overflowing, "G k-mers/s",
                        n_crowded ? write_rate / crowded_share : 0, "overflow pass: %s", setting);
    seine_bench_row(bench, giga / querying, "G k-mers/s",
                    read_rate / (runs_per_kmer + crowded_share), "query: %s", setting);
    seine_bench_row(bench, fpr, "rate", 0, "false positives: %s", setting);
    seine_bench_row(bench,
                    (double)(filter->main.n_blocks + filter->overflow.n_blocks) * SEINE_BLOCK_BITS /
                        (double)n_kmers,
                    "bits/k-mer", 0, "size: %s", setting);
    return seine_bench_routing(self, setting, err);
}
