#include "src/compare/candidates.h"

#include <stdlib.h>

#include "src/base/sort.h"
#include "src/compare/sharing.h"

enum { MOST_PAIRS_AT_ONCE = 2048 };

static int compare_pairs(seine_candidate a, seine_candidate b) {
    if (a.query != b.query) return a.query < b.query ? -1 : 1;
    return (a.reference > b.reference) - (a.reference < b.reference);
}

int seine_candidate_order(const void *left, const void *right) {
    return compare_pairs(*(const seine_candidate *)left, *(const seine_candidate *)right);
}

static int match_order(const void *left, const void *right) {
    const seine_pair *a = &((const seine_match *)left)->pair,
                     *b = &((const seine_match *)right)->pair;
    return compare_pairs((seine_candidate){a->query, a->reference},
                         (seine_candidate){b->query, b->reference});
}

size_t seine_first_candidate(const seine_buffer *candidates, uint32_t query) {
    return seine_lower_bound(&(seine_candidate){.query = query}, candidates->data,
                             SEINE_COUNT(seine_candidate, *candidates), sizeof(seine_candidate),
                             seine_candidate_order);
}

size_t seine_first_match(const seine_buffer *matches, uint32_t query) {
    return seine_lower_bound(&(seine_match){.pair.query = query}, matches->data,
                             SEINE_COUNT(seine_match, *matches), sizeof(seine_match), match_order);
}

void seine_sort_candidates(seine_buffer *candidates) {
    seine_candidate *pairs = SEINE_ITEMS(seine_candidate, *candidates);
    size_t count = SEINE_COUNT(seine_candidate, *candidates), n_kept = 0;
    if (count) qsort(pairs, count, sizeof *pairs, seine_candidate_order);
    for (size_t i = 0; i < count; i++)
        if (!n_kept || compare_pairs(pairs[n_kept - 1], pairs[i])) pairs[n_kept++] = pairs[i];
    candidates->size = n_kept * sizeof *pairs;
}

seine_status seine_all_join_buffers(seine_context *context, seine_buffer *parts,
                                    seine_status status, seine_buffer *all, seine_error *err) {
    seine_buffer joined = {0};
    for (unsigned i = 0; i < context->n_threads; i++) {
        seine_buffer_add(&joined, parts[i].data, parts[i].size);
        joined.failed |= parts[i].failed;
        seine_buffer_free(parts + i);
    }
    free(parts);
    if (!status) status = seine_all_gather_buffers(&context->group, &joined, err);
    if (!status) seine_buffer_add(all, joined.data, joined.size);
    seine_buffer_free(&joined);
    return status ? status : seine_all_agree(&context->group, seine_buffer_check(all, err), err);
}

typedef struct {
    const seine_estimator *estimator;
    const seine_candidate *pairs;
    uint64_t n_pairs, pairs_at_once;
    seine_match_filter keeps;
    void *user;
    seine_buffer *kept; /* by each thread */
} refining;

/* Each rank takes its own share of the references, so that it reads only their markers. */
static seine_status refine_some(const seine_iteration *at, seine_error *err) {
    const refining *job = at->shared;
    seine_context *context = job->estimator->references->context;
    if (seine_should_stop(&context->group)) return seine_stopped(err);
    seine_buffer *kept = job->kept + at->thread;
    seine_match *matches =
        (seine_match *)seine_buffer_room(kept, job->pairs_at_once * sizeof *matches);
    if (!matches) return seine_no_memory(err);
    size_t count = 0, n_kept = 0;
    uint64_t first = at->item * job->pairs_at_once;
    for (uint64_t i = first; i < seine_min(first + job->pairs_at_once, job->n_pairs); i++)
        if (job->pairs[i].reference % (uint32_t)context->comm->size ==
            (uint32_t)context->comm->rank)
            matches[count++] = seine_match_of(job->pairs[i]);
    seine_count(&context->statistics, SEINE_COUNT_PAIRS, count);
    SEINE_TRY(seine_refine_matches(job->estimator, at->thread, matches, count, err));
    for (size_t i = 0; i < count; i++)
        if (job->keeps(job->user, matches + i)) matches[n_kept++] = matches[i];
    kept->size += n_kept * sizeof *matches;
    return SEINE_OK;
}

seine_status seine_all_refine_candidates(const seine_estimator *estimator,
                                         const seine_buffer *candidates, seine_match_filter keeps,
                                         void *user, seine_buffer *matches, seine_error *err) {
    seine_context *context = estimator->references->context;
    refining job = {.estimator = estimator,
                    .pairs = SEINE_ITEMS(seine_candidate, *candidates),
                    .n_pairs = SEINE_COUNT(seine_candidate, *candidates),
                    .keeps = keeps,
                    .user = user};
    job.pairs_at_once = seine_min(job.n_pairs / (2ULL * context->n_threads) + 1,
                                  MOST_PAIRS_AT_ONCE * (uint64_t)context->comm->size);
    SEINE_TRY(
        seine_all_alloc(&context->group, context->n_threads, sizeof *job.kept, &job.kept, err));
    seine_loop loop = {.n_items = seine_div_up(job.n_pairs, job.pairs_at_once),
                       .body = refine_some,
                       .shared = &job};
    seine_status status = seine_all_agree(&context->group, seine_run_loop(context, loop, err), err);
    SEINE_TRY(seine_all_join_buffers(context, job.kept, status, matches, err));
    if (matches->size)
        qsort(matches->data, SEINE_COUNT(seine_match, *matches), sizeof(seine_match), match_order);
    return SEINE_OK;
}
