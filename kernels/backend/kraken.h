/* The stages of Kraken 2's classification, from packed reads to lines. Only the look-up needs the
 * table, so the others run where the text is. */
#ifndef SEINE_BACKEND_KRAKEN_H
#define SEINE_BACKEND_KRAKEN_H

#include "kernels/backend/records.h"
#include "kernels/backend/routing.h"
#include "kernels/math/taxa.h"
#include "kernels/math/token_runs.h"

/* A probe may read this many bytes past the empty cell that ends a shard. */
enum { SEINE_SHARD_MARGIN = 64 };

/* The fragments are packed as DNA. U and bases of low quality are added to their gaps. */
typedef struct {
    seine_kraken_params params;
    seine_fragments fragments;
    const uint32_t *positions; /* see seine_layout_job's `begins` */
    seine_kmers bases;
    uint64_t *gaps;
    int min_quality;
    seine_token_runs runs;
    void *scratch;
    uint32_t *n_runs;
} seine_scan_job;

SEINE_INLINE uint32_t seine_scanned_frames(const seine_scan_job *job) {
    return job->fragments.n_fragments * job->fragments.n_mates *
           seine_frames_per_mate(&job->params);
}

/* Runs [first, end) were found as if there were none before, but their first minimizer may go on
 * from an earlier run of the frame. Only that word's flag changes. */
SEINE_INLINE void seine_join_groups(uint64_t *words, uint32_t frame_begin, uint32_t first,
                                    uint32_t end) {
    uint32_t before = first;
    while (first < end && !(words[first] & SEINE_RUN_IS_PENDING))
        first++;
    if (first == end) return;
    while (before > frame_begin && !(words[before - 1] & SEINE_RUN_IS_PENDING))
        before--;
    if (before > frame_begin &&
        seine_run_minimizer(words[before - 1]) == seine_run_minimizer(words[first]))
        words[first] &= ~SEINE_RUN_STARTS_GROUP;
}

SEINE_INLINE seine_frame_letters seine_scanned_frame(const seine_scan_job *job, uint32_t number) {
    uint32_t record = job->params.is_dna ? number : number / SEINE_PROTEIN_FRAMES;
    uint32_t position = job->positions[record];
    return seine_frame_of(&job->params, job->bases.words, job->gaps, position,
                          job->positions[record + 1] - position - 1,
                          job->params.is_dna ? 0 : number % SEINE_PROTEIN_FRAMES);
}

/* Fragments whose runs have been looked up. The stages after the call read only the headers and
 * lengths of the records, unless they write reads. */
typedef struct {
    seine_fragments fragments;
    seine_token_runs runs;
    uint32_t frames_per_mate;
    const seine_taxon_node *nodes;
    uint32_t n_nodes;
    uint32_t *calls; /* a node for each fragment */
    bool quick;
} seine_called_fragments;

typedef struct {
    uint64_t n_counters;
    uint32_t highest_taxon; /* if that is no node, nothing else may be done with the runs */
} seine_call_result;

typedef struct {
    uint32_t taxon, n_tokens;
} seine_taxon_counter;

/* In quick mode, the runs that were not reached no longer start groups afterwards. */
typedef struct {
    seine_called_fragments of;
    double confidence;
    uint32_t min_hit_groups;
    seine_taxon_counter *counters;
    uint8_t *is_hit; /* unless null, `call_rest` sets this for each node that has a hit group */
    void *scratch;
    seine_call_result *result;
} seine_call_job;

/* Counts the hit groups of each node, and lists those whose minimizers are not in `seen` yet. That
 * is a hash table that starts zeroed, and may be shared by streams. A minimizer for which it has no
 * room is listed each time. */
typedef struct {
    const uint64_t *answered, *pending; /* runs after their look-up, and before it */
    uint32_t n_runs;
    uint64_t *seen, n_slots;
    uint32_t *n_groups, *n_new; /* both are added to */
    uint64_t *new_answered, *new_pending;
} seine_hit_groups_job;

typedef enum {
    SEINE_FORMAT_LINES,
    SEINE_FORMAT_CALLS, /* for a table in memory: a seine_call_row, the name and the hit list */
    SEINE_FORMAT_CLASSIFIED,
    SEINE_FORMAT_UNCLASSIFIED,
    /* These need only the fragments. They copy the records, or their headers, and give new rows. */
    SEINE_FORMAT_RECORDS,
    SEINE_FORMAT_HEADERS
} seine_format_kind;

/* It is not aligned, and two strings follow it. */
typedef struct {
    uint64_t taxid;
    uint32_t lengths[2];
} seine_call_row;

typedef struct {
    seine_called_fragments of;
    seine_format_kind kind;
    const char *names;           /* of the nodes, for lines; null for none */
    const uint8_t *is_extracted; /* for each node; null for all but node 0 */
    uint32_t first_mate, end_mate;
    int min_quality;
    char *out;
    seine_record *rows;
    void *scratch;
    uint64_t *size;
} seine_format_job;

/* Of each pair of functions, the first says how much memory the second needs. The job's scratch
 * must be kept between them. */
typedef struct {
    /* For any of the jobs. */
    size_t (*scratch_bytes)(uint64_t n_frames, uint64_t n_bases);
    void (*count_runs)(seine_stream *, const seine_scan_job *);
    void (*write_runs)(seine_stream *, const seine_scan_job *);
    /* The first calls the fragments that hit at most one taxon. */
    void (*call_simple)(seine_stream *, const seine_call_job *);
    void (*call_rest)(seine_stream *, const seine_call_job *);
    void (*measure_text)(seine_stream *, const seine_format_job *);
    void (*write_text)(seine_stream *, const seine_format_job *);

    void (*count_hit_groups)(seine_stream *, const seine_hit_groups_job *);

    /* Answers the pending runs that are the shard's: in place or, for runs that `route` has sent,
     * in `taxa`. */
    void (*look_up)(seine_stream *, const seine_table_shard *, uint64_t *runs, uint64_t n_runs,
                    uint32_t *taxa);
    /* Adds the pending runs to the buckets of the ranks that have their cells. Those that a capped
     * database lacks are answered instead. Reads no cell. */
    void (*route)(seine_stream *, const seine_table_shard *, uint64_t *runs, uint64_t n_runs,
                  const seine_buckets *);
    /* Gives the runs the taxa that have come back. */
    void (*place)(seine_stream *, const seine_buckets *, uint64_t *runs);
} seine_kraken_ops;

/* For `route`: the run's owner, or UINT32_MAX if it is not sent. */
SEINE_INLINE uint32_t seine_route_run(const seine_table_shard *shard, seine_owners owners,
                                      uint64_t *run) {
    if (!(*run & SEINE_RUN_IS_PENDING)) return UINT32_MAX;
    seine_probe_start start = seine_probe_start_of(shard, *run);
    if (!start.is_capped) return seine_owner(owners, start.at + shard->first);
    *run = seine_run_answered(*run, 0);
    return UINT32_MAX;
}

#endif
