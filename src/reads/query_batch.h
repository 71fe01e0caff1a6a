/* What `query` does with one batch: it looks the k-mers up, and makes rows and intervals. */
#ifndef SEINE_READS_QUERY_BATCH_H
#define SEINE_READS_QUERY_BATCH_H

#include "src/index/filter_service.h"
#include "src/pipeline/consumer.h"
#include "src/runtime/sink.h"

enum { SEINE_QUERY_TABLE, SEINE_QUERY_BED, SEINE_QUERY_OUTPUTS };

enum {
    SEINE_QUERY_NAME,
    SEINE_QUERY_LENGTH,
    SEINE_QUERY_KMERS,
    SEINE_QUERY_HITS,
    SEINE_QUERY_FILE, /* a table may lack it */
    SEINE_QUERY_COLUMNS
};

typedef struct {
    uint64_t n_reads, n_letters, n_kmers, n_hits;
} seine_query_counts;

/* What all batches share. */
typedef struct {
    const seine_shape *shape;
    const seine_sink *sink;
    seine_service *service;

    pthread_mutex_t lock; /* guards the rest */
    seine_query_counts total;
    seine_buffer long_reads; /* the sums of those that have parts yet to come */
} seine_querying;

/* A worker's `own`. */
typedef struct {
    seine_buffer file;      /* the batch's; empty unless the table has that column */
    seine_buffer name, row; /* of a read that came in parts */
} seine_query_buffers;

void seine_query_buffers_free(seine_query_buffers *buffers);

/* Parts repeat k whole k-mers, from which each sees whether an interval is open where it starts. */
static inline seine_framing seine_query_framing(const seine_shape *shape) {
    return (seine_framing){
        .independent_parts = true, .symbol_bits = shape->symbol_bits, .overlap = 2 * shape->k - 1};
}

SEINE_MUST_CHECK seine_status seine_query_batch_run(seine_querying *querying, seine_worker *worker,
                                                    seine_batch *batch, seine_error *err);

#endif
