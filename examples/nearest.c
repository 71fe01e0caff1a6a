/* Sketches the genomes that the arguments name, over all ranks, and prints each one's nearest.
 *   mpicc nearest.c $(pkg-config --cflags --libs seine) && mpirun -n 2 ./a.out genomes/ */
#include <seine_mpi.h>
#include <stdio.h>

static bool print_tile(void *user, const seine_pair_tile *tile) {
    const seine_index *index = user;
    const seine_pair *pairs;
    seine_error err;
    /* A kernel could instead be queued on tile->stream to read tile->device_pairs in place. */
    if (seine_tile_download(tile, &pairs, &err)) return false;
    for (const seine_pair *pair = pairs; pair < pairs + tile->n_pairs; pair++)
        printf("replica %u: %s is nearest to %s, at %.1f%%\n", tile->replica,
               seine_index_genome(index, pair->query).name,
               seine_index_genome(index, pair->reference).name,
               seine_pair_similarity(NULL, index, pair).ani);
    return true;
}

int main(int argc, char **argv) {
    int threading;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &threading);
    seine_params params = {.no_filter = true};
    seine_build_options build = {.inputs.paths = {(const char *const *)argv + 1, (size_t)argc - 1}};
    seine_compare_options nearest = {.top = 1};
    seine_context *context = NULL;
    seine_index *index = NULL;
    seine_error err;

    seine_status status = seine_context_create_mpi(MPI_COMM_WORLD, NULL, &context, &err);
    if (!status) status = seine_index_build(context, &params, &build, &index, &err);
    if (!status) status = seine_compare_tiles(NULL, index, &nearest, print_tile, index, &err);
    if (status) (void)fprintf(stderr, "%s\n", err.message);
    if (status == SEINE_RANKS_LOST) MPI_Abort(MPI_COMM_WORLD, 1);
    seine_index_close(index);
    seine_context_destroy(context);
    MPI_Finalize();
    return status != SEINE_OK;
}
