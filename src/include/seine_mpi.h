/* seine across MPI ranks. */
#ifndef SEINE_MPI_H
#define SEINE_MPI_H

#include <mpi.h>

#include "seine.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A context of one rank per process of `communicator`, which is duplicated. The caller owns
 * MPI_Init_thread, with MPI_THREAD_MULTIPLE (SERIALIZED is accepted, but unsafe over UCX), and
 * MPI_Finalize. An error inside MPI ends the job. After SEINE_RANKS_LOST, call MPI_Abort.
 * Collective. */
SEINE_CALL seine_status seine_context_create_mpi(MPI_Comm communicator,
                                                 const seine_context_options *options,
                                                 seine_context **context, seine_error *err);

#ifdef __cplusplus
}
#endif
#endif
