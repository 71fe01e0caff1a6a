// The device queue pair.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include "kernels/cuda/queue.cuh"

extern "C" {
#include <cmocka.h>
}

namespace {

using Queues = seine::QueuePair<uint32_t>;
constexpr uint32_t ITEMS = 10000, THREADS = 256, BLOCKS = ITEMS / THREADS + 1;

// Lanes that skip make the appending groups ragged.
__global__ void append_unless_multiple(seine::QueueView<uint32_t> queue, uint32_t of,
                                       uint32_t *n_refused) {
    uint32_t item = blockIdx.x * THREADS + threadIdx.x;
    if (item < ITEMS && item % of && !queue.append(item)) atomicAdd(n_refused, 1);
}

__global__ void keep_even(seine::QueueView<uint32_t> queue) {
    uint32_t i = blockIdx.x * THREADS + threadIdx.x;
    if (i < queue.input_size() && queue.input[i] % 2 == 0) queue.append(queue.input[i]);
}

// The word past the queues counts refusals, so writing past them shows there too.
struct Fixture {
    Queues queues{nullptr};
    uint32_t *memory = nullptr, *n_refused = nullptr;

    void resize(uint32_t capacity) {
        cudaFree(memory);
        assert_int_equal(cudaMalloc(&memory, Queues::bytes_for(capacity) + 4), cudaSuccess);
        n_refused = memory + Queues::bytes_for(capacity) / 4;
        assert_int_equal(cudaMemset(n_refused, 0, 4), cudaSuccess);
        assert_int_equal(queues.resize(memory, capacity), cudaSuccess);
    }
    uint32_t output_size() const {
        uint32_t size = 0;
        assert_int_equal(queues.output_size(&size), cudaSuccess);
        return size;
    }
    void next_round() {
        queues.swap();
        assert_int_equal(queues.clear(), cudaSuccess);
    }
    ~Fixture() { cudaFree(memory); }
};

void rounds_pass_each_item_on_once(void **) {
    static uint32_t items[ITEMS], times_seen[ITEMS];
    Fixture test;
    test.resize(ITEMS);
    assert_int_equal(test.output_size(), 0);
    append_unless_multiple<<<BLOCKS, THREADS>>>(test.queues.view(), 3, test.n_refused);
    assert_int_equal(test.output_size(), 6666);
    for (int round = 0; round < 3; round++) {
        test.next_round();
        assert_int_equal(test.output_size(), 0);
        keep_even<<<BLOCKS, THREADS>>>(test.queues.view());
        assert_int_equal(test.output_size(), 3333);
    }
    assert_int_equal(cudaMemcpy(items, test.queues.view().output, 4 * 3333, cudaMemcpyDefault),
                     cudaSuccess);
    for (uint32_t i = 0; i < 3333; i++)
        times_seen[items[i]]++;
    for (uint32_t item = 0; item < ITEMS; item++)
        assert_int_equal(times_seen[item], item % 3 && item % 2 == 0);
}

void overflow_is_counted_and_writes_nothing(void **) {
    Fixture test;
    uint32_t n_refused = 0;
    test.resize(100);
    test.next_round();
    append_unless_multiple<<<BLOCKS, THREADS>>>(test.queues.view(), 2, test.n_refused);
    assert_int_equal(test.output_size(), ITEMS / 2);
    assert_int_equal(cudaMemcpy(&n_refused, test.n_refused, 4, cudaMemcpyDefault), cudaSuccess);
    assert_int_equal(n_refused, ITEMS / 2 - 100);
    test.next_round();
    keep_even<<<BLOCKS, THREADS>>>(test.queues.view());
    assert_int_equal(test.output_size(), 0);

    test.resize(ITEMS / 2);
    append_unless_multiple<<<BLOCKS, THREADS>>>(test.queues.view(), 2, test.n_refused);
    assert_int_equal(test.output_size(), ITEMS / 2);
    assert_int_equal(cudaMemcpy(&n_refused, test.n_refused, 4, cudaMemcpyDefault), cudaSuccess);
    assert_int_equal(n_refused, 0);
}

} // namespace

int main() {
    const CMUnitTest tests[] = {cmocka_unit_test(rounds_pass_each_item_on_once),
                                cmocka_unit_test(overflow_is_counted_and_writes_nothing)};
    int n_gpus = 0;
    if (cudaGetDeviceCount(&n_gpus) == cudaSuccess && n_gpus)
        return cmocka_run_group_tests(tests, nullptr, nullptr) != 0;
    puts("skipped: no GPU");
    return 77;
}
