/* Verdicts with early exit: a stretch is looked up only when an unsettled read needs it. */
#include "kernels/cpu/tasks.h"

/* Reads below this length need nearly every stretch, which is faster done in one go. */
enum { SHORTEST_FOR_EARLY_EXIT = 2 * SEINE_STRETCH };

static void look_up(const seine_simd *simd, const seine_filter *filter, const seine_kmers *kmers,
                    const seine_screen_job *job, uint64_t first_stretch, uint64_t end_stretch) {
    simd->lookup(filter, kmers, first_stretch, end_stretch, job->hits, job->doubtful);
    seine_kmers doubtful = *kmers;
    doubtful.starts = job->doubtful;
    simd->lookup_overflow(filter, &doubtful, first_stretch, end_stretch, job->hits);
}

void seine_cpu_screen(const seine_simd *simd, const seine_filter *filter, const seine_kmers *kmers,
                      const seine_screen_job *job) {
    const seine_shape *scored = job->count_low_complexity ? NULL : &filter->shape;
    uint64_t n_done = 0;
    if (!job->early_exit || job->longest < SHORTEST_FOR_EARLY_EXIT) {
        n_done = seine_div_up(kmers->n_positions, SEINE_STRETCH);
        look_up(simd, filter, kmers, job, 0, n_done);
    }
    for (uint32_t i = 0; i < job->n_units; i++) {
        seine_unit left = job->units[i];
        while (left.needed && left.begin < left.end) {
            if (left.begin / SEINE_STRETCH >= n_done) {
                n_done = left.begin / SEINE_STRETCH + 1;
                look_up(simd, filter, kmers, job, n_done - 1, n_done);
            }
            seine_unit part = left;
            part.end = (uint32_t)seine_min(left.end, n_done * SEINE_STRETCH);
            left.needed -= simd->count_hits(scored, kmers, job->hits, part);
            left.begin = part.end;
        }
        job->counts[i] = job->units[i].needed - left.needed;
    }
}
