/* Sketching resident sequence, and comparing sketches all against all. */
#include <stdlib.h>

#include "bench/resident.h"
#include "bench/synthetic.h"
#include "src/index/sketching.h"

/* The setting that cuDDL publishes its figures for. */
enum { SKETCH_K = 25, BUCKETS = 2048, GENOME_SYMBOLS = 4096 * SEINE_GROUP_SYMBOLS };

static seine_status sketch_params(const seine_bench *bench, seine_params *params,
                                  seine_error *err) {
    *params = bench->own_params ? bench->params
                                : (seine_params){.sketch_k = SKETCH_K, .sketch_size = BUCKETS};
    params->no_filter = true;
    return seine_params_resolve(params, err);
}

typedef struct {
    seine_shape shape;
    seine_segment *segments;
    uint32_t n_segments, n_buckets, *rows;
    size_t rows_bytes;
} sketch_job;

static void sketch(const seine_resident *self) {
    const sketch_job *job = self->argument;
    const seine_backend *backend = self->context->backend;
    backend->memory->fill(self->context->stream, job->rows, 0xFF, job->rows_bytes);
    backend->sketch->minima(self->context->stream, &job->shape, &self->kmers, job->segments,
                            job->n_segments, job->n_buckets, job->rows);
}

/* The first genome again, one k-mer at a time. */
static seine_status check_first_row(seine_resident *self, const sketch_job *job, seine_buffer *room,
                                    seine_error *err) {
    const seine_shape *shape = &job->shape;
    uint64_t n_kmers = seine_min(GENOME_SYMBOLS, self->kmers.n_positions - shape->k + 1);
    uint64_t n_words = seine_packed_words(n_kmers + shape->k - 1, shape->symbol_bits),
             row_bytes = job->n_buckets * sizeof(uint32_t);
    uint64_t *words = (uint64_t *)seine_buffer_room(room, n_words * sizeof *words + 2 * row_bytes);
    if (!words) return seine_no_memory(err);
    uint32_t *found = (uint32_t *)(words + n_words), *expected = found + job->n_buckets;
    SEINE_TRY(seine_resident_copy(self, words, self->words.at, n_words * sizeof *words, err));
    SEINE_TRY(seine_resident_copy(self, found, job->rows, row_bytes, err));
    memset(expected, 0xFF, row_bytes);
    seine_kmers kmers = {words, NULL, n_words, n_kmers};
    for (uint64_t i = 0; i < n_kmers; i++) {
        seine_ends kmer = seine_ends_of(seine_window(&kmers, i, shape->symbol_bits),
                                        shape->k * shape->symbol_bits, shape->canonical);
        uint32_t *bucket = expected + seine_bucket(kmer, job->n_buckets);
        *bucket = (uint32_t)seine_min(*bucket, seine_bucket_value(kmer));
    }
    return memcmp(found, expected, row_bytes)
               ? seine_bench_wrong(err, "a sketch differs from the scalar one")
               : SEINE_OK;
}

static seine_status time_sketching(seine_resident *self, seine_buffer *room, seine_error *err) {
    seine_params params;
    SEINE_TRY(sketch_params(self->bench, &params, err));
    uint64_t n_symbols = self->kmers.n_positions,
             n_genomes = seine_div_up(n_symbols, GENOME_SYMBOLS);
    size_t segments_bytes = seine_most_segments(n_symbols, n_genomes) * sizeof(seine_segment);
    seine_segment *segments = (seine_segment *)seine_buffer_room(room, segments_bytes),
                  *end = segments;
    if (!segments) return seine_no_memory(err);
    for (uint64_t row = 0; row < n_genomes; row++)
        end = seine_cut_segments(end, row * GENOME_SYMBOLS,
                                 seine_min((row + 1) * GENOME_SYMBOLS, n_symbols), row);
    sketch_job job = {.shape = seine_sketch_shape(&params),
                      .n_segments = (uint32_t)(end - segments),
                      .n_buckets = params.sketch_size,
                      .rows_bytes = n_genomes * params.sketch_size * sizeof(uint32_t)};
    SEINE_TRY(seine_resident_small(self, segments_bytes + job.rows_bytes, err));
    job.segments = self->small.at;
    job.rows = (uint32_t *)((char *)self->small.at + segments_bytes);
    SEINE_TRY(
        seine_resident_copy(self, job.segments, segments, job.n_segments * sizeof *segments, err));
    self->context->backend->filter->mark_starts(self->context->stream, params.sketch_k, NULL,
                                                n_symbols, self->starts.at);
    double seconds;
    self->argument = &job;
    SEINE_TRY(seine_resident_time(self, sketch, &seconds, err));
    seine_bench_row(self->bench, 1e-9 * (double)n_symbols / seconds, "Gbases/s", 0,
                    "sketch: k=%u, %u buckets", params.sketch_k, params.sketch_size);
    return check_first_row(self, &job, room, err);
}

seine_status seine_bench_sketch(seine_resident *self, seine_error *err) {
    seine_buffer room = {0};
    seine_status status = time_sketching(self, &room, err);
    seine_buffer_free(&room);
    return status;
}

typedef struct {
    const seine_index *index;
    uint64_t n_pairs;
    bool wrong;
} tally;

/* Downloads every survivor, and counts the last of each tile again on the host. */
static bool take_tile(void *user, const seine_pair_tile *tile) {
    tally *self = user;
    const seine_pair *pairs;
    seine_error unused;
    if (seine_tile_download(tile, &pairs, &unused)) return false;
    self->n_pairs += tile->n_pairs;
    if (!tile->n_pairs) return true;
    const seine_pair *last = pairs + tile->n_pairs - 1;
    seine_counts counts = seine_count_buckets(seine_sketch_of(self->index, last->query),
                                              seine_sketch_of(self->index, last->reference),
                                              self->index->params.sketch_size);
    self->wrong |= memcmp(&counts, &last->shared, sizeof counts) != 0;
    return true;
}

/* Wall time, from the first kernel to the last download. */
static seine_status time_pairs(seine_bench *bench, seine_index *index,
                               seine_compare_options options, uint64_t n_expected,
                               const char *label, seine_error *err) {
    enum { REPEATS = 3 };
    seine_statistics *statistics = &bench->context->statistics;
    double rates[REPEATS];
    for (unsigned i = 0; i < REPEATS; i++) {
        tally seen = {.index = index};
        statistics->phase_seconds[SEINE_PHASE_COMPARE] = 0;
        statistics->counters[SEINE_COUNT_PAIRS] = 0;
        SEINE_TRY(seine_compare_tiles(NULL, index, &options, take_tile, &seen, err));
        if (seen.wrong || (!bench->own_params && seen.n_pairs != n_expected))
            return seine_bench_wrong(err, label);
        rates[i] = 1e-9 * (double)statistics->counters[SEINE_COUNT_PAIRS] /
                   statistics->phase_seconds[SEINE_PHASE_COMPARE];
    }
    seine_bench_row(bench, seine_bench_median(rates, REPEATS), "G pairs/s", 0, "pairs of %llu: %s",
                    (unsigned long long)seine_n_genomes(index), label);
    return SEINE_OK;
}

static seine_status time_collection(seine_bench *bench, seine_index *index, seine_collection kind,
                                    seine_error *err) {
    static const char *const labels[][2] = {
        {"unrelated, exhaustive", "unrelated, significant only"},
        {"clustered, --min-ani 95", "clustered, --top 5"},
        {"redundant, --min-ani 95 exhaustive", "redundant, --min-ani 95"}};
    seine_related_pairs related;
    uint64_t n_rows = seine_bench_scaled(bench, kind == SEINE_REDUNDANT ? 3e4 : 1e5, 300);
    SEINE_TRY(seine_synthetic_sketches(index, n_rows, kind, &related, err));
    for (unsigned second = 0; second < 2; second++) {
        seine_compare_options options = {.exhaustive = kind != SEINE_CLUSTERED && !second,
                                         .top = kind == SEINE_CLUSTERED && second ? 5 : 0};
        options.min_ani = kind != SEINE_UNRELATED && !options.top ? 95 : 0;
        SEINE_TRY(time_pairs(bench, index, options,
                             options.top ? related.n_top_five : related.n_all, labels[kind][second],
                             err));
    }
    return SEINE_OK;
}

seine_status seine_bench_pairs(seine_bench *bench, seine_error *err) {
    seine_params params;
    seine_status status = sketch_params(bench, &params, err);
    for (int kind = SEINE_UNRELATED; !status && kind <= SEINE_REDUNDANT; kind++) {
        seine_index *index = NULL;
        status = seine_index_new(bench->context, &params, &index, err);
        if (!status) status = time_collection(bench, index, (seine_collection)kind, err);
        seine_index_close(index);
    }
    return status;
}
