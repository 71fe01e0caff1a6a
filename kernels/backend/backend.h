/* What a CPU and a GPU do differently: a table for each concern. */
#ifndef SEINE_BACKEND_BACKEND_H
#define SEINE_BACKEND_BACKEND_H

#include "kernels/backend/deflate.h"
#include "kernels/backend/filter.h"
#include "kernels/backend/inflate.h"
#include "kernels/backend/kraken.h"
#include "kernels/backend/marker_table.h"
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
    const seine_memory_ops *memory;
    const seine_inflate_ops *inflate;
    const seine_filter_ops *filter;
    const seine_verdict_ops *verdicts;
    const seine_routing_ops *routing;
    const seine_sketch_ops *sketch;
    const seine_marker_ops *markers;
    const seine_marker_table_ops *marker_table;
    const seine_records_ops *records;
    const seine_deflate_ops *deflate;
    const seine_kraken_ops *kraken;
    const struct seine_build_ops *build;
    const struct seine_kraken_build_ops *kraken_build;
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
