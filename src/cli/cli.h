/* What the commands of the program share. */
#ifndef SEINE_CLI_H
#define SEINE_CLI_H

#include <stdio.h>

#include "mpi/launch.h"
#include "seine_kraken.h"
#include "src/base/buffer.h"

typedef struct {
    const char *name; /* null ends a table */
    char letter;
    const char *value; /* its name in the help; null for a switch */
    const char *help;
    bool may_repeat;
    bool per_host; /* ranks need not agree on it */
} cli_option;

enum { CLI_MAX_TABLES = 5, CLI_MAX_OPTIONS = 48 };

typedef struct cli_command cli_command;

typedef struct {
    const cli_command *command;
    const cli_option *options[CLI_MAX_OPTIONS];
    seine_buffer values[CLI_MAX_OPTIONS]; /* of const char *; "true" for a switch */
    unsigned n_options;
    seine_paths operands;
    seine_buffer operand_storage;

    seine_launch launch;
    bool ranks_agreed; /* the ranks have told each other that their command lines are usable */
    seine_context_options context_options;
    seine_context *context;
    seine_index *index; /* that the first operand names, once cli_open_index has run */
    seine_kraken *database;
} cli;

struct cli_command {
    const char *name, *summary, *operands, *details, *example;
    unsigned least_operands, most_operands;
    const cli_option *tables[CLI_MAX_TABLES];
    seine_status (*run)(cli *, seine_error *);
    /* Also takes options as Perl's Getopt::Long does: with one dash, in any case, and repeated, so
     * that the last one counts. An abbreviation is first looked for in the first table. */
    bool parses_as_perl;
    const char *threads_variable; /* may be null; in the environment, it stands for --threads */
};

#define CLI_SUMMARY_OPTION {"summary", 's', "FILE", "write counts and per-rank statistics as JSON"}
#define CLI_BENCH_SUMMARY \
    "Measure kernels, whole commands or scaling on seeded data, and check the results"
#define CLI_ANY_NUMBER 0xFFFFFFFFU

extern const cli_command cli_build, cli_build_kraken, cli_query, cli_filter, cli_profile,
    cli_classify, cli_search, cli_pairs, cli_cluster, cli_merge, cli_info, cli_verify, cli_topo;

/* ---- program.c ---- */

/* Chooses the command from the program's arguments, and runs it. */
typedef seine_status (*cli_dispatch)(cli *self, int argc, char **argv, seine_error *err);
/* Gives the exit status. */
int cli_main(cli_dispatch dispatch, int argc, char **argv);
/* Parses the words after argv[0], and then runs self->command or prints its help. */
SEINE_MUST_CHECK seine_status cli_run_command(cli *self, int argc, char **argv, seine_error *err);

/* ---- arguments.c ---- */

/* argv[0] is the command's name. */
SEINE_MUST_CHECK seine_status cli_parse(cli *self, int argc, char **argv, seine_error *err);
/* Null when the option was not given, or the command has none of that name. */
const char *cli_value(const cli *self, const char *name);
seine_paths cli_values(const cli *self, const char *name);
/* These leave `value` alone when the option was not given. */
SEINE_MUST_CHECK seine_status cli_whole(const cli *self, const char *name, unsigned least,
                                        unsigned *value, seine_error *err);
SEINE_MUST_CHECK seine_status cli_real(const cli *self, const char *name, double least, double most,
                                       double *value, seine_error *err);
/* From 0 to `most`. The library takes 0 for its default, so a given 0 becomes negative. */
SEINE_MUST_CHECK seine_status cli_threshold(const cli *self, const char *name, double most,
                                            double *value, seine_error *err);
SEINE_MUST_CHECK seine_status cli_size(const cli *self, const char *name, uint64_t *value,
                                       seine_error *err);
/* The position of the value among those that the option's help lists as a|b|c. */
SEINE_MUST_CHECK seine_status cli_choice(const cli *self, const char *name, unsigned *value,
                                         seine_error *err);

/* ---- database_info.c ---- */

extern const cli_option cli_database_info_options[];
/* Whether `info` is asked about a Kraken 2 database, and not an index. */
bool cli_names_database(const cli *self);
SEINE_MUST_CHECK seine_status cli_show_database(cli *self, seine_error *err);

/* ---- help.c ---- */

void cli_print_overview(FILE *to, const cli_command *const *commands);
void cli_print_help(const cli_command *command);
void cli_print_version(void);

/* Keeps the candidate that is nearest to what was typed, if any is near. Starts zeroed. */
typedef struct {
    const char *best;
    size_t distance;
} cli_suggestion;
void cli_consider(cli_suggestion *suggestion, const char *typed, const char *candidate);

/* ---- start.c ---- */

/* Makes the context from the options. Without `wants_backend` no GPU is looked for. */
SEINE_MUST_CHECK seine_status cli_start(cli *self, bool wants_backend, seine_error *err);
/* Starts, and opens the index that the first operand names. */
SEINE_MUST_CHECK seine_status cli_open_index(cli *self, bool wants_backend, seine_error *err);

/* ---- shared_options.c ---- */

extern const cli_option cli_backend_options[], cli_basic_options[], cli_parameter_options[],
    cli_taxonomy_options[];
/* The operands from `first` on, and --list. */
seine_inputs cli_inputs(const cli *self, size_t first);
/* Refuses to wait on a terminal for input that the user most likely forgot to name. */
SEINE_MUST_CHECK seine_status cli_require_input(const cli *self, bool is_named, seine_error *err);
/* A preset, then a config file, then single options. */
SEINE_MUST_CHECK seine_status cli_parameters(const cli *self, seine_params *params,
                                             seine_error *err);

/* ---- terminal.c ---- */

void cli_on_message(void *self, seine_severity severity, const char *text);
void cli_on_progress(void *self, const char *phase, uint64_t done, uint64_t total);
bool cli_has_terminal(void);
/* A line on stderr, with control bytes made visible. */
void cli_say(const char *label, const char *text);

/* ---- signals.c ---- */

/* Before any thread starts. */
void cli_block_signals(void);
/* From now on a signal that ends the process first removes the context's unfinished files. */
void cli_watch_signals(int rank);
void cli_set_signal_context(seine_context *context);
/* The command has ended. After a failure, the launcher's SIGTERM is not reported as another. */
void cli_signals_conclude(bool has_failed);

#endif
