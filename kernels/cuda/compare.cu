// Exact bucket counts for the pairs of a batch that are still open.
#include "kernels/cuda/planes.cuh"

namespace seine {
namespace {

// Comparing a whole square costs as much as this many single pairs.
constexpr unsigned DENSE_PAIRS = 640;
constexpr unsigned SPARSE_THREADS = 128;

// A warp counts one reference against the queries of a square that `rows` marks, into consecutive
// `counts`. The reference stays in registers and out of the L1 cache, which then holds the queries.
__device__ void count_column(const seine_query_batch &batch, uint32_t query, uint64_t rows,
                             uint32_t reference, seine_counts *counts) {
    uint32_t n_words = words_of(batch.rule.n_buckets);
    uint64_t row_words = seine_sliced_row_words(batch.rule.n_buckets);
    for (uint32_t first = 0; first < n_words; first += 2 * WARP) {
        bool inside = first + 2 * lane() < n_words;
        uint32_t offset = seine_sliced_offset(inside ? first + 2 * lane() : 0, 0);
        auto planes_of = [&](const seine_sliced &set, uint32_t row) {
            return reinterpret_cast<const unsigned long long *>(set.planes + row * row_words +
                                                                offset);
        };
        uint64_t held[SEINE_CODE_BITS];
#pragma unroll
        for (unsigned bit = 0; bit < SEINE_CODE_BITS; bit++)
            held[bit] =
                __ldcg(planes_of(batch.references, reference) + (bit + 1) * SEINE_SLAB_WORDS / 2);
        seine_counts *next = counts;
        for (uint64_t left = rows; left; left &= left - 1, next++) {
            const unsigned long long *planes =
                planes_of(batch.queries, query + seine_lowest_bit(left));
            uint64_t above = 0, below = 0;
#pragma unroll
            for (unsigned bit = 0; bit < SEINE_CODE_BITS; bit++) {
                uint64_t plane = __ldg(planes + (bit + 1) * SEINE_SLAB_WORDS / 2);
                above = SEINE_GREATER_SO_FAR(plane, held[bit], above);
                below = SEINE_GREATER_SO_FAR(held[bit], plane, below);
            }
            uint32_t same = warp_sum(inside ? seine_popcount(~(above | below | __ldg(planes))) : 0);
            uint32_t both =
                warp_sum(inside ? seine_popcount(above) | seine_popcount(below) << 16 : 0);
            if (lane()) continue;
            seine_counts before = first ? *next : seine_counts{};
            *next = {before.shared + same, before.query_only + (both & 0xFFFF),
                     before.reference_only + (both >> 16)};
        }
    }
}

__device__ void count_square(const seine_query_batch &batch, uint32_t query, uint32_t reference,
                             Stages<2> &stages, uint64_t *open) {
    uint32_t n_buckets = batch.rule.n_buckets;
    const uint32_t *const groups[2] = {group_of(batch.queries, n_buckets, query),
                                       group_of(batch.references, n_buckets, reference)};
    seine_counts counts[4][4] = {};
    stages.stream(groups, 0, words_of(n_buckets), {0, SEINE_SLAB_PLANES}, [&](uint32_t word) {
        uint32_t above[4][4], below[4][4], empty[4];
        order_word<SEINE_CODE_BITS>(stages, 0, word, 1, above, below);
        stages.read(0, word, 0, query_quad(), empty);
#pragma unroll
        for (int i = 0; i < 16; i++) {
            uint32_t up = above[i / 4][i % 4], down = below[i / 4][i % 4];
            counts[i / 4][i % 4].query_only += __popc(up);
            counts[i / 4][i % 4].reference_only += __popc(down);
            counts[i / 4][i % 4].shared += __popc(~(up | down | empty[i / 4]));
        }
    });
#pragma unroll
    for (int i = 0; i < 4; i++) {
        unsigned row = 4 * query_quad() + i, kept = 0;
#pragma unroll
        for (int j = 0; j < 4; j++) {
            unsigned column = 4 * reference_quad() + j;
            if (open[row] >> column & 1)
                kept |= seine_batch_keep(&batch, query + row, reference + column, counts[i][j])
                        << j;
        }
        uint64_t bits = join_nibbles(kept);
        __syncwarp();
        if (reference_quad() == 0) open[row] = bits;
    }
}

// The pairs of a 64 x 64 square that are still open, a word a query.
struct Square {
    uint64_t open[GROUP];
    uint32_t n_open;

    __device__ static bool has_row(const seine_query_batch &batch, uint32_t query) {
        return threadIdx.x < GROUP && query + threadIdx.x - batch.first_query < batch.n_queries;
    }

    __device__ void load(const seine_query_batch &batch, uint32_t query, uint32_t reference) {
        uint64_t bits = has_row(batch, query)
                            ? seine_batch_partners(&batch, query + threadIdx.x, reference / 64)
                            : 0;
        if (bits && batch.bound.low_planes)
            bits &= kept_word(batch, query + threadIdx.x, reference);
        if (threadIdx.x < GROUP) open[threadIdx.x] = bits;
        if (threadIdx.x == 0) n_open = 0;
        __syncthreads();
        if (bits) atomicAdd(&n_open, seine_popcount(bits));
        __syncthreads();
    }

    __device__ void store(const seine_query_batch &batch, uint32_t query,
                          uint32_t reference) const {
        __syncthreads();
        if (has_row(batch, query))
            kept_word(batch, query + threadIdx.x, reference) = open[threadIdx.x];
    }
};

// These two count the open pairs exactly, and leave only the kept ones marked. This one runs first
// and takes the squares with few.
__global__ void __launch_bounds__(SPARSE_THREADS, 5)
    sparse_kernel(seine_query_batch batch, Tiles tiles) {
    __shared__ Square square;
    __shared__ uint16_t listed[DENSE_PAIRS];
    __shared__ seine_counts counts[DENSE_PAIRS];
    __shared__ uint32_t n_listed;
    uint32_t query = tiles.query(), reference = tiles.reference();
    if (threadIdx.x == 0) n_listed = 0;
    square.load(batch, query, reference);
    if (square.n_open > DENSE_PAIRS) return;
    for (unsigned column = threadIdx.x / WARP; square.n_open && column < GROUP;
         column += SPARSE_THREADS / WARP) {
        uint64_t rows =
            __ballot_sync(ALL_LANES, (square.open[lane()] >> column & 1) != 0) |
            (uint64_t)__ballot_sync(ALL_LANES, (square.open[WARP + lane()] >> column & 1) != 0)
                << WARP;
        if (!rows) continue;
        uint32_t at =
            __shfl_sync(ALL_LANES, lane() ? 0 : atomicAdd(&n_listed, seine_popcount(rows)), 0);
        for (unsigned row = lane(); row < GROUP; row += WARP)
            if (rows >> row & 1)
                listed[at + seine_popcount(rows & ~(UINT64_MAX << row))] =
                    (uint16_t)(row * GROUP + column);
        count_column(batch, query, rows, reference + column, counts + at);
    }
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < square.n_open; i += SPARSE_THREADS) {
        unsigned row = listed[i] / GROUP, column = listed[i] % GROUP;
        if (!seine_batch_keep(&batch, query + row, reference + column, counts[i]))
            atomicAnd(reinterpret_cast<unsigned long long *>(square.open + row), ~(1ULL << column));
    }
    square.store(batch, query, reference);
}

__global__ void __launch_bounds__(THREADS, 2) dense_kernel(seine_query_batch batch, Tiles tiles) {
    __shared__ Square square;
    __shared__ Stages<2> stages;
    uint32_t query = tiles.query(), reference = tiles.reference();
    square.load(batch, query, reference);
    if (square.n_open <= (batch.bound.low_planes ? DENSE_PAIRS : 0)) return;
    count_square(batch, query, reference, stages, square.open);
    square.store(batch, query, reference);
}

} // namespace

void compare(seine_stream *stream, const seine_query_batch *batch) {
    Launch launch(stream);
    Stream &queue = launch.stream;
    Tiles squares(*batch, GROUP);
    queue.check(
        cudaMemsetAsync(batch->kept, 0, batch->n_queries * batch->stride / 8, queue.handle()));
    if (batch->bound.low_planes) {
        mark_open_pairs(launch, *batch);
        launch.run(sparse_kernel, squares.count(), SPARSE_THREADS, 0, *batch, squares);
    }
    launch.run(dense_kernel, squares.count(), THREADS, 0, *batch, squares);
    select_kept(launch, *batch);
}

} // namespace seine
