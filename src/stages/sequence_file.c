#include "src/stages/sequence_file.h"

#include <stdlib.h>

enum { BLOCK_BYTES = 256 << 10, RING_BYTES = 4 << 20 };

typedef struct {
    const seine_sequence_file *how;
    seine_ring *ring;
    seine_decoder *decoder;
    char *block;
    uint64_t offset;
    seine_parser parser;
    bool bare;
} reading;

static void take_letters(void *user, const char *letters, size_t size, size_t n_line_ends) {
    const seine_sequence_file *how = ((const reading *)user)->how;
    for (size_t i = 0; how->sample && how->sample->size < sizeof how->sample->letters && i < size;
         i++)
        if (letters[i] != '\n') how->sample->letters[how->sample->size++] = letters[i];
    seine_packer_add(how->packer, letters, size, n_line_ends);
}

static seine_status next_text(reading *self, seine_text *text, seine_error *err) {
    if (seine_stop_requested(self->how->stop)) return seine_stopped(err);
    if (!self->ring) {
        text->bytes = self->block;
        return seine_decoder_read(self->decoder, self->block, BLOCK_BYTES, &text->size, NULL, err);
    }
    seine_ring_release(self->ring, self->offset);
    const seine_frames *unused;
    SEINE_TRY(seine_ring_peek(self->ring, self->offset, text, &unused, err));
    self->offset += text->size;
    return SEINE_OK;
}

static seine_status parse(reading *self, seine_text text, bool last, seine_error *err) {
    const seine_sequence_file *how = self->how;
    for (bool ended = true; ended;) {
        SEINE_TRY(seine_parser_feed(&self->parser, &text, last, &ended, err));
        if (ended) seine_packer_end_record(how->packer);
        if (ended && how->on_record) how->on_record(how->user, &self->parser.record);
    }
    return seine_packer_check(how->packer, err);
}

/* Bare lines are parsed as one FASTA record, with a gap at each line's end. */
static seine_status parse_lines(reading *self, seine_text text, seine_error *err) {
    while (text.size) {
        const char *line_end = memchr(text.bytes, '\n', text.size);
        size_t size = line_end ? (size_t)(line_end - text.bytes) + 1 : text.size;
        SEINE_TRY(parse(self, (seine_text){text.bytes, size}, false, err));
        if (line_end) seine_packer_end_record(self->how->packer);
        text = (seine_text){text.bytes + size, text.size - size};
    }
    return SEINE_OK;
}

static seine_status detect_bare_lines(reading *self, seine_text *text, seine_error *err) {
    size_t skipped = 0;
    while (skipped < text->size && text->bytes[skipped] &&
           strchr(" \t\r\n\xEF\xBB\xBF", text->bytes[skipped]))
        skipped++;
    if (!self->how->simd->span_letters(text->bytes + skipped, text->size - skipped))
        return SEINE_OK;
    self->bare = true;
    SEINE_TRY(parse(self, (seine_text){text->bytes, skipped}, false, err));
    *text = (seine_text){text->bytes + skipped, text->size - skipped};
    SEINE_TRY(parse(self, (seine_text){">\n", 2}, false, err));
    self->parser.place.n_lines--;
    return SEINE_OK;
}

static seine_status read_all(reading *self, const char *path, seine_error *err) {
    const seine_sequence_file *how = self->how;
    if (how->read_ahead_threads) {
        seine_ring_options ring = {RING_BYTES, 0, how->read_ahead_threads, how->stop,
                                   how->bytes_read};
        SEINE_TRY(seine_ring_open(path, &ring, &self->ring, err));
    } else {
        if (!(self->block = malloc(BLOCK_BYTES))) return seine_no_memory(err);
        SEINE_TRY(seine_decoder_open(path, how->stop, how->bytes_read, &self->decoder, err));
    }
    seine_parser_start(&self->parser, how->simd, seine_is_dash(path) ? "stdin" : path,
                       (seine_parser_place){0});
    for (;;) {
        seine_text text;
        SEINE_TRY(next_text(self, &text, err));
        if (!text.size) return parse(self, text, true, err);
        if (how->allow_bare_lines && !self->parser.place.mark)
            SEINE_TRY(detect_bare_lines(self, &text, err));
        SEINE_TRY(self->bare ? parse_lines(self, text, err) : parse(self, text, false, err));
    }
}

seine_status seine_sequence_file_read(const seine_sequence_file *how, const char *path,
                                      seine_error *err) {
    reading self = {.how = how, .parser = {.sink = take_letters, .user = &self}};
    seine_status status = read_all(&self, path, err);
    seine_ring_close(self.ring);
    seine_decoder_close(self.decoder);
    seine_parser_free(&self.parser);
    free(self.block);
    return status;
}
