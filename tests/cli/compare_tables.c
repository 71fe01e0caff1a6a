/* Built and run by test_compare_tables.py: compare_tables BACKEND INDEX. Checks the tables in
 * memory of `pairs`, `search` and `cluster` against the files of the same calls. */
#include <math.h>

#include "mpi_program.h"

static bool cell_is(const seine_table_column *column, size_t row, const char *text) {
    if (column->type == SEINE_TEXTS)
        return !strcmp(text, column->texts[row] ? column->texts[row] : "NA");
    if (column->type == SEINE_INTEGERS) return strtoull(text, NULL, 10) == column->integers[row];
    double value = column->reals[row];
    if (!strcmp(text, "NA")) return isnan(value);
    double rounding = strcmp(column->name, "p_value") ? 5.1e-5 : 0.0051 * value;
    return fabs(strtod(text, NULL) - value) <= rounding;
}

static void check_against_file(const seine_table *table, const char *path) {
    FILE *file = fopen(path, "r");
    require(file, path);
    char text[256];
    for (size_t i = 0; i < table->n_columns; i++)
        require(fscanf(file, "%255s", text) == 1 && !strcmp(text, table->columns[i].name), path);
    for (size_t row = 0; row < table->n_rows; row++)
        for (size_t i = 0; i < table->n_columns; i++)
            require(fscanf(file, "%255s", text) == 1 && cell_is(table->columns + i, row, text),
                    table->columns[i].name);
    require(fscanf(file, "%255s", text) == EOF, "the file has more rows");
    (void)fclose(file);
    printf("%zu\n", table->n_rows);
}

static void check(seine_table *table) {
    if (rank)
        require(table->n_rows == 0, "only rank 0 has rows");
    else
        check_against_file(table, "out.tsv");
    seine_table_free(table);
}

static void check_pairs(seine_index *index, const seine_inputs *queries,
                        seine_compare_options options) {
    seine_table *table = NULL;
    options.output_path = "out.tsv";
    for (int in_memory = 0; in_memory < 2; in_memory++, options.table = &table)
        require(!(queries ? seine_search(index, queries, false, &options, &err)
                          : seine_pairs(index, &options, &err)),
                "comparing");
    check(table);
}

int main(int argc, char **argv) {
    seine_context *context = start(argc, argv);
    seine_index *index;
    require(!seine_index_open(context, argv[2], &index, &err), "opening");

    seine_inputs queries = {.paths = {.items = (const char *const *)argv + 2, .count = 1}};
    check_pairs(index, NULL, (seine_compare_options){.all = true});
    check_pairs(index, NULL, (seine_compare_options){.top = 1, .no_refine = true});
    check_pairs(index, &queries, (seine_compare_options){.min_ani = 90});

    seine_table *table;
    require(!seine_cluster(index, &(seine_cluster_options){.output_path = "out.tsv"}, &err) &&
                !seine_cluster(index, &(seine_cluster_options){.table = &table}, &err),
            "clustering");
    check(table);

    seine_compare_options matrix = {.format = SEINE_MATRIX, .table = &table};
    require(seine_pairs(index, &matrix, &err) == SEINE_INVALID && !table, "a matrix is refused");
    seine_index_close(index);
    return finish(context);
}
