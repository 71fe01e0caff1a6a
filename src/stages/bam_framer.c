#include "src/stages/bam_framer.h"

#include <inttypes.h>

#include "src/base/text.h"

/* On the device the frame kernel takes the records that it can prove good, and the host the rest.
 * Each time that the kernel stops the host takes a longer stretch, so odd files cost few tries. */
enum { FIRST_STRETCH = 1 << 20, STRETCH_GROWTH = 8 };
/* Rows are first given room for records of this size. */
enum { USUAL_RECORD_BYTES = 128 };
/* Of a header and a first record. */
enum { USUAL_HEAD_BYTES = 64 << 10 };

typedef struct {
    seine_framer *framer;
    seine_text_chunk *chunk;
    seine_stream_context *stream_context;
    uint32_t at; /* past what has been framed */
    bool is_last;
} bam_framing;

bool seine_bam_take_head(seine_framer *framer, seine_text text, bool last) {
    seine_bam_header header;
    seine_bam_record first = {0};
    seine_bam_state of_header = seine_bam_header_at(text, &header);
    size_t size = of_header ? 0 : header.all.size;
    seine_bam_state state =
        of_header ? of_header : seine_bam_read(text.bytes + size, text.size - size, &first);
    if (state == SEINE_BAM_CUT && !last) return false;
    framer->head.is_bam = framer->has_head = true;
    framer->head.is_malformed = of_header != SEINE_BAM_WHOLE;
    framer->head.mark = state ? 0 : '@';
    seine_buffer_add(&framer->head.text, text.bytes, size);
    seine_layout *layout = &framer->how.layout;
    bool is_paired = !state && first.flags & SEINE_BAM_PAIRED,
         is_open = *layout == SEINE_AS_IT_LOOKS;
    if (is_open) *layout = is_paired ? SEINE_INTERLEAVED : SEINE_SINGLE;
    framer->bam.header_state = of_header;
    framer->bam.header_bytes = size;
    framer->bam.rules = (seine_bam_rules){
        .in_pairs = *layout == SEINE_INTERLEAVED,
        .follows_flags = is_open || (is_paired && *layout == SEINE_INTERLEAVED),
        .most_letters = *layout == SEINE_SINGLE ? UINT32_MAX : SEINE_MAX_MATE_LETTERS};
    return true;
}

#define fail_at(framer, number, err, text, ...) \
    seine_fail(err, "%s: record %" PRIu64 ": " text, (framer)->parser.name, number, ##__VA_ARGS__)

/* `rest` starts with the record. */
static seine_status refuse(const seine_framer *framer, unsigned mate, seine_bam_state state,
                           seine_text rest, seine_error *err) {
    uint64_t number = framer->parser.place.n_records + 1 + mate;
    if (seine_is_bam(rest))
        return fail_at(framer, number, err,
                       "another BAM file starts here; join BAM files with `samtools cat` and not "
                       "with `cat`, or give their folder");
    switch (state) {
    case SEINE_BAM_CUT:
        return fail_at(framer, number, err, "truncated: the BAM data stops inside it");
    case SEINE_BAM_ALIGNED:
        return fail_at(framer, number, err,
                       "this BAM is aligned; get its reads back with `samtools collate`, and then "
                       "`samtools reset` or `samtools fastq`");
    case SEINE_BAM_MIXED:
        return fail_at(framer, number, err,
                       "this BAM has both pairs and single reads; `samtools view -f 1 -o PAIRS.bam "
                       "-U SINGLE.bam IN.bam` parts them");
    case SEINE_BAM_TOO_MANY_LETTERS:
        return seine_mate_too_long(err, framer->parser.name, number);
    default:
        return fail_at(framer, number, err, "the BAM record %s", seine_bam_fault(state));
    }
}

static seine_status not_adjacent(const seine_framer *framer, seine_error *err) {
    return fail_at(framer, framer->parser.place.n_records + 1, err,
                   "its mate does not follow it; `samtools collate -o OUT.bam IN.bam` brings mates "
                   "together (--single judges each read alone)");
}

static seine_status view_rest(const bam_framing *self, uint64_t most, seine_text *text,
                              seine_error *err) {
    text->size = seine_min(self->chunk->end - self->at, most);
    return seine_stream_context_view(self->stream_context, seine_chunk_text(self->chunk) + self->at,
                                     text->size, &text->bytes, err);
}

static bool sees_end(const bam_framing *self, seine_text rest) {
    return self->at + rest.size == self->chunk->end;
}

/* Takes the whole reads or pairs that `text`, a view of the rest, starts with. */
static seine_status take_fragments(bam_framing *self, seine_text text, seine_error *err) {
    seine_framer *framer = self->framer;
    seine_bam_rules rules = framer->bam.rules;
    bool is_last = self->is_last && !self->chunk->lacked_end_block && sees_end(self, text);
    unsigned n_mates = 1 + rules.in_pairs;
    for (uint32_t begin = self->at, at = 0; at < text.size; self->at = begin + at) {
        seine_bam_record mates[2];
        seine_record rows[2];
        for (unsigned mate = 0; mate < n_mates; at += mates[mate++].size) {
            seine_text rest = {.bytes = text.bytes + at, .size = text.size - at};
            seine_bam_state state = seine_bam_accept(rest.bytes, rest.size, rules, mates + mate);
            if (state == SEINE_BAM_CUT && !is_last) return SEINE_OK;
            if (state)
                return rest.size ? refuse(framer, mate, state, rest, err)
                                 : not_adjacent(framer, err);
            rows[mate] = seine_bam_row(mates + mate, begin + at);
        }
        if (rules.in_pairs && rules.follows_flags && !seine_bam_order_mates(mates, rows))
            return not_adjacent(framer, err);
        seine_buffer_add(&framer->rows, rows, n_mates * sizeof *rows);
        framer->parser.place.n_records += n_mates;
    }
    return SEINE_OK;
}

static seine_status run_kernel(bam_framing *self, uint32_t record_bytes, seine_error *err) {
    seine_framed framed;
    seine_frame_job job = {.begin = self->at,
                           .mark = SEINE_BAM_MARK,
                           .bam = self->framer->bam.rules,
                           .max_records = (self->chunk->end - self->at) / record_bytes + 2};
    SEINE_TRY(seine_chunk_frame(self->chunk, self->stream_context, &job, &framed, err));
    self->at = framed.end;
    self->chunk->n_records += framed.n_records;
    self->framer->parser.place.n_records += framed.n_records;
    return SEINE_OK;
}

static seine_status find_rows(bam_framing *self, seine_error *err) {
    bool on_device = self->stream_context->route->on_device, is_done = false;
    for (uint64_t stretch = FIRST_STRETCH; !is_done; stretch *= STRETCH_GROWTH) {
        seine_text text;
        if (on_device)
            SEINE_TRY(run_kernel(
                self, stretch == FIRST_STRETCH ? USUAL_RECORD_BYTES : SEINE_BAM_NAME_AT, err));
        SEINE_TRY(view_rest(self, on_device ? stretch : UINT32_MAX, &text, err));
        is_done = sees_end(self, text);
        seine_status status = take_fragments(self, text, err);
        SEINE_TRY(
            seine_chunk_add_rows(self->chunk, self->stream_context, &self->framer->rows, err));
        SEINE_TRY(status);
    }
    return SEINE_OK;
}

/* Goes past the header, unless that or the first record is not all there yet. */
static seine_status skip_header(bam_framing *self, seine_error *err) {
    seine_framer *framer = self->framer;
    for (uint64_t size = USUAL_HEAD_BYTES; !framer->has_head; size *= STRETCH_GROWTH) {
        seine_text text;
        SEINE_TRY(view_rest(self, size, &text, err));
        if (!seine_bam_take_head(framer, text, self->is_last && sees_end(self, text)) &&
            sees_end(self, text))
            return SEINE_OK;
    }
    SEINE_TRY(seine_buffer_check(&framer->head.text, err));
    SEINE_TRY(seine_bam_check_header(framer->bam.header_state, framer->parser.name, err));
    if (self->chunk->end - self->at < framer->bam.header_bytes)
        return self->is_last ? seine_bam_check_header(SEINE_BAM_CUT, framer->parser.name, err)
                             : SEINE_OK;
    self->at += (uint32_t)framer->bam.header_bytes;
    framer->parser.place.offset = framer->bam.header_bytes;
    return SEINE_OK;
}

seine_status seine_bam_frame(seine_framer *framer, seine_text_chunk *chunk,
                             seine_stream_context *stream_context, seine_error *err) {
    bam_framing self = {.framer = framer,
                        .chunk = chunk,
                        .stream_context = stream_context,
                        .at = chunk->begin,
                        .is_last = chunk->is_last && !chunk->status};
    if (!framer->parser.place.offset) SEINE_TRY(skip_header(&self, err));
    if (framer->parser.place.offset) SEINE_TRY(find_rows(&self, err));
    if (chunk->lacked_end_block)
        return seine_fail(err, "%s: truncated: the BAM file lacks its end block",
                          framer->parser.name);
    return seine_framer_carry(framer, chunk, self.at, stream_context, err);
}

seine_status seine_bam_add_name(seine_stream_context *stream_context, const char *text,
                                const seine_record *at, seine_buffer *out, seine_error *err) {
    seine_record row;
    const char *bytes;
    SEINE_TRY(seine_stream_context_get(stream_context, &row, at, sizeof row, err));
    SEINE_TRY(seine_stream_context_view(stream_context, text + row.begin,
                                        seine_min(row.end - row.begin, SEINE_BAM_NAME_ENDS_BY),
                                        &bytes, err));
    seine_name name = seine_bam_record_at(bytes).name;
    seine_add_name(out, name.bytes, name.size);
    return seine_buffer_check(out, err);
}
