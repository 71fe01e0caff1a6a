#include "src/profile/estimate.h"

#include "src/profile/long_reads.h"
#include "src/profile/regions.h"

/* Past this depth the hash bits grow as its logarithm. */
static const double LOGARITHMIC_DEPTH = 20;
/* Good short reads show 95% of their markers with no error. */
static const seine_log_estimate USUALLY_INTACT = {-0.05, 0.05 * 0.05};

static double square(double x) { return x * x; }

static seine_fit fit_histogram(const seine_counted_sample *sample, const seine_histogram *histogram,
                               double clumping, const seine_share_prior *prior) {
    return seine_fit_depth(
        sample->model, histogram,
        (seine_fit_options){.clumping = clumping,
                            .least_share = seine_share_of_ani(seine_species_ani(sample)),
                            .prior = prior});
}

/* The mean of the markers' reads over their geometric mean, corrected for Poisson noise. */
static double unevenness_of(const seine_genome_view *view, seine_marker_subset subset,
                            const seine_fit *fit) {
    if (fit->kind != SEINE_SHOTGUN || fit->depth < LOGARITHMIC_DEPTH) return 1;
    double sum = 0, logs = 0, n = 0;
    for (uint32_t i = 0; i < subset.n_found; i++) {
        const seine_marker_count *count = seine_found_count(view, subset, i);
        unsigned bin = seine_bin_of(count, fit->scale);
        if (bin < fit->least_bin || bin > fit->most_bin) continue;
        sum += count->n_reads;
        logs += log(count->n_reads);
        n++;
    }
    return fmax(1, sum / n / exp(logs / n + 0.5 / fit->depth));
}

/* Counts the k-mers in the genome's reads. Deep parts and repeats count in full, and genomes split
 * a marker's reads by their depths. Near the markers of a much deeper genome, any read may come
 * from that organism, so the mean is taken there. */
static double count_windows(const seine_partition *partition, const seine_fit *fit, double depth) {
    const seine_genome_view *view = &partition->view;
    const seine_genome_markers *genome = &view->genome;
    const float *others = seine_others_depths(partition);
    double n_reads = 0,
           mean = fit->reads_per_found * fit->found_share * fmin(1, depth / fit->depth);
    uint32_t reach = SEINE_NEIGHBOURS << genome->level, end = genome->count;
    for (uint32_t deep = 0, n = 0, masked_until = 0;; deep++) {
        deep = seine_next_bit(partition->matched, deep, end);
        if (deep < end && others[deep] <= 2 * depth) continue;
        uint32_t masked_from = deep < end ? deep - (uint32_t)seine_min(deep, reach) : end;
        for (; n < view->found.count && view->found.places[n] < masked_from; n++) {
            uint32_t i = view->found.places[n];
            if (i >= masked_until && seine_marker_in_level(genome->markers[i], partition->level) &&
                !seine_has_bit(genome->later_copies, i))
                n_reads += seine_reads_of_marker(view, n, fit->reads_per_found) * depth /
                           (depth + others[i]);
        }
        if (deep == end) break;
        for (masked_until = (uint32_t)seine_max(masked_until, masked_from);
             masked_until < seine_min(deep + reach + 1, end); masked_until++)
            if (seine_marker_in_level(genome->markers[masked_until], partition->level))
                n_reads += mean;
    }
    return n_reads * partition->bases_per_marker;
}

seine_status seine_gather_stats(const seine_counted_sample *sample,
                                const seine_partition *partition, const seine_chosen_genome *chosen,
                                seine_genome_stats *stats, seine_error *err) {
    const seine_genome_view *view = &partition->view;
    bool is_nested = chosen && chosen->is_nested;
    seine_marker_subset measured = is_nested ? partition->shared : partition->own,
                        rest = is_nested ? partition->own : partition->shared;
    double clumping = seine_guess_clumping(sample, partition->level);
    *stats =
        (seine_genome_stats){.genome = view->genome.number,
                             .level = partition->level,
                             .measured = seine_partition_histogram(partition, sample, measured),
                             .rest = seine_partition_histogram(partition, sample, rest),
                             .rest_share = rest.count / (double)seine_max(partition->all.count, 1),
                             .others_depth = is_nested ? seine_others_depth(partition) : 0,
                             .breadth = seine_breadth(view, measured, clumping)};
    for (uint64_t word = 0; word < seine_plane_words(view->genome.count); word++)
        stats->n_markers += seine_popcount(view->genome.unique[word]);
    for (uint32_t i = 0; i < view->found.count; i++)
        stats->n_found += seine_has_bit(view->genome.unique, view->found.places[i]);
    const seine_fit *fit = &stats->fit;
    stats->fit = fit_histogram(sample, &stats->measured, clumping, NULL);
    if (!fit->n_found) return SEINE_OK;
    stats->unevenness = unevenness_of(view, measured, fit);
    stats->n_windows = count_windows(partition, fit, fmax(fit->depth - stats->others_depth, 1e-3));
    stats->linkage = seine_measure_linkage(view, measured, fit->kind != SEINE_SHOTGUN);
    if (!seine_has_long_reads(sample) || fit->kind == SEINE_ASSEMBLY) return SEINE_OK;
    return seine_trace_long_reads(sample->index, view, measured, fit->share, &stats->long_reads,
                                  err);
}

/* Real differences cluster, so a marker's neighbour is shared more often than any marker is. The
 * logarithms of the two shares then differ by up to about a half. */
static double clustering_error(double log_share) { return 0.4 * fabs(log_share); }

/* Shrinks the measured share towards the usual one, but less if they clearly differ. */
static seine_log_estimate with_usual_share(seine_log_estimate measured) {
    seine_log_estimate usual = USUALLY_INTACT;
    usual.variance += fmax(0, square(measured.value - usual.value) - measured.variance);
    return seine_combine(usual, measured);
}

/* If another fragment shows a marker, a read can lack it only by an error. Other markers may also
 * differ in the organism, so they are used only where the depth measures that well. */
static seine_log_estimate short_intact_share(const seine_genome_stats *stats, size_t count,
                                             const seine_linkage *all) {
    seine_log_estimate intact = seine_shown_share(&all->confirmed);
    for (const seine_genome_stats *one = stats; one < stats + count; one++) {
        const seine_fit *fit = &one->fit;
        if (!fit->n_found || fit->kind != SEINE_SHOTGUN) continue;
        seine_log_estimate shown = seine_shown_share(&one->linkage.fragments);
        double log_share = log(fmin(1, fit->share / one->breadth));
        double spread = log(fit->share_high / fit->share_low) / 3;
        if (spread > 0.15) continue;
        shown.value -= log_share;
        shown.variance += square(spread) + square(clustering_error(log_share - spread));
        intact = seine_combine(intact, shown);
    }
    intact = with_usual_share(intact);
    intact.value = fmin(intact.value, 0);
    return intact;
}

seine_status seine_fit_read_model(const seine_counted_sample *sample,
                                  const seine_genome_stats *stats, size_t count,
                                  seine_read_model *model, seine_error *err) {
    seine_linkage all = {0}, shotgun = {0};
    seine_buffer long_reads = {0};
    for (const seine_genome_stats *one = stats; one < stats + count; one++) {
        seine_linkage_add(&all, &one->linkage);
        if (one->fit.kind == SEINE_SHOTGUN) seine_linkage_add(&shotgun, &one->linkage);
        seine_buffer_add(&long_reads, one->long_reads.data, one->long_reads.size);
    }
    *model = (seine_read_model){.intact = USUALLY_INTACT, .intact_in_read = 1, .genomic_share = 1};
    if (long_reads.size) {
        model->intact_in_read = seine_long_intact_share(SEINE_ITEMS(seine_traced_read, long_reads),
                                                        SEINE_COUNT(seine_traced_read, long_reads));
        model->intact.value = log(model->intact_in_read);
    } else if (!seine_has_long_reads(sample)) {
        model->intact = short_intact_share(stats, count, &shotgun);
        double gap =
            seine_shown_share(&shotgun.reads).value - seine_shown_share(&shotgun.fragments).value;
        model->intact_in_read = exp(model->intact.value + fmin(gap, 0));
        model->genomic_share = seine_genomic_share(&all);
        model->mate_overlap = seine_mate_overlap(&all);
    }
    seine_status status = seine_buffer_check(&long_reads, err);
    seine_buffer_free(&long_reads);
    return status;
}

/* At low depth few markers are seen twice, so neighbours in one read give a prior for the share. It
 * tends to be too high, since it sees neither missing genes nor clustered differences. */
static seine_fit refit(const seine_counted_sample *sample, const seine_read_model *model,
                       const seine_genome_stats *stats, double clumping) {
    seine_log_estimate shown = seine_shown_share(&stats->linkage.fragments);
    double local = fmin(0, shown.value - model->intact.value);
    double error = sqrt(shown.variance + model->intact.variance);
    seine_share_prior prior = {.log_share = local + log(stats->breadth),
                               .below = hypot(error, 0.03 + clustering_error(local)),
                               .above = error};
    if (seine_has_long_reads(sample))
        return fit_histogram(sample, &stats->measured, clumping, NULL);
    seine_fit fit = fit_histogram(sample, &stats->measured, clumping, &prior);
    /* Between amplicons nothing is found, and within one the duplicates make up for errors. */
    if (fit.kind == SEINE_AMPLICONS) {
        fit.share = exp(shown.value);
        fit.share_low = exp(shown.value - 2 * sqrt(shown.variance));
        fit.share_high = fmin(1, exp(shown.value + 2 * sqrt(shown.variance)));
    }
    return fit;
}

/* The share of the markers in the genome's reads that are the same as its own. Amplicons leave
 * gaps, so for them only the reads can tell. */
static double matching_share(const seine_counted_sample *sample, const seine_read_model *model,
                             const seine_genome_stats *stats, const seine_fit *fit, double share) {
    double expected = fmin(1, share / stats->breadth);
    if (fit->kind == SEINE_ASSEMBLY) return expected;
    if (fit->kind == SEINE_SHOTGUN || seine_has_long_reads(sample))
        return expected * model->intact_in_read;
    return exp(with_usual_share(seine_shown_share(&stats->linkage.reads)).value);
}

seine_genome_estimate seine_estimate_genome(const seine_counted_sample *sample,
                                            const seine_read_model *model,
                                            const seine_genome_stats *stats) {
    double intact = exp(model->intact.value);
    double clumping = seine_clumping(sample, stats->level, intact);
    seine_fit fit = refit(sample, model, stats, clumping), rest = fit;
    if (!fit.n_found || !stats->fit.n_found) return (seine_genome_estimate){0};
    /* Shared markers are deeper, and are fitted apart. A few are conserved genes, and left out. */
    double weight = stats->rest_share;
    if (weight >= 0.05) rest = fit_histogram(sample, &stats->rest, clumping, NULL);
    double share = fit.share + weight * (rest.share - fit.share);
    seine_genome_estimate estimate = {
        .ani = seine_ani_of_share(share),
        .ani_low = seine_ani_of_share(fit.share_low + weight * (rest.share_low - fit.share_low)),
        .ani_high =
            seine_ani_of_share(fit.share_high + weight * (rest.share_high - fit.share_high))};

    double matching = matching_share(sample, model, stats, &fit, share);
    double n_windows = stats->n_windows / matching / model->genomic_share;
    double reads_per_window = stats->linkage.reads_per_window / seine_n_sampled(&stats->linkage);
    estimate.n_reads = n_windows * reads_per_window;
    estimate.n_letters = n_windows + (SEINE_MARKER_BASES - 1) * estimate.n_reads;
    estimate.duplicate_share = fmax(0, 1 - (1 + model->mate_overlap) / fit.copies);

    double depth = fmax(0, fit.depth * stats->unevenness - stats->others_depth);
    if (fit.kind == SEINE_SHOTGUN) depth /= intact;
    if (fit.kind == SEINE_SATURATED) depth *= fmin(1, share / stats->breadth) / matching;
    if (fit.kind == SEINE_AMPLICONS)
        depth = stats->n_windows / matching /
                (double)seine_genome_of(sample->index, stats->genome)->n_bases;
    if (fit.kind != SEINE_SHOTGUN) depth /= 1 + model->mate_overlap;
    /* A read's last 30 bases start no marker. */
    estimate.coverage =
        depth * (1 + (SEINE_MARKER_BASES - 1) * reads_per_window / model->genomic_share);
    return estimate;
}
