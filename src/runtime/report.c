#include "src/runtime/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/base/text.h"

#define COUNTER_NAME(id, name) name,
static const char *const counter_names[SEINE_N_COUNTERS] = {SEINE_COUNTERS(COUNTER_NAME)};

typedef struct {
    char host[256], device[128], bus_id[32];
    seine_topo_plan plan;
    bool bound;
    uint64_t workers, host_peak_bytes;
    seine_work_done work;
} rank_report;

json_t *seine_json_name(const char *name) {
    if (!name) return json_null();
    char *escaped = seine_escaped(name);
    json_t *string = json_string(escaped);
    free(escaped);
    return string;
}

static const seine_work_done nothing;

/* Peaks and the sizes of buffers describe the context, so they are never differences. */
static seine_work_done work_since(const seine_context *context, const seine_work_done *since) {
    const seine_statistics *now = &context->statistics;
    seine_work_done work = {
        .exchanged_bytes = context->group.comm->bytes_sent - since->exchanged_bytes +
                           context->side_group.comm->bytes_sent,
        .kernel_seconds = 1e-9 * (double)now->kernel_nanoseconds - since->kernel_seconds};
    for (int i = 0; i < SEINE_N_COUNTERS; i++) {
        bool is_level = i == SEINE_COUNT_DEVICE_PEAK_BYTES || i == SEINE_COUNT_PINNED_BUFFERS ||
                        i == SEINE_COUNT_PINNED_BUFFERS_ON_NODE ||
                        i == SEINE_COUNT_STAGING_CAPACITY_BYTES;
        work.counters[i] = now->counters[i] - (is_level ? 0 : since->counters[i]);
    }
    for (int i = 0; i < SEINE_N_PHASES; i++)
        work.phase_seconds[i] = now->phase_seconds[i] - since->phase_seconds[i];
    return work;
}

void seine_start_next_summary(seine_context *context) {
    context->summarised = work_since(context, &nothing);
}

/* Not from getrusage, which also counts the parent's memory from before the exec. */
static uint64_t host_peak_bytes(void) {
    FILE *status = fopen("/proc/self/status", "re");
    if (!status) return 0;
    uint64_t kib = 0;
    for (char line[256]; fgets(line, sizeof line, status);)
        if (!strncmp(line, "VmHWM:", 6)) kib = strtoull(line + 6, NULL, 10);
    (void)fclose(status);
    return kib << 10;
}

static seine_status all_gather_reports(seine_context *context, const seine_work_done *since,
                                       rank_report **reports, seine_error *err) {
    SEINE_TRY(seine_all_alloc(&context->group, (size_t)context->comm->size, sizeof **reports,
                              reports, err));
    rank_report *own = *reports + context->comm->rank;
    (void)gethostname(own->host, sizeof own->host - 1);
    memcpy(own->device, context->device.name, sizeof own->device);
    memcpy(own->bus_id, context->device.bus_id, sizeof own->bus_id);
    own->plan = context->binding.plan;
    own->bound = context->binding.bound;
    own->workers = context->n_threads;
    own->host_peak_bytes = host_peak_bytes();
    own->work = work_since(context, since);
    seine_all_gather(&context->group, *reports, sizeof *own);
    return SEINE_OK;
}

static json_t *describe_place(const rank_report *report, int rank) {
    seine_buffer cpus = {0};
    seine_topo_format_cpus(&report->plan.cpus, &cpus);
    json_t *place = json_pack(
        "{s:i, s:o, s:o, s:s?, s:s%, s:b, s:b, s:o}", "rank", rank, "host",
        seine_json_name(report->host), "device", seine_json_name(report->device), "gpu",
        *report->bus_id ? report->bus_id : NULL, "cpus", cpus.size ? cpus.data : "", cpus.size,
        "cpus_near_gpu", report->plan.near_gpu, "bound", report->bound, "numa_node",
        report->plan.numa_node < 0 ? json_null() : json_integer(report->plan.numa_node));
    seine_buffer_free(&cpus);
    return place;
}

static json_t *describe_work(const seine_context *context, const rank_report *report,
                             json_t *object) {
    json_t *phases = json_object();
    for (int i = 0; i < SEINE_N_PHASES; i++)
        if (report->work.phase_seconds[i] > 0)
            json_object_set_new(phases, seine_phase_names[i],
                                json_real(report->work.phase_seconds[i]));
    json_object_set_new(object, "phase_seconds", phases);
    json_object_set_new(object, "kernel_seconds", json_real(report->work.kernel_seconds));
    json_object_set_new(object, "workers", seine_json_count(report->workers));
    json_object_set_new(object, "input_in_place", json_boolean(context->backend->uses_host_memory));
    for (int i = 0; i < SEINE_N_COUNTERS; i++)
        json_object_set_new(object, counter_names[i], seine_json_count(report->work.counters[i]));
    json_object_set_new(object, "exchanged_bytes", seine_json_count(report->work.exchanged_bytes));
    json_object_set_new(object, "host_peak_bytes", seine_json_count(report->host_peak_bytes));
    return object;
}

/* A phase takes as long as its slowest rank; all else adds up. */
static void add_to_total(rank_report *total, const rank_report *report) {
    for (int i = 0; i < SEINE_N_PHASES; i++)
        if (report->work.phase_seconds[i] > total->work.phase_seconds[i])
            total->work.phase_seconds[i] = report->work.phase_seconds[i];
    for (int i = 0; i < SEINE_N_COUNTERS; i++)
        total->work.counters[i] += report->work.counters[i];
    total->work.kernel_seconds += report->work.kernel_seconds;
    total->workers += report->workers;
    total->work.exchanged_bytes += report->work.exchanged_bytes;
    total->host_peak_bytes += report->host_peak_bytes;
}

void seine_describe_setting(const seine_context *context, json_t *summary) {
    json_object_update_new(
        summary, json_pack("{s:s, s:s, s:s, s:s?, s:s}", "version", seine_version(), "backend",
                           context->backend->name, "simd", context->simd->name, "placement",
                           context->statistics.placement, "transport", context->comm->transport));
}

seine_status seine_all_add_statistics(seine_context *context, const seine_work_done *since,
                                      json_t *object, seine_error *err) {
    rank_report *reports, total = {0};
    SEINE_TRY(all_gather_reports(context, since, &reports, err));
    json_t *ranks = json_array();
    for (int rank = 0; rank < context->comm->size; rank++) {
        json_array_append_new(
            ranks, describe_work(context, reports + rank, describe_place(reports + rank, rank)));
        add_to_total(&total, reports + rank);
    }
    free(reports);
    seine_describe_setting(context, object);
    json_object_update_new(object, json_pack("{s:o, s:o}", "total",
                                             describe_work(context, &total, json_object()), "ranks",
                                             ranks));
    return SEINE_OK;
}

seine_status seine_dump_json(json_t *object, seine_status status, char **json, seine_error *err) {
    *json = status ? NULL : json_dumps(object, SEINE_JSON_STYLE);
    json_decref(object);
    return status || *json ? status : seine_no_memory(err);
}

seine_status seine_context_statistics(seine_context *context, char **json, seine_error *err) {
    json_t *object = json_object();
    return seine_dump_json(object, seine_all_add_statistics(context, &nothing, object, err), json,
                           err);
}

seine_status seine_context_topology(seine_context *context, char **json, seine_error *err) {
    SEINE_PUBLIC_CALL(context);
    /* A trial buffer shows whether pinned memory lands where the plan says. */
    seine_mirror trial = {0};
    seine_status status = seine_mirror_reserve(&context->allocator, &trial, 1 << 20, err);
    seine_mirror_free(&context->allocator, &trial);
    SEINE_TRY(seine_all_agree(&context->group, status, err));
    rank_report *reports;
    SEINE_TRY(all_gather_reports(context, &nothing, &reports, err));
    json_t *ranks = json_array();
    for (int rank = 0; rank < context->comm->size; rank++) {
        const uint64_t *counters = reports[rank].work.counters;
        json_t *place = describe_place(reports + rank, rank);
        json_object_set_new(place, "threads", seine_json_count(reports[rank].workers));
        json_object_set_new(place, "pinned_on_node",
                            json_boolean(counters[SEINE_COUNT_PINNED_BUFFERS] &&
                                         counters[SEINE_COUNT_PINNED_BUFFERS] ==
                                             counters[SEINE_COUNT_PINNED_BUFFERS_ON_NODE]));
        json_array_append_new(ranks, place);
    }
    free(reports);
    return seine_dump_json(
        json_pack("{s:s, s:o}", "backend", context->backend->name, "ranks", ranks), SEINE_OK, json,
        err);
}
