/* One context over several calls, and what it leaves of its caller's state. */
#include <dlfcn.h>
#include <jansson.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/support.h"

#define INDEX SEINE_FIXTURES "/dna.seine"

static const char *const reads[] = {SEINE_FIXTURES "/dna.fa"};
static const seine_inputs inputs = {.paths = {reads, 1}};

static seine_context_options usual_options(void) {
    return (seine_context_options){.backend = context->options.backend, .threads = 2};
}

static json_int_t input_bytes_in(json_t *summary) {
    json_int_t count =
        json_integer_value(json_object_get(json_object_get(summary, "total"), "input_bytes"));
    json_decref(summary);
    return count;
}

static void a_summary_covers_its_own_call(void **state) {
    (void)state;
    seine_index *index;
    struct stat facts;
    char *so_far;
    assert_int_equal(stat(reads[0], &facts), 0);
    assert_ok(seine_index_open(context, INDEX, &index, &failure));
    seine_query_options query = {
        .inputs = inputs, .table_path = "/dev/null", .summary_path = "summary"};
    for (int call = 0; call < 2; call++) {
        assert_ok(seine_query(index, &query, &failure));
        assert_int_equal(input_bytes_in(json_load_file("summary", 0, NULL)), facts.st_size);
    }
    assert_ok(seine_context_statistics(context, &so_far, &failure));
    assert_int_equal(input_bytes_in(json_loads(so_far, 0, NULL)), 2 * facts.st_size);
    seine_free(so_far);
    seine_index_close(index);
    unlink("summary");
}

static void a_missing_or_wrong_path_is_refused(void **state) {
    (void)state;
    seine_index *index;
    assert_int_equal(seine_index_open(context, NULL, &index, &failure), SEINE_INVALID);
    assert_int_equal(seine_params_load(&(seine_params){0}, NULL, &failure), SEINE_INVALID);
    assert_ok(seine_index_open(context, INDEX, &index, &failure));
    assert_int_equal(seine_index_save(index, NULL, &failure), SEINE_INVALID);
    assert_ok(seine_screen(index, &(seine_screen_options){.reads = {reads[0]}, .out = {"genome"}},
                           &failure));
    assert_int_equal(seine_index_save(index, "genome", &failure), SEINE_FAILED);
    seine_index_close(index);
    unlink("genome");
}

static bool take_tile(void *user, const seine_pair_tile *tile) {
    (void)user;
    const seine_pair *pairs;
    return !seine_tile_download(tile, &pairs, &failure);
}

static bool is_set(void *flag) { return atomic_load((_Atomic bool *)flag); }

static void a_cancelled_call_leaves_nothing_and_the_context_goes_on(void **state) {
    (void)state;
    _Atomic bool cancelled = false;
    seine_context_options options = usual_options();
    options.should_cancel = is_set;
    options.user = &cancelled;
    seine_context *own;
    seine_index *index;
    assert_ok(seine_context_create(&options, &own, &failure));
    assert_ok(seine_index_open(own, INDEX, &index, &failure));
    assert_ok(seine_index_load(index, &failure));
    seine_screen_options screen = {.reads = {reads[0]}, .out = {"out"}};
    seine_query_options query = {.inputs = inputs, .table_path = "out"};
    seine_build_options build = {.inputs = inputs, .index_path = "out"};
    seine_compare_options compare = {.output_path = "out"};
    cancelled = true;
    assert_int_equal(seine_screen(index, &screen, &failure), SEINE_STOPPED);
    assert_int_equal(seine_query(index, &query, &failure), SEINE_STOPPED);
    assert_int_equal(seine_search(index, &inputs, false, &compare, &failure), SEINE_STOPPED);
    assert_int_equal(seine_pairs(index, &compare, &failure), SEINE_STOPPED);
    assert_int_equal(seine_index_build(own, &(seine_params){0}, &build, NULL, &failure),
                     SEINE_STOPPED);
    assert_int_equal(access("out", F_OK), -1);
    cancelled = false;
    assert_ok(seine_screen(index, &screen, &failure));
    assert_int_equal(unlink("out"), 0);
    seine_index_close(index);
    seine_context_destroy(own);
}

static bool after_some_asking(void *n_asked) { return ++*(_Atomic unsigned *)n_asked > 3; }

static void a_call_that_waits_on_a_pipe_can_be_cancelled(void **state) {
    (void)state;
    _Atomic unsigned n_asked = 0;
    seine_context_options options = usual_options();
    options.should_cancel = after_some_asking;
    options.user = &n_asked;
    seine_context *own;
    seine_index *index;
    assert_int_equal(mkfifo("silent", 0600), 0);
    assert_ok(seine_context_create(&options, &own, &failure));
    assert_ok(seine_index_open(own, INDEX, &index, &failure));
    n_asked = 0;
    seine_screen_options screen = {.reads = {"silent"}, .out = {"out"}};
    assert_int_equal(seine_screen(index, &screen, &failure), SEINE_STOPPED);
    seine_index_close(index);
    seine_context_destroy(own);
    unlink("silent");
}

static bool after_countdown(void *n_left) { return --*(_Atomic int64_t *)n_left < 0; }

static void a_context_works_on_whenever_a_call_was_cancelled(void **state) {
    (void)state;
    _Atomic int64_t n_left = INT64_MAX;
    seine_context_options options = usual_options();
    options.should_cancel = after_countdown;
    options.user = &n_left;
    seine_context *own;
    seine_index *index;
    assert_ok(seine_context_create(&options, &own, &failure));
    assert_ok(seine_index_open(own, INDEX, &index, &failure));
    assert_ok(seine_index_load(index, &failure));
    seine_query_options query = {.inputs = inputs, .table_path = "/dev/null"};
    for (int64_t n_asked = 0; n_asked < 8; n_asked++) {
        n_left = n_asked;
        seine_status status = seine_query(index, &query, &failure);
        assert_int_equal(status, n_left < 0 ? SEINE_STOPPED : SEINE_OK);
        n_left = INT64_MAX;
        assert_ok(seine_query(index, &query, &failure));
    }
    seine_index_close(index);
    seine_context_destroy(own);
}

static void a_chosen_gpu_is_never_swapped_for_another(void **state) {
    (void)state;
    seine_context *own;
    seine_context_options options = {.chooses_gpu = true, .gpu = 1001};
    assert_int_equal(seine_context_create(&options, &own, &failure), SEINE_SYSTEM_ERROR);
    assert_non_null(strstr(failure.message, "GPU 1001"));
    if (context->options.backend != SEINE_BACKEND_CUDA) return;
    options.gpu = 0;
    assert_ok(seine_context_create(&options, &own, &failure));
    assert_string_equal(own->device.bus_id, context->device.bus_id);
    seine_gpu_id id = seine_driver_gpu_id(&own->driver, 0);
    assert_memory_not_equal(&id, &(seine_gpu_id){{0}}, sizeof id);
    seine_context_destroy(own);
}

#define LEAVES(current, call)                                                           \
    do {                                                                                \
        call;                                                                           \
        assert_ptr_equal(seine_current_device_note(&context->driver).context, current); \
    } while (0)

static void make_every_call(void *current) {
    seine_context_options options = usual_options();
    seine_sequence sequence = {.letters = random_letters(SEINE_DNA_BITS, 640, 0), .length = 640};
    seine_compare_options compare = {.all = true, .output_path = "/dev/null"};
    seine_build_options build = {.inputs = inputs};
    seine_query_options query = {.inputs = inputs, .table_path = "/dev/null"};
    seine_screen_options screen = {.reads = {reads[0]}, .out = {"/dev/null"}};
    seine_params params = {.size_bytes = 1 << 16};
    seine_context *own;
    seine_index *index;
    uint64_t hits[10];
    char *json;
    LEAVES(current, assert_ok(seine_context_create(&options, &own, &failure)));
    LEAVES(current, assert_ok(seine_context_topology(own, &json, &failure)));
    LEAVES(current, assert_ok(seine_index_create(own, &params, &index, &failure)));
    LEAVES(current, assert_ok(seine_index_insert(index, &sequence, &failure)));
    for (int copy = 0; copy < 2; copy++)
        LEAVES(current, assert_ok(seine_index_add_genome(index, "g", &sequence, &failure)));
    LEAVES(current, assert_ok(seine_index_contains(index, &sequence, hits, &failure)));
    LEAVES(current, assert_ok(seine_index_save(index, "/dev/null", &failure)));
    LEAVES(current,
           assert_ok(seine_compare_tiles(NULL, index, &compare, take_tile, NULL, &failure)));
    LEAVES(current, assert_ok(seine_pairs(index, &compare, &failure)));
    LEAVES(current, seine_index_close(index));
    LEAVES(current, assert_ok(seine_index_build(own, &params, &build, NULL, &failure)));
    LEAVES(current, assert_ok(seine_index_open(own, INDEX, &index, &failure)));
    LEAVES(current, assert_ok(seine_index_verify(index, &failure)));
    LEAVES(current, assert_ok(seine_index_load(index, &failure)));
    LEAVES(current, assert_ok(seine_query(index, &query, &failure)));
    LEAVES(current, assert_ok(seine_screen(index, &screen, &failure)));
    LEAVES(current, assert_ok(seine_search(index, &inputs, false, &compare, &failure)));
    LEAVES(current, seine_index_close(index));
    LEAVES(current, seine_context_destroy(own));
    seine_free(json);
    release_all();
}

/* A second context on the one GPU stands in for another device. */
static void the_current_device_is_left_as_it_was(void **state) {
    (void)state;
    if (!context->driver.set_current) skip();
    void *library = dlopen("libcuda.so.1", RTLD_NOW), *callers;
    int (*create)(void **, unsigned, int) = dlsym(library, "cuCtxCreate_v2");
    assert_int_equal(create(&callers, 0, 0), 0);
    make_every_call(callers);
    assert_int_equal(context->driver.set_current(NULL), 0);
    make_every_call(NULL);
}

static void indexes_of_two_contexts_are_compared_on_the_references(void **state) {
    (void)state;
    seine_context *other;
    seine_index *here, *there;
    seine_context_options options = {.backend = SEINE_BACKEND_CPU, .device_memory_bytes = 1};
    assert_ok(seine_context_create(&options, &other, &failure));
    assert_ok(seine_index_open(context, INDEX, &here, &failure));
    assert_ok(seine_index_open(other, INDEX, &there, &failure));
    uint64_t in_use = context->allocator.bytes_in_use;
    assert_ok(
        seine_compare_tiles(there, here, &(seine_compare_options){0}, take_tile, NULL, &failure));
    assert_int_equal(other->allocator.bytes_in_use, 0);
    seine_index_close(here);
    assert_int_equal(context->allocator.bytes_in_use, in_use);
    seine_index_close(there);
    seine_context_destroy(other);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_summary_covers_its_own_call),
        cmocka_unit_test(a_missing_or_wrong_path_is_refused),
        cmocka_unit_test(a_cancelled_call_leaves_nothing_and_the_context_goes_on),
        cmocka_unit_test(a_call_that_waits_on_a_pipe_can_be_cancelled),
        cmocka_unit_test(a_context_works_on_whenever_a_call_was_cancelled),
        cmocka_unit_test(a_chosen_gpu_is_never_swapped_for_another),
        cmocka_unit_test(the_current_device_is_left_as_it_was),
        cmocka_unit_test(indexes_of_two_contexts_are_compared_on_the_references)};
    open_context();
    char folder[] = "/tmp/seine-contexts-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder)) return EXIT_FAILURE;
    int n_failed = cmocka_run_group_tests(tests, NULL, NULL);
    return finish(n_failed || rmdir(folder));
}
