/* Streams one whole FASTA or FASTQ file into a packer. */
#ifndef SEINE_STAGES_SEQUENCE_FILE_H
#define SEINE_STAGES_SEQUENCE_FILE_H

#include "src/stages/packer.h"
#include "src/stages/parser.h"

typedef struct {
    size_t size;
    char letters[SEINE_GROUP_SYMBOLS];
} seine_letters_sample;

typedef struct {
    const seine_simd *simd;
    seine_stop stop;
    _Atomic uint64_t *bytes_read;
    unsigned read_ahead_threads; /* 0 decodes on the calling thread */
    bool allow_bare_lines;       /* a file with no headers has a record on each line */
    seine_packer *packer;
    /* Called after the record's gap, to end pieces. May be null. */
    void (*on_record)(void *user, const seine_parsed_record *record);
    void *user;
    /* If not null, gets the file's first letters: no more than the smallest batch holds. */
    seine_letters_sample *sample;
} seine_sequence_file;

SEINE_MUST_CHECK seine_status seine_sequence_file_read(const seine_sequence_file *how,
                                                       const char *path, seine_error *err);

#endif
