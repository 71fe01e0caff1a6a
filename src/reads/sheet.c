#include "src/reads/sheet.h"

#include <stdlib.h>
#include <strings.h>

#include "src/io/cells.h"
#include "src/io/suffixes.h"

enum { MAX_NAME_BYTES = 200, N_TAKEN = 3 };

/* The first N_TAKEN are read. */
typedef enum { SAMPLE, FIRST, SECOND, OTHER_READS, REFERENCE, UNKNOWN } column_kind;

typedef struct {
    const char *name;
    column_kind kind;
} column;

typedef struct {
    char separator; /* 0 until a header is found */
    char *text;     /* that the names point into */
    seine_buffer columns;
    bool has_second;
} layout;

/* "FASTQ 1", "fastq-1" and "fastq1" are all fastq_1. */
static column_kind kind_named(const char *cell) {
    static const column known[] = {{"sample", SAMPLE},         {"fastq1", FIRST},
                                   {"fastq2", SECOND},         {"fastq3", OTHER_READS},
                                   {"longreads", OTHER_READS}, {"fasta", OTHER_READS},
                                   {"bam", OTHER_READS},       {"reference", REFERENCE},
                                   {"genome", REFERENCE},      {"host", REFERENCE}};
    char plain[16];
    size_t size = 0;
    for (; *cell && size + 1 < sizeof plain; cell++)
        if (!strchr(" _-#", *cell)) plain[size++] = *cell;
    plain[size] = '\0';
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strcasecmp(plain, known[i].name) == 0) return known[i].kind;
    return UNKNOWN;
}

static seine_status try_header(const char *line, size_t size, layout *header, seine_error *err) {
    for (const char *separator = ",\t;|"; *separator; separator++) {
        unsigned n_named[UNKNOWN + 1] = {0};
        free(header->text);
        if (!(header->text = strndup(line, size))) return seine_no_memory(err);
        header->columns.size = 0;
        for (seine_cells cells = {.at = header->text}; !cells.row_ended;) {
            const char *name = seine_cells_next(&cells, *separator);
            column one = {.name = name, .kind = kind_named(name)};
            n_named[one.kind]++;
            seine_buffer_add(&header->columns, &one, sizeof one);
        }
        if (!n_named[SAMPLE] || !n_named[FIRST]) continue;
        header->separator = *separator;
        header->has_second = n_named[SECOND];
        if (n_named[SAMPLE] > 1 || n_named[FIRST] > 1 || n_named[SECOND] > 1)
            return seine_fail(err, "the header names a column twice");
        break;
    }
    return seine_buffer_check(&header->columns, err);
}

static bool mentions_reads(const char *cell) {
    return strcasestr(cell, ".fq") || strcasestr(cell, ".fastq") || seine_named_as_sequence(cell);
}

/* One row's cells, before it is known whether they are a sample, a comment or a title. */
typedef struct {
    const char *values[N_TAKEN];
    const char *stray, *stray_column; /* reads in a column that is not taken */
    bool past_header, swallows_row;
} row_cells;

/* Whether a line inside a quoted cell reads as a row of its own. */
static bool holds_row(const seine_sheet *sheet, char *cell, char separator) {
    const char stops[] = {separator, '\n', '\0'};
    bool found = false;
    for (char *part = strchr(cell, separator) ? strchr(cell, '\n') : NULL;
         part && *part && !found;) {
        char *end = part + 1 + strcspn(part + 1, stops), stop = *end;
        *end = '\0';
        found = mentions_reads(part + 1) || sheet->names_reads(sheet->user, part + 1);
        *end = stop;
        part = end;
    }
    return found;
}

static row_cells cut_row(const seine_sheet *sheet, const layout *header, seine_cells *cells) {
    row_cells row = {0};
    cells->row_ended = false;
    for (size_t i = 0; !cells->row_ended; i++) {
        char *cell = seine_cells_next(cells, header->separator);
        if (!*cell) continue;
        bool past_header = i >= SEINE_COUNT(column, header->columns);
        column own = past_header ? (column){.name = "", .kind = UNKNOWN}
                                 : SEINE_ITEMS(column, header->columns)[i];
        row.past_header |= past_header;
        row.swallows_row |= holds_row(sheet, cell, header->separator);
        if (own.kind <= SECOND) row.values[own.kind] = cell;
        /* With no fastq_2, what only sounds like reads may well be the mates. */
        if (own.kind == OTHER_READS ||
            (own.kind == UNKNOWN && ((!header->has_second && mentions_reads(cell)) ||
                                     sheet->names_reads(sheet->user, cell)))) {
            row.stray = cell;
            row.stray_column = own.name;
        }
    }
    return row;
}

static bool has_reads(const seine_sheet *sheet, const row_cells *row) {
    for (int i = FIRST; i <= SECOND; i++)
        if (row->values[i] &&
            (mentions_reads(row->values[i]) || sheet->names_reads(sheet->user, row->values[i])))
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

static seine_status add_row(seine_sheet *sheet, const row_cells *row, size_t line,
                            seine_error *err) {
    const char *const *values = row->values;
    if (!values[SAMPLE] && !values[FIRST] && !values[SECOND] && !row->stray) return SEINE_OK;
    if (row->past_header) return seine_fail(err, "the row has a cell past the header's columns");
    if (row->stray)
        return seine_fail(err,
                          "the column '%.100s' has %.2000s, but reads outside fastq_1 and fastq_2 "
                          "are not screened; move them there, or remove the column",
                          row->stray_column, row->stray);
    SEINE_TRY(check_name(values[SAMPLE], err));
    if (!values[FIRST]) return seine_fail(err, "sample %s has no fastq_1", values[SAMPLE]);
    /* Sheets that were joined repeat the header. */
    if (kind_named(values[SAMPLE]) == SAMPLE && kind_named(values[FIRST]) == FIRST) return SEINE_OK;
    seine_sheet_row added = {
        .sample = values[SAMPLE], .paths = {values[FIRST], values[SECOND]}, .line = line};
    seine_buffer_add(&sheet->rows, &added, sizeof added);
    return seine_buffer_check(&sheet->rows, err);
}

/* Comments, and the titles above the header, are single lines in which quotes need not match.
 * Sorting a sheet also puts rows above its header. */
static seine_status read_row(seine_sheet *sheet, const layout *header, seine_cells *cells,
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

static int by_sample(const void *left, const void *right) {
    const seine_sheet_row *a = left, *b = right;
    int order = strcmp(a->sample, b->sample);
    if (!order) order = !a->paths[1] - !b->paths[1];
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

static seine_status read_rows(seine_sheet *sheet, layout *header, char *text, seine_error *err) {
    char *header_at = text, *after = text;
    seine_status status = SEINE_OK;
    size_t line = 0;
    for (; !status && !header->separator && *after; line++) {
        size_t size = strcspn(header_at = after, "\n");
        status = try_header(header_at, size, header, err);
        after += size + (after[size] != '\0');
    }
    if (!status && !header->separator)
        return seine_fail(err, "%s: no header line with the columns sample, fastq_1 and fastq_2",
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
    layout header = {0};
    seine_status status = read_rows(sheet, &header, text, err);
    free(header.text);
    seine_buffer_free(&header.columns);
    SEINE_TRY(status);
    if (!sheet->rows.size)
        return seine_fail(err, "%s: the sheet has no samples%s", sheet->name,
                          sheet->n_commented ? " but those that start with #" : "");
    qsort(sheet->rows.data, SEINE_COUNT(seine_sheet_row, sheet->rows), sizeof(seine_sheet_row),
          by_sample);
    return SEINE_OK;
}
