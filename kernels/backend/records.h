/* The stages between text and packed symbols, in the memory where the text is. Every text has
 * SEINE_TEXT_MARGIN readable bytes past its end, and every output as many to spare. */
#ifndef SEINE_BACKEND_RECORDS_H
#define SEINE_BACKEND_RECORDS_H

#include "kernels/backend/device.h"
#include "kernels/math/bam.h"

enum { SEINE_TEXT_MARGIN = 256 };
/* Also the limit of a + line and of a run of blank space. */
enum { SEINE_MAX_HEADER_BYTES = 4 << 20 };

typedef struct {
    uint32_t n_records;    /* rows written */
    uint32_t end, n_lines; /* of what was taken; the parser goes on from there */
    uint32_t open;         /* 1 if the last row's record may go on */
} seine_framed;

enum { SEINE_BAM_MARK = 'B' };

/* Takes the longest start of text[begin, end) that is surely valid and in a common layout, with LF
 * or CRLF, and whose rows fit. In FASTQ that is whole records of four lines. In FASTA it is headers
 * and lines of letters or nothing; what is taken ends before a header, or just past a letter of an
 * `open` last row. Of wrapped FASTQ, and of BAM's whole reads or pairs, it may take less than it
 * could, where other bytes look like records. */
typedef struct {
    const char *text;
    uint32_t begin, end;
    char mark;       /* '>', '@' or SEINE_BAM_MARK */
    bool is_wrapped; /* FASTQ may have several lines of letters, and the same of qualities */
    seine_bam_rules bam;
    /* The text starts at a line start or just past a letter of a FASTA record's sequence. Unless
     * nothing is taken, row 0 is the rest of it: its `begin`, `header_end` and `letters_begin` are
     * this `begin`, and so are its `letters_end` and `end` if it has no letters. */
    bool inside, inside_line;
    bool skip_gaps;
    seine_record *records;
    uint32_t max_records;
    void *scratch;
    seine_framed *result;
} seine_frame_job;

typedef struct {
    uint64_t n_letters;
    uint32_t n_symbols, longest; /* the longest fragment, in symbols */
    uint32_t first_mismatch; /* the first fragment whose names are not mates'; else n_fragments */
} seine_measures;

/* A record takes its whole symbols and one gap. Mates follow each other. */
typedef struct {
    seine_fragments fragments;
    unsigned symbol_bits;
    bool skip_gaps, check_names;
    uint32_t *begins; /* each record's first position, and then n_symbols */
    void *scratch;
    seine_measures *result;
} seine_layout_job;

/* `size` is what the whole output takes. If that is over the capacity, the output is undefined. */
typedef struct {
    uint64_t size;
    uint64_t n_records, n_letters; /* gathered */
    uint64_t n_kmers, n_hits;      /* tabulated */
} seine_written;

/* Copies mates [first_mate, end_mate) of the fragments whose class has its bit set in `wanted`. */
typedef struct {
    seine_fragments fragments;
    const uint8_t *classes;
    uint64_t wanted;
    uint32_t first_mate, end_mate;
    /* Unless 0, the first fragment's number. Numbers replace the headers, and + lines are emptied.
     */
    uint64_t first_number;
    char *out; /* null only counts */
    uint64_t capacity;
    void *scratch;
    seine_written *result;
} seine_gather_job;

/* Spells framed BAM records as FASTQ, which takes at most a third more room. */
typedef struct {
    const char *text;
    const seine_record *records;
    uint32_t n_records;
    bool numbers_mates; /* with /1 and /2 */
    char *out;
    seine_record *spelled; /* the rows of `out` */
    void *scratch;
    uint64_t *size;
} seine_spell_job;

/* A file's renames lie end to end. Each is a size in 32 bits, that many bytes of a tag such as
 * RGZlane1, and the suffix that the tag gets. */
enum { SEINE_BAM_SUFFIX_BYTES = 9 };

typedef enum {
    SEINE_TABLE_LINES,   /* a line for each read: its escaped name, letters, k-mers and hits */
    SEINE_TABLE_COLUMNS, /* the same cells as one seine_column_block; `out` is aligned */
    SEINE_BED_LINES      /* a line for each interval that hits cover; only `size` is reported */
} seine_table_form;

/* What single reads and their hits give `query`. */
typedef struct {
    seine_table_form form;
    seine_fragments fragments;
    const uint32_t *begins;
    const uint64_t *starts, *hits;
    seine_name last_cell; /* unless its size is 0, a fifth cell for every line, escaped already */
    uint32_t k, letters_per_symbol; /* for BED */
    /* Of a part of a read: how many of its first and last positions are other parts' to report, and
     * how many symbols come before it. */
    uint32_t n_first_skipped, n_last_skipped;
    uint64_t symbols_before;
    char *out; /* null only counts */
    uint64_t capacity;
    void *scratch;
    seine_written *result;
} seine_tabulate_job;

typedef struct {
    /* Scratch for any of these jobs, which keep nothing in it. Both numbers count all mates. For
     * `frame`, n_records is max_records. */
    size_t (*scratch_bytes)(uint64_t text_bytes, uint64_t n_records);
    void (*frame)(seine_stream *, const seine_frame_job *);
    void (*lay_out)(seine_stream *, const seine_layout_job *);
    /* After `lay_out`. Gaps and positions past the end pack as 0, as in seine_pack_word. */
    void (*pack)(seine_stream *, const seine_layout_job *, uint32_t n_symbols, uint64_t *words,
                 uint64_t *gaps);
    void (*gather)(seine_stream *, const seine_gather_job *);
    void (*tabulate)(seine_stream *, const seine_tabulate_job *);
    /* These two are only in a backend's table. The host's route takes them from the CPU's. */
    void (*spell_bam)(seine_stream *, const seine_spell_job *);
    /* As `gather`, for BAM's rows, with the renames of each mate's file. `out` is not null. */
    void (*gather_bam)(seine_stream *, const seine_gather_job *, const seine_name renames[2]);
} seine_records_ops;

#endif
