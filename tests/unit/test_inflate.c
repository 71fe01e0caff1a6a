/* The device decoder against what zlib and others packed, and on damage against the host's. */
#include "src/base/text.h"
#include "tests/unit/gzip_samples.h"
#include "tests/unit/inflate_routes.h"

static void whatever_zlib_packs_comes_back(void **state) {
    (void)state;
    for (unsigned round = 0; round < 100; round++) {
        seine_buffer text = sample_text(round % N_TEXT_KINDS, roll(0, round % 3 ? 400000 : 300));
        layout kind = round % N_LAYOUTS;
        seine_buffer packed = sample_gzip(&text, kind);
        uint64_t device = counted(SEINE_COUNT_DEVICE_INFLATED_BYTES),
                 host = counted(SEINE_COUNT_HOST_INFLATED_BYTES);
        expect_text(through_file_or_pipe(&packed), text.data, text.size);
        device = counted(SEINE_COUNT_DEVICE_INFLATED_BYTES) - device;
        host = counted(SEINE_COUNT_HOST_INFLATED_BYTES) - host;
        assert_int_equal(device + host, packed.size);
        if (kind < ANY_MEMBER && round % N_TEXT_KINDS != NOISE) assert_int_equal(host, 0);
        if (round % 7 == 0) expect_text(through_file_or_pipe(&text), text.data, text.size);
        seine_buffer_free(&text);
        seine_buffer_free(&packed);
    }
}

/* Stored inside a member, gzip is full of starts that look right. */
static void false_starts_are_passed_over(void **state) {
    (void)state;
    for (layout kind = 0; kind < N_LAYOUTS; kind++) {
        seine_buffer text = sample_text(READS, 200000), inner = sample_gzip(&text, kind),
                     outer = {0};
        add_member(&outer, inner.data, inner.size, (packing){.memory_level = 1});
        uint64_t host = counted(SEINE_COUNT_HOST_INFLATED_BYTES);
        expect_text(through_file_or_pipe(&outer), inner.data, inner.size);
        assert_int_equal(counted(SEINE_COUNT_HOST_INFLATED_BYTES), host);
        seine_buffer_free(&text);
        seine_buffer_free(&inner);
        seine_buffer_free(&outer);
    }
}

static void the_host_takes_a_member_with_no_findable_blocks_and_no_more(void **state) {
    (void)state;
    seine_buffer text = sample_text(READS, 3000000), packed = {0};
    add_member(&packed, text.data, 2000000,
               (packing){.level = 1, .memory_level = 8, .strategy = Z_FIXED});
    size_t first = packed.size;
    add_member(&packed, text.data + 2000000, 1000000, usual_packing());
    named_fd file = make_file(&packed);
    decoding_order order = {.path = file.path, .most_room = ROOM, .random = &dice};
    uint64_t host = counted(SEINE_COUNT_HOST_INFLATED_BYTES);
    expect_text(decode_on_device(&order, buffers[N_SIZES - 1], context->stream, room), text.data,
                text.size);
    assert_in_range(counted(SEINE_COUNT_HOST_INFLATED_BYTES) - host, first / 2, first);
    close(file.fd);
    seine_buffer_free(&text);
    seine_buffer_free(&packed);
}

static void expect_all_on_device(const seine_buffer *packed, const seine_buffer *text) {
    uint64_t host = counted(SEINE_COUNT_HOST_INFLATED_BYTES);
    named_fd file = make_file(packed);
    decoding_order order = {.path = file.path, .most_room = ROOM, .random = &dice};
    expect_text(decode_on_device(&order, buffers[N_SIZES - 1], context->stream, room), text->data,
                text->size);
    assert_int_equal(counted(SEINE_COUNT_HOST_INFLATED_BYTES), host);
    close(file.fd);
}

static void more_members_than_can_be_listed_stay_on_the_device(void **state) {
    (void)state;
    seine_buffer text = sample_text(READS, 150000), packed = {0};
    for (size_t at = 0; at < text.size; at += 50)
        add_bgzf_block(&packed, text.data + at, 50);
    add_bgzf_block(&packed, "", 0);
    expect_all_on_device(&packed, &text);
    seine_buffer_free(&text);
    seine_buffer_free(&packed);
}

/* The text packs to more than a section may hold, so blocks have to be found. */
static void this_program_is_read_on_the_device(void **state) {
    seine_buffer text = sample_text(READS, 1500000), packed = {0};
    bool absent = !add_output_of(*state, &text, &packed);
    if (!absent) expect_all_on_device(&packed, &text);
    seine_buffer_free(&text);
    seine_buffer_free(&packed);
    if (absent) skip();
}

#define WRITER(command) \
    {.name = (command), .test_func = this_program_is_read_on_the_device, .initial_state = (command)}

static void damage_gets_the_hosts_verdict(void **state) {
    (void)state;
    unsigned n_rounds = (unsigned)seine_env_integer("SEINE_TEST_DAMAGES", 2000), n_failed = 0;
    seine_buffer text = {0}, packed = {0}, damaged = {0};
    for (unsigned round = 0; round < n_rounds; round++) {
        if (round % 20 == 0) {
            seine_buffer_free(&text);
            seine_buffer_free(&packed);
            text = sample_text(round / 20 % N_TEXT_KINDS, roll(2000, round % 60 ? 30000 : 120000));
            packed = sample_gzip(&text, round / 20 % N_LAYOUTS);
        }
        damaged.size = 0;
        seine_buffer_add(&damaged, packed.data, packed.size);
        do_damage(&damaged);
        named_fd file = make_file(&damaged);
        decoding_order order = order_for(file.path);
        decoding host = decode_on_host(&order, roll(0, 1)), device = through_file_or_pipe(&damaged);
        if (!decodings_agree(&host, &device))
            fail_msg("round %u: %zu bytes and '%s' on the host, but %zu and '%s'", round,
                     host.text.size, host.error.message, device.text.size, device.error.message);
        n_failed += host.status != SEINE_OK;
        close(file.fd);
        seine_buffer_free(&host.text);
        seine_buffer_free(&device.text);
    }
    assert_in_range(n_failed, n_rounds * 3 / 4, n_rounds);
    seine_buffer_free(&text);
    seine_buffer_free(&packed);
    seine_buffer_free(&damaged);
}

static void a_range_gives_its_own_text(void **state) {
    (void)state;
    enum { N_BLOCKS = 12, BLOCK = 9000 };
    seine_buffer text = sample_text(READS, (size_t)N_BLOCKS * BLOCK), packed = {0};
    size_t starts[N_BLOCKS + 1] = {0};
    for (size_t i = 0; i < N_BLOCKS; i++) {
        add_bgzf_block(&packed, text.data + i * BLOCK, BLOCK);
        starts[i + 1] = packed.size;
    }
    add_bgzf_block(&packed, "", 0);
    named_fd files[] = {make_file(&text), make_file(&packed)};
    for (unsigned round = 0; round < 40; round++) {
        size_t first = roll(0, N_BLOCKS - 1), last = roll((unsigned)first + 1, N_BLOCKS);
        decoding_order order = order_for(files[round % 2].path);
        order.from = round % 2 ? starts[first] : first * BLOCK;
        order.to = round % 2 ? starts[last] : last * BLOCK;
        decoding result = round % 8 < 2 ? decode_on_host(&order, true) : through_device(&order);
        assert_false(result.lacked_end_block);
        expect_text(result, text.data + first * BLOCK, (last - first) * BLOCK);
    }
    close(files[0].fd);
    close(files[1].fd);
    seine_buffer_free(&text);
    seine_buffer_free(&packed);
}

static void small_files_are_decoded_together(void **state) {
    (void)state;
    enum { N_FILES = 24 };
    for (unsigned round = 0; round < 12; round++) {
        seine_buffer texts[N_FILES], expected = {0};
        named_fd files[N_FILES];
        seine_whole_file wholes[N_FILES];
        for (unsigned i = 0; i < N_FILES; i++) {
            texts[i] = sample_text(roll(0, GENOME), roll(1, 12000));
            seine_buffer packed = sample_gzip(texts + i, roll(0, ANY_MEMBER));
            if (i % 8 == 5) packed.data[packed.size - roll(1, 8)] ^= 1;
            if (i % 8 == 6) packed.size--;
            files[i] = make_file(i % 4 ? &packed : texts + i);
            wholes[i] = (seine_whole_file){.path = i == 7 ? "/" : files[i].path};
            seine_buffer_free(&packed);
        }
        bool roomy = round % 2;
        size_t most = roomy ? ROOM - round : roll(1, 90000), size;
        assert_ok(seine_device_decode_files(buffers[roomy ? N_SIZES - 1 : roll(1, N_SIZES - 1)],
                                            wholes, N_FILES, room + ROOM - most, most, &size,
                                            &failure));
        for (unsigned i = 0; i < N_FILES; i++) {
            bool is_bad = i % 8 == 5 || i % 8 == 6 || i == 7;
            if (roomy || is_bad) assert_int_equal(wholes[i].done, !is_bad);
            if (wholes[i].done) {
                assert_int_equal(wholes[i].offset, expected.size);
                assert_int_equal(wholes[i].size, texts[i].size);
                seine_buffer_add(&expected, texts[i].data, texts[i].size);
                seine_buffer_add_char(&expected, '\n');
            }
            close(files[i].fd);
            seine_buffer_free(texts + i);
        }
        decoding result = {0};
        fetch(seine_buffer_room(&result.text, size), room + ROOM - most, size);
        result.text.size = size;
        expect_text(result, expected.data, expected.size);
        seine_buffer_free(&expected);
    }
}

static void *help_fetch(void *shared) {
    seine_device_decoder *_Atomic *decoder = shared;
    for (seine_device_decoder *helped; (helped = *decoder); sched_yield())
        seine_device_decoder_fetch(helped);
    return NULL;
}

static void other_threads_may_fetch(void **state) {
    (void)state;
    seine_buffer text = sample_text(READS, 1000000), packed = sample_gzip(&text, USUAL_MEMBERS);
    named_fd file = make_file(&packed);
    decoding result = {0};
    seine_decoder *host = open_ordered(&(decoding_order){.path = file.path}, &result);
    seine_device_decoder *decoder;
    assert_ok(seine_device_decoder_open(buffers[1], host, (seine_stop){0}, (seine_wake){0},
                                        &decoder, &failure));
    assert_true(seine_device_decoder_can_fetch(decoder));
    seine_device_decoder *_Atomic shared = decoder;
    pthread_t helpers[3];
    for (unsigned i = 0; i < 3; i++)
        assert_int_equal(pthread_create(helpers + i, NULL, help_fetch, (void *)&shared), 0);
    for (size_t size = 1; size; result.text.size += size) {
        assert_ok(seine_device_decoder_read(decoder, room, ROOM, &size, &failure));
        fetch(seine_buffer_room(&result.text, size), room, size);
    }
    shared = NULL;
    for (unsigned i = 0; i < 3; i++)
        pthread_join(helpers[i], NULL);
    expect_text(result, text.data, text.size);
    seine_device_decoder_close(decoder);
    seine_decoder_close(host);
    close(file.fd);
    seine_buffer_free(&text);
    seine_buffer_free(&packed);
}

static void nothing_was_written_or_allocated_beyond_its_bounds(void **state) {
    (void)state;
    uint64_t promised = 0;
    release_all();
    for (unsigned i = 0; i < N_SIZES; i++)
        promised += seine_decode_buffers_bytes(span_sizes[i]);
    assert_in_range(context->allocator.bytes_in_use, 0, promised);
}

int main(void) {
    open_context();
    room = on_device(NULL, ROOM);
    for (unsigned i = 0; i < N_SIZES; i++)
        assert_ok(
            seine_decode_buffers_create(&context->allocator, span_sizes[i], buffers + i, &failure));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whatever_zlib_packs_comes_back),
        cmocka_unit_test(false_starts_are_passed_over),
        cmocka_unit_test(the_host_takes_a_member_with_no_findable_blocks_and_no_more),
        cmocka_unit_test(more_members_than_can_be_listed_stay_on_the_device),
        WRITER("gzip -1"),
        WRITER("pigz -4"),
        WRITER("igzip -1"),
        WRITER("igzip -3"),
        WRITER("libdeflate-gzip -6"),
        WRITER("bgzip"),
        cmocka_unit_test(damage_gets_the_hosts_verdict),
        cmocka_unit_test(a_range_gives_its_own_text),
        cmocka_unit_test(small_files_are_decoded_together),
        cmocka_unit_test(other_threads_may_fetch),
        cmocka_unit_test(nothing_was_written_or_allocated_beyond_its_bounds),
    };
    cmocka_set_test_filter(getenv("SEINE_TEST_ONLY"));
    int n_failed = cmocka_run_group_tests(tests, NULL, NULL);
    for (unsigned i = 0; i < N_SIZES; i++)
        seine_decode_buffers_destroy(buffers[i]);
    return finish(n_failed);
}
