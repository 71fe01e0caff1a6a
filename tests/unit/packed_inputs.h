/* Compressed bytes as a file or a pipe, whole or damaged. */
#ifndef SEINE_TESTS_PACKED_INPUTS_H
#define SEINE_TESTS_PACKED_INPUTS_H

#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/decoding.h"
#include "tests/unit/support.h"

typedef struct {
    int fd;
    char path[32];
} named_fd;

static named_fd name_fd(int fd) {
    named_fd named = {.fd = fd};
    (void)snprintf(named.path, sizeof named.path, "/proc/self/fd/%d", fd);
    return named;
}

static named_fd make_file(const seine_buffer *bytes) {
    named_fd file = name_fd(memfd_create("input", 0));
    assert_ok(seine_write_at(file.fd, "input", bytes->data, bytes->size, 0, &failure));
    return file;
}

typedef struct {
    named_fd end; /* to read from */
    int fd;
    const seine_buffer *bytes;
    size_t piece;
    pthread_t writer;
} open_pipe;

static void *write_pipe(void *argument) {
    const open_pipe *self = argument;
    for (size_t at = 0; at < self->bytes->size; at += self->piece) {
        size_t size = seine_min(self->piece, self->bytes->size - at);
        if (write(self->fd, self->bytes->data + at, size) < 0) break;
    }
    close(self->fd);
    return NULL;
}

static void start_pipe(open_pipe *self, const seine_buffer *bytes) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    *self = (open_pipe){
        .end = name_fd(ends[0]), .fd = ends[1], .bytes = bytes, .piece = roll(500, 50000)};
    assert_int_equal(pthread_create(&self->writer, NULL, write_pipe, self), 0);
}

static void finish_pipe(open_pipe *self) {
    for (char rest[4096]; read(self->end.fd, rest, sizeof rest) > 0;) {
    }
    pthread_join(self->writer, NULL);
    close(self->end.fd);
}

/* False if the program is not installed. */
static bool add_output_of(const char *program, const seine_buffer *text, seine_buffer *packed) {
    named_fd file = make_file(text);
    char command[128];
    (void)snprintf(command, sizeof command, "%s -c <%s", program, file.path);
    FILE *output = popen(command, "r"); // NOLINT(bugprone-command-processor)
    if (!output) abort();
    packed->size += fread(seine_buffer_room(packed, text->size), 1, text->size, output);
    close(file.fd);
    return WEXITSTATUS(pclose(output)) != 127;
}

static void do_damage(seine_buffer *bytes) {
    if (!bytes->data) abort();
    unsigned last = (unsigned)bytes->size - 1, how = roll(0, 9);
    unsigned at = roll(0, 3) ? roll(0, last) : roll(0, 1) ? roll(0, 99) % last : last - roll(0, 19);
    if (how < 3)
        bytes->size = at;
    else if (how < 9)
        bytes->data[at] = (char)(bytes->data[at] ^ 1 << roll(0, 7));
    else
        seine_buffer_add(bytes, &"\0\0\0\0\x1F\x8B\x08"[roll(0, 3)], roll(1, 4));
}

static void expect_text(decoding result, const char *text, size_t size) {
    if (result.status) fail_msg("%s", result.error.message);
    assert_int_equal(result.text.size, size);
    assert_true(!size || !memcmp(result.text.data, text, size));
    seine_buffer_free(&result.text);
}

#endif
