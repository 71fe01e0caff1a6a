/* Writing strips of text in order, each made and written by the rank that it is dealt to. */
#ifndef SEINE_COMPARE_STRIP_WRITER_H
#define SEINE_COMPARE_STRIP_WRITER_H

#include "src/runtime/context.h"

/* Where one worker puts the strip that it is making. */
typedef struct seine_strip_sink seine_strip_sink;

/* The buffer to add text to. */
seine_buffer *seine_sink_text(seine_strip_sink *sink);
/* Call between lines. Compresses what has gathered, and waits if too much is held. */
SEINE_MUST_CHECK seine_status seine_sink_drain(seine_strip_sink *sink, seine_error *err);

/* Strip i belongs to rank i % n_ranks. */
typedef struct {
    seine_context *context;
    seine_outputs *outputs; /* the text goes to slot 0 */
    const char *path;       /* whose suffix picks the codec; may be null */
    uint64_t n_strips;
    unsigned n_workers;
    seine_status (*make)(void *user, unsigned worker, uint64_t strip, seine_strip_sink *,
                         seine_error *);
    void *user;
} seine_strip_job;

SEINE_MUST_CHECK seine_status seine_all_write_strips(const seine_strip_job *job, seine_error *err);

#endif
