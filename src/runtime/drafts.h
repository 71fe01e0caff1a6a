/* Text that a worker writes for the outputs, and compresses before it joins a result. */
#ifndef SEINE_RUNTIME_DRAFTS_H
#define SEINE_RUNTIME_DRAFTS_H

#include "src/io/output.h"
#include "src/runtime/pipeline.h"

/* Starts zeroed. */
typedef struct {
    const seine_codec *codecs[SEINE_RESULT_TEXTS];
    seine_buffer texts[SEINE_RESULT_TEXTS];
} seine_drafts;

/* Empties the drafts for outputs at these paths, which may be null. Every rank derives the codecs
 * from the names, as the rank that opened them did. */
void seine_drafts_begin(seine_drafts *drafts, const char *const *paths, unsigned n_paths);
/* Moves the drafts to the end of the result's texts. */
SEINE_MUST_CHECK seine_status seine_drafts_deliver(seine_drafts *drafts, seine_result *result,
                                                   seine_error *err);
void seine_drafts_free(seine_drafts *drafts);

/* Writes a table's first lines to slot 0, if that is open. */
SEINE_MUST_CHECK seine_status seine_write_heading(seine_outputs *outputs, const char *text,
                                                  size_t size, seine_error *err);

#endif
