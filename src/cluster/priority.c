#include "src/cluster/priority.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "src/base/text.h"
#include "src/io/cells.h"
#include "src/io/lines.h"

enum { MAX_TABLE_BYTES = 1 << 30, NONE = -1 };

typedef struct {
    const char *label;
    uint32_t genome;
} named;

typedef struct {
    named *names; /* sorted by label */
    size_t n_names, n_scored, n_strangers, first_stranger;
    double *scores;
    long score_column, n_headings;
    seine_buffer line, cells, label; /* scratch */
} reader;

static int by_label(const void *left, const void *right) {
    return strcmp(((const named *)left)->label, ((const named *)right)->label);
}

static const named *find_label(const reader *self, const char *label) {
    const named *found =
        bsearch(&(named){.label = label}, self->names, self->n_names, sizeof *found, by_label);
    while (found && found > self->names && !by_label(found - 1, found))
        found--;
    return found;
}

/* The first genome of that name, which may be written as it is or as tables show it. */
static const named *find_name(reader *self, const char *cell) {
    if (!*cell) return NULL;
    const named *found = find_label(self, cell);
    if (found) return found;
    self->label.size = 0;
    seine_add_name(&self->label, cell, strlen(cell));
    seine_buffer_add_char(&self->label, '\0');
    return self->label.failed ? NULL : find_label(self, self->label.data);
}

static seine_status cut_cells(reader *self, const char *line, char separator, seine_error *err) {
    self->line.size = self->cells.size = 0;
    seine_buffer_add_string(&self->line, line);
    SEINE_TRY(seine_buffer_check(&self->line, err));
    for (seine_cells cursor = {.at = self->line.data}; !cursor.row_ended;) {
        char *cell = seine_cells_next(&cursor, separator);
        seine_buffer_add(&self->cells, (const void *)&cell, sizeof cell);
    }
    return seine_buffer_check(&self->cells, err);
}

/* Takes a percent sign and a decimal comma, unless that may as well mark thousands. */
static bool parse_score(const char *cell, double *score) {
    char plain[64];
    size_t size = strlen(cell);
    if (size >= sizeof plain) return false;
    memcpy(plain, cell, size + 1);
    if (size && plain[size - 1] == '%') plain[size - 1] = '\0';
    char *comma = strchr(plain, ',');
    if (comma && strspn(comma + 1, "0123456789") == 3 && strncmp(plain, "0,", 2) != 0) return false;
    if (comma) *comma = '.';
    return seine_parse_real(seine_trim(plain), score);
}

static bool is_missing(const char *cell) {
    return !*cell || !strcasecmp(cell, "NA") || !strcasecmp(cell, "N/A") ||
           !strcasecmp(cell, "NaN");
}

static seine_status find_score_cell(const reader *self, long name_column, const char **cell,
                                    seine_error *err) {
    char *const *cells = SEINE_ITEMS(char *, self->cells);
    *cell = "";
    for (long column = 0; column < (long)SEINE_COUNT(char *, self->cells); column++) {
        if (column == name_column || !*cells[column]) continue;
        if (self->score_column == NONE ? **cell != '\0' : column >= self->n_headings)
            return seine_fail(err, "there are more cells than a name and a score; give each column "
                                   "a heading, and that of the scores 'score'");
        if (self->score_column == NONE || column == self->score_column) *cell = cells[column];
    }
    return SEINE_OK;
}

static seine_status take_row(reader *self, const named *first, long name_column, seine_error *err) {
    const char *cell;
    double score;
    SEINE_TRY(find_score_cell(self, name_column, &cell, err));
    if (is_missing(cell)) return SEINE_OK;
    if (!parse_score(cell, &score))
        return seine_fail(err, "the score '%.40s' is not a plain number such as 1234.5", cell);
    if (!isnan(self->scores[first->genome]) && self->scores[first->genome] != score)
        return seine_fail(err, "%s already has another score", first->label);
    for (const named *same = first; same < self->names + self->n_names && !by_label(same, first);
         same++)
        self->scores[same->genome] = score;
    self->n_scored++;
    return SEINE_OK;
}

/* A line's separator is whichever sets a genome's name or the scores' heading apart. */
static seine_status take_line(reader *self, const char *line, size_t number, seine_error *err) {
    /* The heading may be written as a comment. */
    bool comment = line[strspn(line, " ")] == '#', has_number = false;
    for (const char *separator = "\t;,| "; *separator; separator++) {
        SEINE_TRY(cut_cells(self, line, *separator, err));
        char *const *cells = SEINE_ITEMS(char *, self->cells);
        long n_cells = (long)SEINE_COUNT(char *, self->cells), heading = NONE;
        for (long column = 0; column < n_cells; column++) {
            const named *genome =
                comment || column == self->score_column ? NULL : find_name(self, cells[column]);
            double unused;
            if (genome) return take_row(self, genome, column, err);
            if (!strcasecmp(cells[column], "score") || !strcasecmp(cells[column], "priority"))
                heading = column;
            has_number |= parse_score(cells[column], &unused);
        }
        /* Words with blanks between them may as well be a title. */
        if (heading == NONE || n_cells < 2 || *separator == ' ' || self->n_scored) continue;
        self->score_column = heading;
        self->n_headings = n_cells;
        self->n_strangers = 0;
        return SEINE_OK;
    }
    if (has_number && !comment && !self->n_strangers++) self->first_stranger = number;
    return seine_buffer_check(&self->label, err);
}

static seine_status take_lines(reader *self, char *text, const char *path, seine_error *err) {
    size_t number = 0;
    for (const char *line; (line = strsep(&text, "\n"));) {
        number++;
        seine_status status = take_line(self, line, number, err);
        if (!status) continue;
        seine_error_prefix(err, "%s: line %zu", path, number);
        return status;
    }
    return self->n_scored ? SEINE_OK
                          : seine_fail(err,
                                       "%s: no line has a genome's name and a score; the index "
                                       "names its genomes like '%s'",
                                       path, self->n_names ? self->names->label : "");
}

seine_status seine_priority_read(const char *path, const seine_index *index, double *scores,
                                 seine_error *err) {
    reader self = {.names = calloc(seine_n_genomes(index) + 1, sizeof *self.names),
                   .n_names = seine_n_genomes(index),
                   .scores = scores,
                   .score_column = NONE};
    if (!self.names) return seine_no_memory(err);
    for (uint32_t genome = 0; genome < self.n_names; genome++)
        self.names[genome] = (named){.label = seine_label_of(index, genome), .genome = genome};
    qsort(self.names, self.n_names, sizeof *self.names, by_label);
    char *text = NULL;
    seine_status status = seine_lines_read(path, MAX_TABLE_BYTES, &text, err);
    if (!status) status = take_lines(&self, text, path, err);
    if (!status && self.n_strangers)
        seine_say(index->context, SEINE_WARNING,
                  "%s: %zu lines name no genome of the index, the first being line %zu", path,
                  self.n_strangers, self.first_stranger);
    free(text);
    free(self.names);
    seine_buffer_free(&self.line);
    seine_buffer_free(&self.cells);
    seine_buffer_free(&self.label);
    return status;
}
