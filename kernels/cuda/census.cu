// Counting an index's markers in reads, and reading the counts back by genome.
#include "kernels/cuda/launch.cuh"

namespace seine {
namespace {

__global__ void insert_kernel(seine_census census, const uint64_t *keys, uint32_t count,
                              uint32_t *places) {
    auto *table = reinterpret_cast<unsigned long long *>(census.keys);
    for (uint64_t i = first_thread_item(); i < count; i += thread_stride()) {
        uint64_t key = keys[i];
        uint32_t place = seine_census_home(&census, key);
        for (;; place = seine_census_next(&census, place)) {
            uint64_t there = __ldcg(table + place);
            if (!there) there = atomicCAS(table + place, 0, key);
            if (!there || there == key) break;
        }
        places[i] = place;
    }
}

// The first record of the unit that holds a position.
__device__ const uint32_t *unit_at(const seine_sight_job &job, uint32_t position) {
    uint32_t low = 0, high = job.n_units;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        (job.begins[middle * job.n_mates] <= position ? low : high) = middle;
    }
    return job.begins + low * job.n_mates;
}

__global__ void sight_kernel(seine_kmers kmers, seine_sight_job job) {
    uint32_t n_windows = 0, count = *job.sightings.count;
    for (uint64_t i = first_thread_item(); i < job.n_units * job.n_mates; i += thread_stride())
        n_windows += seine_record_windows(job.begins + i);
    n_windows = warp_sum(n_windows);
    if (lane() == 0 && n_windows) atomicAdd(job.n_windows, n_windows);
    if (count > job.sightings.capacity) return;
    for (uint64_t i = first_thread_item(); i < count; i += thread_stride()) {
        seine_marker marker = job.markers[i];
        job.sightings.items[i] =
            seine_sighting_of(marker, seine_fragment_bit(&kmers, unit_at(job, marker.position),
                                                         job.n_mates, job.is_part));
    }
}

__global__ void count_kernel(seine_census census, seine_sightings sightings) {
    uint32_t count = *sightings.count;
    if (count > sightings.capacity) return;
    for (uint64_t i = first_thread_item(); i < count; i += thread_stride()) {
        seine_sighting sighting = sightings.items[i];
        uint64_t key = seine_sighting_key(sighting);
        uint32_t place = seine_census_find(&census, key, seine_census_home(&census, key));
        if (place == SEINE_NO_SLOT) continue;
        atomicOr(&census.slots[place].fragments, sighting.fragment);
        atomicAdd(&census.slots[place].n_sightings, 1);
    }
}

// The blocks of a column of the grid share a roll. Most markers are unseen, and are counted in
// registers.
__global__ void __launch_bounds__(THREADS)
    tally_kernel(seine_census census, const seine_roll *rolls, seine_spectrum *spectra) {
    __shared__ uint32_t counts[SEINE_FRAGMENT_BITS + 1];
    if (threadIdx.x <= SEINE_FRAGMENT_BITS) counts[threadIdx.x] = 0;
    __syncthreads();
    seine_roll roll = rolls[blockIdx.x];
    uint32_t n_unseen = 0;
    for (uint64_t i = blockIdx.y * THREADS + threadIdx.x; i < roll.count;
         i += gridDim.y * THREADS) {
        const seine_slot *slot = census.slots + roll.places[i];
        uint32_t fragments = slot->fragments, holder = slot->holder;
        n_unseen += !holder && !fragments;
        if (!holder && fragments) atomicAdd(counts + __popc(fragments), 1);
    }
    n_unseen = warp_sum(n_unseen);
    if (lane() == 0) atomicAdd(counts, n_unseen);
    __syncthreads();
    if (threadIdx.x <= SEINE_FRAGMENT_BITS && counts[threadIdx.x])
        atomicAdd(spectra[blockIdx.x].counts + threadIdx.x, counts[threadIdx.x]);
}

// A roll has no slot twice, so no two threads meet.
__global__ void claim_kernel(seine_census census, seine_roll roll, uint32_t holder) {
    for (uint64_t i = first_thread_item(); i < roll.count; i += thread_stride()) {
        seine_slot *slot = census.slots + roll.places[i];
        slot->holder = seine_claimed(slot->holder, holder);
    }
}

__global__ void gather_kernel(seine_census census, seine_roll roll, seine_slot *slots) {
    for (uint64_t i = first_thread_item(); i < roll.count; i += thread_stride())
        slots[i] = census.slots[roll.places[i]];
}

void clear(Launch &launch, void *memory, size_t size_bytes) {
    launch.stream.check(cudaMemsetAsync(memory, 0, size_bytes, launch.stream.handle()));
}

void insert_keys(seine_stream *stream, const seine_census *census, const uint64_t *keys,
                 uint32_t count, uint32_t *places) {
    Launch(stream).over(count, insert_kernel, *census, keys, count, places);
}

void sight(seine_stream *stream, const seine_kmers *kmers, const seine_sight_job *job) {
    Launch launch(stream);
    clear(launch, job->n_windows, sizeof *job->n_windows);
    launch.over(job->sightings.capacity, sight_kernel, *kmers, *job);
}

void count_sightings(seine_stream *stream, const seine_census *census,
                     const seine_sightings *sightings) {
    Launch(stream).over(sightings->capacity, count_kernel, *census, *sightings);
}

void tally(seine_stream *stream, const seine_census *census, const seine_roll *rolls,
           uint32_t n_rolls, seine_spectrum *spectra) {
    Launch launch(stream);
    clear(launch, spectra, n_rolls * sizeof *spectra);
    unsigned blocks_per_roll = n_rolls > 64 ? 4 : 64;
    launch.run(tally_kernel, dim3(n_rolls, blocks_per_roll), THREADS, 0, *census, rolls, spectra);
}

void claim(seine_stream *stream, const seine_census *census, seine_roll roll, uint32_t holder) {
    Launch(stream).over(roll.count, claim_kernel, *census, roll, holder);
}

void gather(seine_stream *stream, const seine_census *census, seine_roll roll, seine_slot *slots) {
    Launch(stream).over(roll.count, gather_kernel, *census, roll, slots);
}

} // namespace

const seine_census_table census_table = {.insert = insert_keys,
                                         .sight = sight,
                                         .count = count_sightings,
                                         .tally = tally,
                                         .claim = claim,
                                         .gather = gather};

} // namespace seine
