/* Verdicts with early exit: a stretch is looked up only when an unsettled read needs it. */
#include "kernels/cpu/tasks.h"

/* Reads below this length need nearly every stretch, which is faster done in one go. */
enum { SHORTEST_FOR_EARLY_EXIT = 2 * SEINE_STRETCH };

void seine_cpu_screen(const seine_simd *simd, const seine_filter *filter, const seine_kmers *kmers,
                      const seine_screen_job *job) {
    const seine_shape *scored = job->count_low_complexity ? NULL : &filter->shape;
    uint64_t n_done = 0;
    if (!job->early_exit || job->longest < SHORTEST_FOR_EARLY_EXIT) {
        n_done = seine_div_up(kmers->n_positions, SEINE_STRETCH);
        seine_simd_lookup(simd, filter, kmers, 0, n_done, job->hits, job->doubtful);
    }
    for (uint32_t i = 0; i < job->n_units; i++) {
        seine_unit left = job->units[i];
        while (left.needed && left.begin < left.end) {
            if (left.begin / SEINE_STRETCH >= n_done) {
                n_done = left.begin / SEINE_STRETCH + 1;
                seine_simd_lookup(simd, filter, kmers, n_done - 1, n_done, job->hits,
                                  job->doubtful);
            }
            seine_unit part = left;
            part.end = (uint32_t)seine_min(left.end, n_done * SEINE_STRETCH);
            left.needed -= simd->count_hits(scored, kmers, job->hits, part);
            left.begin = part.end;
        }
        job->counts[i] = job->units[i].needed - left.needed;
    }
}
