#include "src/compare/match.h"

#include <math.h>
#include <stdlib.h>

#include "src/index/sketching.h"

static uint32_t at_least(double percent, double units) {
    return (uint32_t)ceil(fmax(0, percent * units - 1e-6));
}

static uint32_t rounded(double percent, double units) { return (uint32_t)(percent * units + 0.5); }

seine_criteria seine_criteria_of(double min_ani, double min_both_aligned,
                                 double min_shorter_aligned) {
    return (seine_criteria){
        .min_ani = at_least(min_ani, SEINE_ANI_UNITS),
        .min_both_aligned = (uint16_t)at_least(min_both_aligned, SEINE_SHARE_UNITS),
        .min_shorter_aligned = (uint16_t)at_least(min_shorter_aligned, SEINE_SHARE_UNITS)};
}

/* Containment is the aligned share times ANI^k, or more where changes cluster. Half of that leaves
 * room for the sketch's sampling error and for repeats. */
double seine_least_kmer_ani(const seine_criteria *criteria, unsigned k) {
    double share =
        (double)seine_max(seine_max(criteria->min_both_aligned, criteria->min_either_aligned),
                          criteria->min_shorter_aligned) /
        (100.0 * SEINE_SHARE_UNITS);
    return criteria->min_ani / (double)SEINE_ANI_UNITS * pow(share / 2, 1.0 / k);
}

bool seine_meets(const seine_criteria *criteria, const seine_match *match) {
    uint16_t one = match->query_aligned, other = match->reference_aligned;
    return (match->kind != SEINE_NO_SIGNAL || criteria->keeps_no_signal) &&
           match->ani >= criteria->min_ani && seine_min(one, other) >= criteria->min_both_aligned &&
           seine_max(one, other) >= criteria->min_either_aligned &&
           match->shorter_aligned >= criteria->min_shorter_aligned &&
           100 * seine_min(one, other) >= criteria->min_share_ratio * seine_max(one, other);
}

static void take_refined(const seine_estimator *self, seine_match *match,
                         const seine_refined *refined) {
    *match = (seine_match){.pair = match->pair, .kind = SEINE_NO_SIGNAL};
    if (isnan(refined->ani)) return;
    match->kind = SEINE_ALIGNED;
    match->ani = rounded(refined->ani, SEINE_ANI_UNITS);
    match->ani_low = rounded(refined->ani_low, SEINE_ANI_UNITS);
    match->ani_high = rounded(refined->ani_high, SEINE_ANI_UNITS);
    match->query_aligned = (uint16_t)rounded(refined->query_aligned, SEINE_SHARE_UNITS);
    match->reference_aligned = (uint16_t)rounded(refined->reference_aligned, SEINE_SHARE_UNITS);
    uint64_t query = seine_genome_of(self->queries, match->pair.query)->n_bases,
             reference = seine_genome_of(self->references, match->pair.reference)->n_bases;
    match->shorter_aligned = (uint16_t)seine_max(query <= reference ? match->query_aligned : 0,
                                                 reference <= query ? match->reference_aligned : 0);
}

seine_status seine_count_pair(const seine_estimator *self, seine_pair *pair, seine_error *err) {
    if (pair->shared || pair->query_only || pair->reference_only) return SEINE_OK;
    uint32_t n_buckets = self->references->params.sketch_size;
    uint16_t *sketches = malloc(2 * sizeof *sketches * n_buckets);
    if (!sketches) return seine_no_memory(err);
    seine_status status =
        seine_read_sketches(self->queries, (seine_rows){pair->query, 1}, sketches, err);
    if (!status)
        status = seine_read_sketches(self->references, (seine_rows){pair->reference, 1},
                                     sketches + n_buckets, err);
    if (!status) {
        seine_counts counts = seine_count_buckets(sketches, sketches + n_buckets, n_buckets);
        *pair = (seine_pair){pair->query, pair->reference, counts.shared, counts.query_only,
                             counts.reference_only};
    }
    free(sketches);
    return status;
}

static seine_status take_sketch_estimate(const seine_estimator *self, seine_match *match,
                                         seine_error *err) {
    SEINE_TRY(seine_count_pair(self, &match->pair, err));
    uint64_t query = seine_distinct_kmers_of(self->queries, match->pair.query),
             reference = seine_distinct_kmers_of(self->references, match->pair.reference);
    seine_similarity is =
        seine_estimate(&self->references->params, seine_counts_of(&match->pair), query, reference);
    double ratio = (double)seine_max(reference, 1) / (double)seine_max(query, 1);
    take_refined(self, match,
                 &(seine_refined){.ani = is.ani,
                                  .ani_low = is.ani_low,
                                  .ani_high = is.ani_high,
                                  .query_aligned = 100 * fmin(1, ratio),
                                  .reference_aligned = 100 * fmin(1, 1 / ratio)});
    if (match->kind == SEINE_ALIGNED) match->kind = SEINE_FROM_SKETCHES;
    return SEINE_OK;
}

/* Where a genome has few markers, the sketches may show a likeness although none align. */
static bool has_few_markers(const seine_estimator *self, const seine_pair *pair) {
    enum { FEW = 32 };
    const seine_genome *one = seine_genome_of(self->queries, pair->query),
                       *other = seine_genome_of(self->references, pair->reference);
    /* A pair is compared at its sparser level, and each level halves the markers. */
    uint64_t level = seine_min(one->marker_level, other->marker_level);
    return seine_min(one->n_markers >> (one->marker_level - level),
                     other->n_markers >> (other->marker_level - level)) < FEW;
}

static seine_status refine_listed(const seine_estimator *self, unsigned thread,
                                  seine_match *matches, size_t count, seine_candidate *candidates,
                                  seine_refined *results, seine_error *err) {
    size_t n_listed = 0;
    for (const seine_match *match = matches; match < matches + count; match++)
        if (match->kind == SEINE_CANDIDATE)
            candidates[n_listed++] = (seine_candidate){match->pair.query, match->pair.reference};
    if (self->refiner)
        SEINE_TRY(thread == SEINE_ALL_THREADS
                      ? seine_refine_in_parallel(self->refiner, candidates, n_listed, results, err)
                      : seine_refine(self->refiner, thread, candidates, n_listed, results, err));
    for (seine_match *match = matches; match < matches + count; match++) {
        if (match->kind != SEINE_CANDIDATE) continue;
        if (self->refiner) take_refined(self, match, results++);
        if (match->kind != SEINE_ALIGNED && has_few_markers(self, &match->pair))
            SEINE_TRY(take_sketch_estimate(self, match, err));
    }
    return SEINE_OK;
}

seine_status seine_refine_matches(const seine_estimator *self, unsigned thread,
                                  seine_match *matches, size_t count, seine_error *err) {
    if (!count) return SEINE_OK;
    seine_candidate *candidates = malloc(count * sizeof *candidates);
    seine_refined *results = malloc(count * sizeof *results);
    seine_status status = candidates && results ? refine_listed(self, thread, matches, count,
                                                                candidates, results, err)
                                                : seine_no_memory(err);
    free(candidates);
    free(results);
    return status;
}

/* Partners that cover most of the query come first, by ANI and then by that share. Those that lie
 * mostly inside the query follow, and then the rest, both by how much of the query they match. */
void seine_rank_match(seine_match *match) {
    enum { MOST = 50 * SEINE_SHARE_UNITS };
    uint32_t matched = (uint32_t)((uint64_t)match->ani * match->query_aligned / 8);
    uint32_t score = match->query_aligned >= MOST
                         ? 3U << 30 | match->ani << 10 | match->query_aligned / 10U
                     : match->reference_aligned >= MOST ? 2U << 30 | matched
                                                        : 1U << 30 | matched;
    match->key = seine_key(score, match->pair.reference);
}

seine_match seine_match_mirrored(const seine_match *match) {
    seine_match mirrored = *match;
    mirrored.pair = (seine_pair){.query = match->pair.reference,
                                 .reference = match->pair.query,
                                 .shared = match->pair.shared,
                                 .query_only = match->pair.reference_only,
                                 .reference_only = match->pair.query_only};
    mirrored.query_aligned = match->reference_aligned;
    mirrored.reference_aligned = match->query_aligned;
    mirrored.key = seine_key((uint32_t)(match->key >> 32), mirrored.pair.reference);
    return mirrored;
}

static int best_first(const void *left, const void *right) {
    uint64_t a = ((const seine_match *)left)->key, b = ((const seine_match *)right)->key;
    return (a < b) - (a > b);
}

void seine_sort_best_first(seine_match *matches, size_t count) {
    if (count > 1) qsort(matches, count, sizeof *matches, best_first);
}
