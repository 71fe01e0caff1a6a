/* The program seine-bench, which `seine bench` starts. */
#include "bench/bench.h"

#include "src/cli/cli.h"

static const cli_option options[] = {
    {"json", 0, NULL, "as JSON, which `scaling` always is"},
    {"output", 'o', "FILE", "write the JSON here too"},
    {"scale", 0, "FACTOR", "of the input sizes [1 on a GPU; 0.02 on a CPU]"},
    {"only", 0, "PART", "run one part of the benchmark; they are listed above"},
    {"beside", 0, "PROGRAM",
     "wide: also time each command with this other seine, given by its absolute path"},
    {0}};

static void print_rows(const json_t *rows) {
    const json_t *row;
    size_t number;
    printf("%-52s %9s %-12s %9s %6s\n", "work", "result", "unit", "ceiling", "ratio");
    json_array_foreach(rows, number, row) {
        double value = json_real_value(json_object_get(row, "value")),
               ceiling = json_real_value(json_object_get(row, "ceiling"));
        printf("%-52s %9.4g %-12s", json_string_value(json_object_get(row, "work")), value,
               json_string_value(json_object_get(row, "unit")));
        if (ceiling > 0) printf(" %9.4g %6.2f", ceiling, value / ceiling);
        putchar('\n');
    }
}

typedef struct {
    const char *name;
    seine_benchmark run;
    void (*print)(const json_t *rows); /* null for JSON only */
} benchmark;

static const benchmark benchmarks[] = {{"kernels", seine_bench_kernels, print_rows},
                                       {"pipeline", seine_bench_pipeline, print_rows},
                                       {"wide", seine_bench_wide, seine_bench_print_wide},
                                       {"scaling", seine_bench_scaling},
                                       {0}};

static seine_status show(const cli *self, const benchmark *chosen, const json_t *report,
                         seine_error *err) {
    enum { STYLE = JSON_INDENT(2) | JSON_REAL_PRECISION(6) };
    const char *path = cli_value(self, "output");
    if (path && json_dump_file(report, path, STYLE))
        return seine_fail_errno(err, "%s: cannot write", path);
    if (!cli_value(self, "json") && chosen->print) {
        printf("%s, backend %s\n\n", json_string_value(json_object_get(report, "device")),
               json_string_value(json_object_get(report, "backend")));
        chosen->print(json_object_get(report, "rows"));
    } else if (!path || cli_value(self, "json")) {
        json_dumpf(report, stdout, STYLE);
        putchar('\n');
    }
    return SEINE_OK;
}

static seine_status run(cli *self, seine_error *err) {
    const benchmark *chosen = benchmarks;
    while (chosen->name && strcmp(chosen->name, self->operands.items[0]) != 0)
        chosen++;
    if (!chosen->name)
        return seine_invalid(err, "the benchmarks are kernels, pipeline, wide and scaling");
    if (chosen->run != seine_bench_scaling && self->launch.size > 1)
        return seine_invalid(err, "only `bench scaling` takes several ranks");
    seine_bench bench = {.launch = &self->launch,
                         .only = cli_value(self, "only"),
                         .beside = cli_value(self, "beside")};
    for (const cli_option *option = cli_parameter_options; option->name; option++)
        bench.own_params |= cli_value(self, option->name) != NULL;
    SEINE_TRY(cli_parameters(self, &bench.params, err));
    SEINE_TRY(cli_real(self, "scale", 1e-5, 16, &bench.scale, err));
    SEINE_TRY(cli_start(self, true, err));
    bench.context = self->context;
    seine_status status = seine_bench_run(&bench, chosen->run, err);
    /* A long run that fails still shows the rows that it has. */
    seine_error later;
    if (self->launch.rank == 0 && (!status || json_object_get(bench.report, "rows"))) {
        seine_status shown = show(self, chosen, bench.report, status ? &later : err);
        if (!status) status = shown;
    }
    json_decref(bench.report);
    return status;
}

static const cli_command command = {
    "bench",
    CLI_BENCH_SUMMARY,
    "kernels|pipeline|wide|scaling",
    "kernels times data in memory, with the default parameters or those given. pipeline times the\n"
    "main jobs as whole commands, and wide times every command, kind of file and costly option.\n"
    "scaling runs under mpirun. The last three write their inputs to --scratch, which all ranks\n"
    "must share. Each benchmark fails if it finds a wrong result.\n\n"
    "The parts of kernels are inflate, text, filter, screen, sketch, markers, pairs and refine.\n"
    "Those of pipeline are genomes, fasta, gzip-fasta, reads, peers, profile, cluster and\n"
    "collections, and only if named, classify, classify-large and classify-cpu. scaling has the\n"
    "part strong. For wide, give a shell pattern for the rows' names, such as 'large/*/query/*'.",
    "seine bench kernels --only filter --scale 0.001",
    1,
    1,
    {options, cli_parameter_options, cli_backend_options, cli_basic_options},
    run};

static seine_status dispatch(cli *self, int argc, char **argv, seine_error *err) {
    self->command = &command;
    return cli_run_command(self, argc, argv, err);
}

int main(int argc, char **argv) { return cli_main(dispatch, argc, argv); }
