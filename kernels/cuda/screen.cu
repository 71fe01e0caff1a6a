// Verdicts with early exit. Long reads are looked up in rounds that reach further and further,
// and a read that has its hits leaves the queue.
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/queue.cuh"

namespace seine {
namespace {

constexpr uint32_t FIRST_REACH = 512, GROWTH = 4;
// Shorter reads share too many stretches for rounds to save lookups.
constexpr uint32_t SHORTEST_FOR_ROUNDS = 4 * SEINE_STRETCH;

// Offsets into each read: [from, to) has just been looked up, and [to, next) comes next.
struct Reach {
    uint64_t from, to, next;
};

// A warp adds up the hits that count in [begin, end), until it has `needed`.
__device__ uint32_t count_hits(const seine_shape &shape, const seine_kmers &kmers,
                               const seine_screen_job &job, uint32_t begin, uint32_t end,
                               uint32_t count, uint32_t needed) {
    for (uint32_t base = begin / 64; base * 64 < end && count < needed; base += WARP) {
        uint32_t own = base + lane();
        uint64_t bits = own * 64 < end ? job.hits[own] & seine_plane_mask(own, begin, end) : 0;
        if (job.count_low_complexity) {
            count += warp_sum(seine_popcount(bits));
            continue;
        }
        uint32_t busy = __ballot_sync(ALL_LANES, bits != 0);
        for (; busy && count < needed; busy &= busy - 1) {
            int source = __ffs((int)busy) - 1;
            uint64_t word = __shfl_sync(ALL_LANES, bits, source);
            for (unsigned bit = lane(); bit < 64 && count < needed; bit += WARP) {
                uint64_t position = (base + source) * 64ULL + bit;
                bool counts = (word >> bit & 1) &&
                              !seine_is_low_complexity(
                                  &shape, seine_window(&kmers, position, shape.symbol_bits));
                count += __popc(__ballot_sync(ALL_LANES, counts));
            }
        }
    }
    return min(count, needed);
}

// The whole of every read has been looked up. Most have no hit, which one thread can see.
__global__ void settle_all(seine_shape shape, seine_kmers kmers, seine_screen_job job) {
    for (uint64_t base = first_thread_item() - lane(); base < job.n_units;
         base += thread_stride()) {
        bool present = base + lane() < job.n_units;
        seine_unit unit = present ? job.units[base + lane()] : seine_unit{};
        uint64_t any = 0;
        for (uint32_t word = unit.begin / 64; word * 64 < unit.end && !any; word++)
            any = job.hits[word] & seine_plane_mask(word, unit.begin, unit.end);
        uint32_t own = 0;
        for (uint32_t busy = __ballot_sync(ALL_LANES, any != 0); busy; busy &= busy - 1) {
            unsigned source = __ffs((int)busy) - 1;
            seine_unit other = job.units[base + source];
            uint32_t count = count_hits(shape, kmers, job, other.begin, other.end, 0, other.needed);
            if (lane() == source) own = count;
        }
        if (present) job.counts[base + lane()] = own;
    }
}

// A warp per open read: counts its new hits, and queues it and its next stretches if unsettled.
__global__ void advance(seine_shape shape, seine_kmers kmers, seine_screen_job job, Reach reach,
                        QueueView<uint32_t> reads, QueueView<uint32_t> stretches,
                        uint32_t *queued) {
    bool first_round = reach.to == 0;
    uint32_t n_open = first_round ? job.n_units : reads.input_size();
    for (uint64_t i = first_thread_item() / WARP; i < n_open; i += thread_stride() / WARP) {
        uint32_t index = first_round ? (uint32_t)i : reads.input[i];
        seine_unit unit = job.units[index];
        auto at = [&](uint64_t offset) {
            return (uint32_t)seine_min(unit.begin + offset, unit.end);
        };
        uint32_t count = first_round ? 0
                                     : count_hits(shape, kmers, job, at(reach.from), at(reach.to),
                                                  job.counts[index], unit.needed);
        __syncwarp();
        if (lane() == 0) job.counts[index] = count;
        if (count == unit.needed || at(reach.to) == unit.end) continue;
        // Neither queue can overflow: each has room for every read or stretch once.
        if (lane() == 0) reads.append(index);
        for (uint32_t stretch = at(reach.to) / SEINE_STRETCH + lane();
             stretch * SEINE_STRETCH < at(reach.next); stretch += WARP)
            if (!atomicExch(queued + stretch, 1)) stretches.append(stretch);
    }
}

} // namespace

void screen(seine_stream *base, const seine_filter *filter, const seine_kmers *kmers,
            const seine_screen_job *job) {
    Launch launch(base);
    Stretches all = Stretches::all(*kmers);
    if (!job->early_exit || job->longest < SHORTEST_FOR_ROUNDS) {
        lookup_stretches(launch, *filter, *kmers, all, job->hits, job->doubtful);
        launch.over(job->n_units, settle_all, filter->shape, *kmers, *job);
        return;
    }
    using Queues = QueuePair<uint32_t>;
    Stream &stream = launch.stream;
    Queues reads(stream.handle()), stretches(stream.handle());
    uint32_t *queued = job->scratch;
    char *memory = reinterpret_cast<char *>(queued + all.n_all);
    stream.check(cudaMemsetAsync(queued, 0, all.n_all * sizeof *queued, stream.handle()));
    stream.check(reads.resize(memory, job->n_units));
    stream.check(stretches.resize(memory + Queues::bytes_for(job->n_units), (uint32_t)all.n_all));

    for (Reach reach = {0, 0, FIRST_REACH};; reach = {reach.to, reach.next, reach.next * GROWTH}) {
        launch.over((uint64_t)job->n_units * WARP, advance, filter->shape, *kmers, *job, reach,
                    reads.view(), stretches.view(), queued);
        if (reach.to >= job->longest) break;
        for (Queues *pair : {&reads, &stretches}) {
            pair->swap();
            stream.check(pair->clear());
        }
        QueueView<uint32_t> next = stretches.view();
        lookup_stretches(launch, *filter, *kmers, {next.input, next.input_count, all.n_all},
                         job->hits, job->doubtful);
    }
}

} // namespace seine
