/* Inserts one sequence, and shows which k-mers of another are present.
 *   cc contains.c $(pkg-config --cflags --libs seine) */
#include <seine.h>
#include <stdio.h>

int main(void) {
    static const char genome[] = "ACGGTCATTGCAAGCTTAGGCATCCGATTACA",
                      read[] = "TTTTCATTGCAAGCTTAGGNATCCGATTACA";
    seine_params params = {.k = 11, .size_bytes = 1 << 20};
    seine_sequence inserted = {.letters = genome, .length = sizeof genome - 1};
    seine_sequence queried = {.letters = read, .length = sizeof read - 1};
    seine_context *context = NULL;
    seine_index *index = NULL;
    seine_error err;
    uint64_t hits = 0;

    seine_status status = seine_context_create(NULL, &context, &err);
    if (!status) status = seine_index_create(context, &params, &index, &err);
    if (!status) status = seine_index_insert(index, &inserted, &err);
    if (!status) status = seine_index_contains(index, &queried, &hits, &err);
    if (status) {
        (void)fprintf(stderr, "%s\n", err.message);
    } else {
        puts(read);
        for (unsigned i = 0; i + params.k <= queried.length; i++)
            putchar(hits >> i & 1 ? '^' : '.');
        putchar('\n');
    }
    seine_index_close(index);
    seine_context_destroy(context);
    return status != SEINE_OK;
}
