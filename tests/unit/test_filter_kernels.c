/* The filter kernels against the oracle, bit for bit. */
#include "tests/unit/oracle.h"
#include "tests/unit/support.h"

typedef struct {
    seine_filter filter; /* on the device */
    uint64_t *main, *overflow;
    size_t width;
} trial;

static bool covers(const uint64_t *block, const uint64_t bits[4]) {
    return !((bits[0] & ~block[0]) | (bits[1] & ~block[1]) | (bits[2] & ~block[2]) |
             (bits[3] & ~block[3]));
}

static void enter(uint64_t *block, const uint64_t bits[4]) {
    for (unsigned word = 0; word < 4; word++)
        block[word] |= bits[word];
}

static seine_tier make_tier(unsigned n_blocks) {
    return (seine_tier){
        .words = on_device(NULL, 32ULL * n_blocks), .n_blocks = n_blocks, .count = n_blocks};
}

static void assert_tier_equal(const seine_tier *tier, const uint64_t *expected) {
    uint64_t *found = zeroed(32 * tier->count);
    fetch(found, tier->words, 32 * tier->count);
    assert_memory_equal(found, expected, 32 * tier->count);
}

typedef enum { MISS, HIT, DOUBTFUL } answer;

static answer expected_answer(const trial *self, const char *letters, size_t n_left) {
    const seine_filter *filter = &self->filter;
    uint64_t bits[4];
    if (!oracle_is_kmer(&filter->shape, letters, n_left)) return MISS;
    uint64_t block = oracle_main(&filter->shape, letters, filter->main.n_blocks, bits);
    if (!covers(self->main + 4 * block, bits)) return MISS;
    return seine_block_fill(self->main + 4 * block) > filter->crowded_above ? DOUBTFUL : HIT;
}

static void fill_both_tiers(trial *self, const char *letters, size_t size) {
    const seine_filter *filter = &self->filter;
    const seine_backend *backend = context->backend;
    seine_kmers kmers = kmers_of(letters, size, &filter->shape), crowded = kmers;
    uint64_t bits[4], *doubtful = on_device(NULL, 8 * seine_plane_words(kmers.n_positions));
    backend->filter->insert(context->stream, filter, &kmers);
    uint64_t *map = on_device(NULL, 8 * seine_plane_words(filter->main.n_blocks));
    backend->filter->mark_crowded(context->stream, filter->main.words, filter->main.n_blocks,
                                  filter->crowded_above, map);
    backend->filter->find_crowded(context->stream, filter, map, &kmers, doubtful);
    crowded.starts = doubtful;
    backend->filter->insert_overflow(context->stream, filter, &crowded);

    for (size_t at = 0; at < size; at += self->width)
        if (oracle_is_kmer(&filter->shape, letters + at, size - at))
            enter(self->main +
                      4 * oracle_main(&filter->shape, letters + at, filter->main.n_blocks, bits),
                  bits);
    for (size_t at = 0; at < size; at += self->width)
        if (expected_answer(self, letters + at, size - at) == DOUBTFUL)
            enter(self->overflow + 4 * oracle_overflow(&filter->shape, letters + at,
                                                       filter->overflow.n_blocks, bits),
                  bits);
    assert_tier_equal(&filter->main, self->main);
    assert_tier_equal(&filter->overflow, self->overflow);
}

static void check_lookup(const trial *self, const seine_kmers *kmers, const char *letters,
                         size_t size) {
    const seine_filter *filter = &self->filter;
    size_t plane_bytes = 8 * seine_plane_words(kmers->n_positions);
    uint64_t *hits = on_device(NULL, plane_bytes), *doubtful = on_device(NULL, plane_bytes),
             *found = zeroed(plane_bytes);
    context->backend->memory->fill(context->stream, hits, 0xFF, plane_bytes);
    context->backend->memory->fill(context->stream, doubtful, 0xFF, plane_bytes);
    context->backend->filter->lookup(context->stream, filter, kmers, hits, doubtful);
    fetch(found, hits, plane_bytes);
    for (size_t i = 0; i < 8 * plane_bytes; i++) {
        size_t at = seine_min(i * self->width, size);
        answer expected = expected_answer(self, letters + at, size - at);
        if (expected == DOUBTFUL) {
            uint64_t bits[4], block = oracle_overflow(&filter->shape, letters + at,
                                                      filter->overflow.n_blocks, bits);
            expected = covers(self->overflow + 4 * block, bits) ? HIT : MISS;
        }
        assert_int_equal(bit_at(found, i), expected == HIT);
    }
}

static void check_shape(seine_shape shape, size_t n_symbols) {
    unsigned n_main = roll(1, (unsigned)n_symbols / 6 + 1),
             n_overflow = roll(1, (unsigned)n_symbols / 20 + 1);
    trial self = {{shape, make_tier(n_main), make_tier(n_overflow), roll(60, 256)},
                  zeroed(32ULL * n_main),
                  zeroed(32ULL * n_overflow),
                  seine_letters_per_symbol(shape.symbol_bits)};
    size_t size = n_symbols * self.width + roll(0, (unsigned)self.width - 1);
    char *letters = random_letters(shape.symbol_bits, size, roll(0, 1) * roll(0, 20));
    fill_both_tiers(&self, letters, size);

    const char *foreign = random_letters(shape.symbol_bits, size, 2);
    for (size_t at = 0; at < size; at += roll(1, 900)) {
        size_t length = seine_min(size - at, roll(0, 20) ? roll(1, 200) : 2000);
        memcpy(letters + at, foreign + at, length);
    }
    seine_kmers kmers = kmers_of(letters, size, &shape);
    check_lookup(&self, &kmers, letters, size);
    release_all();
}

static void specialised_shapes_equal_the_oracle(void **state) {
    (void)state;
    for (unsigned m = 16; m <= 23; m++)
        check_shape((seine_shape){SEINE_DNA_BITS, true, 31, 28, m, 4}, roll(12000, 30000));
}

static void random_shapes_equal_the_oracle(void **state) {
    (void)state;
    static const unsigned widths[] = {SEINE_DNA_BITS, SEINE_DNA_BITS, SEINE_PROTEIN_BITS,
                                      SEINE_CODON_BITS};
    for (unsigned i = 0; i < 120; i++)
        check_shape(random_shape(widths[i % 4]), roll(1, 7000));
}

static void extreme_shapes_equal_the_oracle(void **state) {
    (void)state;
    for (unsigned corner = 0; corner < 8; corner++)
        check_shape((seine_shape){SEINE_DNA_BITS, corner & 1, 32, corner & 2 ? 32 : 1,
                                  corner & 4 ? 32 : 1, 16},
                    5000);
}

static void batches_end_at_every_offset(void **state) {
    (void)state;
    for (size_t n_symbols = 0; n_symbols < 1100; n_symbols += n_symbols == 70 ? 920 : 1)
        check_shape(n_symbols % 2 ? (seine_shape){SEINE_DNA_BITS, true, 31, 28, 19, 4}
                                  : random_shape(SEINE_PROTEIN_BITS),
                    n_symbols);
}

static void fills_are_counted_and_words_are_ored(void **state) {
    (void)state;
    enum { N_BLOCKS = 5000, N_WORDS = 4 * N_BLOCKS };
    uint64_t *words = zeroed(3 * 8 * N_WORDS), *merged = zeroed(8 * N_WORDS), expected[257] = {0},
             found[257];
    for (unsigned i = 0; i < 3 * N_WORDS; i++)
        words[i] = i % N_WORDS < 4 ? UINT64_MAX : seine_random_next(&dice) >> roll(0, 63);
    uint64_t *device = on_device(words, 3 * 8 * N_WORDS),
             *histogram = on_device(NULL, sizeof found);
    context->backend->memory->or_words(context->stream, device, device + N_WORDS, 2, N_WORDS);
    context->backend->filter->count_fill(context->stream, device, N_BLOCKS, histogram);
    fetch(merged, device, 8 * N_WORDS);
    fetch(found, histogram, sizeof found);
    for (unsigned i = 0; i < N_WORDS; i++) {
        assert_int_equal(merged[i], words[i] | words[i + N_WORDS] | words[i + 2 * N_WORDS]);
        if (i % 4 == 0) expected[seine_block_fill(merged + i)]++;
    }
    assert_memory_equal(found, expected, sizeof found);
    release_all();
}

static void ranges_with_a_bit_are_found(void **state) {
    (void)state;
    enum { N_RANGES = 600, LONGEST = 9000 };
    uint32_t begins[N_RANGES + 1] = {0};
    uint8_t expected[N_RANGES], found[N_RANGES];
    uint64_t *plane = zeroed(N_RANGES * LONGEST / 8);
    for (unsigned i = 0; i < N_RANGES; i++) {
        begins[i + 1] = begins[i] + roll(1, roll(0, 1) ? 70 : LONGEST);
        uint32_t places[] = {begins[i], roll(begins[i], begins[i + 1] - 1), begins[i + 1] - 1};
        uint32_t at = places[roll(0, 2)];
        expected[i] = (uint8_t)roll(0, 1);
        plane[at / 64] |= (uint64_t)expected[i] << at % 64;
    }
    uint8_t *marked = on_device(NULL, N_RANGES);
    context->backend->filter->find_marked(context->stream,
                                          on_device(plane, 8 * seine_plane_words(begins[N_RANGES])),
                                          on_device(begins, sizeof begins), N_RANGES, marked);
    fetch(found, marked, N_RANGES);
    assert_memory_equal(found, expected, N_RANGES);
    release_all();
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(specialised_shapes_equal_the_oracle),
                                       cmocka_unit_test(random_shapes_equal_the_oracle),
                                       cmocka_unit_test(extreme_shapes_equal_the_oracle),
                                       cmocka_unit_test(batches_end_at_every_offset),
                                       cmocka_unit_test(ranges_with_a_bit_are_found),
                                       cmocka_unit_test(fills_are_counted_and_words_are_ored)};
    open_context();
    return finish(cmocka_run_group_tests(tests, NULL, NULL));
}
