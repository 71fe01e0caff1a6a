#include "src/profile/linkage.h"

#include <stdlib.h>

static void add_trial(seine_trials *trials, uint32_t distance, bool is_shown) {
    trials->n_tried[seine_min(distance, SEINE_MARKER_BASES)]++;
    trials->n_shown[seine_min(distance, SEINE_MARKER_BASES)] += is_shown;
}

typedef struct {
    seine_marker marker;
    seine_marker_count count;
} counted_marker;

static bool runs_forward(const counted_marker *one) {
    return seine_unpack_read(one->count.read).is_reverse == seine_marker_is_reverse(one->marker);
}

/* The neighbour is the nearest towards the read's start, where there is no adapter. If a read of
 * higher priority is sampled there, it hides whether this read showed the neighbour. */
static void try_neighbour(seine_linkage *self, const counted_marker *marker,
                          const counted_marker *neighbour, bool has_duplicates) {
    const seine_marker_count *here = &marker->count, *there = &neighbour->count;
    seine_sampled_read read = seine_unpack_read(here->read), other = seine_unpack_read(there->read);
    uint32_t distance = runs_forward(marker) ? marker->marker.position - neighbour->marker.position
                                             : neighbour->marker.position - marker->marker.position;
    if (distance > read.offset) return;
    uint32_t offset = read.offset - distance, hashed = seine_hashed_offset(read.length);
    if (has_duplicates && offset < hashed + SEINE_HASHED_BASES &&
        offset + seine_min(distance, SEINE_MARKER_BASES) > hashed)
        return;
    if (other.priority <= read.priority)
        add_trial(&self->reads, distance, there->n_reads && other.priority == read.priority);
    if (other.priority / 2 > read.priority / 2) return;
    bool has_same_start = runs_forward(marker) == runs_forward(neighbour) &&
                          abs((int)other.offset - (int)offset) <= SEINE_START_SLACK;
    /* In deep reads, errors make a few copies of a neighbour that the organism lacks. */
    bool is_shown = there->n_reads > here->n_reads / 64 &&
                    (other.priority / 2 == read.priority / 2 || has_same_start);
    add_trial(&self->fragments, distance, is_shown);
    if (there->n_starts > is_shown && there->n_reads > here->n_reads / 64)
        add_trial(&self->confirmed, distance, is_shown);
}

seine_linkage seine_measure_linkage(const seine_genome_view *view, seine_marker_subset subset,
                                    bool has_duplicates) {
    seine_linkage self = {0};
    for (uint32_t n = 0; n < subset.n_found; n++) {
        uint32_t number = seine_found_marker(view, subset, n);
        counted_marker marker = {view->genome.markers[number], *seine_found_count(view, subset, n)};
        seine_sampled_read read = seine_unpack_read(marker.count.read);
        double n_windows = read.length - SEINE_MARKER_BASES + 1.0;
        double place = (read.offset + 0.5) / n_windows;
        self.reads_per_window += 1 / n_windows;
        self.mates[read.priority % 2].n_sampled++;
        self.mates[read.priority % 2].places += place;
        self.mates[read.priority % 2].squared_places += place * place;
        bool is_before = runs_forward(&marker);
        uint32_t last_rank = is_before ? 0 : subset.count - 1;
        if (seine_rank_of_found(view, subset, n) == last_rank || read.length > SEINE_LONGEST_READ)
            continue;
        number = is_before ? seine_previous_bit(subset.members, number)
                           : seine_next_bit(subset.members, number + 1, view->genome.count);
        counted_marker neighbour = {.marker = view->genome.markers[number]};
        uint32_t next = is_before ? n - 1 : n + 1;
        if (next < subset.n_found && seine_found_marker(view, subset, next) == number)
            neighbour.count = *seine_found_count(view, subset, next);
        try_neighbour(&self, &marker, &neighbour, has_duplicates);
    }
    return self;
}

void seine_linkage_add(seine_linkage *sum, const seine_linkage *more) {
    for (size_t i = 0; i < sizeof *sum / sizeof(double); i++)
        ((double *)sum)[i] += ((const double *)more)[i];
}

/* By maximum likelihood: a neighbour that adds a share x of its bases is shown with the whole
 * chance to the power x. Half a success and a tenth of a failure keep the estimate finite. */
seine_log_estimate seine_shown_share(const seine_trials *trials) {
    double low = -10, high = 0, information = 0;
    for (unsigned round = 0; round < 30; round++) {
        double middle = (low + high) / 2, slope = information = 0;
        for (unsigned bases = 1; bases <= SEINE_MARKER_BASES; bases++) {
            bool is_whole = bases == SEINE_MARKER_BASES;
            if (!is_whole && trials->n_tried[bases] == 0) continue;
            double x = (double)bases / SEINE_MARKER_BASES, odds = 1 / expm1(-middle * x);
            double n_tried = trials->n_tried[bases] + 0.6 * is_whole;
            double n_shown = trials->n_shown[bases] + 0.5 * is_whole;
            slope += x * (n_shown - (n_tried - n_shown) * odds);
            information += x * x * n_tried * odds;
        }
        *(slope > 0 ? &low : &high) = middle;
    }
    double n_tried = 0;
    for (unsigned bases = 1; bases <= SEINE_MARKER_BASES; bases++)
        n_tried += trials->n_tried[bases] * bases / SEINE_MARKER_BASES;
    /* Where nearly all are shown, the likelihood is far from a normal one. */
    return (seine_log_estimate){low, 1 / information + 1 / (1e-3 + n_tried * n_tried)};
}

/* Markers lie evenly in the genomic part of a read, and longer parts have more. If the parts'
 * lengths have a gamma distribution, two moments of the markers' places give their mean. Where
 * mates overlap, only the second is sampled along all its length. */
double seine_genomic_share(const seine_linkage *self) {
    unsigned mate = self->mates[1].n_sampled > self->mates[0].n_sampled / 2;
    double n = self->mates[mate].n_sampled, places = self->mates[mate].places;
    if (n == 0) return 1;
    double share = 4 * places / n - 1.5 * self->mates[mate].squared_places / places;
    double doubt = 2 * share / sqrt(n);
    return share + 2 * doubt < 1 ? fmax(share, 0.01) : fmin(1, share + doubt);
}

/* Where both mates show a marker the second is sampled, so its excess gives the overlap. */
double seine_mate_overlap(const seine_linkage *self) {
    double n = fmax(seine_n_sampled(self), 1), overlap = 2 * self->mates[1].n_sampled / n - 1;
    return overlap > 0.1 + 2 / sqrt(n) ? overlap : 0;
}
