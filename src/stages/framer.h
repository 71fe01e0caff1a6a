/* From text to record table, a chunk after another. What a chunk leaves unfinished is carried to
 * the next: the record whole, or if it is too long, only its last letters. */
#ifndef SEINE_STAGES_FRAMER_H
#define SEINE_STAGES_FRAMER_H

#include "src/stages/framing.h"

void seine_framer_start(seine_framer *framer, const seine_framing *how, const seine_simd *simd,
                        const char *name, size_t chunk_bytes);
/* For one range of the file whose head `model` has. All its text comes in one, last chunk.
 * `offset` is 0 only at the file's start. */
void seine_framer_start_range(seine_framer *framer, const seine_framer *model, uint64_t offset);
void seine_framer_free(seine_framer *framer);

/* Looks at a file's first text, and settles the layout. False if that takes more text. */
bool seine_framer_take_head(seine_framer *framer, seine_text text, bool last);
/* Gives a decoded chunk its rows. A failure comes after the rows before it. */
SEINE_MUST_CHECK seine_status seine_framer_frame(seine_framer *framer, seine_text_chunk *chunk,
                                                 seine_stream_context *stream_context,
                                                 seine_error *err);
/* Appends the escaped name of the record in a row of a framed chunk. */
SEINE_MUST_CHECK seine_status seine_framer_add_name(const seine_framer *framer,
                                                    const seine_text_chunk *chunk, uint32_t row,
                                                    seine_stream_context *stream_context,
                                                    seine_buffer *out, seine_error *err);

#endif
