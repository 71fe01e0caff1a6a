// The fast path of a comparison, which rules out most pairs on few planes.
#include "kernels/cuda/planes.cuh"

namespace seine {
namespace {

// Marks the pairs that an upper bound on shared buckets cannot rule out. A block takes 128 x 64.
__global__ void __launch_bounds__(THREADS, 2) bound_kernel(seine_query_batch batch, Tiles tiles) {
    extern __shared__ uint4 memory[];
    auto &stages = *reinterpret_cast<Stages<3> *>(memory);
    uint32_t query = tiles.query(), reference = tiles.reference(), n_buckets = batch.rule.n_buckets;
    const uint32_t *const groups[3] = {group_of(batch.queries, n_buckets, query),
                                       group_of(batch.queries, n_buckets, query + GROUP),
                                       group_of(batch.references, n_buckets, reference)};
    // First the ordered buckets that the query wins, and in the upper half the reference.
    uint32_t tally[2][4][4] = {};
    const seine_bound &bound = batch.bound;
    Planes high = {SEINE_SLAB_PLANES - bound.high_planes, SEINE_SLAB_PLANES},
           low = {0, bound.low_planes + 1};
    stages.stream(groups, 0, bound.ordered_words, high, [&](uint32_t word) {
#pragma unroll
        for (unsigned g = 0; g < 2; g++) {
            uint32_t above[4][4], below[4][4];
            order_word<1>(stages, g, word, high.begin, above, below);
#pragma unroll
            for (int i = 0; i < 16; i++)
                tally[g][i / 4][i % 4] +=
                    __popc(above[i / 4][i % 4]) + (__popc(below[i / 4][i % 4]) << 16);
        }
    });
    // From here on, the buckets known to differ plus those that a kept pair must share.
#pragma unroll
    for (int i = 0; i < 32; i++) {
        uint32_t &own = tally[i / 16][i / 4 % 4][i % 4], up = own & 0xFFFF, down = own >> 16;
        own = up + down + bound.least_shared[min(up, down)];
    }
    uint32_t n_words = words_of(n_buckets);
    stages.stream(groups, bound.ordered_words, n_words, low, [&](uint32_t word) {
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
        // Unrolled, the addresses are constants; computing them took an eighth of the logic unit.
#pragma unroll
        for (unsigned plane = 2; plane <= SEINE_CODE_BITS; plane++) {
            if (plane > bound.low_planes) break;
            read(plane, q);
            stages.read(2, word, plane, reference_quad(), r);
#pragma unroll
            for (int i = 0; i < 32; i++)
                differ[i / 4][i % 4] |= q[i / 4] ^ r[i % 4];
        }
#pragma unroll
        for (int i = 0; i < 32; i++)
            tally[i / 16][i / 4 % 4][i % 4] += __popc(differ[i / 4][i % 4]);
    });
#pragma unroll
    for (int i = 0; i < 8; i++) {
        unsigned open = 0;
#pragma unroll
        for (int j = 0; j < 4; j++)
            open |= (tally[i / 4][i % 4][j] <= n_words * 32) << j;
        uint64_t bits = join_nibbles(open);
        uint32_t row = query + i / 4 * GROUP + 4 * query_quad() + i % 4;
        if (reference_quad() == 0 && row - batch.first_query < batch.n_queries)
            kept_word(batch, row, reference) = bits;
    }
}

} // namespace

void mark_open_pairs(Launch &launch, const seine_query_batch &batch) {
    Tiles tiles(batch, 2 * GROUP);
    launch.stream.check(cudaFuncSetAttribute(
        bound_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Stages<3>)));
    launch.run(bound_kernel, tiles.count(), THREADS, sizeof(Stages<3>), batch, tiles);
}

} // namespace seine
