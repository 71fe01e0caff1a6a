#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/cli/cli.h"

static const cli_command *const commands[] = {
    &cli_build, &cli_query, &cli_filter, &cli_profile, &cli_search, &cli_pairs, &cli_cluster,
    &cli_merge, &cli_info,  &cli_verify, &cli_topo,    &cli_bench,  NULL};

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
    bool speaks = self->launch.rank == 0;
    if (argc < 2) {
        if (speaks) cli_print_overview(stderr, commands);
        return seine_invalid(err, "no command is given");
    }
    if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")) {
        if (speaks) cli_print_version();
        return SEINE_OK;
    }
    bool wants_help =
        !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help");
    if (wants_help && argc == 2) {
        if (speaks) cli_print_overview(stdout, commands);
        return SEINE_OK;
    }
    SEINE_TRY(find_command(self, argv[wants_help ? 2 : 1], err));
    if (!wants_help) SEINE_TRY(cli_parse(self, argc - 1, argv + 1, err));
    if (!wants_help && !cli_value(self, "help")) return self->command->run(self, err);
    if (speaks) cli_print_help(self->command);
    return SEINE_OK;
}

static seine_status flush_stdout(seine_error *err) {
    if (!fflush(stdout) && !ferror(stdout)) return SEINE_OK;
    return errno == EPIPE ? SEINE_CLOSED_PIPE : seine_fail_errno(err, "stdout: cannot write");
}

/* One rank speaks for all: the first whose command line was unusable, or else rank 0. */
static void report(const cli *self, seine_status status, seine_error *err) {
    int speaker = self->met_others ? 0 : seine_launch_first_with(&self->launch, true);
    if (status == SEINE_RANKS_LOST) cli_on_message((void *)self, SEINE_FATAL, err->message);
    if (!status || status == SEINE_STOPPED || status == SEINE_CLOSED_PIPE ||
        speaker != self->launch.rank)
        return;
    if (speaker) seine_error_prefix(err, "rank %d", speaker);
    cli_say("error: ", err->message);
    if (status == SEINE_INVALID)
        (void)fprintf(stderr, "See `seine %s%s--help`.\n", self->command ? self->command->name : "",
                      self->command ? " " : "");
}

/* Were stdout closed, the next file opened would take its number and get its output. These fail
 * on use instead. */
static void occupy_standard_descriptors(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            (void)open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

/* With 4 work queues for CUDA's usual 8, a command takes 0.1 s less to start and end, and works as
 * fast. The environment can be changed safely only while there is one thread. */
static void ask_for_fewer_gpu_queues(void) { (void)setenv("CUDA_DEVICE_MAX_CONNECTIONS", "4", 0); }

int main(int argc, char **argv) {
    static cli self;
    seine_error err;
    occupy_standard_descriptors();
    cli_block_signals();
    seine_status status = seine_launch_check_descriptors(argv, &err);
    seine_launch_start(&self.launch);
    if (!self.launch.uses_mpi) ask_for_fewer_gpu_queues();
    cli_watch_signals(self.launch.rank);
    if (!status) status = dispatch(&self, argc, argv, &err);
    if (!status) status = flush_stdout(&err);
    cli_signals_conclude(status != SEINE_OK);
    report(&self, status, &err);
    /* Ranks must part in order. Otherwise exiting frees a GPU's buffers faster than we can. */
    if (self.launch.uses_mpi) {
        seine_index_close(self.index);
        seine_context_destroy(self.context);
    }
    seine_launch_finish(&self.launch);
    return !status ? 0 : status == SEINE_INVALID || status == SEINE_STOPPED ? 2 : 1;
}
