/* Which kind of communicator each version of NCCL is asked for. This program's own dlopen and dlsym
 * hand out a stand-in for NCCL, so no GPU is needed. */
#include "tests/unit/support.h"

#if defined(SEINE_WITH_NCCL) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#include <stdlib.h>

#include "mpi/ranks.h"

enum { NOT_USED = -1 };
static int version, blocking;

/* How every version's ncclConfig_t starts. */
typedef struct {
    size_t size;
    unsigned magic, version;
    int blocking;
} config_start;
typedef struct {
    char bytes[128];
} unique_id;

static int succeed(void) { return 0; }
static int get_version(int *out) { return *out = version, 0; }
static int get_error(void *comm, int *out) { return (void)comm, *out = 0; }
static int init(void *comm, int size, unique_id id, int rank, const config_start *config) {
    (void)comm, (void)size, (void)id, (void)rank;
    blocking = config->blocking;
    return 0;
}

void *dlopen(const char *name, int flags) {
    (void)flags;
    return name && strstr(name, "nccl") ? &version : NULL;
}

void *dlsym(void *library, const char *name) {
    if (library != &version) return NULL;
    if (!strcmp(name, "ncclGetVersion")) return (void *)get_version;
    if (!strcmp(name, "ncclCommGetAsyncError")) return (void *)get_error;
    return strcmp(name, "ncclCommInitRankConfig") ? (void *)succeed : (void *)init;
}

static void gather(seine_comm *comm, void *all, size_t size) { (void)comm, (void)all, (void)size; }
static void broadcast(seine_comm *comm, void *bytes, size_t size, int root) {
    (void)comm, (void)bytes, (void)size, (void)root;
}

static int blocking_with(int nccl_version) {
    seine_ranks ranks = {.main.base = {.ops = &ranks.ops, .size = 1},
                         .ops = {.gather = gather, .broadcast = broadcast}};
    seine_device device = {0};
    seine_stream stream = {.device = &device};
    seine_error err;
    version = nccl_version;
    blocking = NOT_USED;
    assert_int_equal(seine_nccl_open(&ranks, &stream, &err), SEINE_OK);
    seine_nccl_close(ranks.nccl);
    return blocking;
}

static void only_new_versions_are_used_without_blocking(void **state) {
    (void)state;
    unsetenv("SEINE_NO_NCCL");
    unsetenv("NCCL_COMM_BLOCKING");
    assert_int_equal(blocking_with(21403), 1);
    assert_int_equal(blocking_with(22304), 1);
    assert_int_equal(blocking_with(22403), 0);
    setenv("NCCL_COMM_BLOCKING", "0", 1);
    assert_int_equal(blocking_with(22304), NOT_USED);
    assert_int_equal(blocking_with(22403), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_new_versions_are_used_without_blocking)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
#else
/* Skipped: this build has no NCCL, or a sanitizer that needs the real dlsym. */
int main(void) { return EXIT_SKIPPED; }
#endif
