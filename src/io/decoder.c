#include "src/io/decoder.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>

#include "kernels/math/bits.h"

/* The limit on zeros after a member. A tape's block is far smaller, and a pipe may give them for
 * ever. */
enum { MOST_PADDING_BYTES = 64 << 20 };

struct seine_decoder {
    seine_input_buffer in;
    const seine_codec *codec;
    void *state;
    const seine_decoding_threads *threads; /* both null without help */
    seine_parallel_decoder *parallel;
    bool detected, in_member, in_parallel;
    uint64_t text_bytes; /* so far */
    seine_bgzf_run run;
    bool owes_razf_index; /* the last member was RAZF */
    uint64_t member_start;
    uint64_t n_zeros; /* that an xz decoder has last taken */
    uint64_t file_bytes;
    bool has_range, is_peeking;
    bool stops_early;  /* the range ends before the file does */
    seine_buffer held; /* a BGZF block's text that found no room */
    size_t held_at;
    seine_status failed; /* waits until the text before it has been taken */
    seine_error failure;
};

static size_t buffered(const seine_decoder *self) { return seine_input_buffer_buffered(&self->in); }
static uint64_t position(const seine_decoder *self) {
    return seine_input_buffer_position(&self->in);
}
static const char *next_bytes(const seine_decoder *self) {
    return seine_input_buffer_next(&self->in);
}

/* Of the BGZF block that starts at the next byte; 0 if none does. */
static size_t next_block_size(const seine_decoder *self) {
    return seine_bgzf_size(next_bytes(self), buffered(self));
}

static seine_status fill(seine_decoder *self, size_t wanted, seine_error *err) {
    return seine_input_buffer_fill(&self->in, wanted, err);
}

seine_status seine_decoder_open(const char *path, seine_stop stop, _Atomic uint64_t *bytes_read,
                                seine_decoder **decoder, seine_error *err) {
    seine_decoder *self = *decoder = calloc(1, sizeof *self);
    if (!self) return seine_no_memory(err);
    SEINE_TRY(seine_input_buffer_open(path, stop, bytes_read, &self->in, err));
    self->file_bytes = self->in.input.size_bytes;
    return SEINE_OK;
}

void seine_decoder_close(seine_decoder *decoder) {
    if (!decoder) return;
    seine_parallel_decoder_destroy(decoder->parallel);
    if (decoder->state) decoder->codec->close(decoder->state);
    seine_input_buffer_close(&decoder->in);
    seine_buffer_free(&decoder->held);
    free(decoder);
}

seine_status seine_decoder_accept_help(seine_decoder *self, const seine_decoding_threads *threads,
                                       seine_parallel_decoder **parallel, seine_error *err) {
    self->threads = threads;
    *parallel = self->parallel = seine_parallel_decoder_create(threads, &self->in);
    return self->parallel ? SEINE_OK : seine_no_memory(err);
}

seine_input_buffer *seine_decoder_input_buffer(seine_decoder *decoder) { return &decoder->in; }

bool seine_decoder_lacked_end_block(const seine_decoder *decoder) {
    return decoder->run.n_blocks > 0 && !decoder->stops_early;
}

seine_status seine_decoder_borrow(const seine_input *input, bool is_bgzf, seine_decoder **decoder,
                                  seine_error *err) {
    seine_decoder *self = *decoder = calloc(1, sizeof *self);
    if (!self) return seine_no_memory(err);
    self->codec = is_bgzf ? &seine_gzip : NULL;
    self->detected = true;
    self->file_bytes = input->size_bytes;
    return seine_input_buffer_borrow(input, &self->in, err);
}

void seine_decoder_set_range(seine_decoder *self, uint64_t from, uint64_t to) {
    *self = (seine_decoder){.in = self->in,
                            .codec = self->codec,
                            .state = self->state,
                            .threads = self->threads,
                            .parallel = self->parallel,
                            .detected = self->detected,
                            .held = {.data = self->held.data, .capacity = self->held.capacity},
                            .file_bytes = self->file_bytes,
                            .has_range = true,
                            .stops_early = to < self->file_bytes};
    seine_input_buffer_restrict(&self->in, from, to);
}

seine_status seine_decoder_peek_from(seine_decoder *self, uint64_t *from, seine_error *err) {
    enum { PEEK_BYTES = 16 << 10 };
    seine_decoder_set_range(self, *from, self->file_bytes);
    self->is_peeking = true;
    self->in.read_bytes = PEEK_BYTES;
    for (uint64_t last = *from + SEINE_BGZF_MAX; (*from = position(self)) <= last;) {
        if (self->codec) SEINE_TRY(fill(self, SEINE_BGZF_HEADER, err));
        if (!buffered(self) || next_block_size(self)) return SEINE_OK;
        const char *magic = memchr(next_bytes(self) + 1, '\x1F', buffered(self) - 1);
        self->in.at += magic ? (size_t)(magic - next_bytes(self)) : buffered(self);
    }
    return seine_fail(err, "%s: no BGZF block was found", self->in.input.name);
}

/* The file's first bytes tell its codec, wherever the range begins. */
seine_status seine_decoder_detect(seine_decoder *self, const seine_codec **codec,
                                  seine_error *err) {
    if (!self->detected) {
        char start[SEINE_BGZF_HEADER];
        size_t size;
        if (self->has_range) {
            SEINE_TRY(seine_input_read(&self->in.input, 0, start, sizeof start, &size, err));
            self->codec = seine_codec_of_content(start, size);
        } else {
            SEINE_TRY(fill(self, sizeof start, err));
            self->codec = seine_codec_of_content(next_bytes(self), buffered(self));
        }
        self->detected = true;
    }
    *codec = self->codec;
    return seine_codec_require(self->codec, self->in.input.name, err);
}

static seine_status damaged(const seine_decoder *self, uint64_t offset, const char *how,
                            seine_error *err) {
    return seine_fail(err, "%s: the %s data is damaged near byte %" PRIu64 ": %s",
                      self->in.input.name, self->codec->name, offset, how);
}

static seine_status check_flow(const seine_decoder *self, seine_flow_state state,
                               const seine_flow *flow, uint64_t offset, seine_error *err) {
    if (state == SEINE_FLOW_NO_MEMORY)
        return seine_fail_as(SEINE_NO_MEMORY, err,
                             "%s: out of memory for the window that its %s stream was packed with",
                             self->in.input.name, self->codec->name);
    return state == SEINE_FLOW_DAMAGED ? damaged(self, offset, flow->damage, err) : SEINE_OK;
}

static seine_status truncated(const seine_decoder *self, seine_error *err) {
    return seine_fail(err, "%s: truncated: the %s stream is cut off at byte %" PRIu64,
                      self->in.input.name, self->codec->name, self->in.offset);
}

static seine_status read_plain(seine_decoder *self, char *to, size_t room, size_t *size,
                               seine_decode_job *job, seine_error *err) {
    if (!job || buffered(self) || position(self) >= self->in.input.size_bytes)
        return seine_input_buffer_read(&self->in, to, room, size, err);
    *size = seine_min(room, self->in.input.size_bytes - position(self));
    job->pending = true;
    job->file_offset = position(self);
    seine_input_buffer_pass(&self->in, *size);
    return SEINE_OK;
}

/* Buffers the next member, if it is a BGZF block. */
static seine_status fill_block(seine_decoder *self, seine_error *err) {
    SEINE_TRY(fill(self, SEINE_BGZF_HEADER, err));
    return fill(self, next_block_size(self), err);
}

/* Moves past the next member, if it is a buffered block whose text fits. Gives the text's size. */
static size_t take_block(seine_decoder *self, size_t room) {
    size_t size = next_block_size(self);
    if (size < SEINE_BGZF_EMPTY || buffered(self) < size) return 0;
    uint32_t text_size = seine_bgzf_text_size(next_bytes(self), size);
    if (!text_size || text_size > seine_min(room, SEINE_BGZF_MAX)) return 0;
    self->in.at += size;
    seine_bgzf_run_add(&self->run, text_size);
    return text_size;
}

static seine_status defer_blocks(seine_decoder *self, size_t room, size_t *size,
                                 seine_decode_job *job, seine_error *err) {
    job->blocks.size = 0;
    job->file_offset = position(self);
    for (size_t text_size;; *size += text_size) {
        /* With text in hand, a slow pipe is not waited for. */
        if (self->in.input.regular || !*size) SEINE_TRY(fill_block(self, err));
        if (!seine_buffer_room(&job->blocks, SEINE_BGZF_MAX)) return seine_no_memory(err);
        const char *block = next_bytes(self);
        if (!(text_size = take_block(self, room - *size))) return SEINE_OK;
        seine_buffer_add(&job->blocks, block, (size_t)(next_bytes(self) - block));
        job->pending = true;
    }
}

static seine_status inflate_block(const seine_decoder *self, void **state, const char *block,
                                  uint64_t offset, char *to, seine_error *err) {
    size_t size = seine_bgzf_size(block, SEINE_BGZF_HEADER);
    seine_flow flow = {
        .in = block, .in_left = size, .out = to, .out_left = seine_bgzf_text_size(block, size)};
    if (!seine_gzip.begin(state)) return seine_no_memory(err);
    seine_flow_state result = seine_gzip.decode(*state, &flow);
    SEINE_TRY(check_flow(self, result, &flow, offset, err));
    if (result != SEINE_FLOW_MEMBER_END || flow.in_left)
        return damaged(self, offset, "a BGZF block has the wrong size", err);
    return SEINE_OK;
}

static void take_held(seine_decoder *self, char *to, size_t room, size_t *size) {
    *size = seine_min(room, self->held.size - self->held_at);
    if (*size) memcpy(to, self->held.data + self->held_at, *size);
    self->held_at += *size;
}

/* A BGZF block gives all of its text or none, as it does in a job. */
static seine_status read_block(seine_decoder *self, char *to, size_t room, size_t *size,
                               seine_error *err) {
    SEINE_TRY(fill_block(self, err));
    uint64_t offset = position(self);
    const char *block = next_bytes(self);
    size_t text_size = take_block(self, SEINE_BGZF_MAX);
    if (!text_size) return SEINE_OK;
    if (text_size <= room) {
        SEINE_TRY(inflate_block(self, &self->state, block, offset, to, err));
        *size = text_size;
        return SEINE_OK;
    }
    self->held.size = self->held_at = 0;
    if (!seine_buffer_room(&self->held, text_size)) return seine_no_memory(err);
    SEINE_TRY(inflate_block(self, &self->state, block, offset, self->held.data, err));
    self->held.size = text_size;
    take_held(self, to, room, size);
    return SEINE_OK;
}

static seine_status skip(seine_decoder *self, uint64_t size, seine_error *err) {
    while (size > buffered(self)) {
        if (self->in.ended) return truncated(self, err);
        size -= buffered(self);
        self->in.at = self->in.end;
        SEINE_TRY(fill(self, 1, err));
    }
    self->in.at += size;
    return SEINE_OK;
}

static seine_status take(seine_decoder *self, void *to, size_t size, seine_error *err) {
    SEINE_TRY(fill(self, size, err));
    if (buffered(self) < size) return truncated(self, err);
    memcpy(to, next_bytes(self), size);
    self->in.at += size;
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

static seine_status check_padding(const seine_decoder *self, uint64_t start, seine_error *err) {
    if (position(self) - start <= MOST_PADDING_BYTES) return SEINE_OK;
    return seine_fail(err, "%s: the padding after the %s data is longer than the limit of 64 MiB",
                      self->in.input.name, self->codec->name);
}

/* Tapes and some uploaders pad a file with zeros to a whole block. Nothing may follow them. */
static seine_status skip_padding(seine_decoder *self, seine_error *err) {
    uint64_t start = position(self);
    while (buffered(self)) {
        for (; self->in.at < self->in.end; self->in.at++)
            if (*next_bytes(self)) return damaged(self, start, "zeros interrupt it", err);
        SEINE_TRY(check_padding(self, start, err));
        SEINE_TRY(fill(self, 1, err));
    }
    return SEINE_OK;
}

/* Leaves in_member false at a clean end of the file. */
static seine_status begin_member(seine_decoder *self, seine_error *err) {
    if (self->owes_razf_index) SEINE_TRY(skip_razf_index(self, err));
    SEINE_TRY(fill(self, SEINE_BGZF_HEADER, err));
    const char *next = next_bytes(self);
    size_t block_size = next_block_size(self);
    bool is_member = seine_codec_of_content(next, buffered(self)) == self->codec;
    if (!buffered(self) && self->stops_early) return SEINE_OK;
    /* Zeros in place of an end block are what a crashed download leaves. */
    if (self->run.n_blocks && !block_size &&
        (seine_bgzf_run_was_cut(&self->run) || (buffered(self) && !is_member)))
        return seine_fail(err,
                          "%s: truncated or damaged: the BGZF data stops at byte %" PRIu64
                          " without its end block",
                          self->in.input.name, position(self));
    if (!buffered(self)) return SEINE_OK;
    if (self->codec == &seine_gzip && !*next) return skip_padding(self, err);
    if (!is_member)
        return damaged(self, position(self), "what follows a complete member is not another", err);
    self->member_start = position(self);
    self->owes_razf_index = starts_razf(next, buffered(self));
    SEINE_TRY(fill(self, block_size, err));
    if (buffered(self) < block_size) return truncated(self, err);
    seine_bgzf_run_add(&self->run, block_size >= SEINE_BGZF_EMPTY
                                       ? seine_bgzf_text_size(next_bytes(self), block_size)
                                       : 0);
    self->in_member = true;
    unsigned n_threads =
        self->threads && self->codec->begin_on_threads ? self->threads->n_threads : 1;
    bool began = n_threads > 1 ? self->codec->begin_on_threads(&self->state, n_threads)
                               : self->codec->begin(&self->state);
    return began ? SEINE_OK : seine_no_memory(err);
}

/* How far gzip and xz have been read ahead depends on buffers and threads, so the text tells the
 * place. Even that varies for xz, by up to some kilobytes. */
static seine_status check_member(const seine_decoder *self, seine_flow_state state,
                                 const seine_flow *flow, size_t size, seine_error *err) {
    uint64_t text_bytes = self->text_bytes + size;
    if (state == SEINE_FLOW_DAMAGED && self->codec == &seine_gzip)
        return seine_fail(err, "%s: the gzip data is damaged after %" PRIu64 " bytes of text: %s",
                          self->in.input.name, text_bytes, flow->damage);
    if (state == SEINE_FLOW_DAMAGED && self->codec == &seine_xz)
        return seine_fail(err,
                          "%s: the xz data is damaged within its first %" PRIu64 " MB of text: %s",
                          self->in.input.name, text_bytes / 1000000 + 1, flow->damage);
    return check_flow(self, state, flow, position(self), err);
}

/* liblzma skips padding by itself, among the `n_taken` bytes before the input's position. */
static seine_status check_xz_padding(seine_decoder *self, size_t n_taken, seine_error *err) {
    size_t n_zeros = 0;
    while (n_zeros < n_taken && !*(next_bytes(self) - 1 - n_zeros))
        n_zeros++;
    self->n_zeros = n_zeros + (n_zeros == n_taken ? self->n_zeros : 0);
    return check_padding(self, position(self) - self->n_zeros, err);
}

static seine_status read_member(seine_decoder *self, char *to, size_t room, size_t *size,
                                seine_error *err) {
    for (;;) {
        size_t had = buffered(self);
        seine_flow flow = {.in = next_bytes(self),
                           .out = to + *size,
                           .in_left = had,
                           .out_left = room - *size,
                           .input_ended = self->in.ended,
                           .damage = ""};
        seine_flow_state state = self->codec->decode(self->state, &flow);
        bool stuck = flow.in_left == had && flow.out_left == room - *size;
        self->in.at = self->in.end - flow.in_left;
        *size = room - flow.out_left;
        if (self->codec == &seine_xz) SEINE_TRY(check_xz_padding(self, had - flow.in_left, err));
        SEINE_TRY(check_member(self, state, &flow, *size, err));
        self->in_member = state == SEINE_FLOW_MORE;
        if (!self->in_member || *size == room) return SEINE_OK;
        if (stuck && self->in.ended) return truncated(self, err);
        if (stuck && had) return damaged(self, position(self), "invalid data", err);
        if (*size && !self->in.input.regular) return SEINE_OK;
        SEINE_TRY(fill(self, 1, err));
    }
}

static seine_status resume(seine_decoder *self, const seine_gzip_progress *member,
                           seine_error *err) {
    self->in_member = member != NULL;
    return !member || seine_gzip_resume(&self->state, member) ? SEINE_OK : seine_no_memory(err);
}

/* Between members, other threads may take over. BGZF has its jobs instead. */
static seine_status read_in_parallel(seine_decoder *self, char *to, size_t room, size_t *size,
                                     seine_decode_job *job, seine_error *err) {
    if (self->parallel && !self->in_parallel && !self->in_member && !self->owes_razf_index &&
        !self->run.n_blocks) {
        SEINE_TRY(fill(self, SEINE_BGZF_HEADER, err));
        self->in_parallel = buffered(self) && !next_block_size(self) &&
                            seine_parallel_decoder_start(self->parallel, self->codec);
    }
    if (!self->in_parallel) return SEINE_OK;
    seine_section_text text;
    seine_status status = seine_parallel_decoder_read(self->parallel, room, &text, err);
    /* A job ends its chunk, so only one that fills the room leaves the chunks as they were. */
    if (job && text.size == room)
        job->in_sections = text, job->pending = true;
    else
        seine_parallel_decoder_copy(self->parallel, text, to);
    if ((*size = text.size) || status) return status;
    const seine_gzip_progress *member;
    self->in_parallel = false;
    SEINE_TRY(seine_parallel_decoder_stop(self->parallel, &member, err));
    return resume(self, member, err);
}

static seine_status read_text(seine_decoder *self, char *to, size_t room, size_t *size,
                              seine_decode_job *job, seine_error *err) {
    const seine_codec *codec;
    SEINE_TRY(seine_decoder_detect(self, &codec, err));
    if (!codec) return read_plain(self, to, room, size, job, err);
    take_held(self, to, room, size);
    while (!*size) {
        SEINE_TRY(read_in_parallel(self, to, room, size, job, err));
        if (*size) break;
        bool may_be_bgzf =
            !self->in_member && codec == &seine_gzip && !self->owes_razf_index && !self->is_peeking;
        if (may_be_bgzf && job) SEINE_TRY(defer_blocks(self, room, size, job, err));
        if (may_be_bgzf && !*size) SEINE_TRY(read_block(self, to, room, size, err));
        if (*size) break;
        if (!self->in_member) SEINE_TRY(begin_member(self, err));
        if (!self->in_member) break;
        SEINE_TRY(read_member(self, to, room, size, err));
    }
    return SEINE_OK;
}

seine_status seine_decoder_read(seine_decoder *self, char *to, size_t room, size_t *size,
                                seine_decode_job *job, seine_error *err) {
    *size = 0;
    if (job) job->pending = false, job->in_sections.size = 0;
    if (!self->failed || self->failed == SEINE_STOPPED)
        self->failed = read_text(self, to, room, size, job, &self->failure);
    self->text_bytes += *size;
    if (job) job->to = to, job->size = *size;
    if (*size || !self->failed) return SEINE_OK;
    *err = self->failure;
    return self->failed;
}

seine_status seine_decode_finish(const seine_decoder *self, seine_decode_job *job,
                                 seine_error *err) {
    if (!job->pending) return SEINE_OK;
    if (job->in_sections.size) {
        seine_parallel_decoder_copy(self->parallel, job->in_sections, job->to);
        return SEINE_OK;
    }
    size_t size = job->size;
    job->size = 0;
    if (!self->codec) {
        SEINE_TRY(seine_read_at(self->in.input.fd, self->in.input.name, job->to, size,
                                job->file_offset, err));
        job->size = size;
    }
    for (size_t at = 0; job->size < size;) {
        const char *block = job->blocks.data + at;
        size_t block_size = seine_bgzf_size(block, SEINE_BGZF_HEADER);
        SEINE_TRY(inflate_block(self, &job->inflater, block, job->file_offset + at,
                                job->to + job->size, err));
        job->size += seine_bgzf_text_size(block, block_size);
        at += block_size;
    }
    return SEINE_OK;
}

void seine_decode_job_free(seine_decode_job *job) {
    if (job->inflater) seine_gzip.close(job->inflater);
    seine_buffer_free(&job->blocks);
}

bool seine_decoder_between_members(const seine_decoder *self, seine_decoder_place *place) {
    *place = (seine_decoder_place){.text_bytes = self->text_bytes, .run = self->run};
    return !self->in_member && !self->in_parallel && !self->owes_razf_index && !self->failed &&
           self->held_at == self->held.size;
}

seine_status seine_decoder_resume(seine_decoder *self, const seine_decoder_place *place,
                                  const seine_gzip_progress *member, seine_error *err) {
    self->text_bytes = place->text_bytes;
    self->run = place->run;
    return resume(self, member, err);
}
