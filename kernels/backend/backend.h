/* What a CPU and a GPU do differently: a table for each concern. */
#ifndef SEINE_BACKEND_BACKEND_H
#define SEINE_BACKEND_BACKEND_H

#include "kernels/backend/census.h"
#include "kernels/backend/deflate.h"
#include "kernels/backend/filter.h"
#include "kernels/backend/inflate.h"
#include "kernels/backend/markers.h"
#include "kernels/backend/records.h"
#include "kernels/backend/routing.h"
#include "kernels/backend/sketch.h"
#include "kernels/backend/verdicts.h"

#ifdef __cplusplus
extern "C" {
#endif

struct seine_backend {
    const char *name;
    bool uses_host_memory;
    const seine_memory_table *memory;
    const seine_inflate_table *inflate;
    const seine_filter_table *filter;
    const seine_verdict_table *verdicts;
    const seine_routing_table *routing;
    const seine_sketch_table *sketch;
    const seine_marker_table *markers;
    const seine_census_table *census;
    const seine_records_table *records;
    const seine_deflate_table *deflate;
};

void seine_cpu_open(seine_device *device);

/* Opens visible GPU number local_rank, modulo their count. `suspect` tells a GPU that should have
 * worked from a machine that has none. */
SEINE_MUST_CHECK seine_status seine_cuda_open(seine_device *device, unsigned local_rank,
                                              bool *suspect, seine_error *err);
/* Such as "13.0, for sm_90"; null in a build without CUDA. */
const char *seine_cuda_details(void);

#ifdef __cplusplus
}
#endif

#endif
