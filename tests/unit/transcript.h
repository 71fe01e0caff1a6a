/* Everything that the parser makes of a text, so that two ways of feeding it can be compared. */
#ifndef SEINE_TESTS_TRANSCRIPT_H
#define SEINE_TESTS_TRANSCRIPT_H

#include <stdlib.h>

#include "src/stages/parser.h"

static inline void transcribe_letters(void *out, const char *letters, size_t size,
                                      size_t n_line_ends) {
    for (size_t i = 0; i < size; i++) {
        if (letters[i] != '\n' || !n_line_ends) seine_buffer_add_char(out, letters[i]);
        n_line_ends -= letters[i] == '\n';
    }
}

/* Feeds `first` bytes, then `step` at a time, each piece from a buffer of its exact size. Appends
 * "letters<header|begin-end>" for each record, and "!" on failure. */
static inline void transcribe(const seine_simd *simd, seine_text all, size_t first, size_t step,
                              seine_buffer *out) {
    seine_parser parser = {.sink = transcribe_letters, .user = out};
    seine_error unused;
    seine_status status = SEINE_OK;
    seine_parser_start(&parser, simd, "text", (seine_parser_place){0});
    for (size_t at = 0, size = first, last = false; !status && !last; at += size, size = step) {
        size = seine_min(size, all.size - at);
        last = at == all.size;
        char *piece = memcpy(malloc(size + !size), all.bytes + at, size);
        seine_text text = {piece, size};
        for (bool ended = true;
             ended && !(status = seine_parser_feed(&parser, &text, last, &ended, &unused)) &&
             ended;) {
            seine_buffer_add_char(out, '<');
            seine_buffer_add(out, parser.record.header.bytes, parser.record.header.size);
            seine_buffer_printf(out, "|%zu-%zu>", (size_t)parser.record.begin,
                                (size_t)parser.record.end);
        }
        free(piece);
    }
    if (status) {
        out->size = 0;
        seine_buffer_add_char(out, '!');
    }
    seine_parser_free(&parser);
}

#endif
