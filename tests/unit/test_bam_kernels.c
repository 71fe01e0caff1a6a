/* BAM on the device's route, against the records as they were made and against the host's route. */
#include "src/stages/framer.h"
#include "tests/unit/sample_text.h"

typedef struct {
    bool in_pairs;
    unsigned longest;
    bool placed, with_decoys; /* so that no start can be guessed, or false ones are */
} bam_style;

/* What a record becomes as FASTQ, and as BAM with its renames, ends there in the sample's. */
typedef struct {
    seine_record row;
    size_t fastq_end, renamed_end;
} made_record;

typedef struct {
    seine_buffer bytes, fastq, renamed, records;
} bam_sample;

enum { HEADER_BYTES = 12, FIRST_NUMBER = 95 };
static const char renames[] = "\5\0\0\0RGZab-0000000A\4\0\0\0RGZa-0000000B\4\0\0\0PGZp-0000000C";

static void add_number(seine_buffer *out, uint64_t number, size_t size) {
    seine_buffer_add(out, &number, size);
}

static void add_record(seine_buffer *out, const char *name, unsigned flags, bool placed,
                       unsigned n_letters, seine_text rest) {
    add_number(out, 32 + strlen(name) + 1 + rest.size, 4);
    add_number(out, placed ? 0 : UINT64_MAX, 8);
    add_number(out, strlen(name) + 1, 4);
    add_number(out, (uint64_t)flags << 16, 4);
    add_number(out, n_letters, 4);
    add_number(out, placed ? 0 : UINT64_MAX, 8);
    add_number(out, 0, 4);
    seine_buffer_add_string(out, name);
    seine_buffer_add(out, rest.bytes, rest.size);
}

/* Appends packed letters and qualities to `rest`, and the same as three lines to `fastq`. */
static void add_read(unsigned n_letters, bool reversed, seine_buffer *rest, seine_buffer *fastq) {
    char *lines = calloc(2 * n_letters + 5, 1);
    bool has_qualities = roll(0, 9);
    for (unsigned i = 0; i < n_letters; i++) {
        unsigned code = roll(1, 15);
        /* Each base is one bit of a code, so the complement has the bits reversed. */
        unsigned opposite = (code & 1) << 3 | (code & 2) << 1 | (code & 4) >> 1 | code >> 3;
        if (i % 2 == 0) seine_buffer_add_char(rest, 0);
        ((uint8_t *)rest->data)[rest->size - 1] |= (uint8_t)(i % 2 ? code : code << 4);
        lines[reversed ? n_letters - 1 - i : i] = "=ACMGRSVTWYHKDBN"[reversed ? opposite : code];
    }
    for (unsigned i = 0; i < n_letters; i++) {
        unsigned quality = has_qualities ? roll(0, 100) : 0xFF;
        add_number(rest, quality, 1);
        lines[n_letters + 1 + (reversed ? n_letters - 1 - i : i)] =
            (char)(has_qualities ? '!' + seine_min(quality, 93) : 'B');
    }
    seine_buffer_printf(fastq, "%s\n+\n%s\n", lines, lines + n_letters + 1);
    free(lines);
}

static void add_tag(bam_style style, unsigned kind, seine_buffer *rest, seine_buffer *renamed) {
    static const char *const ids[][2] = {{"RGZa", "RGZa-0000000B"}, {"RGZab", "RGZab-0000000A"},
                                         {"RGZabc", "RGZabc"},      {"PGZp", "PGZp-0000000C"},
                                         {"PGZa", "PGZa"},          {"XGZa", "XGZa"}};
    if (kind < 2) {
        unsigned id = 3 * kind + roll(0, 2);
        seine_buffer_add_string(rest, ids[id][0]);
        seine_buffer_add_string(renamed, ids[id][1]);
        return;
    }
    size_t start = rest->size;
    seine_buffer value = {0};
    for (unsigned n = 2 * roll(0, style.longest / 2); n; n--)
        add_number(&value, roll(1, 255), 1);
    if (kind == 2) {
        seine_buffer_printf(rest, "qsC\1tsi\1\2\3\4MMZ%.*s", (int)value.size,
                            seine_buffer_text(&value).bytes);
        seine_buffer_add_char(rest, 0);
    } else {
        for (unsigned n = style.with_decoys ? 3 : 0; n; n--)
            add_record(&value, "decoy", 4, false, 0, (seine_text){0});
        seine_buffer_add_text(rest, "mvBS");
        add_number(rest, value.size / 2, 4);
        seine_buffer_add(rest, value.data, value.size);
    }
    seine_buffer_add(renamed, rest->data + start, rest->size - start);
    seine_buffer_free(&value);
}

static void add_mate(bam_sample *self, bam_style style, unsigned fragment, unsigned mate) {
    char name[32], number[32];
    seine_buffer rest = {0}, renamed = {0};
    unsigned n_letters = roll(0, 9) ? roll(0, style.longest) : roll(0, 3);
    unsigned flags = 4 | (mate ? 1 | 0x20 << mate : 0) | (roll(0, 4) ? 0 : 0x10);
    (void)snprintf(name, sizeof name, "read%0*u", (int)(fragment % 20), fragment);
    (void)snprintf(number, sizeof number, "%u", FIRST_NUMBER + fragment);
    seine_buffer_printf(&self->fastq, "@%s%s\n", name, !mate ? "" : mate == 1 ? "/1" : "/2");
    add_read(n_letters, flags & 0x10, &rest, &self->fastq);
    seine_buffer_add(&renamed, rest.data, rest.size);
    for (unsigned first = roll(0, 3), n = roll(0, 4); n; n--)
        add_tag(style, (first + n) % 4, &rest, &renamed);
    uint32_t begin = (uint32_t)self->bytes.size;
    add_record(&self->bytes, name, flags, style.placed, n_letters, seine_buffer_text(&rest));
    add_record(&self->renamed, number, flags, style.placed, n_letters, seine_buffer_text(&renamed));
    made_record made = {.row = {begin, begin, begin, begin, (uint32_t)self->bytes.size, n_letters},
                        .fastq_end = self->fastq.size,
                        .renamed_end = self->renamed.size};
    seine_buffer_add(&self->records, &made, sizeof made);
    seine_buffer_free(&rest);
    seine_buffer_free(&renamed);
}

static bam_sample bam_of(bam_style style, unsigned n_fragments, bool swaps_mates) {
    bam_sample made = {0};
    seine_buffer_add(&made.bytes, "BAM\1\0\0\0\0\0\0\0\0", HEADER_BYTES);
    for (unsigned fragment = 0; fragment < n_fragments; fragment++) {
        unsigned first = !style.in_pairs ? 0 : swaps_mates ? roll(1, 2) : 1;
        add_mate(&made, style, fragment, first);
        if (first) add_mate(&made, style, fragment, 3 - first);
    }
    return made;
}

static void bam_free(bam_sample *self) {
    seine_buffer_free(&self->bytes);
    seine_buffer_free(&self->fastq);
    seine_buffer_free(&self->renamed);
    seine_buffer_free(&self->records);
    release_all();
}

static void assert_spelled(const bam_sample *made, const seine_frame_job *framed, uint32_t n) {
    const seine_records_ops *ops = context->backend->records;
    const made_record *records = SEINE_ITEMS(made_record, made->records);
    seine_spell_job job = {.text = framed->text,
                           .records = framed->records,
                           .n_records = n,
                           .numbers_mates = true,
                           .out = on_device(NULL, made->fastq.size),
                           .spelled = on_device(NULL, n * sizeof(seine_record)),
                           .scratch = scratch_on_device(ops->scratch_bytes(0, n)),
                           .size = on_device(NULL, sizeof(uint64_t))};
    ops->spell_bam(context->stream, &job);
    assert_on_device(job.size, &made->fastq.size, sizeof(uint64_t));
    assert_on_device(job.out, made->fastq.data, made->fastq.size);
    seine_record *rows = zeroed(n * sizeof *rows);
    assert_int_equal(context->simd->frame_fastq(made->fastq.data, 0,
                                                (uint32_t)records[n - 1].fastq_end, rows, n),
                     n);
    assert_on_device(job.spelled, rows, n * sizeof *rows);
}

static void assert_gathered(const bam_sample *made, const seine_frame_job *framed, uint32_t n,
                            bool renaming) {
    const seine_records_ops *ops = context->backend->records;
    const made_record *records = SEINE_ITEMS(made_record, made->records);
    uint32_t n_mates = 1 + framed->bam.in_pairs, first_mate = roll(0, n_mates - 1);
    uint8_t *classes = zeroed(n);
    seine_buffer expected = {0};
    seine_written all = {0};
    for (uint32_t i = 0; i < n; i++) {
        if (i % n_mates == 0) classes[i / n_mates] = (uint8_t)roll(0, 2);
        if (!classes[i / n_mates] || i % n_mates < first_mate) continue;
        size_t begin = !renaming ? records[i].row.begin : i ? records[i - 1].renamed_end : 0;
        size_t end = renaming ? records[i].renamed_end : records[i].row.end;
        seine_buffer_add(&expected, (renaming ? made->renamed : made->bytes).data + begin,
                         end - begin);
        all.n_records++;
        all.n_letters += records[i].row.n_letters;
    }
    all.size = expected.size;
    seine_gather_job job = {.fragments = {.text = {framed->text, framed->text},
                                          .records = {framed->records, framed->records + 1},
                                          .n_fragments = n / n_mates,
                                          .n_mates = n_mates,
                                          .stride = n_mates},
                            .classes = on_device(classes, n),
                            .wanted = 6,
                            .first_mate = first_mate,
                            .end_mate = n_mates,
                            .first_number = renaming ? FIRST_NUMBER : 0,
                            .out = on_device(NULL, all.size),
                            .capacity = all.size,
                            .scratch = scratch_on_device(ops->scratch_bytes(0, n)),
                            .result = scratch_on_device(sizeof all)};
    seine_name list = {on_device(renames, sizeof renames), renaming ? sizeof renames - 1 : 0};
    ops->gather_bam(context->stream, &job, (seine_name[]){list, list});
    assert_on_device(job.result, &all, sizeof all);
    assert_on_device(job.out, expected.data, expected.size);
    seine_buffer_free(&expected);
}

static void the_kernels_frame_spell_and_gather_all_good_records(void **state) {
    (void)state;
    const seine_records_ops *ops = context->backend->records;
    for (unsigned round = 0; round < 40; round++) {
        bam_style style = {.in_pairs = round % 2, .longest = round % 4 < 2 ? 150 : 30000};
        /* The first two have more records than one warp may walk. */
        unsigned n_fragments = round < 2 ? 5000 : roll(1, style.longest > 150 ? 6 : 200);
        bam_sample made = bam_of(style, n_fragments, false);
        const made_record *records = SEINE_ITEMS(made_record, made.records);
        uint32_t n = (uint32_t)SEINE_COUNT(made_record, made.records);
        seine_frame_job job = {
            .text = text_on_device(&made.bytes),
            .begin = HEADER_BYTES,
            .end = (uint32_t)made.bytes.size,
            .mark = SEINE_BAM_MARK,
            .bam = {.in_pairs = style.in_pairs, .follows_flags = true, .most_letters = UINT32_MAX},
            .records = on_device(NULL, n * sizeof(seine_record)),
            .scratch = scratch_on_device(ops->scratch_bytes(made.bytes.size, n)),
            .result = scratch_on_device(sizeof(seine_framed))};
        /* With rows for only some, and then for all. */
        for (job.max_records = roll(0, n - 1);; job.max_records = n) {
            ops->frame(context->stream, &job);
            uint32_t count = job.max_records - (style.in_pairs ? job.max_records % 2 : 0);
            seine_framed all = {.n_records = count,
                                .end = count ? records[count - 1].row.end : HEADER_BYTES};
            assert_on_device(job.result, &all, sizeof all);
            if (count == n) break;
        }
        assert_spelled(&made, &job, n);
        assert_gathered(&made, &job, n, false);
        assert_gathered(&made, &job, n, true);
        bam_free(&made);
    }
}

/* The bytes of all the records that a framer gives, in their order, and then its complaint. */
static seine_buffer frame_in_chunks(seine_text file, seine_layout layout, size_t chunk_bytes,
                                    const seine_text_route *route) {
    seine_stream_context stream_context = {.route = route};
    seine_chunk_pool pool = {.route = route};
    seine_framer framer = {0};
    seine_buffer found = {0};
    seine_status status = SEINE_OK;
    seine_error complaint;
    assert_ok(seine_stream_context_open(&stream_context, &failure));
    seine_framer_start(&framer, &(seine_framing){.layout = layout}, context->simd, "bam",
                       chunk_bytes);
    for (size_t at = 0, size; !status && at < file.size; at += size) {
        seine_text_chunk *chunk = seine_chunk_take(&pool);
        size = seine_min(chunk_bytes, file.size - at);
        assert_ok(seine_chunk_make_room(chunk, &stream_context, file.size, size, &failure));
        assert_ok(seine_stream_context_put(&stream_context, seine_chunk_text(chunk) + chunk->end,
                                           file.bytes + at, size, &failure));
        chunk->end += (uint32_t)size;
        chunk->is_last = at + size == file.size;
        status = seine_framer_frame(&framer, chunk, &stream_context, &complaint);
        for (uint32_t i = 0; i < chunk->n_records; i++) {
            seine_record row;
            assert_ok(seine_stream_context_get(&stream_context, &row, seine_chunk_rows(chunk) + i,
                                               sizeof row, &failure));
            add_number(&found, row.n_letters, 4);
            assert_ok(seine_stream_context_append(&stream_context, &found,
                                                  seine_chunk_text(chunk) + row.begin,
                                                  row.end - row.begin, &failure));
        }
        seine_chunk_release(chunk);
    }
    seine_buffer_add_string(&found, status ? complaint.message : "");
    seine_framer_free(&framer);
    seine_chunk_pool_free(&pool);
    seine_stream_context_close(&stream_context);
    return found;
}

static void both_routes_give_the_same_rows_and_complaints(void **state) {
    (void)state;
    seine_device cpu = {.simd = context->simd};
    seine_cpu_open(&cpu);
    seine_allocator host_allocator = {.device = &cpu, .statistics = &context->statistics};
    seine_text_route host = {.allocator = &host_allocator};
    seine_text_route device = {
        .allocator = &context->allocator, .records = context->backend->records, .on_device = true};
    unsigned n_complaints = 0;
    for (unsigned round = 0; round < 300; round++) {
        bam_style style = {.in_pairs = round % 2,
                           .longest = roll(0, 3) ? 150 : 9000,
                           .placed = !roll(0, 9),
                           .with_decoys = !roll(0, 3)};
        bam_sample made = bam_of(style, roll(1, style.longest > 150 ? 5 : 80), true);
        size_t n = SEINE_COUNT(made_record, made.records), whole_size = made.bytes.size;
        seine_text file = seine_buffer_text(&made.bytes);
        uint32_t begin = SEINE_ITEMS(made_record, made.records)[roll(0, (unsigned)n - 1)].row.begin;
        if (round % 3 == 1)
            ((uint8_t *)made.bytes.data)[begin + roll(0, roll(0, 1) ? 3 : 41)] ^= 1U << roll(0, 7);
        if (round % 3 == 2) file.size = begin + roll(0, 1) * roll(0, 41);
        seine_layout layout = roll(0, 1) ? SEINE_AS_IT_LOOKS : (seine_layout)roll(0, 1);
        seine_buffer expected = frame_in_chunks(file, layout, file.size, &host);
        bool is_refused = expected.size != whole_size - HEADER_BYTES + 4 * n + 1;
        if (round % 3 == 0 && layout != SEINE_INTERLEAVED) assert_false(is_refused);
        n_complaints += is_refused;
        for (unsigned i = 0; i < 3; i++) {
            size_t chunk_bytes = i ? roll(1, file.size < 2000 ? 50 : 12000) : file.size;
            seine_buffer found =
                frame_in_chunks(file, layout, chunk_bytes, i < 2 ? &device : &host);
            assert_int_equal(found.size, expected.size);
            assert_memory_equal(found.data, expected.data, found.size);
            seine_buffer_free(&found);
        }
        seine_buffer_free(&expected);
        bam_free(&made);
    }
    assert_true(n_complaints > 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_kernels_frame_spell_and_gather_all_good_records),
        cmocka_unit_test(both_routes_give_the_same_rows_and_complaints),
    };
    open_context();
    return finish(cmocka_run_group_tests(tests, NULL, NULL));
}
