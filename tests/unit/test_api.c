/* The public API on sequence in host and device memory. */
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/unit/oracle.h"
#include "tests/unit/support.h"

enum { LENGTH = 30000, PLANE_BYTES = (LENGTH + 63) / 64 * 8 };

static void every_form_of_a_sequence_gives_the_same_hits(void **state) {
    (void)state;
    static const unsigned widths[] = {SEINE_DNA_BITS, SEINE_PROTEIN_BITS, SEINE_CODON_BITS},
                          lengths[] = {31, 12, 10};
    for (int alphabet = SEINE_DNA; alphabet <= SEINE_CODON; alphabet++) {
        seine_shape shape = {.symbol_bits = widths[alphabet], .k = lengths[alphabet]};
        size_t width = seine_letters_per_symbol(shape.symbol_bits), size = LENGTH * width;
        size_t word_bytes = 8 * seine_packed_words(LENGTH, shape.symbol_bits);
        const char *letters = random_letters(shape.symbol_bits, size, 3);
        uint64_t *words = zeroed(word_bytes), *gaps = zeroed(PLANE_BYTES),
                 *hits = zeroed(PLANE_BYTES);
        context->simd->pack(shape.symbol_bits, letters, LENGTH, words, gaps);
        const seine_sequence forms[] = {{.letters = letters, .length = size},
                                        {.words = words, .gaps = gaps, .length = LENGTH},
                                        {.letters = on_device(letters, size),
                                         .length = size,
                                         .on_device = true,
                                         .stream = context->stream->native},
                                        {.words = on_device(words, word_bytes),
                                         .gaps = on_device(gaps, PLANE_BYTES),
                                         .length = LENGTH,
                                         .on_device = true,
                                         .stream = context->stream->native}};
        for (unsigned form = 0; form < 4; form++) {
            seine_index *index;
            const seine_sequence *other = forms + (form + 1) % 4;
            uint64_t *result = other->on_device ? on_device(NULL, PLANE_BYTES) : hits;
            assert_ok(seine_index_create(
                context, &(seine_params){.alphabet = alphabet, .size_bytes = 1 << 20}, &index,
                &failure));
            assert_ok(seine_index_insert(index, forms + form, &failure));
            assert_ok(seine_wait(&context->allocator, context->stream, &failure));
            assert_ok(seine_index_contains(index, other, result, &failure));
            if (other->on_device) fetch(hits, result, PLANE_BYTES);
            for (size_t i = 0; i < LENGTH; i++)
                assert_int_equal(bit_at(hits, i),
                                 oracle_is_kmer(&shape, letters + i * width, size - i * width));
            seine_index_close(index);
        }
        release_all();
    }
}

static bool keep_first_pair(void *user, const seine_pair_tile *tile) {
    const seine_pair *pairs;
    assert_int_equal(tile->replica, 0);
    assert_int_equal(tile->n_pairs, 1);
    assert_ok(seine_tile_download(tile, &pairs, &failure));
    *(seine_pair *)user = pairs[0];
    return true;
}

static bool refuse(void *user, const seine_pair_tile *tile) {
    (void)user, (void)tile;
    return false;
}

static void an_index_made_in_memory_is_saved_and_compared(void **state) {
    (void)state;
    char path[] = "/tmp/seine-api-XXXXXX", *statistics;
    close(mkstemp(path));
    const char *letters = random_letters(SEINE_DNA_BITS, 2 * LENGTH, 0);
    seine_sequence whole = {.letters = letters, .length = 2 * LENGTH},
                   half = {.letters = letters, .length = LENGTH};
    seine_index *index;
    assert_ok(
        seine_index_create(context, &(seine_params){.size_bytes = 1 << 20}, &index, &failure));
    assert_ok(seine_index_add_genome(index, "whole", &whole, &failure));
    assert_ok(seine_index_add_genome(index, "first\thalf", &half, &failure));
    assert_ok(seine_index_save(index, path, &failure));
    seine_index_close(index);

    assert_ok(seine_index_open(context, path, &index, &failure));
    assert_ok(seine_index_verify(index, &failure));
    assert_int_equal(seine_index_describe(index).n_genomes, 2);
    assert_string_equal(seine_index_genome(index, 1).name, "first\\x09half");
    assert_null(seine_index_genome(index, 2).name);
    uint64_t *hits = zeroed(2 * PLANE_BYTES);
    assert_ok(seine_index_contains(index, &whole, hits, &failure));
    assert_int_equal(context->simd->count_bits(hits, 0, 2 * LENGTH), 2 * LENGTH - 30);
    assert_in_range(seine_index_genome(index, 1).n_markers, 400, 2000);

    seine_pair pair;
    assert_ok(seine_compare_tiles(NULL, index, &(seine_compare_options){0}, keep_first_pair, &pair,
                                  &failure));
    seine_similarity similarity = seine_pair_similarity(NULL, index, &pair);
    assert_true(similarity.ani == 100 && fabs(similarity.query_containment - 0.5) < 0.1);
    assert_int_equal(
        seine_compare_tiles(NULL, index, &(seine_compare_options){0}, refuse, NULL, &failure),
        SEINE_STOPPED);
    assert_ok(seine_context_statistics(context, &statistics, &failure));
    assert_non_null(strstr(statistics, "\"pairs_compared\": 2"));
    seine_free(statistics);

    /* The index keeps its sliced sketches between calls, but not past a new genome. */
    seine_table *table;
    assert_ok(seine_index_add_genome(index, "again", &whole, &failure));
    assert_ok(seine_pairs(index, &(seine_compare_options){.table = &table}, &failure));
    assert_int_equal(table->n_rows, 3);
    assert_string_equal(seine_table_find(table, "reference")->texts[0], "first\thalf");
    seine_table_free(table);
    seine_index_close(index);
    unlink(path);
    release_all();
}

static void misuse_is_refused_with_a_message(void **state) {
    (void)state;
    seine_index *index;
    assert_int_equal(seine_index_create(context, &(seine_params){0}, &index, &failure),
                     SEINE_INVALID);
    assert_int_equal(
        seine_index_create(context, &(seine_params){.k = 33, .size_bytes = 4096}, &index, &failure),
        SEINE_INVALID);
    assert_non_null(strstr(failure.message, "from 1 to 32"));
    assert_int_equal(seine_index_open(context, "/nonexistent/index", &index, &failure),
                     SEINE_NOT_FOUND);
    assert_null(index);

    assert_ok(seine_index_open(context, SEINE_FIXTURES "/dna.seine", &index, &failure));
    assert_int_equal(
        seine_index_insert(index, &(seine_sequence){.letters = "ACGT", .length = 4}, &failure),
        SEINE_INVALID);
    assert_non_null(strstr(failure.message, "sealed"));
    assert_ok(seine_index_contains(index, &(seine_sequence){0}, NULL, &failure));
    seine_index_close(index);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_of_a_sequence_gives_the_same_hits),
        cmocka_unit_test(an_index_made_in_memory_is_saved_and_compared),
        cmocka_unit_test(misuse_is_refused_with_a_message)};
    open_context();
    return finish(cmocka_run_group_tests(tests, NULL, NULL));
}
