#include "src/inflate/device_decoder.h"

#include <stdlib.h>

#include "src/inflate/span_fetcher.h"

/* What a decoder does once the text in hand is used up. */
typedef enum { DETECT, FETCH, COPY, SURVEY, PRODUCE, HAND_OVER, USE_HOST } next_step;

struct seine_device_decoder {
    seine_decode_buffers *buffers;
    seine_decoder *host;
    const seine_codec *codec;
    seine_span_fetcher fetcher;
    next_step step, after_chain;
    seine_gzip_place place; /* its bit lies in the first byte that the fetcher holds */
    bool at_trailer;        /* that disagrees with its member */
    seine_seeking seeking;
    seine_gzip_place chain_end;
    uint64_t text_bytes;   /* made so far */
    uint64_t wasted_bytes; /* fetched, and then given back */
    size_t spill_at, spill_end;
};

static void count(const seine_device_decoder *self, seine_counter counter, uint64_t amount) {
    seine_count(self->buffers->allocator->statistics, counter, amount);
}

/* The device takes over, if the host stands between members. */
static seine_status take_over(seine_device_decoder *self, seine_error *err) {
    seine_input_buffer *in = self->fetcher.in;
    seine_decoder_place place;
    if (!seine_decoder_between_members(self->host, &place)) return SEINE_OK;
    SEINE_TRY(seine_input_buffer_fill(in, SEINE_BGZF_HEADER, err));
    if (!seine_input_buffer_buffered(in)) return SEINE_OK;
    self->seeking = seine_bgzf_size(seine_input_buffer_next(in), seine_input_buffer_buffered(in))
                        ? SEINE_SEEK_BGZF
                        : SEINE_SEEK_ANY;
    self->place = (seine_gzip_place){.kind = place.run.n_blocks ? SEINE_AT_BGZF : SEINE_AT_MEMBER};
    self->at_trailer = false;
    self->text_bytes = place.text_bytes;
    self->buffers->inflater.run = place.run;
    self->buffers->inflater.member = (seine_member_sums){0};
    self->step = FETCH;
    seine_fetcher_look_ahead(&self->fetcher);
    return SEINE_OK;
}

static seine_status detect(seine_device_decoder *self, seine_error *err) {
    SEINE_TRY(seine_decoder_detect(self->host, &self->codec, err));
    self->step = USE_HOST;
    return !self->codec || self->codec == &seine_gzip ? take_over(self, err) : SEINE_OK;
}

seine_status seine_device_decoder_open(seine_decode_buffers *buffers, seine_decoder *host,
                                       seine_stop hurry, seine_wake wake,
                                       seine_device_decoder **decoder, seine_error *err) {
    seine_device_decoder *self = *decoder = malloc(sizeof *self);
    if (!self) return seine_no_memory(err);
    *self = (seine_device_decoder){.buffers = buffers, .host = host, .step = DETECT};
    seine_fetcher_start(&self->fetcher, buffers, seine_decoder_input_buffer(host), hurry, wake);
    return self->fetcher.in->input.regular ? detect(self, err) : SEINE_OK;
}

void seine_device_decoder_close(seine_device_decoder *self) {
    if (!self) return;
    seine_fetcher_finish(&self->fetcher);
    free(self);
}

bool seine_device_decoder_can_fetch(const seine_device_decoder *self) {
    return self->fetcher.wants_help;
}

void seine_device_decoder_fetch(seine_device_decoder *self) { seine_fetcher_help(&self->fetcher); }

/* The end of the input, too, is for the host to judge. */
static seine_status fetch(seine_device_decoder *self, seine_error *err) {
    size_t n_new;
    SEINE_TRY(seine_fetcher_advance(&self->fetcher, &n_new, err));
    self->step = !n_new ? HAND_OVER : self->codec ? SURVEY : COPY;
    return SEINE_OK;
}

static seine_status copy(seine_device_decoder *self, char *to, size_t room, size_t *size,
                         seine_error *err) {
    *size = seine_min(room, seine_fetcher_held(&self->fetcher));
    SEINE_TRY(seine_decode_copy(self->buffers, to, self->fetcher.at, *size, err));
    self->fetcher.at += *size;
    self->text_bytes += *size;
    if (!seine_fetcher_held(&self->fetcher)) self->step = FETCH;
    return SEINE_OK;
}

/* Takes less of the span while it has more members than can be listed. */
static seine_status survey_span(seine_device_decoder *self, const char *input,
                                seine_gzip_place start, uint32_t *end_byte, seine_error *err) {
    seine_inflater *inflater = &self->buffers->inflater;
    SEINE_TRY(seine_inflater_reserve(inflater, err));
    for (;; *end_byte /= 2) {
        seine_inflater_begin(inflater, input);
        seine_inflater_add_file(inflater, start, *end_byte, self->seeking);
        SEINE_TRY(seine_inflater_survey(inflater, err));
        if (seine_inflater_listed_all(inflater) || *end_byte < 2 * SEINE_MIN_SPAN_BYTES)
            return SEINE_OK;
    }
}

static seine_status survey(seine_device_decoder *self, seine_error *err) {
    seine_inflater *inflater = &self->buffers->inflater;
    uint32_t lead = (uintptr_t)self->fetcher.at % 16, most = inflater->sizes.section_bytes;
    uint32_t span_end = lead + (uint32_t)seine_fetcher_held(&self->fetcher), end_byte = span_end;
    seine_gzip_place start = {.bit = 8 * lead + self->place.bit, .kind = self->place.kind};
    SEINE_TRY(survey_span(self, self->fetcher.at - lead, start, &end_byte, err));
    seine_section_chain_end end = seine_inflater_follow(inflater, start, true);

    /* A section that was only too long is worth another survey, unless the search found nothing. */
    bool missed_blocks = self->seeking == SEINE_SEEK_BGZF && end.place.kind == SEINE_AT_BLOCK;
    bool got_far = end.n_sections > 1 && end.place.bit / 8 - lead >= most / 2;
    if (end_byte < span_end)
        self->after_chain = end.place.bit > start.bit ? SURVEY : HAND_OVER;
    else if (end.starved && end_byte - end.place.bit / 8 <= most)
        self->after_chain = FETCH;
    else
        self->after_chain = got_far || missed_blocks ? SURVEY : HAND_OVER;
    if (end.place.kind != SEINE_AT_MEMBER)
        self->seeking = end.place.kind == SEINE_AT_BGZF ? SEINE_SEEK_BGZF : SEINE_SEEK_ANY;
    self->chain_end = end.place;
    self->step = PRODUCE;
    return SEINE_OK;
}

static void move_to(seine_device_decoder *self, seine_gzip_place place, next_step step) {
    const char *at = (const char *)self->buffers->inflater.input + place.bit / 8;
    count(self, SEINE_COUNT_DEVICE_INFLATED_BYTES, (uint64_t)(at - self->fetcher.at));
    self->fetcher.at = at;
    self->place = (seine_gzip_place){.bit = place.bit % 8, .kind = place.kind};
    self->step = step;
}

/* Little room is served from the spill, so that no section is decoded over and over. */
static seine_status produce(seine_device_decoder *self, char *to, size_t room, size_t *size,
                            seine_error *err) {
    seine_inflater *inflater = &self->buffers->inflater;
    const seine_memory *spill = &self->buffers->spill;
    const seine_checkpoint *wrong;
    if (room < spill->size_bytes && room < inflater->chain_text - inflater->produced) {
        to = spill->at, room = spill->size_bytes, size = &self->spill_end;
        self->spill_at = 0;
    }
    SEINE_TRY(seine_inflater_produce(inflater, to, room, size, &wrong, err));
    self->text_bytes += *size;
    if (wrong) {
        self->at_trailer = wrong->kind == SEINE_CHECK_MEMBER;
        uint32_t byte = self->at_trailer ? wrong->end_byte - SEINE_GZIP_TRAILER : wrong->begin_byte;
        move_to(self, (seine_gzip_place){.bit = 8 * byte, .kind = SEINE_AT_MEMBER}, HAND_OVER);
    } else if (!seine_inflater_has_more(inflater)) {
        move_to(self, self->chain_end, self->after_chain);
    }
    return SEINE_OK;
}

static seine_status hand_over(seine_device_decoder *self, seine_error *err) {
    enum { EMPTY_LAST_BLOCK = 3, EMPTY_LAST_BLOCK_BITS = 16 };
    seine_inflater *inflater = &self->buffers->inflater;
    seine_decoder_place place = {.text_bytes = self->text_bytes, .run = inflater->run};
    seine_gzip_progress member;
    bool in_member = self->at_trailer || self->place.kind == SEINE_AT_BLOCK;
    if (in_member) SEINE_TRY(seine_inflater_progress(inflater, &member, err));
    if (self->at_trailer) {
        member.bits = EMPTY_LAST_BLOCK;
        member.n_bits = EMPTY_LAST_BLOCK_BITS;
    } else if (self->place.bit) {
        uint8_t byte = 0;
        SEINE_TRY(seine_decode_copy(self->buffers, &byte, self->fetcher.at++, 1, err));
        count(self, SEINE_COUNT_DEVICE_INFLATED_BYTES, 1);
        member.bits = byte >> self->place.bit;
        member.n_bits = 8 - self->place.bit;
    }
    self->wasted_bytes += seine_fetcher_held(&self->fetcher);
    self->step = USE_HOST;
    SEINE_TRY(seine_fetcher_give_back(&self->fetcher, err));
    return seine_decoder_resume(self->host, &place, in_member ? &member : NULL, err);
}

/* After a member the device gets another try, as long as such tries at most double the reading. */
static seine_status read_on_host(seine_device_decoder *self, char *to, size_t room, size_t *size,
                                 seine_error *err) {
    seine_input_buffer *in = self->fetcher.in;
    uint64_t began = seine_input_buffer_position(in);
    SEINE_TRY(seine_decoder_read(self->host, to, room, size, NULL, err));
    if (!self->codec) return SEINE_OK;
    uint64_t position = seine_input_buffer_position(in);
    seine_decoder_place unused;
    count(self, SEINE_COUNT_HOST_INFLATED_BYTES, position - began);
    if (*size && self->codec == &seine_gzip &&
        self->wasted_bytes <= position + self->buffers->sizes.span_bytes &&
        seine_decoder_between_members(self->host, &unused))
        self->step = DETECT;
    return SEINE_OK;
}

/* A file's pieces are uploaded while the next are decoded. The host's decoder repeats its failure,
 * so one that follows some text can wait for the next call. */
static seine_status use_host(seine_device_decoder *self, char *to, size_t room, size_t *size,
                             seine_error *err) {
    seine_decode_buffers *buffers = self->buffers;
    seine_status status;
    /* Exactly that much, so that chunks do not depend on how much the decoder gives at once. */
    room = seine_min(room, buffers->sizes.span_bytes);
    do {
        seine_upload_buffer *upload = seine_upload_buffer_next(buffers);
        size_t n_new;
        SEINE_TRY(seine_upload_buffer_wait(buffers, upload, err));
        status = read_on_host(self, upload->piece.host,
                              seine_min(room - *size, buffers->piece_bytes), &n_new, err);
        if (status || !n_new) break;
        seine_upload_buffer_send(buffers, upload, to + *size, n_new);
        *size += n_new;
    } while (*size < room && self->step == USE_HOST && self->fetcher.in->input.regular);
    SEINE_TRY(seine_upload_buffers_wait(buffers, err));
    return *size ? SEINE_OK : status;
}

static seine_status take_step(seine_device_decoder *self, char *to, size_t room, size_t *size,
                              seine_error *err) {
    if (self->step == DETECT) return detect(self, err);
    if (self->step == FETCH) return fetch(self, err);
    if (self->step == COPY) return copy(self, to, room, size, err);
    if (self->step == SURVEY) return survey(self, err);
    return self->step == PRODUCE ? produce(self, to, room, size, err) : hand_over(self, err);
}

seine_status seine_device_decoder_read(seine_device_decoder *self, char *to, size_t room,
                                       size_t *size, seine_error *err) {
    for (*size = 0; room && !*size;) {
        if (self->spill_at < self->spill_end) {
            const char *from = (const char *)self->buffers->spill.at + self->spill_at;
            *size = seine_min(room, self->spill_end - self->spill_at);
            self->spill_at += *size;
            return seine_decode_copy(self->buffers, to, from, *size, err);
        }
        if (self->step == USE_HOST) return use_host(self, to, room, size, err);
        SEINE_TRY(take_step(self, to, room, size, err));
    }
    return SEINE_OK;
}
