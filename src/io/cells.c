#include "src/io/cells.h"

#include "src/io/lines.h"

static bool ends_cell(const char *at, char separator) {
    at += strspn(at, " ");
    return !*at || *at == '\n' || *at == separator;
}

/* A quoted cell may start with the separator, but then a quote closes it after other text. */
static bool is_ditto(const char *quote, char separator) {
    if (!ends_cell(quote + 1, separator)) return false;
    const char *next = quote + 1 + strcspn(quote + 1, "\"\n"), *before = next - 1;
    while (*before == ' ')
        before--;
    return *next != '"' || *before == separator;
}

char *seine_cells_next(seine_cells *self, char separator) {
    char *from = self->at + strspn(self->at, " "), *cell = from, *to = from;
    bool quoted = *from == '"' && !is_ditto(from, separator);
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
