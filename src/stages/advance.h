/* A feed's ADVANCE task. */
#ifndef SEINE_STAGES_ADVANCE_H
#define SEINE_STAGES_ADVANCE_H

#include "src/stages/flow.h"

/* Does what `running_step` says, and sets `next_step`. */
SEINE_MUST_CHECK seine_status seine_feed_advance(seine_feed_flow *flow, seine_worker *worker,
                                                 seine_error *err);

#endif
