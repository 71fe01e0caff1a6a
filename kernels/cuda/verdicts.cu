// Verdicts. With early exit, long reads are looked up in rounds that reach further and further,
// and a read that has enough leaves the queue.
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/queue.cuh"

namespace seine {
namespace {

constexpr uint32_t FIRST_REACH = 512, GROWTH = 4;

// Offsets into each read: [from, to) has just been looked up, and [to, next) comes next.
struct Reach {
    uint64_t from, to, next;
};

__device__ uint32_t half_of(const uint64_t *plane, uint32_t half) {
    return reinterpret_cast<const uint32_t *>(plane)[half];
}

// A warp adds the 32 positions of a half to its tally, a run of hits at a time.
__device__ void add_half(const seine_verdict_job &job, uint32_t half, uint32_t starts,
                         uint32_t hits, seine_tally &tally) {
    uint32_t weight = 0;
    if (hits >> lane() & 1)
        weight = seine_hit_weight(&job.rule, seine_window(&job.batch.kmers, half * WARP + lane(),
                                                          job.rule.shape.symbol_bits));
    while (hits) {
        uint32_t below = ~hits & (hits - 1), run = hits & ~(hits + below + 1);
        seine_tally_misses(&job.rule, &tally, __popc(starts & below));
        seine_tally_hits(&tally, __popc(run), warp_sum(run >> lane() & 1 ? weight : 0));
        starts &= ~(below | run);
        hits &= ~run;
    }
    seine_tally_misses(&job.rule, &tally, __popc(starts));
}

// A warp adds the k-mers at [begin, end) to its tally, until it has enough.
__device__ void add_kmers(const seine_verdict_job &job, uint32_t begin, uint32_t end,
                          uint64_t enough, seine_tally &tally) {
    uint32_t last = (end - 1) / WARP;
    for (uint32_t base = begin / WARP; base <= last; base += WARP) {
        uint32_t own = base + lane(), starts = 0, hits = 0;
        if (own <= last) {
            starts = half_of(job.batch.kmers.starts, own) & seine_half_mask(own, begin, end);
            hits = half_of(job.batch.hits, own) & starts;
        }
        uint32_t n_left = __popc(starts);
        for (uint32_t busy = __ballot_sync(ALL_LANES, hits != 0); busy; busy &= busy - 1) {
            unsigned source = __ffs((int)busy) - 1;
            seine_tally_misses(&job.rule, &tally, warp_sum(lane() < source ? n_left : 0));
            if (lane() <= source) n_left = 0;
            add_half(job, base + source, __shfl_sync(ALL_LANES, starts, (int)source),
                     __shfl_sync(ALL_LANES, hits, (int)source), tally);
            if (tally.best >= enough) return;
        }
        seine_tally_misses(&job.rule, &tally, warp_sum(n_left));
    }
}

__device__ void settle(const seine_verdict_job &job, uint32_t fragment, const seine_tally &tally) {
    QueueView<uint32_t> doubts = {nullptr, nullptr, job.doubts, job.n_doubts,
                                  job.batch.n_fragments};
    if (seine_fragment_settle(&job, fragment, &tally)) doubts.append(fragment);
}

// The whole of every read has been looked up. Most short ones have no hit, which one thread can
// see; the warp takes the others in turn.
__global__ void weigh_all(seine_verdict_job job, unsigned fragments_per_warp) {
    const seine_judged &batch = job.batch;
    for (uint64_t base = first_thread_item() / WARP * fragments_per_warp; base < batch.n_fragments;
         base += thread_stride() / WARP * fragments_per_warp) {
        uint32_t fragment = (uint32_t)base + lane();
        bool present = lane() < fragments_per_warp && fragment < batch.n_fragments;
        uint32_t begin = present ? seine_fragment_begin(&batch, fragment) : 0;
        uint32_t end = present ? seine_fragment_begin(&batch, fragment + 1) : 0;
        bool for_warp = present && (job.carry || end - begin >= SEINE_SHORTEST_FOR_ROUNDS);
        seine_tally own = {};
        // Without a hit, all that matters is whether there is a k-mer.
        for (uint64_t word = begin / 64; word * 64 < end && !for_warp; word++) {
            uint64_t mask = seine_plane_mask(word, begin, end);
            if (!own.n_kmers) own.n_kmers = (batch.kmers.starts[word] & mask) != 0;
            for_warp = (batch.hits[word] & mask) != 0;
        }
        uint64_t enough = for_warp ? seine_fragment_enough(&job, end - begin) : 0;
        for (uint32_t busy = __ballot_sync(ALL_LANES, for_warp); busy; busy &= busy - 1) {
            int source = __ffs((int)busy) - 1;
            seine_tally tally = job.carry ? job.carry->tally : seine_tally{};
            add_kmers(job, __shfl_sync(ALL_LANES, begin, source),
                      __shfl_sync(ALL_LANES, end, source), __shfl_sync(ALL_LANES, enough, source),
                      tally);
            if ((int)lane() == source) own = tally;
        }
        __syncwarp();
        if (present) settle(job, fragment, own);
    }
}

struct Rounds {
    seine_tally *tallies;
    uint32_t *queued; // a flag for each stretch
    QueueView<uint32_t> reads, stretches;
};

// A warp per open read: weighs its new hits, and queues it and its next stretches if unsettled.
__global__ void advance(seine_verdict_job job, Reach reach, Rounds rounds) {
    bool first_round = reach.to == 0;
    uint32_t n_open = first_round ? job.batch.n_fragments : rounds.reads.input_size();
    for (uint64_t i = first_thread_item() / WARP; i < n_open; i += thread_stride() / WARP) {
        uint32_t fragment = first_round ? (uint32_t)i : rounds.reads.input[i];
        uint32_t begin = seine_fragment_begin(&job.batch, fragment),
                 end = seine_fragment_begin(&job.batch, fragment + 1);
        auto at = [&](uint64_t offset) { return (uint32_t)seine_min(begin + offset, end); };
        uint64_t enough = seine_fragment_enough(&job, end - begin);
        seine_tally tally = !first_round ? rounds.tallies[fragment]
                            : job.carry  ? job.carry->tally
                                         : seine_tally{};
        if (!first_round) add_kmers(job, at(reach.from), at(reach.to), enough, tally);
        __syncwarp();
        if (tally.best >= enough || at(reach.to) == end) {
            if (lane() == 0) settle(job, fragment, tally);
            continue;
        }
        // Neither queue can overflow: each has room for every read or stretch once.
        if (lane() == 0) {
            rounds.tallies[fragment] = tally;
            rounds.reads.append(fragment);
        }
        for (uint32_t stretch = at(reach.to) / SEINE_STRETCH + lane();
             stretch <= (at(reach.next) - 1) / SEINE_STRETCH; stretch += WARP)
            if (!atomicExch(rounds.queued + stretch, 1)) rounds.stretches.append(stretch);
    }
}

void weigh_in_rounds(Launch &launch, const seine_filter &filter, const seine_verdict_job &job) {
    using Queues = QueuePair<uint32_t>;
    const seine_judged &batch = job.batch;
    Stream &stream = launch.stream;
    uint64_t n_stretches = Stretches::all(batch.kmers).n_all;
    Queues reads(stream.handle()), stretches(stream.handle());
    auto *tallies = static_cast<seine_tally *>(job.scratch);
    auto *queued = reinterpret_cast<uint32_t *>(tallies + batch.n_fragments);
    char *memory = reinterpret_cast<char *>(queued + n_stretches);
    stream.check(cudaMemsetAsync(queued, 0, n_stretches * sizeof *queued, stream.handle()));
    stream.check(reads.resize(memory, batch.n_fragments));
    stream.check(
        stretches.resize(memory + Queues::bytes_for(batch.n_fragments), (uint32_t)n_stretches));

    for (Reach reach = {0, 0, FIRST_REACH};; reach = {reach.to, reach.next, reach.next * GROWTH}) {
        launch.over((uint64_t)batch.n_fragments * WARP, advance, job, reach,
                    Rounds{tallies, queued, reads.view(), stretches.view()});
        if (reach.to >= (batch.longest + 1ULL) * batch.n_mates) break;
        for (Queues *pair : {&reads, &stretches}) {
            pair->swap();
            stream.check(pair->clear());
        }
        QueueView<uint32_t> next = stretches.view();
        lookup_stretches(launch, filter, batch.kmers, {next.input, next.input_count, n_stretches},
                         batch.hits, batch.doubtful);
    }
}

// A warp per fragment.
__global__ void cover_fragments(seine_verdict_job job) {
    const seine_judged &batch = job.batch;
    unsigned k = job.rule.shape.k;
    for (uint64_t i = first_thread_item() / WARP; i < batch.n_fragments;
         i += thread_stride() / WARP) {
        uint32_t begin = seine_fragment_begin(&batch, (uint32_t)i),
                 end = seine_fragment_begin(&batch, (uint32_t)i + 1), own = 0;
        for (uint32_t half = begin / WARP + lane(); half <= (end - 1) / WARP; half += WARP)
            own +=
                __popc(seine_covered_half(batch.hits, half, k) & seine_half_mask(half, begin, end));
        uint32_t n_covered = warp_sum(own);
        if (lane() == 0)
            batch.evidence[i] =
                job.carry ? seine_cover_part(job.carry, batch.hits, end, n_covered, k) : n_covered;
    }
}

// A warp per record, and a lane per variant.
__global__ void try_variants(seine_filter filter, seine_verdict_job job) {
    uint64_t n_records = (uint64_t)*job.n_doubts * job.batch.n_mates;
    for (uint64_t i = first_thread_item() / WARP; i < n_records; i += thread_stride() / WARP) {
        seine_short_read read = seine_doubted_read(&job, i);
        for (uint32_t variant = lane(); variant < seine_count_variants(&job.rule, read);
             variant += WARP)
            if (seine_variant_matches(&job.rule, &filter, seine_variant_of(read, variant)))
                seine_doubted_read_matches(&job, i);
    }
}

__global__ void spell_slots(seine_verdict_job job, seine_variants variants) {
    for (uint64_t slot = first_thread_item(); slot < variants.n_slots; slot += thread_stride())
        seine_spell_slot(&job, &variants, (uint32_t)slot);
}

__global__ void settle_slots(seine_verdict_job job, seine_variants variants) {
    for (uint64_t slot = first_thread_item(); slot < variants.n_slots; slot += thread_stride())
        seine_settle_slot(&job, &variants, (uint32_t)slot);
}

void weigh(seine_stream *stream, const seine_filter *filter, const seine_verdict_job *job) {
    Launch launch(stream);
    const seine_judged &batch = job->batch;
    if (seine_goes_in_rounds(job)) return weigh_in_rounds(launch, *filter, *job);
    if (filter)
        lookup_stretches(launch, *filter, batch.kmers, Stretches::all(batch.kmers), batch.hits,
                         batch.doubtful);
    unsigned fragments_per_warp =
        batch.kmers.n_positions / batch.n_fragments < SEINE_STRETCH ? WARP : 1;
    launch.over(seine_div_up(batch.n_fragments, fragments_per_warp) * WARP, weigh_all, *job,
                fragments_per_warp);
}

void cover(seine_stream *stream, const seine_verdict_job *job) {
    Launch(stream).over((uint64_t)job->batch.n_fragments * WARP, cover_fragments, *job);
}

// There may be no doubts at all, so the grid is only what the GPU can run at once.
void look_again(seine_stream *stream, const seine_filter *filter, const seine_verdict_job *job) {
    Launch launch(stream);
    uint64_t n_resident = 2048ULL * launch.stream.multiprocessors;
    launch.over(seine_min((uint64_t)job->batch.n_fragments * WARP, n_resident), try_variants,
                *filter, *job);
}

void spell_variants(seine_stream *stream, const seine_verdict_job *job,
                    const seine_variants *variants) {
    Launch(stream).over(variants->n_slots, spell_slots, *job, *variants);
}

void settle_variants(seine_stream *stream, const seine_verdict_job *job,
                     const seine_variants *variants) {
    Launch(stream).over(variants->n_slots, settle_slots, *job, *variants);
}

} // namespace

const seine_verdict_ops verdict_ops = {
    .weigh = weigh,
    .cover = cover,
    .look_again = look_again,
    .spell_variants = spell_variants,
    .settle_variants = settle_variants,
};

} // namespace seine
