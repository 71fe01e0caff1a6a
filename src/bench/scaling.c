/* Strong and weak scaling over the first 1, 2, 4, ... ranks of the job, with the same threads a
 * rank. Each run has a context of its own, so its statistics are its own. */
#include <math.h>
#include <stdlib.h>

#include "src/base/clock.h"
#include "src/bench/bench.h"
#include "src/bench/synthetic.h"

/* Files are copies of a few genomes, as in a real collection. */
enum { GENOME_BASES = 2000000, DISTINCT_GENOMES = 8, UNIT_READS = 20000 };

typedef enum { BUILD, QUERY, PAIRS } task;

typedef struct {
    seine_bench *bench;
    uint64_t n_genomes, n_read_units, n_sketches; /* on one rank */
    seine_bench_path genomes[DISTINCT_GENOMES], reads, index;
} sweep;

static seine_status write_inputs(sweep *self, seine_error *err) {
    seine_buffer text = {0}, packed = {0};
    seine_status status = SEINE_OK;
    for (unsigned i = 0; !status && i < DISTINCT_GENOMES; i++) {
        text.size = packed.size = 0;
        seine_synthetic_fasta(i, GENOME_BASES, &text);
        seine_gzip.encode(text.data, text.size, &packed);
        seine_gzip.encode(NULL, 0, &packed);
        status = seine_synthetic_write(self->genomes[i].text, &packed, 1, NULL, err);
    }
    text.size = 0;
    seine_synthetic_fastq(UNIT_READS, 0, GENOME_BASES, &text);
    if (!status)
        status = seine_synthetic_write(self->reads.text, &text, self->n_read_units, NULL, err);
    seine_buffer_free(&text);
    seine_buffer_free(&packed);
    return status;
}

static seine_status build(sweep *self, seine_context *context, uint64_t n_genomes, double *seconds,
                          seine_error *err) {
    const char **paths;
    SEINE_TRY(seine_all_alloc(&context->group, n_genomes, sizeof *paths, &paths, err));
    for (uint64_t i = 0; i < n_genomes; i++)
        paths[i] = self->genomes[i % DISTINCT_GENOMES].text;
    seine_build_options options = {.inputs.paths = {paths, n_genomes},
                                   .index_path = self->index.text};
    seine_index *index = NULL;
    double began = seine_seconds();
    seine_status status = seine_index_build(context, &self->bench->params, &options, &index, err);
    *seconds = seine_seconds() - began;
    if (!status && seine_n_genomes(index) != n_genomes)
        status = seine_bench_wrong(err, "a genome is missing");
    seine_index_close(index);
    free(paths);
    return status;
}

static seine_status query(sweep *self, seine_context *context, uint64_t n_files, double *seconds,
                          seine_error *err) {
    const char **paths;
    SEINE_TRY(seine_all_alloc(&context->group, n_files, sizeof *paths, &paths, err));
    for (uint64_t i = 0; i < n_files; i++)
        paths[i] = self->reads.text;
    seine_index *index = NULL;
    double began = seine_seconds();
    seine_status status = seine_index_open(context, self->index.text, &index, err);
    if (!status)
        status = seine_query(
            index,
            &(seine_query_options){.inputs.paths = {paths, n_files}, .table_path = "/dev/null"},
            err);
    *seconds = seine_seconds() - began;
    seine_index_close(index);
    free(paths);
    return status;
}

static seine_status pairs(seine_context *context, uint64_t n_rows, double *seconds,
                          seine_error *err) {
    seine_index *index = NULL;
    seine_related_pairs related;
    seine_status status =
        seine_index_create(context, &(seine_params){.no_filter = true}, &index, err);
    if (!status) status = seine_synthetic_sketches(index, n_rows, SEINE_CLUSTERED, &related, err);
    status = seine_all_agree(&context->group, status, err);
    double began = seine_seconds();
    if (!status)
        status =
            seine_pairs(index, &(seine_compare_options){.top = 5, .output_path = "/dev/null"}, err);
    *seconds = seine_seconds() - began;
    seine_index_close(index);
    return status;
}

/* The busiest rank's work over the mean. */
static double imbalance(const json_t *ranks, const char *counter) {
    const json_t *rank;
    size_t number;
    double most = 0, total = 0;
    json_array_foreach(ranks, number, rank) {
        double work = json_number_value(json_object_get(rank, counter));
        most = fmax(most, work);
        total += work;
    }
    return total > 0 ? most * (double)json_array_size(ranks) / total : 1;
}

static seine_status add_run(sweep *self, seine_context *context, task which, bool weak,
                            double seconds, seine_error *err) {
    static const char *const names[] = {"build", "query", "pairs"}, *const loads[] = {
                                                                        "inserted_symbols",
                                                                        "symbols",
                                                                        "pairs_compared"};
    char *text;
    SEINE_TRY(seine_context_statistics(context, &text, err));
    json_t *statistics = json_loads(text, 0, NULL), *total = json_object_get(statistics, "total");
    seine_free(text);
    json_t *phases = json_object_get(total, "phase_seconds");
    json_object_del(phases, "start");
    /* Bus bandwidth as nccl-tests defines it: 2 (P - 1) / P of the bitset over the time. */
    double n_ranks = context->comm->size,
           reducing = json_number_value(json_object_get(phases, "reduce"));
    double bus_bytes = json_number_value(json_object_get(total, "reduced_bytes")) / n_ranks * 2 *
                       (n_ranks - 1) / n_ranks;
    json_array_append_new(
        json_object_get(self->bench->report, "runs"),
        json_pack("{s:s, s:s, s:i, s:f, s:O, s:f, s:O, s:o, s:O, s:O}", "task", names[which],
                  "scaling", weak ? "weak" : "strong", "ranks", context->comm->size, "seconds",
                  seconds, "phase_seconds", phases, "imbalance",
                  imbalance(json_object_get(statistics, "ranks"), loads[which]), "exchanged_bytes",
                  json_object_get(total, "exchanged_bytes"), "allreduce_bus_bytes_per_second",
                  reducing > 0 ? json_real(bus_bytes / reducing) : json_null(), "transport",
                  json_object_get(statistics, "transport"), "placement",
                  json_object_get(statistics, "placement")));
    json_decref(statistics);
    return SEINE_OK;
}

static seine_status run_task(sweep *self, int n_ranks, task which, bool weak, seine_error *err) {
    seine_context *world = self->bench->context, *context = NULL;
    seine_context_options options = world->options;
    options.backend = world->backend->uses_host_memory ? SEINE_BACKEND_CPU : SEINE_BACKEND_CUDA;
    options.threads = world->n_threads;
    options.bind_threads = false;
    options.on_message = NULL;
    options.on_progress = NULL;
    seine_status status =
        seine_launch_context(self->bench->launch, n_ranks, &options, &context, err);
    uint64_t factor = weak ? (uint64_t)n_ranks : 1;
    double seconds = 0;
    if (context) {
        status = which == BUILD ? build(self, context, self->n_genomes * factor, &seconds, err)
                 : which == QUERY
                     ? query(self, context, factor, &seconds, err)
                     : pairs(context, (uint64_t)((double)self->n_sketches * sqrt((double)factor)),
                             &seconds, err);
        if (!status) status = add_run(self, context, which, weak, seconds, err);
    }
    if (status != SEINE_RANKS_LOST) seine_context_destroy(context);
    return seine_all_agree(&world->group, status, err);
}

seine_status seine_bench_scaling(seine_bench *bench, seine_error *err) {
    seine_context *world = bench->context;
    SEINE_TRY(seine_bench_folder(bench, err));
    sweep self = {bench,
                  seine_bench_scaled(bench, 20000, DISTINCT_GENOMES),
                  seine_bench_scaled(bench, 1000, 1),
                  (uint64_t)fmax(200, 5e4 * sqrt(bench->scale)),
                  .reads = seine_bench_file(bench, "reads.fq"),
                  .index = seine_bench_file(bench, "genomes.seine")};
    for (unsigned i = 0; i < DISTINCT_GENOMES; i++)
        self.genomes[i] = seine_bench_file(bench, "%u.fa.gz", i);
    SEINE_TRY(seine_all_agree(&world->group,
                              seine_is_root(world) ? write_inputs(&self, err) : SEINE_OK, err));
    json_object_set_new(bench->report, "runs", json_array());
    for (int n_ranks = 1;;
         n_ranks = (int)seine_min(2 * (uint64_t)n_ranks, (uint64_t)world->comm->size)) {
        for (int which = BUILD; which <= PAIRS; which++)
            for (int weak = 0; weak < 2; weak++)
                SEINE_TRY(run_task(&self, n_ranks, (task)which, weak, err));
        if (n_ranks == world->comm->size) return SEINE_OK;
    }
}
