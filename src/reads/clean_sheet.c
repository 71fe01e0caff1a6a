#include "src/reads/clean_sheet.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/runtime/report.h"

/* The outputs that stand in one of the given sheet's rows, by their column. */
typedef struct {
    const seine_sample *samples[SEINE_CELL_MATES];
    bool is_used;
} clean_row;

/* Joined runs take the row of their first. Long reads move up beside the short reads of an earlier
 * row, which is how nf-core/mag knows a hybrid sample. */
static void place_kinds(const seine_sample *first, const seine_sample *end, clean_row *rows) {
    for (const seine_sample *sample = first; sample < end; sample++) {
        seine_cell_kind column = sample->run->column;
        clean_row *row = rows + sample->run->row, *shared = rows + first->run->row;
        if (column == SEINE_CELL_LONG_READS && shared->is_used && !shared->samples[column] &&
            end - first == 2)
            row = shared;
        row->samples[column] = sample;
        row->is_used = true;
    }
}

static bool place_samples(const seine_samples *samples, const uint64_t *has_failed,
                          clean_row *rows) {
    bool has_any = false;
    for (size_t first = 0, end = 0; first < samples->count; first = end) {
        bool is_left_out = false;
        for (; end < samples->count &&
               seine_have_one_sample(samples->items + first, samples->items + end);
             end++)
            is_left_out |= has_failed[end] != 0;
        if (!is_left_out) place_kinds(samples->items + first, samples->items + end, rows);
        has_any |= !is_left_out;
    }
    return has_any;
}

static void add_cell(seine_buffer *out, const char *cell, char separator) {
    bool is_quoted = *cell == '#' || strchr(cell, separator) || strpbrk(cell, "\"\r\n");
    if (is_quoted) seine_buffer_add_char(out, '"');
    for (; *cell; cell++) {
        if (*cell == '"') seine_buffer_add_char(out, '"');
        seine_buffer_add_char(out, *cell);
    }
    if (is_quoted) seine_buffer_add_char(out, '"');
}

typedef struct {
    const seine_sheet *sheet;
    /* Past the sheet's own if a folder has pairs and there is no column for their mates. */
    size_t n_columns;
    char folder[PATH_MAX], path[2 * PATH_MAX];
} writer;

static const char *cell_of(writer *self, const clean_row *rows, size_t row, size_t place) {
    const seine_sheet *sheet = self->sheet;
    const seine_sample *const *samples = rows[row].samples;
    if (!row && place == sheet->n_columns) {
        const char *first = seine_sheet_row(sheet, 0)[sheet->places[SEINE_CELL_READS]];
        return !strcasestr(first, "short")  ? "fastq_2"
               : strcasestr(first, "fastq") ? "short_reads_fastq_2"
                                            : "short_reads_2";
    }
    for (unsigned i = 0; row && i <= SEINE_CELL_MATES; i++) {
        bool is_mates = i == SEINE_CELL_MATES;
        if (sheet->places[i] != place || (place == sheet->n_columns && !is_mates)) continue;
        const seine_sample *sample = samples[is_mates ? SEINE_CELL_READS : i];
        const char *path = sample ? sample->paths[is_mates ? SEINE_OUT2 : SEINE_OUT] : NULL;
        if (!path) return "";
        (void)snprintf(self->path, sizeof self->path, "%s%s", self->folder, strrchr(path, '/'));
        return self->path;
    }
    if (place == sheet->places[SEINE_CELL_LONG_PLATFORM] && samples[SEINE_CELL_LONG_READS])
        return samples[SEINE_CELL_LONG_READS]->run->platform;
    return seine_sheet_row(sheet, row)[place];
}

static seine_status print(const seine_samples *samples, const clean_row *rows, size_t n_rows,
                          seine_buffer *out, seine_error *err) {
    const seine_sheet *sheet = &samples->sheet;
    writer self = {.sheet = sheet, .n_columns = sheet->n_columns};
    (void)snprintf(self.path, sizeof self.path, "%s", samples->clean_sheet_path);
    if (!realpath(dirname(self.path), self.folder))
        return seine_fail_errno(err, "%s", samples->clean_sheet_path);
    for (size_t i = 0; i < samples->count; i++)
        if (samples->items[i].paths[SEINE_OUT2] &&
            sheet->places[SEINE_CELL_MATES] == sheet->n_columns)
            self.n_columns = sheet->n_columns + 1;
    for (size_t row = 0; row < n_rows; row++)
        for (size_t place = 0; (!row || rows[row].is_used) && place < self.n_columns; place++) {
            add_cell(out, cell_of(&self, rows, row, place), sheet->separator);
            seine_buffer_add(out, place + 1 < self.n_columns ? &sheet->separator : "\n", 1);
        }
    return seine_buffer_check(out, err);
}

seine_status seine_write_clean_sheet(seine_context *context, const seine_samples *samples,
                                     const uint64_t *has_failed, seine_error *err) {
    size_t n_rows = SEINE_COUNT(const char *, samples->sheet.cells) / samples->sheet.n_columns;
    clean_row *rows = calloc(n_rows, sizeof *rows);
    if (!rows) return seine_no_memory(err);
    seine_buffer text = {0};
    seine_status status = place_samples(samples, has_failed, rows)
                              ? print(samples, rows, n_rows, &text, err)
                              : SEINE_OK;
    if (!status && text.size)
        status = seine_write_text_file(context, samples->clean_sheet_path, &text, err);
    seine_buffer_free(&text);
    free(rows);
    return status;
}
