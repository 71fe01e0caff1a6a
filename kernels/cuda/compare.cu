// Comparing sliced sketches. Sets are held twice: by rows, for comparing single pairs, and in
// groups of 64 rows as [word][plane][row], for comparing squares of pairs from shared memory.
#include <cuda_pipeline.h>

#include "kernels/cuda/launch.cuh"

namespace seine {
namespace {

constexpr unsigned GROUP = 64;
constexpr unsigned STAGE_WORDS = 2; // words of each plane that are in shared memory at once
constexpr unsigned GROUP_WORD = SEINE_SLAB_PLANES * GROUP;
// Comparing a whole square costs as much as this many single pairs.
constexpr unsigned DENSE_PAIRS = 640;
constexpr unsigned SPARSE_THREADS = 128;

__host__ __device__ uint32_t words_of(uint32_t n_buckets) {
    return seine_slabs(n_buckets) * SEINE_SLAB_WORDS;
}

__host__ __device__ uint64_t group_offset(uint32_t n_rows, uint32_t n_buckets, uint32_t first_row) {
    return (seine_round_up(n_rows, SEINE_SLICE_ROWS) + first_row) *
           seine_sliced_row_words(n_buckets);
}

// A warp turns 32 codes into 17 words.
__global__ void slice_kernel(const uint16_t *codes, uint32_t n_buckets, uint32_t first,
                             uint32_t count, uint32_t n_rows, uint32_t *planes) {
    uint32_t n_words = words_of(n_buckets);
    for (uint64_t i = first_thread_item() / WARP; i < (uint64_t)count * n_words;
         i += thread_stride() / WARP) {
        uint32_t row = first + (uint32_t)(i / n_words), word = (uint32_t)(i % n_words);
        uint32_t bucket = word * WARP + lane();
        uint32_t code = bucket < n_buckets ? codes[i / n_words * n_buckets + bucket] : 0;
        uint32_t flags = code << 1 | (code == 0), own = 0;
        for (unsigned plane = 0; plane < SEINE_SLAB_PLANES; plane++) {
            uint32_t bits = __ballot_sync(ALL_LANES, (flags >> plane & 1) != 0);
            if (lane() == plane) own = bits;
        }
        if (lane() >= SEINE_SLAB_PLANES) continue;
        planes[row * seine_sliced_row_words(n_buckets) + seine_sliced_offset(word, lane())] = own;
        planes[group_offset(n_rows, n_buckets, row / GROUP * GROUP) + word * GROUP_WORD +
               lane() * GROUP + row % GROUP] = own;
    }
}

// Streams N_GROUPS groups through shared memory, copying one stage while the last is used.
template <unsigned N_GROUPS> struct Stages {
    uint4 data[2][N_GROUPS][STAGE_WORDS][GROUP_WORD / 4];

    __device__ void fetch(const uint32_t *const (&groups)[N_GROUPS], uint32_t word,
                          unsigned n_planes) {
#pragma unroll 1
        for (unsigned i = threadIdx.x; i < n_planes * GROUP / 4; i += THREADS)
#pragma unroll
            for (unsigned g = 0; g < N_GROUPS; g++)
#pragma unroll
                for (unsigned w = 0; w < STAGE_WORDS; w++)
                    __pipeline_memcpy_async(
                        &data[word / STAGE_WORDS % 2][g][w][i],
                        groups[g] + (word * GROUP_WORD + 4 * i) + w * GROUP_WORD, 16);
        __pipeline_commit();
    }

    // Calls use(word) for each of [begin, end), once its first n_planes are there.
    template <class Use>
    __device__ void stream(const uint32_t *const (&groups)[N_GROUPS], uint32_t begin, uint32_t end,
                           unsigned n_planes, Use use) {
        __syncthreads();
        fetch(groups, begin, n_planes);
        for (uint32_t word = begin; word < end; word += STAGE_WORDS) {
            __pipeline_wait_prior(0);
            __syncthreads();
            if (word + STAGE_WORDS < end) fetch(groups, word + STAGE_WORDS, n_planes);
#pragma unroll 1
            for (unsigned w = 0; w < STAGE_WORDS; w++)
                use(word + w);
        }
    }

    // Rows [4 * quad, 4 * quad + 4) of one plane.
    __device__ void read(unsigned group, uint32_t word, unsigned plane, unsigned quad,
                         uint32_t *rows) const {
        uint4 four =
            data[word / STAGE_WORDS % 2][group][word % STAGE_WORDS][plane * GROUP / 4 + quad];
        rows[0] = four.x, rows[1] = four.y, rows[2] = four.z, rows[3] = four.w;
    }
};

// The grid over a strip, without the references that come before its first query in a triangle.
// Queries vary fastest, so a group of references is fetched from memory once.
struct Tiles {
    uint32_t rows, first_query, n_down, first_reference, n_across;

    Tiles(const seine_strip &strip, uint32_t tile_rows)
        : rows(tile_rows), first_query(strip.first_query / rows * rows),
          n_down((uint32_t)seine_div_up(strip.first_query + strip.n_queries - first_query, rows)),
          first_reference(strip.space == SEINE_LATER_PAIRS ? strip.first_query / GROUP * GROUP : 0),
          n_across((uint32_t)(strip.stride - first_reference) / GROUP) {}
    uint32_t count() const { return n_down * n_across; }
    __device__ uint32_t query() const { return first_query + blockIdx.x % n_down * rows; }
    __device__ uint32_t reference() const { return first_reference + blockIdx.x / n_down * GROUP; }
};

// A thread takes four query rows of each query group and four reference rows.
__device__ unsigned query_quad() { return threadIdx.x / 16; }
__device__ unsigned reference_quad() { return threadIdx.x % 16; }

// For 4 x 4 pairs, turns zeros into the buckets of one word where each side's code is the greater.
template <int UNROLLED, unsigned N_GROUPS>
__device__ void order_word(const Stages<N_GROUPS> &stages, unsigned query_group, uint32_t word,
                           uint32_t (&above)[4][4], uint32_t (&below)[4][4]) {
#pragma unroll UNROLLED
    for (unsigned plane = 1; plane < SEINE_SLAB_PLANES; plane++) {
        uint32_t q[4], r[4];
        stages.read(query_group, word, plane, query_quad(), q);
        stages.read(N_GROUPS - 1, word, plane, reference_quad(), r);
#pragma unroll
        for (int i = 0; i < 16; i++) {
            uint32_t &up = above[i / 4][i % 4], &down = below[i / 4][i % 4];
            up = SEINE_GREATER_SO_FAR(q[i / 4], r[i % 4], up);
            down = SEINE_GREATER_SO_FAR(r[i % 4], q[i / 4], down);
        }
    }
}

__device__ const uint32_t *group_of(const seine_sliced &set, uint32_t n_buckets, uint32_t row) {
    return set.planes + group_offset(set.n_rows, n_buckets, row);
}

__device__ uint64_t &kept_word(const seine_strip &strip, uint32_t query, uint32_t reference) {
    return strip.kept[((query - strip.first_query) * strip.stride + reference) / 64];
}

// The 64 bits that 16 neighbouring threads hold 4 each of.
__device__ uint64_t join_nibbles(unsigned nibble) {
    uint64_t bits = (uint64_t)nibble << 4 * reference_quad();
#pragma unroll
    for (int distance = 1; distance < 16; distance *= 2)
        bits |= __shfl_xor_sync(ALL_LANES, bits, distance);
    return bits;
}

// Marks the pairs that an upper bound on shared buckets cannot rule out. A block takes 128 x 64.
__global__ void __launch_bounds__(THREADS, 2) bound_kernel(seine_strip strip, Tiles tiles) {
    extern __shared__ uint4 memory[];
    auto &stages = *reinterpret_cast<Stages<3> *>(memory);
    uint32_t query = tiles.query(), reference = tiles.reference(), n_buckets = strip.rule.n_buckets;
    const uint32_t *const groups[3] = {group_of(strip.queries, n_buckets, query),
                                       group_of(strip.queries, n_buckets, query + GROUP),
                                       group_of(strip.references, n_buckets, reference)};
    // Exact buckets won by the query in byte 0 and the reference in byte 1; above them, the other
    // buckets that are known to differ.
    uint32_t tally[2][4][4] = {};
    constexpr uint32_t EXACT_WORDS = SEINE_EXACT_BUCKETS / 32;
    stages.stream(groups, 0, EXACT_WORDS, SEINE_SLAB_PLANES, [&](uint32_t word) {
#pragma unroll
        for (unsigned g = 0; g < 2; g++) {
            uint32_t above[4][4] = {}, below[4][4] = {};
            order_word<4>(stages, g, word, above, below);
#pragma unroll
            for (int i = 0; i < 16; i++)
                tally[g][i / 4][i % 4] +=
                    __popc(above[i / 4][i % 4]) + (__popc(below[i / 4][i % 4]) << 8);
        }
    });
    uint32_t n_words = words_of(n_buckets);
    stages.stream(groups, EXACT_WORDS, n_words, strip.bound_planes + 1, [&](uint32_t word) {
        uint32_t differ[8][4], empty[8], q[8], r[4];
        auto read = [&](unsigned plane, uint32_t *rows) {
            stages.read(0, word, plane, query_quad(), rows);
            stages.read(1, word, plane, query_quad(), rows + 4);
        };
        read(0, empty);
        read(1, q);
        stages.read(2, word, 1, reference_quad(), r);
#pragma unroll
        for (int i = 0; i < 32; i++)
            differ[i / 4][i % 4] = empty[i / 4] | (q[i / 4] ^ r[i % 4]);
#pragma unroll 2
        for (unsigned plane = 2; plane <= strip.bound_planes; plane++) {
            read(plane, q);
            stages.read(2, word, plane, reference_quad(), r);
#pragma unroll
            for (int i = 0; i < 32; i++)
                differ[i / 4][i % 4] |= q[i / 4] ^ r[i % 4];
        }
#pragma unroll
        for (int i = 0; i < 32; i++)
            tally[i / 16][i / 4 % 4][i % 4] += __popc(differ[i / 4][i % 4]) << 16;
    });
#pragma unroll
    for (int i = 0; i < 8; i++) {
        unsigned open = 0;
#pragma unroll
        for (int j = 0; j < 4; j++) {
            uint32_t counts = tally[i / 4][i % 4][j], up = counts & 255, down = counts >> 8 & 255;
            uint32_t most_shared = n_words * 32 - (counts >> 16) - up - down;
            open |= (most_shared >= strip.least_shared[min(up, down)]) << j;
        }
        uint64_t bits = join_nibbles(open);
        uint32_t row = query + i / 4 * GROUP + 4 * query_quad() + i % 4;
        if (reference_quad() == 0 && row - strip.first_query < strip.n_queries)
            kept_word(strip, row, reference) = bits;
    }
}

__device__ bool keep_pair(const seine_strip &strip, uint32_t query, uint32_t reference,
                          seine_counts counts) {
    if (!seine_keeps(&strip.rule, counts, seine_strip_collision(&strip, query, reference)))
        return false;
    strip.cells[(query - strip.first_query) * strip.stride + reference] = seine_counts_pack(counts);
    return true;
}

// A warp counts one reference against the queries of a square that `rows` marks, into consecutive
// `counts`. The reference stays in registers and out of the L1 cache, which then holds the queries.
__device__ void count_column(const seine_strip &strip, uint32_t query, uint64_t rows,
                             uint32_t reference, seine_counts *counts) {
    uint32_t n_words = words_of(strip.rule.n_buckets);
    uint64_t row_words = seine_sliced_row_words(strip.rule.n_buckets);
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
                __ldcg(planes_of(strip.references, reference) + (bit + 1) * SEINE_SLAB_WORDS / 2);
        seine_counts *next = counts;
        for (uint64_t left = rows; left; left &= left - 1, next++) {
            const unsigned long long *planes =
                planes_of(strip.queries, query + __ffsll((long long)left) - 1);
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

__device__ void settle_square(const seine_strip &strip, uint32_t query, uint32_t reference,
                              Stages<2> &stages, uint64_t *open) {
    uint32_t n_buckets = strip.rule.n_buckets;
    const uint32_t *const groups[2] = {group_of(strip.queries, n_buckets, query),
                                       group_of(strip.references, n_buckets, reference)};
    seine_counts counts[4][4] = {};
    stages.stream(groups, 0, words_of(n_buckets), SEINE_SLAB_PLANES, [&](uint32_t word) {
        uint32_t above[4][4] = {}, below[4][4] = {}, empty[4];
        order_word<SEINE_CODE_BITS>(stages, 0, word, above, below);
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
                kept |= keep_pair(strip, query + row, reference + column, counts[i][j]) << j;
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

    __device__ static bool has_row(const seine_strip &strip, uint32_t query) {
        return threadIdx.x < GROUP && query + threadIdx.x - strip.first_query < strip.n_queries;
    }

    __device__ void load(const seine_strip &strip, uint32_t query, uint32_t reference) {
        uint64_t bits = has_row(strip, query)
                            ? seine_strip_row(&strip, query + threadIdx.x, reference / 64)
                            : 0;
        if (bits && strip.bound_planes) bits &= kept_word(strip, query + threadIdx.x, reference);
        if (threadIdx.x < GROUP) open[threadIdx.x] = bits;
        if (threadIdx.x == 0) n_open = 0;
        __syncthreads();
        if (bits) atomicAdd(&n_open, seine_popcount(bits));
        __syncthreads();
    }

    __device__ void store(const seine_strip &strip, uint32_t query, uint32_t reference) const {
        __syncthreads();
        if (has_row(strip, query))
            kept_word(strip, query + threadIdx.x, reference) = open[threadIdx.x];
    }
};

// These two count the open pairs exactly, and leave only the kept ones marked. This one runs first
// and takes the squares with few.
__global__ void __launch_bounds__(SPARSE_THREADS, 5) sparse_kernel(seine_strip strip, Tiles tiles) {
    __shared__ Square square;
    __shared__ uint16_t listed[DENSE_PAIRS];
    __shared__ seine_counts counts[DENSE_PAIRS];
    __shared__ uint32_t n_listed;
    uint32_t query = tiles.query(), reference = tiles.reference();
    if (threadIdx.x == 0) n_listed = 0;
    square.load(strip, query, reference);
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
        count_column(strip, query, rows, reference + column, counts + at);
    }
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < square.n_open; i += SPARSE_THREADS) {
        unsigned row = listed[i] / GROUP, column = listed[i] % GROUP;
        if (!keep_pair(strip, query + row, reference + column, counts[i]))
            atomicAnd(reinterpret_cast<unsigned long long *>(square.open + row), ~(1ULL << column));
    }
    square.store(strip, query, reference);
}

__global__ void __launch_bounds__(THREADS, 2) dense_kernel(seine_strip strip, Tiles tiles) {
    __shared__ Square square;
    __shared__ Stages<2> stages;
    uint32_t query = tiles.query(), reference = tiles.reference();
    square.load(strip, query, reference);
    if (square.n_open <= (strip.bound_planes ? DENSE_PAIRS : 0)) return;
    settle_square(strip, query, reference, stages, square.open);
    square.store(strip, query, reference);
}

} // namespace

void slice(seine_stream *stream, const uint16_t *codes, uint32_t n_buckets, uint32_t first,
           uint32_t count, uint32_t n_rows, uint32_t *planes) {
    Launch(stream).over((uint64_t)count * words_of(n_buckets) * WARP, slice_kernel, codes,
                        n_buckets, first, count, n_rows, planes);
}

void compare(seine_stream *stream, const seine_strip *strip) {
    Launch launch(stream);
    Stream &queue = launch.stream;
    Tiles tall(*strip, 2 * GROUP), squares(*strip, GROUP);
    queue.check(
        cudaMemsetAsync(strip->kept, 0, strip->n_queries * strip->stride / 8, queue.handle()));
    if (strip->bound_planes) {
        queue.check(cudaFuncSetAttribute(bound_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                         sizeof(Stages<3>)));
        launch.run(bound_kernel, tall.count(), THREADS, sizeof(Stages<3>), *strip, tall);
        launch.run(sparse_kernel, squares.count(), SPARSE_THREADS, 0, *strip, squares);
    }
    launch.run(dense_kernel, squares.count(), THREADS, 0, *strip, squares);
    select_kept(launch, *strip);
}

} // namespace seine
