#include "src/topo/own_path.h"

#include <dlfcn.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

seine_own_path seine_path_beside(const void *address, const char *format, ...) {
    seine_own_path path;
    Dl_info unused;
    struct link_map *self = NULL;
    /* The dynamic loader has a name for a library, but none for the program. */
    bool in_library = dladdr1(address, &unused, (void **)&self, RTLD_DL_LINKMAP) && *self->l_name;
    if (!realpath(in_library ? self->l_name : "/proc/self/exe", path.text))
        return (seine_own_path){""};
    char *name = strrchr(path.text, '/') + 1;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(name, sizeof path.text - (size_t)(name - path.text), format, arguments);
    va_end(arguments);
    return path;
}
