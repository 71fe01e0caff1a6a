/* Commands that are programs of their own, with their own options and help. */
#ifndef SEINE_CLI_HAND_OVER_H
#define SEINE_CLI_HAND_OVER_H

#include <stdbool.h>

/* Whether the word is one of the ways to ask for help. */
bool cli_asks_for_help(const char *word);
/* Replaces this process with the program, or else exits with a message. Sets words[0]. */
_Noreturn void cli_become(const char *program, char **words);
/* Becomes the program seine-COMMAND beside this one if the arguments run that command or ask for
 * its help. Call it before MPI starts, so that a launcher takes the new program for its rank. */
void cli_hand_over(const char *command, int argc, char **argv);

#endif
