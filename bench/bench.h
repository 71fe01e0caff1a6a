/* The benchmarks of `seine bench`. They are a program of their own, seine-bench, and reach below
 * the library's API. Each fails if a result is wrong. */
#ifndef SEINE_BENCH_H
#define SEINE_BENCH_H

#include <jansson.h>

#include "mpi/launch.h"
#include "src/base/buffer.h"

typedef struct {
    seine_context *context;
    const seine_launch *launch;
    seine_params params;
    bool own_params;
    double scale; /* 0 for the backend's default */
    const char *only;
    const char *beside; /* another build of the program, for `bench wide`; may be null */
    json_t *report;
    char *folder; /* for inputs; null until seine_bench_folder */
} seine_bench;

typedef seine_status (*seine_benchmark)(seine_bench *, seine_error *);
seine_status seine_bench_kernels(seine_bench *bench, seine_error *err);
seine_status seine_bench_pipeline(seine_bench *bench, seine_error *err);
seine_status seine_bench_scaling(seine_bench *bench, seine_error *err);
seine_status seine_bench_wide(seine_bench *bench, seine_error *err);
void seine_bench_print_wide(const json_t *rows);
/* Parts of the pipeline benchmark, which need its folder. */
SEINE_MUST_CHECK seine_status seine_bench_profile(seine_bench *bench, seine_error *err);
SEINE_MUST_CHECK seine_status seine_bench_cluster(seine_bench *bench, seine_error *err);
SEINE_MUST_CHECK seine_status seine_bench_classify(seine_bench *bench, seine_error *err);
SEINE_MUST_CHECK seine_status seine_bench_collections(seine_bench *bench, seine_error *err);

/* Makes the report, runs the benchmark and removes its folder. */
SEINE_MUST_CHECK seine_status seine_bench_run(seine_bench *bench, seine_benchmark benchmark,
                                              seine_error *err);

/* A ceiling of 0 is none. The row belongs to the report. */
SEINE_PRINTF(5)
json_t *seine_bench_row(seine_bench *bench, double value, const char *unit, double ceiling,
                        const char *format, ...);
bool seine_bench_wants(const seine_bench *bench, const char *part);
uint64_t seine_bench_scaled(const seine_bench *bench, double full_size, uint64_t least);
double seine_bench_median(double *values, size_t count);
/* Makes a fresh folder under the scratch folder, the same for all ranks. Collective. */
SEINE_MUST_CHECK seine_status seine_bench_folder(seine_bench *bench, seine_error *err);
void seine_bench_remove_folder(seine_bench *bench);

typedef struct {
    char text[4096];
} seine_bench_path;
SEINE_PRINTF(2)
seine_bench_path seine_bench_file(const seine_bench *bench, const char *format, ...);

#define seine_bench_wrong(err, what) seine_fail(err, "wrong result in the benchmark: %s", what)

#endif
