#include "src/cli/cli.h"
#include "src/cli/hand_over.h"

/* Only listed here. Each is a program of its own. */
static const cli_command cli_plot = {
    .name = "plot", .summary = "Draw a heat map of ANI, the composition of samples, or scaling"};
static const cli_command cli_bench = {.name = "bench", .summary = CLI_BENCH_SUMMARY};

static const cli_command *const commands[] = {
    &cli_build,  &cli_build_kraken, &cli_query,   &cli_filter, &cli_profile, &cli_classify,
    &cli_search, &cli_pairs,        &cli_cluster, &cli_merge,  &cli_info,    &cli_verify,
    &cli_topo,   &cli_plot,         &cli_bench,   NULL};

static seine_status find_command(cli *self, const char *name, seine_error *err) {
    cli_suggestion suggestion = {0};
    for (const cli_command *const *command = commands; *command; command++) {
        if (strcmp(name, (*command)->name) == 0) self->command = *command;
        cli_consider(&suggestion, name, (*command)->name);
    }
    if (self->command) return SEINE_OK;
    cli_consider(&suggestion, name, "--help");
    cli_consider(&suggestion, name, "--version");
    if (suggestion.best)
        return seine_invalid(err, "unknown command '%s'; did you mean '%s'?", name,
                             suggestion.best);
    return seine_invalid(err, "unknown command '%s'", name);
}

static seine_status dispatch(cli *self, int argc, char **argv, seine_error *err) {
    bool prints = self->launch.rank == 0;
    if (argc < 2) {
        if (prints) cli_print_overview(stderr, commands);
        return seine_invalid(err, "no command is given");
    }
    if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")) {
        if (prints) cli_print_version();
        return SEINE_OK;
    }
    bool wants_help = cli_asks_for_help(argv[1]);
    if (wants_help && argc == 2) {
        if (prints) cli_print_overview(stdout, commands);
        return SEINE_OK;
    }
    SEINE_TRY(find_command(self, argv[wants_help ? 2 : 1], err));
    if (!wants_help) return cli_run_command(self, argc - 1, argv + 1, err);
    if (prints) cli_print_help(self->command);
    return SEINE_OK;
}

int main(int argc, char **argv) {
    cli_hand_over(cli_plot.name, argc, argv);
    cli_hand_over(cli_bench.name, argc, argv);
    return cli_main(dispatch, argc, argv);
}
