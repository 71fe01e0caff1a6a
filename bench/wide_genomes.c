/* The genomes of `bench wide`: a host with repeats, species of bacteria, and many phages. */
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bench/input_files.h"
#include "bench/synthetic.h"
#include "bench/synthetic_host.h"
#include "bench/wide.h"
#include "src/runtime/context.h"

enum { LINE = 80, PIECE_BASES = 50000 * LINE, CHROMOSOME_PIECES = 32, HEADER_BYTES = 8 };
enum { PHAGE_BASES = 40000, PHAGES_A_FILE = 50, FIRST_PHAGE = 1 << 20 };

seine_wide_sizes seine_wide_sizes_of(const seine_bench *bench) {
    double root = sqrt(bench->scale);
    return (seine_wide_sizes){.host_bases = seine_bench_scaled(bench, 3.1e9, 1 << 20),
                              .n_species = seine_max((uint64_t)(40 * root), 2),
                              .species_bases = seine_max((uint64_t)(4e6 * root), 50000)};
}

typedef struct {
    const seine_bench *bench;
    const char *name;
    uint64_t n_bases; /* of the host */
    bool lacks_repeats;
    int fd;
    uint64_t n_genomes, genomes_a_file; /* of a folder */
    bool are_phages;
} input;

/* All pieces but the last are equally long, so each thread knows where to write its own. */
static seine_status write_host_piece(const seine_iteration *at, seine_error *err) {
    const input *self = at->shared;
    uint64_t first = at->item * PIECE_BASES, count = seine_min(self->n_bases - first, PIECE_BASES);
    uint64_t n_headers = seine_div_up(at->item, CHROMOSOME_PIECES);
    seine_buffer text = {0};
    if (at->item % CHROMOSOME_PIECES == 0)
        seine_buffer_printf(&text, ">chr%03u\n", (unsigned)n_headers + 1);
    if (self->lacks_repeats)
        seine_synthetic_bases(SEINE_HOST_GENOME, first, count, at->local);
    else
        seine_synthetic_host(first, count, at->local);
    seine_synthetic_wrap(at->local, count, LINE, &text);
    seine_status status = seine_buffer_check(&text, err);
    if (!status)
        status = seine_write_at(self->fd, self->name, text.data, text.size,
                                first / LINE * (LINE + 1) + n_headers * HEADER_BYTES, err);
    seine_buffer_free(&text);
    return status;
}

static seine_status write_host(input self, seine_error *err) {
    seine_context *context = self.bench->context;
    seine_bench_path path = seine_bench_file(self.bench, "%s", self.name);
    self.fd = open(path.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (self.fd < 0) return seine_fail_errno(err, "%s", path.text);
    seine_loop loop = {.n_items = seine_div_up(self.n_bases, PIECE_BASES),
                       .n_threads = context->n_threads,
                       .body = write_host_piece,
                       .shared = &self,
                       .local_bytes = PIECE_BASES};
    seine_status status = seine_parallel_for(&context->threads, &loop, err);
    close(self.fd);
    return status;
}

static seine_status write_genome_file(const seine_iteration *at, seine_error *err) {
    const input *self = at->shared;
    uint64_t n_bases =
        self->are_phages ? PHAGE_BASES : seine_wide_sizes_of(self->bench).species_bases;
    seine_buffer text = {0};
    for (uint64_t i = 0; i < self->genomes_a_file; i++) {
        uint64_t genome = at->item * self->genomes_a_file + i;
        uint64_t species = genome % (self->n_genomes / SEINE_WIDE_STRAINS);
        seine_random random = seine_random_seed(genome);
        seine_synthetic_bases(species + (self->are_phages ? FIRST_PHAGE : 0), 0, n_bases,
                              at->local);
        seine_synthetic_mutate(&random, 0.01, n_bases, at->local);
        seine_buffer_printf(&text, ">g%llu\n", (unsigned long long)genome);
        seine_synthetic_wrap(at->local, n_bases, LINE, &text);
    }
    return seine_bench_write(
        seine_bench_file(self->bench, "%s/g%llu.fa", self->name, (unsigned long long)at->item).text,
        &text, 1, SEINE_AS_PLAIN, err);
}

static seine_status write_folder(input self, seine_error *err) {
    seine_context *context = self.bench->context;
    seine_bench_path folder = seine_bench_file(self.bench, "%s", self.name);
    if (mkdir(folder.text, 0777)) return seine_fail_errno(err, "%s", folder.text);
    seine_loop loop = {.n_items = self.n_genomes / self.genomes_a_file,
                       .n_threads = context->n_threads,
                       .body = write_genome_file,
                       .shared = &self,
                       .local_bytes = seine_wide_sizes_of(self.bench).species_bases};
    return seine_parallel_for(&context->threads, &loop, err);
}

/* Gives genome g0, g1 and so on a lineage, and also the hosts. */
static seine_status write_lineages(input self, seine_error *err) {
    seine_buffer text = {0};
    uint64_t n_species = self.n_genomes / SEINE_WIDE_STRAINS;
    for (unsigned long long genome = 0; genome < self.n_genomes; genome++)
        seine_buffer_printf(&text, "g%llu\td__Bacteria;g__Genus%llu;s__Genus%llu species%llu\n",
                            genome, genome % n_species / 4, genome % n_species / 4,
                            genome % n_species);
    seine_buffer_add_text(&text, "random\td__Eukaryota;g__Host;s__Host simplex\n");
    seine_buffer_add_text(&text, "part\td__Eukaryota;g__Host;s__Host exempli\n");
    return seine_bench_write(seine_bench_file(self.bench, "%s", self.name).text, &text, 1,
                             SEINE_AS_PLAIN, err);
}

seine_status seine_wide_write_genomes(const seine_bench *bench, const char *commands,
                                      seine_error *err) {
    seine_wide_sizes sizes = seine_wide_sizes_of(bench);
    uint64_t n_bacteria = sizes.n_species * SEINE_WIDE_STRAINS;
    uint64_t n_phages = seine_round_up(seine_bench_scaled(bench, 1e5, 1), PHAGES_A_FILE);
    const struct {
        seine_status (*write)(input, seine_error *);
        input input;
    } files[] = {
        {write_host, {bench, "host.fa", .n_bases = sizes.host_bases}},
        {write_host, {bench, "part.fa", .n_bases = sizes.host_bases * 10 / 31}},
        {write_host,
         {bench, "random.fa", .n_bases = sizes.host_bases * 10 / 31, .lacks_repeats = true}},
        {write_host, {bench, "piece.fa", .n_bases = sizes.host_bases * 2 / 31}},
        {write_folder, {bench, "bacteria", .n_genomes = n_bacteria, .genomes_a_file = 1}},
        {write_folder,
         {bench, "phages", .n_genomes = n_phages, .genomes_a_file = PHAGES_A_FILE,
          .are_phages = true}},
        {write_folder,
         {bench, "single_phages", .n_genomes = n_phages, .genomes_a_file = 1, .are_phages = true}},
        {write_lineages, {bench, "lineages.tsv", .n_genomes = n_bacteria}}};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        if (seine_wide_mentions(commands, files[i].input.name))
            SEINE_TRY(files[i].write(files[i].input, err));
    return SEINE_OK;
}
