/* A mapped index inside a program that has its own signal handlers. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/index/index.h"
#include "tests/unit/support.h"

static char path[] = "/tmp/seine-mapping-XXXXXX";
static const char old_kmer[] = "GATTACAGGCTTCACGTTAGCCATGCAATCG",
                  new_kmer[] = "TTGACCGTAGGCATCAGGATCCATAGCGTAC";
static volatile sig_atomic_t n_signals;

static void count_signal(int number) {
    (void)number;
    n_signals++;
}

static seine_sequence sequence_of(const char *kmer) {
    return (seine_sequence){.letters = kmer, .length = strlen(kmer)};
}

static bool holds(seine_index *index, const char *kmer) {
    uint64_t hits = 0;
    seine_sequence sequence = sequence_of(kmer);
    assert_ok(seine_index_contains(index, &sequence, &hits, &failure));
    return hits;
}

static seine_index *open_mapped(void) {
    seine_index *index = NULL;
    seine_sequence sequence = sequence_of(old_kmer);
    assert_ok(
        seine_index_create(context, &(seine_params){.size_bytes = 1 << 20}, &index, &failure));
    assert_ok(seine_index_add_genome(index, "old", &sequence, &failure));
    assert_ok(seine_index_save(index, path, &failure));
    seine_index_close(index);
    assert_ok(seine_index_open(context, path, &index, &failure));
    assert_ok(seine_index_load(index, &failure));
    assert_non_null(index->mapped.mapping);
    return index;
}

static void inserting_changes_only_a_copy(void **state) {
    (void)state;
    seine_index *index = open_mapped(), *other = NULL;
    seine_sequence sequence = sequence_of(new_kmer);
    assert_ok(seine_index_open(context, path, &other, &failure));
    assert_ok(seine_index_insert(index, &sequence, &failure));
    assert_true(holds(other, old_kmer) && !holds(other, new_kmer));
    assert_ok(seine_index_save(other, path, &failure));
    assert_true(holds(other, old_kmer));
    assert_true(holds(index, old_kmer) && holds(index, new_kmer));
    seine_index_close(other);
    seine_index_close(index);
    assert_int_equal(context->allocator.bytes_in_use, 0);
}

static bool always(void *unused) { return !unused; }

static void a_cancelled_insert_can_be_tried_again(void **state) {
    (void)state;
    seine_index *index = open_mapped();
    seine_sequence sequence = sequence_of(new_kmer);
    context->group.cancel = (seine_stop){.requested = always};
    seine_status cancelled = seine_index_insert(index, &sequence, &failure);
    context->group.cancel = (seine_stop){0};
    assert_int_equal(cancelled, SEINE_STOPPED);
    assert_true(holds(index, old_kmer) && !holds(index, new_kmer));
    assert_ok(seine_index_insert(index, &sequence, &failure));
    assert_true(holds(index, old_kmer) && holds(index, new_kmer));
    seine_index_close(index);
}

static void a_cut_file_fails_every_call_and_spares_the_programs_handler(void **state) {
    (void)state;
    seine_index *index = open_mapped();
    void (*before)(int) = signal(SIGBUS, count_signal);
    seine_mapping_enter(index->mapped.mapping);
    assert_int_equal(raise(SIGBUS), 0);
    assert_ok(seine_mapping_leave(index->mapped.mapping, SEINE_OK, &failure));
    assert_int_equal(n_signals, 1);

    assert_int_equal(truncate(path, 0), 0);
    uint64_t hits;
    seine_sequence sequence = sequence_of(old_kmer);
    assert_int_not_equal(seine_index_contains(index, &sequence, &hits, &failure), SEINE_OK);
    assert_non_null(strstr(failure.message, "cut short"));
    assert_int_not_equal(seine_index_insert(index, &sequence, &failure), SEINE_OK);
    assert_int_not_equal(seine_index_save(index, path, &failure), SEINE_OK);
    assert_int_not_equal(seine_index_contains(index, &sequence, &hits, &failure), SEINE_OK);
    assert_int_equal(n_signals, 1);
    assert_true(signal(SIGBUS, before) == count_signal);
    seine_index_close(index);
}

static void the_programs_own_fault_still_ends_it(void **state) {
    (void)state;
    seine_index *index = open_mapped();
    pid_t child = fork();
    if (!child) {
        (void)signal(SIGBUS, SIG_DFL);
        seine_mapping_enter(index->mapped.mapping);
        const volatile char *lost = mmap(NULL, 1, PROT_READ, MAP_SHARED, memfd_create("", 0), 0);
        _exit(*lost);
    }
    int ending = 0;
    assert_int_equal(waitpid(child, &ending, 0), child);
    assert_true(WIFSIGNALED(ending) && WTERMSIG(ending) == SIGBUS);
    seine_index_close(index);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inserting_changes_only_a_copy),
        cmocka_unit_test(a_cancelled_insert_can_be_tried_again),
        cmocka_unit_test(a_cut_file_fails_every_call_and_spares_the_programs_handler),
        cmocka_unit_test(the_programs_own_fault_still_ends_it)};
    setenv("SEINE_TEST_BACKEND", "cpu", true);
    setenv("SEINE_MAP", "always", true);
    open_context();
    (void)fclose(open_temporary_stream(path));
    int n_failed = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(path);
    return finish(n_failed);
}
