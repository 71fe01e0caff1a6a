/* A span's text on the device. The host finds only where its records start and end. */
#ifndef SEINE_STAGES_DEVICE_SPAN_H
#define SEINE_STAGES_DEVICE_SPAN_H

#include "src/inflate/device_decoder.h"
#include "src/stages/spans.h"

/* As seine_span_read. `host` is the host's route. */
SEINE_MUST_CHECK seine_status seine_device_span_read(
    const seine_split *split, const seine_framer *model, const seine_text_route *host,
    seine_decode_buffers *buffers, seine_text_chunk *chunk, seine_port *port, seine_error *err);

#endif
