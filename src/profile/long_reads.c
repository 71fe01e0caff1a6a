#include "src/profile/long_reads.h"

#include <stdlib.h>

enum { MOST_READS = 4000 };

/* Markers of one contig that do not overlap, and so have errors of their own. */
typedef struct {
    uint32_t position;
    seine_sampled_read read; /* of length 0 if there is none */
    bool runs_forward, is_traced;
} site;

/* A marker whose sampled read has a higher priority says nothing of this one. */
static seine_traced_read trace(site *sites, size_t count, size_t first, double share) {
    seine_sampled_read read = sites[first].read;
    int64_t n_after = (int64_t)read.length - SEINE_MARKER_BASES - read.offset;
    int64_t begin = sites[first].position - (sites[first].runs_forward ? read.offset : n_after);
    int64_t end = begin + read.length - SEINE_MARKER_BASES;
    size_t at = first;
    while (at && sites[at - 1].position >= begin)
        at--;
    seine_traced_read traced = {0};
    for (; at < count && sites[at].position <= end; at++) {
        const seine_sampled_read *there = &sites[at].read;
        bool is_same = there->priority == read.priority && there->length == read.length;
        sites[at].is_traced |= is_same;
        traced.n_shown += (float)is_same;
        traced.n_tried += there->priority <= read.priority ? (float)share : 0;
    }
    return traced;
}

static void trace_contigs(const seine_genome_view *view, seine_marker_subset subset, double share,
                          const uint64_t *lengths, uint64_t n_contigs, site *sites,
                          seine_buffer *reads) {
    uint32_t start = 0, end = view->genome.count, next = seine_next_bit(subset.members, 0, end),
             n = 0;
    for (uint64_t contig = 0; contig < n_contigs; start += (uint32_t)lengths[contig++] + 1) {
        size_t count = 0;
        for (; next < end; next = seine_next_bit(subset.members, next + 1, end)) {
            seine_marker marker = view->genome.markers[next];
            uint32_t position = marker.position - start;
            if (position >= lengths[contig]) break;
            if (count && position - sites[count - 1].position < SEINE_MARKER_BASES) continue;
            while (n < view->found.count && view->found.places[n] < next)
                n++;
            bool is_found = n < view->found.count && view->found.places[n] == next;
            seine_sampled_read read = seine_unpack_read(is_found ? view->found.counts[n].read : 0);
            sites[count++] =
                (site){.position = position,
                       .read = read,
                       .runs_forward = read.is_reverse == seine_marker_is_reverse(marker),
                       .is_traced = !read.length || read.length > SEINE_LONGEST_READ};
        }
        for (size_t i = 0; i < count && SEINE_COUNT(seine_traced_read, *reads) < MOST_READS; i++) {
            if (sites[i].is_traced) continue;
            seine_traced_read traced = trace(sites, count, i, share);
            seine_buffer_add(reads, &traced, sizeof traced);
        }
    }
}

seine_status seine_trace_long_reads(const seine_index *index, const seine_genome_view *view,
                                    seine_marker_subset subset, double share, seine_buffer *reads,
                                    seine_error *err) {
    uint64_t n_contigs = seine_genome_of(index, view->genome.number)->n_contigs;
    uint64_t *lengths = calloc(n_contigs + 1, sizeof *lengths);
    site *sites = calloc(subset.count + 1, sizeof *sites);
    seine_status status =
        lengths && sites ? seine_index_read_contigs(index, view->genome.number, 1, lengths, err)
                         : seine_no_memory(err);
    if (!status) trace_contigs(view, subset, share, lengths, n_contigs, sites, reads);
    free(lengths);
    free(sites);
    return status ? status : seine_buffer_check(reads, err);
}

/* If the reads' intact shares have a gamma distribution of this mean and shape, the markers that a
 * read shows have a negative binomial one. */
typedef struct {
    const seine_traced_read *reads;
    size_t count, stride;
    double mean, shape;
} quality_model;

static double chance_seen(const quality_model *model, const seine_traced_read *read) {
    return -expm1(-model->shape * log1p(read->n_tried * model->mean / model->shape));
}

/* Horvitz and Thompson's estimate: each read stands for those like it that show nothing. */
static double weighted_mean(const quality_model *model) {
    double n_shown = 0, n_tried = 0;
    for (size_t i = 0; i < model->count; i += model->stride) {
        n_shown += model->reads[i].n_shown;
        n_tried += model->reads[i].n_tried / chance_seen(model, model->reads + i);
    }
    return n_shown / n_tried;
}

/* Of the reads, given that each shows a marker. */
static double log_likelihood(const quality_model *model) {
    double sum = 0, shape = model->shape;
    int sign;
    for (size_t i = 0; i < model->count; i += model->stride) {
        const seine_traced_read *read = model->reads + i;
        double ratio = read->n_tried * model->mean / shape;
        sum += lgamma_r(read->n_shown + shape, &sign) - lgamma_r(shape, &sign) +
               read->n_shown * log(ratio) - (read->n_shown + shape) * log1p(ratio) -
               log(chance_seen(model, read));
    }
    return sum;
}

/* Below a shape of 1, the reads that are seen could stand for any number of others. */
double seine_long_intact_share(const seine_traced_read *reads, size_t count) {
    quality_model model = {.reads = reads, .count = count, .stride = count / MOST_READS + 1};
    double best = -INFINITY, intact = 1;
    for (unsigned step = 0; step <= 12; step++) {
        model.shape = pow(2, step / 2.0);
        double low = log(1e-3), high = 0;
        for (unsigned round = 0; round < 12; round++) {
            model.mean = exp((low + high) / 2);
            *(weighted_mean(&model) > model.mean ? &low : &high) = log(model.mean);
        }
        double likelihood = log_likelihood(&model);
        if (likelihood > best) intact = model.mean;
        best = fmax(best, likelihood);
    }
    return intact;
}
