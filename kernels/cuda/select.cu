// From a batch's plane of kept pairs to a list of them. A block takes one query.
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "kernels/cuda/launch.cuh"

namespace seine {
namespace {

__device__ uint32_t block_sum(uint64_t value, uint32_t most) {
    using Reduce = cub::BlockReduce<uint64_t, THREADS>;
    __shared__ Reduce::TempStorage storage;
    __shared__ uint32_t total;
    __syncthreads();
    uint64_t sum = Reduce(storage).Sum(value);
    if (threadIdx.x == 0) total = (uint32_t)seine_min(sum, most);
    __syncthreads();
    return total;
}

// Calls visit(reference) for the kept pairs in this thread's words of a row.
template <class Visit>
__device__ void for_each_kept(const uint64_t *kept, uint32_t n_words, Visit visit) {
    for (uint32_t word = threadIdx.x; word < n_words; word += THREADS)
        for (uint64_t bits = kept[word]; bits; bits &= bits - 1)
            visit(word * 64 + seine_lowest_bit(bits));
}

// A key that at least `top` of the row's pairs reach, from one pass: the top-th of the threads'
// best.
__device__ uint64_t rough_top_key(const seine_query_batch &batch, uint32_t row,
                                  const uint64_t *kept) {
    __shared__ uint64_t best[THREADS], found;
    uint64_t own = 0;
    for_each_kept(kept, (uint32_t)(batch.stride / 64), [&](uint32_t reference) {
        own = seine_max(own, seine_batch_rank_key(&batch, row, reference));
    });
    best[threadIdx.x] = own;
    if (threadIdx.x == 0) found = 0;
    __syncthreads();
    uint32_t n_better = 0;
    for (uint64_t other : best)
        n_better += other > own;
    if (own && n_better + 1 == batch.top) found = own;
    __syncthreads();
    return found;
}

__device__ void drop_below(const seine_query_batch &batch, uint32_t row, uint64_t *kept,
                           uint64_t least) {
    for_each_kept(kept, (uint32_t)(batch.stride / 64), [&](uint32_t reference) {
        if (seine_batch_rank_key(&batch, row, reference) < least)
            kept[reference / 64] &= ~(1ULL << reference % 64);
    });
}

// The key of the row's top-th pair, found a byte at a time.
__device__ uint64_t least_top_key(const seine_query_batch &batch, uint32_t row,
                                  const uint64_t *kept) {
    __shared__ uint32_t histogram[256];
    uint64_t prefix = 0;
    uint32_t wanted = batch.top;
    for (int shift = 56; shift >= 0; shift -= 8) {
        __syncthreads();
        histogram[threadIdx.x] = 0;
        __syncthreads();
        for_each_kept(kept, (uint32_t)(batch.stride / 64), [&](uint32_t reference) {
            uint64_t rest = (seine_batch_rank_key(&batch, row, reference) ^ prefix) >> shift;
            if (rest < 256) atomicAdd(histogram + rest, 1);
        });
        __syncthreads();
        if (seine_top_digit(histogram, shift, &prefix, &wanted)) break;
    }
    return prefix;
}

__global__ void __launch_bounds__(THREADS) select_kernel(seine_query_batch batch) {
    uint32_t row = blockIdx.x, n_words = (uint32_t)(batch.stride / 64), own = 0;
    uint64_t *kept = batch.kept + (uint64_t)row * n_words;
    for (uint32_t word = threadIdx.x; word < n_words; word += THREADS)
        own += seine_popcount(kept[word]);
    uint32_t count = block_sum(own, UINT32_MAX);
    if (batch.top && count > batch.top) {
        drop_below(batch, row, kept, rough_top_key(batch, row, kept));
        drop_below(batch, row, kept, least_top_key(batch, row, kept));
        count = batch.top;
    }
    if (threadIdx.x == 0) batch.n_kept[row] = count;
}

__global__ void __launch_bounds__(THREADS)
    collect_kernel(seine_query_batch batch, uint32_t first_row, uint32_t max_pairs,
                   seine_pair *pairs) {
    using Scan = cub::BlockScan<uint32_t, THREADS>;
    __shared__ Scan::TempStorage storage;
    uint32_t row = first_row + blockIdx.x, n_words = (uint32_t)(batch.stride / 64), earlier = 0;
    if (!batch.n_kept[row]) return;
    for (uint32_t i = first_row + threadIdx.x; i < row; i += THREADS)
        earlier += batch.n_kept[i];
    // A sum that saturates at the buffer's size cannot wrap around.
    earlier = block_sum(earlier, max_pairs);
    if (batch.n_kept[row] > max_pairs - earlier) return;
    pairs += earlier;
    for (uint32_t base = 0; base < n_words; base += THREADS) {
        uint32_t word = base + threadIdx.x, at, total;
        uint64_t bits = word < n_words ? batch.kept[(uint64_t)row * n_words + word] : 0;
        __syncthreads();
        Scan(storage).ExclusiveSum(seine_popcount(bits), at, total);
        for (; bits; bits &= bits - 1) {
            uint32_t reference = word * 64 + seine_lowest_bit(bits);
            seine_counts counts = seine_counts_unpack(batch.cells[row * batch.stride + reference]);
            pairs[at++] = {batch.first_query + row, reference, counts.shared, counts.query_only,
                           counts.reference_only};
        }
        pairs += total;
    }
}

} // namespace

void select_kept(Launch &launch, const seine_query_batch &batch) {
    static_assert(THREADS == 256, "each thread clears one histogram bin");
    launch.run(select_kernel, batch.n_queries, THREADS, 0, batch);
}

void collect(seine_stream *stream, const seine_query_batch *batch, uint32_t first_row,
             uint32_t max_pairs, seine_pair *pairs) {
    Launch(stream).run(collect_kernel, batch->n_queries - first_row, THREADS, 0, *batch, first_row,
                       max_pairs, pairs);
}

} // namespace seine
