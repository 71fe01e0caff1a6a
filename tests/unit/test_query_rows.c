/* The rows that `query` gives in memory are those that it writes to a file. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "src/base/text.h"
#include "tests/unit/support.h"

enum { N_READS = 300, GENOME_LETTERS = 60000 };

static void write_reads(const char *path, const char *genome) {
    static const char *const names[] = {"plain",        "=1+1",          "", "\x7F\xC3\xA9", "NA",
                                        "long\x7Fname", "instrument:1:2"};
    FILE *file = open_stream(path, "w");
    for (unsigned i = 0; i < N_READS; i++) {
        unsigned length = i % 100 == 50 ? GENOME_LETTERS : roll(0, 200);
        assert_true(fprintf(file, ">%s\n%.*s\n", names[i % 7], (int)length,
                            genome + roll(0, GENOME_LETTERS - length)) > 0);
    }
    assert_int_equal(fclose(file), 0);
}

static void assert_file_has(const char *path, const seine_table *table) {
    seine_buffer text = {0};
    for (size_t row = 0; row <= table->n_rows; row++) {
        for (size_t i = 0; i < table->n_columns; i++) {
            const seine_table_column *column = table->columns + i;
            if (row && column->type == SEINE_INTEGERS)
                seine_buffer_printf(&text, "%" PRIu64, column->integers[row - 1]);
            else if (row)
                seine_add_name(&text, column->texts[row - 1], strlen(column->texts[row - 1]));
            else
                seine_buffer_add_text(&text, column->name);
            seine_buffer_add_char(&text, i + 1 < table->n_columns ? '\t' : '\n');
        }
    }
    char *written = zeroed(text.size + 1);
    FILE *file = open_stream(path, "r");
    assert_int_equal(fread(written, 1, text.size + 1, file), text.size);
    assert_int_equal(fclose(file), 0);
    assert_memory_equal(written, text.data, text.size);
    seine_buffer_free(&text);
}

static void the_table_in_memory_is_the_file(void **state) {
    (void)state;
    char reads[] = "query\treads-XXXXXX", written[] = "query-table-XXXXXX";
    close(mkstemp(reads));
    close(mkstemp(written));
    const char *genome = random_letters(SEINE_DNA_BITS, GENOME_LETTERS, 0), *paths[] = {reads};
    write_reads(reads, genome);
    seine_index *index;
    assert_ok(
        seine_index_create(context, &(seine_params){.size_bytes = 1 << 20}, &index, &failure));
    assert_ok(seine_index_insert(
        index, &(seine_sequence){.letters = genome, .length = GENOME_LETTERS / 2}, &failure));
    context->chunk_bytes = 2000;
    for (unsigned round = 0; round < 4; round++) {
        if (round == 2) assert_int_equal(setenv("SEINE_DEVICE_TEXT_BYTES", "9000", 1), 0);
        seine_table *table;
        seine_query_options options = {
            .inputs = {.paths = {paths, 1}}, .table_path = written, .with_file = round % 2};
        assert_ok(seine_query(index, &options, &failure));
        options.table = &table;
        options.bed_path = round % 2 ? "/dev/null" : NULL;
        assert_ok(seine_query(index, &options, &failure));
        assert_int_equal(table->n_rows, N_READS);
        assert_int_equal(table->n_columns, 4 + round % 2);
        assert_in_range(seine_table_find(table, "hits")->integers[50], GENOME_LETTERS / 4,
                        GENOME_LETTERS);
        assert_string_equal(table->columns[0].texts[50], "=1+1");
        assert_file_has(written, table);
        seine_table_free(table);
    }
    unlink(reads);
    unlink(written);
    seine_table *table = &(seine_table){0};
    seine_query_options options = {.inputs = {.paths = {paths, 1}}, .table = &table};
    assert_int_equal(seine_query(index, &options, &failure), SEINE_NOT_FOUND);
    assert_null(table);
    seine_index_close(index);
    release_all();
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_table_in_memory_is_the_file)};
    open_context();
    return finish(cmocka_run_group_tests(tests, NULL, NULL));
}
