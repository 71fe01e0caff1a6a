// The kernels of `build`.
#include "kernels/build/ops.h"
#include "kernels/cuda/text.cuh"

const seine_build_ops seine_cuda_build = SEINE_BUILD_OPS;
