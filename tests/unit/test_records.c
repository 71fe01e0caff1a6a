/* The stages that work from a record table, against what is known of the records. */
#include <inttypes.h>
#include <stdio.h>

#include "kernels/math/symbols.h"
#include "src/base/text.h"
#include "tests/unit/sample_text.h"

/* Single reads, pairs in two texts, or pairs in one. */
typedef struct {
    sample samples[2];
    sample_style style;
    seine_fragments fragments;
    uint32_t n_records, first_mismatch;
    void *scratch;
} batch;

static const seine_records_ops *table;

static const sample *sample_of(const batch *self, uint32_t mate) {
    return self->samples + (self->fragments.stride == 1 ? mate : 0);
}

static const sample_record *record_of(const batch *self, uint32_t fragment, uint32_t mate) {
    return SEINE_ITEMS(sample_record, sample_of(self, mate)->records) +
           (self->fragments.stride == 1 ? fragment : 2 * fragment + mate);
}

static const seine_record *rows_on_device(const sample *made) {
    size_t n = SEINE_COUNT(sample_record, made->records);
    seine_record *rows = zeroed(n * sizeof *rows);
    for (size_t i = 0; i < n; i++)
        rows[i] = SEINE_ITEMS(sample_record, made->records)[i].row;
    return on_device(rows, n * sizeof *rows);
}

static batch make_batch(unsigned round, uint32_t n_mates) {
    static const char *const odd_names[] = {"",   "#a",    "=1",       "-",
                                            "\1", "a\xFF", "\xC3\xA9", "\xE2\x80\xA8"};
    uint32_t n = round < 3 ? 3000 : roll(0, 30), stride = roll(1, n_mates);
    batch self = {.style = {.mark = one_of(">@"),
                            .longest = round < 3 || roll(0, 5) ? roll(0, 200) : 9000,
                            .gaps = roll(0, 1),
                            .skip_gaps = roll(0, 1),
                            .rough = roll(0, 1)},
                  .fragments = {.n_fragments = n, .n_mates = n_mates, .stride = stride},
                  .n_records = n * n_mates,
                  .first_mismatch = n};
    for (uint32_t fragment = 0; fragment < n; fragment++) {
        bool mismatches = n_mates == 2 && !roll(0, n);
        if (mismatches && fragment < self.first_mismatch) self.first_mismatch = fragment;
        for (uint32_t mate = 0; mate < n_mates; mate++) {
            char name[32];
            (void)snprintf(name, sizeof name, "r%ux/%u", fragment + (mismatches && mate), mate + 1);
            sample_add(self.samples + (stride == 1 ? mate : 0), self.style,
                       n_mates == 1 && roll(0, 1) ? odd_names[roll(0, 7)] : name);
        }
    }
    for (uint32_t mate = 0; mate < n_mates; mate++) {
        self.fragments.text[mate] = text_on_device(&sample_of(&self, mate)->text);
        self.fragments.records[mate] = rows_on_device(sample_of(&self, mate)) + mate * (stride - 1);
    }
    self.scratch = scratch_on_device(table->scratch_bytes(
        self.samples[0].text.size + self.samples[1].text.size, self.n_records));
    return self;
}

static void free_batch(batch *self) {
    sample_free(self->samples);
    sample_free(self->samples + 1);
    release_all();
}

static void lays_out_and_packs(void **state) {
    (void)state;
    static const unsigned alphabets[] = {SEINE_DNA_BITS, SEINE_PROTEIN_BITS, SEINE_CODON_BITS};
    for (unsigned round = 0; round < 150; round++) {
        batch self = make_batch(round, roll(1, 2));
        unsigned bits = alphabets[round % 3], width = seine_letters_per_symbol(bits);
        seine_buffer letters = {0};
        if (!seine_buffer_room(&letters, 1)) abort();
        uint32_t *begins = zeroed((self.n_records + 1) * sizeof *begins), *next = begins;
        seine_measures expected = {0}, found;
        for (uint32_t fragment = 0; fragment < self.fragments.n_fragments; fragment++) {
            uint32_t begin = *next;
            for (uint32_t mate = 0; mate < self.fragments.n_mates; mate++) {
                const sample_record *record = record_of(&self, fragment, mate);
                uint32_t n = record->row.n_letters;
                if (n)
                    seine_buffer_add(&letters,
                                     sample_of(&self, mate)->letters.data + record->letters_end - n,
                                     n - n % width);
                seine_buffer_add(&letters, "\n\n\n", width);
                expected.n_letters += n;
                *++next = (uint32_t)(letters.size / width);
            }
            expected.longest = (uint32_t)seine_max(expected.longest, *next - begin);
        }
        seine_layout_job job = {.fragments = self.fragments,
                                .symbol_bits = bits,
                                .skip_gaps = self.style.skip_gaps,
                                .check_names = roll(0, 3),
                                .begins = scratch_on_device((self.n_records + 1) * sizeof *begins),
                                .scratch = self.scratch,
                                .result = scratch_on_device(sizeof found)};
        table->lay_out(context->stream, &job);
        fetch(&found, job.result, sizeof found);
        assert_int_equal(found.n_letters, expected.n_letters);
        assert_int_equal(found.n_symbols, *next);
        assert_int_equal(found.longest, expected.longest);
        assert_int_equal(found.first_mismatch,
                         job.check_names ? self.first_mismatch : self.fragments.n_fragments);
        assert_on_device(job.begins, begins, (self.n_records + 1) * sizeof *begins);

        uint32_t n_symbols = *next + (roll(0, 3) ? 0 : roll(0, 500));
        size_t n_words = seine_packed_words(n_symbols, bits), n_gaps = seine_plane_words(n_symbols);
        uint64_t *words = zeroed(8 * n_words), *words_there = scratch_on_device(8 * n_words);
        uint64_t *gaps = zeroed(8 * n_gaps), *gaps_there = scratch_on_device(8 * n_gaps);
        for (size_t i = 0; i < n_words; i++)
            words[i] = seine_pack_word(letters.data, *next, i, bits);
        for (size_t i = 0; i < n_gaps; i++)
            gaps[i] = seine_gap_word(letters.data, *next, i, bits);
        table->pack(context->stream, &job, n_symbols, words_there, gaps_there);
        assert_on_device(words_there, words, 8 * n_words);
        assert_on_device(gaps_there, gaps, 8 * n_gaps);
        seine_buffer_free(&letters);
        free_batch(&self);
    }
}

/* An output at any alignment, which is now and then too small. */
static char *output_for(const seine_buffer *expected, uint64_t *capacity) {
    size_t skew = roll(0, 31);
    *capacity = roll(0, 7) ? expected->size : expected->size / 2;
    return (char *)on_device(NULL, skew + *capacity) + skew;
}

static void gathers_and_renames(void **state) {
    (void)state;
    static const uint64_t numbers[] = {0, 0, 1, 995, 9999999999999999990ULL};
    for (unsigned round = 0; round < 200; round++) {
        batch self = make_batch(round, roll(1, 2));
        seine_gather_job job = {.fragments = self.fragments,
                                .wanted = (uint64_t)roll(0, 7) << 61 | roll(0, 1),
                                .first_mate = roll(0, self.fragments.n_mates - 1),
                                .first_number = numbers[roll(0, 4)],
                                .scratch = self.scratch,
                                .result = scratch_on_device(sizeof *job.result)};
        job.end_mate = roll(job.first_mate + 1, self.fragments.n_mates);
        uint8_t *classes = zeroed(self.fragments.n_fragments);
        seine_buffer text = {0};
        seine_written expected = {0};
        for (uint32_t fragment = 0; fragment < self.fragments.n_fragments; fragment++) {
            classes[fragment] = (uint8_t)(roll(61, 64) % 64);
            if (!(job.wanted >> classes[fragment] & 1)) continue;
            for (uint32_t mate = job.first_mate; mate < job.end_mate; mate++) {
                const sample *made = sample_of(&self, mate);
                const sample_record *record = record_of(&self, fragment, mate);
                size_t begin =
                    (const char *)record == made->records.data ? 0 : record[-1].renamed_end;
                if (job.first_number) {
                    seine_buffer_printf(&text, "%c%" PRIu64, self.style.mark,
                                        job.first_number + fragment);
                    seine_buffer_add(&text, made->renamed.data + begin,
                                     record->renamed_end - begin);
                } else {
                    seine_buffer_add(&text, made->text.data + record->row.begin,
                                     record->row.end - record->row.begin);
                }
                expected.n_records++;
                expected.n_letters += record->row.n_letters;
            }
        }
        expected.size = text.size;
        job.classes = on_device(classes, self.fragments.n_fragments);
        if (roll(0, 9)) job.out = output_for(&text, &job.capacity);
        table->gather(context->stream, &job);
        assert_on_device(job.result, &expected, sizeof expected);
        if (job.out && text.size <= job.capacity) assert_on_device(job.out, text.data, text.size);
        seine_buffer_free(&text);
        free_batch(&self);
    }
}

static void tabulates(void **state) {
    (void)state;
    for (unsigned round = 0; round < 100; round++) {
        batch self = make_batch(round, 1);
        uint32_t n = self.fragments.n_fragments, *begins = zeroed((n + 1) * sizeof *begins);
        for (uint32_t read = 0; read < n; read++)
            begins[read + 1] = begins[read] + record_of(&self, read, 0)->row.n_letters + 1;
        size_t n_words = seine_plane_words(begins[n]);
        uint64_t *starts = zeroed(8 * n_words), *hits = zeroed(8 * n_words);
        for (size_t i = 0; i < n_words; i++) {
            starts[i] = seine_random_next(&dice);
            hits[i] = starts[i] & seine_random_next(&dice);
        }
        seine_buffer text = {0};
        seine_written expected = {.n_records = n};
        const char *last_cell = round % 2 ? "reads.fq" : "";
        for (uint32_t read = 0; read < n; read++) {
            const seine_record *row = &record_of(&self, read, 0)->row;
            uint32_t n_kmers = 0, n_hits = 0;
            for (uint32_t at = begins[read]; at < begins[read + 1]; at++) {
                n_kmers += bit_at(starts, at);
                n_hits += bit_at(hits, at);
            }
            seine_name name = seine_name_of(self.samples[0].text.data, row);
            seine_add_name(&text, name.bytes, name.size);
            seine_buffer_printf(&text, "\t%u\t%u\t%u%s%s\n", row->n_letters, n_kmers, n_hits,
                                *last_cell ? "\t" : "", last_cell);
            expected.n_letters += row->n_letters;
            expected.n_kmers += n_kmers;
            expected.n_hits += n_hits;
        }
        expected.size = text.size;
        seine_tabulate_job job = {
            .fragments = self.fragments,
            .begins = on_device(begins, (n + 1) * sizeof *begins),
            .starts = on_device(starts, 8 * n_words),
            .hits = on_device(hits, 8 * n_words),
            .last_cell = {on_device(last_cell, strlen(last_cell) + 1), (uint32_t)strlen(last_cell)},
            .scratch = self.scratch,
            .result = scratch_on_device(sizeof expected)};
        job.out = output_for(&text, &job.capacity);
        table->tabulate(context->stream, &job);
        assert_on_device(job.result, &expected, sizeof expected);
        if (text.size <= job.capacity) assert_on_device(job.out, text.data, text.size);
        seine_buffer_free(&text);
        free_batch(&self);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lays_out_and_packs),
        cmocka_unit_test(gathers_and_renames),
        cmocka_unit_test(tabulates),
    };
    open_context();
    table = context->backend->records;
    return finish(cmocka_run_group_tests(tests, NULL, NULL));
}
