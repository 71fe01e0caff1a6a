#include "bench/commands.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/input_files.h"
#include "src/base/clock.h"
#include "src/io/decoder.h"
#include "src/runtime/context.h"
#include "src/topo/own_path.h"

enum { MAX_ARGUMENTS = 32, MAX_RUNS = 3, BLOCK_BYTES = 256 << 10 };

static double seconds_of(struct timeval time) {
    return (double)time.tv_sec + 1e-6 * (double)time.tv_usec;
}

seine_status seine_run_process(const char *const *words, seine_process *process, seine_error *err) {
    sigset_t none;
    posix_spawnattr_t how;
    sigemptyset(&none);
    posix_spawnattr_init(&how);
    posix_spawnattr_setsigmask(&how, &none);
    posix_spawnattr_setflags(&how, POSIX_SPAWN_SETSIGMASK);
    pid_t child;
    int ending = 0;
    struct rusage usage;
    double began = seine_seconds();
    errno = posix_spawnp(&child, words[0], NULL, &how, (char *const *)words, environ);
    posix_spawnattr_destroy(&how);
    if (errno || wait4(child, &ending, 0, &usage) < 0)
        return seine_fail_errno(err, "cannot run %.2000s", words[0]);
    *process =
        (seine_process){.status = WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending),
                        .wall_seconds = seine_seconds() - began,
                        .cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime)};
    return SEINE_OK;
}

seine_status seine_time_program(const char *const *words, double *seconds, seine_error *err) {
    seine_process process = {0};
    SEINE_TRY(seine_run_process(words, &process, err));
    *seconds = process.wall_seconds;
    return process.status
               ? seine_fail(err, "%.2000s %s failed in the benchmark", words[0], words[1])
               : SEINE_OK;
}

static seine_status run_once(const seine_bench *bench, const char *const *arguments,
                             seine_timed_command *timed, seine_error *err) {
    seine_bench_path summary = seine_bench_file(bench, "summary.json");
    char threads[16];
    (void)snprintf(threads, sizeof threads, "%u",
                   timed->n_threads ? timed->n_threads : bench->context->n_threads);
    const char *backend = timed->backend ? timed->backend : bench->context->backend->name;
    seine_own_path program = seine_path_beside_self("seine");
    const char *all[MAX_ARGUMENTS] = {program.text, arguments[0], "-q",        "-s",   summary.text,
                                      "-t",         threads,      "--backend", backend};
    for (unsigned i = 1; arguments[i]; i++) {
        all[8 + i] = arguments[i];
        /* Freeing the last run's output is not this run's work. */
        if (!strcasecmp(arguments[i - 1], "-o") && strstr(arguments[i], bench->folder))
            (void)unlink(arguments[i]);
    }
    SEINE_TRY(seine_time_program(all, &timed->wall_seconds, err));
    timed->summary = json_load_file(summary.text, 0, NULL);
    return timed->summary ? SEINE_OK : seine_fail(err, "seine %s left no summary", arguments[0]);
}

seine_status seine_time_command(const seine_bench *bench, const char *const *arguments,
                                unsigned n_runs, seine_timed_command *timed, seine_error *err) {
    seine_timed_command runs[MAX_RUNS] = {{0}};
    double times[MAX_RUNS] = {0};
    seine_status status = SEINE_OK;
    for (unsigned i = 0; !status && i < n_runs; i++) {
        runs[i] = (seine_timed_command){.backend = timed->backend, .n_threads = timed->n_threads};
        status = run_once(bench, arguments, runs + i, err);
        times[i] = runs[i].wall_seconds;
    }
    json_decref(timed->summary);
    timed->summary = NULL;
    timed->wall_seconds = seine_bench_median(times, n_runs);
    for (unsigned i = 0; i < n_runs; i++) {
        if (!timed->summary && runs[i].wall_seconds == timed->wall_seconds)
            timed->summary = json_incref(runs[i].summary);
        json_decref(runs[i].summary);
    }
    return status;
}

double seine_phase_seconds(const seine_timed_command *timed, const char *phase) {
    return json_number_value(json_object_get(
        json_object_get(json_object_get(timed->summary, "total"), "phase_seconds"), phase));
}

uint64_t seine_summary_count(const seine_timed_command *timed, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(timed->summary, key));
}

typedef struct {
    const char *path;
    seine_input input;
    _Atomic uint64_t n_bytes;
} ceiling;

static seine_status decode_file(const seine_iteration *pass, seine_error *err) {
    ceiling *self = pass->shared;
    seine_decoder *decoder = NULL;
    seine_status status = seine_decoder_open(self->path, (seine_stop){0}, NULL, &decoder, err);
    for (size_t size = 1; !status && size; self->n_bytes += size)
        status = seine_decoder_read(decoder, pass->local, BLOCK_BYTES, &size, NULL, err);
    seine_decoder_close(decoder);
    return status;
}

static seine_status read_block(const seine_iteration *block, seine_error *err) {
    ceiling *self = block->shared;
    uint64_t at = block->item * BLOCK_BYTES;
    size_t size = seine_min(self->input.size_bytes - at, BLOCK_BYTES);
    self->n_bytes += size;
    return seine_read_at(self->input.fd, self->input.name, block->local, size, at, err);
}

static seine_status time_loop(seine_context *context, seine_loop loop, double *rate,
                              seine_error *err) {
    ceiling *self = loop.shared;
    double rates[MAX_RUNS];
    loop.n_threads = context->n_threads;
    loop.local_bytes = BLOCK_BYTES;
    for (unsigned i = 0; i < MAX_RUNS; i++) {
        self->n_bytes = 0;
        double began = seine_seconds();
        SEINE_TRY(seine_parallel_for(&context->threads, &loop, err));
        rates[i] = (double)self->n_bytes / (seine_seconds() - began);
    }
    *rate = seine_bench_median(rates, MAX_RUNS);
    return SEINE_OK;
}

seine_status seine_time_decoding(const seine_bench *bench, const char *path, uint64_t n_passes,
                                 double *rate, seine_error *err) {
    ceiling self = {.path = path};
    seine_loop loop = {.n_items = n_passes, .body = decode_file, .shared = &self};
    return time_loop(bench->context, loop, rate, err);
}

seine_status seine_time_reading(const seine_bench *bench, const char *path, double *rate,
                                seine_error *err) {
    ceiling self = {0};
    seine_status status = seine_input_open(path, (seine_stop){0}, &self.input, err);
    seine_loop loop = {.n_items = seine_div_up(self.input.size_bytes, BLOCK_BYTES),
                       .body = read_block,
                       .shared = &self};
    if (!status) status = time_loop(bench->context, loop, rate, err);
    seine_input_close(&self.input);
    return status;
}

enum { MOST_WRITTEN = 2, WRITTEN_PIECE_BYTES = 4 << 20 };

typedef struct {
    const seine_bench_path *paths;
    uint64_t sizes[MOST_WRITTEN];
} written_files;

static seine_status write_again(const seine_iteration *file, seine_error *err) {
    const written_files *self = file->shared;
    seine_buffer piece = {0};
    size_t size = seine_min(self->sizes[file->item], WRITTEN_PIECE_BYTES);
    if (seine_buffer_room(&piece, size)) memset(piece.data, 'x', piece.size = size);
    return seine_bench_write(self->paths[file->item].text, &piece,
                             self->sizes[file->item] / seine_max(size, 1), SEINE_AS_PLAIN, err);
}

seine_status seine_time_writing(const seine_bench *bench, const seine_bench_path *paths,
                                unsigned n_paths, double *seconds, seine_error *err) {
    written_files self = {.paths = paths};
    for (unsigned i = 0; i < n_paths; i++) {
        struct stat facts;
        if (stat(paths[i].text, &facts) || unlink(paths[i].text))
            return seine_fail_errno(err, "%s", paths[i].text);
        self.sizes[i] = (uint64_t)facts.st_size;
    }
    seine_loop loop = {
        .n_items = n_paths, .n_threads = n_paths, .body = write_again, .shared = &self};
    double began = seine_seconds();
    seine_status status = seine_parallel_for(&bench->context->threads, &loop, err);
    *seconds = seine_seconds() - began;
    return status;
}
