#include "src/profile/regions.h"

#include <stdlib.h>

enum { N_BLOCKS = 16 };

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median_of(double *values, unsigned count) {
    qsort(values, count, sizeof *values, ascending);
    return values[(count - 1) / 2];
}

/* The first of the found members from the n-th on that has at least that rank. */
static uint32_t find_rank(const seine_genome_view *view, seine_marker_subset subset, uint32_t n,
                          uint64_t rank) {
    while (n < subset.n_found &&
           subset.n_before[seine_found_marker(view, subset, n) / 64 + 1] <= rank)
        n++;
    while (n < subset.n_found && seine_rank_of_found(view, subset, n) < rank)
        n++;
    return n;
}

/* At low depth most blocks have no second fragment. Half the found share then stands in. */
double seine_typical_extra(const seine_genome_view *view, seine_marker_subset subset) {
    double extras[N_BLOCKS], shares[N_BLOCKS];
    unsigned n_blocks = 0;
    for (uint32_t block = 0, next = 0; block < N_BLOCKS; block++) {
        uint64_t begin = (uint64_t)block * subset.count / N_BLOCKS,
                 end = (block + 1ULL) * subset.count / N_BLOCKS;
        uint64_t n_found = find_rank(view, subset, next, end) - next, n_starts = 0;
        for (uint64_t i = 0; i < n_found; i++)
            n_starts += seine_found_count(view, subset, next++)->n_starts;
        if (!n_found) continue;
        extras[n_blocks] = (double)n_starts / (double)n_found - 1;
        shares[n_blocks++] = (double)n_found / (double)(end - begin);
    }
    return n_blocks ? fmax(median_of(extras, n_blocks), median_of(shares, n_blocks) / 2) : 0;
}

static void add_found(seine_histogram *histogram, const seine_genome_view *view,
                      seine_marker_subset subset, uint32_t begin, uint32_t end) {
    for (uint32_t i = begin; i < end; i++)
        seine_histogram_add(histogram, seine_found_count(view, subset, i));
}

/* Page's cumulative sum, of the log likelihood ratio between four times the typical depth and that
 * depth. One marker adds only so much, so a deep stretch needs several. */
seine_histogram seine_histogram_of_typical(const seine_genome_view *view,
                                           seine_marker_subset subset, double typical_extra,
                                           double clumping) {
    seine_histogram histogram = {0};
    double usual = fmax(typical_extra, 1e-3), deep = fmax(4 * usual, 0.25);
    double per_fragment = log(deep / usual), least_peak = 8 * clumping, sum = 0, peak = 0;
    uint32_t n_done = 0, begin = 0, end = 0, n_missed = subset.count - subset.n_found;
    for (uint32_t i = 0; i < subset.n_found; i++) {
        unsigned n_starts = seine_found_count(view, subset, i)->n_starts;
        double ratio = (n_starts - 1) * per_fragment - (deep - usual);
        if (sum == 0) begin = i;
        sum += ratio < 3 ? ratio : 3;
        if (sum > peak) {
            peak = sum;
            end = i + 1;
        }
        if (sum > 0 && sum > peak - least_peak && i + 1 < subset.n_found) continue;
        if (peak > least_peak) {
            add_found(&histogram, view, subset, n_done, begin);
            n_missed -= seine_rank_of_found(view, subset, end - 1) + 1 -
                        seine_rank_of_found(view, subset, begin) - (end - begin);
            n_done = end;
        }
        sum = peak = 0;
    }
    add_found(&histogram, view, subset, n_done, subset.n_found);
    for (seine_scale scale = 0; scale < SEINE_N_SCALES; scale++)
        histogram.n_markers[scale][0] = n_missed;
    return histogram;
}

/* Each block is long enough for ten reads, so that hardly any is empty by chance. */
double seine_breadth(const seine_genome_view *view, seine_marker_subset subset, double clumping) {
    uint64_t n_found = subset.n_found, n_present = 0;
    uint64_t n_blocks = (uint64_t)((double)n_found / (10 * clumping));
    if (n_blocks < 3) return 1;
    for (uint64_t block = 0, i = 0; block < n_blocks; block++) {
        uint64_t end = (block + 1) * subset.count / n_blocks;
        uint64_t n_here = find_rank(view, subset, (uint32_t)i, end) - i;
        i += n_here;
        n_present += 8 * n_here * n_blocks > n_found;
    }
    return fmin(1, 1.25 * (double)n_present / (double)n_blocks);
}

/* Each stretch is long enough for ten shared markers. */
double seine_found_apart(const seine_genome_view *view, seine_marker_subset all,
                         seine_marker_subset shared) {
    if (!shared.count) return 1;
    uint32_t end = view->genome.count, next = seine_next_bit(shared.members, 0, end);
    uint64_t reach = 5ULL * end / shared.count, n_apart = 0;
    for (uint32_t i = 0; i < all.n_found; i++) {
        uint32_t marker = seine_found_marker(view, all, i);
        if (next + reach < marker)
            next = seine_next_bit(shared.members, marker - (uint32_t)reach, end);
        n_apart += next == end || next > marker + reach;
    }
    return (double)n_apart / (double)seine_max(all.n_found, 1);
}

double seine_reads_of_marker(const seine_genome_view *view, uint32_t n, double usual) {
    uint32_t n_reads = view->found.counts[n].n_reads, n_alike = 0;
    if (n_reads <= 8 * usual) return n_reads;
    for (uint32_t i = n - (uint32_t)seine_min(n, SEINE_NEIGHBOURS);
         i <= n + SEINE_NEIGHBOURS && i < view->found.count; i++)
        n_alike +=
            llabs((long long)view->found.places[i] - view->found.places[n]) <= SEINE_NEIGHBOURS &&
            view->found.counts[i].n_reads >= n_reads / 4;
    return n_alike >= SEINE_NEIGHBOURS ? n_reads : usual;
}
