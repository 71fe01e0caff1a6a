/* The marker kernels, against a reading of docs/index-format.md in strings. */
#include <string.h>

#include "tests/unit/support.h"

static bool is_tandem(const char *kmer) {
    for (unsigned period = 1; period <= 8; period++) {
        unsigned n_differing = 0;
        for (unsigned i = 0; i + period < 31; i++)
            n_differing += kmer[i] != kmer[i + period];
        if (n_differing <= 6) return true;
    }
    return false;
}

static bool plain_marker(const char *letters, uint32_t position, unsigned level,
                         seine_marker *marker) {
    char forward[31], codes[31];
    for (unsigned i = 0; i < 31; i++) {
        forward[i] = (char)seine_base_code(letters[position + i]);
        if (forward[i] == SEINE_GAP) return false;
    }
    bool reverse = forward[15] >= 2;
    uint64_t value = 0;
    for (unsigned i = 0; i < 31; i++) {
        codes[i] = (char)(reverse ? 3 - forward[30 - i] : forward[i]);
        value |= (uint64_t)codes[i] << 2 * i;
    }
    *marker = (seine_marker){.low = (uint32_t)value,
                             .high = (uint32_t)(value >> 32) | (uint32_t)reverse << 30,
                             .position = position};
    return (557 * (value >> 24 & 16383) + 13796) % 16384 < 128U << level && !is_tandem(codes);
}

static void check_extraction(const char *letters, size_t size, unsigned level, uint32_t capacity) {
    uint64_t *words = on_device(NULL, seine_packed_words(size, SEINE_DNA_BITS) * 8);
    uint64_t *gaps = on_device(NULL, seine_plane_words(size) * 8);
    context->backend->filter->pack(context->stream, SEINE_DNA_BITS, on_device(letters, size), size,
                                   words, gaps);
    seine_kmers kmers = {
        .words = words, .n_words = seine_packed_words(size, SEINE_DNA_BITS), .n_positions = size};
    seine_extract_job job = {.gaps = gaps,
                             .level = level,
                             .capacity = capacity,
                             .scratch = on_device(NULL, seine_extract_scratch_words(size) * 8),
                             .markers = on_device(NULL, capacity * sizeof(seine_marker)),
                             .n_markers = on_device(NULL, 4)};
    context->backend->markers->extract(context->stream, &kmers, &job);
    seine_marker *found = calloc(capacity + 1, sizeof *found), expected;
    uint32_t n_found, n_expected = 0;
    fetch(found, job.markers, capacity * sizeof *found);
    fetch(&n_found, job.n_markers, 4);
    for (uint32_t at = 0; at + 31 <= size; at++) {
        if (!plain_marker(letters, at, level, &expected)) continue;
        if (n_expected < capacity) assert_memory_equal(found + n_expected, &expected, 12);
        assert_true(seine_marker_in_level(expected, level));
        n_expected++;
    }
    assert_int_equal(n_found, n_expected);
    free(found);
    release_all();
}

static void extraction_follows_the_definition(void **state) {
    (void)state;
    for (unsigned round = 0; round < 120; round++) {
        size_t size = round < 40 ? round : round % 2 ? roll(1, 40000) : 1024 * roll(1, 17) + round;
        unsigned level = roll(0, SEINE_DENSEST_LEVEL);
        char *letters = random_letters(SEINE_DNA_BITS, size, round % 3);
        check_extraction(letters, size, level,
                         round % 5 ? seine_extract_capacity(size, level) : roll(0, 50));
    }
}

static void a_long_batch_stays_in_order(void **state) {
    (void)state;
    size_t size = 1025 * SEINE_EXTRACT_SECTION + 77;
    char *letters = malloc(size);
    for (size_t i = 0; i < size; i++)
        letters[i] = i % 4001 < 100 ? "ACGT"[roll(0, 3)] : 'N';
    check_extraction(letters, size, SEINE_DENSEST_LEVEL, 20000);
    free(letters);
}

static void small_genomes_get_denser_levels(void **state) {
    (void)state;
    assert_int_equal(seine_marker_level(2000), 3);
    assert_int_equal(seine_marker_level(32767), 3);
    assert_int_equal(seine_marker_level(32768), 2);
    assert_int_equal(seine_marker_level(131071), 1);
    assert_int_equal(seine_marker_level(131072), 0);
}

int main(void) {
    open_context();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(extraction_follows_the_definition),
        cmocka_unit_test(a_long_batch_stays_in_order),
        cmocka_unit_test(small_genomes_get_denser_levels),
    };
    return finish(cmocka_run_group_tests(tests, NULL, NULL));
}
