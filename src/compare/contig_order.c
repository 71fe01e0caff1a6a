#include "src/compare/contig_order.h"

#include <stdlib.h>

/* The contig's i-th marker on its chosen strand, with its position counted from the first. */
static seine_marker marker_at(seine_contig_markers contig, uint32_t i) {
    seine_marker marker = contig.first[(int64_t)i * contig.direction];
    marker.position = (marker.position - contig.first->position) * (uint32_t)contig.direction;
    return contig.direction < 0 ? seine_marker_flipped(marker) : marker;
}

static int compare_contigs(const void *left, const void *right) {
    const seine_contig_markers *a = left, *b = right;
    if (a->n_markers != b->n_markers) return a->n_markers > b->n_markers ? -1 : 1;
    for (uint32_t i = 0; i < a->n_markers; i++) {
        seine_marker x = marker_at(*a, i), y = marker_at(*b, i);
        if (x.low != y.low) return x.low < y.low ? -1 : 1;
        if (x.high != y.high) return x.high < y.high ? -1 : 1;
        if (x.position != y.position) return x.position < y.position ? -1 : 1;
    }
    return 0;
}

void seine_order_contigs(seine_contig_markers *contigs, uint64_t n_contigs, seine_marker *ordered) {
    for (seine_contig_markers *contig = contigs; contig < contigs + n_contigs; contig++) {
        seine_contig_markers reversed = {.first = contig->first + contig->n_markers - 1,
                                         .n_markers = contig->n_markers,
                                         .direction = -1};
        if (compare_contigs(&reversed, contig) < 0) *contig = reversed;
    }
    qsort(contigs, n_contigs, sizeof *contigs, compare_contigs);
    uint32_t start = 0;
    for (uint64_t number = 0; number < n_contigs; number++) {
        seine_contig_markers contig = contigs[number];
        for (uint32_t i = 0; i < contig.n_markers; i++) {
            ordered[i] = marker_at(contig, i);
            ordered[i].position += start;
        }
        ordered += contig.n_markers;
        start = ordered[-1].position + SEINE_CONTIG_SPACER;
    }
}
