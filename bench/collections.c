/* Whole runs of `cluster` and `pairs` on collections in which most pairs are unrelated, or in which
 * all are of one species. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench/commands.h"
#include "bench/input_files.h"
#include "bench/synthetic.h"
#include "src/runtime/context.h"

enum { PHAGE_BASES = 40000, STRAIN_BASES = 1000000, MOST_FILES = 64 };

/* Each genome differs from its species' ancestor at up to `divergence` of its bases. */
typedef struct {
    seine_bench *bench;
    uint64_t n_genomes, n_bases, species_size;
    double divergence;
    uint64_t n_files;
} collection;

static void add_genome(const collection *self, uint64_t genome, seine_buffer *out) {
    seine_buffer_printf(out, ">g%llu\n", (unsigned long long)genome);
    char *bases = seine_buffer_room(out, self->n_bases + 1);
    if (!bases) return;
    /* Members of a species lie far apart, as they do in a real collection. */
    uint64_t species = genome % seine_div_up(self->n_genomes, self->species_size);
    seine_random own = seine_random_seed(genome);
    double share = (1 + 7 * 0x1p-64 * (double)seine_random_next(&own)) / 8;
    seine_synthetic_bases(species, 0, self->n_bases, bases);
    seine_synthetic_mutate(&own, share * self->divergence, self->n_bases, bases);
    bases[self->n_bases] = '\n';
    out->size += self->n_bases + 1;
}

static seine_bench_path path_of(const collection *self, uint64_t file) {
    return seine_bench_file(self->bench, "collection_%02u.fa", (unsigned)file);
}

static seine_status write_file(const seine_iteration *at, seine_error *err) {
    const collection *self = at->shared;
    seine_buffer text = {0};
    for (uint64_t genome = at->item * self->n_genomes / self->n_files;
         genome < (at->item + 1) * self->n_genomes / self->n_files; genome++)
        add_genome(self, genome, &text);
    return seine_bench_write(path_of(self, at->item).text, &text, 1, SEINE_AS_PLAIN, err);
}

static seine_status build_index(collection *self, const char *index, seine_timed_command *timed,
                                seine_error *err) {
    seine_context *context = self->bench->context;
    self->n_files = seine_min(self->n_genomes, MOST_FILES);
    seine_loop loop = {.n_items = self->n_files,
                       .n_threads = context->n_threads,
                       .body = write_file,
                       .shared = self};
    SEINE_TRY(seine_parallel_for(&context->threads, &loop, err));
    seine_bench_path list = seine_bench_file(self->bench, "collection.txt");
    seine_buffer paths = {0};
    for (uint64_t file = 0; file < self->n_files; file++)
        seine_buffer_printf(&paths, "%s\n", path_of(self, file).text);
    seine_status status = seine_bench_write(list.text, &paths, 1, SEINE_AS_PLAIN, err);
    const char *words[] = {"build",   "--no-filter", "--per-record", "-l",
                           list.text, "-o",          index,          NULL};
    if (!status) status = seine_time_command(self->bench, words, 1, timed, err);
    (void)unlink(list.text);
    for (uint64_t file = 0; file < self->n_files; file++)
        (void)unlink(path_of(self, file).text);
    return status;
}

static seine_status time_species(collection self, seine_timed_command *timed, seine_error *err) {
    seine_bench_path index = seine_bench_file(self.bench, "collection.seine");
    SEINE_TRY(build_index(&self, index.text, timed, err));
    SEINE_TRY(seine_time_command(self.bench,
                                 (const char *[]){"cluster", index.text, "-o", "/dev/null", NULL},
                                 1, timed, err));
    if (seine_summary_count(timed, "clusters") != seine_div_up(self.n_genomes, self.species_size))
        return seine_bench_wrong(err, "clusters are not species");
    seine_bench_row(self.bench, timed->wall_seconds, "s", 0,
                    "cluster: %llu phages in species of %llu", (unsigned long long)self.n_genomes,
                    (unsigned long long)self.species_size);
    return SEINE_OK;
}

static seine_status time_strains(collection self, seine_timed_command *timed, seine_error *err) {
    static const char *const runs[][3] = {
        {"cluster", "--min-ani", "99"}, {"pairs", "--min-ani", "99"}, {"pairs", "--top", "5"}};
    seine_bench_path index = seine_bench_file(self.bench, "collection.seine");
    SEINE_TRY(build_index(&self, index.text, timed, err));
    for (size_t i = 0; i < sizeof runs / sizeof *runs; i++) {
        const char *words[] = {runs[i][0], index.text,  runs[i][1], runs[i][2],
                               "-o",       "/dev/null", NULL};
        SEINE_TRY(seine_time_command(self.bench, words, 1, timed, err));
        seine_bench_row(self.bench, timed->wall_seconds, "s", 0, "%s %s %s: %llu strains of 1 Mb",
                        runs[i][0], runs[i][1], runs[i][2], (unsigned long long)self.n_genomes);
    }
    return SEINE_OK;
}

seine_status seine_bench_collections(seine_bench *bench, seine_error *err) {
    seine_timed_command timed = {0};
    uint64_t n_phages = seine_bench_scaled(bench, 1e5, 20);
    /* The strains' pairs grow with the scale. */
    uint64_t n_strains = seine_max((uint64_t)(2000 * sqrt(bench->scale)), 2);
    const collection phages[] = {{bench, n_phages, PHAGE_BASES, 10, 0.02},
                                 {bench, n_phages / 10, PHAGE_BASES, 1, 0.02},
                                 {bench, n_phages, PHAGE_BASES, 1, 0.02}};
    seine_status status = SEINE_OK;
    for (size_t i = 0; !status && i < sizeof phages / sizeof *phages; i++)
        status = time_species(phages[i], &timed, err);
    if (!status)
        status = time_strains((collection){bench, n_strains, STRAIN_BASES, n_strains, 0.015},
                              &timed, err);
    json_decref(timed.summary);
    return status;
}
