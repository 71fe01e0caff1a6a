#include "src/stages/parser.h"

#include <inttypes.h>

#include "src/base/text.h"
#include "src/io/format_hint.h"

/* "Line" states are at the start of a line. "Blanks" states allow only blanks before its end. */
enum { BETWEEN, HEADER, SEQUENCE_LINE, SEQUENCE, SEQUENCE_BLANKS, PLUS, QUALITY, QUALITY_BLANKS };

static const char byte_order_mark[] = "\xEF\xBB\xBF";

void seine_parser_start(seine_parser *parser, const seine_simd *simd, const char *name,
                        seine_parser_place place) {
    *parser = (seine_parser){.simd = simd,
                             .name = name,
                             .sink = parser->sink,
                             .user = parser->user,
                             .place = place,
                             .header = parser->header};
}

void seine_parser_free(seine_parser *parser) { seine_buffer_free(&parser->header); }

seine_text seine_record_name(const seine_parsed_record *record) {
    seine_text name = record->header;
    for (const char *blank = " \t"; *blank && name.size; blank++) {
        const char *found = memchr(name.bytes, *blank, name.size);
        if (found) name.size = (size_t)(found - name.bytes);
    }
    return name;
}

static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

static void take(seine_parser *self, seine_text *text, size_t size) {
    text->bytes += size;
    text->size -= size;
    self->place.offset += size;
}

/* Puts the file, the record and the line in front of the message. */
static seine_status locate(const seine_parser *self, seine_error *err) {
    seine_buffer name = {0};
    if (self->in_record && self->state != HEADER) {
        seine_text raw = seine_record_name(&self->record);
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

static seine_status unequal_lengths(const seine_parser *self, const char *why, seine_error *err) {
    return malformed(self, err, "%s%" PRIu64 " quality values for %" PRIu64 " letters", why,
                     self->n_qualities, self->record.n_letters);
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
    self->state = BETWEEN;
    *ended = true;
}

static void add_letters(seine_parser *self, const char *letters, size_t size, size_t n_line_ends) {
    self->record.n_letters += size - n_line_ends;
    self->place.n_lines += n_line_ends;
    if (self->sink && size) self->sink(self->user, letters, size, n_line_ends);
}

/* Nearly every FASTQ record is four plain lines that lie whole in the text. */
static bool take_plain_fastq(seine_parser *self, seine_text *text) {
    seine_fastq_frame frame;
    if (!self->simd->frame_fastq(text->bytes, text->size, &frame) ||
        frame.header_end > SEINE_MAX_HEADER_BYTES)
        return false;
    self->record = (seine_parsed_record){.header = {text->bytes + 1, frame.header_end - 1},
                                         .begin = self->place.offset,
                                         .end = self->place.offset + frame.end};
    add_letters(self, text->bytes + frame.letters_begin, frame.letters_end - frame.letters_begin,
                0);
    take(self, text, frame.end);
    self->place.n_lines += 4;
    return true;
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
    if (!self->place.mark) {
        const char *hint = self->place.offset ? NULL : seine_format_hint(*text);
        if (!hint && !is_mark)
            hint = "there is text above the first header (a list of paths goes after -l)";
        if (hint) return malformed(self, err, "not FASTA or FASTQ: %s", hint);
        self->place.mark = c;
    }
    if (!is_mark || c != self->place.mark)
        return misplaced(self, c, "where a record should start", err);
    self->record = (seine_parsed_record){.begin = self->place.offset};
    self->header.size = self->n_qualities = 0;
    self->in_record = self->line_has_content = true;
    self->state = HEADER;
    take(self, text, 1);
    return SEINE_OK;
}

static seine_status finish_header(seine_parser *self, seine_error *err) {
    SEINE_TRY(seine_buffer_check(&self->header, err));
    seine_text header = {self->header.size ? self->header.data : "", self->header.size};
    while (header.size && header.bytes[header.size - 1] == '\r')
        header.size--;
    if (memchr(header.bytes, '\r', header.size))
        return malformed(self, err, "lines end in CR alone; convert them with `tr '\\r' '\\n'`");
    self->record.header = header;
    return SEINE_OK;
}

static seine_status read_header(seine_parser *self, seine_text *text, seine_error *err) {
    const char *line_end = memchr(text->bytes, '\n', text->size);
    size_t size = line_end ? (size_t)(line_end - text->bytes) : text->size;
    if (self->header.size + size > SEINE_MAX_HEADER_BYTES)
        return malformed(self, err, "the header is longer than the limit of %s",
                         seine_format_size(SEINE_MAX_HEADER_BYTES).text);
    seine_buffer_add(&self->header, text->bytes, size);
    take(self, text, size);
    if (!line_end) return SEINE_OK;
    SEINE_TRY(finish_header(self, err));
    end_line(self, text, SEQUENCE_LINE);
    return SEINE_OK;
}

static seine_status read_sequence(seine_parser *self, seine_text *text, seine_error *err) {
    size_t n_line_ends = 0;
    size_t size =
        self->state == SEQUENCE ? self->simd->span_lines(text->bytes, text->size, &n_line_ends) : 0;
    add_letters(self, text->bytes, size, n_line_ends);
    self->line_has_content |= size > 0;
    take(self, text, size);
    if (!text->size) return SEINE_OK;
    char c = text->bytes[0];
    if (c == '\n') {
        end_line(self, text, SEQUENCE_LINE);
    } else if (is_blank(c)) {
        /* FASTA may be written in groups of ten. In FASTQ that would shift the qualities. */
        if (self->place.mark == '@' || c == '\r') self->state = SEQUENCE_BLANKS;
        take(self, text, 1);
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

static void read_plus(seine_parser *self, seine_text *text) {
    const char *line_end = memchr(text->bytes, '\n', text->size);
    take(self, text, line_end ? (size_t)(line_end - text->bytes) : text->size);
    if (line_end) end_line(self, text, QUALITY);
}

/* A quality line may start with @ or +, so only the count says where the record ends. */
static seine_status read_quality(seine_parser *self, seine_text *text, bool *ended,
                                 seine_error *err) {
    size_t size = self->state == QUALITY ? self->simd->span_visible(text->bytes, text->size) : 0;
    self->n_qualities += size;
    self->line_has_content = true;
    take(self, text, size);
    if (self->n_qualities > self->record.n_letters)
        return malformed(self, err,
                         "the quality does not match the sequence's %" PRIu64
                         " letters: it is too long, or too short and runs into the next "
                         "record",
                         self->record.n_letters);
    if (!text->size) return SEINE_OK;
    if (is_blank(text->bytes[0])) {
        self->state = QUALITY_BLANKS;
        take(self, text, 1);
    } else if (text->bytes[0] == '\n') {
        end_line(self, text, QUALITY);
        if (self->n_qualities == self->record.n_letters) end_record(self, ended);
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
        if (self->n_qualities < self->record.n_letters)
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
        if (c == '@' && self->place.mark == '@' && !self->mark_bytes_seen &&
            take_plain_fastq(self, text)) {
            end_record(self, ended);
            return SEINE_OK;
        }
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
        return self->state == PLUS ? SEINE_OK : read_sequence(self, text, err);
    case SEQUENCE:
    case SEQUENCE_BLANKS:
        return read_sequence(self, text, err);
    case PLUS:
        read_plus(self, text);
        return SEINE_OK;
    default:
        return read_quality(self, text, ended, err);
    }
}

seine_status seine_parser_feed(seine_parser *parser, seine_text *text, bool last, bool *ended,
                               seine_error *err) {
    *ended = false;
    while (text->size && !*ended)
        SEINE_TRY(step(parser, text, ended, err));
    return last && !*ended ? finish_input(parser, ended, err) : SEINE_OK;
}
