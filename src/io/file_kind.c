#include "src/io/file_kind.h"

#include "src/io/bam.h"
#include "src/io/decoder.h"
#include "src/io/format_hint.h"

/* Enough to tell the kind. */
enum { LEAST_BYTES = 64 };

static seine_text text_of(const seine_sniffed *self) { return seine_buffer_text(&self->text); }

/* Past blank space and a byte order mark. */
static const char *first_record(const seine_sniffed *self) {
    const char *text = text_of(self).bytes;
    return text + strspn(text, " \t\r\n\xEF\xBB\xBF");
}

static seine_file_kind kind_of(const seine_sniffed *self) {
    if (seine_is_bam(text_of(self))) return SEINE_FILE_BAM;
    char mark = *first_record(self);
    if ((mark != '>' && mark != '@') || seine_format_hint(text_of(self))) return SEINE_FILE_OTHER;
    return mark == '>' ? SEINE_FILE_FASTA : SEINE_FILE_FASTQ;
}

static seine_status read_up_to(seine_decoder *decoder, size_t n_bytes, seine_sniffed *self,
                               seine_error *err) {
    while (self->text.size < n_bytes && !self->is_whole) {
        size_t room = n_bytes - self->text.size, size;
        char *to = seine_buffer_room(&self->text, room + 1);
        if (!to) return seine_no_memory(err);
        seine_status status = seine_decoder_read(decoder, to, room, &size, NULL, err);
        to[size] = '\0';
        self->text.size += size;
        SEINE_TRY(status);
        self->is_whole = !size;
    }
    return SEINE_OK;
}

static bool ends_in_bam_header(const seine_sniffed *self) {
    seine_bam_header header;
    return !self->is_whole && seine_is_bam(text_of(self)) &&
           seine_bam_header_at(text_of(self), &header) == SEINE_BAM_CUT;
}

seine_status seine_sniff(const char *path, size_t n_bytes, seine_stop stop, seine_sniffed *self,
                         seine_error *err) {
    *self = (seine_sniffed){0};
    seine_decoder *decoder = NULL;
    seine_status status = seine_decoder_open(path, stop, NULL, &decoder, err);
    if (!status)
        status = read_up_to(decoder, n_bytes < LEAST_BYTES ? LEAST_BYTES : n_bytes, self, err);
    while (!status && n_bytes && ends_in_bam_header(self))
        status = read_up_to(decoder, 2 * self->text.size, self, err);
    seine_decoder_close(decoder);
    self->kind = status && !self->text.size ? SEINE_FILE_UNREADABLE : kind_of(self);
    return status;
}

static seine_text bam_name(seine_text text, unsigned record) {
    seine_bam_header header;
    if (seine_bam_header_at(text, &header)) return (seine_text){.bytes = ""};
    seine_bam_record found;
    size_t at = header.all.size;
    for (unsigned i = 0; i <= record; i++, at += found.size)
        if (seine_bam_read(text.bytes + at, text.size - at, &found))
            return (seine_text){.bytes = ""};
    return (seine_text){.bytes = found.name.bytes, .size = found.name.size};
}

static const char *next_line(const char *line) {
    line += strcspn(line, "\r\n");
    return line + (*line == '\r' && line[1] == '\n' ? 2 : *line != '\0');
}

static const char *next_record(const char *line) {
    if (*line == '@') {
        line = next_line(next_line(line));
        return *line == '+' ? next_line(next_line(line)) : "";
    }
    do
        line = next_line(line);
    while (*line && *line != '>');
    return line;
}

seine_text seine_sniffed_header(const seine_sniffed *self, unsigned record) {
    if (self->kind == SEINE_FILE_BAM) return bam_name(text_of(self), record);
    bool has_records = self->kind == SEINE_FILE_FASTA || self->kind == SEINE_FILE_FASTQ;
    const char *line = has_records ? first_record(self) : "";
    for (unsigned i = 0; i < record; i++)
        line = next_record(line);
    line = *line == '>' || *line == '@' ? line + 1 : "";
    return (seine_text){.bytes = line, .size = strcspn(line, "\r\n")};
}

seine_text seine_sniffed_bam_lines(const seine_sniffed *self) {
    seine_bam_header header;
    return self->kind == SEINE_FILE_BAM && !seine_bam_header_at(text_of(self), &header)
               ? header.text
               : (seine_text){.bytes = ""};
}

seine_file_kind seine_file_kind_of(const char *path) {
    seine_sniffed sniffed;
    seine_error unused;
    (void)seine_sniff(path, 0, (seine_stop){0}, &sniffed, &unused);
    seine_buffer_free(&sniffed.text);
    return sniffed.kind;
}
