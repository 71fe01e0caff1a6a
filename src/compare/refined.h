/* A pair of genomes, before and after refining. */
#ifndef SEINE_COMPARE_REFINED_H
#define SEINE_COMPARE_REFINED_H

#include <stdint.h>

/* A genome of each of the refiner's two indexes. */
typedef struct {
    uint32_t query, reference;
} seine_candidate;

/* In percent. Where nothing aligns, the ANIs are NaN and the shares 0. Swapping the two genomes
 * swaps the shares and changes nothing else. */
typedef struct {
    double ani, ani_low, ani_high;
    double query_aligned, reference_aligned;
} seine_refined;

#endif
