/* Seeded FASTA and FASTQ, with all that is known of each record from making it. */
#ifndef SEINE_TESTS_SAMPLE_TEXT_H
#define SEINE_TESTS_SAMPLE_TEXT_H

#include "kernels/backend/records.h"
#include "src/base/buffer.h"
#include "tests/unit/support.h"

typedef struct {
    char mark;
    unsigned longest; /* in letters */
    bool gaps, skip_gaps;
    bool wrapped; /* FASTQ too */
    bool rough;   /* in layouts that only the host's parser takes */
} sample_style;

typedef struct {
    seine_record row;
    /* Where its letters, and what renaming leaves behind the number, end in the sample's. */
    size_t letters_end, renamed_end;
} sample_record;

typedef struct {
    seine_buffer text, letters, renamed, records;
} sample;

static inline void sample_free(sample *self) {
    seine_buffer_free(&self->text);
    seine_buffer_free(&self->letters);
    seine_buffer_free(&self->renamed);
    seine_buffer_free(&self->records);
}

static inline char one_of(const char *bytes) { return bytes[roll(0, (unsigned)strlen(bytes) - 1)]; }

static inline void add_kept(sample *self, const char *text) {
    seine_buffer_add_text(&self->text, text);
    seine_buffer_add_text(&self->renamed, text);
}

static inline void add_sequence(sample *self, sample_style style, const char *line_end,
                                seine_record *row) {
    bool fasta = style.mark == '>';
    unsigned size = roll(0, 9) ? roll(0, style.longest) : roll(0, 3);
    unsigned width = (fasta || style.wrapped || style.rough) && roll(0, 2) ? roll(1, 90) : size;
    unsigned run_of_gaps = 0;
    row->letters_begin = row->letters_end = (uint32_t)self->text.size;
    for (unsigned i = 0; i < size; i++) {
        if (i && i % width == 0) add_kept(self, line_end);
        if (fasta && i % width == 0 && !roll(0, 20)) add_kept(self, line_end);
        if (fasta && style.rough && !roll(0, 10)) add_kept(self, " ");
        if (style.gaps && !roll(0, 100)) run_of_gaps = roll(1, 200);
        char letter[2] = {one_of(run_of_gaps ? "-." : roll(0, 40) ? "ACGTacgt" : "UuNnRZzBS*")};
        add_kept(self, letter);
        if (!run_of_gaps || !style.skip_gaps) {
            seine_buffer_add_char(&self->letters, letter[0]);
            row->n_letters++;
        }
        run_of_gaps -= run_of_gaps > 0;
        row->letters_end = (uint32_t)self->text.size;
    }
    if (style.rough && size && !roll(0, 5)) add_kept(self, " \t");
    if (size || !fasta || roll(0, 1)) add_kept(self, line_end);
    if (fasta) return;
    add_kept(self, "+");
    for (unsigned n = roll(0, 1) * roll(0, 40); n; n--) {
        char byte[2] = {one_of(style.rough ? "ab +@\r" : "ab +@")};
        seine_buffer_add_text(&self->text, byte);
        if (byte[0] == '\r') seine_buffer_add_text(&self->renamed, byte);
    }
    add_kept(self, line_end);
    for (unsigned i = 0; i < size; i++) {
        if (i && i % width == 0) add_kept(self, line_end);
        add_kept(self, (char[2]){one_of("FF:,#@+>!~\x80")});
    }
    add_kept(self, line_end);
}

static inline void sample_add(sample *self, sample_style style, const char *name) {
    const char *line_end = roll(0, 3) ? "\n" : "\r\n";
    if (style.rough && !roll(0, 4)) seine_buffer_add_text(&self->text, "\n \n");
    seine_record row = {.begin = (uint32_t)self->text.size};
    seine_buffer_printf(&self->text, "%c%s", style.mark, name);
    for (unsigned i = 0, n = roll(0, 1) * roll(0, 70); i < n; i++)
        seine_buffer_add_char(&self->text, one_of(i ? "ACGT01 >@+\xC3" : " \t"));
    row.header_end = (uint32_t)self->text.size;
    if (style.rough && !roll(0, 9)) add_kept(self, "\r");
    add_kept(self, line_end);
    add_sequence(self, style, line_end, &row);
    row.end = (uint32_t)self->text.size;
    sample_record record = {
        .row = row, .letters_end = self->letters.size, .renamed_end = self->renamed.size};
    seine_buffer_add(&self->records, &record, sizeof record);
}

/* A copy in the backend's memory, at any alignment, with a margin of bytes that could mislead. */
static inline char *text_on_device(const seine_buffer *text) {
    size_t skew = roll(0, 31), size = skew + text->size + SEINE_TEXT_MARGIN;
    char *padded = zeroed(size);
    memset(padded, one_of("\n>A\r"), size);
    if (text->size) memcpy(padded + skew, text->data, text->size);
    return (char *)on_device(padded, size) + skew;
}

static inline void *scratch_on_device(size_t size) {
    void *scratch = on_device(NULL, size);
    context->backend->memory->fill(context->stream, scratch, 0xEE, size);
    return scratch;
}

#endif
