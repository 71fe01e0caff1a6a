/* Starting and ending MPI for the command line. The library leaves that to its caller. */
#ifndef SEINE_MPI_LAUNCH_H
#define SEINE_MPI_LAUNCH_H

#include "seine.h"

typedef struct {
    bool uses_mpi;
    int rank, size;
    uint64_t n_unjoined; /* copies that a launcher started and MPI does not join */
} seine_launch;

/* Fails for a word such as /dev/fd/6 that names no descriptor of the user's. Call it before
 * anything is opened that could take that number. */
SEINE_MUST_CHECK seine_status seine_launch_check_descriptors(char *const *words, seine_error *err);
/* Starts MPI only under a launcher with several ranks. */
void seine_launch_start(seine_launch *launch);
/* Fails for unjoined copies, which would each do the whole job. */
SEINE_MUST_CHECK seine_status seine_launch_check(const seine_launch *launch, seine_error *err);
/* The lowest rank where `flag` is set; `size` if there is none. Collective. */
int seine_launch_first_with(const seine_launch *launch, bool flag);
/* A context of the first n_ranks ranks; null on the others. Collective. */
SEINE_MUST_CHECK seine_status seine_launch_context(const seine_launch *launch, int n_ranks,
                                                   const seine_context_options *options,
                                                   seine_context **context, seine_error *err);
void seine_launch_finish(const seine_launch *launch);
/* Ends every rank with exit status 1. */
_Noreturn void seine_launch_abort(const seine_launch *launch);
/* Such as "Open MPI v4.1.4", without starting it. */
void seine_launch_describe(char *text, size_t size);

#endif
