/* The marker table kernels, against plain loops over the reads' letters. */
#include <string.h>

#include "tests/unit/support.h"

enum { GENOME = 20000, N_FRAGMENTS = 700, LONGEST = 700, LEVEL = 2, N_FILTER_WORDS = 40 };

typedef struct {
    seine_marker *markers, *on_device;
    uint32_t count, *device_count;
    seine_kmers kmers;
} marked;

static marked mark(const char *letters, size_t size) {
    uint64_t *words = on_device(NULL, seine_packed_words(size, SEINE_DNA_BITS) * 8);
    uint64_t *gaps = on_device(NULL, seine_plane_words(size) * 8);
    context->backend->filter->pack(context->stream, SEINE_DNA_BITS, on_device(letters, size), size,
                                   words, gaps);
    marked found = {.markers = zeroed(size * sizeof(seine_marker)),
                    .on_device = on_device(NULL, size * sizeof(seine_marker)),
                    .device_count = on_device(NULL, 4),
                    .kmers = {.words = words,
                              .n_words = seine_packed_words(size, SEINE_DNA_BITS),
                              .n_positions = size}};
    seine_extract_job job = {.gaps = gaps,
                             .level = LEVEL,
                             .capacity = (uint32_t)size,
                             .scratch = on_device(NULL, seine_extract_scratch_words(size) * 8),
                             .markers = found.on_device,
                             .n_markers = found.device_count};
    context->backend->markers->extract(context->stream, &found.kmers, &job);
    fetch(&found.count, found.device_count, 4);
    fetch(found.markers, found.on_device, found.count * sizeof(seine_marker));
    return found;
}

static char genome[GENOME];

/* Reads laid out as a batch, and their markers. */
typedef struct {
    char *text;
    uint32_t begins[2 * N_FRAGMENTS + 1], n_records, n_mates, n_windows;
    marked found;
} batch;

static char *add_read(batch *reads, uint32_t start, uint32_t length, bool is_reverse) {
    if (!reads->text) reads->text = zeroed(2 * N_FRAGMENTS * (LONGEST + 1));
    char *read = reads->text + reads->begins[reads->n_records];
    for (uint32_t i = 0; i < length; i++)
        read[i] =
            (char)(is_reverse ? complement(genome[start + length - 1 - i]) : genome[start + i]);
    reads->begins[reads->n_records + 1] = reads->begins[reads->n_records] + length + 1;
    reads->n_records++;
    reads->n_windows += length > 30 ? length - 30 : 0;
    return read;
}

static seine_marker_table table_of(uint64_t n_slots) {
    return (seine_marker_table){.slots = on_device(NULL, n_slots * sizeof(seine_marker_slot)),
                                .n_slots = n_slots};
}

/* Gives the slots that were free. */
static uint32_t count_reads(const seine_marker_table *table, const batch *reads) {
    seine_count_totals totals = {7, 7};
    seine_count_job job = {.markers = reads->found.on_device,
                           .begins = on_device(reads->begins, sizeof reads->begins),
                           .n_markers = reads->found.count,
                           .n_fragments = reads->n_records / reads->n_mates,
                           .n_mates = reads->n_mates,
                           .totals = on_device(&totals, sizeof totals)};
    context->backend->marker_table->count(context->stream, table, &reads->found.kmers, &job);
    fetch(&totals, job.totals, sizeof totals);
    assert_int_equal(totals.n_windows, reads->n_windows);
    return totals.n_new;
}

static seine_marker_count *look_up(const seine_marker_table *table, const marked *wanted) {
    uint64_t *kmers = zeroed(wanted->count * sizeof *kmers);
    for (uint32_t i = 0; i < wanted->count; i++)
        kmers[i] = seine_marker_kmer(wanted->markers[i]);
    size_t size = wanted->count * sizeof(seine_marker_count);
    seine_marker_count *counts = zeroed(size), *there = on_device(NULL, size);
    context->backend->marker_table->look_up(context->stream, table,
                                            on_device(kmers, wanted->count * sizeof *kmers),
                                            wanted->count, there);
    fetch(counts, there, size);
    return counts;
}

static uint32_t plain_hashed_bases(const char *text, const uint32_t *begin) {
    uint32_t length = begin[1] - begin[0] - 1, bases = 0;
    const char *at = text + begin[0] + (length > 600 ? length / 2 : length >= 40 ? 32 : 0);
    for (unsigned i = 0; i < 8 && length >= 8; i++)
        bases |= seine_base_code(at[i]) << 2 * i;
    return bases;
}

/* All but its starts. */
static seine_marker_count plain_count(const batch *reads, uint64_t kmer) {
    seine_marker_count count = {0};
    uint32_t hashes = 0, record = 0;
    for (const seine_marker *seen = reads->found.markers;
         seen < reads->found.markers + reads->found.count; seen++) {
        if (seine_marker_kmer(*seen) != kmer) continue;
        while (reads->begins[record + 1] <= seen->position)
            record++;
        const uint32_t *fragment = reads->begins + record - record % reads->n_mates;
        uint64_t bases = plain_hashed_bases(reads->text, fragment);
        if (reads->n_mates > 1) bases |= plain_hashed_bases(reads->text, fragment + 1) << 16;
        uint64_t hash = seine_mix64(bases + 1);
        seine_sampled_read read = {.priority = 2 * (hash >> 40) + record % reads->n_mates,
                                   .length = reads->begins[record + 1] - reads->begins[record] - 1,
                                   .offset = seen->position - reads->begins[record],
                                   .is_reverse = seine_marker_is_reverse(*seen)};
        count.read = seine_max(count.read, seine_pack_read(read));
        count.n_reads++;
        hashes |= seine_hash_bit((uint16_t)hash);
    }
    count.n_hashes = (uint16_t)seine_popcount32(hashes);
    return count;
}

/* The reads come from half of the genome, and nearly fill the table, so that probes wrap around. */
static void check_counting(uint32_t n_mates) {
    marked reference = mark(genome, GENOME);
    batch reads = {.n_mates = n_mates};
    for (uint32_t i = 0; i < N_FRAGMENTS * n_mates; i++) {
        uint32_t length = roll(0, roll(0, 1) ? 60 : LONGEST);
        add_read(&reads, roll(0, GENOME / 2 - length), length, roll(0, 1));
    }
    reads.found = mark(reads.text, reads.begins[reads.n_records]);
    uint32_t n_distinct = 0;
    seine_marker_count *expected = zeroed(reference.count * sizeof *expected);
    for (uint32_t i = 0; i < reference.count; i++) {
        expected[i] = plain_count(&reads, seine_marker_kmer(reference.markers[i]));
        n_distinct += expected[i].n_reads > 0;
    }
    assert_in_range(n_distinct, 200, reference.count - 200);
    seine_marker_table table = table_of(n_distinct + 2);
    assert_int_equal(count_reads(&table, &reads), n_distinct);
    seine_marker_count *found = look_up(&table, &reference);
    for (uint32_t i = 0; i < reference.count; i++) {
        assert_in_range(found[i].n_starts, expected[i].n_reads > 0, expected[i].n_reads);
        expected[i].n_starts = found[i].n_starts;
    }
    assert_memory_equal(found, expected, reference.count * sizeof *found);

    /* A filter keeps every other marker, whether slots are merged or reads are counted. */
    uint64_t filter[N_FILTER_WORDS] = {0};
    for (uint32_t i = 0; i < reference.count; i += 2) {
        uint64_t key = seine_marker_key(seine_marker_kmer(reference.markers[i]));
        filter[seine_marker_filter_word(key, N_FILTER_WORDS)] |= seine_marker_filter_bits(key);
    }
    seine_marker_table filtered = table_of(3 * n_distinct);
    filtered.filter = on_device(filter, sizeof filter);
    filtered.n_filter_words = N_FILTER_WORDS;
    uint32_t n_new = 7, *counter = on_device(&n_new, sizeof n_new);
    context->backend->marker_table->merge(context->stream, &filtered, table.slots,
                                          (uint32_t)table.n_slots, counter);
    fetch(&n_new, counter, sizeof n_new);
    assert_in_range(n_new, n_distinct / 2 - 5, n_distinct * 2 / 3);
    assert_int_equal(count_reads(&filtered, &reads), 0);
    found = look_up(&filtered, &reference);
    for (uint32_t i = 0; i < reference.count; i += 2) {
        expected[i].n_reads *= 2;
        assert_memory_equal(found + i, expected + i, sizeof *found);
    }
    release_all();
}

static void single_reads_are_counted(void **state) {
    (void)state;
    check_counting(1);
}

static void mates_share_their_hash(void **state) {
    (void)state;
    check_counting(2);
}

/* The fragments lie apart. Each has copies that are trimmed, have an error, or swap their mates. */
static void a_fragment_and_its_duplicates_have_one_start(void **state) {
    (void)state;
    batch reads = {.n_mates = 2};
    for (uint32_t start = 0; start + 400 < GENOME; start += 400) {
        uint32_t size = roll(0, 1) ? 150 : roll(340, 400);
        for (unsigned copy = 0; copy < 4; copy++) {
            for (unsigned mate = 0; mate < 2; mate++) {
                bool is_reverse = mate != copy % 2;
                uint32_t trimmed = size > 150 ? roll(0, SEINE_START_SLACK) : 0;
                char *read = add_read(&reads, is_reverse ? start + size - 150 : start + trimmed,
                                      150 - trimmed, is_reverse);
                char *wrong = read + roll(0, 149 - trimmed);
                *wrong = complement(*wrong);
            }
        }
    }
    reads.found = mark(reads.text, reads.begins[reads.n_records]);
    marked reference = mark(genome, GENOME);
    seine_marker_table table = table_of(reads.found.count + 1);
    count_reads(&table, &reads);
    seine_marker_count *found = look_up(&table, &reference);
    uint32_t n_in_both_mates = 0;
    for (uint32_t i = 0; i < reference.count; i++) {
        assert_int_equal(found[i].n_starts, found[i].n_reads > 0);
        n_in_both_mates += found[i].n_reads > 4;
    }
    assert_true(n_in_both_mates > 30);
    release_all();
}

static void starts_that_lie_apart_are_counted_around_the_ring(void **state) {
    (void)state;
    for (unsigned turn = 0; turn < SEINE_START_BITS; turn++) {
        const uint64_t patterns[] = {0, 0xF, 0x11, 0x1000000B00000905, UINT64_MAX};
        const unsigned counts[] = {0, 1, 2, 4, 16};
        for (unsigned i = 0; i < sizeof counts / sizeof *counts; i++)
            assert_int_equal(
                seine_count_starts(patterns[i] << turn | patterns[i] >> 1 >> (63 - turn)),
                counts[i]);
    }
}

static void the_hash_bits_have_the_chances_that_the_model_takes(void **state) {
    (void)state;
    uint32_t counts[SEINE_HASH_BITS] = {0};
    for (uint32_t hash = 0; hash < 65536; hash++)
        counts[__builtin_ctz(seine_hash_bit((uint16_t)hash))]++;
    for (unsigned bit = 0; bit < SEINE_HASH_BITS; bit++)
        assert_int_equal(counts[bit], seine_hash_bit_chance(bit));
}

int main(void) {
    open_context();
    for (unsigned i = 0; i < GENOME; i++)
        genome[i] = "ACGT"[roll(0, 3)];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(single_reads_are_counted),
        cmocka_unit_test(mates_share_their_hash),
        cmocka_unit_test(a_fragment_and_its_duplicates_have_one_start),
        cmocka_unit_test(starts_that_lie_apart_are_counted_around_the_ring),
        cmocka_unit_test(the_hash_bits_have_the_chances_that_the_model_takes),
    };
    return finish(cmocka_run_group_tests(tests, NULL, NULL));
}
