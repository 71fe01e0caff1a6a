#include "src/cluster/priority.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "src/base/text.h"
#include "src/cluster/genome_names.h"
#include "src/cluster/greedy.h"
#include "src/io/cells.h"
#include "src/io/lines.h"

/* GTDB's metadata is about 1 GB. */
static const size_t MAX_TABLE_BYTES = 8ULL << 30;

enum { NONE = -1, CONTAMINATION_WEIGHT = 5 };
/* Stands for the runs of blanks between the columns that CheckM prints. */
enum { ALIGNED = '\v' };

typedef enum {
    SCORE,
    COMPLETENESS,
    CONTAMINATION,
    N_VALUES,
    SPECIFIC = N_VALUES,
    MODEL,
    NAME,
    N_ROLES
} role;

/* For each role, the earlier heading wins. CheckM2 with --allmodels gives two completenesses, and
 * names the model to trust. */
static const char *const HEADINGS[N_ROLES][9] = {
    [SCORE] = {"score", "priority"},
    [COMPLETENESS] = {"checkm2_completeness", "completeness", "checkm_completeness",
                      "completeness_general", "completeness_specific"},
    [CONTAMINATION] = {"checkm2_contamination", "contamination", "checkm_contamination"},
    [SPECIFIC] = {"completeness_specific"},
    [MODEL] = {"completeness_model_used"},
    [NAME] = {"name", "bin id", "bin_id", "accession", "genome", "genomes", "bin", "file"}};
static const char *const VALUE_NAMES[N_VALUES] = {"score", "completeness", "contamination"};

typedef struct {
    long columns[N_ROLES], n_cells;
    char separator; /* 0 until a header has been seen */
} header;

/* Whether "1,234" has decimals shows only in the whole table, so a number is read both ways. */
typedef struct {
    double with_point, with_comma; /* NaN if it is no such number */
    bool has_comma;
} number;

typedef struct {
    seine_named_genomes genomes;
    size_t line;
    number values[N_VALUES];
} entry;

typedef struct {
    const seine_cluster_options *options;
    const seine_index *index;
    seine_genome_names names;
    header header;
    seine_buffer entries;
    size_t n_unknown, first_unknown; /* lines */
    seine_buffer line, cells;        /* scratch */
} reader;

static seine_status cut_cells(reader *self, const char *line, char separator, seine_error *err) {
    self->line.size = self->cells.size = 0;
    for (size_t blanks; separator == ALIGNED && *line; line += blanks ? blanks : 1) {
        blanks = strspn(line, " ");
        seine_buffer_add_char(&self->line, (char)(blanks > 1 && self->line.size ? ALIGNED : *line));
    }
    seine_buffer_add_string(&self->line, line);
    SEINE_TRY(seine_buffer_check(&self->line, err));
    for (seine_cells cursor = {.at = self->line.data}; !cursor.row_ended;) {
        char *cell = seine_cells_next(&cursor, separator);
        seine_buffer_add(&self->cells, (const void *)&cell, sizeof cell);
    }
    return seine_buffer_check(&self->cells, err);
}

static size_t starts_with_any(const char *text, const char *const *marks) {
    for (; *marks; marks++)
        if (!strncmp(text, *marks, strlen(*marks))) return strlen(*marks);
    return 0;
}

/* Takes marks between thousands, a typeset minus and a percent sign. NaN if it is no number. */
static double parse_number(const char *cell, char decimal_mark) {
    const char *const minus[] = {"\u2212", NULL}, *const groups[] = {decimal_mark == '.' ? ","
                                                                                         : ".",
                                                                     " ", "\u00A0", "\u202F", NULL};
    char plain[64] = "-";
    size_t skip = starts_with_any(cell, minus), size = skip > 0;
    bool in_decimals = false;
    for (cell += skip; *cell && size + 1 < sizeof plain; cell++) {
        skip = starts_with_any(cell, groups);
        if (skip && !in_decimals && strpbrk(plain, "123456789") &&
            strspn(cell + skip, "0123456789") == 3)
            cell += skip;
        else if (*cell == *groups[0])
            return NAN;
        in_decimals |= *cell == decimal_mark;
        plain[size++] = (char)(*cell == decimal_mark ? '.' : *cell);
    }
    plain[size - (size && plain[size - 1] == '%')] = '\0';
    double score;
    return !*cell && seine_parse_real(seine_trim(plain), &score) ? score : NAN;
}

static bool is_missing(const char *cell) {
    return !*cell || !strcasecmp(cell, "NA") || !strcasecmp(cell, "N/A") ||
           !strcasecmp(cell, "NaN") || !strcasecmp(cell, "none");
}

static const char *cell_at(const reader *self, long column) {
    bool exists = column != NONE && column < (long)SEINE_COUNT(char *, self->cells);
    return exists ? SEINE_ITEMS(char *, self->cells)[column] : "";
}

static bool has_quality(const header *head) {
    return head->columns[COMPLETENESS] != NONE && head->columns[CONTAMINATION] != NONE;
}

/* Whether the cells are a header, which then holds for the lines that follow. */
static bool take_header(reader *self, char separator) {
    header head = {.n_cells = (long)SEINE_COUNT(char *, self->cells), .separator = separator};
    for (role what = 0; what < N_ROLES; what++) {
        head.columns[what] = NONE;
        for (const char *const *name = HEADINGS[what]; *name && head.columns[what] == NONE; name++)
            for (long column = 0; column < head.n_cells; column++)
                if (!strcasecmp(cell_at(self, column), *name)) head.columns[what] = column;
    }
    /* Words with blanks between them may as well be a title. */
    bool has_score = head.columns[SCORE] != NONE && head.n_cells > 1 && separator != ' ' &&
                     separator != ALIGNED && !self->entries.size;
    if (!has_score && !has_quality(&head)) return false;
    for (long column = 0; head.columns[NAME] == NONE && column < head.n_cells; column++)
        if (*cell_at(self, column) && column != head.columns[COMPLETENESS] &&
            column != head.columns[CONTAMINATION])
            head.columns[NAME] = column;
    self->header = head;
    self->n_unknown = 0;
    return true;
}

/* Without a header, the score is the one cell beside the name. */
static seine_status find_score_column(const reader *self, long name_column, long *score_column,
                                      seine_error *err) {
    const header *head = &self->header;
    *score_column = head->columns[SCORE];
    for (long column = 0; column < (long)SEINE_COUNT(char *, self->cells); column++) {
        if (column == name_column || !*cell_at(self, column)) continue;
        if (head->separator && column >= head->n_cells)
            return seine_fail(err, "there are more cells than the header has");
        if (!head->separator && *score_column != NONE)
            return seine_fail(err, "there are more cells than a name and a score; give each column "
                                   "a heading, and that of the scores 'score', or have "
                                   "'completeness' and 'contamination'");
        if (!head->separator) *score_column = column;
    }
    return SEINE_OK;
}

static seine_status take_row(reader *self, entry row, long name_column, seine_error *err) {
    const long *roles = self->header.columns;
    long columns[N_VALUES] = {NONE, roles[COMPLETENESS], roles[CONTAMINATION]};
    SEINE_TRY(find_score_column(self, name_column, columns + SCORE, err));
    if (roles[SPECIFIC] != NONE && strstr(cell_at(self, roles[MODEL]), "Specific"))
        columns[COMPLETENESS] = roles[SPECIFIC];
    bool has_any = false;
    for (role what = 0; what < N_VALUES; what++) {
        bool is_used = what == SCORE || roles[SCORE] == NONE || seine_limits_quality(self->options);
        const char *cell = is_used ? cell_at(self, columns[what]) : "";
        number *value = row.values + what;
        *value = (number){.with_point = NAN, .with_comma = NAN};
        if (is_missing(cell)) continue;
        *value =
            (number){parse_number(cell, '.'), parse_number(cell, ','), strchr(cell, ',') != NULL};
        if (isnan(value->with_point) && isnan(value->with_comma))
            return seine_fail(err, "the %s '%.40s' is not a number such as 12.5", VALUE_NAMES[what],
                              cell);
        has_any = true;
    }
    if (has_any) seine_buffer_add(&self->entries, &row, sizeof row);
    return seine_buffer_check(&self->entries, err);
}

/* CheckM and GTDB have names of their own for the genomes, and in one column. */
static seine_status take_quality_line(reader *self, const char *line, size_t line_number,
                                      seine_error *err) {
    long column = self->header.columns[NAME];
    SEINE_TRY(cut_cells(self, line, self->header.separator, err));
    entry row = {.genomes =
                     seine_find_genomes(&self->names, cell_at(self, column), SEINE_BY_ACCESSION),
                 .line = line_number};
    if (row.genomes.count) return take_row(self, row, column, err);
    /* Reports may have been joined, each with its header. */
    if (!strcasecmp(cell_at(self, self->header.columns[CONTAMINATION]), "contamination"))
        (void)take_header(self, self->header.separator);
    return SEINE_OK;
}

/* Tries each separator, until a cell is a genome's name or the cells are a header. */
static seine_status take_line(reader *self, const char *line, size_t line_number,
                              seine_error *err) {
    if (has_quality(&self->header) && self->header.columns[SCORE] == NONE)
        return take_quality_line(self, line, line_number, err);
    /* The header may be written as a comment. */
    bool comment = line[strspn(line, " ")] == '#', has_number = false;
    for (const char *separator = "\t;,|\v "; *separator; separator++) {
        SEINE_TRY(cut_cells(self, line, *separator, err));
        for (long column = 0; column < (long)SEINE_COUNT(char *, self->cells); column++) {
            has_number |= !isnan(parse_number(cell_at(self, column), '.'));
            if (comment || column == self->header.columns[SCORE]) continue;
            entry row = {.genomes =
                             seine_find_genomes(&self->names, cell_at(self, column), SEINE_BY_NAME),
                         .line = line_number};
            if (row.genomes.count) return take_row(self, row, column, err);
        }
        if (take_header(self, *separator)) return SEINE_OK;
    }
    if (has_number && !comment && !self->n_unknown++) self->first_unknown = line_number;
    return SEINE_OK;
}

static seine_status take_lines(reader *self, char *text, seine_error *err) {
    size_t line_number = 0;
    for (const char *line; (line = strsep(&text, "\n"));) {
        seine_status status = take_line(self, line, ++line_number, err);
        if (!status) continue;
        seine_error_prefix(err, "line %zu", line_number);
        return status;
    }
    SEINE_TRY(seine_buffer_check(&self->names.scratch, err));
    if (seine_limits_quality(self->options) && !has_quality(&self->header))
        return seine_fail(err, "--min-completeness and --max-contamination need columns named "
                               "'completeness' and 'contamination'");
    if (self->entries.size) return SEINE_OK;
    return seine_fail(
        err, "no line has a genome's name and a score; the index names its genomes like '%s'",
        seine_n_genomes(self->index) ? seine_label_of(self->index, 0) : "");
}

static seine_status choose_decimal_mark(const reader *self, bool *comma, seine_error *err) {
    size_t needs_point = 0, needs_comma = 0, has_comma = 0; /* such a line */
    for (size_t i = SEINE_COUNT(entry, self->entries); i--;) {
        const entry *row = SEINE_ITEMS(entry, self->entries) + i;
        for (const number *value = row->values; value < row->values + N_VALUES; value++) {
            if (isnan(value->with_comma) && !isnan(value->with_point)) needs_point = row->line;
            if (isnan(value->with_point) && !isnan(value->with_comma)) needs_comma = row->line;
            if (value->has_comma) has_comma = row->line;
        }
    }
    *comma = needs_comma != 0;
    if (needs_point && needs_comma)
        return seine_fail(err, "line %zu has a decimal point, and line %zu a decimal comma",
                          needs_point, needs_comma);
    if (has_comma && !needs_point && !needs_comma)
        return seine_fail(err,
                          "line %zu: the score's comma may mark decimals or thousands; write "
                          "scores like 1234.5",
                          has_comma);
    return SEINE_OK;
}

static double score_of(const reader *self, const entry *row, bool comma) {
    const seine_cluster_options *options = self->options;
    double values[N_VALUES];
    for (role what = 0; what < N_VALUES; what++)
        values[what] = comma ? row->values[what].with_comma : row->values[what].with_point;
    if (values[COMPLETENESS] < options->min_completeness ||
        (options->max_contamination != 0 &&
         values[CONTAMINATION] > fmax(0, options->max_contamination)))
        return SEINE_LEFT_OUT_SCORE;
    if (!has_quality(&self->header) || self->header.columns[SCORE] != NONE) return values[SCORE];
    /* Rounded, scores that are equal on paper are equal here. */
    return round(1e6 * (values[COMPLETENESS] - CONTAMINATION_WEIGHT * values[CONTAMINATION])) / 1e6;
}

/* For each genome, `forms` has the form of the name that gave its score, plus 1. A closer form
 * wins. */
static seine_status give_score(const reader *self, const entry *row, double score, double *scores,
                               uint8_t *forms, seine_error *err) {
    const char *first = NULL;
    for (size_t i = 0; i < row->genomes.count; i++) {
        uint32_t genome = row->genomes.entries[i].genome;
        const char *label = seine_label_of(self->index, genome);
        if (forms[genome] > row->genomes.form + 1) continue;
        if (first && row->genomes.form == SEINE_BY_STEM && strcmp(first, label) != 0)
            return seine_fail(
                err,
                "line %zu: the name fits both %.1000s and %.1000s; write it as `seine info` does",
                row->line, first, label);
        if (forms[genome] && scores[genome] != score)
            return seine_fail(err, "line %zu: %s already has another score", row->line, label);
        first = label;
        scores[genome] = score;
        forms[genome] = (uint8_t)(row->genomes.form + 1);
    }
    return SEINE_OK;
}

static seine_status give_scores(const reader *self, double *scores, seine_error *err) {
    bool comma;
    SEINE_TRY(choose_decimal_mark(self, &comma, err));
    uint8_t *forms = calloc(seine_n_genomes(self->index), sizeof *forms);
    seine_status status = forms ? SEINE_OK : seine_no_memory(err);
    for (int form = SEINE_BY_NAME; form >= 0; form--) {
        for (size_t i = 0; !status && i < SEINE_COUNT(entry, self->entries); i++) {
            const entry *row = SEINE_ITEMS(entry, self->entries) + i;
            double score = score_of(self, row, comma);
            if ((int)row->genomes.form == form && !isnan(score))
                status = give_score(self, row, score, scores, forms, err);
        }
    }
    free(forms);
    return status;
}

/* A report may well have more genomes than the index, but should not have fewer. */
static void warn_of_missing(const reader *self, const double *scores) {
    const char *path = self->options->priority_path, *first = NULL;
    size_t n_missing = 0;
    for (uint64_t genome = 0; has_quality(&self->header) && genome < seine_n_genomes(self->index);
         genome++)
        if (isnan(scores[genome]) && !n_missing++) first = seine_label_of(self->index, genome);
    if (n_missing)
        seine_say(
            self->index->context, SEINE_WARNING,
            "%s has no values for %zu of the genomes, such as %s; they are kept, and taken last",
            path, n_missing, first);
    if (self->n_unknown)
        seine_say(self->index->context, SEINE_WARNING,
                  "%s: %zu lines name no genome of the index, the first being line %zu", path,
                  self->n_unknown, self->first_unknown);
}

static seine_status read_text(reader *self, char *text, double *scores, seine_error *err) {
    for (role what = 0; what < N_ROLES; what++)
        self->header.columns[what] = NONE;
    SEINE_TRY(seine_genome_names_init(&self->names, self->index, err));
    SEINE_TRY(take_lines(self, text, err));
    SEINE_TRY(give_scores(self, scores, err));
    warn_of_missing(self, scores);
    return SEINE_OK;
}

seine_status seine_priority_read(const seine_cluster_options *options, const seine_index *index,
                                 double *scores, seine_error *err) {
    reader self = {.options = options, .index = index};
    char *text = NULL;
    SEINE_TRY(seine_lines_read(options->priority_path, MAX_TABLE_BYTES, &text, err));
    seine_status status = read_text(&self, text, scores, err);
    if (status) seine_error_prefix(err, "%s", options->priority_path);
    free(text);
    seine_genome_names_free(&self.names);
    seine_buffer_free(&self.entries);
    seine_buffer_free(&self.line);
    seine_buffer_free(&self.cells);
    return status;
}
