/* Where along a genome its markers were found. Plasmids and prophages can be far deeper than the
 * rest, and a reference can have contigs of something else. */
#ifndef SEINE_PROFILE_REGIONS_H
#define SEINE_PROFILE_REGIONS_H

#include "src/profile/genome_view.h"

/* The fragments of a found marker beyond its first, in the median block of the genome. */
double seine_typical_extra(const seine_genome_view *view, seine_marker_subset subset);

/* The histogram of the markers, less the stretches that are far deeper than is typical. */
seine_histogram seine_histogram_of_typical(const seine_genome_view *view,
                                           seine_marker_subset subset, double typical_extra,
                                           double clumping);

/* How much of the genome's length has found markers. Strains differ in some of their genes, so four
 * fifths count as 1. */
double seine_breadth(const seine_genome_view *view, seine_marker_subset subset, double clumping);

/* The share of the found markers of `all` that lie in stretches with none of `shared`. */
double seine_found_apart(const seine_genome_view *view, seine_marker_subset all,
                         seine_marker_subset shared);

enum { SEINE_NEIGHBOURS = 4 }; /* on each side of a marker */

/* The reads of the view's n-th found marker. If it alone among its neighbours has far more than
 * `usual`, they come from another organism, and this gives `usual`. */
double seine_reads_of_marker(const seine_genome_view *view, uint32_t n, double usual);

#endif
