/* Preloaded into seine to make one system call fail. FAULT is "call:n:errno": the n-th such call on
 * a file under FAULT_FOLDER gets that error. An errno of 0 makes it a short transfer. */
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The error for this call, or -1 for none. */
static int fault(const char *call, int fd) {
    static _Atomic long n_seen;
    const char *plan = getenv("FAULT"), *folder = getenv("FAULT_FOLDER");
    char link[32], path[4096] = "", *rest;
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (!plan || !folder || strncmp(plan, call, strlen(call)) != 0 ||
        readlink(link, path, sizeof path - 1) < 0 || strncmp(path, folder, strlen(folder)) != 0 ||
        (strcmp(call, "close") == 0 && !strstr(path, ".partial")))
        return -1;
    if (++n_seen != strtol(plan + strlen(call) + 1, &rest, 10)) return -1;
    return (int)strtol(rest + 1, NULL, 10);
}

static bool fails(const char *call, int fd, size_t *size) {
    int error = fault(call, fd);
    if (error == 0 && size) *size = (*size + 1) / 2;
    if (error > 0) errno = error;
    return error > 0;
}

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))
#pragma GCC visibility push(default)

ssize_t pread64(int fd, void *to, size_t size, off_t offset) {
    return fails("read", fd, &size) ? -1 : REAL(pread64)(fd, to, size, offset);
}

ssize_t write(int fd, const void *from, size_t size) {
    return fails("write", fd, &size) ? -1 : REAL(write)(fd, from, size);
}

ssize_t pwrite64(int fd, const void *from, size_t size, off_t offset) {
    return fails("write", fd, &size) ? -1 : REAL(pwrite64)(fd, from, size, offset);
}

int fsync(int fd) { return fails("sync", fd, NULL) ? -1 : REAL(fsync)(fd); }

int close(int fd) {
    int error = fault("close", fd), result = REAL(close)(fd);
    if (error > 0) errno = error;
    return error > 0 ? -1 : result;
}
