#include "mpi/launch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "seine_mpi.h"
#include "src/base/text.h"

seine_status seine_launch_start(seine_launch *launch, seine_error *err) {
    /* SLURM_NTASKS is also set in a plain batch script; this one only inside a step. */
    uint64_t n_started =
        seine_env_integer("OMPI_COMM_WORLD_SIZE", seine_env_integer("SLURM_STEP_NUM_TASKS", 0));
    bool launched = getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMIX_RANK") || getenv("PMI_RANK");
    *launch = (seine_launch){.uses_mpi = launched && n_started != 1, .size = 1};
    if (launch->uses_mpi) {
        int granted;
        MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &granted);
        MPI_Comm_rank(MPI_COMM_WORLD, &launch->rank);
        MPI_Comm_size(MPI_COMM_WORLD, &launch->size);
    }
    if (n_started <= 1 || launch->size > 1) return SEINE_OK;
    launch->rank = (int)seine_env_integer("SLURM_PROCID", 0);
    return seine_fail(
        err,
        "srun started %llu copies that MPI does not join, and each would do the whole job; "
        "use `srun --mpi=pmix` or mpirun",
        (unsigned long long)n_started);
}

int seine_launch_first_with(const seine_launch *launch, bool flag) {
    int first = flag ? launch->rank : launch->size;
    if (launch->uses_mpi) MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    return first;
}

seine_status seine_launch_context(const seine_launch *launch, int n_ranks,
                                  const seine_context_options *options, seine_context **context,
                                  seine_error *err) {
    if (!launch->uses_mpi) return seine_context_create(options, context, err);
    MPI_Comm some;
    *context = NULL;
    MPI_Comm_split(MPI_COMM_WORLD, launch->rank < n_ranks ? 0 : MPI_UNDEFINED, 0, &some);
    if (some == MPI_COMM_NULL) return SEINE_OK;
    seine_status status = seine_context_create_mpi(some, options, context, err);
    if (status != SEINE_RANKS_LOST) MPI_Comm_free(&some);
    return status;
}

void seine_launch_finish(const seine_launch *launch) {
    if (launch->uses_mpi) MPI_Finalize();
}

void seine_launch_abort(const seine_launch *launch) {
    if (launch->uses_mpi) MPI_Abort(MPI_COMM_WORLD, 1);
    _exit(1);
}

void seine_launch_describe(char *text, size_t size) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length;
    MPI_Get_library_version(version, &length);
    (void)snprintf(text, size, "%.*s", (int)strcspn(version, ",\n"), version);
}
