#include "src/stages/first_record.h"

typedef enum { NO_RECORD, RECORD, UNCLEAR } finding;

/* A quality line may start with @, but is seldom followed by the other lines of a record. */
static finding try_fastq(const seine_framer *model, seine_text text) {
    seine_parser parser = {.simd = model->parser.simd, .name = "", .place.mark = '@'};
    seine_error unused;
    bool ended;
    seine_status status = seine_parser_advance(&parser, &text, false, &ended, &unused);
    seine_parser_free(&parser);
    return status ? NO_RECORD : ended ? RECORD : UNCLEAR;
}

/* After a line end. */
static size_t next_in_text(const seine_framer *model, seine_text text, size_t at) {
    char mark = model->head.mark;
    for (const char *line_end; (line_end = memchr(text.bytes + at, '\n', text.size - at));) {
        at = (size_t)(line_end - text.bytes) + 1;
        seine_text rest = {.bytes = text.bytes + at, .size = text.size - at};
        if (!rest.size || *rest.bytes != mark) continue;
        finding found = mark == '@'                           ? try_fastq(model, rest)
                        : memchr(rest.bytes, '\n', rest.size) ? RECORD
                                                              : UNCLEAR;
        if (found != NO_RECORD) return found == RECORD ? at : SEINE_NEEDS_MORE_TEXT;
    }
    return SEINE_NEEDS_MORE_TEXT;
}

static size_t next_in_bam(seine_text text, size_t at) {
    for (; at + SEINE_BAM_NAME_ENDS_BY <= text.size; at++)
        if (seine_bam_seems_to_start(text.bytes + at)) return at;
    return SEINE_NEEDS_MORE_TEXT;
}

static size_t next_record(const seine_framer *model, seine_text text, size_t at, bool last) {
    at = model->head.is_bam ? next_in_bam(text, at) : next_in_text(model, text, at);
    return last ? seine_min(at, text.size) : at;
}

static seine_name name_at(const seine_framer *model, const char *record) {
    if (model->head.is_bam) return seine_bam_record_at(record).name;
    return seine_name_in(record + 1, (uint32_t)strcspn(record + 1, "\r\n"));
}

size_t seine_guess_first_record(const seine_framer *model, seine_text text, bool last) {
    size_t first = next_record(model, text, 0, last);
    if (model->how.layout != SEINE_INTERLEAVED || first >= text.size) return first;
    size_t second = next_record(model, text, first + 1, last);
    if (second >= text.size) return second;
    return seine_are_mates(name_at(model, text.bytes + first), name_at(model, text.bytes + second))
               ? first
               : second;
}
