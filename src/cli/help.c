/* Help, the version, and suggestions for what was mistyped. */
#include "kernels/math/bits.h"
#include "mpi/loader.h"
#include "src/cli/cli.h"

void cli_print_overview(FILE *to, const cli_command *const *commands) {
    (void)fputs("seine removes host reads, names the organisms in samples, and compares genomes, "
                "on GPUs or CPUs.\n\n"
                "Usage: [mpirun -n RANKS] seine COMMAND [OPTIONS]\n\n",
                to);
    for (; *commands; commands++)
        (void)fprintf(to, "  %-12s %s\n", (*commands)->name, (*commands)->summary);
    (void)fputs(
        "\n`seine COMMAND --help` lists a command's options, with their defaults in [brackets].\n"
        "A rank is one process of an MPI job; start one for each GPU. Without mpirun there is "
        "one.\n"
        "`seine --version` says what is built in.\n",
        to);
}

void cli_print_help(const cli_command *command) {
    enum { COLUMN = 30 };
    printf("%s.\n\nUsage: seine %s [OPTIONS] %s\n\n%s\n", command->summary, command->name,
           command->operands, command->details);
    for (unsigned table = 0; table < CLI_MAX_TABLES && command->tables[table]; table++) {
        putchar('\n');
        for (const cli_option *option = command->tables[table]; option->name; option++) {
            int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
            width += printf("--%s %s", option->name, option->value ? option->value : "");
            if (width >= COLUMN) putchar('\n');
            printf("%*s%s\n", width >= COLUMN ? COLUMN : COLUMN - width, "", option->help);
        }
    }
    printf("\nExample:\n  %s\n", command->example);
}

void cli_print_version(void) {
    char *details = seine_build_details();
    printf("seine %s\n%s", seine_version(), details ? details : "");
    seine_free(details);
    for (unsigned i = 0; i < SEINE_N_MPI_ABIS; i++) {
        seine_own_path path;
        printf("MPI module %s: %s\n", seine_mpi_abis[i].name,
               seine_mpi_find_module(seine_mpi_abis + i, &path) ? path.text : "not installed");
    }
}

enum { LONGEST_WORD = 63 };

/* Edits between two words, where swapping neighbours is one. */
static size_t edit_distance(const char *a, const char *b) {
    size_t n = strnlen(a, LONGEST_WORD), m = strnlen(b, LONGEST_WORD),
           cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= n; i++) {
        for (size_t j = 0; j <= m; j++) {
            cost[i][j] = i + j;
            if (!i || !j) continue;
            cost[i][j] = seine_min(seine_min(cost[i - 1][j], cost[i][j - 1]) + 1,
                                   cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = seine_min(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[n][m];
}

void cli_consider(cli_suggestion *suggestion, const char *typed, const char *candidate) {
    size_t distance =
        *typed && !strncmp(typed, candidate, strlen(typed)) ? 1 : edit_distance(typed, candidate);
    if (distance <= 1 + strlen(typed) / 4 && (!suggestion->best || distance < suggestion->distance))
        *suggestion = (cli_suggestion){candidate, distance};
}
