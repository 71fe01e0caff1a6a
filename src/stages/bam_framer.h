/* BAM into a table of its records as they are. Workers spell them (bam_spelling.h). */
#ifndef SEINE_STAGES_BAM_FRAMER_H
#define SEINE_STAGES_BAM_FRAMER_H

#include "src/io/bam.h"
#include "src/stages/framing.h"

/* As seine_framer_take_head and seine_framer_frame, for text that starts as BAM does. The head's
 * text is the file's header. The chunk starts with what was carried. */
bool seine_bam_take_head(seine_framer *framer, seine_text text, bool last);
SEINE_MUST_CHECK seine_status seine_bam_frame(seine_framer *framer, seine_text_chunk *chunk,
                                              seine_stream_context *stream_context,
                                              seine_error *err);
/* As seine_stream_context_add_name. */
SEINE_MUST_CHECK seine_status seine_bam_add_name(seine_stream_context *stream_context,
                                                 const char *text, const seine_record *at,
                                                 seine_buffer *out, seine_error *err);

#endif
