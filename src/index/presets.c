/* Parameters from INI text: a user's file, or one of config/, which are compiled in. */
#include <ini.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/base/buffer.h"
#include "src/io/lines.h"

enum { MAX_CONFIG_BYTES = 1 << 20 };

static const struct {
    const char *name, *text;
} presets[] = {
#include "presets.inc"
};

typedef struct {
    seine_params *params;
    char *rest;
    int line;
    seine_status status;
    seine_error *err;
} reading;

/* Trimmed lines, because inih takes an indented one as the continuation of the last. */
static char *next_line(char *to, int room, void *stream) {
    reading *self = stream;
    const char *line = self->status ? NULL : seine_lines_next(&self->rest);
    if (!line) return NULL;
    self->line++;
    if (*line == '#' || *line == ';') line = "";
    if (snprintf(to, (size_t)room, "%s\n", line) < room - 1) return to;
    self->status =
        seine_invalid(self->err, "the line is longer than the limit of %d bytes", room - 3);
    return NULL;
}

static int set_parameter(void *user, const char *section, const char *name, const char *value) {
    reading *self = user;
    (void)section;
    char *copy = strndup(value, strcspn(value, "#")), *plain = copy ? seine_trim(copy) : NULL;
    size_t size = plain ? strlen(plain) : 0;
    if (size > 1 && (*plain == '"' || *plain == '\'') && plain[size - 1] == *plain) {
        plain[size - 1] = '\0';
        plain++;
    }
    self->status =
        plain ? seine_params_set(self->params, name, plain, self->err) : seine_no_memory(self->err);
    free(copy);
    return 1;
}

/* Frees the text. */
static seine_status apply(seine_params *params, char *text, const char *name, seine_error *err) {
    if (!text) return seine_no_memory(err);
    reading self = {params, text, 0, SEINE_OK, err};
    int bad_line = ini_parse_stream(next_line, &self, set_parameter, &self);
    free(text);
    if (bad_line) return seine_invalid(err, "%s: line %d: expected name = value", name, bad_line);
    if (self.status) seine_error_prefix(err, "%s: line %d", name, self.line);
    return self.status;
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
