/* The BED lines of `query`, for both routes. An interval is a stretch of symbols that lie in k-mers
 * that hit. Its begin writes the first half of a line, and its end the second. Whether a position
 * is such an edge depends only on the k positions before it, so the words of a plane, and the parts
 * of a read, can be done in any order. */
#ifndef SEINE_TEXT_BED_LINE_H
#define SEINE_TEXT_BED_LINE_H

#include "kernels/math/verdicts.h"
#include "kernels/text/table_line.h"

/* A number of twenty digits and two tabs. */
enum { SEINE_BED_EDGE_EXTRA_BYTES = 22 };

/* Of one word of a plane. */
typedef struct {
    uint64_t all, begins;
} seine_bed_edges;

SEINE_INLINE uint32_t seine_bed_end(const seine_tabulate_job *job) {
    return job->begins[job->fragments.n_fragments] - job->n_last_skipped;
}

/* The word must start before seine_bed_end. No interval covers the gap between two reads. */
SEINE_INLINE seine_bed_edges seine_bed_edges_in(const seine_tabulate_job *job, uint32_t word) {
    const uint64_t *hits = job->hits;
    seine_bed_edges edges = {0, 0};
    if (!(hits[word] | (word ? hits[word - 1] : 0)) || job->n_first_skipped / 64 > word)
        return edges;
    uint64_t covered = seine_covered_half(hits, 2 * word, job->k) |
                       (uint64_t)seine_covered_half(hits, 2 * word + 1, job->k) << 32;
    uint64_t before = word && hits[word - 1] >> (64 - job->k);
    edges.all = (covered ^ (covered << 1 | before)) &
                seine_plane_mask(word, job->n_first_skipped, seine_bed_end(job));
    edges.begins = edges.all & covered;
    return edges;
}

/* The half line of an edge, `offset` positions into its read. Only a begin needs the name. Returns
 * the size; a null `out` only counts. */
SEINE_INLINE uint32_t seine_put_bed_edge(const seine_tabulate_job *job, char *out, bool is_begin,
                                         seine_name name, uint32_t offset) {
    uint32_t size =
        is_begin ? seine_put_char(out, seine_put_name(out, name, SEINE_BED_LINES), '\t') : 0;
    size = seine_put_number(out, size, (job->symbols_before + offset) * job->letters_per_symbol);
    return seine_put_char(out, size, is_begin ? '\t' : '\n');
}

#endif
