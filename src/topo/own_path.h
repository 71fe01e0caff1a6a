/* Finding the other files of an installation, wherever it has been moved to. */
#ifndef SEINE_TOPO_OWN_PATH_H
#define SEINE_TOPO_OWN_PATH_H

#include <limits.h>

#include "src/base/error.h"

typedef struct {
    char text[PATH_MAX];
} seine_own_path;

/* A path relative to the folder of the program or shared library that holds this address. It is
 * empty if that folder cannot be found. */
SEINE_PRINTF(2) seine_own_path seine_path_beside(const void *address, const char *format, ...);

/* The same for the file that holds the calling code, and so its string constants. */
#define seine_path_beside_self(...) seine_path_beside(__func__, __VA_ARGS__)

#endif
