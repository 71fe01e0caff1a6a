/* Built and run by test_index.py: uneven_save BACKEND. Saves an index to which all ranks have added
 * one genome, and then tries again after rank 0 alone has added another. */
#include "mpi_program.h"

int main(int argc, char **argv) {
    seine_context *context = start(argc, argv);
    seine_index *index;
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
    return finish(context);
}
