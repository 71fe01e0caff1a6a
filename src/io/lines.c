#include "src/io/lines.h"

#include <inttypes.h>

#include "src/base/text.h"
#include "src/io/decoder.h"
#include "src/io/format_hint.h"

typedef struct {
    seine_buffer text;
    uint64_t n_lines;
    size_t line_begin;
    bool after_cr;
} tidier;

static seine_status add_tidied(tidier *self, seine_text raw, const char *name, seine_error *err) {
    for (const char *c = raw.bytes; c < raw.bytes + raw.size; c++) {
        if (!*c) {
            const char *hint = self->n_lines ? NULL : seine_format_hint(raw);
            return seine_fail(err, "%s: line %" PRIu64 ": not plain text: %s", name,
                              self->n_lines + 1,
                              hint ? hint : "it has a zero byte, as UTF-16 and binary files do");
        }
        bool skipped = *c == '\n' && self->after_cr;
        self->after_cr = *c == '\r';
        if (skipped) continue;
        seine_buffer_add_char(&self->text, self->after_cr ? '\n' : *c);
        SEINE_TRY(seine_buffer_check(&self->text, err));
        size_t length = self->text.size - self->line_begin;
        if (*c == '\n' || *c == '\r') {
            self->n_lines++;
            self->line_begin = self->text.size;
        } else if (length == 3 &&
                   memcmp(self->text.data + self->line_begin, "\xEF\xBB\xBF", 3) == 0) {
            self->text.size -= 3;
        } else if (length > SEINE_MAX_LINE_BYTES) {
            return seine_fail(err, "%s: line %" PRIu64 " is longer than the limit of %s", name,
                              self->n_lines + 1, seine_format_size(SEINE_MAX_LINE_BYTES).text);
        }
    }
    return SEINE_OK;
}

seine_status seine_lines_read(const char *path, size_t max_bytes, char **text, seine_error *err) {
    seine_decoder *decoder = NULL;
    tidier tidy = {0};
    char block[16 << 10];
    seine_status status = seine_decoder_open(path, (seine_stop){0}, NULL, &decoder, err);
    for (size_t size = 1, total = 0; !status && size;) {
        status = seine_decoder_read(decoder, block, sizeof block, &size, NULL, err);
        if (!status) status = add_tidied(&tidy, (seine_text){block, size}, path, err);
        if (!status && (total += size) > max_bytes)
            status = seine_fail(err, "%s: larger than the limit of %s", path,
                                seine_format_size(max_bytes).text);
    }
    seine_decoder_close(decoder);
    *text = status ? NULL : seine_buffer_take(&tidy.text);
    seine_buffer_free(&tidy.text);
    return status || *text ? status : seine_no_memory(err);
}

char *seine_trim(char *text) {
    static const char no_break_space[] = "\xC2\xA0";
    while (*text == ' ' || *text == '\t' || !strncmp(text, no_break_space, 2))
        text += *text == no_break_space[0] ? 2 : 1;
    size_t size = strlen(text);
    for (;;) {
        if (size && (text[size - 1] == ' ' || text[size - 1] == '\t'))
            size--;
        else if (size > 1 && !strncmp(text + size - 2, no_break_space, 2))
            size -= 2;
        else
            break;
    }
    text[size] = '\0';
    return text;
}

char *seine_lines_next(char **rest) {
    char *line = strsep(rest, "\n");
    return line ? seine_trim(line) : NULL;
}
