/* The ways in which a file's text gets into chunks. A new way is a new seine_text_source_ops. */
#ifndef SEINE_STAGES_TEXT_SOURCE_H
#define SEINE_STAGES_TEXT_SOURCE_H

#include "src/stages/ranges.h"
#include "src/stages/sequence_source.h"
#include "src/stages/task.h"

typedef struct seine_text_source seine_text_source;

typedef struct seine_text_source_ops {
    /* Fills an empty chunk. It may leave the chunk's `job` pending, for any thread to finish. */
    seine_status (*read)(seine_text_source *, seine_text_chunk *, seine_stream_context *,
                         seine_error *);
    bool in_ranges;   /* it reads the chunk's `range`, and not the next text */
    bool in_parallel; /* several reads may run at once */
    bool gives_rows;  /* the chunk needs no framing */
} seine_text_source_ops;

/* Starts zeroed but for the first six fields. Must not move. */
struct seine_text_source {
    seine_statistics *statistics;
    seine_stop stop;
    seine_wake wake;
    const seine_framer *framer;      /* the file's */
    seine_bundle *bundle;            /* instead of a file */
    seine_sequence_source in_memory; /* or this, if it has sequences */

    const seine_text_source_ops *ops;
    seine_decode_buffers *buffers; /* null on the host's route */
    seine_decoder *decoder;
    seine_parallel_decoder *parallel; /* the decoder's */
    seine_decoding_threads threads;
    seine_device_decoder *_Atomic device; /* opened by the first read */
    const seine_input *input;             /* the decoder's; null without a file */
    const seine_codec *codec;             /* known only of a regular file */
    bool is_pipe;                         /* or anything else that must be read only once */
    seine_file_ranges ranges;
    uint64_t n_decoded_bytes;

    /* The other mate's pipe is full, and the same program may be writing both. So this one must
     * give the text that it holds, and not wait for a whole chunk. */
    _Atomic bool hurry;
    bool holds_text;
};

/* Opens a file, and plans its ranges. Does not wait for a pipe. */
SEINE_MUST_CHECK seine_status seine_text_source_open(seine_text_source *source, const char *path,
                                                     size_t chunk_bytes, seine_error *err);
/* Sets `ops`, for the device's route if there are `buffers`. */
void seine_text_source_choose(seine_text_source *source, bool in_ranges);
void seine_text_source_close(seine_text_source *source);

#endif
