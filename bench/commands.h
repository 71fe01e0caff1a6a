/* Timing whole `seine` commands, and the ceilings to set beside them. */
#ifndef SEINE_BENCH_COMMANDS_H
#define SEINE_BENCH_COMMANDS_H

#include "bench/bench.h"

typedef struct {
    const char *backend; /* in: null for the benchmark's */
    unsigned n_threads;  /* in: 0 for the benchmark's */
    double wall_seconds;
    json_t *summary; /* to release */
} seine_timed_command;

/* Runs `seine` with these arguments, ended by null, on the benchmark's backend and threads. Gives
 * the run of median wall time out of `n_runs`, which is 1 or 3. */
SEINE_MUST_CHECK seine_status seine_time_command(const seine_bench *bench,
                                                 const char *const *arguments, unsigned n_runs,
                                                 seine_timed_command *timed, seine_error *err);

typedef struct {
    int status; /* as a shell gives it */
    double wall_seconds, cpu_seconds;
} seine_process;
/* Runs a program, which is looked for in PATH. Fails only if it cannot be started, and with
 * SEINE_NOT_FOUND if it is not installed. */
SEINE_MUST_CHECK seine_status seine_run_process(const char *const *words, seine_process *process,
                                                seine_error *err);
/* The same, but fails if the program does. */
SEINE_MUST_CHECK seine_status seine_time_program(const char *const *words, double *seconds,
                                                 seine_error *err);
double seine_phase_seconds(const seine_timed_command *timed, const char *phase);
uint64_t seine_summary_count(const seine_timed_command *timed, const char *key);

/* Bytes of text a second when the benchmark's threads read or inflate a file into small buffers,
 * `n_passes` times in all. The median of three. */
SEINE_MUST_CHECK seine_status seine_time_decoding(const seine_bench *bench, const char *path,
                                                  uint64_t n_passes, double *rate,
                                                  seine_error *err);
/* The same when they share one pass over a plain file. */
SEINE_MUST_CHECK seine_status seine_time_reading(const seine_bench *bench, const char *path,
                                                 double *rate, seine_error *err);

/* The time to replace one or two files by others of their sizes, each on a thread of its own. */
SEINE_MUST_CHECK seine_status seine_time_writing(const seine_bench *bench,
                                                 const seine_bench_path *paths, unsigned n_paths,
                                                 double *seconds, seine_error *err);

#endif
