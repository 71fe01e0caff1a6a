/* What the programs of c_programs.py share. Their first argument names the backend. */
#ifndef SEINE_TESTS_MPI_PROGRAM_H
#define SEINE_TESTS_MPI_PROGRAM_H

#include <seine_mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static seine_error err;
static int rank;

static inline void require(bool holds, const char *what) {
    if (holds) return;
    (void)fprintf(stderr, "rank %d: %s: %s\n", rank, what, err.message);
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

static inline seine_context *start(int argc, char **argv) {
    int threading;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    seine_context_options options = {
        .backend = strcmp(argv[1], "cuda") ? SEINE_BACKEND_CPU : SEINE_BACKEND_CUDA, .threads = 2};
    seine_context *context;
    require(!seine_context_create_mpi(MPI_COMM_WORLD, &options, &context, &err), "starting");
    return context;
}

static inline int finish(seine_context *context) {
    seine_context_destroy(context);
    MPI_Finalize();
    return 0;
}

#endif
