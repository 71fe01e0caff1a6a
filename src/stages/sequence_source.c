#include "src/stages/sequence_source.h"

#include "kernels/math/cells.h"
#include "src/io/listing.h"

/* A piece is copied and then checked. What follows a blank or a line end in it has to be copied
 * again, so pieces are small. */
enum { PIECE_BYTES = 4096, CARRY_BYTES = 64 << 10, MOST_NAME_BYTES = 4096 };

static const seine_sequences *sequences_at(const seine_sequence_source *self) {
    return self->at_mate ? self->run.mates : self->run.sequences;
}

static seine_status begin_record(seine_sequence_source *self, char **to, seine_error *err) {
    size_t number = self->run.first, size = seine_count_digits(number + 1);
    const char *const *names = self->run.sequences->names;
    *(*to)++ = '>';
    if (!names)
        seine_write_digits(*to, number + 1, (unsigned)size);
    else if ((size = strcspn(names[number], "\r\n")) <= MOST_NAME_BYTES)
        memcpy(*to, names[number], size);
    else
        return seine_fail(err, "the name of sequence %zu is longer than the limit of %d bytes",
                          number + 1, MOST_NAME_BYTES);
    *to += size;
    *(*to)++ = '\n';
    self->at = 0;
    self->length = seine_sequence_length(sequences_at(self), number);
    self->in_record = true;
    return SEINE_OK;
}

/* Blanks and line ends are dropped, as in a file. */
static seine_status copy_piece(seine_sequence_source *self, const seine_simd *simd, char **to,
                               seine_error *err) {
    const char *letters = sequences_at(self)->letters[self->run.first];
    size_t size = seine_min(self->length - self->at, PIECE_BYTES);
    size_t n_letters = simd->letter_run(memcpy(*to, letters + self->at, size), size);
    *to += n_letters;
    self->at += n_letters;
    if (n_letters == size) return SEINE_OK;
    char c = letters[self->at++], shown[SEINE_ESCAPE_BYTES + 1] = {c};
    if (c && strchr(" \t\r\n", c)) return SEINE_OK;
    if (c < ' ' || c > '~') seine_write_escape(shown, c);
    return seine_fail(err, "%s %zu in memory has '%s' at position %zu, which is no letter",
                      self->at_mate ? "mate" : "sequence", self->run.first + 1, shown, self->at);
}

static void end_record(seine_sequence_source *self, char **to) {
    *(*to)++ = '\n';
    self->in_record = false;
    self->at_mate = self->run.mates && !self->at_mate;
    self->run.first += !self->at_mate;
}

seine_status seine_sequence_source_read(seine_sequence_source *self, const seine_simd *simd,
                                        seine_text_chunk *chunk,
                                        seine_stream_context *stream_context,
                                        seine_statistics *statistics, seine_error *err) {
    size_t room = stream_context->route->chunk_bytes;
    SEINE_TRY(seine_chunk_make_room(chunk, stream_context, CARRY_BYTES,
                                    room + MOST_NAME_BYTES + PIECE_BYTES + 3, err));
    char *start = seine_chunk_text(chunk) + chunk->end, *to = start;
    uint64_t n_taken = 0;
    while (to < start + room && self->run.first < self->run.end) {
        if (!self->in_record) SEINE_TRY(begin_record(self, &to, err));
        size_t before = self->at;
        if (self->at < self->length) SEINE_TRY(copy_piece(self, simd, &to, err));
        n_taken += self->at - before;
        if (self->at == self->length) end_record(self, &to);
    }
    chunk->end += (uint32_t)(to - start);
    chunk->is_last = self->run.first == self->run.end;
    statistics->done_bytes += n_taken;
    return SEINE_OK;
}
