#include "src/reads/sheet.h"

#include <stdlib.h>
#include <strings.h>

#include "src/io/lines.h"

enum { SAMPLE, FIRST, SECOND, N_COLUMNS, MAX_NAME_BYTES = 200, ABSENT = -1 };

typedef struct {
    char separator;
    int columns[N_COLUMNS], n_cells;
} layout;

typedef struct {
    char *at;
    size_t line;
    bool row_ended, unclosed;
} cursor;

/* Cuts out the next cell, as RFC 4180 has it. */
static char *next_cell(cursor *self, char separator) {
    char *from = self->at + strspn(self->at, " "), *cell = from, *to = from;
    bool quoted = *from == '"';
    for (from += quoted; *from && (quoted || (*from != separator && *from != '\n')); from++) {
        self->line += *from == '\n';
        if (quoted && *from == '"' && from[1] != '"') {
            quoted = false;
            continue;
        }
        from += quoted && *from == '"';
        *to++ = *from;
    }
    self->unclosed |= quoted;
    self->row_ended = *from != separator;
    self->line += *from == '\n';
    self->at = from + (*from != '\0');
    *to = '\0';
    return seine_trim(cell);
}

/* "FASTQ 1", "fastq-1" and "fastq1" are all fastq_1. */
static int column_named(const char *cell) {
    static const char *const names[N_COLUMNS] = {"sample", "fastq1", "fastq2"};
    char plain[16];
    size_t size = 0;
    for (; *cell && size + 1 < sizeof plain; cell++)
        if (!strchr(" _-#", *cell)) plain[size++] = *cell;
    plain[size] = '\0';
    for (int column = 0; column < N_COLUMNS; column++)
        if (strcasecmp(plain, names[column]) == 0) return column;
    return ABSENT;
}

/* Leaves found->separator 0 unless the line is a header. */
static seine_status try_header(const char *line, size_t size, layout *found, seine_error *err) {
    for (const char *separator = ",\t;|"; *separator; separator++) {
        char *copy = strndup(line, size);
        if (!copy) return seine_no_memory(err);
        layout tried = {*separator, {ABSENT, ABSENT, ABSENT}, 0};
        bool repeated = false;
        for (cursor cells = {.at = copy}; !cells.row_ended; tried.n_cells++) {
            int column = column_named(next_cell(&cells, *separator));
            if (column == ABSENT) continue;
            repeated |= tried.columns[column] != ABSENT;
            tried.columns[column] = tried.n_cells;
        }
        free(copy);
        if (tried.columns[SAMPLE] == ABSENT || tried.columns[FIRST] == ABSENT) continue;
        *found = tried;
        return repeated ? seine_fail(err, "the header names a column twice") : SEINE_OK;
    }
    return SEINE_OK;
}

/* The name becomes part of file names, so it must not lead anywhere else. */
static seine_status check_row(const seine_sheet_row *row, seine_error *err) {
    if (!row->sample) return seine_fail(err, "the row has no sample name");
    for (const char *c = row->sample; *c; c++)
        if (*c == '/' || (unsigned char)*c < ' ')
            return seine_fail(err, "a sample name cannot hold '/' or a control character");
    if (row->sample[0] == '.' || strlen(row->sample) > MAX_NAME_BYTES)
        return seine_fail(err, "a sample name cannot start with '.' or be over %d bytes",
                          MAX_NAME_BYTES);
    return row->paths[0] ? SEINE_OK : seine_fail(err, "sample %s has no fastq_1", row->sample);
}

static seine_status read_row(cursor *cells, const layout *header, seine_buffer *rows,
                             seine_error *err) {
    const char *values[N_COLUMNS] = {0};
    seine_sheet_row row = {.line = cells->line};
    bool comment = cells->at[strspn(cells->at, " ")] == '#', stray = false;
    cells->row_ended = false;
    for (int i = 0; !cells->row_ended; i++) {
        const char *cell = next_cell(cells, header->separator);
        for (int column = 0; column < N_COLUMNS && *cell; column++)
            if (header->columns[column] == i) values[column] = cell;
        /* Reads in a column that is not understood would be left out in silence. */
        stray |= *cell && (i >= header->n_cells ||
                           (header->columns[SECOND] == ABSENT && i != header->columns[FIRST] &&
                            i != header->columns[SAMPLE] &&
                            (strcasestr(cell, ".fq") || strcasestr(cell, ".fastq"))));
    }
    if (cells->unclosed) return seine_fail(err, "a quote is never closed");
    if ((comment && !values[FIRST]) || (!values[SAMPLE] && !values[FIRST] && !values[SECOND]))
        return SEINE_OK;
    if (stray)
        return seine_fail(err, "the row has a cell past the header's columns, or reads outside "
                               "fastq_1 and fastq_2");
    row.sample = values[SAMPLE];
    row.paths[0] = values[FIRST];
    row.paths[1] = values[SECOND];
    SEINE_TRY(check_row(&row, err));
    seine_buffer_add(rows, &row, sizeof row);
    return seine_buffer_check(rows, err);
}

static int by_sample(const void *left, const void *right) {
    const seine_sheet_row *a = left, *b = right;
    int order = strcmp(a->sample, b->sample);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

seine_status seine_sheet_parse(char *text, const char *name, seine_buffer *rows, seine_error *err) {
    cursor cells = {.at = text, .line = 1};
    layout header = {0};
    seine_status status = SEINE_OK;
    size_t line = 1;
    /* Titles and notes may stand above the header. */
    while (!status && !header.separator && *cells.at) {
        size_t size = strcspn(cells.at, "\n");
        line = cells.line++;
        status = try_header(cells.at, size, &header, err);
        cells.at += size + (cells.at[size] != '\0');
    }
    while (!status && *cells.at) {
        line = cells.line;
        status = read_row(&cells, &header, rows, err);
    }
    if (status) {
        seine_error_prefix(err, "%s: line %zu", name, line);
        return status;
    }
    if (!header.separator)
        return seine_fail(err, "%s: no header line with the columns sample, fastq_1 and fastq_2",
                          name);
    if (!rows->size) return seine_fail(err, "%s: the sheet has no samples", name);

    seine_sheet_row *all = SEINE_ITEMS(seine_sheet_row, *rows);
    qsort(all, SEINE_COUNT(seine_sheet_row, *rows), sizeof *all, by_sample);
    for (size_t i = 1; i < SEINE_COUNT(seine_sheet_row, *rows); i++)
        if (!strcmp(all[i].sample, all[i - 1].sample) && !all[i].paths[1] != !all[i - 1].paths[1])
            return seine_fail(err, "%s: line %zu: sample %s has both single and paired lanes", name,
                              all[i].line, all[i].sample);
    return SEINE_OK;
}
