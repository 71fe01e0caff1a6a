// Finding markers, in order: mark and count them in each section, sum the counts, then list them.
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "kernels/cuda/chains.cuh"
#include "kernels/cuda/launch.cuh"

namespace seine {
namespace {

// A block takes a section, and a thread 32 of its positions.
static_assert(SEINE_EXTRACT_SECTION == 32 * THREADS);

template <unsigned BLOCK> using Scan = cub::BlockScan<uint32_t, BLOCK, cub::BLOCK_SCAN_WARP_SCANS>;
using Reduce = cub::BlockReduce<uint32_t, THREADS>;

// A bit for each of the 32 cores that start in `low` and run on into `high`.
__device__ uint32_t sampled_cores(uint64_t low, uint32_t high, unsigned level) {
    uint32_t forward[] = {(uint32_t)low, (uint32_t)(low >> 32), high}, reverse[3], sampled = 0;
    for (int i = 0; i < 3; i++)
        reverse[i] = seine_reverse16(forward[i]);
    uint32_t limit = seine_rank_limit(level);
#pragma unroll
    for (int i = 0; i < 32; i++) {
        uint32_t core = __funnelshift_r(forward[i / 16], forward[i / 16 + 1], i % 16 * 2);
        uint32_t other = __funnelshift_l(reverse[i / 16 + 1], reverse[i / 16], i % 16 * 2) >>
                         (32 - 2 * SEINE_CORE_BASES);
        if (seine_core_rank(core & 0x80 ? other : core) < limit) sampled |= 1U << i;
    }
    return sampled;
}

__device__ uint64_t window_at(uint64_t low, uint64_t high, unsigned offset) {
    return low >> 2 * offset | high << 1 << (63 - 2 * offset);
}

__global__ void __launch_bounds__(THREADS)
    mark_kernel(seine_kmers kmers, seine_extract_job job, uint32_t *plane, uint32_t *counts) {
    uint64_t word = first_thread_item();
    uint64_t low = seine_word_at(&kmers, word), high = seine_word_at(&kmers, word + 1);
    uint32_t marked = sampled_cores(window_at(low, high, SEINE_FLANK_BASES),
                                    (uint32_t)(high >> 2 * SEINE_FLANK_BASES), job.level);
    marked &=
        (uint32_t)(seine_start_word(job.gaps, kmers.n_positions, word / 2, SEINE_MARKER_BASES) >>
                   word % 2 * 32);
    for (uint32_t left = marked; left; left &= left - 1) {
        unsigned offset = __ffs((int)left) - 1;
        if (seine_is_simple_repeat(window_at(low, high, offset))) marked ^= 1U << offset;
    }
    plane[word] = marked;
    __shared__ Reduce::TempStorage storage;
    uint32_t total = Reduce(storage).Sum((uint32_t)__popc(marked));
    if (threadIdx.x == 0) counts[blockIdx.x] = total;
}

constexpr unsigned SUMMING_THREADS = 1024;

// Replaces each count by the sum of those before it.
__global__ void __launch_bounds__(SUMMING_THREADS)
    sum_kernel(uint32_t *counts, uint32_t n_sections, uint32_t *n_markers) {
    uint32_t share = (n_sections + SUMMING_THREADS - 1) / SUMMING_THREADS;
    uint32_t begin = threadIdx.x * share, end = min(begin + share, n_sections), sum = 0, total;
    for (uint32_t i = begin; i < end; i++)
        sum += counts[i];
    __shared__ Scan<SUMMING_THREADS>::TempStorage storage;
    Scan<SUMMING_THREADS>(storage).ExclusiveSum(sum, sum, total);
    for (uint32_t i = begin; i < end; i++) {
        uint32_t count = counts[i];
        counts[i] = sum;
        sum += count;
    }
    if (threadIdx.x == 0) *n_markers = total;
}

__global__ void __launch_bounds__(THREADS)
    list_kernel(seine_kmers kmers, seine_extract_job job, const uint32_t *plane,
                const uint32_t *before) {
    uint64_t word = first_thread_item();
    uint32_t left = plane[word], place;
    __shared__ Scan<THREADS>::TempStorage storage;
    Scan<THREADS>(storage).ExclusiveSum((uint32_t)__popc(left), place);
    place += before[blockIdx.x];
    if (!left) return;
    uint64_t low = seine_word_at(&kmers, word), high = seine_word_at(&kmers, word + 1);
    for (; left && place < job.capacity; left &= left - 1) {
        unsigned offset = __ffs((int)left) - 1;
        job.markers[place++] =
            seine_marker_of(window_at(low, high, offset), (uint32_t)word * 32 + offset);
    }
}

void extract(seine_stream *stream, const seine_kmers *kmers, const seine_extract_job *job) {
    auto n_sections = (uint32_t)seine_div_up(kmers->n_positions, SEINE_EXTRACT_SECTION);
    auto *plane = reinterpret_cast<uint32_t *>(job->scratch);
    uint32_t *counts = plane + (uint64_t)n_sections * THREADS;
    Launch launch(stream);
    launch.run(mark_kernel, n_sections, THREADS, 0, *kmers, *job, plane, counts);
    launch.run(sum_kernel, 1, SUMMING_THREADS, 0, counts, n_sections, job->n_markers);
    launch.run(list_kernel, n_sections, THREADS, 0, *kmers, *job, plane, counts);
}

} // namespace

const seine_marker_ops marker_ops = {.extract = extract, .prepare = prepare_loci, .chain = chain};

} // namespace seine
