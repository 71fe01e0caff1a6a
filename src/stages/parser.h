/* The one grammar of FASTA and FASTQ. It takes text in pieces of any size and holds only the
 * header, so a record may be of any length. */
#ifndef SEINE_STAGES_PARSER_H
#define SEINE_STAGES_PARSER_H

#include "kernels/backend/records.h"
#include "kernels/cpu/simd.h"
#include "src/stages/ring.h"

typedef struct {
    /* Without its mark and line end. Set before the first letters; valid until the next record. */
    seine_text header;
    /* The record's own lines within all the text fed, without blank lines around it. */
    uint64_t begin, end;
    bool missing_line_end; /* at the very end of the text */
    uint64_t n_letters;
} seine_parsed_record;

/* The letters may have that many LFs among them. */
typedef void (*seine_letters_sink)(void *user, const char *letters, size_t size,
                                   size_t n_line_ends);

typedef struct {
    uint64_t offset, n_lines, n_records;
    char mark; /* '>' or '@', once known */
} seine_parser_place;

typedef struct {
    const seine_simd *simd;
    const char *name;
    seine_letters_sink sink; /* may be null */
    void *user;

    seine_parser_place place;
    seine_parsed_record record;
    bool in_record;

    int state;
    bool line_has_content;
    unsigned mark_bytes_seen; /* of a byte order mark */
    uint64_t n_qualities;
    seine_buffer header;
} seine_parser;

/* Puts a zeroed or used parser at `place`, which lies between records. */
void seine_parser_start(seine_parser *parser, const seine_simd *simd, const char *name,
                        seine_parser_place place);
void seine_parser_free(seine_parser *parser);

/* Takes from `text` until a record has `ended` or the text is used up. `last` says that no text
 * follows this; the input is done when that gives no record. */
SEINE_MUST_CHECK seine_status seine_parser_feed(seine_parser *parser, seine_text *text, bool last,
                                                bool *ended, seine_error *err);

/* Takes the next record of a whole text that is known to have one. */
static inline SEINE_MUST_CHECK seine_status seine_parser_take(seine_parser *parser,
                                                              seine_text *text, seine_error *err) {
    bool ended;
    SEINE_TRY(seine_parser_feed(parser, text, true, &ended, err));
    return ended ? SEINE_OK : seine_fail(err, "%s: a tile has too few records", parser->name);
}

/* The header up to its first blank. */
seine_text seine_record_name(const seine_parsed_record *record);

#endif
