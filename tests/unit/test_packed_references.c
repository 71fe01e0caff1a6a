/* Every k-mer that is stored comes back once, wherever it was kept and however it was moved. */
#include "src/build/packed_references.h"
#include "tests/unit/support.h"

enum { N_BATCHES = 6 };

/* Of a multiset of k-mers. */
typedef struct {
    uint64_t count, sum;
} digest;

static seine_kmers on_host(const seine_kmers *kmers) {
    seine_kmers copy = *kmers;
    size_t plane_bytes = 8 * seine_plane_words(kmers->n_positions);
    uint64_t *words = zeroed(8 * kmers->n_words), *starts = zeroed(plane_bytes);
    fetch(words, kmers->words, 8 * kmers->n_words);
    fetch(starts, kmers->starts, plane_bytes);
    copy.words = words;
    copy.starts = starts;
    return copy;
}

static void add_kmers(digest *all, const seine_kmers *kmers, const seine_shape *shape) {
    for (uint64_t at = 0; at < kmers->n_positions; at++) {
        if (!bit_at(kmers->starts, at)) continue;
        all->count++;
        all->sum += seine_mix64(seine_window(kmers, at, shape->symbol_bits) &
                                seine_low_bits(shape->k * shape->symbol_bits));
    }
}

static digest fill(seine_packed_references *packed, const seine_shape *shape,
                   unsigned most_letters) {
    digest given = {0};
    seine_mirror staging = {0};
    for (unsigned i = 0; i < N_BATCHES; i++) {
        size_t size = i ? roll(3, 30000) : most_letters;
        seine_kmers kmers = kmers_of(random_letters(shape->symbol_bits, size, 2), size, shape);
        seine_kmers copy = on_host(&kmers);
        add_kmers(&given, &copy, shape);
        assert_ok(i % 3 == 2 ? seine_references_add(packed, &copy, &failure)
                             : seine_references_add_from_device(packed, context->stream, &staging,
                                                                &kmers, &failure));
        release_all();
    }
    seine_mirror_free(&context->allocator, &staging);
    return given;
}

static void assert_holds(seine_packed_references *packed, const seine_shape *shape,
                         digest expected) {
    digest found = {0};
    seine_mirror batch = {0};
    uint64_t room = (uint64_t)context->batch_symbols * roll(1, 4);
    seine_taken_references taken;
    assert_ok(seine_mirror_reserve(&context->allocator, &batch,
                                   seine_references_bytes(room, shape->symbol_bits), &failure));
    for (seine_references_rewind(packed);; release_all()) {
        assert_ok(seine_references_next(packed, context->stream, &batch, room, &taken, &failure));
        uint64_t n_symbols = taken.n_symbols;
        if (!n_symbols) break;
        assert_in_range(n_symbols, 1, room);
        seine_kmers kmers = seine_packed_kmers(batch.device, n_symbols, shape->symbol_bits);
        seine_kmers copy = on_host(&kmers);
        add_kmers(&found, &copy, shape);
    }
    seine_mirror_free(&context->allocator, &batch);
    assert_int_equal(found.count, expected.count);
    assert_int_equal(found.sum, expected.sum);
}

/* Returns what the device held at first. */
static uint64_t store_and_evict(unsigned bits, unsigned most_letters, uint64_t device_bytes,
                                uint64_t host_bytes) {
    seine_shape shape = {.symbol_bits = bits, .k = 64 / bits};
    uint64_t in_use = context->allocator.bytes_in_use;
    seine_packed_references packed;
    seine_references_init(&packed, context, bits);
    packed.on_device.budget_bytes = device_bytes;
    packed.arena.budget_bytes = host_bytes;
    digest given = fill(&packed, &shape, most_letters);
    uint64_t held_bytes = packed.on_device.held_bytes;
    assert_in_range(held_bytes, 0, device_bytes);
    const uint64_t limits[] = {held_bytes, held_bytes - (held_bytes > 0), 0};
    for (unsigned i = 0; i < 3; i++) {
        assert_ok(seine_references_leave_device(&packed, limits[i], &failure));
        assert_in_range(packed.on_device.held_bytes, 0, limits[i]);
        assert_holds(&packed, &shape, given);
    }
    seine_references_free(&packed);
    assert_int_equal(context->allocator.bytes_in_use, in_use);
    return held_bytes;
}

static void small_batches_in_every_medium(void **state) {
    (void)state;
    static const unsigned widths[] = {SEINE_DNA_BITS, SEINE_PROTEIN_BITS, SEINE_CODON_BITS};
    for (unsigned round = 0; round < 36; round++) {
        uint64_t device_bytes = round / 3 % 3 * 12000ULL;
        context->batch_symbols = roll(1, 5) * SEINE_GROUP_SYMBOLS;
        uint64_t held_bytes =
            store_and_evict(widths[round % 3], roll(3, 9000), device_bytes, roll(0, 60000));
        assert_int_equal(held_bytes > 0, device_bytes > 0);
    }
}

static void a_batch_of_several_downloads(void **state) {
    (void)state;
    context->batch_symbols = 1000 * SEINE_GROUP_SYMBOLS;
    assert_true(store_and_evict(SEINE_DNA_BITS, 9000000, 1 << 30, 1 << 30) > 3000000);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(small_batches_in_every_medium),
                                       cmocka_unit_test(a_batch_of_several_downloads)};
    open_context();
    return finish(cmocka_run_group_tests(tests, NULL, NULL));
}
