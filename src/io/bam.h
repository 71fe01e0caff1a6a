/* A BAM file's header as bytes (SAMv1, section 4.2). kernels/math/bam.h has its records. */
#ifndef SEINE_IO_BAM_H
#define SEINE_IO_BAM_H

#include "kernels/math/bam.h"
#include "src/base/buffer.h"

static inline bool seine_is_bam(seine_text start) {
    return start.size >= 4 && !memcmp(start.bytes, "BAM\1", 4);
}

/* These point into the bytes that they were read from. */
typedef struct {
    seine_text all, text, references;
} seine_bam_header;

seine_bam_state seine_bam_header_at(seine_text bytes, seine_bam_header *header);
/* What is wrong in that state, to follow "the BAM header" or "the BAM record". */
const char *seine_bam_fault(seine_bam_state state);
SEINE_MUST_CHECK seine_status seine_bam_check_header(seine_bam_state state, const char *name,
                                                     seine_error *err);
void seine_bam_add_header(seine_text text, seine_text references, seine_buffer *out);

#endif
