#include "src/io/intake.h"

#include <poll.h>
#include <stdlib.h>

#include "kernels/math/bits.h"

enum { RAW_BYTES = 256 << 10 };

seine_status seine_intake_open(const char *path, seine_stop stop, _Atomic uint64_t *bytes_read,
                               seine_intake *self, seine_error *err) {
    *self = (seine_intake){.raw = malloc(RAW_BYTES), .limit = UINT64_MAX, .bytes_read = bytes_read};
    return self->raw ? seine_input_open(path, stop, &self->input, err) : seine_no_memory(err);
}

void seine_intake_close(seine_intake *self) {
    seine_input_close(&self->input);
    seine_buffer_free(&self->unread);
    free(self->raw);
}

void seine_intake_restrict(seine_intake *self, uint64_t from, uint64_t to) {
    self->at = self->end = 0;
    self->ended = false;
    self->offset = self->counted = from;
    self->limit = self->input.size_bytes = to;
}

static void advance(seine_intake *self, uint64_t size) {
    self->offset += size;
    if (self->offset <= self->counted) return;
    if (self->bytes_read) *self->bytes_read += self->offset - self->counted;
    self->counted = self->offset;
}

static size_t n_unread(const seine_intake *self) { return self->unread.size - self->unread_at; }

/* What comes after the buffer. */
static seine_status read_on(seine_intake *self, char *to, size_t room, size_t *size,
                            seine_error *err) {
    *size = seine_min(room, n_unread(self));
    if (*size) {
        memcpy(to, self->unread.data + self->unread_at, *size);
        self->unread_at += *size;
    } else if (self->offset < self->limit) {
        room = seine_min(room, self->limit - self->offset);
        SEINE_TRY(seine_input_read(&self->input, self->offset, to, room, size, err));
    }
    advance(self, *size);
    self->ended = !*size;
    /* A pipe is not asked again, even after a rewind: a terminal would wait for a second end. */
    if (self->ended) self->limit = self->offset;
    return SEINE_OK;
}

seine_status seine_intake_fill(seine_intake *self, size_t wanted, seine_error *err) {
    while (seine_intake_buffered(self) < wanted && !self->ended) {
        memmove(self->raw, seine_intake_next(self), seine_intake_buffered(self));
        self->end -= self->at;
        self->at = 0;
        size_t size;
        SEINE_TRY(read_on(self, self->raw + self->end, RAW_BYTES - self->end, &size, err));
        self->end += size;
    }
    return SEINE_OK;
}

seine_status seine_intake_read(seine_intake *self, char *to, size_t room, size_t *size,
                               seine_error *err) {
    *size = seine_min(room, seine_intake_buffered(self));
    if (!*size) return read_on(self, to, room, size, err);
    memcpy(to, seine_intake_next(self), *size);
    self->at += *size;
    return SEINE_OK;
}

bool seine_intake_ready(const seine_intake *self, int milliseconds) {
    struct pollfd ready = {.fd = self->input.fd, .events = POLLIN};
    return self->input.regular || seine_intake_buffered(self) || n_unread(self) ||
           self->offset >= self->limit || poll(&ready, 1, milliseconds) > 0;
}

void seine_intake_pass(seine_intake *self, uint64_t size) {
    size_t buffered = seine_min(size, seine_intake_buffered(self));
    self->at += buffered;
    advance(self, size - buffered);
}

seine_status seine_intake_rewind(seine_intake *self, size_t size, char **bytes, seine_error *err) {
    *bytes = NULL;
    if (!self->input.regular) {
        seine_buffer unread = {0};
        *bytes = seine_buffer_room(&unread, size + seine_intake_buffered(self) + n_unread(self));
        if (!*bytes) return seine_no_memory(err);
        unread.size = size;
        seine_buffer_add(&unread, seine_intake_next(self), seine_intake_buffered(self));
        if (n_unread(self))
            seine_buffer_add(&unread, self->unread.data + self->unread_at, n_unread(self));
        seine_buffer_free(&self->unread);
        self->unread = unread;
        self->unread_at = 0;
    }
    self->offset = seine_intake_position(self) - size;
    self->at = self->end = 0;
    self->ended = false;
    return SEINE_OK;
}
