#include "src/profile/depth.h"

#include <math.h>

/* 49 steps to a factor of e reach from 0.001 to over a million. */
static const double LEAST_DEPTH = 1e-3, STEPS_PER_E = 49;
enum { STEPS_TO_DOUBLE = 34, LEAST_STARTS = 16 };
/* Half of the 95% point of chi-squared with one degree of freedom. */
static const double LIKELY_DROP = 1.92;
/* Past this depth nearly every marker has all its hash bits. */
static const double MOST_DISTINCT = 30000;

static double depth_at(double step) { return LEAST_DEPTH * exp(step / STEPS_PER_E); }

/* Once the chances are set. */
static void finish_model(seine_count_model *model) {
    for (unsigned step = 0; step < SEINE_N_DEPTHS; step++) {
        model->means[step] = 0;
        for (unsigned bin = 0; bin < SEINE_N_BINS; bin++) {
            model->log_chances[step][bin] = log(fmax(model->chances[step][bin], 1e-300));
            model->means[step] += bin * model->chances[step][bin];
        }
    }
    for (unsigned count = 0, step = 0; count < SEINE_N_BINS; model->steps[count++] = step)
        while (step + 1 < SEINE_N_DEPTHS && model->means[step] < count - 0.5)
            step++;
}

/* Under a Poisson process the hash bits are independent. */
static void model_hashes(seine_count_model *hashes) {
    for (unsigned step = 0; step < SEINE_N_DEPTHS; step++) {
        double *chances = hashes->chances[step], depth = depth_at(step);
        chances[0] = 1;
        for (unsigned bit = 0; bit < SEINE_HASH_BITS; bit++) {
            double clear = exp(-depth * seine_hash_bit_chance(bit) / 65536);
            chances[bit + 1] = 0;
            for (unsigned bin = bit + 1; bin > 0; bin--)
                chances[bin] = chances[bin] * clear + chances[bin - 1] * (1 - clear);
            chances[0] *= clear;
        }
    }
    finish_model(hashes);
}

static unsigned start_places(const seine_depth_model *model) {
    return (unsigned)fmax(LEAST_STARTS, fmin(model->n_starts, SEINE_START_BITS));
}

/* Each sum below waits for the one before, so several depths are worked on at once. */
enum { N_LANES = 8 };
typedef double lanes __attribute__((vector_size(N_LANES * sizeof(double))));

/* Starts are counted as by a counter with a dead time: each hides the few places after it. This
 * gives the chance of each count, at the depths from step `first` on. */
static void count_with_dead_time(seine_count_model *starts, unsigned n_places, unsigned first) {
    lanes reach[SEINE_START_BITS + SEINE_START_SLACK + 1] = {0}, set, zero = {0};
    for (unsigned lane = 0; lane < N_LANES; lane++)
        set[lane] = -expm1(-depth_at(first + lane) / n_places);
    reach[0] += 1;
    for (unsigned bin = 0; bin < SEINE_N_BINS; bin++) {
        /* reach[p] is the chance of coming to place p, ready to count, with `bin` counted. */
        for (unsigned place = 0; place < n_places; place++)
            reach[place + 1] += reach[place] * (1 - set);
        lanes chance = zero;
        for (unsigned place = n_places + SEINE_START_SLACK + 1; place--;) {
            if (place >= n_places) chance += reach[place];
            reach[place] =
                place > SEINE_START_SLACK ? reach[place - SEINE_START_SLACK - 1] * set : zero;
        }
        for (unsigned lane = 0; lane < N_LANES; lane++)
            starts->chances[first + lane][bin] = chance[lane];
    }
}

void seine_depth_model_adapt(seine_depth_model *model, double n_starts, bool is_paired,
                             bool has_long_reads) {
    unsigned n_before = model->n_starts > 0 ? start_places(model) : 0;
    if (!n_before) model_hashes(model->scales + SEINE_BY_HASHES);
    model->n_starts = fmax(n_starts, 1);
    model->is_paired = is_paired;
    model->error_share = has_long_reads ? 0.03 : 0.004;
    unsigned n_places = start_places(model);
    seine_count_model *starts = model->scales + SEINE_BY_STARTS;
    if (n_places == n_before) return;
    for (unsigned step = 0; step < SEINE_N_DEPTHS; step += N_LANES)
        count_with_dead_time(starts, n_places, step);
    finish_model(starts);
}

/* A fit on one scale. */
typedef struct {
    const seine_count_model *model;
    const uint64_t *counts;
    seine_fit_options options;
    seine_fit fit;
    bool is_limited; /* no more than all markers can be there */
} fitting;

static unsigned median_found(const uint64_t *counts) {
    uint64_t n_found = 0;
    for (unsigned bin = 1; bin < SEINE_N_BINS; bin++)
        n_found += counts[bin];
    unsigned median = 1;
    for (uint64_t below = counts[1]; n_found && below <= n_found / 2;)
        below += counts[++median];
    return median;
}

static unsigned bin_after_halvings(const seine_count_model *model, unsigned step, unsigned n) {
    return (unsigned)fmax(1, model->means[step - seine_min(step, n * STEPS_TO_DOUBLE)] + 0.5);
}

/* Chooses the counts that the depth is fitted to, since a few outliers would bias it. They run from
 * an eighth of the depth to the count that one marker in 1,000 exceeds at twice the depth. Markers
 * down to a 64th of the depth still count as present. */
static void set_window(fitting *self, unsigned step) {
    seine_fit *fit = &self->fit;
    const double *doubled =
        self->model->chances[seine_min(step + STEPS_TO_DOUBLE, SEINE_N_DEPTHS - 1)];
    double above = 0;
    fit->least_bin = bin_after_halvings(self->model, step, 3);
    for (fit->most_bin = SEINE_N_BINS - 1; fit->most_bin > 3; fit->most_bin--)
        if ((above += doubled[fit->most_bin]) > 1e-3 * (1 - doubled[0])) break;
    uint64_t n_all = 0, n_present = fit->n_found = 0;
    unsigned least_present = bin_after_halvings(self->model, step, 6);
    for (unsigned bin = 0; bin <= fit->most_bin; bin++) {
        n_all += self->counts[bin];
        if (bin >= least_present) n_present += self->counts[bin];
        if (bin >= fit->least_bin) fit->n_found += self->counts[bin];
    }
    fit->found_share = (double)n_present / (double)seine_max(n_all, 1);
}

/* Huber's loss, so that strong evidence from the counts outweighs a wrong prior. */
static double prior_loss(const seine_share_prior *prior, double share) {
    double gap = log(share) - prior->log_share;
    double z = gap > 0 ? gap / prior->above : -gap / prior->below;
    return z < 2 ? z * z / 2 : 2 * z - 2;
}

/* Of the found markers' counts, at a step of depth. */
static double log_likelihood(const fitting *self, int step) {
    if (step < 0 || step >= SEINE_N_DEPTHS) return -INFINITY;
    const seine_fit *fit = &self->fit;
    double n_found = (double)fit->n_found, found = fit->found_share;
    double within = 1e-300, sum = 0, seen = 1 - self->model->chances[step][0];
    for (unsigned bin = fit->least_bin; bin <= fit->most_bin; bin++) {
        within += self->model->chances[step][bin];
        sum += (double)self->counts[bin] * self->model->log_chances[step][bin];
    }
    /* Far outside the window the chances underflow, and say nothing. */
    if (within < 1e-100) return -INFINITY;
    sum -= n_found * log(within);
    if (!self->is_limited) return sum;
    if (seen < found) sum += n_found * log(seen / found);
    if (seen < found && found < 1)
        sum -= (n_found / found - n_found) * (depth_at(step) + log1p(-found));
    if (self->options.prior)
        sum -= self->options.clumping * prior_loss(self->options.prior, fmin(1, found / seen));
    return sum;
}

/* The likelihood has one peak. */
static int climb(const fitting *self, int step) {
    double best = log_likelihood(self, step);
    for (int stride = 64; stride; stride = stride > 0 ? -stride : -stride / 2)
        for (double next; (next = log_likelihood(self, step + stride)) > best; step += stride)
            best = next;
    return step;
}

/* The top of the parabola through the best step and its neighbours. */
static double peak_depth(const fitting *self, int best) {
    double top = log_likelihood(self, best), before = top - log_likelihood(self, best - 1),
           after = top - log_likelihood(self, best + 1), curve = before + after;
    return depth_at(best + (curve > 0 && curve < INFINITY ? (before - after) / (2 * curve) : 0));
}

static double depth_bound(const fitting *self, int step, int direction) {
    double least = log_likelihood(self, step) - LIKELY_DROP * self->options.clumping;
    for (int stride = SEINE_N_DEPTHS / 2; stride; stride /= 2)
        if (log_likelihood(self, step + direction * stride) > least) step += direction * stride;
    return depth_at(step + 0.5 * direction);
}

static double share_at(const seine_fit *fit, double depth) {
    return fit->kind == SEINE_SHOTGUN ? fmin(1, fit->found_share / -expm1(-depth))
                                      : fit->found_share;
}

/* The markers are themselves a sample of the genome, and neighbours share their fate. */
static void set_share(seine_fit *fit) {
    double n_found = (double)fit->n_found, share = fit->share = share_at(fit, fit->depth);
    double sampling = 1.96 * sqrt(1.5 * (1 - fit->found_share + 2 / n_found) / n_found);
    fit->share_low = share / exp(hypot(log(share / share_at(fit, fit->depth_high)), sampling));
    fit->share_high =
        fmin(1, share * exp(hypot(log(share_at(fit, fit->depth_low) / share), sampling)));
}

/* Fits the markers whose counts are near the one given. */
static seine_fit fit_from(const seine_depth_model *model, const seine_histogram *histogram,
                          seine_scale scale, unsigned count, seine_fit_options options) {
    fitting self = {.model = model->scales + scale,
                    .counts = histogram->n_markers[scale],
                    .options = options,
                    .fit = {.scale = scale},
                    .is_limited = true};
    seine_fit *fit = &self.fit;
    int step = (int)self.model->steps[count];
    for (unsigned round = 0; round < 3; round++) {
        seine_fit last = *fit;
        set_window(&self, (unsigned)step);
        if (!fit->n_found) return (seine_fit){0};
        if (round && fit->least_bin == last.least_bin && fit->most_bin == last.most_bin) break;
        step = climb(&self, step);
    }
    fit->depth = peak_depth(&self, step);
    fit->depth_low = depth_bound(&self, step, -1);
    fit->depth_high = depth_bound(&self, step, 1);
    for (unsigned bin = fit->least_bin; bin <= fit->most_bin; bin++)
        fit->reads_per_found += (double)histogram->n_reads[scale][bin] / (double)fit->n_found;

    /* Counts that are too even for shotgun reads would need a share far above 1. */
    double limited = log_likelihood(&self, step);
    self.is_limited = false;
    step = climb(&self, step);
    double free_depth = peak_depth(&self, step);
    if (fit->found_share > -1.5 * expm1(-free_depth) &&
        log_likelihood(&self, step) > limited + 30) {
        fit->kind = SEINE_ASSEMBLY;
        fit->depth = free_depth;
    }
    fit->copies = fit->reads_per_found * -expm1(-fit->depth) / fit->depth;
    return self.fit;
}

/* Single reads that start in one place have one hash, so chance duplicates are added back. */
static double with_chance_meetings(const seine_depth_model *model, double depth) {
    return -model->n_starts * log1p(-fmin(depth / model->n_starts, 0.99));
}

static seine_read_kind kind_of(const seine_depth_model *model, const seine_fit *fit) {
    if (fit->kind == SEINE_ASSEMBLY) return fit->copies > 2 ? SEINE_AMPLICONS : SEINE_ASSEMBLY;
    if (fit->scale == SEINE_BY_STARTS)
        return fit->copies > 10 && fit->found_share > 0.3 ? SEINE_AMPLICONS : SEINE_SHOTGUN;
    double most = model->is_paired ? MOST_DISTINCT : fmin(model->n_starts / 2, MOST_DISTINCT);
    return fit->depth > most ? SEINE_SATURATED : SEINE_SHOTGUN;
}

static seine_fit finish_fit(const seine_depth_model *model, seine_fit fit) {
    if (!fit.n_found) return fit;
    fit.kind = kind_of(model, &fit);
    if (fit.kind != SEINE_SHOTGUN) {
        /* Amplicons differ much in depth, and a few markers lie in few of them. */
        double spread = fit.kind == SEINE_AMPLICONS ? 1.5 : 1.05;
        fit.depth = fit.reads_per_found;
        fit.depth_low = fit.depth / spread;
        fit.depth_high = fit.depth * spread;
    } else if (fit.scale == SEINE_BY_HASHES && !model->is_paired) {
        fit.depth = with_chance_meetings(model, fit.depth);
        fit.depth_low = with_chance_meetings(model, fit.depth_low);
        fit.depth_high = with_chance_meetings(model, fit.depth_high);
        fit.copies = fit.reads_per_found / fit.depth;
    }
    set_share(&fit);
    return fit;
}

/* If a share s of the markers is the same as an organism's, about -s log s differ in one base. */
bool seine_may_be_errors(const seine_depth_model *model, const seine_fit *rare,
                         const seine_fit *deep, double deep_share, double n_markers) {
    if (!deep->n_found) return false;
    double from_errors = model->error_share * deep->depth * seine_reads_per_depth(deep);
    double n_near = -deep_share * log(deep_share) * n_markers;
    return rare->depth < 4 * from_errors &&
           (double)rare->n_found < -2 * n_near * expm1(-from_errors);
}

seine_fit seine_fit_depth(const seine_depth_model *model, const seine_histogram *histogram,
                          seine_fit_options options) {
    const uint64_t *counts = histogram->n_markers[SEINE_BY_STARTS];
    unsigned median = median_found(counts);
    seine_fit fit = fit_from(model, histogram, SEINE_BY_STARTS, median, options);
    if (fit.depth > start_places(model) / 10.0)
        fit = fit_from(model, histogram, SEINE_BY_HASHES,
                       median_found(histogram->n_markers[SEINE_BY_HASHES]), options);
    fit = finish_fit(model, fit);
    if (median == 1 || fit.share >= options.least_share) return fit;

    /* The deep markers are shared with something else, and may hide a rare organism's. */
    seine_fit rare = finish_fit(model, fit_from(model, histogram, SEINE_BY_STARTS, 1, options));
    double n_markers = 0, n_deep = 0;
    for (unsigned bin = 0; bin < SEINE_N_BINS; bin++) {
        n_markers += (double)counts[bin];
        if (bin > rare.most_bin) n_deep += (double)counts[bin];
    }
    bool is_better = rare.n_found && n_deep > 0 && rare.share_low > fit.share &&
                     !seine_may_be_errors(model, &rare, &fit, n_deep / n_markers, n_markers);
    return is_better ? rare : fit;
}
