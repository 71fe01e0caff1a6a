/* A feed's ADVANCE task. */
#ifndef SEINE_PIPELINE_ADVANCE_H
#define SEINE_PIPELINE_ADVANCE_H

#include "src/pipeline/flow.h"

/* Does what `running_step` says, and sets `next_step`. */
SEINE_MUST_CHECK seine_status seine_feed_advance(seine_feed_flow *flow, seine_worker *worker,
                                                 seine_error *err);

#endif
