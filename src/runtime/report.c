#include "src/runtime/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>
#include <xxhash.h>

#include "src/base/text.h"
#include "src/runtime/memory.h"

#define COUNTER_NAME(id, name) name,
static const char *const counter_names[SEINE_N_COUNTERS] = {SEINE_COUNTERS(COUNTER_NAME)};

enum { JSON_STYLE = JSON_INDENT(2) | JSON_REAL_PRECISION(6) };

typedef struct {
    char host[256], device[128], bus_id[32];
    seine_topo_plan plan;
    bool bound;
    uint64_t workers, host_peak_bytes;
    seine_work_done work;
} rank_report;

const char *seine_version(void) { return SEINE_VERSION; }

char *seine_build_details(void) {
    seine_buffer text = {0};
    const seine_simd *simd;
    seine_error unused;
    (void)!seine_simd_choose(&simd, &unused);
    seine_buffer_printf(&text, "backend cpu: %s\nbackend cuda: %s\n", simd->name,
                        seine_cuda_details() ? seine_cuda_details() : "not built in");
    seine_codecs_describe(&text);
    seine_buffer_printf(&text, "libraries: hwloc %s, Jansson %s, xxHash %u.%u.%u\n",
                        seine_topo_library_version(), JANSSON_VERSION, XXH_versionNumber() / 10000,
                        XXH_versionNumber() / 100 % 100, XXH_versionNumber() % 100);
    return seine_buffer_take(&text);
}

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

/* getrusage also counts the parent's memory from before the exec, so /proc is asked if it knows. */
static uint64_t host_peak_bytes(void) {
    struct rusage usage = {0};
    (void)getrusage(RUSAGE_SELF, &usage);
    uint64_t kib = (uint64_t)usage.ru_maxrss;
    FILE *status = fopen("/proc/self/status", "re");
    if (!status) return kib << 10;
    for (char line[256]; fgets(line, sizeof line, status);)
        if (!strncmp(line, "VmHWM:", 6)) kib = strtoull(line + 6, NULL, 10);
    (void)fclose(status);
    return kib << 10;
}

static seine_status gather_reports(seine_context *context, const seine_work_done *since,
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

static seine_status add_statistics(seine_context *context, const seine_work_done *since,
                                   json_t *object, seine_error *err) {
    rank_report *reports, total = {0};
    SEINE_TRY(gather_reports(context, since, &reports, err));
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
    *json = status ? NULL : json_dumps(object, JSON_STYLE);
    json_decref(object);
    return status || *json ? status : seine_no_memory(err);
}

seine_status seine_context_statistics(seine_context *context, char **json, seine_error *err) {
    json_t *object = json_object();
    return seine_dump_json(object, add_statistics(context, &nothing, object, err), json, err);
}

seine_status seine_context_topology(seine_context *context, char **json, seine_error *err) {
    SEINE_PUBLIC_CALL(context);
    /* A trial buffer shows whether pinned memory lands where the plan says. */
    seine_mirror trial = {0};
    seine_status status = seine_mirror_reserve(&context->allocator, &trial, 1 << 20, err);
    seine_mirror_free(&context->allocator, &trial);
    SEINE_TRY(seine_all_agree(&context->group, status, err));
    rank_report *reports;
    SEINE_TRY(gather_reports(context, &nothing, &reports, err));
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

seine_status seine_open_outputs(seine_outputs *outputs, seine_path_check *check,
                                const char *const *paths, unsigned n_paths,
                                const char *summary_path, seine_error *err) {
    for (unsigned slot = 0; slot < n_paths; slot++)
        seine_path_check_output(check, paths[slot]);
    seine_path_check_output(check, summary_path);
    SEINE_TRY(seine_path_check_run(check, err));
    for (unsigned slot = 0; slot < n_paths; slot++)
        SEINE_TRY(seine_outputs_open(outputs, slot, paths[slot], true, err));
    return seine_outputs_open(outputs, SEINE_SUMMARY_SLOT, summary_path, true, err);
}

seine_status seine_write_text_file(seine_context *context, const char *path,
                                   const seine_buffer *text, seine_error *err) {
    seine_outputs outputs = seine_outputs_of(context);
    seine_status status = seine_outputs_open(&outputs, 0, path, false, err);
    if (!status) status = seine_outputs_write_text(&outputs, 0, text, err);
    if (!status) status = seine_outputs_commit(&outputs, err);
    seine_outputs_close(&outputs);
    return status;
}

static int append_json(const char *bytes, size_t size, void *buffer) {
    seine_buffer_add(buffer, bytes, size);
    return 0;
}

seine_status seine_summary_write(seine_outputs *outputs, const json_t *summary, seine_error *err) {
    if (!outputs->items[SEINE_SUMMARY_SLOT].name) return SEINE_OK;
    seine_buffer text = {0};
    text.failed = json_dump_callback(summary, append_json, &text, JSON_STYLE) != 0 || text.failed;
    seine_buffer_add_char(&text, '\n');
    seine_status status = seine_outputs_write_text(outputs, SEINE_SUMMARY_SLOT, &text, err);
    seine_buffer_free(&text);
    return status;
}

seine_status seine_all_conclude(seine_context *context, seine_status status, seine_outputs *outputs,
                                json_t *summary, seine_error *err) {
    seine_phase_end(&context->statistics);
    /* A call may have done all its work without asking whether to stop. */
    if (!status)
        status = seine_all_agree(
            &context->group,
            seine_stop_requested(context->group.cancel) ? seine_stopped(err) : SEINE_OK, err);
    if (!status) status = add_statistics(context, &context->summarised, summary, err);
    if (!status) {
        status = seine_summary_write(outputs, summary, err);
        if (!status) status = seine_outputs_commit(outputs, err);
        status = seine_all_agree(&context->group, status, err);
    }
    seine_start_next_summary(context);
    seine_outputs_close(outputs);
    json_decref(context->last_summary);
    context->last_summary = status ? NULL : json_incref(summary);
    json_decref(summary);
    return status;
}

/* Only rank 0's summary is whole. */
seine_status seine_context_summary(seine_context *context, char **json, seine_error *err) {
    seine_buffer text = {0};
    *json = NULL;
    if (seine_is_root(context) && context->last_summary)
        text.failed |=
            json_dump_callback(context->last_summary, append_json, &text, JSON_STYLE) != 0;
    seine_status status = seine_all_broadcast_buffer(&context->group, &text, 0, err);
    if (!status && text.size && !(*json = seine_buffer_take(&text))) status = seine_no_memory(err);
    seine_buffer_free(&text);
    return seine_all_agree(&context->group, status, err);
}
