#include "src/index/scaffolds.h"

#include "kernels/math/bits.h"

static bool is_gap(const uint64_t *gaps, uint32_t position) {
    return gaps[position / 64] >> position % 64 & 1;
}

void seine_find_n_runs(const uint64_t *gaps, uint32_t n_positions, uint32_t n_starts,
                       seine_buffer *runs) {
    uint64_t carry = 1; /* whether the position before this word is a gap */
    for (uint32_t word = 0; word < seine_div_up(n_positions, 64); word++) {
        uint64_t firsts = gaps[word] & ~(gaps[word] << 1 | carry);
        carry = gaps[word] >> 63;
        for (; firsts; firsts &= firsts - 1) {
            uint32_t base = 64 * word + seine_lowest_bit(firsts) - 1, length = 1;
            if (base >= n_starts || base + SEINE_SHORTEST_N_RUN >= n_positions) return;
            while (length < SEINE_SHORTEST_N_RUN && is_gap(gaps, base + length + 1))
                length++;
            if (length == SEINE_SHORTEST_N_RUN) seine_buffer_add(runs, &base, sizeof base);
        }
    }
}

static void add_contig(seine_buffer *contigs, uint64_t *begin, uint64_t end) {
    uint64_t length = end - *begin;
    seine_buffer_add(contigs, &length, sizeof length);
    *begin = end + 1;
}

void seine_split_scaffolds(const seine_buffer *records, const seine_buffer *runs,
                           seine_buffer *contigs) {
    const uint64_t *bases = SEINE_ITEMS(uint64_t, *runs);
    uint64_t begin = 0;
    for (size_t record = 0, run = 0; record < SEINE_COUNT(uint64_t, *records); record++) {
        uint64_t end = begin + SEINE_ITEMS(uint64_t, *records)[record];
        /* The gap that follows a record is no part of a run. */
        for (; run < SEINE_COUNT(uint64_t, *runs) && bases[run] < end; run++)
            if (bases[run] + SEINE_SHORTEST_N_RUN < end)
                add_contig(contigs, &begin, bases[run] + 1);
        add_contig(contigs, &begin, end);
    }
}
