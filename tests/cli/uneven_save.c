/* Built and run by test_index.py: uneven_save BACKEND. Saves an index to which all ranks have added
 * one genome, and then tries again after rank 0 alone has added another. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "seine_mpi.h"

static seine_error err;

static void require(bool holds, const char *what) {
    if (holds) return;
    (void)fprintf(stderr, "%s: %s\n", what, err.message);
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

int main(int argc, char **argv) {
    int threading, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    seine_context_options options = {
        .backend = strcmp(argv[1], "cuda") ? SEINE_BACKEND_CPU : SEINE_BACKEND_CUDA, .threads = 1};
    seine_context *context;
    seine_index *index;
    require(!seine_context_create_mpi(MPI_COMM_WORLD, &options, &context, &err), "starting");
    seine_params params = {.no_filter = true, .sketch_size = 65536};
    require(!seine_index_create(context, &params, &index, &err), "creating");

    const char letters[] = "GATTACAGGCTTCACGTTAGCCATGCAATCGGATTCCA";
    seine_sequence genome = {.letters = letters, .length = sizeof letters - 1};
    require(!seine_index_add_genome(index, "shared", &genome, &err), "adding");
    require(!seine_index_save(index, "even.seine", &err), "saving");
    if (!rank) require(!seine_index_add_genome(index, "own", &genome, &err), "adding");
    require(seine_index_save(index, "uneven.seine", &err) == SEINE_FAILED &&
                strstr(err.message, "disagrees with rank 0"),
            "refusing");

    seine_index_close(index);
    seine_context_destroy(context);
    MPI_Finalize();
    return 0;
}
