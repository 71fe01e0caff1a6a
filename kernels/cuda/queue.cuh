// Ping-pong queues (after NVBIO): a round reads the input queue and appends what is still open to
// the output queue, and then the two swap. Sizes stay on the device, so rounds need no wait.
#pragma once

#include <cooperative_groups.h>
#include <cuda_runtime.h>

#include <cstdint>

namespace seine {

// What a kernel gets, by value.
template <class T> struct QueueView {
    const T *input;
    const uint32_t *input_count;
    T *output;
    uint32_t *output_count;
    uint32_t capacity;

    __device__ uint32_t input_size() const { return min(*input_count, capacity); }

    // Lanes that append together share one atomic. An item past the capacity is counted and not
    // stored, and gives false.
    __device__ bool append(const T &item) const {
        auto group = cooperative_groups::coalesced_threads();
        uint32_t first = group.thread_rank() == 0 ? atomicAdd(output_count, group.size()) : 0;
        uint32_t slot = group.shfl(first, 0) + group.thread_rank();
        if (slot < capacity) output[slot] = item;
        return slot < capacity;
    }
};

// Lays two queues over device memory that the caller owns.
template <class T> class QueuePair {
  public:
    static constexpr size_t HEADER_BYTES = 16;
    static size_t bytes_for(uint32_t capacity) { return HEADER_BYTES + 2 * sizeof(T) * capacity; }

    explicit QueuePair(cudaStream_t stream) : stream(stream) {}

    // Moves to bytes_for(new_capacity) of memory, and empties both queues.
    cudaError_t resize(void *memory, uint32_t new_capacity) {
        counts = static_cast<uint32_t *>(memory);
        items = reinterpret_cast<T *>(static_cast<char *>(memory) + HEADER_BYTES);
        capacity = new_capacity;
        return cudaMemsetAsync(counts, 0, 2 * sizeof *counts, stream);
    }

    void swap() { out ^= 1; }

    // Empties the output queue.
    cudaError_t clear() { return cudaMemsetAsync(counts + out, 0, sizeof *counts, stream); }

    // Waits, and gives the number of appends; more than the capacity means overflow.
    cudaError_t output_size(uint32_t *size) const {
        cudaError_t result =
            cudaMemcpyAsync(size, counts + out, sizeof *size, cudaMemcpyDeviceToHost, stream);
        return result == cudaSuccess ? cudaStreamSynchronize(stream) : result;
    }

    QueueView<T> view() const {
        return {items + (size_t)(out ^ 1) * capacity, counts + (out ^ 1),
                items + (size_t)out * capacity, counts + out, capacity};
    }

  private:
    cudaStream_t stream;
    uint32_t *counts = nullptr;
    T *items = nullptr;
    uint32_t capacity = 0;
    unsigned out = 0;
};

} // namespace seine
