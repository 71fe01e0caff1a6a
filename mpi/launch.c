#include "mpi/launch.h"

#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "mpi/loader.h"
#include "mpi/ranks.h"
#include "src/base/text.h"
#include "src/io/paths.h"
#include "src/topo/launcher.h"

#define OPEN_MPI_ABI (seine_mpi_abis + SEINE_OPEN_MPI)
#define MPICH_ABI (seine_mpi_abis + SEINE_MPICH)
#define IF_INDEPENDENT "If the copies are independent jobs, set SEINE_MPI=none"

/* A launcher's environment variables, and the MPIs that may be able to join its processes. */
typedef struct {
    const char *sign, *size, *rank; /* no size: only MPI knows it */
    const seine_mpi_abi *abis[SEINE_N_MPI_ABIS];
} launcher;

/* The first that matches counts, since mpirun and Hydra start their daemons through srun.
 * SLURM_NTASKS is no sign: a plain batch script has it too. */
static const launcher launchers[] = {
    {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", {OPEN_MPI_ABI}},
    {"PMI_PORT", NULL, "PMI_ID", {MPICH_ABI}},                /* Hydra with -pmi-port */
    {"MPI_LOCALNRANKS", "PMI_SIZE", "PMI_RANK", {MPICH_ABI}}, /* Hydra */
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", "PMIX_RANK", {OPEN_MPI_ABI, MPICH_ABI}},
    {"PMI_RANK", "PMI_SIZE", "PMI_RANK", {MPICH_ABI, OPEN_MPI_ABI}},
    {"SLURM_STEP_NUM_TASKS", "SLURM_STEP_NUM_TASKS", "SLURM_PROCID", {NULL}},
    {0}};

/* `srun -n 4 --pty bash` starts only one shell, but its commands, and the jobs that it submits,
 * inherit the variables of one task among four. A step started from there has no terminal. */
static bool is_in_srun_shell(void) {
    const char *pmix_job = getenv("PMIX_NAMESPACE"), *job = getenv("SLURM_JOB_ID");
    if (!getenv("SLURM_PTY_PORT") || seine_env_integer("SLURM_PROCID", 0) ||
        getenv("OMPI_COMM_WORLD_SIZE") || getenv("MPI_LOCALNRANKS") ||
        seine_parent_is("slurmstepd"))
        return false;
    if (!getenv("PMIX_RANK") && !getenv("PMI_RANK")) return true;
    if (pmix_job && job && !strstr(pmix_job, job)) return true;
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
    return terminal >= 0 && !close(terminal);
}

/* The launcher of this process, unless SEINE_MPI overrules it. Its sign is null for none. */
static seine_status find_launcher(launcher *found, seine_error *err) {
    const launcher *known = launchers;
    while (known->sign && !getenv(known->sign))
        known++;
    const char *asked = getenv("SEINE_MPI");
    bool independent = asked && !strcasecmp(asked, "none");
    *found = independent || is_in_srun_shell() ? (launcher){0} : *known;
    if (!asked || !*asked || independent) return SEINE_OK;
    for (unsigned i = 0; i < SEINE_N_MPI_ABIS; i++) {
        if (strcasecmp(asked, seine_mpi_abis[i].name) != 0) continue;
        *found = (launcher){found->sign, found->size, found->rank, {seine_mpi_abis + i}};
        return SEINE_OK;
    }
    return seine_invalid(err, "SEINE_MPI is '%.100s', but must be openmpi, mpich or none", asked);
}

static seine_status load_mpi(const launcher *from, seine_launch *launch, seine_error *err) {
    seine_error other;
    if (!seine_mpi_load(from->abis[0], &launch->mpi, &other)) return SEINE_OK;
    if (from->abis[1] && !seine_mpi_load(from->abis[1], &launch->mpi, err)) return SEINE_OK;
    return seine_fail_as(SEINE_SYSTEM_ERROR, err,
                         "the launcher's copies cannot be joined, and each would do the whole job: "
                         "%.3000s. " IF_INDEPENDENT,
                         other.message);
}

static seine_status join(seine_launch *launch, seine_error *err) {
    launcher from;
    SEINE_TRY(find_launcher(&from, err));
    uint64_t n_started = from.size ? seine_env_integer(from.size, 0) : 0;
    if (!from.sign || n_started == 1) return SEINE_OK;
    /* Loading may fail on some hosts only, so each copy keeps rank 0 and reports that itself. */
    if (from.abis[0]) SEINE_TRY(load_mpi(&from, launch, err));
    if (launch->mpi) launch->mpi->start(&launch->rank, &launch->size);
    /* An MPI that does not understand the launcher starts each copy as a job of one rank. */
    uint64_t copy = seine_env_integer(from.rank, 0);
    if (launch->size > 1 || (!n_started && !copy)) return SEINE_OK;
    if (n_started) launch->rank = (int)copy;
    return seine_fail_as(
        SEINE_SYSTEM_ERROR, err,
        "the launcher started copies that MPI does not join, and each would do the "
        "whole job; use mpirun, `srun --mpi=pmix` for Open MPI or `srun "
        "--mpi=pmi2` for MPICH. " IF_INDEPENDENT);
}

void seine_launch_start(seine_launch *launch) {
    *launch = (seine_launch){.size = 1};
    launch->status = join(launch, &launch->refusal);
}

seine_status seine_launch_check(const seine_launch *launch, seine_error *err) {
    if (launch->status) *err = launch->refusal;
    return launch->status;
}

seine_status seine_launch_check_descriptors(char *const *words, seine_error *err) {
    /* MPICH's launcher leaves pipes of its own open in a rank. */
    bool from_launcher = seine_parent_is("hydra_pmi_proxy") || seine_parent_is("slurmstepd");
    for (; *words; words++) {
        const char *path = **words == '-' ? strchr(*words, '/') : *words;
        int fd = path ? seine_descriptor_number(path) : -1;
        if (fd > STDERR_FILENO && (from_launcher || fcntl(fd, F_GETFD) < 0))
            return seine_fail(err, "%s was not passed on to seine: " SEINE_USE_A_FIFO, path);
    }
    return SEINE_OK;
}

int seine_launch_first_with(const seine_launch *launch, bool flag) {
    int first = flag ? launch->rank : launch->size;
    return launch->mpi ? launch->mpi->minimum(first) : first;
}

seine_status seine_launch_context(const seine_launch *launch, int n_ranks,
                                  const seine_context_options *options, seine_context **context,
                                  seine_error *err) {
    if (!launch->mpi) return seine_context_create(options, context, err);
    int handle;
    *context = NULL;
    if (!launch->mpi->first_ranks(n_ranks, &handle)) return SEINE_OK;
    seine_status status = seine_context_create_mpi_handle(handle, options, context, err);
    if (status != SEINE_RANKS_LOST) launch->mpi->free(handle);
    return status;
}

void seine_launch_finish(const seine_launch *launch) {
    if (launch->mpi) launch->mpi->finish();
}

void seine_launch_abort(const seine_launch *launch) {
    if (launch->mpi) launch->mpi->abort();
    _exit(1);
}
