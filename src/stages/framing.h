/* How a file is to be framed, and how far that has come. */
#ifndef SEINE_STAGES_FRAMING_H
#define SEINE_STAGES_FRAMING_H

#include "src/stages/chunk.h"
#include "src/stages/head.h"

/* A mate is held whole. The second limit leaves room for its qualities, header and + line. */
enum { SEINE_MAX_MATE_LETTERS = 8 << 20, SEINE_MAX_HELD_RECORD = 32 << 20 };

typedef enum { SEINE_SINGLE, SEINE_INTERLEAVED, SEINE_AS_IT_LOOKS, SEINE_ONE_MATE } seine_layout;

typedef struct {
    /* References skip an alignment's gaps, and their long records come in parts at once. */
    bool references, allow_bare_lines;
    bool bare_mate_names;   /* BAM's mates get no /1 and /2 */
    bool independent_parts; /* each has its record's header, and none waits for another */
    seine_layout layout;
    unsigned symbol_bits;
    unsigned overlap; /* symbols that a part repeats: k - 1 puts each k-mer in exactly one */
} seine_framing;

enum { SEINE_MAX_REPEATED_LETTERS = 128 };

/* Starts zeroed. */
typedef struct {
    seine_framing how;
    size_t hold_bytes;
    seine_parser parser;
    seine_head head;
    bool has_head;

    /* The text to put before the next chunk. The parser goes on at `n_parsed` of it. */
    seine_buffer carry;
    size_t n_parsed;
    size_t n_awaited;  /* until there is that much text, it is only added to the carry */
    bool has_odd_mate; /* the carry starts with this first mate, whose second has not ended */
    seine_record odd_mate;

    bool in_parts; /* the parser's record; the carry then has its last letters */
    uint64_t letters_given;
    uint32_t n_header_bytes; /* that the carry has before those letters, with the mark */

    seine_buffer rows; /* from the parser, on their way to a chunk */

    bool is_wrapped; /* the parser has met FASTQ with several lines of letters */
    struct {
        seine_bam_rules rules;
        seine_bam_state header_state;
        size_t header_bytes; /* yet to be skipped while the parser's offset is 0 */
    } bam;
} seine_framer;

/* Adds the chunk's text from `from` on to the carry. A record of many chunks is tried again only
 * when its text has doubled. Files of mates wait so only for very long records, since one program
 * may be filling both, and could be stuck on the other. */
static inline SEINE_MUST_CHECK seine_status seine_framer_carry(seine_framer *framer,
                                                               const seine_text_chunk *chunk,
                                                               uint32_t from,
                                                               seine_stream_context *stream_context,
                                                               seine_error *err) {
    size_t size = chunk->end - from;
    if (!framer->carry.size && (framer->how.layout != SEINE_ONE_MATE || size > framer->hold_bytes))
        framer->n_awaited = 2 * size;
    return seine_stream_context_append(stream_context, &framer->carry,
                                       seine_chunk_text(chunk) + from, size, err);
}

static inline bool seine_is_too_long_for_mate(uint64_t n_letters, uint64_t text_bytes) {
    return n_letters > SEINE_MAX_MATE_LETTERS || text_bytes > SEINE_MAX_HELD_RECORD;
}

#define seine_mate_too_long(err, name, number)                                            \
    seine_fail(err,                                                                       \
               "%s: record %llu: a mate is longer than the limit of 8.0 MiB of sequence " \
               "(8,388,608 bases), or of 32 MiB of text in all",                          \
               name, (unsigned long long)(number))

#endif
