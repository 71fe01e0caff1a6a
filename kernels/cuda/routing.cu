// Sorting k-mers by the rank that owns them, and serving what other ranks sent.
#include "kernels/cuda/buckets.cuh"
#include "kernels/cuda/runs.cuh"

namespace seine {
namespace {

template <class Shape>
__global__ void __launch_bounds__(Shape::WARPS *WARP, Shape::MIN_BLOCKS)
    route_runs_kernel(seine_filter filter, seine_kmers kmers, seine_buckets buckets,
                      seine_owners owners, unsigned longest) {
    __shared__ Workspace<Shape> spaces[Shape::WARPS];
    Workspace<Shape> &space = spaces[threadIdx.x / WARP];
    for (uint64_t stretch = first_thread_item() / WARP; stretch * SEINE_STRETCH < kmers.n_positions;
         stretch += thread_stride() / WARP) {
        serve_stretch<Shape>(filter, kmers, stretch, space, [&](unsigned begin, unsigned end) {
            for (unsigned base = begin; base < end; base += WARP) {
                bool present = base + lane() < end;
                uint64_t keys = space.runs[present ? base + lane() : base];
                uint64_t block = block_of(keys, filter.main.n_blocks);
                Run whole(position_of(keys), space, 1);
                uint64_t position = stretch * SEINE_STRETCH + whole.position;
                for (unsigned left = present ? whole.length : 0;
                     __any_sync(ALL_LANES, left != 0);) {
                    unsigned length = min(left, longest);
                    seine_run run =
                        seine_run_of(&kmers, Shape::SYMBOL_BITS, position, length, block);
                    append(buckets, length != 0, seine_owner(owners, block), position,
                           make_ulonglong2(run.low, run.high));
                    position += length;
                    left -= length;
                }
            }
        });
    }
}

__device__ seine_run load_run(const void *runs, uint64_t i) {
    ulonglong2 both = __ldg(static_cast<const ulonglong2 *>(runs) + i);
    return {both.x, both.y};
}

// A lane works out a run's bits, and then four lanes write its block, as one memory request.
__global__ void insert_runs_kernel(seine_filter filter, const void *runs, uint64_t n_runs) {
    __shared__ uint64_t all_bits[THREADS / WARP][WARP * SEINE_BLOCK_WORDS];
    __shared__ uint64_t *all_blocks[THREADS / WARP][WARP];
    uint64_t *bits = all_bits[threadIdx.x / WARP], **blocks = all_blocks[threadIdx.x / WARP];
    for (uint64_t base = first_thread_item() - lane(); base < n_runs; base += thread_stride()) {
        unsigned count = (unsigned)seine_min(n_runs - base, WARP);
        seine_run run = load_run(runs, base + min(lane(), count - 1));
        uint64_t own[SEINE_BLOCK_WORDS] = {};
        blocks[lane()] = seine_run_block(&filter.main, run);
        for (unsigned left = seine_run_smers(&filter.shape, run); left; left--) {
            uint32_t seed = seine_run_take_seed(&filter.shape, &run);
#pragma unroll 1
            for (unsigned hashes = filter.shape.hashes;; seed = seine_next_seed(seed)) {
#pragma unroll
                for (unsigned word = 0; word < SEINE_BLOCK_WORDS; word++)
                    own[word] |= 1ULL << seine_seed_bit(seed, word);
                if (!(hashes -= SEINE_BLOCK_WORDS)) break;
            }
        }
#pragma unroll
        for (unsigned word = 0; word < SEINE_BLOCK_WORDS; word++)
            bits[lane() * SEINE_BLOCK_WORDS + word] = own[word];
        __syncwarp();
        for (unsigned i = lane(); i < count * SEINE_BLOCK_WORDS; i += WARP)
            or_word(blocks[i / SEINE_BLOCK_WORDS] + i % SEINE_BLOCK_WORDS, bits[i]);
        __syncwarp();
    }
}

__global__ void lookup_runs_kernel(seine_filter filter, const void *runs, uint64_t n_runs,
                                   seine_answer *answers) {
    for (uint64_t i = first_thread_item(); i < n_runs; i += thread_stride()) {
        seine_run run = load_run(runs, i), rest = run;
        uint64_t block[SEINE_BLOCK_WORDS], present = 0;
        load_block(seine_run_block(&filter.main, run), block);
        for (unsigned j = 0; j < seine_run_smers(&filter.shape, run); j++) {
            uint32_t seed = seine_run_take_seed(&filter.shape, &rest),
                     has = seine_block_has(block, seed);
#pragma unroll 1
            for (unsigned round = 1; round < filter.shape.hashes / SEINE_BLOCK_WORDS; round++)
                has &= seine_block_has(block, seed = seine_next_seed(seed));
            present |= (uint64_t)has << j;
        }
        answers[i] = seine_answer_of(&filter, run, block, present);
    }
}

// A lane takes 32 positions.
__global__ void route_hashes_kernel(seine_filter filter, seine_kmers kmers, seine_buckets buckets,
                                    seine_owners owners) {
    for (uint64_t half = first_thread_item(); (half - lane()) * WARP < kmers.n_positions;
         half += thread_stride()) {
        for (uint32_t left = starts_half(kmers, half); __any_sync(ALL_LANES, left != 0);
             left &= left - 1) {
            uint64_t position = half * WARP + (left ? __ffs((int)left) - 1 : 0);
            uint64_t hash = seine_overflow_hash(
                &filter.shape, seine_window(&kmers, position, filter.shape.symbol_bits));
            append(buckets, left != 0,
                   seine_owner(owners, seine_reduce(hash, filter.overflow.n_blocks)), position,
                   hash);
        }
    }
}

__global__ void insert_hashes_kernel(seine_tier tier, const uint64_t *hashes, uint64_t n_hashes) {
    for (uint64_t i = first_thread_item(); i < n_hashes * SEINE_BLOCK_WORDS; i += thread_stride()) {
        uint64_t hash = hashes[i / SEINE_BLOCK_WORDS];
        unsigned word = i % SEINE_BLOCK_WORDS;
        or_word(seine_tier_block(&tier, seine_reduce(hash, tier.n_blocks)) + word,
                seine_overflow_bits(hash, word));
    }
}

__global__ void lookup_hashes_kernel(seine_tier tier, const uint64_t *hashes, uint64_t n_hashes,
                                     seine_answer *answers) {
    for (uint64_t i = first_thread_item(); i < n_hashes; i += thread_stride()) {
        uint64_t block[SEINE_BLOCK_WORDS];
        load_block(seine_tier_block(&tier, seine_reduce(hashes[i], tier.n_blocks)), block);
        answers[i] = seine_overflow_has(block, hashes[i]);
    }
}

// A row of the grid takes one rank's bucket.
__global__ void place_kernel(seine_buckets buckets, uint64_t *hits, uint64_t *doubtful) {
    size_t first = (size_t)blockIdx.y * buckets.capacity,
           count = buckets.counts[(size_t)blockIdx.y * SEINE_COUNT_STRIDE];
    for (uint64_t i = first_thread_item(); i < count; i += thread_stride()) {
        unsigned answer = static_cast<const seine_answer *>(buckets.answers)[first + i];
        if (!answer) continue;
        uint32_t position = buckets.positions[first + i];
        uint64_t passed = answer % SEINE_ANSWER_CROWDED,
                 spill = passed >> 1 >> (63 - position % 64);
        uint64_t *word = (answer & SEINE_ANSWER_CROWDED ? doubtful : hits) + position / 64;
        or_word(word, passed << position % 64);
        if (spill) or_word(word + 1, spill);
    }
}

void route_runs(seine_stream *stream, const seine_filter *filter, const seine_kmers *kmers,
                const seine_buckets *buckets) {
    Launch launch(stream);
    with_shape(filter->shape, [&](auto shape) {
        using Shape = decltype(shape);
        launch.run(route_runs_kernel<Shape>,
                   launch.grid(Stretches::all(*kmers).n_all, Shape::WARPS), Shape::WARPS * WARP, 0,
                   *filter, *kmers, *buckets,
                   seine_owners_of(filter->main.n_blocks, buckets->n_ranks),
                   seine_longest_run(&filter->shape));
    });
}

void serve_runs(seine_stream *stream, const seine_filter *filter, const void *runs, uint64_t n_runs,
                seine_answer *answers) {
    if (answers)
        Launch(stream).over(n_runs, lookup_runs_kernel, *filter, runs, n_runs, answers);
    else
        Launch(stream).over(n_runs, insert_runs_kernel, *filter, runs, n_runs);
}

void route_hashes(seine_stream *stream, const seine_filter *filter, const seine_kmers *kmers,
                  const seine_buckets *buckets) {
    Launch(stream).over(seine_div_up(kmers->n_positions, WARP), route_hashes_kernel, *filter,
                        *kmers, *buckets,
                        seine_owners_of(filter->overflow.n_blocks, buckets->n_ranks));
}

void serve_hashes(seine_stream *stream, const seine_filter *filter, const void *items,
                  uint64_t n_hashes, seine_answer *answers) {
    const auto *hashes = static_cast<const uint64_t *>(items);
    if (answers)
        Launch(stream).over(n_hashes, lookup_hashes_kernel, filter->overflow, hashes, n_hashes,
                            answers);
    else
        Launch(stream).over(n_hashes * SEINE_BLOCK_WORDS, insert_hashes_kernel, filter->overflow,
                            hashes, n_hashes);
}

void place(seine_stream *stream, const seine_buckets *buckets, uint64_t *hits, uint64_t *doubtful) {
    Launch launch(stream);
    launch.run(place_kernel, dim3(launch.grid(buckets->capacity, 4 * THREADS), buckets->n_ranks),
               THREADS, 0, *buckets, hits, doubtful);
}

} // namespace

const seine_routing_ops routing_ops = {
    .runs_on_caller = false,
    .batches_per_round = 8,
    .main = {.route = route_runs, .serve = serve_runs},
    .overflow = {.route = route_hashes, .serve = serve_hashes},
    .place = place,
};

} // namespace seine
