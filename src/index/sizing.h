/* The model that sizes a filter. Its answers become part of the index, so it uses only the
 * arithmetic that IEEE 754 rounds the same way everywhere: no libm, no fused operations. */
#ifndef SEINE_INDEX_SIZING_H
#define SEINE_INDEX_SIZING_H

#include "kernels/math/filter.h"

/* Blocks by how many bits they have set. */
typedef uint64_t seine_fill_histogram[SEINE_BLOCK_BITS + 1];

unsigned seine_auto_minimizer(const seine_shape *shape, uint64_t n_distinct);

/* With a small k some random k-mers really are in the references. A measured rate has their
 * expected share taken off, and its doubt is three standard errors of that. */
double seine_present_share(const seine_shape *shape, uint64_t n_distinct);
double seine_rate_doubt(const seine_shape *shape, uint64_t n_distinct);

typedef struct {
    double main_bits, overflow_bits; /* per distinct k-mer */
} seine_size_forecast;

/* The cheapest main tier expected to reach `fpr` on random sequence, and its overflow tier. */
seine_size_forecast seine_forecast_size(const seine_shape *shape, uint64_t n_distinct, double fpr,
                                        bool with_overflow);

typedef struct {
    unsigned crowded_above;
    double bits_per_entry; /* of the overflow tier */
} seine_overflow_plan;

/* For a finished main tier: the overflow tier that brings it to `fpr`. */
seine_overflow_plan seine_plan_overflow(const seine_shape *shape, const seine_fill_histogram fills,
                                        uint64_t n_distinct, double fpr);
/* The threshold that makes the best use of an overflow tier of a given size. */
unsigned seine_best_threshold(const seine_shape *shape, const seine_fill_histogram fills,
                              uint64_t n_distinct, uint64_t n_overflow_blocks);

uint64_t seine_blocks_for(uint64_t n_entries, double bits_per_entry);

#endif
