/* Classifies into memory through the public API, and prints the tables. Usage: BACKEND DATABASE
 * and then reads, of which each two are a pair. */
#include <seine_kraken.h>

#include "mpi_program.h"

enum { MOST_PAIRS = 100 };

static void print_cell(const seine_table_column *column, size_t row) {
    if (column->type == SEINE_TEXTS)
        printf("%s", column->texts[row]);
    else if (column->type == SEINE_REALS)
        printf("%.5f", column->reals[row]);
    else
        printf("%llu", (unsigned long long)column->integers[row]);
}

/* Only rank 0 has rows. */
static void print_and_free(seine_table *table) {
    for (size_t line = 0; table->n_rows && line <= table->n_rows; line++)
        for (size_t i = 0; i < table->n_columns; i++) {
            if (line)
                print_cell(table->columns + i, line - 1);
            else
                printf("%s", table->columns[i].name);
            putchar(i + 1 < table->n_columns ? '\t' : '\n');
        }
    if (table->n_rows) putchar('\n');
    seine_table_free(table);
}

int main(int argc, char **argv) {
    seine_context *context = start(argc, argv);
    seine_kraken *database;
    require(seine_kraken_open(context, "nowhere", &database, &err) == SEINE_NOT_FOUND && !database,
            "a missing database");
    require(!seine_kraken_open(context, argv[2], &database, &err), "opening");

    const char *letters[MOST_PAIRS], *mates[MOST_PAIRS];
    seine_sequences reads = {.letters = letters}, second = {.letters = mates};
    for (int i = 3; i + 1 < argc && reads.count < MOST_PAIRS; i += 2) {
        letters[reads.count] = argv[i];
        mates[reads.count++] = argv[i + 1];
        second.count++;
    }
    seine_table *calls, *report, *abundances;
    seine_classify_options options = {.inputs.sequences = &reads,
                                      .mates = &second,
                                      .read_table = &calls,
                                      .report_table = &report,
                                      .abundance_table = &abundances};
    require(!seine_classify(database, &options, &err), "classifying pairs");
    print_and_free(calls);
    print_and_free(report);
    print_and_free(abundances);

    const char *name = "first read";
    reads = (seine_sequences){.letters = letters, .names = &name, .count = 1};
    options = (seine_classify_options){.inputs.sequences = &reads, .read_table = &calls};
    require(!seine_classify(database, &options, &err), "classifying again");
    print_and_free(calls);

    reads.count = 0;
    require(!seine_classify(database, &options, &err) && !calls->n_rows, "no reads");
    seine_table_free(calls);
    options.confidence = 2;
    require(seine_classify(database, &options, &err) == SEINE_INVALID && !calls, "a wrong option");
    seine_kraken_close(database);
    return finish(context);
}
