/* Outputs that rank 0 has opened and to which all ranks append. Each rank writes its own bytes into
 * a file that all can see; to a pipe, or a file that some cannot see, they go through rank 0. */
#ifndef SEINE_RUNTIME_SHARED_OUTPUT_H
#define SEINE_RUNTIME_SHARED_OUTPUT_H

#include "src/runtime/context.h"

/* Two NFS clients that write into one page destroy each other's bytes. So each aligned range of
 * this size, which is a page on Arm hosts such as Grace, must have one writer. */
enum { SEINE_PAGE_BYTES = 64 << 10 };

/* Opens on every rank the temporary file of rank 0's `output`. Gives -1 on all if it has none or
 * any rank cannot see it. Otherwise ranks but 0 must sync and close it before the commit. */
int seine_all_open_temporary(seine_group *group, const seine_output *output);

typedef struct seine_shared_output seine_shared_output;

/* A text for each slot, already encoded. Those of one piece go to pipes in step. */
typedef struct {
    seine_text texts[SEINE_MAX_OUTPUTS];
} seine_shared_output_piece;

/* Shares slots [0, n_slots), after what is written so far. Only rank 0's `outputs` are read. */
SEINE_MUST_CHECK seine_status seine_all_shared_output_open(seine_shared_output **output,
                                                           seine_context *context,
                                                           seine_group *group,
                                                           seine_outputs *outputs, unsigned n_slots,
                                                           seine_error *err);
/* Appends all ranks' pieces, in rank order. A failed write shows at the next append or at the
 * close. Fails on every rank or on none: a rank that brings a failed `status`, or had a write fail,
 * gets that failure back and the others get SEINE_STOPPED. */
SEINE_MUST_CHECK seine_status
seine_all_shared_output_append(seine_shared_output *output, const seine_shared_output_piece *pieces,
                               size_t n_pieces, seine_status status, seine_error *err);
/* Agrees on the status, and leaves the outputs for rank 0 to write on or commit. Null gives
 * `status` back. */
SEINE_MUST_CHECK seine_status seine_all_shared_output_close(seine_shared_output *output,
                                                            seine_status status, seine_error *err);

#endif
