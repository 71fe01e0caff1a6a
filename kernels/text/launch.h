/* Running a kernel that is written once: by a loop on the host, by a launch on a GPU.
 *
 * A kernel is `void kernel(const plan *, uint32_t index)`. It is the work of one thread on an item,
 * or of one warp in the steps of threads.h. Launches on a stream run in order. A kernel that is
 * launched for one item calls its index `only`, which is 0. */
#ifndef SEINE_TEXT_LAUNCH_H
#define SEINE_TEXT_LAUNCH_H

#include "kernels/backend/device.h"
#include "kernels/text/threads.h"

/* A number that the host knows, or else that earlier kernels leave `at` some place. */
typedef struct {
    uint32_t known;
    const uint32_t *at;
} seine_thread_count;

SEINE_INLINE seine_thread_count seine_known(uint64_t n) {
    seine_thread_count count = {.known = (uint32_t)n, .at = 0};
    return count;
}

SEINE_INLINE seine_thread_count seine_left_at(const uint32_t *at) {
    seine_thread_count count = {.known = 0, .at = at};
    return count;
}

SEINE_INLINE uint32_t seine_thread_count_of(seine_thread_count count) {
    return count.at ? *count.at : count.known;
}

enum { SEINE_WARPS_PER_LAUNCHED_BLOCK = 8 };

#ifdef __CUDACC__
/* Declares a pointer to memory that the lanes of a warp share. It starts undefined. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make a declaration
#define SEINE_WARP_MEMORY(type, name)                                \
    __shared__ type name##_of_warps[SEINE_WARPS_PER_LAUNCHED_BLOCK]; \
    type *name = name##_of_warps + threadIdx.x / SEINE_WARP
// NOLINTEND(bugprone-macro-parentheses)
/* In kernels/cuda/text.cuh. */
template <auto kernel, unsigned threads_per_index, class Plan>
void seine_launch_over(seine_stream *stream, const Plan &plan, seine_thread_count count);
#define SEINE_RUN_ITEMS(stream, kernel, plan, count) \
    seine_launch_over<kernel, 1>(stream, *(plan), count)
#define SEINE_RUN_WARPS(stream, kernel, plan, count) \
    seine_launch_over<kernel, SEINE_WARP>(stream, *(plan), count)
#else
#define SEINE_WARP_MEMORY(type, name) type name[1]
#define SEINE_RUN_ITEMS(stream, kernel, plan, count)                                            \
    for (uint32_t index_ = ((void)(stream), 0), n_ = seine_thread_count_of(count); index_ < n_; \
         index_++)                                                                              \
    kernel(plan, index_)
#define SEINE_RUN_WARPS SEINE_RUN_ITEMS
#endif

/* Cuts an array from scratch memory. */
typedef struct {
    void *memory;
    size_t used;
} seine_scratch;

static inline void *seine_scratch_take(seine_scratch *scratch, uint64_t size_bytes) {
    size_t at = scratch->used;
    scratch->used += seine_round_up(size_bytes, 16);
    return (char *)scratch->memory + at;
}

#define SEINE_TAKE(scratch, type, count) \
    ((type *)seine_scratch_take(scratch, (count) * sizeof(type)))

/* Results that many threads of a launch contribute to. These avoid most of the atomic operations
 * that those of warp.h would make. */

SEINE_KERNEL_CODE void seine_lower_to(uint32_t *least, uint32_t value) {
#ifdef __CUDACC__
    if (value < __ldcg(least)) atomicMin(least, value);
#else
    if (value < *least) *least = value;
#endif
}

SEINE_KERNEL_CODE void seine_raise_to(uint32_t *most, uint32_t value) {
#ifdef __CUDACC__
    if (value > __ldcg(most)) atomicMax(most, value);
#else
    if (value > *most) *most = value;
#endif
}

/* The values of a launch must add up to less than 2^32. */
SEINE_KERNEL_CODE void seine_add_to(uint64_t *sum, uint32_t value) {
#ifdef __CUDACC__
#if __CUDA_ARCH__ >= 800
    unsigned together = __activemask();
    value = __reduce_add_sync(together, value);
    if (together & ((1U << threadIdx.x % SEINE_WARP) - 1)) return;
#endif
    atomicAdd((unsigned long long *)sum, value);
#else
    *sum += value;
#endif
}

#endif
