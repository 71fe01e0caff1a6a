/* The `seine` that a wheel puts on the PATH. The real program lies in Python's package folder,
 * beside its libraries, and a wheel can hold no link to it. */
#include <err.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/cli/hand_over.h"
#include "src/topo/own_path.h"

/* The first match of a pattern in the folder above this program's, or null. */
static const char *find_in_prefix(const char *pattern) {
    static char escaped[3 * PATH_MAX];
    seine_own_path prefix = seine_path_beside_self("../");
    char *end = escaped;
    if (!*prefix.text) err(1, "error: cannot find its own folder through /proc/self/exe");
    for (const char *letter = prefix.text; *letter; *end++ = *letter++)
        if (*letter != '/') *end++ = '\\';
    (void)snprintf(end, PATH_MAX, "%s", pattern);
    static glob_t found;
    return glob(escaped, GLOB_BRACE, NULL, &found) ? NULL : found.gl_pathv[0];
}

/* conda and pip put an MPI in the environment's lib folder, where the dynamic loader does not look.
 */
static void search_own_environment_for_mpi(void) {
    if (!find_in_prefix("lib/libmpi.so.*")) return;
    const char *before = getenv("LD_LIBRARY_PATH");
    seine_own_path folder = seine_path_beside_self("../lib");
    char *both;
    if (asprintf(&both, "%s%s%s", before ? before : "", before && *before ? ":" : "", folder.text) <
            0 ||
        setenv("LD_LIBRARY_PATH", both, 1))
        err(1, "error: cannot set LD_LIBRARY_PATH");
    free(both);
}

int main(int argc, char **argv) {
    /* The seine-plot that the installer put here starts the environment's own Python. */
    cli_hand_over("plot", argc, argv);
    search_own_environment_for_mpi();
    /* Several Pythons can share a prefix, each with another version of seine. `pip --target` puts
     * packages in the prefix itself. */
    const char *program = find_in_prefix("{lib*/python3*/*-packages,.}/seine-" SEINE_VERSION
                                         ".dist-info/../seine/bin/seine");
    if (!program) errx(1, "error: the Python package of this command is gone; install seine again");
    cli_become(program, argv);
}
