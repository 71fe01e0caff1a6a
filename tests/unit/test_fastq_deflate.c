/* The host's encoder for FASTQ gives valid deflate for any ASCII, the same at every SIMD level. */
#include <stdlib.h>

#include "src/io/codecs/fastq_deflater.h"
#include "tests/unit/bgzf_check.h"
#include "tests/unit/support.h"

static void add_reads(seine_buffer *text, size_t size) {
    for (unsigned read = 0; text->size < size; read++) {
        seine_buffer_printf(text, "@instrument:7:%u:%u 1:N:0:ACGTAC\n", roll(0, 20000), read);
        add_drawn(text, "ACGT", 150);
        seine_buffer_add_text(text, "\n+\n");
        add_drawn(text, "FFFFFFFFFFFFFFFFFF:,", 150);
        seine_buffer_add_char(text, '\n');
    }
}

/* Runs of every length, headers far apart, and rare bytes, whose codes are the longest. */
static void add_odd_text(seine_buffer *text, size_t size) {
    static const char *const alphabets[] = {"F",    "\n@",    "\n@aaaaaa",
                                            "ACGT", "xxxxxy", "\1\2\177~{}"};
    while (text->size < size) {
        add_drawn(text, alphabets[roll(0, 5)], roll(0, 40) ? roll(0, 600) : roll(0, 40000));
        if (roll(0, 1)) add_reads(text, text->size + roll(0, 900));
    }
}

#ifdef SEINE_WITH_ISAL
static void assert_inflates_to(seine_text packed, seine_text text) {
    static char block[SEINE_BGZF_TEXT];
    z_stream stream = {.next_in = (Bytef *)packed.bytes,
                       .avail_in = (uInt)packed.size,
                       .next_out = (Bytef *)block,
                       .avail_out = sizeof block};
    assert_int_equal(inflateInit2(&stream, -MAX_WBITS), Z_OK);
    assert_int_equal(inflate(&stream, Z_FINISH), Z_STREAM_END);
    assert_int_equal(stream.avail_in, 0);
    assert_int_equal(stream.total_out, text.size);
    assert_memory_equal(block, text.bytes, text.size);
    inflateEnd(&stream);
}
#endif

static void any_ascii_comes_back(void **state) {
    (void)state;
#ifdef SEINE_WITH_ISAL
    static const char *const levels[] = {"portable", "avx2", "avx512"};
    seine_buffer reads = {0}, odd = {0}, first = {0};
    add_reads(&reads, 50000);
    add_odd_text(&odd, 2000000);
    for (unsigned round = 0; round < 150; round++) {
        seine_text text = {odd.data + roll(0, 1900000),
                           round % 2 ? SEINE_BGZF_TEXT : roll(1, 3000)};
        for (unsigned level = 0; level < 3; level++) {
            assert_int_equal(setenv("SEINE_SIMD", levels[level], 1), 0);
            seine_fastq_deflater *deflater = seine_fastq_deflater_for(seine_buffer_text(&reads));
            if (level && !deflater) break; /* this CPU lacks it */
            seine_text packed = seine_fastq_deflate(deflater, text);
            assert_inflates_to(packed, text);
            if (!level) first.size = 0;
            if (!level) seine_buffer_add(&first, packed.bytes, packed.size);
            assert_int_equal(packed.size, first.size);
            assert_memory_equal(packed.bytes, first.data, first.size);
            free(deflater);
        }
    }
    unsetenv("SEINE_SIMD");
    seine_buffer_free(&reads);
    seine_buffer_free(&odd);
    seine_buffer_free(&first);
#else
    skip();
#endif
}

static size_t encoded_size(const seine_buffer *text) {
    seine_buffer packed = {0};
    seine_gzip.encode(text->data, text->size, &packed);
    assert_true(is_bgzf_of(seine_buffer_text(&packed), seine_buffer_text(text)));
    size_t size = packed.size;
    seine_buffer_free(&packed);
    return size;
}

static void other_blocks_may_lie_among_reads(void **state) {
    (void)state;
    seine_buffer text = {0};
    add_reads(&text, 2000000);
    assert_in_range(encoded_size(&text), 1, text.size * 3 / 10);
    text.data[10000] = '\xC3';
    text.data[80000] = '\0';
    for (size_t at = 2UL * SEINE_BGZF_TEXT; at < 3UL * SEINE_BGZF_TEXT; at++)
        text.data[at] = (char)roll(1, 127);
    assert_in_range(encoded_size(&text), 1, text.size / 3);
    text.size = 0;
    add_reads(&text, 100000);
    add_odd_text(&text, 300000);
    add_reads(&text, 400000);
    assert_in_range(encoded_size(&text), 1, text.size);
    seine_buffer_free(&text);
}

static void reads_that_repeat_shrink_further(void **state) {
    (void)state;
    seine_buffer few = {0}, text = {0};
    add_reads(&few, 4000);
    while (text.size < 300000)
        seine_buffer_add(&text, few.data, few.size);
    assert_in_range(encoded_size(&text), 1, text.size / 8);
    seine_buffer_free(&few);
    seine_buffer_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_ascii_comes_back),
                                       cmocka_unit_test(other_blocks_may_lie_among_reads),
                                       cmocka_unit_test(reads_that_repeat_shrink_further)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
