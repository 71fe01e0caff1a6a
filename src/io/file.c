#include "src/io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

seine_status seine_input_open(const char *path, seine_stop stop, seine_input *input,
                              seine_error *err) {
    bool standard = seine_is_dash(path);
    *input = (seine_input){.name = standard ? "stdin" : path, .stop = stop};
    input->fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                         : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat facts;
    if (input->fd < 0 || fstat(input->fd, &facts)) return seine_fail_errno(err, "%s", input->name);
    if (S_ISDIR(facts.st_mode)) return seine_fail(err, "%s: is a folder, not a file", input->name);
    input->regular = S_ISREG(facts.st_mode) && !standard;
    input->size_bytes = input->regular ? (uint64_t)facts.st_size : 0;
    if (S_ISFIFO(facts.st_mode)) (void)fcntl(input->fd, F_SETPIPE_SZ, 1 << 20);
    return SEINE_OK;
}

static seine_status shrank(const char *name, seine_error *err) {
    return seine_fail(err, "%s: the file shrank while it was read", name);
}

seine_status seine_input_read(const seine_input *input, uint64_t offset, char *to, size_t room,
                              size_t *n_read, seine_error *err) {
    for (;;) {
        /* A FIFO that has had no writer yet would read as empty; poll waits for one. */
        struct pollfd ready = {input->fd, POLLIN, 0};
        if (!input->regular && poll(&ready, 1, SEINE_POLL_MILLISECONDS) <= 0) {
            if (seine_stop_requested(input->stop)) return seine_stopped(err);
            continue;
        }
        ssize_t got =
            input->regular ? pread(input->fd, to, room, (off_t)offset) : read(input->fd, to, room);
        if (!got && room && offset < input->size_bytes) return shrank(input->name, err);
        if (got >= 0) {
            *n_read = (size_t)got;
            return SEINE_OK;
        }
        if (errno != EINTR && errno != EAGAIN)
            return seine_fail_errno(err, "%s: cannot read", input->name);
    }
}

void seine_input_close(seine_input *input) {
    if (input->name && input->fd >= 0) close(input->fd);
    input->fd = -1;
}

seine_status seine_read_at(int fd, const char *name, void *to, size_t size, uint64_t offset,
                           seine_error *err) {
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(fd, (char *)to + done, size - done, (off_t)(offset + done));
        if (got == 0) return shrank(name, err);
        if (got < 0 && errno != EINTR) return seine_fail_errno(err, "%s: cannot read", name);
        if (got > 0) done += (size_t)got;
    }
    return SEINE_OK;
}

seine_status seine_write_at(int fd, const char *name, const void *from, size_t size,
                            uint64_t offset, seine_error *err) {
    for (size_t done = 0; done < size;) {
        ssize_t put = pwrite(fd, (const char *)from + done, size - done, (off_t)(offset + done));
        if (put < 0 && errno != EINTR) return seine_fail_errno(err, "%s: cannot write", name);
        if (put > 0) done += (size_t)put;
    }
    return SEINE_OK;
}

seine_status seine_sync_file(int fd, const char *name, seine_error *err) {
    /* EINVAL and EROFS are how pipes and devices say that they have nothing to sync. */
    if (!fsync(fd) || errno == EINVAL || errno == EROFS) return SEINE_OK;
    return seine_fail_errno(err, "%s: cannot sync", name);
}

seine_status seine_sync_and_close(int *fd, const char *name, seine_error *err) {
    seine_status status = seine_sync_file(*fd, name, err);
    if (close(*fd) && !status) status = seine_fail_errno(err, "%s: cannot close", name);
    *fd = -1;
    return status;
}

const char *seine_scratch_folder(const char *chosen) {
    const char *folder = chosen ? chosen : getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static bool is_in_memory(const char *folder) {
    struct statfs facts;
    return !statfs(folder, &facts) && (facts.f_type == TMPFS_MAGIC || facts.f_type == RAMFS_MAGIC);
}

/* What is spilled to a tmpfs still counts against the job's memory. */
static const char *scratch_on_disk(void) {
    static const char *const others[] = {"/tmp", "/var/tmp", "."};
    const char *usual = seine_scratch_folder(NULL);
    for (size_t i = 0; i < sizeof others / sizeof *others && is_in_memory(usual); i++)
        if (!is_in_memory(others[i]) && !access(others[i], W_OK | X_OK)) return others[i];
    return usual;
}

seine_status seine_scratch_open(const char *folder, int *fd, seine_error *err) {
    folder = folder ? seine_scratch_folder(folder) : scratch_on_disk();
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/seine-XXXXXX", folder);
    *fd = mkostemp(path, O_CLOEXEC);
    if (*fd < 0 || unlink(path))
        return seine_fail_errno(err, "%s: cannot make a scratch file (see --scratch)", folder);
    return SEINE_OK;
}
