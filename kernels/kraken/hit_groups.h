/* Counting hit groups on a GPU, so that the host gets each minimizer about once. */
#ifndef SEINE_KRAKEN_HIT_GROUPS_H
#define SEINE_KRAKEN_HIT_GROUPS_H

#include "kernels/backend/kraken.h"
#include "kernels/math/slots.h"
#include "kernels/text/launch.h"
#include "kernels/text/warp.h"

/* A thread takes several runs, since neighbours often have one taxon and then need one addition. */
enum { RUNS_PER_THREAD = 16, MOST_SEEN_PROBES = 8 };

/* Also true if there is no room to remember it. */
SEINE_KERNEL_CODE bool is_new_minimizer(const seine_hit_groups_job *job, uint64_t run) {
    uint64_t key = seine_run_minimizer(run) | SEINE_RUN_IS_PENDING;
    uint64_t *slot =
        job->seen + seine_reduce(seine_kraken_hash(key), job->n_slots - MOST_SEEN_PROBES);
    for (unsigned i = 0; i < MOST_SEEN_PROBES; i++) {
        uint64_t held = seine_read_slot(slot + i);
        if (!held) held = seine_swap_slot(slot + i, 0, key);
        if (!held || held == key) return !held;
    }
    return true;
}

SEINE_KERNEL_CODE void count_hit_groups(const seine_hit_groups_job *job, uint32_t item) {
    uint32_t end = seine_lesser((item + 1) * RUNS_PER_THREAD, job->n_runs), last = 0, n_groups = 0;
    for (uint32_t run = item * RUNS_PER_THREAD; run < end; run++) {
        uint64_t word = job->answered[run];
        if (!seine_is_hit_group(word)) continue;
        if (seine_run_taxon(word) != last) {
            if (n_groups) seine_atomic_add(job->n_groups + last, n_groups);
            last = seine_run_taxon(word);
            n_groups = 0;
        }
        n_groups++;
        if (!is_new_minimizer(job, job->pending[run])) continue;
        uint32_t at = seine_atomic_add(job->n_new, 1);
        job->new_answered[at] = word;
        job->new_pending[at] = job->pending[run];
    }
    if (n_groups) seine_atomic_add(job->n_groups + last, n_groups);
}

static inline void seine_run_count_hit_groups(seine_stream *stream,
                                              const seine_hit_groups_job *job) {
    SEINE_RUN_ITEMS(stream, count_hit_groups, job,
                    seine_known(seine_div_up(job->n_runs, RUNS_PER_THREAD)));
}

#endif
