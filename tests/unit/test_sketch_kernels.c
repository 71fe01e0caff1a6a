/* Sketching and comparing against scalar oracles. */
#include <stdio.h>

#include "bench/synthetic_rows.h"
#include "src/compare/comparison.h"
#include "src/index/sketching.h"
#include "tests/unit/oracle.h"
#include "tests/unit/support.h"

static void check_minima(seine_shape shape, uint32_t n_buckets, size_t n_symbols) {
    enum { N_ROWS = 3 };
    size_t width = seine_letters_per_symbol(shape.symbol_bits), size = n_symbols * width,
           rows_bytes = 4ULL * N_ROWS * n_buckets;
    const char *letters = random_letters(shape.symbol_bits, size, roll(0, 5));
    uint32_t *expected = memset(zeroed(rows_bytes), 0xFF, rows_bytes),
             *rows = on_device(expected, rows_bytes), *found = zeroed(rows_bytes);
    seine_segment segments[16], *end = segments;
    for (size_t row = 0, begin = 0; row < N_ROWS; row++) {
        size_t stop = row == N_ROWS - 1 ? n_symbols : roll((unsigned)begin, (unsigned)n_symbols);
        end = seine_cut_segments(end, begin, stop, row);
        for (; begin < stop; begin++) {
            if (!oracle_is_kmer(&shape, letters + begin * width, size - begin * width)) continue;
            uint32_t value,
                *bucket = expected + row * n_buckets +
                          oracle_bucket(&shape, letters + begin * width, n_buckets, &value);
            *bucket = value < *bucket ? value : *bucket;
        }
    }
    seine_kmers kmers = kmers_of(letters, size, &shape);
    context->backend->sketch->minima(
        context->stream, &shape, &kmers,
        on_device(segments, (size_t)(end - segments) * sizeof *segments),
        (uint32_t)(end - segments), n_buckets, rows);
    fetch(found, rows, rows_bytes);
    assert_memory_equal(found, expected, rows_bytes);
    release_all();
}

static void minima_equal_the_oracle(void **state) {
    (void)state;
    static const uint32_t sizes[] = {64, 1000, 2048, 12288, 65536};
    for (unsigned k = 1; k <= 32; k++)
        check_minima((seine_shape){SEINE_DNA_BITS, true, k}, sizes[k % 5], k % 5 ? 9000 : 200000);
    for (unsigned i = 0; i < 30; i++)
        check_minima(random_shape(i % 3 == 0   ? SEINE_DNA_BITS
                                  : i % 3 == 1 ? SEINE_PROTEIN_BITS
                                               : SEINE_CODON_BITS),
                     sizes[i % 5], roll(0, 9000));
}

static void codes_keep_the_order_of_minima(void **state) {
    (void)state;
    assert_int_equal(seine_sketch_code(SEINE_NO_MINIMUM), 0);
    assert_int_equal(seine_sketch_code(UINT32_MAX - 1), 1);
    assert_int_equal(seine_sketch_code(0), 0xFFFF);
    for (unsigned i = 0; i < 100000; i++) {
        uint32_t minimum = (uint32_t)(seine_random_next(&dice) >> roll(33, 63)) + 1;
        uint16_t code = seine_sketch_code(minimum);
        assert_true(code >= seine_sketch_code(minimum + 1));
        assert_int_equal(seine_sketch_code(seine_sketch_minimum(code)), code);
    }
}

/* Families of all degrees of kinship, with twins, subsets, and sparse and empty sketches. */
static seine_index *make_collection(uint32_t n_buckets, unsigned n_rows, unsigned n_families) {
    seine_index *index;
    assert_ok(seine_index_create(
        context, &(seine_params){.no_filter = true, .sketch_size = n_buckets}, &index, &failure));
    uint16_t *sketch = zeroed(2ULL * n_buckets);
    for (unsigned row = 0; row < n_rows; row++) {
        unsigned family = roll(1, n_families), kind = roll(0, 19),
                 drift = kind < 3     ? 0
                         : roll(0, 1) ? roll(0, 400)
                                      : roll(950, 1000);
        seine_random ancestor = seine_random_seed(family);
        for (uint32_t i = 0; i < n_buckets; i++) {
            uint32_t inherited = (uint32_t)(seine_random_next(&ancestor) >> 42),
                     own = (uint32_t)(seine_random_next(&dice) >> 42);
            sketch[i] =
                seine_sketch_code(roll(0, 999) < drift ? own << (kind == 3 ? 8 : 0) : inherited);
            if ((kind == 4 && roll(0, 9)) || (kind == 5 && row % 8 == 0)) sketch[i] = 0;
        }
        assert_ok(seine_index_add_row(index, "row", (seine_genome_counts){1, 1}, sketch, &failure));
    }
    return index;
}

typedef struct {
    seine_comparison comparison;
    const seine_index *queries, *references;
    uint64_t *keys, n_kept;
    uint32_t next_query, top;
} checker;

static seine_counts count_naively(const checker *self, uint32_t query, uint32_t reference) {
    const uint16_t *a = seine_sketch_of(self->queries, query),
                   *b = seine_sketch_of(self->references, reference);
    seine_counts counts = {0};
    for (uint32_t i = 0; i < self->references->params.sketch_size; i++) {
        if (a[i] > b[i])
            counts.query_only++;
        else if (a[i] < b[i])
            counts.reference_only++;
        else if (a[i])
            counts.shared++;
    }
    return counts;
}

static const seine_pair *check_query(checker *self, uint32_t query, const seine_pair *pair,
                                     const seine_pair *end) {
    const seine_comparison *plan = &self->comparison;
    uint32_t n_references = (uint32_t)seine_n_genomes(self->references), top = self->top;
    for (uint32_t reference = 0; reference < n_references; reference++) {
        seine_counts counts = count_naively(self, query, reference);
        uint32_t collision = (uint32_t)seine_max(plan->queries->collisions[query],
                                                 plan->references.collisions[reference]);
        bool paired =
            self->queries != self->references || (top ? reference != query : reference > query);
        self->keys[reference] = paired && seine_keeps(&plan->host_rule, counts, collision)
                                    ? seine_rank_key(&plan->host_rule, counts, collision, reference)
                                    : 0;
    }
    for (uint32_t reference = 0; reference < n_references; reference++) {
        uint32_t n_better = 0;
        for (uint32_t other = 0; top && other < n_references; other++)
            n_better += self->keys[other] > self->keys[reference];
        if (!self->keys[reference] || (top && n_better >= top)) continue;
        seine_counts counts = count_naively(self, query, reference);
        seine_pair expected = {query, reference, counts.shared, counts.query_only,
                               counts.reference_only};
        assert_true(pair < end);
        assert_memory_equal(pair++, &expected, sizeof expected);
        self->n_kept++;
    }
    return pair;
}

static bool check_tile(void *user, const seine_pair_tile *tile) {
    checker *self = user;
    const seine_pair *pair;
    assert_ok(seine_tile_download(tile, &pair, &failure));
    assert_int_equal(tile->first_query, self->next_query);
    const seine_pair *end = pair + tile->n_pairs;
    for (uint32_t i = 0; i < tile->n_queries; i++)
        pair = check_query(self, self->next_query++, pair, end);
    assert_ptr_equal(pair, end);
    return true;
}

/* Returns the planes that the fast path used. */
static unsigned check_comparison(seine_index *queries, seine_index *references,
                                 seine_compare_options options) {
    checker self = {.queries = queries ? queries : references,
                    .references = references,
                    .top = options.top,
                    .keys = zeroed(8 * seine_n_genomes(references))};
    seine_selection selection = {.level = options.all ? SEINE_KEEP_ALL : SEINE_KEEP_SIGNIFICANT,
                                 .min_ani = options.min_ani,
                                 .exhaustive = options.exhaustive};
    assert_ok(seine_comparison_init(&self.comparison, queries, references, &selection, &failure));
    assert_ok(seine_compare_tiles(queries, references, &options, check_tile, &self, &failure));
    assert_int_equal(self.next_query, seine_n_genomes(self.queries));
    assert_true(self.n_kept > 0);
    seine_comparison_free(&self.comparison);
    return self.comparison.batch.bound.low_planes;
}

static void kept_pairs_equal_the_scalar_ones(void **state) {
    (void)state;
    static const struct {
        uint32_t n_buckets, n_rows, n_families;
    } cases[] = {{2048, 200, 25}, {1024, 150, 2}, {1000, 65, 5}, {64, 600, 3}, {65536, 12, 2}};
    static const seine_compare_options modes[] = {{.all = true},
                                                  {.min_ani = 95},
                                                  {.min_ani = 80, .all = true},
                                                  {.top = 3},
                                                  {.top = 70, .all = true},
                                                  {.exhaustive = true},
                                                  {0}};
    for (unsigned i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        seine_index *references =
            make_collection(cases[i].n_buckets, cases[i].n_rows, cases[i].n_families);
        seine_index *queries = make_collection(
            cases[i].n_buckets, cases[i].n_buckets == 64 ? 130 : 30, cases[i].n_families);
        for (unsigned mode = 0; mode < sizeof modes / sizeof modes[0]; mode++) {
            if (cases[i].n_rows > 500 && modes[mode].top) continue;
            unsigned planes = check_comparison(NULL, references, modes[mode]);
            if (cases[i].n_buckets == 2048 && (mode == 1 || mode == 3)) assert_true(planes > 0);
            check_comparison(queries, references, modes[mode]);
        }
        seine_index_close(references);
        seine_index_close(queries);
        release_all();
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(minima_equal_the_oracle),
                                       cmocka_unit_test(codes_keep_the_order_of_minima),
                                       cmocka_unit_test(kept_pairs_equal_the_scalar_ones)};
    open_context();
    return finish(cmocka_run_group_tests(tests, NULL, NULL));
}
