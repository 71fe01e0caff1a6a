#include "src/io/paths.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/base/text.h"
#include "src/io/file.h"

uint64_t seine_size_from_stat(const char *path, const struct stat *facts) {
    return S_ISREG(facts->st_mode) && !seine_is_descriptor(path) ? (uint64_t)facts->st_size
                                                                 : SEINE_STREAM_SIZE;
}

uint64_t seine_size_of(const char *path) {
    struct stat facts;
    if (seine_is_dash(path) || seine_is_descriptor(path)) return SEINE_STREAM_SIZE;
    return stat(path, &facts) ? 0 : seine_size_from_stat(path, &facts);
}

bool seine_is_descriptor(const char *path) {
    return !strncmp(path, "/dev/std", 8) || !strncmp(path, "/dev/fd/", 8) ||
           !strncmp(path, "/proc/self/fd/", 14);
}

int seine_descriptor_number(const char *path) {
    uint64_t number;
    return seine_is_descriptor(path) && seine_parse_integer(strrchr(path, '/') + 1, &number) &&
                   number <= INT_MAX
               ? (int)number
               : -1;
}

seine_status seine_check_listed_path(const char *path, seine_error *err) {
    if (seine_descriptor_number(path) > STDERR_FILENO &&
        (getenv("PMIX_RANK") || getenv("PMI_RANK")))
        return seine_fail(err, "%s: " SEINE_USE_A_FIFO, path);
    return SEINE_OK;
}

static char *follow_links(const char *path) {
    char *current = strdup(path), target[PATH_MAX];
    for (int depth = 0; current && depth < 40; depth++) {
        ssize_t size = readlink(current, target, sizeof target - 1);
        if (size < 0) return current;
        target[size] = '\0';
        char *next = NULL;
        if (target[0] == '/')
            next = strdup(target);
        else if (asprintf(&next, "%s/%s", dirname(current), target) < 0)
            next = NULL;
        free(current);
        current = next;
    }
    if (current) errno = ELOOP;
    free(current);
    return NULL;
}

char *seine_resolve_output(const char *path) {
    char *target = follow_links(path), *resolved = NULL, folder[PATH_MAX];
    if (!target) return NULL;
    char *slash = strrchr(target, '/');
    const char *leaf = slash ? slash + 1 : target;
    const char *parent = !slash ? "." : slash == target ? "/" : target;
    if (slash) *slash = '\0';
    errno = ENOENT;
    if (!*leaf || !realpath(parent, folder) ||
        asprintf(&resolved, "%s/%s", folder[1] ? folder : "", leaf) < 0)
        resolved = NULL;
    free(target);
    return resolved;
}

bool seine_same_file(const char *one, const char *other) {
    struct stat a, b;
    return !stat(one, &a) && !stat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino &&
           !S_ISCHR(a.st_mode);
}
