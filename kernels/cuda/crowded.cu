// A build's passes over the k-mers of crowded blocks, which need only a bit for each block.
#include "kernels/cuda/runs.cuh"

namespace seine {
namespace {

__global__ void mark_kernel(const uint64_t *blocks, uint64_t n_blocks, uint32_t crowded_above,
                            uint32_t *map) {
    for (uint64_t i = first_thread_item(); i < seine_round_up(n_blocks, 64); i += thread_stride()) {
        uint64_t block[SEINE_BLOCK_WORDS] = {};
        if (i < n_blocks) load_block(blocks + i * SEINE_BLOCK_WORDS, block);
        uint32_t bits = __ballot_sync(ALL_LANES, seine_block_fill(block) > crowded_above);
        if (lane() == 0) map[i / WARP] = bits;
    }
}

template <class Shape>
__global__ void __launch_bounds__(Shape::WARPS *WARP, Shape::MIN_BLOCKS)
    find_kernel(seine_filter filter, const uint32_t *map, seine_kmers kmers, uint32_t *crowded) {
    __shared__ Workspace<Shape> spaces[Shape::WARPS];
    Workspace<Shape> &space = spaces[threadIdx.x / WARP];
    auto serve = [&](unsigned begin, unsigned end) {
#pragma unroll 2
        for (unsigned i = begin + lane(); i < end; i += WARP) {
            uint64_t block = block_of(space.runs[i], filter.main.n_blocks);
            if (!(__ldg(map + block / WARP) >> block % WARP & 1)) continue;
            Run run(position_of(space.runs[i]), space, 1);
            add_to_plane(space.found[0], run.position, (1U << run.length) - 1);
        }
    };
    for (uint64_t i = first_thread_item() / WARP; i * SEINE_STRETCH < kmers.n_positions;
         i += thread_stride() / WARP) {
        space.found[0][lane()] = 0;
        serve_stretch<Shape>(filter, kmers, i, space, serve);
        if (plane_has_half(kmers, i * WARP + lane()))
            crowded[i * WARP + lane()] = space.found[0][lane()];
    }
}

} // namespace

void mark_crowded(seine_stream *stream, const uint64_t *blocks, uint64_t n_blocks,
                  uint32_t crowded_above, uint64_t *map) {
    Launch(stream).over(n_blocks, mark_kernel, blocks, n_blocks, crowded_above,
                        reinterpret_cast<uint32_t *>(map));
}

void find_crowded(seine_stream *stream, const seine_filter *filter, const uint64_t *map,
                  const seine_kmers *kmers, uint64_t *crowded) {
    Launch launch(stream);
    with_shape(filter->shape, [&](auto shape) {
        using Shape = decltype(shape);
        launch.run(find_kernel<Shape>, launch.grid(Stretches::all(*kmers).n_all, Shape::WARPS),
                   Shape::WARPS * WARP, 0, *filter, reinterpret_cast<const uint32_t *>(map), *kmers,
                   reinterpret_cast<uint32_t *>(crowded));
    });
}

} // namespace seine
