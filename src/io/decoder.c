#include "src/io/decoder.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>

#include "kernels/math/bits.h"
#include "src/io/bgzf_run.h"

enum { RAW_BYTES = 256 << 10 };

struct seine_decoder {
    seine_input input;
    _Atomic uint64_t *bytes_read;
    uint64_t file_offset; /* of raw[end] */
    size_t at, end;
    bool input_ended, detected, in_member;
    seine_bgzf_run run;
    bool owes_razf_index; /* the last member was RAZF */
    uint64_t member_start;
    const seine_codec *codec;
    void *state;
    char raw[RAW_BYTES];
};

seine_status seine_decoder_open(const char *path, seine_stop stop, _Atomic uint64_t *bytes_read,
                                seine_decoder **decoder, seine_error *err) {
    seine_decoder *opened = *decoder = malloc(sizeof *opened);
    if (!opened) return seine_no_memory(err);
    memset(opened, 0, offsetof(seine_decoder, raw));
    opened->bytes_read = bytes_read;
    return seine_input_open(path, stop, &opened->input, err);
}

void seine_decoder_close(seine_decoder *decoder) {
    if (!decoder) return;
    if (decoder->state) decoder->codec->close(decoder->state);
    seine_input_close(&decoder->input);
    free(decoder);
}

const char *seine_decoder_name(const seine_decoder *decoder) { return decoder->input.name; }

bool seine_decoder_lacked_end_block(const seine_decoder *decoder) {
    return decoder->run.n_blocks > 0;
}

static void account(seine_decoder *self, size_t n_read) {
    self->file_offset += n_read;
    self->input_ended = n_read == 0;
    if (self->bytes_read) *self->bytes_read += n_read;
}

static size_t buffered(const seine_decoder *self) { return self->end - self->at; }
static uint64_t position(const seine_decoder *self) { return self->file_offset - buffered(self); }

/* Reads until `wanted` bytes are buffered or the input ends. */
static seine_status fill(seine_decoder *self, size_t wanted, seine_error *err) {
    while (buffered(self) < wanted && !self->input_ended) {
        memmove(self->raw, self->raw + self->at, buffered(self));
        self->end -= self->at;
        self->at = 0;
        size_t n_read;
        SEINE_TRY(seine_input_read(&self->input, self->file_offset, self->raw + self->end,
                                   RAW_BYTES - self->end, &n_read, err));
        self->end += n_read;
        account(self, n_read);
    }
    return SEINE_OK;
}

static seine_status damaged(const seine_decoder *self, uint64_t offset, const char *how,
                            seine_error *err) {
    return seine_fail(err, "%s: the %s data is damaged near byte %" PRIu64 ": %s", self->input.name,
                      self->codec->name, offset, how);
}

static seine_status check_flow(const seine_decoder *self, seine_flow_state state,
                               const seine_flow *flow, uint64_t offset, seine_error *err) {
    if (state == SEINE_FLOW_NO_MEMORY)
        return seine_fail(err,
                          "%s: out of memory for the window that its %s stream was packed with",
                          self->input.name, self->codec->name);
    return state == SEINE_FLOW_DAMAGED ? damaged(self, offset, flow->damage, err) : SEINE_OK;
}

static seine_status truncated(const seine_decoder *self, seine_error *err) {
    return seine_fail(err, "%s: truncated: the %s stream is cut off at byte %" PRIu64,
                      self->input.name, self->codec->name, self->file_offset);
}

static seine_status read_plain(seine_decoder *self, char *to, size_t room, size_t *size,
                               seine_decode_job *job, seine_error *err) {
    if (buffered(self) || self->input_ended) {
        *size = seine_min(room, buffered(self));
        memcpy(to, self->raw + self->at, *size);
        self->at += *size;
        return SEINE_OK;
    }
    if (job && self->file_offset < self->input.size_bytes) {
        *size = seine_min(room, self->input.size_bytes - self->file_offset);
        job->pending = true;
        job->file_offset = self->file_offset;
    } else {
        SEINE_TRY(seine_input_read(&self->input, self->file_offset, to, room, size, err));
    }
    account(self, *size);
    return SEINE_OK;
}

/* Of the buffered BGZF block that comes next. */
static uint32_t text_in_block(const seine_decoder *self, size_t block_size) {
    uint32_t text_size;
    memcpy(&text_size, self->raw + self->at + block_size - 4, 4);
    return text_size;
}

/* Moves whole BGZF blocks with data into the job. Their trailers say how much text they hold. */
static seine_status claim_blocks(seine_decoder *self, size_t room, size_t *size,
                                 seine_decode_job *job, seine_error *err) {
    job->blocks.size = 0;
    job->file_offset = position(self);
    for (;;) {
        /* With text in hand, a slow pipe is not waited for. */
        bool may_wait = self->input.regular || !*size;
        if (may_wait) SEINE_TRY(fill(self, SEINE_BGZF_HEADER, err));
        size_t block_size = seine_bgzf_size(self->raw + self->at, buffered(self));
        if (may_wait) SEINE_TRY(fill(self, block_size, err));
        if (block_size < SEINE_BGZF_EMPTY || buffered(self) < block_size) break;
        uint32_t text_size = text_in_block(self, block_size);
        if (!text_size || text_size > room - *size) break;
        seine_buffer_add(&job->blocks, self->raw + self->at, block_size);
        self->at += block_size;
        *size += text_size;
        job->pending = true;
        seine_bgzf_run_add(&self->run, text_size);
    }
    return seine_buffer_check(&job->blocks, err);
}

static seine_status skip(seine_decoder *self, uint64_t size, seine_error *err) {
    while (size > buffered(self)) {
        if (self->input_ended) return truncated(self, err);
        size -= buffered(self);
        self->at = self->end;
        SEINE_TRY(fill(self, 1, err));
    }
    self->at += size;
    return SEINE_OK;
}

static seine_status take(seine_decoder *self, void *to, size_t size, seine_error *err) {
    SEINE_TRY(fill(self, size, err));
    if (buffered(self) < size) return truncated(self, err);
    memcpy(to, self->raw + self->at, size);
    self->at += size;
    return SEINE_OK;
}

static bool starts_razf(const char *bytes, size_t size) {
    return size >= 16 && !memcmp(bytes, "\x1F\x8B\x08\x04", 4) && !memcmp(bytes + 12, "RAZF", 4);
}

/* After a RAZF member come, big-endian: a count of cells, 8 bytes per bin of cells, 4 bytes per
 * cell, the size of the text, and the size of the member. */
static seine_status skip_razf_index(seine_decoder *self, seine_error *err) {
    enum { CELLS_PER_BIN = 1 << 17 };
    uint64_t start = position(self), member_size;
    uint32_t count;
    self->owes_razf_index = false;
    SEINE_TRY(fill(self, 1, err));
    if (!buffered(self)) return SEINE_OK; /* Trimming the index off is the usual repair. */
    SEINE_TRY(take(self, &count, sizeof count, err));
    uint64_t n_cells = be32toh(count);
    SEINE_TRY(skip(self, 8 * (n_cells / CELLS_PER_BIN + 1) + 4 * n_cells + 8, err));
    SEINE_TRY(take(self, &member_size, sizeof member_size, err));
    if (be64toh(member_size) == start - self->member_start) return SEINE_OK;
    return damaged(self, start, "what follows the RAZF member is not its index", err);
}

/* Tapes and some uploaders pad a file with zeros to a whole block. Nothing may follow them. */
static seine_status skip_padding(seine_decoder *self, seine_error *err) {
    uint64_t start = position(self);
    while (buffered(self)) {
        for (; self->at < self->end; self->at++)
            if (self->raw[self->at]) return damaged(self, start, "zeros interrupt it", err);
        SEINE_TRY(fill(self, 1, err));
    }
    return SEINE_OK;
}

/* Leaves in_member false at a clean end of the file. */
static seine_status begin_member(seine_decoder *self, seine_error *err) {
    if (self->owes_razf_index) SEINE_TRY(skip_razf_index(self, err));
    SEINE_TRY(fill(self, SEINE_BGZF_HEADER, err));
    const char *next = self->raw + self->at;
    size_t block_size = seine_bgzf_size(next, buffered(self));
    bool is_member = seine_codec_of_content(next, buffered(self)) == self->codec;
    /* Zeros in place of an end block are what a crashed download leaves. */
    if (self->run.n_blocks && !block_size &&
        (seine_bgzf_run_was_cut(&self->run) || (buffered(self) && !is_member)))
        return seine_fail(err,
                          "%s: truncated or damaged: the BGZF data stops at byte %" PRIu64
                          " without its end block",
                          self->input.name, position(self));
    if (!buffered(self)) return SEINE_OK;
    if (self->codec == &seine_gzip && !*next) return skip_padding(self, err);
    if (!is_member)
        return damaged(self, position(self), "what follows a complete member is not another", err);
    self->member_start = position(self);
    self->owes_razf_index = starts_razf(next, buffered(self));
    SEINE_TRY(fill(self, block_size, err));
    if (buffered(self) < block_size) return truncated(self, err);
    seine_bgzf_run_add(&self->run,
                       block_size >= SEINE_BGZF_EMPTY ? text_in_block(self, block_size) : 0);
    self->in_member = true;
    return self->codec->begin(&self->state) ? SEINE_OK : seine_no_memory(err);
}

static seine_status read_member(seine_decoder *self, char *to, size_t room, size_t *size,
                                seine_error *err) {
    for (;;) {
        size_t had = buffered(self);
        seine_flow flow = {self->raw + self->at, to + *size,        had,
                           room - *size,         self->input_ended, ""};
        seine_flow_state state = self->codec->decode(self->state, &flow);
        bool stuck = flow.in_left == had && flow.out_left == room - *size;
        self->at = self->end - flow.in_left;
        *size = room - flow.out_left;
        SEINE_TRY(check_flow(self, state, &flow, position(self), err));
        self->in_member = state == SEINE_FLOW_MORE;
        if (!self->in_member || *size == room) return SEINE_OK;
        if (stuck && self->input_ended) return truncated(self, err);
        if (stuck && had) return damaged(self, position(self), "invalid data", err);
        if (*size && !self->input.regular) return SEINE_OK;
        SEINE_TRY(fill(self, 1, err));
    }
}

seine_status seine_decoder_read(seine_decoder *self, char *to, size_t room, size_t *size,
                                seine_decode_job *job, seine_error *err) {
    *size = 0;
    if (job) job->pending = false;
    if (!self->detected) {
        SEINE_TRY(fill(self, SEINE_BGZF_HEADER, err));
        self->codec = seine_codec_of_content(self->raw, self->end);
        self->detected = true;
        SEINE_TRY(seine_codec_require(self->codec, self->input.name, err));
    }
    if (!self->codec) SEINE_TRY(read_plain(self, to, room, size, job, err));
    while (self->codec && !*size) {
        if (!self->in_member && job && self->codec == &seine_gzip && !self->owes_razf_index)
            SEINE_TRY(claim_blocks(self, room, size, job, err));
        if (*size) break;
        if (!self->in_member) SEINE_TRY(begin_member(self, err));
        if (!self->in_member) break;
        SEINE_TRY(read_member(self, to, room, size, err));
    }
    if (job) job->to = to, job->size = *size;
    return SEINE_OK;
}

seine_status seine_decode_finish(const seine_decoder *self, seine_decode_job *job,
                                 seine_error *err) {
    if (!job->pending) return SEINE_OK;
    if (!self->codec)
        return seine_read_at(self->input.fd, self->input.name, job->to, job->size, job->file_offset,
                             err);
    seine_flow flow = {.in = job->blocks.data, .out = job->to, .out_left = job->size};
    for (size_t at = 0; at < job->blocks.size; at = (size_t)(flow.in - job->blocks.data)) {
        if (!seine_gzip.begin(&job->inflater)) return seine_no_memory(err);
        flow.in_left = seine_bgzf_size(flow.in, SEINE_BGZF_HEADER);
        seine_flow_state state = seine_gzip.decode(job->inflater, &flow);
        SEINE_TRY(check_flow(self, state, &flow, job->file_offset + at, err));
        if (state != SEINE_FLOW_MEMBER_END || flow.in_left)
            return damaged(self, job->file_offset + at, "a BGZF block has the wrong size", err);
    }
    return SEINE_OK;
}

void seine_decode_job_free(seine_decode_job *job) {
    if (job->inflater) seine_gzip.close(job->inflater);
    seine_buffer_free(&job->blocks);
}
