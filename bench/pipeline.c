/* Whole commands on seeded files, each beside its ceiling. */
#include <sys/stat.h>
#include <unistd.h>

#include "bench/input_files.h"
#include "bench/screening.h"
#include "bench/synthetic.h"

enum { GENOME_BASES = 4000000, DISTINCT_GENOMES = 32, N_RUNS = 3 };

typedef struct {
    seine_bench *bench;
    seine_timed_command timed;
    uint64_t n_genomes, host_bases;
} run;

static seine_bench_path genome_path(const run *self, uint64_t genome) {
    return seine_bench_file(self->bench, "genomes/%llu.fa.gz", (unsigned long long)genome);
}

static seine_status write_genome(const seine_iteration *iteration, seine_error *err) {
    const run *self = iteration->shared;
    uint64_t genome = iteration->item;
    seine_buffer text = {0};
    seine_bench_path first = genome_path(self, genome);
    seine_synthetic_fasta(genome, GENOME_BASES, &text);
    SEINE_TRY(seine_bench_write(first.text, &text, 1, SEINE_AS_GZIP, err));
    for (uint64_t copy = genome + DISTINCT_GENOMES; copy < self->n_genomes;
         copy += DISTINCT_GENOMES)
        if (link(first.text, genome_path(self, copy).text))
            return seine_fail_errno(err, "%s: cannot link", first.text);
    return SEINE_OK;
}

static seine_status time_genomes(run *self, seine_error *err) {
    seine_bench *bench = self->bench;
    unsigned n_threads = bench->context->n_threads;
    seine_bench_path folder = seine_bench_file(bench, "genomes"),
                     index = seine_bench_file(bench, "genomes.seine");
    self->n_genomes = seine_bench_scaled(bench, 5000, 2);
    if (mkdir(folder.text, 0777)) return seine_fail_errno(err, "%s", folder.text);
    seine_loop writing = {.n_items = seine_min(self->n_genomes, DISTINCT_GENOMES),
                          .n_threads = n_threads,
                          .body = write_genome,
                          .shared = self};
    SEINE_TRY(seine_parallel_for(&bench->context->threads, &writing, err));
    double rate, giga = 1e-9 * GENOME_BASES * (double)self->n_genomes;
    SEINE_TRY(seine_time_decoding(bench, genome_path(self, 0).text,
                                  seine_min(self->n_genomes, 100ULL * n_threads), &rate, err));
    /* A line has 80 bases in 81 bytes. */
    double ceiling = 1e-9 * rate * 80 / 81;

    SEINE_TRY(seine_time_command(
        bench, (const char *[]){"build", "--no-filter", "-o", index.text, folder.text, NULL},
        N_RUNS, &self->timed, err));
    if (seine_summary_count(&self->timed, "genomes") != self->n_genomes)
        return seine_bench_wrong(err, "a genome is missing");
    seine_bench_row(bench, giga / self->timed.wall_seconds, "Gbases/s", ceiling,
                    "build --no-filter, gzip genomes: whole");
    seine_bench_row(bench, giga / seine_phase_seconds(&self->timed, "read"), "Gbases/s", ceiling,
                    "build --no-filter, gzip genomes: reading");
    SEINE_TRY(seine_time_command(bench,
                                 (const char *[]){"build", "-o", index.text, folder.text, NULL},
                                 N_RUNS, &self->timed, err));
    seine_bench_row(bench, giga / self->timed.wall_seconds, "Gbases/s", ceiling,
                    "build, gzip genomes: whole");
    seine_bench_row(bench, giga / seine_phase_seconds(&self->timed, "read"), "Gbases/s", ceiling,
                    "build, gzip genomes: reading");
    return SEINE_OK;
}

static seine_status build_host(run *self, uint64_t n_bases, unsigned n_runs, seine_error *err) {
    seine_bench_path fasta = seine_bench_file(self->bench, "host.fa"),
                     index = seine_bench_file(self->bench, "host.seine");
    seine_buffer text = {0};
    self->host_bases = n_bases;
    seine_synthetic_fasta(SEINE_HOST_GENOME, n_bases, &text);
    SEINE_TRY(seine_bench_write(fasta.text, &text, 1, SEINE_AS_PLAIN, err));
    return seine_time_command(self->bench,
                              (const char *[]){"build", "-o", index.text, fasta.text, NULL}, n_runs,
                              &self->timed, err);
}

static seine_status time_fasta(run *self, seine_error *err) {
    seine_bench *bench = self->bench;
    seine_bench_path index = seine_bench_file(bench, "host.seine");
    SEINE_TRY(build_host(self, seine_bench_scaled(bench, 3.1e9, 1 << 20), N_RUNS, err));
    double n_distinct =
        (double)seine_summary_count(&self->timed, "distinct_kmers") / (double)self->host_bases;
    if (n_distinct < 0.98 || n_distinct > 1.02)
        return seine_bench_wrong(err, "the count of distinct k-mers is off");
    seine_bench_row(bench, self->timed.wall_seconds, "s", 0,
                    "build, one plain FASTA of %.3g Gb: whole", 1e-9 * (double)self->host_bases);
    seine_bench_row(bench,
                    1e-9 * (double)self->host_bases / seine_phase_seconds(&self->timed, "read"),
                    "Gbases/s", 0, "  reading");
    for (int phase = 0; phase < SEINE_N_PHASES; phase++)
        if (seine_phase_seconds(&self->timed, seine_phase_names[phase]) > 0)
            seine_bench_row(bench, seine_phase_seconds(&self->timed, seine_phase_names[phase]), "s",
                            0, "  %s", seine_phase_names[phase]);

    double rate, n_bytes = (double)seine_summary_count(&self->timed, "filter_bytes");
    SEINE_TRY(seine_time_reading(bench, index.text, &rate, err));
    SEINE_TRY(seine_time_command(
        bench, (const char *[]){"query", index.text, "/dev/null", "-o", "/dev/null", NULL}, N_RUNS,
        &self->timed, err));
    seine_bench_row(bench, seine_phase_seconds(&self->timed, "load"), "s", n_bytes / rate,
                    "load and check its %.3g GiB index", n_bytes * 0x1p-30);
    return SEINE_OK;
}

/* A repeated text inflates and packs as any other, and makes the rest of the build short. */
static seine_status time_gzip_fasta(run *self, seine_error *err) {
    enum { UNIT_BASES = 16 << 20 };
    seine_bench_path fasta = seine_bench_file(self->bench, "copies.fa.gz"),
                     index = seine_bench_file(self->bench, "copies.seine");
    uint64_t n_bases = seine_bench_scaled(self->bench, 3.1e9, 1 << 20);
    uint64_t unit_bases = seine_min(n_bases, UNIT_BASES), n_copies = n_bases / unit_bases;
    seine_buffer text = {0};
    seine_synthetic_fasta(0, unit_bases, &text);
    SEINE_TRY(seine_bench_write(fasta.text, &text, n_copies, SEINE_AS_GZIP, err));
    SEINE_TRY(seine_time_command(self->bench,
                                 (const char *[]){"build", "-o", index.text, fasta.text, NULL},
                                 N_RUNS, &self->timed, err));
    seine_bench_row(
        self->bench,
        1e-9 * (double)(unit_bases * n_copies) / seine_phase_seconds(&self->timed, "read"),
        "Gbases/s", 0, "build, one gzip FASTA of %.3g Gb: reading", 1e-9 * (double)n_bases);
    return SEINE_OK;
}

static seine_status time_reads(run *self, seine_error *err) {
    SEINE_TRY(build_host(self, seine_bench_scaled(self->bench, 3.1e9, 1 << 20), 1, err));
    return seine_bench_screening(self->bench, self->host_bases, err);
}

seine_status seine_bench_pipeline(seine_bench *bench, seine_error *err) {
    run self = {.bench = bench};
    seine_status status = seine_bench_folder(bench, err);
    if (!status && (seine_bench_wants(bench, "reads") || seine_bench_wants(bench, "peers")))
        status = time_reads(&self, err);
    if (!status && seine_bench_wants(bench, "genomes")) status = time_genomes(&self, err);
    if (!status && seine_bench_wants(bench, "fasta")) status = time_fasta(&self, err);
    if (!status && seine_bench_wants(bench, "gzip-fasta")) status = time_gzip_fasta(&self, err);
    if (!status && seine_bench_wants(bench, "profile")) status = seine_bench_profile(bench, err);
    if (!status && seine_bench_wants(bench, "cluster")) status = seine_bench_cluster(bench, err);
    if (!status) status = seine_bench_classify(bench, err);
    if (!status && seine_bench_wants(bench, "collections"))
        status = seine_bench_collections(bench, err);
    json_decref(self.timed.summary);
    return status;
}
