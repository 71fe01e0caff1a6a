/* Weighing hits. With early exit, a stretch is looked up only when an unsettled read needs it. */
#include "kernels/cpu/level/level.h"

/* Reads below this length need nearly every stretch, which is faster done in one go. */
enum { SHORTEST_FOR_EARLY_EXIT = 2 * SEINE_STRETCH };
/* Stretches are faster in a row, and a read that has not matched so far seldom does. So a look-up
 * goes this many times as far as the read has come. */
enum { LOOK_AHEAD_FACTOR = 4 };

/* Adds the k-mers at [begin, end) to a tally, until it has enough. */
SEINE_INLINE void add_kmers(const seine_verdict_job *job, uint64_t begin, uint64_t end,
                            uint64_t enough, seine_tally *tally) {
    const seine_weighing *rule = &job->rule;
    const seine_kmers *kmers = &job->batch.kmers;
    for (uint64_t word = begin / 64; word * 64 < end; word++) {
        uint64_t starts = kmers->starts[word] & seine_plane_mask(word, begin, end);
        for (uint64_t hits = job->batch.hits[word] & starts; hits; hits &= hits - 1) {
            uint64_t through = hits ^ (hits - 1);
            seine_tally_misses(rule, tally, seine_popcount(starts & through) - 1);
            starts &= ~through;
            uint64_t window =
                seine_window(kmers, word * 64 + seine_lowest_bit(hits), rule->shape.symbol_bits);
            seine_tally_hits(tally, 1, seine_hit_weight(rule, window));
            if (tally->best >= enough) return;
        }
        seine_tally_misses(rule, tally, seine_popcount(starts));
    }
}

SEINE_INLINE seine_tally tally_before(const seine_verdict_job *job) {
    return job->carry ? job->carry->tally : (seine_tally){0};
}

/* More hits never lower a tally. So a fragment that matches by its hits in the main tier need not
 * ask the overflow tier. */
static void drop_needless_doubts(const seine_verdict_job *job) {
    const seine_judged *batch = &job->batch;
    for (uint32_t fragment = 0; fragment < batch->n_fragments; fragment++) {
        uint64_t begin = seine_fragment_begin(batch, fragment),
                 end = seine_fragment_begin(batch, fragment + 1), any = 0;
        for (uint64_t word = begin / 64; word * 64 < end; word++)
            any |= batch->doubtful[word];
        if (!any) continue;
        uint64_t enough = seine_fragment_enough(job, (uint32_t)(end - begin));
        seine_tally tally = tally_before(job);
        add_kmers(job, begin, end, enough, &tally);
        for (uint64_t word = begin / 64; tally.best >= enough && word * 64 < end; word++)
            batch->doubtful[word] &= ~seine_plane_mask(word, begin, end);
    }
}

static void look_up_all(const seine_filter *filter, const seine_verdict_job *job,
                        uint64_t n_stretches) {
    const seine_judged *batch = &job->batch;
    seine_kmers doubtful = seine_kmers_at(&batch->kmers, batch->doubtful);
    LEVEL(lookup_main)(filter, &batch->kmers, 0, n_stretches, batch->hits, batch->doubtful);
    if (!filter->overflow.n_blocks) return;
    if (job->early_exit) drop_needless_doubts(job);
    LEVEL(lookup_overflow)(filter, &doubtful, 0, n_stretches, batch->hits);
}

void LEVEL(weigh)(const seine_simd *simd, const seine_filter *filter,
                  const seine_verdict_job *job) {
    const seine_judged *batch = &job->batch;
    uint64_t n_stretches = seine_div_up(batch->kmers.n_positions, SEINE_STRETCH),
             n_done = n_stretches;
    if (filter && job->early_exit && batch->longest >= SHORTEST_FOR_EARLY_EXIT)
        n_done = 0;
    else if (filter)
        look_up_all(filter, job, n_stretches);
    for (uint32_t fragment = 0; fragment < batch->n_fragments; fragment++) {
        uint64_t begin = seine_fragment_begin(batch, fragment), at = begin,
                 end = seine_fragment_begin(batch, fragment + 1);
        uint64_t enough = seine_fragment_enough(job, (uint32_t)(end - at));
        seine_tally tally = tally_before(job);
        while (at < end && tally.best < enough) {
            if (filter && at / SEINE_STRETCH >= n_done) {
                n_done =
                    seine_min(at + LOOK_AHEAD_FACTOR * (at - begin), end - 1) / SEINE_STRETCH + 1;
                seine_simd_lookup(simd, filter, &batch->kmers, at / SEINE_STRETCH, n_done,
                                  batch->hits, batch->doubtful);
            }
            uint64_t stop = seine_min(end, n_done * SEINE_STRETCH);
            add_kmers(job, at, stop, enough, &tally);
            at = stop;
        }
        if (seine_fragment_settle(job, fragment, &tally))
            job->doubts[(*job->n_doubts)++] = fragment;
    }
}

void LEVEL(cover)(const seine_verdict_job *job) {
    const seine_judged *batch = &job->batch;
    unsigned k = job->rule.shape.k;
    for (uint32_t fragment = 0; fragment < batch->n_fragments; fragment++) {
        uint32_t begin = seine_fragment_begin(batch, fragment),
                 end = seine_fragment_begin(batch, fragment + 1);
        uint32_t n_covered = 0;
        for (uint32_t half = begin / 32; half <= (end - 1) / 32; half++)
            n_covered += seine_popcount32(seine_covered_half(batch->hits, half, k) &
                                          seine_half_mask(half, begin, end));
        batch->evidence[fragment] =
            job->carry ? seine_cover_part(job->carry, batch->hits, end, n_covered, k) : n_covered;
    }
}
