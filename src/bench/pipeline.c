/* Whole commands on seeded files, each beside its ceiling. To keep the set-up short, large inputs
 * repeat a smaller one; that changes no cost of reading, inflating or parsing. */
#include <sys/stat.h>
#include <unistd.h>

#include "src/bench/commands.h"
#include "src/bench/synthetic.h"

enum { GENOME_BASES = 4000000, DISTINCT_GENOMES = 32, N_SAMPLES = 8, N_RUNS = 3 };

typedef struct {
    seine_bench *bench;
    seine_timed_command timed;
    uint64_t n_genomes, host_bases, unit_pairs, n_copies;
    size_t unit_bytes;
    _Atomic uint64_t n_taken;
} run;

static seine_status write_genome(const run *self, uint64_t genome, seine_error *err) {
    seine_buffer text = {0}, packed = {0};
    seine_bench_path first =
        seine_bench_file(self->bench, "genomes/%llu.fa.gz", (unsigned long long)genome);
    seine_synthetic_fasta(genome, GENOME_BASES, &text);
    seine_synthetic_gzip(&text, &packed);
    seine_status status = seine_synthetic_write(first.text, &packed, 1, NULL, err);
    for (uint64_t copy = genome + DISTINCT_GENOMES; !status && copy < self->n_genomes;
         copy += DISTINCT_GENOMES)
        if (link(
                first.text,
                seine_bench_file(self->bench, "genomes/%llu.fa.gz", (unsigned long long)copy).text))
            status = seine_fail_errno(err, "%s: cannot link", first.text);
    seine_buffer_free(&text);
    seine_buffer_free(&packed);
    return status;
}

static seine_status write_genomes(void *shared, unsigned member, seine_error *err) {
    (void)member;
    run *self = shared;
    for (uint64_t genome;
         (genome = self->n_taken++) < seine_min(self->n_genomes, DISTINCT_GENOMES);)
        SEINE_TRY(write_genome(self, genome, err));
    return SEINE_OK;
}

static seine_status time_genomes(run *self, seine_error *err) {
    seine_bench *bench = self->bench;
    unsigned n_threads = bench->context->n_threads;
    seine_bench_path folder = seine_bench_file(bench, "genomes"),
                     index = seine_bench_file(bench, "genomes.seine");
    seine_bench_path first = seine_bench_file(bench, "genomes/0.fa.gz");
    self->n_genomes = seine_bench_scaled(bench, 5000, 2);
    if (mkdir(folder.text, 0777)) return seine_fail_errno(err, "%s", folder.text);
    SEINE_TRY(seine_team_run(n_threads, write_genomes, self, err));
    double rate, giga = 1e-9 * GENOME_BASES * (double)self->n_genomes;
    SEINE_TRY(seine_time_decoding((const char *[]){first.text}, 1, n_threads, self->n_genomes,
                                  &rate, err));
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
    seine_bench_row(bench, giga / seine_phase_seconds(&self->timed, "read"), "Gbases/s", ceiling,
                    "build, gzip genomes: reading");
    return SEINE_OK;
}

static seine_status build_host(run *self, uint64_t n_bases, unsigned n_runs, seine_error *err) {
    seine_bench_path fasta = seine_bench_file(self->bench, "host.fa"),
                     index = seine_bench_file(self->bench, "host.seine");
    seine_buffer text = {0};
    self->host_bases = n_bases;
    seine_synthetic_fasta(0, n_bases, &text);
    seine_status status = seine_synthetic_write(fasta.text, &text, 1, NULL, err);
    seine_buffer_free(&text);
    SEINE_TRY(status);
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
    for (int phase = 0; phase < SEINE_N_PHASES; phase++)
        if (seine_phase_seconds(&self->timed, seine_phase_names[phase]) > 0)
            seine_bench_row(bench, seine_phase_seconds(&self->timed, seine_phase_names[phase]), "s",
                            0, "  %s", seine_phase_names[phase]);

    double rate, n_bytes = (double)seine_summary_count(&self->timed, "filter_bytes");
    SEINE_TRY(seine_time_reading(index.text, bench->context->n_threads, &rate, err));
    SEINE_TRY(seine_time_command(
        bench, (const char *[]){"query", index.text, "/dev/null", "-o", "/dev/null", NULL}, N_RUNS,
        &self->timed, err));
    seine_bench_row(bench, seine_phase_seconds(&self->timed, "load"), "s", n_bytes / rate,
                    "load and check its %.3g GiB index", n_bytes * 0x1p-30);
    return SEINE_OK;
}

/* Members 0 and 1 write a mate each as gzip; 2 and 3 as BGZF and plain. */
static seine_status write_reads(void *shared, unsigned member, seine_error *err) {
    run *self = shared;
    unsigned mate = member % 2;
    seine_buffer text = {0}, packed = {0}, ending = {0};
    seine_synthetic_fastq(self->unit_pairs, mate, self->host_bases, &text);
    if (member < 2) {
        seine_synthetic_gzip(&text, &packed);
    } else {
        seine_synthetic_bgzf(&text, &packed);
        seine_gzip.encode(NULL, 0, &ending);
    }
    seine_status status = seine_synthetic_write(
        seine_bench_file(self->bench, "R%u.%s", mate + 1, member < 2 ? "gz" : "bgz").text, &packed,
        self->n_copies * (member < 2 ? 1 : 4), &ending, err);
    if (!status && member == 2)
        status = seine_synthetic_write(seine_bench_file(self->bench, "unit.bgz").text, &packed, 1,
                                       &ending, err);
    if (!status && member == 2) {
        self->unit_bytes = text.size;
        status = seine_synthetic_write(seine_bench_file(self->bench, "R1.fq").text, &text,
                                       self->n_copies * 8, NULL, err);
    }
    seine_buffer_free(&text);
    seine_buffer_free(&packed);
    seine_buffer_free(&ending);
    return status;
}

/* The rate is of the screening phase, which leaves out start-up and loading the index. */
static seine_status time_filter(run *self, const char *first, const char *second,
                                const char *output, double text_rate, const char *label,
                                seine_error *err) {
    seine_bench_path index = seine_bench_file(self->bench, "host.seine"),
                     out = seine_bench_file(self->bench, "%s", output);
    SEINE_TRY(seine_time_command(
        self->bench,
        (const char *[]){"filter", "-d", index.text, "-o", out.text, first, second, NULL}, N_RUNS,
        &self->timed, err));
    double kept = (double)seine_summary_count(&self->timed, "seqs_out") /
                  (double)seine_summary_count(&self->timed, "seqs_in");
    if (kept < 0.0099 || kept > 0.0105)
        return seine_bench_wrong(err, "not 99% of the reads were depleted");
    double bases_per_byte = SEINE_READ_LENGTH * (double)self->unit_pairs / (double)self->unit_bytes;
    seine_bench_row(self->bench,
                    1e-9 * (double)seine_summary_count(&self->timed, "bp_in") /
                        seine_phase_seconds(&self->timed, "screen"),
                    "Gbases/s", 1e-9 * text_rate * bases_per_byte, "filter, %s", label);
    return SEINE_OK;
}

static seine_status time_reads(run *self, seine_error *err) {
    seine_bench *bench = self->bench;
    unsigned n_threads = bench->context->n_threads;
    if (!self->host_bases)
        SEINE_TRY(build_host(self, seine_bench_scaled(bench, 1e8, 1 << 20), 1, err));
    uint64_t n_pairs = seine_round_up(seine_bench_scaled(bench, 4e6, 1000), 100);
    self->unit_pairs = seine_min(n_pairs, 100000);
    self->n_copies = n_pairs / self->unit_pairs;
    SEINE_TRY(seine_team_run(4, write_reads, self, err));
    seine_bench_path plain = seine_bench_file(bench, "R1.fq"),
                     sheet = seine_bench_file(bench, "sheet.csv");
    seine_bench_path unit = seine_bench_file(bench, "unit.bgz");
    seine_bench_path gzip[] = {seine_bench_file(bench, "R1.gz"), seine_bench_file(bench, "R2.gz")};
    seine_bench_path bgzf[] = {seine_bench_file(bench, "R1.bgz"),
                               seine_bench_file(bench, "R2.bgz")};
    seine_buffer rows = {0};
    seine_buffer_add_text(&rows, "sample,fastq_1,fastq_2\n");
    for (unsigned i = 0; i < N_SAMPLES; i++)
        seine_buffer_printf(&rows, "sample%u,R1.gz,R2.gz\n", i);
    seine_status status = seine_synthetic_write(sheet.text, &rows, 1, NULL, err);
    seine_buffer_free(&rows);
    SEINE_TRY(status);

    double rate;
    const char *gzip_pair[] = {gzip[0].text, gzip[1].text};
    SEINE_TRY(seine_time_reading(plain.text, n_threads, &rate, err));
    SEINE_TRY(time_filter(self, plain.text, NULL, "kept.fq", rate, "plain FASTQ", err));
    SEINE_TRY(seine_time_decoding((const char *[]){unit.text}, 1, n_threads, self->n_copies * 8,
                                  &rate, err));
    SEINE_TRY(time_filter(self, bgzf[0].text, bgzf[1].text, "kept.fq", rate, "one BGZF pair", err));
    SEINE_TRY(seine_time_decoding(gzip_pair, 2, n_threads, n_threads, &rate, err));
    SEINE_TRY(
        time_filter(self, "--samples", sheet.text, "kept", rate, "a sheet of 8 gzip pairs", err));
    SEINE_TRY(seine_time_decoding(gzip_pair, 2, 2, 2, &rate, err));
    return time_filter(self, gzip[0].text, gzip[1].text, "kept.fq", rate, "one gzip pair", err);
}

seine_status seine_bench_pipeline(seine_bench *bench, seine_error *err) {
    run self = {.bench = bench};
    seine_status status = seine_bench_folder(bench, err);
    if (!status && seine_bench_wants(bench, "genomes")) status = time_genomes(&self, err);
    if (!status && seine_bench_wants(bench, "fasta")) status = time_fasta(&self, err);
    if (!status && seine_bench_wants(bench, "reads")) status = time_reads(&self, err);
    if (!status && seine_bench_wants(bench, "cluster")) status = seine_bench_cluster(bench, err);
    json_decref(self.timed.summary);
    return status;
}
