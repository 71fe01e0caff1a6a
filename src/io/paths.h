/* What a path stands for: which file, of what size, and whether other processes can open it. */
#ifndef SEINE_IO_PATHS_H
#define SEINE_IO_PATHS_H

#include <sys/stat.h>

#include "src/base/error.h"

/* The size of a pipe or descriptor, which only the rank that was given it can read. */
#define SEINE_STREAM_SIZE UINT64_MAX

/* 0 if the path cannot be seen. */
uint64_t seine_size_of(const char *path);
uint64_t seine_size_from_stat(const char *path, const struct stat *facts);

/* Whether two paths are one file. */
bool seine_same_file(const char *one, const char *other);
/* Such as /dev/stdin or /dev/fd/63, which mean something else in another process. */
bool seine_is_descriptor(const char *path);
/* N of /dev/fd/N or /proc/self/fd/N; negative for other paths. */
int seine_descriptor_number(const char *path);
/* For a path from a list or sheet: fails for a descriptor that a launcher has not passed on. */
SEINE_MUST_CHECK seine_status seine_check_listed_path(const char *path, seine_error *err);
#define SEINE_USE_A_FIFO                                                                    \
    "mpirun and srun pass on no descriptors, so neither /dev/fd/N nor <(...) works there; " \
    "use a FIFO (mkfifo)"
/* The absolute path at which writing to `path` would put a file, through links that may dangle.
 * Free it. Null, with errno set, if there is no such folder. */
char *seine_resolve_output(const char *path);

#endif
