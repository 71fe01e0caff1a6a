/* The whole `profile` command, on a large index of which a few genomes are in the reads. */
#include <stdio.h>
#include <stdlib.h>

#include "bench/commands.h"
#include "bench/input_files.h"
#include "bench/synthetic.h"
#include "bench/synthetic_rows.h"

enum { GENOME_BASES = 4000000, MOST_PRESENT = 40, RELATIVES = 24, UNIT_PAIRS = 100000 };

typedef struct {
    seine_bench *bench;
    seine_index *index;
    uint64_t n_genomes, n_present, n_pairs, n_copies;
} run;

/* The genomes that are present are stretches of synthetic genome 0, which the reads come from. */
static seine_status add_present(run *self, seine_error *err) {
    char *bases = malloc(GENOME_BASES);
    seine_status status = bases ? SEINE_OK : seine_no_memory(err);
    for (uint64_t genome = 0; !status && genome < self->n_present; genome++) {
        seine_synthetic_bases(0, genome * GENOME_BASES, GENOME_BASES, bases);
        seine_sequence sequence = {.letters = bases, .length = GENOME_BASES};
        status = seine_index_add_genome(self->index, "present", &sequence, err);
    }
    free(bases);
    return status;
}

/* A relative keeps three quarters of a present genome's markers, and any other genome none. */
static seine_status add_absent(run *self, uint64_t genome, seine_marker *markers,
                               seine_error *err) {
    static const uint16_t sketch[4096];
    uint64_t model = genome % self->n_present,
             count = seine_genome_of(self->index, model)->n_markers;
    unsigned quarters_changed = genome < (RELATIVES + 1) * self->n_present ? 1 : 4;
    seine_random random = seine_random_seed(genome);
    SEINE_TRY(seine_index_read_markers(self->index, model, 1, markers, err));
    for (seine_marker *marker = markers; marker < markers + count; marker++) {
        uint64_t draw = seine_random_next(&random);
        if (draw >> 62 >= quarters_changed) continue;
        marker->low ^= (uint32_t)draw & 0xFFFFFF;
        marker->high ^= (uint32_t)(draw >> 24 & 0xFFFFFF) << 6;
    }
    return seine_index_add_marked_row(self->index, "absent", sketch, &(uint64_t){GENOME_BASES}, 1,
                                      markers, count, 0, err);
}

static seine_status write_index(run *self, seine_error *err) {
    seine_marker *markers = malloc(GENOME_BASES / 64 * sizeof *markers);
    if (!markers) return seine_no_memory(err);
    seine_status status = seine_index_create(self->bench->context,
                                             &(seine_params){.no_filter = true}, &self->index, err);
    if (!status) status = add_present(self, err);
    for (uint64_t genome = self->n_present; !status && genome < self->n_genomes; genome++)
        status = add_absent(self, genome, markers, err);
    if (!status)
        status =
            seine_index_save(self->index, seine_bench_file(self->bench, "many.seine").text, err);
    seine_index_close(self->index);
    free(markers);
    return status;
}

static seine_status write_input(const seine_iteration *at, seine_error *err) {
    run *self = at->shared;
    unsigned mate = (unsigned)at->item;
    if (!mate) return write_index(self, err);
    seine_buffer text = {0};
    seine_synthetic_fastq(self->n_pairs, mate - 1, self->n_present * GENOME_BASES, &text);
    return seine_bench_write(seine_bench_file(self->bench, "sample_R%u.fq.gz", mate).text, &text,
                             self->n_copies, SEINE_AS_GZIP, err);
}

static seine_status check_table(const run *self, const char *path, seine_error *err) {
    FILE *table = fopen(path, "re");
    if (!table) return seine_fail_errno(err, "%s", path);
    uint64_t n_rows = 0, n_right = 0;
    for (char line[sizeof(seine_bench_path) + 256]; fgets(line, sizeof line, table); n_rows++)
        n_right += strstr(line, "\tpresent\t") != NULL;
    (void)fclose(table);
    if (n_right == self->n_present && n_rows == n_right + 1) return SEINE_OK;
    return seine_bench_wrong(err, "the profile is not the genomes that are present");
}

seine_status seine_bench_profile(seine_bench *bench, seine_error *err) {
    run self = {.bench = bench, .n_genomes = seine_bench_scaled(bench, 20000, 2)};
    self.n_present = seine_min(self.n_genomes / 50 + 1, MOST_PRESENT);
    self.n_pairs = self.n_present * UNIT_PAIRS / MOST_PRESENT;
    self.n_copies = seine_div_up(seine_bench_scaled(bench, 2e7, 1), self.n_pairs);
    seine_loop inputs = {.n_items = 3, .n_threads = 3, .body = write_input, .shared = &self};
    SEINE_TRY(seine_parallel_for(&bench->context->threads, &inputs, err));
    seine_bench_path index = seine_bench_file(bench, "many.seine"),
                     table = seine_bench_file(bench, "profile.tsv"),
                     first = seine_bench_file(bench, "sample_R1.fq.gz"),
                     second = seine_bench_file(bench, "sample_R2.fq.gz");
    seine_timed_command timed = {0};
    const char *arguments[] = {"profile", index.text, first.text, second.text,
                               "-o",      table.text, NULL};
    seine_status status = seine_time_command(bench, arguments, 1, &timed, err);
    if (!status) status = check_table(&self, table.text, err);
    if (!status) {
        double n_bases = (double)seine_summary_count(&timed, "bp_in");
        seine_bench_row(bench, 1e-9 * n_bases / seine_phase_seconds(&timed, "profile"), "Gbases/s",
                        0, "profile, one gzip pair of %.3g Gbases", 1e-9 * n_bases);
    }
    json_decref(timed.summary);
    return status;
}
