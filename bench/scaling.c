/* Strong and weak scaling over the first 1, 2, 4, ... ranks of the job, with the same threads a
 * rank. Each run has a context of its own, so its statistics are its own. */
#include <math.h>
#include <stdlib.h>

#include "bench/scaling_tasks.h"
#include "src/runtime/context.h"

typedef struct {
    const seine_scaling_task *task;
    int n_ranks;
    bool weak, sharded;
} setting;

static double number_of(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static double most_of(const json_t *ranks, const char *counter) {
    const json_t *rank;
    size_t number;
    double most = 0;
    json_array_foreach(ranks, number, rank) most = fmax(most, number_of(rank, counter));
    return most;
}

/* The slowest rank's time, without the phases that start it and move the index file. */
static double work_seconds(const json_t *ranks) {
    const json_t *rank;
    size_t number;
    double most = 0;
    json_array_foreach(ranks, number, rank) {
        const json_t *phases = json_object_get(rank, "phase_seconds");
        double seconds = 0;
        for (int i = 0; i < SEINE_N_PHASES; i++)
            if (i != SEINE_PHASE_START && i != SEINE_PHASE_LOAD && i != SEINE_PHASE_WRITE)
                seconds += number_of(phases, seine_phase_names[i]);
        most = fmax(most, seconds);
    }
    return most;
}

static void add_counts(json_t *run, const json_t *total, const json_t *ranks) {
    static const char *const counters[] = {"input_bytes",     "inserted_symbols", "hashed_kmers",
                                           "served_runs",     "served_hashes",    "shard_rounds",
                                           "exchanged_bytes", "output_bytes"};
    json_t *busiest = json_object();
    for (size_t i = 0; i < sizeof counters / sizeof *counters; i++) {
        json_object_set(run, counters[i], json_object_get(total, counters[i]));
        json_object_set_new(busiest, counters[i],
                            json_integer((json_int_t)most_of(ranks, counters[i])));
    }
    json_object_set_new(run, "busiest_rank", busiest);
}

static seine_status all_add_run(seine_bench *bench, seine_context *context, setting which,
                                seine_error *err) {
    char *text;
    SEINE_TRY(seine_context_statistics(context, &text, err));
    json_t *statistics = json_loads(text, 0, NULL), *total = json_object_get(statistics, "total");
    seine_free(text);
    json_t *phases = json_object_get(total, "phase_seconds"),
           *ranks = json_object_get(statistics, "ranks");
    json_object_del(phases, "start");
    /* Bus bandwidth as nccl-tests defines it: 2 (P - 1) / P of the bitset over the time. */
    double n_ranks = which.n_ranks, reducing = number_of(phases, "reduce");
    double bus_bytes = number_of(total, "reduced_bytes") / n_ranks * 2 * (n_ranks - 1) / n_ranks;
    double load = number_of(total, which.task->load);
    json_t *run =
        json_pack("{s:s, s:s, s:i, s:f, s:O, s:f, s:o, s:O, s:O}", "task", which.task->name,
                  "scaling", which.weak ? "weak" : "strong", "ranks", which.n_ranks, "seconds",
                  work_seconds(ranks), "phase_seconds", phases, "imbalance",
                  load > 0 ? most_of(ranks, which.task->load) * n_ranks / load : 1,
                  "allreduce_bus_bytes_per_second",
                  reducing > 0 ? json_real(bus_bytes / reducing) : json_null(), "transport",
                  json_object_get(statistics, "transport"), "placement",
                  json_object_get(statistics, "placement"));
    add_counts(run, total, ranks);
    json_array_append_new(json_object_get(bench->report, "runs"), run);
    json_decref(statistics);
    return SEINE_OK;
}

static seine_status all_run(const seine_scaling_inputs *inputs, setting which, seine_error *err) {
    seine_bench *bench = inputs->bench;
    seine_context *world = bench->context, *context = NULL;
    seine_context_options options = world->options;
    options.backend = strcmp(world->backend->name, "cpu") ? SEINE_BACKEND_CUDA : SEINE_BACKEND_CPU;
    options.placement = which.sharded ? SEINE_PLACE_SHARDED : SEINE_PLACE_REPLICATED;
    options.threads = world->n_threads;
    options.bind_threads = false;
    options.on_message = NULL;
    options.on_progress = NULL;
    seine_status status =
        seine_launch_context(bench->launch, which.n_ranks, &options, &context, err);
    if (context) {
        status = which.task->run(inputs, context, which.weak ? (uint64_t)which.n_ranks : 1, err);
        if (!status) status = all_add_run(bench, context, which, err);
    }
    if (status != SEINE_RANKS_LOST) seine_context_destroy(context);
    return seine_all_agree(&world->group, status, err);
}

/* On one rank, weak is the same as strong and sharded as replicated. */
static seine_status all_run_on(const seine_scaling_inputs *inputs, int n_ranks, seine_error *err) {
    for (unsigned i = 0; i < 4 * SEINE_N_SCALING_TASKS; i++) {
        setting which = {.task = seine_scaling_tasks + i / 4,
                         .n_ranks = n_ranks,
                         .weak = i & 2,
                         .sharded = i & 1};
        if (which.sharded && (n_ranks == 1 || !which.task->has_filter)) continue;
        if (which.weak && (n_ranks == 1 || !which.task->can_grow || inputs->bench->only)) continue;
        SEINE_TRY(all_run(inputs, which, err));
    }
    return SEINE_OK;
}

seine_status seine_bench_scaling(seine_bench *bench, seine_error *err) {
    int most_ranks = bench->context->comm->size;
    if (!seine_bench_wants(bench, "strong")) return SEINE_OK;
    /* The CPU ranks of one host would share a mapping, and the exchange is what must be timed. */
    if (setenv("SEINE_MAP", "never", false)) return seine_no_memory(err);
    SEINE_TRY(seine_bench_folder(bench, err));
    seine_scaling_inputs inputs;
    seine_status status = seine_all_write_scaling_inputs(&inputs, bench, err);
    json_object_set_new(bench->report, "runs", json_array());
    for (int n_ranks = 1; !status && n_ranks < 2 * most_ranks; n_ranks *= 2)
        status = all_run_on(&inputs, n_ranks < most_ranks ? n_ranks : most_ranks, err);
    free(inputs.genomes);
    return status;
}
