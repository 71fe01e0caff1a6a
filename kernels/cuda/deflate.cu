// From text to BGZF.
#include "kernels/cuda/text.cuh"
#include "kernels/text/deflate.h"

const seine_deflate_ops seine::deflate_ops = SEINE_DEFLATE_TABLE;
