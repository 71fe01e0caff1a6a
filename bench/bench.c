#include "bench/bench.h"

#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/runtime/report.h"

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

void seine_bench_remove_folder(seine_bench *bench) {
    if (bench->folder && seine_is_root(bench->context))
        (void)nftw(bench->folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free(bench->folder);
    bench->folder = NULL;
}

seine_status seine_bench_run(seine_bench *bench, seine_benchmark benchmark, seine_error *err) {
    const seine_context *context = bench->context;
    if (bench->scale == 0) bench->scale = seine_has_device_memory(context) ? 1 : 0.02;
    bench->report =
        json_pack("{s:s, s:s, s:o, s:s, s:i, s:f}", "version", seine_version(), "backend",
                  context->backend->name, "device", seine_json_name(context->device.name), "simd",
                  context->simd->name, "threads", (int)context->n_threads, "scale", bench->scale);
    seine_status status = benchmark(bench, err);
    seine_bench_remove_folder(bench);
    if (!status && !json_object_get(bench->report, "rows") &&
        !json_object_get(bench->report, "runs"))
        return seine_invalid(err, "this benchmark has no part '%s'", bench->only);
    return status;
}

json_t *seine_bench_row(seine_bench *bench, double value, const char *unit, double ceiling,
                        const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    json_t *work = json_vsprintf(format, arguments);
    va_end(arguments);
    seine_say(bench->context, SEINE_NOTE, "%s: %.4g %s", json_string_value(work), value, unit);
    if (!json_object_get(bench->report, "rows"))
        json_object_set_new(bench->report, "rows", json_array());
    json_t *row = json_pack("{s:o, s:f, s:s, s:o}", "work", work, "value", value, "unit", unit,
                            "ceiling", ceiling > 0 ? json_real(ceiling) : json_null());
    json_array_append_new(json_object_get(bench->report, "rows"), row);
    return row;
}

bool seine_bench_wants(const seine_bench *bench, const char *part) {
    return !bench->only || strcmp(bench->only, part) == 0;
}

uint64_t seine_bench_scaled(const seine_bench *bench, double full_size, uint64_t least) {
    return seine_max(least, (uint64_t)(full_size * bench->scale));
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double seine_bench_median(double *values, size_t count) {
    qsort(values, count, sizeof *values, ascending);
    return values[count / 2];
}

seine_status seine_bench_folder(seine_bench *bench, seine_error *err) {
    seine_buffer path = {0};
    seine_buffer_printf(&path, "%s/seine-bench-XXXXXX%c",
                        seine_scratch_folder(bench->context->options.scratch_folder), 0);
    seine_status status = seine_buffer_check(&path, err);
    if (!status && seine_is_root(bench->context) && !mkdtemp(path.data))
        status = seine_fail_errno(err, "%s", path.data);
    status = seine_all_agree(&bench->context->group, status, err);
    if (!status) status = seine_all_broadcast_buffer(&bench->context->group, &path, 0, err);
    if (!status) bench->folder = seine_buffer_take(&path);
    seine_buffer_free(&path);
    return status;
}

seine_bench_path seine_bench_file(const seine_bench *bench, const char *format, ...) {
    seine_bench_path path;
    size_t used = (size_t)snprintf(path.text, sizeof path.text, "%.3000s/", bench->folder);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(path.text + used, sizeof path.text - used, format, arguments);
    va_end(arguments);
    return path;
}
