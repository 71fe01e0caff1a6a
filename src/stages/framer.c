#include "src/stages/framer.h"

#include "src/stages/bam_framer.h"

/* The frame kernel frames what is common, and the parser the rest. Each time that the kernel stops
 * the parser takes a longer stretch, so that odd text costs few tries. */
enum { FIRST_STRETCH = 1024, STRETCH_GROWTH = 8, WINDOW_BYTES = 2 << 20, LEAST_VIEW = 4096 };
/* Rows are first given room for records of this size. */
enum { USUAL_RECORD_BYTES = 128 };

typedef struct {
    seine_framer *framer;
    seine_parser *parser;
    seine_text_chunk *chunk;
    seine_stream_context *stream_context;
    uint64_t base; /* the parser's offset of the chunk's byte 0 */
} framing;

void seine_framer_start(seine_framer *framer, const seine_framing *how, const seine_simd *simd,
                        const char *name, size_t chunk_bytes) {
    framer->how = *how;
    framer->hold_bytes = how->references || how->independent_parts
                             ? seine_min(chunk_bytes / 8, 64 << 10)
                             : seine_min(chunk_bytes * 8, 8 << 20);
    framer->parser = (seine_parser){.simd = simd,
                                    .name = name,
                                    .skip_gaps = how->references,
                                    .allow_bare_lines = how->allow_bare_lines};
}

void seine_framer_start_range(seine_framer *framer, const seine_framer *model, uint64_t offset) {
    *framer =
        (seine_framer){.head.is_bam = model->head.is_bam, .has_head = true, .bam = model->bam};
    seine_framer_start(framer, &model->how, model->parser.simd, model->parser.name, 0);
    framer->parser.place = (seine_parser_place){.offset = offset, .mark = model->head.mark};
}

void seine_framer_free(seine_framer *framer) {
    seine_parser_free(&framer->parser);
    seine_head_free(&framer->head);
    seine_buffer_free(&framer->carry);
    seine_buffer_free(&framer->rows);
}

static bool is_bam(const seine_framer *framer, seine_text start) {
    return !framer->how.references && seine_is_bam(start);
}

bool seine_framer_take_head(seine_framer *framer, seine_text text, bool last) {
    if (is_bam(framer, text)) return seine_bam_take_head(framer, text, last);
    if (text.size < 4 && !last) return false;
    framer->has_head = seine_head_take(&framer->head, &framer->parser, text, last,
                                       framer->how.references ? 0 : SEINE_HEAD_RECORDS);
    if (framer->has_head && framer->how.layout == SEINE_AS_IT_LOOKS && !framer->head.text.failed)
        framer->how.layout =
            seine_head_is_interleaved(&framer->head) ? SEINE_INTERLEAVED : SEINE_SINGLE;
    return framer->has_head;
}

static size_t held_bytes(const seine_framer *framer) {
    return framer->how.layout == SEINE_SINGLE ? framer->hold_bytes : SEINE_MAX_HELD_RECORD;
}

static uint32_t position(const framing *self) {
    return (uint32_t)(self->parser->place.offset - self->base);
}

static seine_status view(const framing *self, size_t at, size_t size, seine_text *text,
                         seine_error *err) {
    text->size = size;
    return seine_stream_context_view(self->stream_context, seine_chunk_text(self->chunk) + at, size,
                                     &text->bytes, err);
}

/* The row of the parser's record, or of as much of it as this chunk has. */
static seine_record row_of_part(const framing *self, bool is_last, seine_part *part) {
    const seine_framer *framer = self->framer;
    const seine_parsed_record *record = &self->parser->record;
    const seine_text_chunk *chunk = self->chunk;
    seine_record row = seine_parser_row(self->parser, self->base);
    *part = (seine_part){.is_first = !framer->in_parts,
                         .is_last = is_last,
                         .text_begin = framer->in_parts ? chunk->fresh : row.begin,
                         .text_end = is_last ? position(self) : chunk->end,
                         .record_bytes = record->end - record->begin};
    row.end = part->text_end;
    if (!framer->in_parts) return row;
    part->n_repeated = chunk->fresh - chunk->begin - framer->n_header_bytes;
    part->letters_before = framer->letters_given - part->n_repeated;
    bool has_letters = record->n_letters > framer->letters_given;
    return (seine_record){.begin = chunk->begin,
                          .header_end = chunk->begin + framer->n_header_bytes,
                          .letters_begin = chunk->begin + framer->n_header_bytes,
                          .letters_end = has_letters ? row.letters_end : chunk->fresh,
                          .end = row.end,
                          .n_letters = (uint32_t)(record->n_letters - part->letters_before)};
}

static seine_record row_of_ended(const framing *self) {
    if (!self->framer->in_parts) return seine_parser_row(self->parser, self->base);
    seine_record row = row_of_part(self, true, &self->chunk->first_part);
    self->chunk->continued = true;
    self->framer->in_parts = false;
    return row;
}

static seine_status flush_rows(const framing *self, seine_error *err) {
    return seine_chunk_add_rows(self->chunk, self->stream_context, &self->framer->rows, err);
}

static void add_row(const framing *self, seine_record row) {
    seine_buffer_add(&self->framer->rows, &row, sizeof row);
}

/* Parses at least `stretch` bytes, and then on to where the kernel may start, or to the end. */
static seine_status parse(const framing *self, uint64_t stretch, seine_frame_job *job,
                          seine_error *err) {
    uint32_t end = self->chunk->end;
    uint64_t until = position(self) + stretch, window = LEAST_VIEW;
    for (seine_text text = {0}; position(self) < end;) {
        uint64_t due = until - seine_min(until, position(self));
        if (!text.size) {
            window = seine_min(due + 4 * window, WINDOW_BYTES);
            SEINE_TRY(
                view(self, position(self), seine_min(end - position(self), window), &text, err));
        }
        if (!due && seine_parser_may_yield(self->parser, *text.bytes, job)) break;
        seine_text fed = {.bytes = text.bytes, .size = seine_min(text.size, due + FIRST_STRETCH)};
        bool ended;
        SEINE_TRY(seine_parser_advance(self->parser, &fed, false, &ended, err));
        text =
            (seine_text){.bytes = fed.bytes, .size = text.size - (size_t)(fed.bytes - text.bytes)};
        if (!ended) continue;
        const seine_parsed_record *record = &self->parser->record;
        self->framer->is_wrapped |= self->parser->place.mark == '@' &&
                                    record->letters_end - record->letters_begin > record->n_letters;
        add_row(self, row_of_ended(self));
    }
    return SEINE_OK;
}

static size_t count_lines(seine_text text) {
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += text.bytes[i] == '\n';
    return count;
}

/* The kernel's last row is a FASTA record that may go on, which the parser now takes in hand. */
static seine_status adopt_open_row(const framing *self, const seine_record *at,
                                   seine_parser_place place, seine_error *err) {
    seine_record row;
    seine_text header;
    SEINE_TRY(seine_stream_context_get(self->stream_context, &row, at, sizeof row, err));
    SEINE_TRY(view(self, row.begin + 1, row.header_end - row.begin - 1, &header, err));
    seine_parsed_record open = {.begin = self->base + row.begin,
                                .header_end = self->base + row.header_end,
                                .letters_begin = self->base + row.letters_begin,
                                .letters_end = self->base + row.letters_end,
                                .end = self->base + row.end,
                                .n_letters = row.n_letters};
    seine_parser_go_inside(self->parser, place, &open, header);
    /* Only a record that may be held can be parsed again, which needs the line that it began on. */
    seine_text taken = {0};
    if (position(self) - row.begin <= held_bytes(self->framer))
        SEINE_TRY(view(self, row.begin, position(self) - row.begin, &taken, err));
    self->parser->record_place = place;
    self->parser->record_place.offset = open.begin;
    self->parser->record_place.n_lines -= count_lines(taken);
    return SEINE_OK;
}

/* Moves the parser past what the kernel framed. */
static seine_status follow_kernel(const framing *self, const seine_frame_job *job,
                                  seine_framed framed, seine_error *err) {
    seine_parser_place place = self->parser->place;
    uint32_t n_ended = framed.n_records - framed.open;
    place.offset = self->base + framed.end;
    place.n_lines += framed.n_lines;
    place.n_records += n_ended;
    self->chunk->n_records += n_ended;
    if (job->inside) {
        seine_record row;
        SEINE_TRY(
            seine_stream_context_get(self->stream_context, &row, job->records, sizeof row, err));
        seine_parser_extend(self->parser, &row, self->base);
        if (!n_ended) {
            seine_parser_go_inside(self->parser, place, NULL, (seine_text){0});
            return SEINE_OK;
        }
        self->parser->place.offset = self->parser->record.end;
        row = row_of_ended(self);
        SEINE_TRY(
            seine_stream_context_put(self->stream_context, job->records, &row, sizeof row, err));
    }
    if (framed.open) return adopt_open_row(self, job->records + n_ended, place, err);
    seine_parser_go_to(self->parser, place);
    return SEINE_OK;
}

/* `was_full` says that the kernel stopped only for want of rows. */
static seine_status run_kernel(const framing *self, seine_frame_job *job, bool *was_full,
                               seine_error *err) {
    seine_framed framed;
    job->begin = position(self);
    job->is_wrapped = self->framer->is_wrapped;
    job->max_records = (self->chunk->end - job->begin) / (*was_full ? 16 : USUAL_RECORD_BYTES) + 2;
    SEINE_TRY(seine_chunk_frame(self->chunk, self->stream_context, job, &framed, err));
    *was_full = framed.n_records + 1 >= job->max_records && framed.end > job->begin;
    return framed.n_records ? follow_kernel(self, job, framed, err) : SEINE_OK;
}

/* Every row ends with a line end, so the file's last record may be given one. */
static seine_status end_text(const framing *self, seine_error *err) {
    seine_text_chunk *chunk = self->chunk;
    seine_parsed_record *record = &self->parser->record;
    bool ended;
    seine_status status = seine_parser_advance(self->parser, &(seine_text){0}, true, &ended, err);
    bool only_header = self->parser->place.mark == '>' && !record->n_letters;
    if (chunk->lacked_end_block && (status || (ended && (record->missing_line_end || only_header))))
        return seine_fail(err,
                          "%s: truncated: the BGZF data stops inside record %llu, without its end "
                          "block",
                          self->parser->name,
                          (unsigned long long)self->parser->place.n_records + !ended);
    if (status || !ended) return status;
    if (record->missing_line_end) {
        SEINE_TRY(seine_stream_context_put(self->stream_context,
                                           seine_chunk_text(chunk) + chunk->end++, "\n", 1, err));
        record->end++;
        self->parser->place.offset++;
    }
    add_row(self, row_of_ended(self));
    return SEINE_OK;
}

static seine_status find_rows(const framing *self, seine_error *err) {
    bool was_full = false;
    for (uint64_t stretch = 0;; stretch = was_full ? 0 : stretch * STRETCH_GROWTH + FIRST_STRETCH) {
        seine_frame_job job = {0};
        SEINE_TRY(parse(self, stretch, &job, err));
        if (position(self) == self->chunk->end) break;
        SEINE_TRY(flush_rows(self, err));
        SEINE_TRY(run_kernel(self, &job, &was_full, err));
    }
    return self->chunk->is_last && !self->chunk->status ? end_text(self, err) : SEINE_OK;
}

/* Carries a header and the letters that the next part repeats, which keep codons in frame. */
static seine_status carry_letters(const framing *self, const seine_record *row, seine_error *err) {
    seine_framer *framer = self->framer;
    unsigned width = seine_letters_per_symbol(framer->how.symbol_bits);
    uint64_t n_letters = self->parser->record.n_letters;
    size_t count = seine_min(n_letters, framer->how.overlap * width + n_letters % width);
    char carried[SEINE_MAX_REPEATED_LETTERS];
    for (size_t left = count, end = row->letters_end; left;) {
        seine_text text;
        size_t size = seine_min(end - row->letters_begin, LEAST_VIEW);
        SEINE_TRY(view(self, end -= size, size, &text, err));
        for (const char *c = text.bytes + size; left && c-- > text.bytes;)
            if (seine_counts_as_letter(*c, self->parser->skip_gaps)) carried[--left] = *c;
    }
    framer->n_header_bytes = framer->how.independent_parts ? row->header_end - row->begin : 1;
    seine_buffer_add_char(&framer->carry, '>');
    SEINE_TRY(seine_stream_context_append(self->stream_context, &framer->carry,
                                          seine_chunk_text(self->chunk) + row->begin + 1,
                                          framer->n_header_bytes - 1, err));
    seine_buffer_add(&framer->carry, carried, count);
    framer->n_parsed = framer->n_header_bytes + count;
    framer->letters_given = n_letters;
    framer->in_parts = true;
    return SEINE_OK;
}

static seine_status give_part(const framing *self, seine_error *err) {
    seine_text_chunk *chunk = self->chunk;
    seine_record row = row_of_part(self, false, &chunk->last_part);
    chunk->unfinished = true;
    add_row(self, row);
    SEINE_TRY(flush_rows(self, err));
    return carry_letters(self, &row, err);
}

static seine_status carry_over(const framing *self, seine_error *err) {
    seine_framer *framer = self->framer;
    seine_text_chunk *chunk = self->chunk;
    seine_parser *parser = self->parser;
    uint64_t open_bytes = parser->in_record ? parser->place.offset - parser->record.begin : 0;
    if (seine_parser_is_past_header(parser)) {
        if (framer->how.layout == SEINE_SINGLE && open_bytes > framer->hold_bytes)
            return give_part(self, err);
        if (framer->how.layout != SEINE_SINGLE &&
            seine_is_too_long_for_mate(parser->record.n_letters, open_bytes))
            return seine_mate_too_long(err, parser->name, parser->place.n_records + 1);
    }
    if (parser->in_record) seine_parser_go_to(parser, parser->record_place);
    uint32_t from = position(self);
    if (framer->how.layout == SEINE_INTERLEAVED && chunk->n_records % 2) {
        SEINE_TRY(seine_stream_context_get(self->stream_context, &framer->odd_mate,
                                           seine_chunk_rows(chunk) + --chunk->n_records,
                                           sizeof framer->odd_mate, err));
        from = framer->odd_mate.begin;
        framer->odd_mate = seine_row_moved(framer->odd_mate, -from);
        framer->has_odd_mate = true;
    }
    framer->n_parsed = position(self) - from;
    return seine_framer_carry(framer, chunk, from, self->stream_context, err);
}

static seine_status put_carry(framing *self, seine_error *err) {
    seine_framer *framer = self->framer;
    seine_text_chunk *chunk = self->chunk;
    SEINE_TRY(seine_buffer_check(&framer->carry, err));
    SEINE_TRY(seine_chunk_make_room(chunk, self->stream_context, framer->carry.size, 0, err));
    chunk->begin -= (uint32_t)framer->carry.size;
    SEINE_TRY(seine_stream_context_put(self->stream_context, seine_chunk_text(chunk) + chunk->begin,
                                       framer->carry.data, framer->carry.size, err));
    self->base = self->parser->place.offset - (chunk->begin + framer->n_parsed);
    if (framer->has_odd_mate) add_row(self, seine_row_moved(framer->odd_mate, chunk->begin));
    framer->carry.size = framer->n_parsed = framer->n_awaited = 0;
    framer->has_odd_mate = false;
    return SEINE_OK;
}

seine_status seine_framer_frame(seine_framer *framer, seine_text_chunk *chunk,
                                seine_stream_context *stream_context, seine_error *err) {
    framing self = {.framer = framer,
                    .parser = &framer->parser,
                    .chunk = chunk,
                    .stream_context = stream_context};
    if (framer->carry.size + chunk->end - chunk->begin < framer->n_awaited && !chunk->is_last &&
        !chunk->status)
        return seine_framer_carry(framer, chunk, chunk->begin, stream_context, err);
    SEINE_TRY(put_carry(&self, err));
    if (framer->head.is_bam) return seine_bam_frame(framer, chunk, stream_context, err);
    if (!framer->has_head) {
        seine_text text;
        size_t size = chunk->end - chunk->begin;
        SEINE_TRY(view(&self, chunk->begin, seine_min(size, SEINE_HEAD_BYTES), &text, err));
        if (is_bam(framer, text)) return seine_bam_frame(framer, chunk, stream_context, err);
        if (!seine_framer_take_head(framer, text, chunk->is_last && size == text.size)) {
            seine_buffer_add(&framer->carry, text.bytes, text.size);
            return SEINE_OK;
        }
    }
    SEINE_TRY(seine_buffer_check(&framer->head.text, err));
    seine_status status = find_rows(&self, err);
    SEINE_TRY(flush_rows(&self, err));
    return status || chunk->is_last ? status : carry_over(&self, err);
}

seine_status seine_framer_add_name(const seine_framer *framer, const seine_text_chunk *chunk,
                                   uint32_t row, seine_stream_context *stream_context,
                                   seine_buffer *out, seine_error *err) {
    const char *text = seine_chunk_text(chunk);
    const seine_record *at = seine_chunk_rows(chunk) + row;
    return framer->head.is_bam ? seine_bam_add_name(stream_context, text, at, out, err)
                               : seine_stream_context_add_name(stream_context, text, at, out, err);
}
