/* The pipeline between ranks. Each worker of another rank has a stand-in thread on rank 0, and the
 * two take turns on a channel of their own: a tile goes out, and its result comes back in parts. */
#ifndef SEINE_RUNTIME_PIPELINE_LINK_H
#define SEINE_RUNTIME_PIPELINE_LINK_H

#include "src/runtime/pipeline.h"

struct seine_turn {
    seine_status (*hand_in)(seine_turn *, seine_error *);
    seine_result *result;
};

typedef struct {
    seine_comm *comm;
    int peer, channel;
} seine_link;

void seine_result_clear(seine_result *result);
void seine_result_free(seine_result *result);

/* On rank 0: has the peer work on a tile. */
SEINE_MUST_CHECK seine_status seine_link_work(seine_link link, const seine_tile *tile,
                                              seine_turn *turn, seine_error *err);
void seine_link_dismiss(seine_link link);
/* On the peer: works until dismissed. */
void seine_link_serve(seine_link link, const seine_stages *stages);

#endif
