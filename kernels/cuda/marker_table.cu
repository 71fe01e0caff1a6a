// Counting the markers of reads in a hash table, and reading the counts back.
#include "kernels/cuda/launch.cuh"

namespace seine {
namespace {

__device__ unsigned long long *atomic_word(uint64_t *word) {
    return reinterpret_cast<unsigned long long *>(word);
}

// Says whether the slot was free.
__device__ bool add(const seine_marker_table &table, const seine_marker_slot &more) {
    uint64_t place = seine_marker_home(&table, more.key), there;
    for (;; place = seine_marker_next(&table, place)) {
        unsigned long long *key = atomic_word(&table.slots[place].key);
        there = __ldcg(key);
        if (!there) there = atomicCAS(key, 0, more.key);
        if (!there || there == more.key) break;
    }
    seine_marker_slot *slot = table.slots + place;
    atomicOr(atomic_word(&slot->starts), more.starts);
    atomicMax(atomic_word(&slot->read), more.read);
    atomicOr(&slot->hashes, more.hashes);
    atomicAdd(&slot->n_reads, more.n_reads);
    return !there;
}

// Every lane of a warp must call it.
__device__ void add_to_total(uint32_t *total, uint32_t own) {
    uint32_t sum = warp_sum(own);
    if (lane() == 0 && sum) atomicAdd(total, sum);
}

// The first record of the fragment that holds a position.
__device__ const uint32_t *fragment_at(const seine_count_job &job, uint32_t position) {
    uint32_t low = 0, high = job.n_fragments;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        (job.begins[middle * job.n_mates] <= position ? low : high) = middle;
    }
    return job.begins + low * job.n_mates;
}

__global__ void count_kernel(seine_marker_table table, seine_kmers kmers, seine_count_job job) {
    uint32_t n_windows = 0, n_new = 0;
    for (uint64_t i = first_thread_item(); i < job.n_fragments * job.n_mates; i += thread_stride())
        n_windows += seine_record_windows(job.begins + i);
    for (uint64_t i = first_thread_item(); i < job.n_markers; i += thread_stride()) {
        seine_marker marker = job.markers[i];
        if (!seine_marker_table_admits(&table, seine_marker_key(seine_marker_kmer(marker))))
            continue;
        n_new += add(table, seine_marker_slot_of(&kmers, marker, fragment_at(job, marker.position),
                                                 job.n_mates, job.is_part));
    }
    add_to_total(&job.totals->n_windows, n_windows);
    add_to_total(&job.totals->n_new, n_new);
}

__global__ void merge_kernel(seine_marker_table table, const seine_marker_slot *slots,
                             uint32_t count, uint32_t *total) {
    uint32_t n_new = 0;
    for (uint64_t i = first_thread_item(); i < count; i += thread_stride()) {
        seine_marker_slot slot = slots[i];
        if (slot.key && seine_marker_table_admits(&table, slot.key)) n_new += add(table, slot);
    }
    add_to_total(total, n_new);
}

__global__ void look_up_kernel(seine_marker_table table, const uint64_t *kmers, uint32_t count,
                               seine_marker_count *counts) {
    for (uint64_t i = first_thread_item(); i < count; i += thread_stride()) {
        uint64_t key = seine_marker_key(kmers[i]);
        counts[i] = seine_marker_table_look_up(&table, key, seine_marker_home(&table, key));
    }
}

void clear(Launch &launch, void *memory, size_t size_bytes) {
    launch.stream.check(cudaMemsetAsync(memory, 0, size_bytes, launch.stream.handle()));
}

void count_markers(seine_stream *stream, const seine_marker_table *table, const seine_kmers *kmers,
                   const seine_count_job *job) {
    Launch launch(stream);
    clear(launch, job->totals, sizeof *job->totals);
    launch.over(seine_max(job->n_markers, job->n_fragments), count_kernel, *table, *kmers, *job);
}

void merge_slots(seine_stream *stream, const seine_marker_table *table,
                 const seine_marker_slot *slots, uint32_t count, uint32_t *n_new) {
    Launch launch(stream);
    clear(launch, n_new, sizeof *n_new);
    launch.over(count, merge_kernel, *table, slots, count, n_new);
}

void look_up(seine_stream *stream, const seine_marker_table *table, const uint64_t *kmers,
             uint32_t count, seine_marker_count *counts) {
    Launch(stream).over(count, look_up_kernel, *table, kmers, count, counts);
}

} // namespace

const seine_marker_table_ops marker_table_ops = {
    .count = count_markers, .merge = merge_slots, .look_up = look_up};

} // namespace seine
