/* The kernels of `build`, by loops. */
#include "kernels/build/ops.h"

const seine_build_ops seine_cpu_build = SEINE_BUILD_OPS;
