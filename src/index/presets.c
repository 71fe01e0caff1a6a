/* Parameters from INI text, which is a user's file or one of config/, and from the options that
 * override it. */
#include <stdlib.h>

#include "src/base/buffer.h"
#include "src/base/text.h"
#include "src/io/lines.h"

enum { MAX_CONFIG_BYTES = 1 << 20 };

static const struct {
    const char *name, *text;
} presets[] = {
#include "presets.inc"
};

/* A semicolon starts a comment only at the start of a word. */
static char *without_comment(char *line) {
    for (char *c = line; (c = strpbrk(c, "#;")); c++)
        if (*c == '#' || c == line || c[-1] == ' ' || c[-1] == '\t') {
            *c = '\0';
            break;
        }
    return seine_trim(line);
}

/* Sections only group the lines for a reader. */
static seine_status apply_line(seine_params *params, char *line, seine_error *err) {
    if (!*line || (*line == '[' && strchr(line, ']'))) return SEINE_OK;
    char *name = strsep(&line, "=:");
    if (!line) return seine_invalid(err, "expected name = value");
    return seine_params_set(params, seine_trim(name), seine_unquoted(seine_trim(line)), err);
}

/* Frees the text. */
static seine_status apply(seine_params *params, char *text, const char *name, seine_error *err) {
    if (!text) return seine_no_memory(err);
    seine_status status = SEINE_OK;
    char *rest = text;
    for (int number = 1; !status && rest; number++) {
        status = apply_line(params, without_comment(seine_lines_next(&rest)), err);
        if (status) seine_error_prefix(err, "%s: line %d", name, number);
    }
    free(text);
    return status;
}

seine_status seine_params_load(seine_params *params, const char *ini_path, seine_error *err) {
    if (!ini_path) return seine_invalid(err, "the config file needs a path");
    char *text;
    SEINE_TRY(seine_lines_read(ini_path, MAX_CONFIG_BYTES, &text, err));
    return apply(params, text, ini_path, err);
}

seine_status seine_params_preset(seine_params *params, const char *name, seine_error *err) {
    enum { N_PRESETS = sizeof presets / sizeof presets[0] };
    for (size_t i = 0; i < N_PRESETS; i++)
        if (strcmp(name, presets[i].name) == 0)
            return apply(params, strdup(presets[i].text), name, err);
    seine_buffer known = {0};
    for (size_t i = 0; i < N_PRESETS; i++)
        seine_buffer_printf(&known, " %s", presets[i].name);
    seine_error_set(err, "unknown preset '%.100s'; there are:%.*s", name, (int)known.size,
                    known.size ? known.data : "");
    seine_buffer_free(&known);
    return SEINE_INVALID;
}

static const char *value_of(const char *name, const char *const *names, const char *const *values,
                            size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!strcmp(names[i], name)) return values[i];
    return NULL;
}

seine_status seine_params_from_options(seine_params *params, const char *const *names,
                                       const char *const *values, size_t count, seine_error *err) {
    const char *preset = value_of("preset", names, values, count),
               *config = value_of("config", names, values, count);
    *params = (seine_params){0};
    if (value_of("fpr", names, values, count) && value_of("size", names, values, count))
        return seine_invalid(err, "give --fpr or --size, not both");
    if (preset) SEINE_TRY(seine_params_preset(params, preset, err));
    if (config) SEINE_TRY(seine_params_load(params, config, err));
    for (size_t i = 0; i < count; i++)
        if (values[i] && strcmp(names[i], "preset") != 0 && strcmp(names[i], "config") != 0)
            SEINE_TRY(seine_params_set(params, names[i], values[i], err));
    return SEINE_OK;
}
