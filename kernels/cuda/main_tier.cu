// Insert and lookup in the main tier. A run is a series of k-mers with one minimizer. A warp lists
// the runs of its stretch and then shares them out evenly, one memory request a run.
#include "kernels/cuda/minimizers.cuh"

namespace seine {
namespace {

// A stretch of random DNA has about 150 runs. One with more is served in several helpings.
constexpr unsigned HELPING = 256;
constexpr unsigned POSITION_BITS = 10;
constexpr uint64_t ELSEWHERE = UINT64_MAX;

template <class Shape> struct Workspace {
    union {
        typename Shape::Scratch scratch;
        uint64_t runs[HELPING + LANE_KMERS];
    };
    uint32_t seeds[SLOTS + 3 * WARP];
    uint32_t breaks[WARP + 1]; // plane of the positions where a run cannot go on
    uint32_t found[2][WARP + 1];
};

struct Run {
    uint64_t block;
    unsigned position, length, first_slot, n_seeds;

    template <class Shape>
    __device__ Run(uint64_t entry, const Workspace<Shape> &space, unsigned smers)
        : block(entry >> POSITION_BITS), position((unsigned)entry % SEINE_STRETCH) {
        const uint32_t *breaks = space.breaks + position / LANE_KMERS;
        length = __ffs((int)(__funnelshift_r(breaks[0], breaks[1], position) >> 1));
        first_slot = slot_of(position);
        n_seeds = slot_of(position + length + smers - 2) - first_slot + 1;
    }
};

__device__ uint32_t find_breaks(const LeastKeys &least, uint32_t starts) {
    uint32_t major = __shfl_up_sync(ALL_LANES, least.major[LANE_KMERS - 1], 1);
    uint32_t minor = __shfl_up_sync(ALL_LANES, least.minor[LANE_KMERS - 1], 1);
    uint32_t earlier = __shfl_up_sync(ALL_LANES, starts, 1);
    uint32_t breaks = ~(starts & __funnelshift_l(lane() ? earlier : 0, starts, 1));
#pragma unroll
    for (int i = 0; i < LANE_KMERS; i++) {
        if (least.major[i] != major || least.minor[i] != minor) breaks |= 1U << i;
        major = least.major[i];
        minor = least.minor[i];
    }
    // A break in every 16 positions keeps runs through repeats below 32 k-mers.
    if (!(breaks & 0xFFFF)) breaks |= 1;
    if (!(breaks >> 16)) breaks |= 1U << 16;
    return breaks;
}

// From a run's keys and position to its block in the shard and position.
__device__ uint64_t locate(const seine_tier &tier, uint64_t keys) {
    uint64_t block = seine_main_block((uint32_t)keys, (uint32_t)(keys >> 32), tier.n_blocks);
    return seine_tier_owns(&tier, block) ? (block - tier.first) << POSITION_BITS | keys >> 48
                                         : ELSEWHERE;
}

// Hashes a stretch and calls serve(begin, end) on each helping of space.runs.
template <class Shape, class Serve>
__device__ void serve_stretch(const seine_filter &filter, const seine_kmers &kmers,
                              uint64_t stretch, Workspace<Shape> &space, Serve serve) {
    uint32_t starts = starts_half(kmers, stretch * WARP + lane());
    LeastKeys least;
    Shape::hash(filter.shape, kmers, stretch, space.scratch, space.seeds, least);
    uint32_t breaks = find_breaks(least, starts), heads = breaks & starts;
    space.breaks[lane()] = breaks;
    if (lane() == 0) space.breaks[WARP] = 1;

    unsigned through = warp_prefix_sum(__popc(heads)), before = through - __popc(heads);
    unsigned total = __shfl_sync(ALL_LANES, through, WARP - 1);
    for (unsigned base = 0, begin = 0; base + begin < total; base += HELPING) {
        bool mine = before - base < HELPING;
        unsigned last_lane = 31 - __clz((int)__ballot_sync(ALL_LANES, mine));
        unsigned end = __shfl_sync(ALL_LANES, through, (int)last_lane) - base;
        __syncwarp();
        uint32_t listed = mine ? heads : 0;
        uint2 *entry = reinterpret_cast<uint2 *>(space.runs) + before % HELPING;
#pragma unroll
        for (int i = 0; i < LANE_KMERS; i++) {
            // The minor key's top half repeats the major's, so the position takes its place.
            if (listed & 1U << i)
                *entry++ = {least.major[i],
                            __byte_perm(least.minor[i], lane() * LANE_KMERS + i, 0x5410)};
        }
        __syncwarp();
        serve(begin, end);
        begin = end > HELPING ? end - HELPING : 0;
    }
    __syncwarp();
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
            if (space.runs[i] == ELSEWHERE) continue;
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
        to.entry = i < end ? locate(filter.main, space.runs[i]) : ELSEWHERE;
        if (to.entry != ELSEWHERE)
            load_block(filter.main.words + (to.entry >> POSITION_BITS) * SEINE_BLOCK_WORDS,
                       to.block);
    };
    auto answer = [&](const Request &from) {
        if (from.entry == ELSEWHERE) return;
        Run run(from.entry, space, Shape::smers(filter.shape));
        uint32_t passed =
            test_run<Shape>(filter.shape, run, space.seeds + run.first_slot, from.block);
        if (!passed) return;
        uint32_t *plane = space.found[seine_block_fill(from.block) > filter.crowded_above];
        uint64_t placed = (uint64_t)passed << run.position % LANE_KMERS;
        atomicOr(plane + run.position / LANE_KMERS, (uint32_t)placed);
        if (placed >> 32) atomicOr(plane + run.position / LANE_KMERS + 1, (uint32_t)(placed >> 32));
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

// Calls `use` with the first of Shapes that fits.
template <class... Shapes, class Use> void with_first_fit(const seine_shape &shape, Use use) {
    (void)((Shapes::fits(shape) && (use(Shapes()), true)) || ...);
}

// The specialised lengths are those that `--minimizer auto` picks, up to 350 G k-mers.
template <class Use> void with_shape(const seine_shape &shape, Use use) {
    with_first_fit<DefaultShape<16>, DefaultShape<17>, DefaultShape<18>, DefaultShape<19>,
                   DefaultShape<20>, DefaultShape<21>, DefaultShape<22>, AnyShape<SEINE_DNA_BITS>,
                   AnyShape<SEINE_PROTEIN_BITS>, AnyShape<SEINE_CODON_BITS>>(shape, use);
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

void lookup_main_stretches(Launch &launch, const seine_filter &filter, const seine_kmers &kmers,
                           Stretches stretches, uint64_t *hits, uint64_t *doubtful) {
    with_shape(filter.shape, [&](auto shape) {
        using Shape = decltype(shape);
        launch.run(lookup_kernel<Shape>, launch.grid(stretches.n_all, Shape::WARPS),
                   Shape::WARPS * WARP, 0, filter, kmers, stretches,
                   reinterpret_cast<uint32_t *>(hits), reinterpret_cast<uint32_t *>(doubtful));
    });
}

void lookup_stretches(Launch &launch, const seine_filter &filter, const seine_kmers &kmers,
                      Stretches stretches, uint64_t *hits, uint64_t *doubtful) {
    lookup_main_stretches(launch, filter, kmers, stretches, hits, doubtful);
    if (filter.overflow.n_blocks)
        lookup_overflow_stretches(launch, filter, seine_kmers_at(&kmers, doubtful), stretches,
                                  hits);
}

} // namespace seine
