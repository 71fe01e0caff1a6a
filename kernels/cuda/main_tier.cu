// Insert and lookup in the main tier, with one memory request a run.
#include "kernels/cuda/runs.cuh"

namespace seine {
namespace {

constexpr uint64_t NO_RUN = UINT64_MAX;

// From a run's keys and position to its block and position.
__device__ uint64_t locate(const seine_tier &tier, uint64_t keys) {
    return block_of(keys, tier.n_blocks) << POSITION_BITS | position_of(keys);
}

// Four lanes each write one word of a run's block, so that the run is one memory request.
template <class Shape>
__global__ void __launch_bounds__(Shape::WARPS *WARP, Shape::MIN_BLOCKS)
    insert_kernel(seine_filter filter, seine_kmers kmers, uint64_t n_stretches) {
    __shared__ Workspace<Shape> spaces[Shape::WARPS];
    Workspace<Shape> &space = spaces[threadIdx.x / WARP];
    unsigned word = lane() % SEINE_BLOCK_WORDS;
    auto serve = [&](unsigned begin, unsigned end) {
        for (unsigned i = begin + lane(); i < end; i += WARP)
            space.runs[i] = locate(filter.main, space.runs[i]);
        __syncwarp();
        for (unsigned i = begin + lane() / SEINE_BLOCK_WORDS; i < end;
             i += WARP / SEINE_BLOCK_WORDS) {
            Run run(space.runs[i], space, Shape::smers(filter.shape));
            const uint32_t *seeds = space.seeds + run.first_slot;
            uint64_t bits = 0;
            // A short run repeats its last seed, which costs less than a branch.
            unsigned last_byte = (run.first_slot + run.n_seeds - 1) * sizeof *seeds;
#pragma unroll
            for (unsigned j = 0; j != Shape::USUAL_SEEDS; j++) {
                unsigned byte = min((run.first_slot + j) * (unsigned)sizeof *seeds, last_byte);
                const char *at = reinterpret_cast<const char *>(space.seeds) + byte;
                bits |= 1ULL << seine_seed_bit(*reinterpret_cast<const uint32_t *>(at), word);
            }
#pragma unroll 2
            for (unsigned j = Shape::USUAL_SEEDS; j < run.n_seeds; j++) {
                uint32_t seed = seeds[j];
                bits |= 1ULL << seine_seed_bit(seed, word);
#pragma unroll 1
                for (unsigned round = 1; round < Shape::rounds(filter.shape); round++)
                    bits |= 1ULL << seine_seed_bit(seed = seine_next_seed(seed), word);
            }
            or_word(filter.main.words + run.block * SEINE_BLOCK_WORDS + word, bits);
        }
    };
    for (uint64_t i = first_thread_item() / WARP; i < n_stretches; i += thread_stride() / WARP)
        serve_stretch<Shape>(filter, kmers, i, space, serve);
}

struct Request {
    uint64_t entry, block[SEINE_BLOCK_WORDS];
};

// One bit for each k-mer of a run: whether the block has all of its s-mers.
template <class Shape>
__device__ uint32_t test_run(const seine_shape &shape, const Run &run, const uint32_t *seeds,
                             const uint64_t (&block)[SEINE_BLOCK_WORDS]) {
    uint32_t usual = 0;
#pragma unroll
    for (int j = 0; j != Shape::USUAL_SEEDS; j++)
        usual = __funnelshift_r(usual, seine_block_has(block, seeds[j]), 1);
    uint64_t present = (uint64_t)usual >> (32 - Shape::USUAL_SEEDS);
#pragma unroll 2
    for (unsigned j = Shape::USUAL_SEEDS; j < run.n_seeds; j++) {
        uint32_t seed = seeds[j], has = seine_block_has(block, seed);
#pragma unroll 1
        for (unsigned round = 1; round < Shape::rounds(shape); round++)
            has &= seine_block_has(block, seed = seine_next_seed(seed));
        present |= (uint64_t)has << j;
    }
    // A run of at most 62 s-mers crosses at most two spare slots, 32 positions apart.
    uint64_t before_spare = seine_low_bits(LANE_KMERS - run.position % LANE_KMERS);
    present = (present & before_spare) | (present >> 1 & ~before_spare);
    before_spare = before_spare << LANE_KMERS | UINT32_MAX;
    present = (present & before_spare) | (present >> 1 & ~before_spare);
    return (uint32_t)seine_all_of_next(present, Shape::smers(shape)) & ((1U << run.length) - 1);
}

template <class Shape>
__global__ void __launch_bounds__(Shape::WARPS *WARP, Shape::MIN_BLOCKS)
    lookup_kernel(seine_filter filter, seine_kmers kmers, Stretches stretches, uint32_t *hits,
                  uint32_t *doubtful) {
    __shared__ Workspace<Shape> spaces[Shape::WARPS];
    Workspace<Shape> &space = spaces[threadIdx.x / WARP];
    auto request = [&](unsigned i, unsigned end, Request &to) {
        to.entry = i < end ? locate(filter.main, space.runs[i]) : NO_RUN;
        if (to.entry != NO_RUN)
            load_block(filter.main.words + (to.entry >> POSITION_BITS) * SEINE_BLOCK_WORDS,
                       to.block);
    };
    auto answer = [&](const Request &from) {
        if (from.entry == NO_RUN) return;
        Run run(from.entry, space, Shape::smers(filter.shape));
        uint32_t passed =
            test_run<Shape>(filter.shape, run, space.seeds + run.first_slot, from.block);
        if (passed)
            add_to_plane(space.found[seine_block_fill(from.block) > filter.crowded_above],
                         run.position, passed);
    };
    // The next blocks are on their way while these are tested. Prefetching into L2 instead is
    // slower: the memory system serves such pairs of requests at only 60% of its rate.
    auto serve = [&](unsigned begin, unsigned end) {
        Request now = {}, next = {};
        request(begin + lane(), end, next);
        for (unsigned i = begin + lane(); i < end; i += WARP) {
            now = next;
            request(i + WARP, end, next);
            answer(now);
        }
    };
    uint64_t count = stretches.count();
    for (uint64_t i = first_thread_item() / WARP; i < count; i += thread_stride() / WARP) {
        uint64_t stretch = stretches[i], half = stretch * WARP + lane();
        space.found[0][lane()] = space.found[1][lane()] = 0;
        serve_stretch<Shape>(filter, kmers, stretch, space, serve);
        if (!plane_has_half(kmers, half)) continue;
        hits[half] = space.found[0][lane()];
        doubtful[half] = space.found[1][lane()];
    }
}

} // namespace

void insert(seine_stream *stream, const seine_filter *filter, const seine_kmers *kmers) {
    Launch launch(stream);
    uint64_t n_stretches = Stretches::all(*kmers).n_all;
    with_shape(filter->shape, [&](auto shape) {
        using Shape = decltype(shape);
        launch.run(insert_kernel<Shape>, launch.grid(n_stretches, Shape::WARPS),
                   Shape::WARPS * WARP, 0, *filter, *kmers, n_stretches);
    });
}

void lookup_stretches(Launch &launch, const seine_filter &filter, const seine_kmers &kmers,
                      Stretches stretches, uint64_t *hits, uint64_t *doubtful) {
    with_shape(filter.shape, [&](auto shape) {
        using Shape = decltype(shape);
        launch.run(lookup_kernel<Shape>, launch.grid(stretches.n_all, Shape::WARPS),
                   Shape::WARPS * WARP, 0, filter, kmers, stretches,
                   reinterpret_cast<uint32_t *>(hits), reinterpret_cast<uint32_t *>(doubtful));
    });
    if (filter.overflow.n_blocks)
        lookup_overflow_stretches(launch, filter, seine_kmers_at(&kmers, doubtful), stretches,
                                  hits);
}

} // namespace seine
