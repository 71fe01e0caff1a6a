// A run is a series of k-mers with one minimizer. A warp lists the runs of its stretch, so that
// they can be shared out evenly among its lanes.
#pragma once

#include "kernels/cuda/minimizers.cuh"

namespace seine {

// A stretch of random DNA has about 150 runs. One with more is listed in several rounds.
constexpr unsigned RUNS_PER_ROUND = 256;
constexpr unsigned POSITION_BITS = 10;

template <class Shape> struct Workspace {
    union {
        typename Shape::Scratch scratch;
        uint64_t runs[RUNS_PER_ROUND + LANE_KMERS];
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

__device__ inline uint32_t find_breaks(const LeastKeys &least, uint32_t starts) {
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

// Of an entry of space.runs as serve_stretch lists it.
__device__ inline uint64_t block_of(uint64_t keys, uint64_t n_blocks) {
    return seine_main_block((uint32_t)keys, (uint32_t)(keys >> 32), n_blocks);
}
__device__ inline unsigned position_of(uint64_t keys) { return (unsigned)(keys >> 48); }

__device__ inline void add_to_plane(uint32_t *plane, unsigned position, uint32_t bits) {
    uint64_t placed = (uint64_t)bits << position % LANE_KMERS;
    atomicOr(plane + position / LANE_KMERS, (uint32_t)placed);
    if (placed >> 32) atomicOr(plane + position / LANE_KMERS + 1, (uint32_t)(placed >> 32));
}

// Hashes a stretch and calls serve(begin, end) on each round's part of space.runs.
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
    for (unsigned base = 0, begin = 0; base + begin < total; base += RUNS_PER_ROUND) {
        bool mine = before - base < RUNS_PER_ROUND;
        unsigned last_lane = 31 - __clz((int)__ballot_sync(ALL_LANES, mine));
        unsigned end = __shfl_sync(ALL_LANES, through, (int)last_lane) - base;
        __syncwarp();
        uint32_t listed = mine ? heads : 0;
        uint2 *entry = reinterpret_cast<uint2 *>(space.runs) + before % RUNS_PER_ROUND;
#pragma unroll
        for (int i = 0; i < LANE_KMERS; i++) {
            // The minor key's top half repeats the major's, so the position takes its place.
            if (listed & 1U << i)
                *entry++ = {least.major[i],
                            __byte_perm(least.minor[i], lane() * LANE_KMERS + i, 0x5410)};
        }
        __syncwarp();
        serve(begin, end);
        begin = end > RUNS_PER_ROUND ? end - RUNS_PER_ROUND : 0;
    }
    __syncwarp();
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

} // namespace seine
