/* What the launcher, the cgroup and Slurm allow this job. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "kernels/math/bits.h"
#include "src/base/text.h"
#include "src/topo/launcher.h"
#include "src/topo/topo.h"

void seine_job_cpus(bool binding_was_asked, cpu_set_t *cpus) {
    bool bound_by_default =
        !binding_was_asked && (getenv("OMPI_MCA_orte_bound_at_launch") || getenv("PRTE_LAUNCHED"));
    CPU_ZERO(cpus);
    if (sched_getaffinity(bound_by_default ? seine_find_launcher() : 0, sizeof *cpus, cpus) == 0)
        return;
    for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN) && cpu < CPU_SETSIZE; cpu++)
        CPU_SET((int)cpu, cpus);
}

typedef uint64_t (*limit_reader)(const char *folder);

/* The least limit from this process's cgroups (version 2, or version 1's `controller`) upwards. */
static uint64_t cgroup_limit(const char *controller, limit_reader read_limit) {
    uint64_t least = UINT64_MAX;
    FILE *groups = fopen("/proc/self/cgroup", "re");
    char line[PATH_MAX], folder[PATH_MAX + 32];
    while (groups && fgets(line, sizeof line, groups)) {
        char *names = strchr(line, ':'), *path = names ? strchr(++names, ':') : NULL;
        if (!path) continue;
        *path++ = '\0';
        path[strcspn(path, "\n")] = '\0';
        if (*names && !strstr(names, controller)) continue;
        for (char *cut = path + strlen(path); cut; cut = strrchr(path, '/')) {
            *cut = '\0';
            (void)snprintf(folder, sizeof folder, "/sys/fs/cgroup/%s%s", names, path);
            least = seine_min(least, read_limit(folder));
        }
    }
    if (groups) (void)fclose(groups);
    return least;
}

/* "max", -1 and a missing file all mean no limit. */
static uint64_t read_number(const char *folder, const char *name, char **rest, char line[64]) {
    if (!seine_read_first_line(line, 64, "%s/%s", folder, name)) return UINT64_MAX;
    uint64_t value = strtoull(line, rest, 10);
    return value ? value : UINT64_MAX;
}

static uint64_t memory_limit(const char *folder) {
    char line[64];
    return seine_min(read_number(folder, "memory.max", NULL, line),
                     read_number(folder, "memory.limit_in_bytes", NULL, line));
}

static uint64_t cpu_limit(const char *folder) {
    char line[64], *period = NULL;
    uint64_t quota = read_number(folder, "cpu.max", &period, line);
    if (quota != UINT64_MAX) return seine_div_up(quota, seine_max(1, strtoull(period, NULL, 10)));
    quota = read_number(folder, "cpu.cfs_quota_us", NULL, line);
    if (quota == UINT64_MAX) return quota;
    return 1 + (quota - 1) / read_number(folder, "cpu.cfs_period_us", NULL, line);
}

unsigned seine_job_cpu_quota(unsigned n_local_ranks) {
    uint64_t quota = seine_min(cgroup_limit("cpu", cpu_limit), CPU_SETSIZE);
    /* A step's tasks each have their own; in a batch script the job has the node's. */
    if (getenv("SLURM_STEP_NUM_TASKS") && getenv("SLURM_CPUS_PER_TASK"))
        quota = seine_min(quota, seine_env_integer("SLURM_CPUS_PER_TASK", 1) * n_local_ranks);
    return (unsigned)seine_min(quota, seine_env_integer("SLURM_CPUS_ON_NODE", quota));
}

uint64_t seine_job_memory_bytes(void) {
    uint64_t installed = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t limit = seine_min(installed, cgroup_limit("memory", memory_limit));
    uint64_t mebibytes =
        seine_env_integer("SLURM_MEM_PER_NODE", seine_env_integer("SLURM_MEM_PER_CPU", 0) *
                                                    seine_env_integer("SLURM_CPUS_ON_NODE", 0));
    return mebibytes ? seine_min(limit, mebibytes << 20) : limit;
}
