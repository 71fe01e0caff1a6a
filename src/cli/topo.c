#include <jansson.h>

#include "src/cli/cli.h"

static const cli_option options[] = {{"json", 0, NULL, "write JSON"}, {0}};

static const char *text_of(const json_t *rank, const char *key) {
    const char *text = json_string_value(json_object_get(rank, key));
    return text ? text : "NA";
}

static const char *yes_or_no(const json_t *rank, const char *key) {
    return json_is_true(json_object_get(rank, key)) ? "yes" : "no";
}

static void print_table(const char *json) {
    json_t *plan = json_loads(json, 0, NULL), *rank;
    size_t number;
    puts("rank\thost\tdevice\tgpu\tnuma_node\tcpus\tthreads\tbound\tpinned_on_node");
    json_array_foreach(json_object_get(plan, "ranks"), number, rank) {
        const json_t *node = json_object_get(rank, "numa_node");
        printf("%zu\t%s\t%s\t%s\t", number, text_of(rank, "host"), text_of(rank, "device"),
               text_of(rank, "gpu"));
        printf(json_is_integer(node) ? "%lld" : "NA", json_integer_value(node));
        printf("\t%s\t%lld\t%s\t%s\n", text_of(rank, "cpus"),
               json_integer_value(json_object_get(rank, "threads")), yes_or_no(rank, "bound"),
               yes_or_no(rank, "pinned_on_node"));
    }
    json_decref(plan);
}

static seine_status run(cli *self, seine_error *err) {
    char *json;
    SEINE_TRY(cli_start(self, true, err));
    SEINE_TRY(seine_context_topology(self->context, &json, err));
    if (self->launch.rank == 0 && cli_value(self, "json"))
        puts(json);
    else if (self->launch.rank == 0)
        print_table(json);
    seine_free(json);
    return SEINE_OK;
}

const cli_command cli_topo = {
    .name = "topo",
    .summary = "Show which GPU, CPUs and NUMA node each rank would use",
    .operands = "",
    .details = "Start it as you would start the real job. The column bound says whether the\n"
               "rank's threads could be held to those CPUs, and pinned_on_node whether its\n"
               "buffers lie on the GPU's NUMA node.",
    .example = "mpirun -n 4 seine topo",
    .tables = {options, cli_backend_options, cli_basic_options},
    .run = run};
