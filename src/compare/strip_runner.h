/* Running strips of a comparison on one stream, and listing the pairs that they keep. */
#ifndef SEINE_COMPARE_STRIP_RUNNER_H
#define SEINE_COMPARE_STRIP_RUNNER_H

#include "src/compare/comparison.h"

/* Starts zeroed. */
typedef struct {
    const seine_comparison *comparison;
    seine_stream *stream;
    seine_memory results;
    seine_mirror n_kept, pairs;
    seine_strip strip;
    uint32_t next_row;
} seine_strip_runner;

uint64_t seine_strip_runner_bytes(const seine_comparison *comparison, uint32_t max_rows);
SEINE_MUST_CHECK seine_status seine_strip_runner_init(seine_strip_runner *runner,
                                                      const seine_comparison *comparison,
                                                      uint32_t max_rows, seine_error *err);
void seine_strip_runner_free(seine_strip_runner *runner);
/* Queues a strip. */
void seine_strip_begin(seine_strip_runner *runner, uint32_t first_query, uint32_t n_queries);
/* Queues the listing of as many of its next queries as the buffer holds: none when all are done. */
SEINE_MUST_CHECK seine_status seine_strip_next(seine_strip_runner *runner, seine_pair_tile *tile,
                                               seine_error *err);

#endif
