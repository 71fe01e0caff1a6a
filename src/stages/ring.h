/* Read-ahead: threads decode an input into a fixed ring, several at once for plain files and
 * BGZF. Offsets count the text from its start. */
#ifndef SEINE_STAGES_RING_H
#define SEINE_STAGES_RING_H

#include "kernels/cpu/simd.h"
#include "src/io/decoder.h"

typedef struct seine_ring seine_ring;

typedef struct {
    size_t size_bytes;   /* text that the reader may hold unreleased */
    size_t longest_view; /* see seine_ring_view */
    unsigned max_threads;
    seine_stop stop;
    _Atomic uint64_t *bytes_read;
    const seine_simd *framing; /* null unless blocks are to be framed */
} seine_ring_options;

/* The bounds of consecutive plain FASTQ records in one block, found by the thread that decoded it.
 * That thread guessed where the first starts, so they hold only for a reader that arrives at one
 * of them between records. */
enum { SEINE_MAX_FRAMES = 8190 };
typedef struct {
    uint64_t begin, end;                             /* of the block */
    uint32_t n_bounds, bounds[SEINE_MAX_FRAMES + 1]; /* from `begin` */
} seine_frames;

SEINE_MUST_CHECK seine_status seine_ring_open(const char *path, const seine_ring_options *options,
                                              seine_ring **ring, seine_error *err);
void seine_ring_close(seine_ring *ring);
const char *seine_ring_name(const seine_ring *ring);

/* Waits for text at `offset` and gives what lies in one piece from there: nothing at the end. It is
 * within one block's `frames`, if those are not null. */
SEINE_MUST_CHECK seine_status seine_ring_peek(seine_ring *ring, uint64_t offset, seine_text *text,
                                              const seine_frames **frames, seine_error *err);
/* Text that has been peeked, in one piece even if it wraps. Valid until it is released. */
seine_text seine_ring_view(seine_ring *ring, uint64_t begin, uint64_t end);
/* Lets everything before `offset` be overwritten. From any thread. */
void seine_ring_release(seine_ring *ring, uint64_t offset);

#endif
