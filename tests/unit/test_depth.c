/* The depth fit, on counts that are drawn from a known depth and containment. */
#include <math.h>

#include "src/profile/depth.h"
#include "tests/unit/support.h"

enum { N_MARKERS = 8000, N_TRIALS = 40 };

static seine_depth_model model;

static double uniform(void) { return ldexp((double)(seine_random_next(&dice) >> 11), -53); }

/* Fragments fall as a Poisson process, and each has that many reads. */
static void add_markers(seine_histogram *histogram, unsigned count, double share, double depth,
                        unsigned n_copies) {
    for (unsigned i = 0; i < count; i++) {
        seine_marker_slot slot = {0};
        for (double left = uniform() < share ? depth : 0; (left += log1p(-uniform())) > 0;) {
            slot.starts |= 1ULL << roll(0, SEINE_START_BITS - 1);
            slot.hashes |= seine_hash_bit((uint16_t)roll(0, UINT16_MAX));
            slot.n_reads += n_copies;
        }
        seine_histogram_add(histogram,
                            &(seine_marker_count){.n_reads = slot.n_reads,
                                                  .n_starts = seine_count_starts(slot.starts),
                                                  .n_hashes = seine_popcount32(slot.hashes)});
    }
}

static seine_fit fit_of(const seine_histogram *histogram) {
    return seine_fit_depth(&model, histogram,
                           (seine_fit_options){.clumping = 1, .least_share = 0.2});
}

static void depth_and_share_are_recovered(void **state) {
    (void)state;
    for (unsigned trial = 0; trial < N_TRIALS; trial++) {
        double depth = pow(10, 2.3 * uniform()), share = 0.3 + 0.7 * uniform();
        seine_histogram histogram = {0};
        add_markers(&histogram, N_MARKERS, share, depth, 1 + trial % 3);
        seine_fit fit = fit_of(&histogram);
        assert_near(fit.copies / (1 + trial % 3), 1, 0.12);
        assert_near(fit.depth / depth, 1, 0.12);
        assert_near(fit.share, share, 0.06);
        assert_int_equal(fit.kind, SEINE_SHOTGUN);
    }
}

static void intervals_cover_the_truth_at_low_depth(void **state) {
    (void)state;
    unsigned n_covered = 0;
    for (unsigned trial = 0; trial < N_TRIALS; trial++) {
        double depth = 0.03 + 0.3 * uniform(), share = 0.3 + 0.6 * uniform();
        seine_histogram histogram = {0};
        add_markers(&histogram, N_MARKERS, share, depth, 1);
        seine_fit fit = fit_of(&histogram);
        assert_true(fit.share_low <= fit.share && fit.share <= fit.share_high);
        n_covered += fit.share_low <= share && share <= fit.share_high;
    }
    assert_true(n_covered >= N_TRIALS - 5);
}

static void a_few_deep_markers_change_nothing(void **state) {
    (void)state;
    seine_histogram histogram = {0};
    add_markers(&histogram, N_MARKERS, 0.8, 0.5, 1);
    seine_fit before = fit_of(&histogram);
    add_markers(&histogram, N_MARKERS / 20, 1, 200, 1);
    seine_fit after = fit_of(&histogram);
    assert_near(after.depth, before.depth, 0.01);
    assert_near(after.share, before.share, 0.02);
}

/* With ten times the depth, errors alone would give as many markers that are seen once. */
static void deep_markers_of_another_organism_hide_no_rare_one(void **state) {
    (void)state;
    seine_histogram histogram = {0};
    add_markers(&histogram, N_MARKERS * 9 / 10, 1, 0.06, 1);
    add_markers(&histogram, N_MARKERS / 10, 1, 20, 1);
    assert_near(fit_of(&histogram).depth, 0.06, 0.03);
    histogram = (seine_histogram){0};
    add_markers(&histogram, N_MARKERS * 9 / 10, 0.25, 0.25, 1);
    add_markers(&histogram, N_MARKERS / 10, 1, 200, 1);
    assert_near(fit_of(&histogram).share, 0.1, 0.02);
}

static void a_prior_decides_only_where_the_counts_do_not(void **state) {
    (void)state;
    seine_share_prior prior = {.log_share = log(0.3), .below = 0.1, .above = 0.1};
    seine_fit_options options = {.clumping = 1, .prior = &prior};
    seine_histogram shallow = {0}, deep = {0};
    add_markers(&shallow, N_MARKERS, 0.8, 0.005, 1);
    add_markers(&deep, N_MARKERS, 0.8, 1, 1);
    assert_near(seine_fit_depth(&model, &shallow, options).share, 0.3, 0.03);
    assert_near(seine_fit_depth(&model, &deep, options).share, 0.8, 0.04);
}

static void markers_of_one_fragment_each_are_not_corrected(void **state) {
    (void)state;
    for (unsigned n_reads = 1; n_reads <= 100; n_reads *= 100) {
        seine_histogram histogram = {0};
        add_markers(&histogram, 3000, 0, 0, 0);
        assert_int_equal(fit_of(&histogram).n_found, 0);
        for (unsigned i = 0; i < 5000; i++)
            seine_histogram_add(&histogram, &(seine_marker_count){0, n_reads, 1, 1});
        seine_fit fit = fit_of(&histogram);
        assert_int_equal(fit.kind, n_reads == 1 ? SEINE_ASSEMBLY : SEINE_AMPLICONS);
        assert_near(fit.share, 0.625, 1e-6);
        assert_near(fit.depth, n_reads, 1e-6);
    }
}

int main(void) {
    seine_depth_model_adapt(&model, 240, true, false);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(depth_and_share_are_recovered),
        cmocka_unit_test(intervals_cover_the_truth_at_low_depth),
        cmocka_unit_test(a_few_deep_markers_change_nothing),
        cmocka_unit_test(deep_markers_of_another_organism_hide_no_rare_one),
        cmocka_unit_test(a_prior_decides_only_where_the_counts_do_not),
        cmocka_unit_test(markers_of_one_fragment_each_are_not_corrected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
