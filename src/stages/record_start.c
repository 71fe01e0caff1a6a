#include "src/stages/record_start.h"

#include "kernels/math/mates.h"

static bool has_lines(seine_text text, size_t at, unsigned n_lines) {
    for (const char *next = text.bytes + at, *end = text.bytes + text.size; n_lines; n_lines--) {
        if (!(next = memchr(next, '\n', (size_t)(end - next)))) return false;
        next++;
    }
    return true;
}

/* A quality line may start with @, but is seldom followed by the other lines of a record. */
static size_t next_record(const seine_framer *model, seine_text text, size_t at, bool last) {
    char mark = model->head.mark;
    for (const char *line_end; (line_end = memchr(text.bytes + at, '\n', text.size - at));) {
        at = (size_t)(line_end - text.bytes) + 1;
        if (at == text.size || text.bytes[at] != mark) continue;
        if (!has_lines(text, at, mark == '@' ? 4 : 1)) break;
        seine_record row;
        if (mark == '>' ||
            model->parser.simd->frame_fastq(text.bytes, (uint32_t)at, (uint32_t)text.size, &row, 1))
            return at;
    }
    return last ? text.size : SEINE_NEEDS_MORE_TEXT;
}

static seine_name name_at(seine_text text, size_t at) {
    const char *header = text.bytes + at + 1;
    return seine_name_in(header, (uint32_t)strcspn(header, "\r\n"));
}

size_t seine_guess_record_start(const seine_framer *model, seine_text text, bool last) {
    size_t first = next_record(model, text, 0, last);
    if (model->how.layout != SEINE_INTERLEAVED || first >= text.size) return first;
    size_t second = next_record(model, text, first, last);
    if (second >= text.size) return second;
    return seine_are_mates(name_at(text, first), name_at(text, second)) ? first : second;
}
