#include "src/io/file_kind.h"

#include "src/io/bam.h"
#include "src/io/decoder.h"
#include "src/io/format_hint.h"

seine_content seine_content_of(const char *path) {
    char unused;
    return seine_content_and_mark_of(path, &unused);
}

seine_content seine_content_and_mark_of(const char *path, char *mark) {
    seine_decoder *decoder = NULL;
    seine_error unused;
    char start[64] = "";
    size_t size = 0;
    bool readable = !seine_decoder_open(path, (seine_stop){0}, NULL, &decoder, &unused) &&
                    !seine_decoder_read(decoder, start, sizeof start - 1, &size, NULL, &unused);
    seine_decoder_close(decoder);
    if (!readable) return SEINE_UNREADABLE;
    if (seine_is_bam((seine_text){start, size})) return SEINE_HOLDS_BAM;
    char first = start[strspn(start, " \t\r\n\xEF\xBB\xBF")];
    *mark = first;
    return (first == '>' || first == '@') && !seine_format_hint((seine_text){start, size})
               ? SEINE_HOLDS_SEQUENCE
               : SEINE_HOLDS_OTHER;
}
