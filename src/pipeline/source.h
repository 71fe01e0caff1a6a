/* Opening a feed's source on this rank. For its ADVANCE tasks. */
#ifndef SEINE_PIPELINE_SOURCE_H
#define SEINE_PIPELINE_SOURCE_H

#include "src/pipeline/flow.h"

/* Opens source `number` into a cutter, on the host's route. */
SEINE_MUST_CHECK seine_status seine_source_open(seine_feed_flow *flow, size_t number,
                                                seine_cutter *cutter, seine_error *err);
/* Opens the flow's next source, and sets the step that follows by the route that suits it. */
SEINE_MUST_CHECK seine_status seine_source_open_next(seine_feed_flow *flow, seine_error *err);
/* Moves it to the device. The flow has its decode slots. */
SEINE_MUST_CHECK seine_status seine_source_take_device(seine_feed_flow *flow, bool in_spans,
                                                       seine_error *err);
/* Shows the consumer a source whose heads are known. */
SEINE_MUST_CHECK seine_status seine_source_check(seine_feed_flow *flow, size_t number,
                                                 const seine_cutter *cutter, seine_error *err);

#endif
