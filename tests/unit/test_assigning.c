/* How blocks, files and batches are spread over ranks. */
#include <math.h>

#include "src/base/assign.h"
#include "src/index/index.h"
#include "tests/unit/support.h"

static void assert_uniform(const unsigned *bins, unsigned n_bins, double n_items) {
    double chi_square = 0, expected = n_items / n_bins;
    for (unsigned i = 0; i < n_bins; i++)
        chi_square += (bins[i] - expected) * (bins[i] - expected) / expected;
    assert_true(fabs(chi_square - n_bins) < 5 * sqrt(2.0 * n_bins));
}

/* With too few bits of address, blocks would be hit evenly by range but collide far too often. */
static void addresses_are_uniform_past_2_to_the_32_blocks(void **state) {
    (void)state;
    enum { N_KMERS = 1 << 21, N_BINS = 1024, K = 31, M = 27 };
    const uint64_t n_blocks = (5ULL << 32) + 12345;
    const seine_shape shape = {SEINE_DNA_BITS, true, K};
    for (int overflow = 0; overflow < 2; overflow++) {
        uint64_t *blocks = zeroed(N_KMERS * sizeof *blocks);
        unsigned by_range[N_BINS] = {0}, by_low_bits[N_BINS] = {0}, n_collisions = 0;
        for (unsigned i = 0; i < N_KMERS; i++) {
            uint64_t window = seine_random_next(&dice), major = UINT32_MAX, minor = UINT32_MAX;
            for (unsigned at = 0; at + M <= K; at++) {
                major =
                    seine_min(major, seine_major_key(seine_ends_of(window >> 2 * at, 2 * M, true)));
                minor =
                    seine_min(minor, seine_minor_key(seine_ends_of(window >> 2 * at, 2 * M, true)));
            }
            blocks[i] = overflow ? seine_reduce(seine_overflow_hash(&shape, window), n_blocks)
                                 : seine_main_block((uint32_t)major, (uint32_t)minor, n_blocks);
            assert_true(blocks[i] < n_blocks);
            by_range[blocks[i] * N_BINS / n_blocks]++;
            by_low_bits[blocks[i] % N_BINS]++;
        }
        assert_uniform(by_range, N_BINS, N_KMERS);
        assert_uniform(by_low_bits, N_BINS, N_KMERS);
        qsort(blocks, N_KMERS, sizeof *blocks, ascending);
        for (unsigned i = 1; i < N_KMERS; i++)
            n_collisions += blocks[i] == blocks[i - 1];
        double expected = 0.5 * N_KMERS * N_KMERS / (double)n_blocks;
        assert_true(fabs(n_collisions - expected) < 5 * sqrt(expected));
        release_all();
    }
}

static void shards_cover_a_tier_in_whole_chunks(void **state) {
    (void)state;
    static const uint64_t sizes[] = {0, 1, 2048, 2049, 100000, (9ULL << 32) + 7};
    for (unsigned i = 0; i < sizeof sizes / sizeof sizes[0]; i++) {
        for (int n_ranks = 1; n_ranks <= 65; n_ranks += 4) {
            uint64_t next = 0;
            for (int rank = 0; rank < n_ranks; rank++) {
                seine_tier shard = seine_shard_of(sizes[i], rank, n_ranks);
                assert_int_equal(shard.first, next);
                assert_true(!shard.count || shard.first % SEINE_INDEX_PAGE_BLOCKS == 0);
                assert_true(shard.count <=
                            sizes[i] / (uint64_t)n_ranks + 2 * SEINE_INDEX_PAGE_BLOCKS);
                next += shard.count;
            }
            assert_int_equal(next, sizes[i]);
        }
    }
}

static void skewed_files_are_dealt_evenly(void **state) {
    (void)state;
    enum { N_FILES = 1000, N_RANKS = 8 };
    for (unsigned trial = 0; trial < 50; trial++) {
        seine_assignment shares[N_FILES];
        uint64_t loads[N_RANKS] = {0}, total = 0, largest = 0;
        for (size_t i = 0; i < N_FILES; i++) {
            shares[i] = (seine_assignment){
                i, (uint64_t)(1e6 * pow(roll(1, 100000) * 1e-5, -0.4 - 0.01 * trial)), -1};
            total += shares[i].size;
            largest = seine_max(largest, shares[i].size);
        }
        assert_true(seine_assign(shares, N_FILES, N_RANKS));
        for (size_t i = 0; i < N_FILES; i++)
            loads[shares[i].rank] += shares[i].size;
        for (unsigned rank = 0; rank < N_RANKS; rank++)
            assert_true(loads[rank] <= seine_max(largest, total / N_RANKS * 105 / 100));
    }
}

static void transfers_even_out_the_loads(void **state) {
    (void)state;
    for (int n_ranks = 1; n_ranks <= 9; n_ranks++) {
        uint64_t loads[9], total = 0;
        for (int rank = 0; rank < n_ranks; rank++)
            total += loads[rank] = roll(0, 1) ? roll(0, 1000000) : 0;
        for (int rank = 0; rank < n_ranks; rank++) {
            uint64_t after = loads[rank];
            for (int peer = 0; peer < n_ranks; peer++)
                after += seine_assign_transfer(loads, n_ranks, peer, rank) -
                         seine_assign_transfer(loads, n_ranks, rank, peer);
            assert_in_range(after, total / (uint64_t)n_ranks,
                            total / (uint64_t)n_ranks + (uint64_t)n_ranks);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_are_uniform_past_2_to_the_32_blocks),
        cmocka_unit_test(shards_cover_a_tier_in_whole_chunks),
        cmocka_unit_test(skewed_files_are_dealt_evenly),
        cmocka_unit_test(transfers_even_out_the_loads)};
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
