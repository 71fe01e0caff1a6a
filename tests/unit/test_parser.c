/* The parser and the decoder, with the input cut at every byte. */
#include <pthread.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "src/io/decoder.h"
#include "tests/unit/support.h"
#include "tests/unit/transcript.h"

#define LONG "ACGTACGTACGTACGTACGTACGTACGTACGTACGTACGTACGTACGTACGTACGTACGTACGTACGTAC"

static void records_do_not_depend_on_where_the_text_is_cut(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {">a x\nAC\nGT\n>b\n>c\nN", "ACGT<a x|0-11><b|11-14>N<c|14-18>"},
        {"\xEF\xBB\xBF\r\n>a\r\nAC \t\r\n\r\nG T\r\n\r\n\xEF\xBB\xBF>b\r\n-*.\r\n",
         "ACGT<a|5-22>-*.<b|27-36>"},
        {"@a\nAC\n+\n@+\n@b\r\nG\r\n+b\r\n+\r\n\n@\n\n+\n\n@d\nT\n+\nI",
         "AC<a|0-11>G<b|11-25><|26-32>T<d|32-40>"},
        {"@a\nAC\nGT\n+\n@I\n+I\n@b\n" LONG "\n+\n" LONG "\n", "ACGT<a|0-17>" LONG "<b|17-164>"},
        {">a\n" LONG "\n\n" LONG "\nA\n\n\n>b\n" LONG "\n",
         LONG LONG "A<a|0-148>" LONG "<b|150-224>"},
        {"\n \n", ""},
        {"@a\nAC\n+\nII\n@b\nACG\n+\nII\n@c\nA\n+\nI\n", "!"},
        {"@a\nAC\n+\nII\n@b\nAC\n+\nIII\n", "!"},
        {"@a\nAC\n+\nII\n@b\nA C\n+\nIII\n", "!"},
        {"@a\nAC\n+\nII\n@b\nAC\n", "!"},
        {"@a\nAC\n+\nII\n>b\nAC\n", "!"},
        {">a\nAC>b\nGT\n", "!"},
        {">a\rAC\r>b\rGT\r", "!"},
        {">a\nAC1\n", "!"},
        {"note\n>a\nAC\n", "!"},
    };
    for (unsigned i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        seine_text text = {cases[i][0], strlen(cases[i][0])};
        for (size_t cut = 0; cut <= text.size; cut++) {
            seine_buffer seen = {0};
            transcribe(context->simd, text, cut ? cut : 1, cut ? text.size : 1, &seen);
            seine_buffer_add_char(&seen, '\0');
            assert_string_equal(seen.data, cases[i][1]);
            seine_buffer_free(&seen);
        }
    }
}

typedef struct {
    int fd;
    const seine_buffer *bytes;
    size_t step;
} dribbler;

/* Each write is taken before the next, so the reader sees exactly these pieces. */
static void *dribble(void *argument) {
    const dribbler *self = argument;
    for (size_t at = 0; at < self->bytes->size; at += self->step) {
        if (write(self->fd, self->bytes->data + at, seine_min(self->step, self->bytes->size - at)) <
            0)
            break;
        for (int unread = 1; unread && ioctl(self->fd, FIONREAD, &unread) == 0;)
            sched_yield();
    }
    close(self->fd);
    return NULL;
}

static void check_through_pipe(const seine_buffer *packed, size_t step, const char *expected,
                               size_t expected_size) {
    int ends[2];
    char path[32], text[4096];
    pthread_t writer;
    seine_decoder *decoder;
    assert_int_equal(pipe(ends), 0);
    (void)snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    assert_ok(seine_decoder_open(path, (seine_stop){0}, NULL, &decoder, &failure));
    dribbler job = {ends[1], packed, step};
    assert_int_equal(pthread_create(&writer, NULL, dribble, &job), 0);
    size_t total = 0;
    for (size_t size = 1; size; total += size)
        assert_ok(seine_decoder_read(decoder, text + total, roll(1, 100), &size, NULL, &failure));
    pthread_join(writer, NULL);
    assert_int_equal(total, expected_size);
    assert_memory_equal(text, expected, total);
    seine_decoder_close(decoder);
    close(ends[0]);
}

static void members_may_arrive_a_byte_at_a_time(void **state) {
    (void)state;
    /* "ACGT\n" with an extra field, a file name and a comment in its header. */
    static const char named[] = "\x1F\x8B\x08\x1C\0\0\0\0\0\x03\x0C\0XY\x08\0"
                                "abcdefghreads_of_a_sample.fq\0"
                                "a comment\0"
                                "\x73\x74\x76\x0F\xE1\x02\0\x3C\x9B\xC7\x61\x05\0\0\0";
    const seine_codec *const codecs[] = {&seine_gzip, &seine_zstd, &seine_xz, &seine_bzip2};
    for (unsigned i = 0; i < 4; i++) {
        if (!codecs[i]->encode) continue;
        seine_buffer packed = {0};
        if (i == 0) seine_buffer_add(&packed, named, sizeof named - 1);
        if (i != 0) codecs[i]->encode("ACGT\n", 5, &packed);
        for (unsigned member = 0; member < 3; member++)
            codecs[i]->encode(LONG, member == 1 ? 0 : strlen(LONG), &packed);
        codecs[i]->encode(NULL, 0, &packed);
        for (size_t step = 1; step < 24; step++)
            check_through_pipe(&packed, step, "ACGT\n" LONG LONG, 5 + 2 * strlen(LONG));
        seine_buffer_free(&packed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_do_not_depend_on_where_the_text_is_cut),
        cmocka_unit_test(members_may_arrive_a_byte_at_a_time)};
    open_context();
    return finish(cmocka_run_group_tests(tests, NULL, NULL));
}
