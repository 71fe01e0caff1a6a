/* Applying a batch to the filter, wherever its blocks are. A replica serves a worker on its own
 * stream. Shards serve all ranks' batches together, in rounds run by the calling thread. */
#ifndef SEINE_INDEX_FILTER_SERVICE_H
#define SEINE_INDEX_FILTER_SERVICE_H

#include "src/index/index.h"
#include "src/runtime/context.h"

typedef enum {
    SEINE_INSERT,
    SEINE_FIND_CROWDED, /* into `doubtful` */
    SEINE_INSERT_CROWDED,
    SEINE_LOOK_UP /* into `hits` */
} seine_filter_op;

typedef struct seine_service seine_service;

/* May run on another thread, so it makes no collective call. */
typedef seine_status (*seine_service_body)(seine_service *service, void *user, seine_error *err);

/* Runs `body`, whose workers may apply `op` until it returns. Collective. */
SEINE_MUST_CHECK seine_status seine_all_serve_filter(seine_index *index, seine_filter_op op,
                                                     seine_service_body body, void *user,
                                                     seine_error *err);
/* From any thread, on the backend's memory, of any size. The planes hold the result in the order
 * of the stream; an insert into the main tier needs neither. */
SEINE_MUST_CHECK seine_status seine_filter_apply(seine_service *service, seine_stream *stream,
                                                 const seine_kmers *kmers, uint64_t *hits,
                                                 uint64_t *doubtful, seine_error *err);

#endif
