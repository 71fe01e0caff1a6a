/* Run under mpirun by test_shared_output.py. Appends seeded pieces of awkward sizes to the outputs
 * that its arguments name, writes what they should hold to "expected0" and so on, and fails if a
 * page had two writers. A first argument of "apart" puts ranks but 0 in the folder of that name. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "seine_mpi.h"
#include "src/base/random.h"
#include "src/runtime/report.h"
#include "src/runtime/shared_output.h"

enum {
    N_SLOTS = 2,
    N_APPENDS = 60,
    MOST_PIECES = 3,
    MOST_PAGES = 4096,
    HEADING_BYTES = SEINE_PAGE_BYTES * 3 / 2
};

static uint64_t writers[N_SLOTS][MOST_PAGES];
static char **paths;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
__typeof__(seine_write_at) __real_seine_write_at, __wrap_seine_write_at;

seine_status __wrap_seine_write_at(int fd, const char *name, const void *from, size_t size,
                                   uint64_t offset, seine_error *err) {
    for (uint64_t page = offset / SEINE_PAGE_BYTES; size && page * SEINE_PAGE_BYTES < offset + size;
         page++)
        writers[strcmp(name, paths[0]) != 0][page] = 1;
    return __real_seine_write_at(fd, name, from, size, offset, err);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static char noise[8 * SEINE_PAGE_BYTES];

static size_t make_pieces(int append, int rank, seine_shared_output_piece *pieces) {
    static const size_t sizes[] = {
        0, 1, 700, SEINE_PAGE_BYTES / 2, SEINE_PAGE_BYTES, 3 * SEINE_PAGE_BYTES};
    seine_random dice = seine_random_seed((uint64_t)append << 16 | (uint64_t)rank);
    size_t n_pieces = seine_random_below(&dice, MOST_PIECES + 1);
    for (size_t i = 0; i < n_pieces * N_SLOTS; i++) {
        size_t size = sizes[seine_random_below(&dice, append % 3 ? 6 : 3)];
        /* The first appends end on pages exactly. */
        size =
            append < 9 ? size - size % (SEINE_PAGE_BYTES / 2) : size + seine_random_below(&dice, 3);
        pieces[i / N_SLOTS].texts[i % N_SLOTS] = (seine_text){
            .bytes = noise + seine_random_below(&dice, SEINE_PAGE_BYTES), .size = size};
    }
    return n_pieces;
}

static void write_expected(int n_ranks) {
    for (int slot = 0; slot < N_SLOTS; slot++) {
        FILE *file = fopen(slot ? "expected1" : "expected0", "w");
        if (file && slot) (void)fwrite(noise, 1, HEADING_BYTES, file);
        for (int i = 0; file && i < N_APPENDS * n_ranks; i++) {
            seine_shared_output_piece pieces[MOST_PIECES];
            for (size_t j = 0, n = make_pieces(i / n_ranks, i % n_ranks, pieces); j < n; j++)
                (void)fwrite(pieces[j].texts[slot].bytes, 1, pieces[j].texts[slot].size, file);
        }
        if (file) (void)fclose(file);
    }
}

static seine_status check_all_to_all(seine_group *group, seine_error *err) {
    size_t own = (size_t)group->comm->rank, n_ranks = (size_t)group->comm->size, at = 0;
    seine_text outgoing[16];
    uint64_t sizes[16];
    seine_buffer incoming = {0};
    for (size_t to = 0; to < n_ranks; to++)
        outgoing[to] = (seine_text){.bytes = noise + own, .size = (own + 2 * to) % 3 * 70000};
    seine_status status = seine_all_to_all(group, outgoing, &incoming, sizes, err);
    for (size_t from = 0; !status && from < n_ranks; at += sizes[from++])
        if (sizes[from] != (from + 2 * own) % 3 * 70000 ||
            (sizes[from] && memcmp(incoming.data + at, noise + from, sizes[from]) != 0))
            status = seine_fail(err, "the all-to-all is wrong");
    seine_buffer_free(&incoming);
    return seine_all_agree(group, status, err);
}

static seine_status append_all(seine_shared_output *shared_output, int rank, seine_error *err) {
    for (int append = 0; append < N_APPENDS; append++) {
        seine_shared_output_piece pieces[MOST_PIECES];
        size_t n_pieces = make_pieces(append, rank, pieces);
        SEINE_TRY(seine_all_shared_output_append(shared_output, pieces, n_pieces, SEINE_OK, err));
    }
    return SEINE_OK;
}

static seine_status run(seine_context *context, seine_error *err) {
    seine_group *group = &context->side_group;
    seine_outputs outputs = seine_outputs_of(context);
    seine_shared_output *shared_output = NULL;
    seine_status status = check_all_to_all(group, err);
    for (unsigned slot = 0; !status && seine_is_root(context) && slot < N_SLOTS; slot++)
        status = seine_outputs_open(&outputs, slot, paths[slot], false, err);
    /* What was written so far went to a lock file. */
    memset(writers, 0, sizeof writers);
    seine_text headings[N_SLOTS] = {{0}, {.bytes = noise, .size = HEADING_BYTES}};
    if (!status && strcmp(paths[1], "/dev/full") != 0)
        status = seine_outputs_write(&outputs, headings, N_SLOTS, err);
    status = seine_all_agree(group, status, err);
    if (!status)
        status =
            seine_all_shared_output_open(&shared_output, context, group, &outputs, N_SLOTS, err);
    if (!status) status = append_all(shared_output, group->comm->rank, err);
    status = seine_all_shared_output_close(shared_output, status, err);
    SEINE_TRY(seine_all_conclude(context, status, &outputs, json_object(), err));
    for (unsigned slot = 0; slot < N_SLOTS; slot++) {
        seine_all_sum(group, writers[slot], MOST_PAGES);
        for (unsigned page = 0; page < MOST_PAGES; page++)
            if (writers[slot][page] > 1) return seine_fail(err, "page %u had two writers", page);
    }
    printf("%llu\n", (unsigned long long)context->statistics.counters[SEINE_COUNT_OUTPUT_BYTES]);
    return SEINE_OK;
}

int main(int argc, char **argv) {
    int threading, rank, n_ranks;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &n_ranks);
    paths = argv + argc - N_SLOTS;
    if (rank && !strcmp(argv[1], "apart") && chdir("apart")) return 2;
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (char)seine_mix64(i);
    if (!rank) write_expected(n_ranks);

    seine_context_options options = {.backend = SEINE_BACKEND_CPU, .threads = 1};
    seine_context *context;
    seine_error err;
    seine_status status = seine_context_create_mpi(MPI_COMM_WORLD, &options, &context, &err);
    if (!status) status = run(context, &err);
    if (status && !rank) (void)fprintf(stderr, "%s\n", err.message);
    seine_context_destroy(context);
    MPI_Finalize();
    return status != SEINE_OK;
}
