/* The whole `classify` command on tables of several sizes, beside kraken2 where that is installed.
 * At full scale the largest table takes 100 GiB of memory, so these parts run only if named. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench/classify_database.h"
#include "bench/commands.h"
#include "bench/input_files.h"
#include "bench/synthetic.h"
#include "src/runtime/context.h"
#include "src/topo/own_path.h"

static const double GIB = 1 << 30;
/* The reads are copies of one set of pairs, whose look-ups are too many for any cache. */
enum { DISTINCT_PAIRS = 200000, GENOME_BASES = 16 << 20 };

/* A pair of files. */
typedef struct {
    seine_bench_path paths[2];
    double n_bases;
} reads;

typedef struct {
    seine_bench *bench;
    seine_synthetic_database database;
    uint64_t n_pairs;
    seine_bench_path report, lines;
    seine_timed_command timed;
} run;

typedef struct {
    const run *run;
    const reads *files;
    uint64_t n_copies;
    seine_bench_packing packing;
} writing;

static seine_status write_mate(const seine_iteration *at, seine_error *err) {
    const writing *self = at->shared;
    seine_buffer text = {0};
    seine_synthetic_fastq(self->run->n_pairs, (unsigned)at->item, self->run->database.n_bases,
                          &text);
    return seine_bench_write(self->files->paths[at->item].text, &text, self->n_copies,
                             self->packing, err);
}

/* Of about that many bases at full scale. */
static seine_status write_reads(const run *self, const char *name, double n_bases, reads *files,
                                seine_error *err) {
    double copy_bases = 2.0 * SEINE_READ_LENGTH * (double)self->n_pairs;
    writing job = {.run = self,
                   .files = files,
                   .n_copies = seine_bench_scaled(self->bench, n_bases / copy_bases, 1),
                   .packing = strstr(name, ".gz") ? SEINE_AS_GZIP : SEINE_AS_PLAIN};
    files->n_bases = copy_bases * (double)job.n_copies;
    for (unsigned mate = 0; mate < 2; mate++)
        files->paths[mate] = seine_bench_file(self->bench, "R%u_%s", mate + 1, name);
    seine_loop mates = {.n_items = 2, .n_threads = 2, .body = write_mate, .shared = &job};
    return seine_parallel_for(&self->bench->context->threads, &mates, err);
}

static seine_status grow_table(run *self, double gibibytes, seine_error *err) {
    return seine_synthetic_database_grow(&self->database,
                                         seine_bench_scaled(self->bench, gibibytes * GIB, 1), err);
}

/* One pair in a hundred is foreign, and the report's first line has their share. */
static seine_status check_report(const run *self, seine_error *err) {
    char line[64] = "";
    FILE *file = fopen(self->report.text, "re");
    bool is_right = file && fgets(line, sizeof line, file) && fabs(strtod(line, NULL) - 1) < 0.1;
    if (file) (void)fclose(file);
    (void)unlink(self->report.text);
    return is_right ? SEINE_OK : seine_bench_wrong(err, "the share of unclassified pairs");
}

/* `lines` is "-" for none. The option, if any, has a value. */
static seine_status time_classify(run *self, const reads *files, const char *lines,
                                  const char *option, const char *value, unsigned n_runs,
                                  seine_error *err) {
    const char *arguments[] = {"classify",
                               "--db",
                               self->bench->folder,
                               "--paired",
                               "--report",
                               self->report.text,
                               "--output",
                               lines,
                               files->paths[0].text,
                               files->paths[1].text,
                               option,
                               value,
                               NULL};
    SEINE_TRY(seine_time_command(self->bench, arguments, n_runs, &self->timed, err));
    return check_report(self, err);
}

static double total_of(const run *self, const char *key) {
    return json_number_value(json_object_get(json_object_get(self->timed.summary, "total"), key));
}

static void add_rows(const run *self, const reads *files, const char *work) {
    seine_bench *bench = self->bench;
    double gigabases = files->n_bases / 1e9;
    seine_bench_row(bench, gigabases / seine_phase_seconds(&self->timed, "classify"), "Gbases/s", 0,
                    "%s: phase", work);
    seine_bench_row(bench, gigabases / self->timed.wall_seconds, "Gbases/s", 0, "%s: process",
                    work);
    seine_bench_row(bench, total_of(self, "host_peak_bytes") / 1e9, "GB", 0, "%s: host memory",
                    work);
}

/* Gives 0 seconds if kraken2 is not installed. */
static seine_status time_kraken(run *self, const reads *files, unsigned n_threads, double *seconds,
                                seine_error *err) {
    char threads[16];
    (void)snprintf(threads, sizeof threads, "%u", n_threads);
    const char *words[] = {"kraken2",  "--db",           self->bench->folder,  "--threads",
                           threads,    "--paired",       "--report",           self->report.text,
                           "--output", self->lines.text, files->paths[0].text, files->paths[1].text,
                           NULL};
    (void)unlink(self->lines.text);
    *seconds = 0;
    seine_status status = seine_time_program(words, seconds, err);
    (void)unlink(self->lines.text);
    if (status) return status == SEINE_NOT_FOUND ? SEINE_OK : status;
    return check_report(self, err);
}

static seine_status time_small_table(run *self, seine_error *err) {
    reads all, some;
    double seconds;
    SEINE_TRY(write_reads(self, "all.fq.gz", 12e9, &all, err));
    SEINE_TRY(grow_table(self, 8, err));
    SEINE_TRY(time_classify(self, &all, "-", NULL, NULL, 3, err));
    add_rows(self, &all, "classify, 8 GiB, report only");
    SEINE_TRY(time_classify(self, &all, self->lines.text, NULL, NULL, 1, err));
    add_rows(self, &all, "classify, 8 GiB, lines");
    SEINE_TRY(seine_time_writing(self->bench, &self->lines, 1, &seconds, err));
    seine_bench_row(self->bench, seine_phase_seconds(&self->timed, "classify"), "s", seconds,
                    "classify, lines: phase, beside only writing them");
    SEINE_TRY(write_reads(self, "some.fq.gz", 0.6e9, &some, err));
    SEINE_TRY(time_kraken(self, &some, self->bench->context->n_threads, &seconds, err));
    if (seconds > 0)
        seine_bench_row(self->bench, some.n_bases / 1e9 / seconds, "Gbases/s", 0,
                        "kraken2, 8 GiB, %.2g Gbases of gzip: process", some.n_bases / 1e9);
    return SEINE_OK;
}

static seine_status time_large_tables(run *self, seine_error *err) {
    reads all;
    char cap[32];
    (void)snprintf(cap, sizeof cap, "%llu",
                   (unsigned long long)seine_bench_scaled(self->bench, 20 * GIB, 1));
    SEINE_TRY(write_reads(self, "all.fq.gz", 12e9, &all, err));
    SEINE_TRY(grow_table(self, 64, err));
    SEINE_TRY(time_classify(self, &all, "-", "--device-memory", cap, 1, err));
    add_rows(self, &all, "classify, 64 GiB in 20, report only");
    seine_bench_row(self->bench, total_of(self, "table_sweeps"), "sweeps", 0,
                    "classify, 64 GiB in 20, report only");
    SEINE_TRY(grow_table(self, 100, err));
    SEINE_TRY(time_classify(self, &all, "-", NULL, NULL, 1, err));
    add_rows(self, &all, "classify, 100 GiB, report only");
    return SEINE_OK;
}

static seine_status time_cpu_threads(run *self, const reads *files, unsigned n_threads,
                                     seine_error *err) {
    double seconds, gigabases = files->n_bases / 1e9;
    self->timed.n_threads = n_threads;
    SEINE_TRY(time_classify(self, files, self->lines.text, NULL, NULL, 1, err));
    SEINE_TRY(time_kraken(self, files, n_threads, &seconds, err));
    seine_bench_row(self->bench, gigabases / self->timed.wall_seconds, "Gbases/s",
                    seconds > 0 ? gigabases / seconds : 0,
                    "classify, CPU, %u threads, beside kraken2", n_threads);
    return SEINE_OK;
}

/* The phases are compared, since starting MPI would take most of so short a run. */
static seine_status time_cpu_ranks(run *self, const reads *files, seine_error *err) {
    seine_own_path program = seine_path_beside_self("seine");
    seine_bench_path summary = seine_bench_file(self->bench, "ranks.json");
    char ranks[16];
    double seconds, gigabases = files->n_bases / 1e9;
    (void)snprintf(ranks, sizeof ranks, "%u", self->timed.n_threads);
    SEINE_TRY(time_classify(self, files, "-", NULL, NULL, 3, err));
    double of_threads = gigabases / seine_phase_seconds(&self->timed, "classify");
    const char *words[] = {"mpirun",
                           "-n",
                           ranks,
                           program.text,
                           "classify",
                           "-q",
                           "-t",
                           "1",
                           "--backend",
                           "cpu",
                           "--placement",
                           "sharded",
                           "-s",
                           summary.text,
                           "--db",
                           self->bench->folder,
                           "--paired",
                           "--report",
                           self->report.text,
                           "--output",
                           "-",
                           files->paths[0].text,
                           files->paths[1].text,
                           NULL};
    seine_status status = seine_time_program(words, &seconds, err);
    if (status) return status == SEINE_NOT_FOUND ? SEINE_OK : status;
    json_decref(self->timed.summary);
    self->timed.summary = json_load_file(summary.text, 0, NULL);
    seine_bench_row(self->bench, gigabases / seine_phase_seconds(&self->timed, "classify"),
                    "Gbases/s", of_threads, "classify, %s CPU ranks with one table, beside threads",
                    ranks);
    return check_report(self, err);
}

static seine_status time_cpu(run *self, seine_error *err) {
    reads all, some;
    self->timed.backend = "cpu";
    SEINE_TRY(write_reads(self, "all.fq", 1.8e9, &all, err));
    SEINE_TRY(write_reads(self, "some.fq", 0.48e9, &some, err));
    SEINE_TRY(grow_table(self, 1, err));
    SEINE_TRY(time_cpu_threads(self, &some, 2, err));
    SEINE_TRY(time_cpu_threads(self, &all, self->bench->context->n_threads, err));
    return time_cpu_ranks(self, &all, err);
}

seine_status seine_bench_classify(seine_bench *bench, seine_error *err) {
    const char *part = bench->only ? bench->only : "";
    seine_status (*time_part)(run *, seine_error *) = !strcmp(part, "classify") ? time_small_table
                                                      : !strcmp(part, "classify-large")
                                                          ? time_large_tables
                                                      : !strcmp(part, "classify-cpu") ? time_cpu
                                                                                      : NULL;
    if (!time_part) return SEINE_OK;
    run self = {
        .bench = bench,
        .database = {.bench = bench, .n_bases = seine_bench_scaled(bench, GENOME_BASES, 1000)},
        .n_pairs = seine_min(seine_bench_scaled(bench, 10 * DISTINCT_PAIRS, 2000), DISTINCT_PAIRS),
        .report = seine_bench_file(bench, "report.txt"),
        .lines = seine_bench_file(bench, "lines.txt")};
    seine_status status = seine_synthetic_database_open(&self.database, err);
    if (!status) status = time_part(&self, err);
    if (self.database.table_fd >= 0) close(self.database.table_fd);
    json_decref(self.timed.summary);
    return status;
}
