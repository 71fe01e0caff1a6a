#include "src/cli/hand_over.h"

#include <err.h>
#include <string.h>
#include <unistd.h>

#include "src/topo/own_path.h"

bool cli_asks_for_help(const char *word) {
    return !strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help");
}

void cli_become(const char *program, char **words) {
    words[0] = (char *)program;
    // NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): the user's own words, and no shell
    execv(program, words);
    err(1, "error: cannot start %s", program);
}

void cli_hand_over(const char *command, int argc, char **argv) {
    bool runs = argc > 1 && !strcmp(argv[1], command);
    if (!runs && !(argc > 2 && cli_asks_for_help(argv[1]) && !strcmp(argv[2], command))) return;
    seine_own_path program = seine_path_beside_self("seine-%s", command);
    cli_become(program.text, runs ? argv + 1 : (char *[]){NULL, "--help", NULL});
}
