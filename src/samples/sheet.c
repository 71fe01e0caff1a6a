#include "src/samples/sheet.h"

#include <stdlib.h>
#include <strings.h>

#include "src/io/cells.h"
#include "src/io/suffixes.h"

enum { MAX_NAME_BYTES = 200 };

/* A column's kind is a seine_cell_kind or one of these. */
enum { OTHER_READS = SEINE_CELL_KINDS, REFERENCE, UNKNOWN };

typedef struct {
    const char *name;
    unsigned kind;
} column;

/* "FASTQ 1", "fastq-1" and "fastq1" are all fastq_1. */
static unsigned kind_named(const char *cell) {
    static const column known[] = {{"sample", SEINE_CELL_SAMPLE},
                                   {"fastq1", SEINE_CELL_READS},
                                   {"fastq2", SEINE_CELL_MATES},
                                   {"shortreads1", SEINE_CELL_READS},
                                   {"shortreads2", SEINE_CELL_MATES},
                                   {"shortreadsfastq1", SEINE_CELL_READS},
                                   {"shortreadsfastq2", SEINE_CELL_MATES},
                                   {"longreads", SEINE_CELL_LONG_READS},
                                   {"longreadsfastq1", SEINE_CELL_LONG_READS},
                                   {"fasta", SEINE_CELL_FASTA},
                                   {"bam", SEINE_CELL_BAM},
                                   {"instrumentplatform", SEINE_CELL_PLATFORM},
                                   {"shortreadsplatform", SEINE_CELL_SHORT_PLATFORM},
                                   {"longreadsplatform", SEINE_CELL_LONG_PLATFORM},
                                   {"fastq3", OTHER_READS},
                                   {"genomebam", OTHER_READS},
                                   {"transcriptomebam", OTHER_READS},
                                   {"reference", REFERENCE},
                                   {"genome", REFERENCE},
                                   {"host", REFERENCE}};
    char plain[24];
    size_t size = 0;
    for (; *cell && size + 1 < sizeof plain; cell++)
        if (!strchr(" _-#", *cell)) plain[size++] = *cell;
    plain[size] = '\0';
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strcasecmp(plain, known[i].name) == 0) return known[i].kind;
    return UNKNOWN;
}

static seine_status take_header(seine_sheet *sheet, const seine_buffer *header, seine_error *err) {
    sheet->n_columns = SEINE_COUNT(column, *header);
    for (unsigned kind = 0; kind < SEINE_CELL_KINDS; kind++)
        sheet->places[kind] = sheet->n_columns;
    for (size_t i = 0; i < sheet->n_columns; i++) {
        const column *one = SEINE_ITEMS(column, *header) + i;
        seine_buffer_add(&sheet->cells, (const void *)&one->name, sizeof one->name);
        if (one->kind >= SEINE_CELL_KINDS) continue;
        if (sheet->places[one->kind] < i)
            return seine_fail(err, "the header names a column twice: '%.100s'", one->name);
        sheet->places[one->kind] = i;
    }
    return seine_buffer_check(&sheet->cells, err);
}

static seine_status try_header(seine_sheet *sheet, const char *line, size_t size,
                               seine_buffer *header, seine_error *err) {
    for (const char *separator = ",\t;|"; *separator; separator++) {
        bool has_sample = false, has_reads = false;
        free(sheet->header_text);
        if (!(sheet->header_text = strndup(line, size))) return seine_no_memory(err);
        header->size = 0;
        for (seine_cells cells = {.at = sheet->header_text}; !cells.row_ended;) {
            const char *name = seine_cells_next(&cells, *separator);
            column one = {.name = name, .kind = kind_named(name)};
            has_sample |= one.kind == SEINE_CELL_SAMPLE;
            has_reads |= one.kind < SEINE_CELL_MATES;
            seine_buffer_add(header, &one, sizeof one);
        }
        SEINE_TRY(seine_buffer_check(header, err));
        if (!has_sample || !has_reads) continue;
        sheet->separator = *separator;
        return take_header(sheet, header, err);
    }
    return SEINE_OK;
}

static bool mentions_reads(const char *cell) {
    return strcasestr(cell, ".fq") || strcasestr(cell, ".fastq") || seine_named_as_sequence(cell) ||
           seine_named_as_bam(cell);
}

/* One row's cells, before it is known whether they are a sample, a comment or a title. */
typedef struct {
    const char *values[SEINE_CELL_KINDS];
    const char *stray, *stray_column; /* reads in a column that is not taken */
    size_t n_cells;
    bool past_header, swallows_row;
} row_cells;

/* Whether a line inside a quoted cell reads as a row of its own. */
static bool holds_row(const seine_sheet *sheet, char *cell) {
    const char stops[] = {sheet->separator, '\n', '\0'};
    bool found = false;
    for (char *part = strchr(cell, sheet->separator) ? strchr(cell, '\n') : NULL;
         part && *part && !found;) {
        char *end = part + 1 + strcspn(part + 1, stops), stop = *end;
        *end = '\0';
        found = mentions_reads(part + 1) || sheet->names_reads(sheet->user, part + 1);
        *end = stop;
        part = end;
    }
    return found;
}

/* Leaves the cells in the room past the sheet's rows, where add_row finds them. */
static row_cells cut_row(seine_sheet *sheet, const seine_buffer *header, seine_cells *cells) {
    const char **all =
        (const char **)(void *)seine_buffer_room(&sheet->cells, sheet->n_columns * sizeof *all);
    bool has_mates = sheet->places[SEINE_CELL_MATES] < sheet->n_columns;
    row_cells row = {0};
    size_t i = 0;
    for (cells->row_ended = false; !cells->row_ended; i++) {
        char *cell = seine_cells_next(cells, sheet->separator);
        bool past_header = i >= sheet->n_columns;
        if (all && !past_header) all[i] = cell;
        if (!*cell) continue;
        column own =
            past_header ? (column){.name = "", .kind = UNKNOWN} : SEINE_ITEMS(column, *header)[i];
        row.past_header |= past_header;
        row.swallows_row |= holds_row(sheet, cell);
        if (own.kind < SEINE_CELL_KINDS) row.values[own.kind] = cell;
        /* With no fastq_2, a cell that is named like reads may be the mates, even if no such
         * file is found. */
        if (own.kind == OTHER_READS ||
            (own.kind == UNKNOWN &&
             ((!has_mates && mentions_reads(cell)) || sheet->names_reads(sheet->user, cell)))) {
            row.stray = cell;
            row.stray_column = own.name;
        }
    }
    row.n_cells = i;
    return row;
}

static bool has_reads(const seine_sheet *sheet, const row_cells *row) {
    for (unsigned i = 0; i <= SEINE_CELL_MATES; i++)
        if (row->values[i] &&
            (mentions_reads(row->values[i]) || sheet->names_reads(sheet->user, row->values[i]) ||
             sheet->names_folder(sheet->user, row->values[i])))
            return true;
    return row->stray && sheet->names_reads(sheet->user, row->stray);
}

/* The name becomes part of file names, so it must not lead anywhere else. */
static seine_status check_name(const char *name, seine_error *err) {
    if (!name) return seine_fail(err, "the row has no sample name");
    if (!strcmp(name, "\""))
        return seine_fail(err, "write the sample's name out, not a ditto mark");
    for (const char *c = name; *c; c++)
        if (*c == '/' || (unsigned char)*c < ' ')
            return seine_fail(err, "a sample name cannot hold '/' or a control character");
    if (name[0] == '.' || strlen(name) > MAX_NAME_BYTES)
        return seine_fail(err, "a sample name cannot start with '.' or be over %d bytes",
                          MAX_NAME_BYTES);
    return SEINE_OK;
}

static const char *platform_of(const row_cells *row, seine_cell_kind kind) {
    const char *const *values = row->values;
    const char *named = kind == SEINE_CELL_LONG_READS ? values[SEINE_CELL_LONG_PLATFORM]
                        : values[SEINE_CELL_PLATFORM] ? values[SEINE_CELL_PLATFORM]
                                                      : values[SEINE_CELL_SHORT_PLATFORM];
    return named ? named : "";
}

static seine_status add_runs(seine_sheet *sheet, const row_cells *row, size_t line,
                             seine_error *err) {
    SEINE_TRY(seine_buffer_check(&sheet->cells, err));
    size_t n_before = SEINE_COUNT(const char *, sheet->cells);
    for (size_t i = row->n_cells; i < sheet->n_columns; i++)
        SEINE_ITEMS(const char *, sheet->cells)[n_before + i] = "";
    sheet->cells.size += sheet->n_columns * sizeof(const char *);
    for (seine_cell_kind kind = 0; kind < SEINE_CELL_MATES; kind++) {
        const char *platform = platform_of(row, kind);
        seine_sheet_run run = {
            .sample = row->values[SEINE_CELL_SAMPLE],
            .paths = {row->values[kind],
                      kind == SEINE_CELL_READS ? row->values[SEINE_CELL_MATES] : NULL},
            .platform = platform,
            .is_long = kind == SEINE_CELL_LONG_READS || strcasestr(platform, "nanopore") ||
                       strcasestr(platform, "pacbio"),
            .column = kind,
            .row = n_before / sheet->n_columns,
            .line = line};
        if (run.paths[0]) seine_buffer_add(&sheet->runs, &run, sizeof run);
    }
    return seine_buffer_check(&sheet->runs, err);
}

static seine_status add_row(seine_sheet *sheet, const row_cells *row, size_t line,
                            seine_error *err) {
    const char *const *values = row->values, *name = values[SEINE_CELL_SAMPLE];
    unsigned first = 0;
    while (first <= SEINE_CELL_MATES && !values[first])
        first++;
    bool has_files = first <= SEINE_CELL_MATES;
    if (!name && !has_files && !row->stray) return SEINE_OK;
    /* Sheets that were joined repeat the header. */
    if (name && has_files && kind_named(name) == SEINE_CELL_SAMPLE &&
        kind_named(values[first]) == first)
        return SEINE_OK;
    if (row->past_header) return seine_fail(err, "the row has a cell past the header's columns");
    if (row->stray)
        return seine_fail(err,
                          "the column '%.100s' has %.2000s, but reads outside fastq_1 and fastq_2, "
                          "long_reads, fasta and bam are not screened; move them there, or remove "
                          "the column",
                          row->stray_column, row->stray);
    SEINE_TRY(check_name(name, err));
    if (has_files && (values[SEINE_CELL_READS] || !values[SEINE_CELL_MATES]))
        return add_runs(sheet, row, line, err);
    size_t place = sheet->places[SEINE_CELL_READS];
    return seine_fail(err, "sample %s has no %.100s", name,
                      place < sheet->n_columns ? seine_sheet_row(sheet, 0)[place]
                      : has_files              ? "fastq_1"
                                               : "reads");
}

/* Comments, and the titles above the header, are single lines in which quotes need not match.
 * Real rows may be there too, if the sheet was sorted. */
static seine_status read_row(seine_sheet *sheet, const seine_buffer *header, seine_cells *cells,
                             bool above_header, seine_error *err) {
    size_t line = cells->line;
    bool comment = cells->at[strspn(cells->at, " ")] == '#';
    if (!comment && !above_header) {
        row_cells row = cut_row(sheet, header, cells);
        if (cells->unclosed) return seine_fail(err, "a quote is never closed");
        if (row.swallows_row)
            return seine_fail(err, "a quote that opens here runs over the next row, and hides it");
        return add_row(sheet, &row, line, err);
    }
    seine_cells own = {.at = cells->at};
    cells->at += strcspn(cells->at, "\n");
    if (*cells->at) *cells->at++ = '\0';
    cells->line++;
    row_cells row = cut_row(sheet, header, &own);
    if (!has_reads(sheet, &row)) return SEINE_OK;
    if (!comment) return add_row(sheet, &row, line, err);
    if (!sheet->n_commented++) sheet->first_commented_line = line;
    return SEINE_OK;
}

static seine_status read_rows(seine_sheet *sheet, seine_buffer *header, char *text,
                              seine_error *err) {
    char *header_at = text, *after = text;
    seine_status status = SEINE_OK;
    size_t line = 0;
    for (; !status && !sheet->separator && *after; line++) {
        size_t size = strcspn(header_at = after, "\n");
        status = try_header(sheet, header_at, size, header, err);
        after += size + (after[size] != '\0');
    }
    if (!status && !sheet->separator)
        return seine_fail(err,
                          "%s: no header line with the column sample and one of fastq_1, "
                          "short_reads_1, long_reads, fasta and bam",
                          sheet->name);
    for (seine_cells cells = {.at = text, .line = 1}; !status && *cells.at;) {
        line = cells.line;
        if (cells.at == header_at)
            cells = (seine_cells){.at = after, .line = line + 1};
        else
            status = read_row(sheet, header, &cells, cells.at < header_at, err);
    }
    if (status) seine_error_prefix(err, "%s: line %zu", sheet->name, line);
    return status;
}

seine_status seine_sheet_parse(seine_sheet *sheet, char *text, seine_error *err) {
    seine_buffer header = {0};
    seine_status status = read_rows(sheet, &header, text, err);
    seine_buffer_free(&header);
    SEINE_TRY(status);
    if (!sheet->runs.size)
        return seine_fail(err, "%s: the sheet has no samples%s", sheet->name,
                          sheet->n_commented ? " but those that start with #" : "");
    return SEINE_OK;
}

void seine_sheet_free(seine_sheet *sheet) {
    free(sheet->header_text);
    seine_buffer_free(&sheet->cells);
    seine_buffer_free(&sheet->runs);
}
