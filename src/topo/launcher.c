#include "src/topo/launcher.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool seine_read_first_line(char *line, int size, const char *format, ...) {
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    FILE *file = fopen(path, "re");
    if (!file) return false;
    bool found = fgets(line, size, file) != NULL;
    (void)fclose(file);
    return found;
}

static bool starts_with(const char *text, const char *start) {
    return !strncmp(text, start, strlen(start));
}

bool seine_parent_is(const char *name) {
    char line[32];
    return seine_read_first_line(line, sizeof line, "/proc/%d/comm", getppid()) &&
           starts_with(line, name);
}

pid_t seine_find_launcher(void) {
    char line[512];
    for (pid_t pid = getppid();
         pid > 0 && seine_read_first_line(line, sizeof line, "/proc/%d/stat", pid);) {
        if (strstr(line, "(mpirun") || strstr(line, "(mpiexec") || strstr(line, "(orte") ||
            strstr(line, "(prte"))
            return pid;
        const char *after_name = strrchr(line, ')');
        pid = after_name ? (pid_t)strtol(after_name + 4, NULL, 10) : 0;
    }
    return 0;
}

/* A mapping that names no CPUs, such as ppr:4:node, leaves the binding to the default. */
static bool names_cpus(const char *mapping) {
    return strcasestr(mapping, ":pe=") || strcasestr(mapping, "pe-list=") ||
           strcasestr(mapping, "rankfile:");
}

static bool asks_for_binding(const char *word) {
    static const char *const options[] = {"bind-to",  "cpu-set",  "cpu-list",
                                          "cpus-per", "rankfile", "rf"};
    for (size_t i = 0; *word == '-' && i < sizeof options / sizeof *options; i++)
        if (starts_with(word + strspn(word, "-"), options[i])) return true;
    return strstr(word, "_binding_policy") || strstr(word, "_cpu_list") || names_cpus(word);
}

/* Version 5 leaves no trace of its options in a rank's environment. */
static bool launcher_was_asked(void) {
    char path[64], *word = NULL;
    (void)snprintf(path, sizeof path, "/proc/%d/cmdline", seine_find_launcher());
    FILE *words = fopen(path, "re");
    bool asked = false;
    for (size_t room = 0; words && !asked && getdelim(&word, &room, '\0', words) > 0;)
        asked = asks_for_binding(word);
    if (words) (void)fclose(words);
    free(word);
    return asked;
}

bool seine_binding_was_asked(void) {
    static const char *const settings[] = {
        "OMPI_MCA_hwloc_base_binding_policy",    "OMPI_MCA_hwloc_base_cpu_list",
        "OMPI_MCA_hwloc_base_cpu_set",           "OMPI_MCA_orte_rankfile",
        "PRTE_MCA_hwloc_default_binding_policy", "PRTE_MCA_hwloc_default_cpu_list"};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        if (getenv(settings[i])) return true;
    const char *mapping = getenv("OMPI_MCA_rmaps_base_mapping_policy");
    if (!getenv("PRTE_LAUNCHED")) return mapping != NULL;
    if (!mapping) mapping = getenv("PRTE_MCA_rmaps_default_mapping_policy");
    return (mapping && names_cpus(mapping)) || launcher_was_asked();
}
