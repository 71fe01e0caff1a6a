// Launches the kernels of kernels/text.
#pragma once

#include "kernels/cuda/launch.cuh"
#include "kernels/text/launch.h"

namespace seine {

template <auto kernel, unsigned threads_per_index, class Plan>
__global__ void __launch_bounds__(THREADS)
    over_indexes(const __grid_constant__ Plan plan, seine_extent extent) {
    uint64_t n = seine_extent_of(extent);
    for (uint64_t index = first_thread_item() / threads_per_index; index < n;
         index += thread_stride() / threads_per_index)
        kernel(&plan, (uint32_t)index);
}

} // namespace seine

template <auto kernel, unsigned threads_per_index, class Plan>
void seine_launch_over(seine_stream *stream, const Plan &plan, seine_extent extent) {
    seine::Launch launch(stream);
    unsigned n_blocks = extent.at ? 8 * launch.stream.multiprocessors
                                  : launch.grid(extent.known, seine::THREADS / threads_per_index);
    launch.run(seine::over_indexes<kernel, threads_per_index, Plan>, n_blocks, seine::THREADS, 0,
               plan, extent);
}
