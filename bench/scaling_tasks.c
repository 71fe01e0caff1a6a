#include "bench/scaling_tasks.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "bench/input_files.h"
#include "bench/synthetic.h"

/* Past this many, files are copies of the same genomes, as in a real collection. */
enum { GENOME_BASES = 4000000, MOST_DISTINCT_GENOMES = 256, UNIT_READS = 20000 };

static seine_status write_own_inputs(const seine_scaling_inputs *self, seine_error *err) {
    const seine_comm *comm = self->bench->context->comm;
    seine_buffer text = {0}, packed = {0};
    for (uint64_t i = (uint64_t)comm->rank; i < self->n_distinct_genomes;
         i += (uint64_t)comm->size) {
        seine_synthetic_fasta(i, GENOME_BASES, &text);
        /* seine's own encoder is much quicker than zlib. */
        seine_gzip.encode(text.data, text.size, &packed);
        seine_gzip.encode(NULL, 0, &packed);
        packed.failed |= text.failed;
        seine_buffer_free(&text);
        SEINE_TRY(seine_bench_write(self->genomes[i].text, &packed, 1, SEINE_AS_PLAIN, err));
    }
    if (comm->rank) return SEINE_OK;
    seine_synthetic_fastq(UNIT_READS, 0, GENOME_BASES, &text);
    return seine_bench_write(self->reads.text, &text, self->n_read_units, SEINE_AS_PLAIN, err);
}

seine_status seine_all_write_scaling_inputs(seine_scaling_inputs *self, seine_bench *bench,
                                            seine_error *err) {
    seine_group *group = &bench->context->group;
    *self = (seine_scaling_inputs){.bench = bench,
                                   .n_genomes = seine_bench_scaled(bench, 2000, 2),
                                   .n_read_units = seine_bench_scaled(bench, 5000, 1),
                                   .n_sketches = (uint64_t)fmax(200, 5e4 * sqrt(bench->scale)),
                                   .reads = seine_bench_file(bench, "reads.fq"),
                                   .index = seine_bench_file(bench, "genomes.seine"),
                                   .table = seine_bench_file(bench, "table.tsv"),
                                   .kept = seine_bench_file(bench, "kept.fq")};
    self->n_distinct_genomes = seine_min(self->n_genomes, MOST_DISTINCT_GENOMES);
    SEINE_TRY(seine_all_alloc(group, self->n_distinct_genomes, sizeof *self->genomes,
                              (void *)&self->genomes, err));
    for (unsigned i = 0; i < self->n_distinct_genomes; i++)
        self->genomes[i] = seine_bench_file(bench, "%u.fa.gz", i);
    return seine_all_agree(group, write_own_inputs(self, err), err);
}

static seine_status build(const seine_scaling_inputs *self, seine_context *context, uint64_t factor,
                          seine_error *err) {
    uint64_t n_genomes = self->n_genomes * factor;
    const char **paths;
    SEINE_TRY(seine_all_alloc(&context->group, n_genomes, sizeof *paths, (void *)&paths, err));
    for (uint64_t i = 0; i < n_genomes; i++)
        paths[i] = self->genomes[i % self->n_distinct_genomes].text;
    seine_build_options options = {.inputs.paths = {paths, n_genomes},
                                   .index_path = self->index.text};
    seine_index *index = NULL;
    seine_status status = seine_index_build(context, &self->bench->params, &options, &index, err);
    if (!status && seine_n_genomes(index) != n_genomes)
        status = seine_bench_wrong(err, "a genome is missing");
    seine_index_close(index);
    free((void *)paths);
    return status;
}

static seine_status query(const seine_scaling_inputs *self, seine_context *context, uint64_t factor,
                          seine_error *err) {
    const char **paths;
    SEINE_TRY(seine_all_alloc(&context->group, factor, sizeof *paths, (void *)&paths, err));
    for (uint64_t i = 0; i < factor; i++)
        paths[i] = self->reads.text;
    seine_query_options options = {.inputs.paths = {paths, factor}, .table_path = self->table.text};
    seine_index *index = NULL;
    seine_status status = seine_index_open(context, self->index.text, &index, err);
    if (!status) status = seine_query(index, &options, err);
    seine_index_close(index);
    free((void *)paths);
    return status;
}

/* One read in a hundred is foreign. */
static seine_status check_kept(const seine_scaling_inputs *self, seine_error *err) {
    struct stat all, kept;
    if (stat(self->reads.text, &all) || stat(self->kept.text, &kept))
        return seine_fail_errno(err, "%s", self->bench->folder);
    if (self->bench->own_params || fabs((double)kept.st_size / (double)all.st_size - 0.01) < 0.002)
        return SEINE_OK;
    return seine_bench_wrong(err, "the wrong number of reads was kept");
}

static seine_status filter(const seine_scaling_inputs *self, seine_context *context,
                           uint64_t factor, seine_error *err) {
    (void)factor;
    seine_screen_options options = {
        .reads = {self->reads.text}, .out = {self->kept.text}, .deplete = true};
    seine_index *index = NULL;
    seine_status status = seine_index_open(context, self->index.text, &index, err);
    if (!status) status = seine_screen(index, &options, err);
    seine_index_close(index);
    SEINE_TRY(status);
    return seine_all_agree(&context->group,
                           seine_is_root(context) ? check_kept(self, err) : SEINE_OK, err);
}

static seine_status pairs(const seine_scaling_inputs *self, seine_context *context, uint64_t factor,
                          seine_error *err) {
    uint64_t n_rows = (uint64_t)((double)self->n_sketches * sqrt((double)factor));
    seine_index *index = NULL;
    seine_related_pairs related;
    seine_status status =
        seine_index_create(context, &(seine_params){.no_filter = true}, &index, err);
    if (!status) status = seine_synthetic_sketches(index, n_rows, SEINE_CLUSTERED, &related, err);
    status = seine_all_agree(&context->group, status, err);
    if (!status)
        status = seine_pairs(
            index, &(seine_compare_options){.top = 5, .output_path = self->table.text}, err);
    seine_index_close(index);
    return status;
}

const seine_scaling_task seine_scaling_tasks[SEINE_N_SCALING_TASKS] = {
    {.name = "build",
     .load = "inserted_symbols",
     .has_filter = true,
     .can_grow = true,
     .run = build},
    {.name = "query", .load = "hashed_kmers", .has_filter = true, .can_grow = true, .run = query},
    {.name = "filter", .load = "hashed_kmers", .has_filter = true, .run = filter},
    {.name = "pairs", .load = "pairs_compared", .can_grow = true, .run = pairs}};
