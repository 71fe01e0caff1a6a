/* Placement plans on described machines from $SEINE_TEST_SHARED/topologies. */
#include <stdio.h>

#include "tests/unit/support.h"

typedef struct {
    const char *gpu, *cpus;
    int numa_node;
} place;

/* `given` is a range of CPU numbers that the job has, of those that exist. */
static void check(const char *file, int given_first, int given_last, const place *places,
                  unsigned n_ranks) {
    char path[4096];
    seine_topo *topo;
    seine_topo_request requests[16] = {0};
    (void)snprintf(path, sizeof path, "%s/topologies/%s", getenv("SEINE_TEST_SHARED"), file);
    assert_ok(seine_topo_open(path, true, &topo, &failure));
    for (unsigned rank = 0; rank < n_ranks; rank++) {
        seine_topo_all_cpus(topo, &requests[rank].given);
        for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
            if (cpu < given_first || cpu > given_last) CPU_CLR(cpu, &requests[rank].given);
        (void)snprintf(requests[rank].gpu, sizeof requests[rank].gpu, "%s", places[rank].gpu);
    }
    for (unsigned rank = 0; rank < n_ranks; rank++) {
        seine_topo_plan plan = seine_topo_place(topo, requests, n_ranks, rank);
        seine_buffer cpus = {0};
        seine_topo_format_cpus(&plan.cpus, &cpus);
        seine_buffer_add_char(&cpus, '\0');
        assert_string_equal(cpus.data, places[rank].cpus);
        assert_int_equal(plan.numa_node, places[rank].numa_node);
        assert_false(seine_topo_bind(topo, &plan.cpus));
        seine_buffer_free(&cpus);
    }
    seine_topo_close(topo);
}

#define CHECK(file, first, last, ...)                      \
    check(file, first, last, (const place[]){__VA_ARGS__}, \
          sizeof((const place[]){__VA_ARGS__}) / sizeof(place))

static void gpus_that_differ_only_in_domain_split_their_sockets_by_core(void **state) {
    (void)state;
    CHECK("power8gpudistances.xml", 0, 999, {"0002:01:00.0", "0-1,8-9", 0},
          {"0003:01:00.0", "16-17,24-25", 0}, {"000A:01:00.0", "80-81,88-89", 1},
          {"000b:01:00.0", "96-97,104-105", 1});
}

static void uneven_sockets_with_interleaved_cpus(void **state) {
    (void)state;
    CHECK("24em64t-2n6c2t-pci.xml", 0, 999, {"0000:06:00.0", "0,2,4,6,8,10,12,14,16,18,20,22", 0},
          {"0000:11:00.0", "1,3,5,13,15,17", 1}, {"0000:14:00.0", "7,9,11,19,21,23", 1});
}

static void more_gpus_than_cores_share_their_socket(void **state) {
    (void)state;
    CHECK("nvidiaDGX2.xml", 0, 999, {"0000:34:00.0", "0-1", 0}, {"0000:36:00.0", "0-1", 0},
          {"0000:39:00.0", "0-1", 0}, {"0000:b7:00.0", "24", 1}, {"0000:e7:00.0", "25", 1});
}

static void a_job_never_leaves_the_cpus_it_was_given(void **state) {
    (void)state;
    CHECK("power8gpudistances.xml", 0, 9, {"0002:01:00.0", "0-1", 0}, {"000a:01:00.0", "8-9", 1});
    CHECK("power8gpudistances.xml", 0, 1, {"0002:01:00.0", "0", 0}, {"0003:01:00.0", "1", 0});
}

static void far_cpus_that_no_rank_is_near_are_shared_out(void **state) {
    (void)state;
    CHECK("power8gpudistances.xml", 24, 999,
          {"0002:01:00.0", "24-25,80-81,88-89,96-97,104-105", 0});
    CHECK("power8gpudistances.xml", 24, 999, {"0002:01:00.0", "24,80-81,88-89", 0},
          {"0003:01:00.0", "25,96-97,104-105", 0});
}

static void ranks_without_a_known_gpu_split_the_machine(void **state) {
    (void)state;
    CHECK("nvidiaDGX2.xml", 0, 999, {"", "0-1", -1}, {"0000:ff:00.0", "24-25", -1});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gpus_that_differ_only_in_domain_split_their_sockets_by_core),
        cmocka_unit_test(uneven_sockets_with_interleaved_cpus),
        cmocka_unit_test(more_gpus_than_cores_share_their_socket),
        cmocka_unit_test(a_job_never_leaves_the_cpus_it_was_given),
        cmocka_unit_test(far_cpus_that_no_rank_is_near_are_shared_out),
        cmocka_unit_test(ranks_without_a_known_gpu_split_the_machine)};
    if (getenv("SEINE_TEST_SHARED")) return cmocka_run_group_tests(tests, NULL, NULL) != 0;
    puts("skipped: SEINE_TEST_SHARED is not set");
    return EXIT_SKIPPED;
}
