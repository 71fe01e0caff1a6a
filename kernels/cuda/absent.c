/* Stands in for the CUDA backend in a build without the toolkit. */
#include "kernels/backend/backend.h"

seine_status seine_cuda_open(seine_device *device, unsigned local_rank, bool *suspect,
                             seine_error *err) {
    (void)device, (void)local_rank;
    *suspect = false;
    return seine_fail(err, "this build has no CUDA");
}

const char *seine_cuda_details(void) { return NULL; }
