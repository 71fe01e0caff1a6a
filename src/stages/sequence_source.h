/* Sequences in memory as a source of text. The kernels need the letters side by side with their
 * names, so each chunk gets a copy, as FASTA records of two lines. */
#ifndef SEINE_STAGES_SEQUENCE_SOURCE_H
#define SEINE_STAGES_SEQUENCE_SOURCE_H

#include "kernels/cpu/simd.h"
#include "src/stages/chunk.h"

/* Sequences [first, end), each followed by its mate if there are any. */
typedef struct {
    const seine_sequences *sequences, *mates;
    size_t first, end;
} seine_sequence_run;

/* Starts zeroed but for the run, whose `first` moves on. */
typedef struct {
    seine_sequence_run run;
    bool at_mate, in_record;
    size_t at, length; /* of the record's letters */
} seine_sequence_source;

/* Fills an empty chunk of the host's route. */
SEINE_MUST_CHECK seine_status seine_sequence_source_read(
    seine_sequence_source *source, const seine_simd *simd, seine_text_chunk *chunk,
    seine_stream_context *stream_context, seine_statistics *statistics, seine_error *err);

#endif
