/* `filter` as users run it: whole processes on gzip pairs, beside the CPU backend, Deacon if it is
 * installed, and the speed of writing the output. */
#include "bench/screening.h"

#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "bench/input_files.h"
#include "bench/synthetic.h"

enum { UNIT_PAIRS = 100000, N_SAMPLES = 8, N_RUNS = 3 };

typedef struct {
    seine_bench *bench;
    seine_timed_command timed;
    uint64_t host_bases, unit_pairs, n_copies;
    seine_bench_path index, outputs[2];
} run;

/* A sheet's samples, and the pairs that are not ordinary gzip, are smaller. */
static const struct {
    const char *suffix;
    seine_bench_packing packing;
    unsigned divisor;
} kinds[] = {{"gz", SEINE_AS_GZIP, 1},
             {"sample.gz", SEINE_AS_GZIP, 4},
             {"bgz", SEINE_AS_BGZF, 4},
             {"fq", SEINE_AS_PLAIN, 4}};

static seine_status write_reads(const seine_iteration *file, seine_error *err) {
    const run *self = file->shared;
    unsigned mate = file->item % 2, kind = (unsigned)file->item / 2;
    seine_buffer text = {0};
    seine_synthetic_fastq(self->unit_pairs, mate, self->host_bases, &text);
    return seine_bench_write(
        seine_bench_file(self->bench, "R%u.%s", mate + 1, kinds[kind].suffix).text, &text,
        seine_div_up(self->n_copies, kinds[kind].divisor), kinds[kind].packing, err);
}

static seine_status write_sheet(const run *self, seine_error *err) {
    seine_buffer rows = {0};
    seine_buffer_add_text(&rows, "sample,fastq_1,fastq_2\n");
    for (unsigned i = 0; i < N_SAMPLES; i++)
        seine_buffer_printf(&rows, "sample%u,R1.sample.gz,R2.sample.gz\n", i);
    return seine_bench_write(seine_bench_file(self->bench, "sheet.csv").text, &rows, 1,
                             SEINE_AS_PLAIN, err);
}

static double gigabases(const run *self) {
    return 1e-9 * (double)seine_summary_count(&self->timed, "bp_in");
}

static double screen_rate(const run *self) {
    return gigabases(self) / seine_phase_seconds(&self->timed, "screen");
}

static seine_status time_filter(run *self, const char *const *arguments, unsigned n_runs,
                                double kept_share, seine_error *err) {
    SEINE_TRY(seine_time_command(self->bench, arguments, n_runs, &self->timed, err));
    double kept = (double)seine_summary_count(&self->timed, "seqs_out") /
                  (double)seine_summary_count(&self->timed, "seqs_in");
    return kept > kept_share - 5e-4 && kept < kept_share + 5e-4
               ? SEINE_OK
               : seine_bench_wrong(err, "not 1% of the reads matched");
}

/* `more` is up to MOST_OPTIONS options, and then null. */
static seine_status time_pair_with(run *self, const char *kind, const char *const *more,
                                   unsigned n_runs, double kept_share, seine_error *err) {
    enum { N_FIXED = 8, MOST_OPTIONS = 7 };
    seine_bench_path first = seine_bench_file(self->bench, "R1.%s", kind),
                     second = seine_bench_file(self->bench, "R2.%s", kind);
    const char *arguments[N_FIXED + MOST_OPTIONS + 1] = {
        "filter", self->index.text,      first.text, second.text,
        "-o",     self->outputs[0].text, "-O",       self->outputs[1].text};
    for (unsigned i = 0; more[i]; i++)
        arguments[N_FIXED + i] = more[i];
    return time_filter(self, arguments, n_runs, kept_share, err);
}

static seine_status time_pair(run *self, const char *kind, bool deplete, unsigned n_runs,
                              seine_error *err) {
    return time_pair_with(self, kind, (const char *[]){deplete ? "-d" : NULL, NULL}, n_runs,
                          deplete ? 0.99 : 0.01, err);
}

static seine_status time_deacon(const run *self, const char *threads, seine_error *err) {
    seine_bench *bench = self->bench;
    seine_bench_path fasta = seine_bench_file(bench, "host.fa"),
                     index = seine_bench_file(bench, "host.idx"),
                     first = seine_bench_file(bench, "R1.gz"),
                     second = seine_bench_file(bench, "R2.gz");
    double seconds;
    seine_status status = seine_time_program(
        (const char *[]){"deacon", "index", "build", "-q", "-o", index.text, fasta.text, NULL},
        &seconds, err);
    if (status) return status == SEINE_NOT_FOUND ? SEINE_OK : status;
    for (unsigned mate = 0; mate < 2; mate++)
        (void)unlink(self->outputs[mate].text);
    SEINE_TRY(seine_time_program((const char *[]){"deacon", "filter", "-q", "-d", "-t", threads,
                                                  index.text, first.text, second.text, "-o",
                                                  self->outputs[0].text, "-O",
                                                  self->outputs[1].text, NULL},
                                 &seconds, err));
    seine_bench_row(bench, seconds, "s", 0, "  Deacon, %s threads: whole", threads);
    return SEINE_OK;
}

/* The peers get every CPU near the GPU, however few threads the benchmark has. */
static seine_status time_peers(run *self, seine_error *err) {
    cpu_set_t cpus;
    char threads[16];
    if (sched_getaffinity(0, sizeof cpus, &cpus)) return seine_fail_errno(err, "cannot count CPUs");
    (void)snprintf(threads, sizeof threads, "%d", CPU_COUNT(&cpus));
    if (seine_has_device_memory(self->bench->context)) {
        self->timed.backend = "cpu";
        self->timed.n_threads = (unsigned)CPU_COUNT(&cpus);
        SEINE_TRY(time_pair(self, "gz", true, 1, err));
        seine_bench_row(self->bench, self->timed.wall_seconds, "s", 0,
                        "  the CPU backend, %s threads: whole", threads);
        seine_bench_row(self->bench, screen_rate(self), "Gbases/s", 0,
                        "  the CPU backend, %s threads: screening", threads);
        self->timed.backend = NULL;
        self->timed.n_threads = 0;
    }
    return time_deacon(self, threads, err);
}

static seine_status time_sheet(run *self, seine_error *err) {
    seine_bench_path sheet = seine_bench_file(self->bench, "sheet.csv"),
                     folder = seine_bench_file(self->bench, "clean");
    const char *arguments[] = {"filter",   "-d", self->index.text, "--samples",
                               sheet.text, "-o", folder.text,      NULL};
    SEINE_TRY(time_filter(self, arguments, 1, 0.99, err));
    seine_bench_row(self->bench, screen_rate(self), "Gbases/s", 0,
                    "deplete a sheet of 8 gzip pairs: screening");
    return SEINE_OK;
}

/* The further indexes are of bacteria's size, and each has another k. */
static seine_status time_four_indexes(run *self, seine_error *err) {
    static const char *const lengths[] = {"21", "25", "27"};
    seine_bench *bench = self->bench;
    seine_bench_path fasta = seine_bench_file(bench, "other.fa"), others[3];
    for (unsigned i = 0; i < 3; i++) {
        seine_buffer text = {0};
        others[i] = seine_bench_file(bench, "other%u.seine", i);
        seine_synthetic_fasta(i + 1, seine_min(self->host_bases, 4000000), &text);
        SEINE_TRY(seine_bench_write(fasta.text, &text, 1, SEINE_AS_PLAIN, err));
        SEINE_TRY(seine_time_command(
            bench,
            (const char *[]){"build", "-k", lengths[i], "-o", others[i].text, fasta.text, NULL}, 1,
            &self->timed, err));
    }
    const char *more[] = {"-d",           "--also", others[0].text, "--also",
                          others[1].text, "--also", others[2].text, NULL};
    SEINE_TRY(time_pair_with(self, "gz", more, 1, 0.99, err));
    seine_bench_row(bench, self->timed.wall_seconds, "s", 0, "  against four indexes: whole");
    return SEINE_OK;
}

static seine_status time_all(run *self, seine_error *err) {
    seine_bench *bench = self->bench;
    double writing_seconds;
    SEINE_TRY(time_pair(self, "gz", true, N_RUNS, err));
    SEINE_TRY(seine_time_writing(bench, self->outputs, 2, &writing_seconds, err));
    seine_bench_row(bench, self->timed.wall_seconds, "s", 0,
                    "deplete a gzip pair of %.3g Gbases: whole", gigabases(self));
    seine_bench_row(bench, screen_rate(self), "Gbases/s", gigabases(self) / writing_seconds,
                    "  screening, beside only writing the output");
    SEINE_TRY(time_four_indexes(self, err));
    if (!bench->only || strcmp(bench->only, "reads") != 0) SEINE_TRY(time_peers(self, err));
    SEINE_TRY(time_pair(self, "gz", false, N_RUNS, err));
    seine_bench_row(bench, screen_rate(self), "Gbases/s", 0, "keep 1%% of that pair: screening");
    SEINE_TRY(time_pair(self, "bgz", true, N_RUNS, err));
    seine_bench_row(bench, screen_rate(self), "Gbases/s", 0, "deplete a BGZF pair: screening");
    SEINE_TRY(time_pair(self, "fq", true, N_RUNS, err));
    seine_bench_row(bench, screen_rate(self), "Gbases/s", 0, "deplete a plain pair: screening");
    return time_sheet(self, err);
}

seine_status seine_bench_screening(seine_bench *bench, uint64_t host_bases, seine_error *err) {
    uint64_t n_pairs = seine_round_up(seine_bench_scaled(bench, 4e7, 1000), 100);
    run self = {
        .bench = bench,
        .host_bases = host_bases,
        .unit_pairs = seine_min(n_pairs, UNIT_PAIRS),
        .n_copies = seine_div_up(n_pairs, UNIT_PAIRS),
        .index = seine_bench_file(bench, "host.seine"),
        .outputs = {seine_bench_file(bench, "out1.fq.gz"), seine_bench_file(bench, "out2.fq.gz")}};
    enum { N_FILES = 2 * sizeof kinds / sizeof *kinds };
    seine_loop writing = {
        .n_items = N_FILES, .n_threads = N_FILES, .body = write_reads, .shared = &self};
    SEINE_TRY(seine_parallel_for(&bench->context->threads, &writing, err));
    SEINE_TRY(write_sheet(&self, err));
    seine_status status = time_all(&self, err);
    json_decref(self.timed.summary);
    return status;
}
