#include "src/stages/parser.h"

#include <inttypes.h>

#include "src/base/text.h"
#include "src/io/format_hint.h"

/* "Line" states are at the start of a line. "Blanks" states allow only blanks before its end. */
enum { BETWEEN, HEADER, SEQUENCE_LINE, SEQUENCE, SEQUENCE_BLANKS, PLUS, QUALITY, QUALITY_BLANKS };

static const char byte_order_mark[] = "\xEF\xBB\xBF";

void seine_parser_free(seine_parser *parser) { seine_buffer_free(&parser->header); }

static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

static void take(seine_parser *self, seine_text *text, size_t size) {
    text->bytes += size;
    text->size -= size;
    self->place.offset += size;
    self->n_blanks += size;
}

static void take_content(seine_parser *self, seine_text *text, size_t size) {
    take(self, text, size);
    if (size) self->n_blanks = 0;
}

/* Puts the file, the record and the line in front of the message. */
static seine_status locate(const seine_parser *self, seine_error *err) {
    seine_buffer name = {0};
    if (self->in_record && self->state != HEADER && self->place.mark != SEINE_BARE_LINES) {
        seine_name raw = seine_name_in(self->header.data, (uint32_t)self->header.size);
        seine_buffer_add_text(&name, " (");
        seine_add_name(&name, raw.bytes, seine_min(raw.size, 80));
        seine_buffer_add_char(&name, ')');
    }
    seine_error_prefix(err, "%s: record %" PRIu64 "%.*s, line %" PRIu64, self->name,
                       self->place.n_records + 1, (int)name.size, name.size ? name.data : "",
                       self->place.n_lines + 1);
    seine_buffer_free(&name);
    return SEINE_FAILED;
}

#define malformed(self, err, ...) (seine_error_set(err, __VA_ARGS__), locate(self, err))

static seine_status misplaced(const seine_parser *self, char c, const char *where,
                              seine_error *err) {
    if (c > ' ' && c < 0x7F) return malformed(self, err, "'%c' %s", c, where);
    return malformed(self, err, "byte 0x%02x %s", (unsigned char)c, where);
}

static seine_status too_long(const seine_parser *self, const char *what, seine_error *err) {
    return malformed(self, err, "%s is longer than the limit of %s", what,
                     seine_format_size(SEINE_MAX_HEADER_BYTES).text);
}

static seine_status lone_return(const seine_parser *self, seine_error *err) {
    return malformed(self, err, "lines end in CR alone; convert them with `tr '\\r' '\\n'`");
}

static uint64_t qualities_due(const seine_parser *self) {
    return self->record.n_letters + self->n_gaps;
}

static seine_status unequal_lengths(const seine_parser *self, const char *why, seine_error *err) {
    return malformed(self, err, "%s%" PRIu64 " quality values for %" PRIu64 " letters", why,
                     self->n_qualities, qualities_due(self));
}

static void end_line(seine_parser *self, seine_text *text, int next_state) {
    take(self, text, 1);
    self->place.n_lines++;
    if (self->line_has_content) self->record.end = self->place.offset;
    self->line_has_content = false;
    self->state = next_state;
}

static void end_record(seine_parser *self, bool *ended) {
    self->place.n_records++;
    self->in_record = false;
    self->n_blanks = 0;
    self->state = BETWEEN;
    *ended = true;
}

static void begin_record(seine_parser *self, int state) {
    uint64_t at = self->place.offset;
    self->record = (seine_parsed_record){.begin = at, .letters_begin = at, .letters_end = at};
    self->record_place = self->place;
    self->header.size = self->n_gaps = self->n_qualities = self->plus_bytes = 0;
    self->in_record = self->line_has_content = true;
    self->state = state;
}

/* Byte order marks also turn up between records, where files were joined with cat. */
static seine_status read_between(seine_parser *self, seine_text *text, seine_error *err) {
    char c = text->bytes[0];
    if (c == byte_order_mark[self->mark_bytes_seen]) {
        self->mark_bytes_seen = (self->mark_bytes_seen + 1) % 3;
        take(self, text, 1);
        return SEINE_OK;
    }
    if (!self->mark_bytes_seen && (is_blank(c) || c == '\n')) {
        self->place.n_lines += c == '\n';
        take(self, text, 1);
        return SEINE_OK;
    }
    bool is_mark = !self->mark_bytes_seen && (c == '>' || c == '@');
    if (self->allow_bare_lines && !self->place.mark && self->simd->letter_run(text->bytes, 1))
        self->place.mark = SEINE_BARE_LINES;
    if (self->place.mark == SEINE_BARE_LINES) {
        begin_record(self, SEQUENCE);
        return SEINE_OK;
    }
    if (!self->place.mark) {
        const char *hint = self->place.offset ? NULL : seine_format_hint(*text);
        if (!hint && !is_mark) hint = "there is text above the first header";
        if (hint) return malformed(self, err, "not FASTA or FASTQ: %s", hint);
        self->place.mark = c;
    }
    if (!is_mark || c != self->place.mark)
        return misplaced(self, c, "where a record should start", err);
    begin_record(self, HEADER);
    take_content(self, text, 1);
    return SEINE_OK;
}

static seine_status finish_header(seine_parser *self, seine_error *err) {
    SEINE_TRY(seine_buffer_check(&self->header, err));
    seine_buffer *header = &self->header;
    while (header->size && header->data[header->size - 1] == '\r')
        header->size--;
    if (header->size && memchr(header->data, '\r', header->size)) return lone_return(self, err);
    self->record.header_end = self->record.begin + 1 + header->size;
    self->record.letters_begin = self->record.letters_end = self->place.offset;
    return SEINE_OK;
}

static seine_status read_header(seine_parser *self, seine_text *text, seine_error *err) {
    const char *line_end = memchr(text->bytes, '\n', text->size);
    size_t size = line_end ? (size_t)(line_end - text->bytes) : text->size;
    if (self->header.size + size > SEINE_MAX_HEADER_BYTES) return too_long(self, "the header", err);
    seine_buffer_add(&self->header, text->bytes, size);
    take_content(self, text, size);
    if (!line_end) return SEINE_OK;
    SEINE_TRY(finish_header(self, err));
    end_line(self, text, SEQUENCE_LINE);
    self->record.letters_begin = self->record.letters_end = self->place.offset;
    return SEINE_OK;
}

static void take_letters(seine_parser *self, seine_text *text) {
    seine_line_counts counts = {0};
    size_t size = self->place.mark == SEINE_BARE_LINES
                      ? self->simd->letter_run(text->bytes, text->size)
                      : self->simd->line_run(text->bytes, text->size, &counts);
    if (!size) return;
    uint64_t n_skipped = self->skip_gaps ? counts.n_gaps : 0;
    self->record.n_letters += size - counts.n_line_ends - n_skipped;
    self->n_gaps += n_skipped;
    self->place.n_lines += counts.n_line_ends;
    self->line_has_content = true;
    take_content(self, text, size);
    self->record.letters_end = self->place.offset;
}

/* The line of an empty sequence belongs to its record, unlike other blank lines. */
static bool ends_empty_sequence(const seine_parser *self) {
    return !qualities_due(self) && self->place.n_lines == self->record_place.n_lines + 1;
}

static seine_status read_sequence(seine_parser *self, seine_text *text, bool *ended,
                                  seine_error *err) {
    /* From a line end, line_run would scan all the blank lines that follow, once for each. */
    if (self->state == SEQUENCE && text->bytes[0] != '\n') take_letters(self, text);
    if (!text->size) return SEINE_OK;
    char c = text->bytes[0];
    if (c == '\n') {
        self->line_has_content |= ends_empty_sequence(self);
        end_line(self, text, SEQUENCE_LINE);
        if (self->place.mark == SEINE_BARE_LINES) end_record(self, ended);
    } else if (is_blank(c)) {
        /* FASTA may be written in groups of ten. In FASTQ that would shift the qualities. */
        if (self->place.mark == '@' || c == '\r') self->state = SEQUENCE_BLANKS;
        take(self, text, 1);
    } else if (self->state == SEQUENCE_BLANKS && self->place.mark != '@') {
        return lone_return(self, err);
    } else if (c == self->place.mark || c == byte_order_mark[0]) {
        return misplaced(self, c,
                         self->line_has_content
                             ? "inside a sequence line: a header seems fused into it, as when cat "
                               "joins a file that has no last newline"
                             : "starts a header before this record is complete",
                         err);
    } else {
        return misplaced(self, c,
                         self->state == SEQUENCE ? "is not a sequence letter"
                                                 : "follows a blank inside a sequence line",
                         err);
    }
    return SEINE_OK;
}

/* It may repeat the header, so it has the same limit after its mark. */
static seine_status read_plus(seine_parser *self, seine_text *text, seine_error *err) {
    const char *line_end = memchr(text->bytes, '\n', text->size);
    size_t size = line_end ? (size_t)(line_end - text->bytes) : text->size;
    self->plus_bytes += size;
    if (self->plus_bytes > 1 + SEINE_MAX_HEADER_BYTES) return too_long(self, "the + line", err);
    take_content(self, text, size);
    if (line_end) end_line(self, text, QUALITY);
    return SEINE_OK;
}

/* A quality line may start with @ or +, so only the count says where the record ends. */
static seine_status read_quality(seine_parser *self, seine_text *text, bool *ended,
                                 seine_error *err) {
    size_t size = self->state == QUALITY ? self->simd->visible_run(text->bytes, text->size) : 0;
    self->n_qualities += size;
    self->line_has_content = true;
    take_content(self, text, size);
    if (self->n_qualities > qualities_due(self))
        return malformed(self, err,
                         "the quality does not match the sequence's %" PRIu64
                         " letters: it is too long, or too short and runs into the next "
                         "record",
                         qualities_due(self));
    if (!text->size) return SEINE_OK;
    if (is_blank(text->bytes[0])) {
        self->state = QUALITY_BLANKS;
        take(self, text, 1);
    } else if (text->bytes[0] == '\n') {
        end_line(self, text, QUALITY);
        if (self->n_qualities == qualities_due(self)) end_record(self, ended);
    } else if (self->state == QUALITY) {
        return misplaced(self, text->bytes[0], "is not a quality value", err);
    } else {
        return unequal_lengths(self, "a blank follows ", err);
    }
    return SEINE_OK;
}

static seine_status finish_input(seine_parser *self, bool *ended, seine_error *err) {
    if (self->mark_bytes_seen) return malformed(self, err, "stray bytes at the end of the file");
    if (!self->in_record) return SEINE_OK;
    if (self->state == HEADER) SEINE_TRY(finish_header(self, err));
    if (self->place.mark == '@') {
        if (self->state < QUALITY)
            return malformed(self, err, "truncated: the file ends inside the record");
        if (self->n_qualities < qualities_due(self))
            return unequal_lengths(self, "truncated: the file ends after ", err);
        self->line_has_content = true;
    }
    if (self->line_has_content) self->record.end = self->place.offset;
    self->record.missing_line_end = self->line_has_content;
    self->line_has_content = false;
    end_record(self, ended);
    return SEINE_OK;
}

static seine_status step(seine_parser *self, seine_text *text, bool *ended, seine_error *err) {
    char c = text->bytes[0];
    switch (self->state) {
    case BETWEEN:
        return read_between(self, text, err);
    case HEADER:
        return read_header(self, text, err);
    case SEQUENCE_LINE:
        if (self->place.mark == '>' && (c == '>' || c == byte_order_mark[0])) {
            end_record(self, ended);
            return SEINE_OK;
        }
        if (is_blank(c)) {
            take(self, text, 1);
            return SEINE_OK;
        }
        self->state = self->place.mark == '@' && c == '+' ? PLUS : SEQUENCE;
        return self->state == PLUS ? SEINE_OK : read_sequence(self, text, ended, err);
    case SEQUENCE:
    case SEQUENCE_BLANKS:
        return read_sequence(self, text, ended, err);
    case PLUS:
        return read_plus(self, text, err);
    default:
        return read_quality(self, text, ended, err);
    }
}

seine_status seine_parser_advance(seine_parser *parser, seine_text *text, bool last, bool *ended,
                                  seine_error *err) {
    *ended = false;
    while (text->size && !*ended) {
        SEINE_TRY(step(parser, text, ended, err));
        if (parser->n_blanks > SEINE_MAX_HEADER_BYTES)
            return too_long(parser, "a run of blank space", err);
    }
    return last && !*ended ? finish_input(parser, ended, err) : SEINE_OK;
}

seine_record seine_parser_row(const seine_parser *parser, uint64_t base) {
    const seine_parsed_record *record = &parser->record;
    return (seine_record){.begin = (uint32_t)(record->begin - base),
                          .header_end = (uint32_t)(record->header_end - base),
                          .letters_begin = (uint32_t)(record->letters_begin - base),
                          .letters_end = (uint32_t)(record->letters_end - base),
                          .end = (uint32_t)(record->end - base),
                          .n_letters = (uint32_t)record->n_letters};
}

bool seine_parser_is_past_header(const seine_parser *parser) { return parser->state > HEADER; }

void seine_parser_go_to(seine_parser *parser, seine_parser_place place) {
    parser->place = place;
    parser->in_record = parser->line_has_content = false;
    parser->mark_bytes_seen = 0;
    parser->n_blanks = 0;
    parser->state = BETWEEN;
}

bool seine_parser_may_yield(const seine_parser *parser, char next, seine_frame_job *job) {
    job->mark = parser->place.mark;
    job->inside = parser->in_record;
    job->inside_line = parser->state == SEQUENCE;
    job->skip_gaps = parser->skip_gaps;
    if (job->mark != '>' && job->mark != '@') return false;
    if (!parser->in_record) return next == job->mark && !parser->mark_bytes_seen;
    /* With a letter next, the kernel's row says all about where the record ends. */
    return job->mark == '>' && parser->record.n_letters && parser->simd->letter_run(&next, 1) &&
           (parser->state == SEQUENCE || parser->state == SEQUENCE_LINE);
}

void seine_parser_extend(seine_parser *parser, const seine_record *rest, uint64_t base) {
    parser->record.n_letters += rest->n_letters;
    parser->record.letters_end = base + rest->letters_end;
    parser->record.end = base + rest->end;
}

void seine_parser_go_inside(seine_parser *parser, seine_parser_place place,
                            const seine_parsed_record *open, seine_text header) {
    if (open) {
        begin_record(parser, SEQUENCE);
        parser->record = *open;
        seine_buffer_add(&parser->header, header.bytes, header.size);
    }
    parser->place = place;
    parser->line_has_content = true;
    parser->n_blanks = 0;
    parser->state = SEQUENCE;
}
