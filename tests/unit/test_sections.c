/* A stream decoded in sections, against what was packed, and on damage against the library alone.
 * Sections are tiny, so that small inputs cross every kind of boundary. */
#include "src/base/text.h"
#include "tests/unit/gzip_samples.h"
#include "tests/unit/packed_inputs.h"

static const seine_simd *any_simd_level(void) {
    static const char *const names[] = {"portable", "avx2", "avx512"};
    const seine_simd *simd;
    setenv("SEINE_SIMD", names[roll(0, 2)], 1);
    return seine_simd_choose(&simd, &failure) ? context->simd : simd;
}

static decoding in_sections(const seine_buffer *bytes, size_t section_bytes, bool piped) {
    seine_decoding_threads threads = {
        .simd = any_simd_level(), .section_bytes = section_bytes, .n_threads = roll(3, 16)};
    open_pipe fed;
    named_fd file = make_file(bytes);
    if (piped) start_pipe(&fed, bytes);
    decoding_order order = {.path = piped ? fed.end.path : file.path,
                            .most_room = roll(3000, 30000),
                            .random = &dice,
                            .threads = &threads};
    decoding result = decode_on_host(&order, roll(0, 1));
    if (piped) finish_pipe(&fed);
    close(file.fd);
    return result;
}

/* If a guess failed or the library took over, few sections would be left for helpers. */
static void expect_help_all_the_way(seine_buffer *packed, seine_buffer *text, size_t section_bytes,
                                    size_t longest_section) {
    decoding result = in_sections(packed, section_bytes, roll(0, 1));
    assert_in_range(result.n_helped, text->size / longest_section, UINT_MAX);
    expect_text(result, text->data, text->size);
    seine_buffer_free(text);
    seine_buffer_free(packed);
}

static void whatever_zlib_packs_comes_back(void **state) {
    (void)state;
    for (unsigned round = 0; round < 100; round++) {
        seine_buffer text = sample_text(round % N_TEXT_KINDS, roll(0, round % 7 ? 200000 : 300));
        seine_buffer packed = sample_gzip(&text, round % N_LAYOUTS);
        expect_text(in_sections(&packed, roll(1, 1 + (unsigned)packed.size / 4), round % 3 == 0),
                    text.data, text.size);
        seine_buffer_free(&text);
        seine_buffer_free(&packed);
    }
}

static void helpers_decode_all_of_one_member_and_of_many(void **state) {
    (void)state;
    static const size_t member_sizes[] = {600000, 50000, 1000};
    for (unsigned i = 0; i < 3; i++) {
        seine_buffer text = sample_text(READS, member_sizes[0]), packed = {0};
        for (size_t at = 0; at < text.size; at += member_sizes[i])
            add_member(&packed, text.data + at, member_sizes[i],
                       (packing){.level = 4, .memory_level = 3});
        expect_help_all_the_way(&packed, &text, 10000, 15000);
    }
}

static void helpers_decode_this_program(void **state) {
    seine_buffer text = sample_text(READS, 3000000), packed = {0};
    if (add_output_of(*state, &text, &packed)) {
        expect_help_all_the_way(&packed, &text, 200000, 400000);
        return;
    }
    seine_buffer_free(&text);
    seine_buffer_free(&packed);
    skip();
}

#define WRITER(command) \
    {.name = (command), .test_func = helpers_decode_this_program, .initial_state = (command)}

/* Stored inside a member, gzip is full of starts that look right. */
static void false_starts_are_passed_over(void **state) {
    (void)state;
    seine_buffer reads = sample_text(READS, 20000), inner = sample_gzip(&reads, USUAL_MEMBERS);
    seine_buffer text = {0}, packed = {0};
    for (unsigned i = 0; i < 40; i++) {
        seine_buffer more = sample_text(READS, 60000);
        add_member(&packed, more.data, more.size, (packing){.level = 1, .memory_level = 3});
        add_member(&packed, inner.data, 1500, (packing){.memory_level = 1});
        seine_buffer_add(&text, more.data, more.size);
        seine_buffer_add(&text, inner.data, 1500);
        seine_buffer_free(&more);
    }
    expect_help_all_the_way(&packed, &text, 40000, 60000);
    seine_buffer_free(&reads);
    seine_buffer_free(&inner);
}

static void stored_and_fixed_blocks_are_left_to_the_library(void **state) {
    (void)state;
    for (int level = 0; level < 2; level++) {
        seine_buffer text = sample_text(READS, 600000), packed = {0};
        add_member(&packed, text.data, text.size,
                   (packing){.level = level, .memory_level = 4, .strategy = Z_FIXED});
        decoding result = in_sections(&packed, 10000, level);
        assert_int_equal(result.n_helped, 0);
        expect_text(result, text.data, text.size);
        seine_buffer_free(&text);
        seine_buffer_free(&packed);
    }
}

static void busy_threads_leave_a_file_to_the_library_unless_it_is_the_longest(void **state) {
    (void)state;
    seine_buffer text = sample_text(READS, 400000), packed = {0};
    add_member(&packed, text.data, text.size, (packing){.level = 1, .memory_level = 2});
    named_fd file = make_file(&packed);
    for (unsigned by_size = 1; by_size <= 8; by_size *= 8) {
        seine_decoding_threads threads = {.simd = context->simd,
                                          .section_bytes = 1000,
                                          .n_threads = 1,
                                          .n_threads_by_size = by_size};
        decoding_order order = {
            .path = file.path, .most_room = 5000, .random = &dice, .threads = &threads};
        decoding result = decode_on_host(&order, false);
        assert_int_equal(result.n_helped > 0, by_size > 1);
        expect_text(result, text.data, text.size);
    }
    close(file.fd);
    seine_buffer_free(&text);
    seine_buffer_free(&packed);
}

/* The cell that was sized for the reads holds more of the gap's text than a section may. */
static void a_sudden_gap_is_cut_into_sections(void **state) {
    (void)state;
    enum { READS_BYTES = 400000, GAP_BYTES = 24 << 20 };
    seine_buffer text = sample_text(READS, READS_BYTES), packed = {0};
    memset(seine_buffer_room(&text, GAP_BYTES + READS_BYTES), 'N', GAP_BYTES);
    text.size += GAP_BYTES;
    seine_buffer_add(&text, text.data, READS_BYTES);
    add_member(&packed, text.data, text.size, (packing){.level = 4, .memory_level = 6});
    expect_help_all_the_way(&packed, &text, 100000, 2 << 20);
}

static seine_buffer members_of(const seine_codec *codec, const seine_buffer *text, unsigned most) {
    seine_buffer packed = {0};
    for (size_t at = 0, size; at < text->size; at += size) {
        size = seine_min(roll(0, most), text->size - at);
        codec->encode(text->data + at, size, &packed);
        if (codec == &seine_zstd && !roll(0, 3))
            seine_buffer_add(&packed, "\x50\x2A\x4D\x18\4\0\0\0skip", 12);
        if (codec == &seine_xz && !roll(0, 3)) seine_buffer_add(&packed, "\0\0\0\0", 4);
    }
    return packed;
}

static void helpers_decode_the_members_of(void **state) {
    const seine_codec *codec = *state;
    if (!codec->decode) skip();
    seine_buffer text = sample_text(READS, 400000), packed = members_of(codec, &text, 8000);
    expect_help_all_the_way(&packed, &text, 5000, 15000);
}

static unsigned n_damages(void) { return (unsigned)seine_env_integer("SEINE_TEST_DAMAGES", 600); }

/* Does some damage, and says whether that was refused. */
static bool expect_the_same_verdict(const seine_buffer *packed) {
    seine_buffer damaged = {0};
    seine_buffer_add(&damaged, packed->data, packed->size);
    do_damage(&damaged);
    named_fd file = make_file(&damaged);
    decoding alone = decode_on_host(
        &(decoding_order){.path = file.path, .most_room = 50000, .random = &dice}, false);
    decoding helped = in_sections(&damaged, roll(1, 1 + (unsigned)packed->size), !roll(0, 3));
    if (!decodings_agree(&alone, &helped))
        fail_msg("%zu bytes and '%s' alone, but %zu and '%s'", alone.text.size, alone.error.message,
                 helped.text.size, helped.error.message);
    close(file.fd);
    seine_buffer_free(&alone.text);
    seine_buffer_free(&helped.text);
    seine_buffer_free(&damaged);
    return alone.status != SEINE_OK;
}

/* liblzma's own threads take the blocks of one stream. */
static void xz_in_blocks_is_the_same_on_threads(void **state) {
    (void)state;
    if (!seine_xz.begin_on_threads) skip();
    seine_buffer text = sample_text(READS, 100000), packed = {0};
    bool is_installed = add_output_of("xz -0 -T2 --block-size=9000", &text, &packed);
    if (is_installed) expect_text(in_sections(&packed, 5000, false), text.data, text.size);
    for (unsigned round = 0; is_installed && round < n_damages() / 20; round++)
        expect_the_same_verdict(&packed);
    seine_buffer_free(&text);
    seine_buffer_free(&packed);
    if (!is_installed) skip();
}

static void damage_gets_the_librarys_verdict_in(void **state) {
    const seine_codec *codec = *state;
    if (!codec->decode) skip();
    unsigned n_rounds = n_damages(), n_failed = 0;
    if (codec != &seine_gzip) n_rounds /= 6;
    seine_buffer text = {0}, packed = {0};
    for (unsigned round = 0; round < n_rounds; round++) {
        if (round % 20 == 0) {
            seine_buffer_free(&text);
            seine_buffer_free(&packed);
            text = sample_text(round / 20 % N_TEXT_KINDS,
                               roll(10000, codec == &seine_gzip ? 90000 : 30000));
            packed = codec == &seine_gzip ? sample_gzip(&text, round / 20 % N_LAYOUTS)
                                          : members_of(codec, &text, 4000);
        }
        n_failed += expect_the_same_verdict(&packed);
    }
    assert_in_range(n_failed, n_rounds * 3 / 4, n_rounds);
    seine_buffer_free(&text);
    seine_buffer_free(&packed);
}

#define OF_CODEC(test, codec) \
    {.name = #test "_" #codec, .test_func = (test), .initial_state = (void *)&seine_##codec}

/* With its own text as the dictionary, a second member refers to the first and has the right CRC.
 */
static void a_member_may_not_refer_to_the_one_before(void **state) {
    (void)state;
    seine_buffer text = sample_text(READS, 30000), packed = {0};
    add_member(&packed, text.data, text.size, (packing){.level = 6, .memory_level = 2});
    uint32_t trailer[2] = {seine_gzip_crc(0, text.data, text.size), (uint32_t)text.size};
    seine_buffer_add(&packed, "\x1F\x8B\x08\0\0\0\0\0\0\3", 10);
    z_stream stream = {.next_in = (Bytef *)text.data, .avail_in = 30000, .avail_out = 30000};
    stream.next_out = (Bytef *)seine_buffer_room(&packed, stream.avail_out);
    assert_int_equal(deflateInit2(&stream, 6, Z_DEFLATED, -MAX_WBITS, 2, Z_DEFAULT_STRATEGY), Z_OK);
    assert_int_equal(deflateSetDictionary(&stream, (Bytef *)text.data + 20000, 10000), Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    packed.size += stream.total_out;
    deflateEnd(&stream);
    seine_buffer_add(&packed, trailer, sizeof trailer);
    for (size_t section_bytes = 100; section_bytes < 200000; section_bytes *= 2) {
        decoding result = in_sections(&packed, section_bytes, true);
        assert_non_null(strstr(result.error.message, "invalid data"));
        seine_buffer_free(&result.text);
    }
    seine_buffer_free(&text);
    seine_buffer_free(&packed);
}

int main(void) {
    open_context();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whatever_zlib_packs_comes_back),
        cmocka_unit_test(helpers_decode_all_of_one_member_and_of_many),
        WRITER("gzip -1"),
        WRITER("pigz -4"),
        WRITER("igzip -1"),
        WRITER("igzip -3"),
        WRITER("libdeflate-gzip -3"),
        cmocka_unit_test(false_starts_are_passed_over),
        cmocka_unit_test(stored_and_fixed_blocks_are_left_to_the_library),
        cmocka_unit_test(busy_threads_leave_a_file_to_the_library_unless_it_is_the_longest),
        cmocka_unit_test(a_sudden_gap_is_cut_into_sections),
        cmocka_unit_test(a_member_may_not_refer_to_the_one_before),
        OF_CODEC(helpers_decode_the_members_of, zstd),
        OF_CODEC(helpers_decode_the_members_of, xz),
        OF_CODEC(helpers_decode_the_members_of, bzip2),
        cmocka_unit_test(xz_in_blocks_is_the_same_on_threads),
        OF_CODEC(damage_gets_the_librarys_verdict_in, gzip),
        OF_CODEC(damage_gets_the_librarys_verdict_in, zstd),
        OF_CODEC(damage_gets_the_librarys_verdict_in, xz),
        OF_CODEC(damage_gets_the_librarys_verdict_in, bzip2),
    };
    cmocka_set_test_filter(getenv("SEINE_TEST_ONLY"));
    return finish(cmocka_run_group_tests(tests, NULL, NULL));
}
