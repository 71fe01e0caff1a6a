/* The fuzzer's bytes as a file that can be opened by name. */
#ifndef SEINE_FUZZ_MEMORY_FILE_H
#define SEINE_FUZZ_MEMORY_FILE_H

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static inline const char *as_file(const void *data, size_t size) {
    static int fd = -1;
    static char path[32];
    if (fd < 0)
        (void)snprintf(path, sizeof path, "/proc/self/fd/%d", fd = memfd_create("input", 0));
    if (ftruncate(fd, 0) || pwrite(fd, data, size, 0) != (ssize_t)size) abort();
    return path;
}

#endif
