// Launches the inflate kernels of kernels/text.
#include "kernels/cuda/launch.cuh"
#include "kernels/text/inflate_crc.h"
#include "kernels/text/inflate_find.h"
#include "kernels/text/inflate_link.h"
#include "kernels/text/inflate_section.h"

namespace seine {
namespace {

// Sections differ much in length, so each warp is a block, and leaves as soon as it is done.
__global__ void __launch_bounds__(WARP) find_starts(seine_survey survey) {
    __shared__ seine_finder finder;
    seine_find_start(&survey, blockIdx.x, &finder);
}

__global__ void __launch_bounds__(WARP) survey_sections(seine_survey survey) {
    __shared__ seine_walk_memory memory;
    seine_survey_section(&survey, blockIdx.x, &memory);
}

__global__ void __launch_bounds__(WARP) decode_excerpts(seine_inflate_job job) {
    __shared__ seine_walk_memory memory;
    seine_decode_excerpt(&job, blockIdx.x, &memory);
}

#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900
constexpr unsigned RESIDENT_THREADS = 2048;
#else
constexpr unsigned RESIDENT_THREADS = 1024;
#endif

template <bool SELF_CONTAINED>
__global__ void __launch_bounds__(SEINE_LINK_THREADS, RESIDENT_THREADS / SEINE_LINK_THREADS)
    link_segments(seine_inflate_job job) {
    __shared__ uint16_t shared[SEINE_LINK_STEP];
    seine_link_segment(&job, blockIdx.x, SELF_CONTAINED, shared);
}

__global__ void compose_maps(const uint16_t *from, uint16_t *to, uint32_t stride) {
    seine_compose_entry(from, to, stride, (uint32_t)first_thread_item());
}

__global__ void resolve_segments(seine_inflate_job job, const uint16_t *windows) {
    seine_resolve_groups(&job, windows, blockIdx.y, (uint32_t)first_thread_item(),
                         (uint32_t)thread_stride());
}

__global__ void sum_crcs(seine_inflate_job job) {
    __shared__ seine_crc_tables tables;
    for (unsigned i = threadIdx.x; i < sizeof tables / sizeof(uint32_t); i += THREADS)
        reinterpret_cast<uint32_t *>(&tables)[i] =
            reinterpret_cast<const uint32_t *>(job.crc_tables)[i];
    __syncthreads();
    seine_crc_share(&job, &tables, (uint32_t)(first_thread_item() / WARP));
}

void survey(seine_stream *stream, const seine_survey *job) {
    Launch launch(stream);
    launch.run(find_starts, job->n_cells, WARP, 0, *job);
    launch.run(survey_sections, job->n_cells, WARP, 0, *job);
}

void resolve(Launch &launch, const seine_inflate_job &job) {
    constexpr unsigned GROUPS_A_THREAD = 4;
    uint32_t n_entries = (job.n_segments + 1) * SEINE_WINDOW;
    uint16_t *maps = job.maps, *spare = maps + n_entries;
    for (uint32_t stride = 1; stride <= job.n_segments; stride *= SEINE_COMPOSE_HOPS) {
        launch.run(compose_maps, n_entries / THREADS, THREADS, 0, maps, spare, stride);
        uint16_t *composed = spare;
        spare = maps, maps = composed;
    }
    dim3 grid(launch.grid(job.longest_segment, 8 * GROUPS_A_THREAD * THREADS), job.n_segments);
    launch.run(resolve_segments, grid, THREADS, 0, job, maps);
    launch.stream.check(cudaMemcpyAsync(job.window, maps + n_entries - SEINE_WINDOW,
                                        SEINE_WINDOW * sizeof *maps, cudaMemcpyDeviceToDevice,
                                        launch.stream.handle()));
}

void inflate(seine_stream *stream, const seine_inflate_job *job) {
    Launch launch(stream);
    launch.run(decode_excerpts, job->n_excerpts, WARP, 0, *job);
    launch.run(job->self_contained ? link_segments<true> : link_segments<false>, job->n_segments,
               SEINE_LINK_THREADS, 0, *job);
    if (!job->self_contained) resolve(launch, *job);
    launch.run(sum_crcs, (unsigned)seine_div_up(job->end, THREADS / WARP * SEINE_CRC_SHARE),
               THREADS, 0, *job);
}

} // namespace

const seine_inflate_ops inflate_ops = {.survey = survey, .inflate = inflate};

} // namespace seine
