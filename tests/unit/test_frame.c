/* The backend's `frame` against the records as they were made, and against the host's parser. */
#include "tests/unit/frame_check.h"
#include "tests/unit/sample_text.h"

static seine_framed frame(seine_frame_job job, seine_record **rows) {
    const seine_records_ops *table = context->backend->records;
    size_t table_bytes = job.max_records * sizeof **rows;
    job.records = on_device(NULL, table_bytes);
    job.scratch = scratch_on_device(table->scratch_bytes(job.end - job.begin, job.max_records));
    job.result = scratch_on_device(sizeof *job.result);
    table->frame(context->stream, &job);
    seine_framed framed;
    fetch(&framed, job.result, sizeof framed);
    assert_true(framed.n_records <= job.max_records);
    *rows = zeroed(table_bytes);
    fetch(*rows, job.records, framed.n_records * sizeof **rows);
    return framed;
}

static sample_style plain_style(char mark) {
    bool skip_gaps = roll(0, 1);
    return (sample_style){.mark = mark,
                          .longest = roll(0, 5) ? roll(0, 300) : 9000,
                          .gaps = mark == '>' || !skip_gaps,
                          .skip_gaps = skip_gaps,
                          .wrapped = mark == '@' && roll(0, 1)};
}

static sample sample_of(sample_style style, unsigned n_records) {
    sample made = {0};
    for (; n_records; n_records--)
        sample_add(&made, style, roll(0, 9) ? "read" : "");
    return made;
}

static seine_frame_job job_for(const seine_buffer *text, sample_style style, unsigned max_records) {
    return (seine_frame_job){.text = text_on_device(text),
                             .end = (uint32_t)text->size,
                             .mark = style.mark,
                             .is_wrapped = style.wrapped,
                             .skip_gaps = style.skip_gaps,
                             .max_records = max_records};
}

static void assert_parser_agrees(const seine_buffer *text, const seine_frame_job *job,
                                 const seine_record *rows, seine_framed framed) {
    assert_true(parser_agrees(context->simd, (seine_text){.bytes = text->data, .size = job->end},
                              job->mark, job->skip_gaps, rows, framed));
}

static void takes_all_plain_records_that_fit(void **state) {
    (void)state;
    for (unsigned round = 0; round < 150; round++) {
        sample_style style = plain_style(round % 2 ? '@' : '>');
        unsigned n = round < 4 ? 6000 : roll(0, 40), first = round % 3 ? 0 : roll(0, n);
        if (round < 4) style.longest = 100, style.wrapped = round == 3;
        sample made = sample_of(style, n);
        const sample_record *records = SEINE_ITEMS(sample_record, made.records);
        uint32_t size = (uint32_t)made.text.size;
        if (style.mark == '>') seine_buffer_add_char(&made.text, '>');
        seine_frame_job job = job_for(&made.text, style, roll(0, 2) ? n + roll(0, 2) : roll(0, n));
        job.begin = first < n ? records[first].row.begin : size;
        seine_record *rows;
        seine_framed framed = frame(job, &rows);
        assert_int_equal(framed.n_records, seine_min(n - first, job.max_records));
        assert_false(framed.open);
        unsigned next = first + framed.n_records;
        assert_int_equal(framed.end, next < n ? records[next].row.begin : size);
        for (unsigned i = 0; i < framed.n_records; i++)
            assert_memory_equal(rows + i, &records[first + i].row, sizeof *rows);
        if (!first) assert_parser_agrees(&made.text, &job, rows, framed);
        sample_free(&made);
        release_all();
    }
}

static void takes_only_what_the_parser_does(void **state) {
    (void)state;
    for (unsigned round = 0; round < 900; round++) {
        sample_style style = plain_style(round % 3 ? '@' : '>');
        style.rough = !roll(0, 4);
        style.gaps = !roll(0, 2);
        sample made = sample_of(style, roll(1, 8));
        if (!made.text.data) abort();
        uint32_t damaged = roll(0, (unsigned)made.text.size - 1);
        made.text.data[damaged] =
            (char)(roll(0, 3) ? one_of("\n\r >@+-1\xEF") : (char)roll(0, 255));
        seine_frame_job job = job_for(&made.text, style, 20);
        if (!roll(0, 2)) job.end = roll(damaged, job.end);
        seine_record *rows;
        seine_framed framed = frame(job, &rows);
        assert_parser_agrees(&made.text, &job, rows, framed);
        const sample_record *records = SEINE_ITEMS(sample_record, made.records);
        if (!style.rough && !style.gaps && records[0].row.end < damaged)
            assert_true(framed.n_records > 0);
        sample_free(&made);
        release_all();
    }
}

static void goes_on_inside_a_fasta_record(void **state) {
    (void)state;
    for (unsigned round = 0; round < 60; round++) {
        sample_style style = plain_style('>');
        unsigned n = roll(1, 6), record = 0, n_letters = 0, n_lines = 0;
        sample made = sample_of(style, n);
        const sample_record *records = SEINE_ITEMS(sample_record, made.records);
        seine_buffer_add_char(&made.text, '>');
        seine_frame_job job = job_for(&made.text, style, 8);
        for (job.end = 0; job.end < made.text.size;) {
            job.end += roll(1, 1 + (unsigned)made.text.size / 4);
            job.end = (uint32_t)seine_min(job.end, made.text.size);
            seine_record *rows;
            seine_framed framed = frame(job, &rows);
            for (unsigned i = 0; i < framed.n_records; i++) {
                bool rest = !i && job.inside;
                assert_int_equal(rows[i].begin, rest ? job.begin : records[record].row.begin);
                assert_int_equal(rows[i].header_end,
                                 rest ? job.begin : records[record].row.header_end);
                if (rest && job.begin >= records[record].row.letters_end)
                    assert_int_equal(rows[i].end, job.begin);
                n_letters += rows[i].n_letters;
                if (!framed.open || i + 1 < framed.n_records)
                    assert_int_equal(n_letters, records[record++].letters_end);
            }
            n_lines += framed.n_lines;
            job.begin = framed.end;
            if (framed.n_records) job.inside = job.inside_line = framed.open;
            if (job.inside_line && job.begin < job.end && made.text.data[job.begin] == '\n' &&
                job.end < made.text.size && roll(0, 1)) {
                job.begin++, n_lines++;
                job.inside_line = false;
            }
        }
        assert_int_equal(record, n);
        for (size_t i = 0; i < made.text.size; i++)
            n_lines -= made.text.data[i] == '\n';
        assert_int_equal(n_lines, 0);
        sample_free(&made);
        release_all();
    }
}

static void a_mark_inside_a_line_starts_no_record(void **state) {
    (void)state;
    seine_buffer text = {0};
    seine_buffer_add_text(&text, ">a\nAC\n");
    for (unsigned inside_line = 0; inside_line < 2; inside_line++) {
        seine_frame_job job = job_for(&text, (sample_style){.mark = '>'}, 4);
        job.inside = true;
        job.inside_line = inside_line;
        seine_record *rows;
        assert_int_equal(frame(job, &rows).n_records, inside_line ? 0 : 2);
    }
    seine_buffer_free(&text);
    release_all();
}

static void headers_end_at_the_parsers_limit(void **state) {
    (void)state;
    for (unsigned round = 0; round < 4; round++) {
        sample_style style = {.mark = round / 2 ? '@' : '>'};
        size_t size = 1 + SEINE_MAX_HEADER_BYTES + round % 2;
        seine_buffer text = {0};
        seine_buffer_add(&text, memset(zeroed(size), style.mark, size), size);
        seine_buffer_add_text(&text, style.mark == '@' ? "\nA\n+\nF\n" : "\nA\n");
        seine_frame_job job = job_for(&text, style, 1);
        seine_record *rows;
        seine_framed framed = frame(job, &rows);
        assert_int_equal(framed.n_records, 1 - round % 2);
        assert_parser_agrees(&text, &job, rows, framed);
        seine_buffer_free(&text);
        release_all();
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_all_plain_records_that_fit),
        cmocka_unit_test(takes_only_what_the_parser_does),
        cmocka_unit_test(goes_on_inside_a_fasta_record),
        cmocka_unit_test(a_mark_inside_a_line_starts_no_record),
        cmocka_unit_test(headers_end_at_the_parsers_limit),
    };
    open_context();
    return finish(cmocka_run_group_tests(tests, NULL, NULL));
}
