/* From a batch's plane of kept pairs to a list of them. */
#include "kernels/cpu/tasks.h"

/* The first kept reference from `reference` on, or the stride. */
static uint64_t next_kept(const seine_query_batch *batch, uint32_t row, uint64_t reference) {
    const uint64_t *kept = batch->kept + row * batch->stride / 64;
    for (; reference < batch->stride; reference = (reference | 63) + 1) {
        uint64_t bits = kept[reference / 64] >> reference % 64;
        if (bits) return reference + seine_lowest_bit(bits);
    }
    return batch->stride;
}

#define FOR_EACH_KEPT(reference, batch, row)                                           \
    for (uint64_t reference = next_kept(batch, row, 0); (reference) < (batch)->stride; \
         (reference) = next_kept(batch, row, (reference) + 1))

/* The key of the row's top-th pair, found a byte at a time, as on the GPU. */
static uint64_t least_top_key(const seine_query_batch *batch, uint32_t row) {
    uint64_t prefix = 0;
    uint32_t wanted = batch->top;
    for (int shift = 56; shift >= 0; shift -= 8) {
        uint32_t histogram[256] = {0};
        FOR_EACH_KEPT(reference, batch, row) {
            uint64_t rest =
                (seine_batch_rank_key(batch, row, (uint32_t)reference) ^ prefix) >> shift;
            if (rest < 256) histogram[rest]++;
        }
        if (seine_top_digit(histogram, shift, &prefix, &wanted)) break;
    }
    return prefix;
}

void seine_cpu_select(const seine_simd *simd, const seine_query_batch *batch) {
    for (uint32_t row = 0; row < batch->n_queries; row++) {
        uint64_t *kept = batch->kept + row * batch->stride / 64;
        batch->n_kept[row] = (uint32_t)simd->count_bits(kept, 0, batch->stride);
        if (!batch->top || batch->n_kept[row] <= batch->top) continue;
        uint64_t least = least_top_key(batch, row);
        FOR_EACH_KEPT(reference, batch, row) {
            if (seine_batch_rank_key(batch, row, (uint32_t)reference) < least)
                kept[reference / 64] &= ~(1ULL << reference % 64);
        }
        batch->n_kept[row] = batch->top;
    }
}

void seine_cpu_collect(seine_stream *stream, const seine_query_batch *batch, uint32_t first_row,
                       uint32_t max_pairs, seine_pair *pairs) {
    (void)stream;
    for (uint32_t row = first_row; row < batch->n_queries && batch->n_kept[row] <= max_pairs;
         row++) {
        max_pairs -= batch->n_kept[row];
        FOR_EACH_KEPT(reference, batch, row) {
            seine_counts counts =
                seine_counts_unpack(batch->cells[row * batch->stride + reference]);
            *pairs++ = (seine_pair){batch->first_query + row, (uint32_t)reference, counts.shared,
                                    counts.query_only, counts.reference_only};
        }
    }
}
