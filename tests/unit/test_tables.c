/* The rows that `query` and `profile` give in memory are those that they write to a file. */
#include <stdio.h>
#include <unistd.h>

#include "src/base/text.h"
#include "src/io/lines.h"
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

static void assert_cell_is(const seine_table_column *column, size_t row, const char *cell) {
    if (column->type == SEINE_INTEGERS) {
        assert_int_equal(column->integers[row], strtoull(cell, NULL, 10));
    } else if (column->type == SEINE_REALS ? isnan(column->reals[row]) : !column->texts[row]) {
        assert_string_equal(cell, "NA");
    } else if (column->type == SEINE_REALS) {
        assert_near(column->reals[row], strtod(cell, NULL), 5.1e-5);
    } else {
        /* Only the file escapes what looks like a formula. */
        seine_buffer escaped = {0};
        seine_add_name(&escaped, column->texts[row], strlen(column->texts[row]));
        seine_buffer_add_char(&escaped, '\0');
        assert_string_equal(cell, escaped.data);
        seine_buffer_free(&escaped);
    }
}

static void assert_file_has(const char *path, const seine_table *table) {
    char *text;
    assert_ok(seine_lines_read(path, SIZE_MAX, &text, &failure));
    char *rest = text;
    for (size_t i = 0; i < table->n_columns; i++)
        assert_string_equal(table->columns[i].name, strsep(&rest, "\t\n"));
    for (size_t row = 0; row < table->n_rows; row++)
        for (size_t i = 0; i < table->n_columns; i++)
            assert_cell_is(table->columns + i, row, strsep(&rest, "\t\n"));
    assert_string_equal(rest, "");
    free(text);
}

static void a_query_in_memory_is_its_file(void **state) {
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

static void a_profile_in_memory_is_its_file(void **state) {
    (void)state;
    char sheet[] = "profile-sheet-XXXXXX", written[] = "profile-table-XXXXXX";
    FILE *file = open_temporary_stream(sheet);
    assert_true(fputs("sample,fasta\n=all," SEINE_FIXTURES "/dna.fa\nblank,/dev/null\n", file) > 0);
    assert_int_equal(fclose(file), 0);
    close(mkstemp(written));
    seine_index *index;
    seine_table *table;
    assert_ok(
        seine_index_open(context, SEINE_FIXTURES "/format2_no_filter.seine", &index, &failure));
    seine_profile_options options = {.sheet_path = sheet, .table_path = written};
    assert_ok(seine_profile(index, &options, &failure));
    options.table = &table;
    assert_ok(seine_profile(index, &options, &failure));
    assert_file_has(written, table);
    const char *const *genomes = seine_table_find(table, "genome")->texts;
    assert_true(table->n_rows >= 2 && genomes[0] && !genomes[table->n_rows - 1]);
    assert_string_equal(table->columns[0].texts[0], "=all");
    seine_table_free(table);
    seine_index_close(index);
    unlink(sheet);
    unlink(written);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_query_in_memory_is_its_file),
                                       cmocka_unit_test(a_profile_in_memory_is_its_file)};
    open_context();
    return finish(cmocka_run_group_tests(tests, NULL, NULL));
}
