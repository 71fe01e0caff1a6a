/* The set holds and masks exactly its k-mers, however it is planned. */
#include "src/build/kmer_set.h"
#include "tests/unit/support.h"

enum { N_WORDS = 600, N_POSITIONS = 32 * N_WORDS, N_IN_SET = N_POSITIONS / 2 };

static uint64_t value_at(const seine_kmers *kmers, const seine_shape *shape, uint64_t at) {
    return seine_kmer_value(seine_window(kmers, at, SEINE_DNA_BITS), 2 * shape->k,
                            shape->canonical);
}

/* The set is of the k-mers that start in the first half, and `expected` its sorted values. */
static void check_plan(seine_passes *passes, seine_kmer_set_plan plan, const seine_kmers *all,
                       const uint64_t *expected, size_t n_expected) {
    size_t plane_bytes = N_POSITIONS / 8, n_listed = 0;
    seine_kmers masked = *all;
    masked.words = on_device(all->words, N_WORDS * sizeof(uint64_t));
    masked.starts = on_device(all->starts, plane_bytes);
    seine_kmer_set set = {0};
    for (; plan.partition < plan.n_partitions; plan.partition++) {
        seine_buffer list = {0};
        assert_ok(seine_kmer_set_fill(&set, plan, passes, &failure));
        assert_ok(seine_kmer_set_list(&set, &list, &failure));
        if (plan.n_partitions == 1) assert_memory_equal(list.data, expected, 8 * n_expected);
        n_listed += SEINE_COUNT(uint64_t, list);
        seine_buffer_free(&list);
        seine_kmer_set_mask(&set, context->stream, &masked, on_device(NULL, plane_bytes),
                            on_device(NULL, plane_bytes));
        assert_ok(seine_wait(&context->allocator, context->stream, &failure));
    }
    seine_kmer_set_free(&set);
    assert_int_equal(n_listed, n_expected);
    uint64_t *starts = zeroed(plane_bytes);
    fetch(starts, masked.starts, plane_bytes);
    for (uint64_t at = 0; at < N_POSITIONS; at++) {
        uint64_t value = value_at(all, &plan.shape, at);
        bool is_in_set = bsearch(&value, expected, n_expected, sizeof value, ascending);
        assert_int_equal(bit_at(starts, at), bit_at(all->starts, at) && !is_in_set);
    }
    release_all();
}

static void check_shape(seine_shape shape) {
    static uint64_t words[N_WORDS], starts[N_WORDS / 2], own[N_WORDS / 2], values[N_IN_SET];
    for (unsigned i = 0; i < N_WORDS; i++)
        words[i] = i % 7 == 6 ? words[roll(0, i - 1)] : seine_random_next(&dice);
    /* The values 0 and 1, and the greatest. */
    words[0] = words[N_WORDS - 9] = 1;
    words[1] = words[N_WORDS - 8] = 0;
    words[2] = words[N_WORDS - 7] = UINT64_MAX;
    memset(starts, 0xFF, sizeof starts - sizeof *starts);
    memset(own, 0xFF, N_IN_SET / 8);
    seine_kmers all = {
        .words = words, .starts = starts, .n_words = N_WORDS, .n_positions = N_POSITIONS};
    size_t count = 0;
    for (uint64_t at = 0; at < N_IN_SET; at++)
        values[at] = value_at(&all, &shape, at);
    qsort(values, N_IN_SET, sizeof *values, ascending);
    for (size_t i = 0; i < N_IN_SET; i++)
        if (!i || values[i] != values[i - 1]) values[count++] = values[i];

    seine_index index = {.context = context, .filter.shape = shape};
    seine_packed_references packed;
    seine_references_init(&packed, context, SEINE_DNA_BITS);
    seine_kmers in_set = seine_kmers_at(&all, own);
    assert_ok(seine_references_add(&packed, &in_set, &failure));
    seine_passes passes = {.index = &index, .packed = &packed};
    const seine_kmer_set_plan plans[] = {{.shape = shape, .n_kmers = count, .n_partitions = 1},
                                         {.shape = shape, .n_kmers = 1, .n_partitions = 1},
                                         {.shape = shape, .n_kmers = count / 3, .n_partitions = 3},
                                         {.shape = shape,
                                          .n_kmers = count,
                                          .n_partitions = 1,
                                          .on_host = seine_has_device_memory(context)}};
    for (size_t i = 0; i < sizeof plans / sizeof *plans; i++)
        check_plan(&passes, plans[i], &all, values, count);
    seine_passes_end(&passes);
    seine_references_free(&packed);
}

static void whole_too_small_in_partitions_and_on_the_host(void **state) {
    (void)state;
    static const unsigned lengths[] = {1, 4, 7, 21, 31, 32};
    context->batch_symbols = 4 * SEINE_GROUP_SYMBOLS;
    for (unsigned i = 0; i < 12; i++)
        check_shape(
            (seine_shape){.symbol_bits = SEINE_DNA_BITS, .canonical = i % 2, .k = lengths[i / 2]});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_too_small_in_partitions_and_on_the_host)};
    open_context();
    return finish(cmocka_run_group_tests(tests, NULL, NULL));
}
