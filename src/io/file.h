/* Reading and writing descriptors, whole and past interruptions. */
#ifndef SEINE_IO_FILE_H
#define SEINE_IO_FILE_H

#include <string.h>

#include "src/base/stop.h"

static inline bool seine_is_dash(const char *path) { return !path || strcmp(path, "-") == 0; }

/* How long a wait on a pipe lasts before it looks whether to stop. */
enum { SEINE_POLL_MILLISECONDS = 100 };

/* A file, pipe or stdin, opened once and read forwards. */
typedef struct {
    const char *name;
    int fd;
    bool regular;
    uint64_t size_bytes; /* of a regular file */
    seine_stop stop;
} seine_input;

/* Does not wait for a FIFO's writer, so one writer can open several in any order. */
SEINE_MUST_CHECK seine_status seine_input_open(const char *path, seine_stop stop,
                                               seine_input *input, seine_error *err);
/* As read(2), but a regular file may not end before the size that it had when it was opened.
 * `offset` must be the number of bytes read so far. */
SEINE_MUST_CHECK seine_status seine_input_read(const seine_input *input, uint64_t offset, char *to,
                                               size_t room, size_t *n_read, seine_error *err);
void seine_input_close(seine_input *input);

SEINE_MUST_CHECK seine_status seine_read_at(int fd, const char *name, void *to, size_t size,
                                            uint64_t offset, seine_error *err);
SEINE_MUST_CHECK seine_status seine_write_at(int fd, const char *name, const void *from,
                                             size_t size, uint64_t offset, seine_error *err);
/* A full disk may show only here. */
SEINE_MUST_CHECK seine_status seine_sync_file(int fd, const char *name, seine_error *err);
/* The descriptor is closed even after a failure. */
SEINE_MUST_CHECK seine_status seine_sync_and_close(int *fd, const char *name, seine_error *err);

/* The chosen folder, else $TMPDIR, else /tmp. */
const char *seine_scratch_folder(const char *chosen);
/* A file with no name, so that nothing is left however the process ends. If no folder is chosen
 * and the usual one is in memory, it goes to /tmp, /var/tmp or the working folder. */
SEINE_MUST_CHECK seine_status seine_scratch_open(const char *folder, int *fd, seine_error *err);

#endif
