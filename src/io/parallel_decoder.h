/* Decodes one stream on many threads, in sections: gzip from any block on, and other codecs from
 * any member on. It gives only what it can prove good. At anything else it stops, and the codec's
 * library goes on from there, so text and messages do not depend on the number of threads.
 *
 * One thread at a time owns it. Others only help, and the owner does whatever they leave. */
#ifndef SEINE_IO_PARALLEL_DECODER_H
#define SEINE_IO_PARALLEL_DECODER_H

#include "kernels/cpu/simd.h"
#include "src/base/wake.h"
#include "src/io/codecs/codec.h"
#include "src/io/input_buffer.h"

typedef struct {
    const seine_simd *simd;
    size_t section_bytes; /* of text, to aim at */
    seine_wake wake;      /* may be unset; called when the owner has made work for helpers */
    /* The threads that it may keep busy: now, and if the open files shared them by size. */
    _Atomic unsigned n_threads, n_threads_by_size;
} seine_decoding_threads;

typedef struct seine_parallel_decoder seine_parallel_decoder;
typedef struct seine_queued_section seine_queued_section;

/* Text that still lies in its sections. */
typedef struct {
    seine_queued_section *first;
    size_t offset, size;
} seine_section_text;

/* Borrows both. Null when out of memory. */
seine_parallel_decoder *seine_parallel_decoder_create(const seine_decoding_threads *threads,
                                                      seine_input_buffer *in);
/* Accepts null. No other call may be running. */
void seine_parallel_decoder_destroy(seine_parallel_decoder *decoder);

/* Takes over the input buffer, which stands at a member, if that promises to be quicker. */
bool seine_parallel_decoder_start(seine_parallel_decoder *decoder, const seine_codec *codec);
/* Moves past up to `room` bytes of text, which must then be copied, even after a failure. No bytes
 * mean that the decoder must stop. */
SEINE_MUST_CHECK seine_status seine_parallel_decoder_read(seine_parallel_decoder *decoder,
                                                          size_t room, seine_section_text *text,
                                                          seine_error *err);
/* Leaves the input buffer past the text that was read. `*member` is null if that is between two
 * members, and otherwise valid until the next call. */
SEINE_MUST_CHECK seine_status seine_parallel_decoder_stop(seine_parallel_decoder *decoder,
                                                          const seine_gzip_progress **member,
                                                          seine_error *err);

/* For any thread. */

void seine_parallel_decoder_copy(seine_parallel_decoder *decoder, seine_section_text text,
                                 char *to);
/* A section that can go a step further, or null. It must then be passed to `advance`. */
seine_queued_section *seine_parallel_decoder_claim(seine_parallel_decoder *decoder);
void seine_parallel_decoder_advance(seine_parallel_decoder *decoder, seine_queued_section *section);
/* Between reads: whether that much text is not ready yet, and helpers are able to make more. */
bool seine_parallel_decoder_lacks(seine_parallel_decoder *decoder, size_t size);

#endif
