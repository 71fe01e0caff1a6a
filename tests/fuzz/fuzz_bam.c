/* On any bytes the frame kernel takes only BAM records that the host does, which are spelled as
 * valid FASTQ and can be renamed. Any header is refused or can be merged. */
#include <stdlib.h>

#include "kernels/text/records.h"
#include "src/io/bam_header.h"
#include "tests/unit/frame_check.h"

extern const seine_simd seine_table_portable;

static void check_rows(const seine_frame_job *job) {
    uint32_t at = 0, n_mates = 1 + job->bam.in_pairs;
    for (uint32_t i = 0; i < job->result->n_records; i += n_mates) {
        seine_bam_record mates[2];
        seine_record rows[2];
        for (unsigned mate = 0; mate < n_mates; at += mates[mate++].size) {
            if (seine_bam_accept(job->text + at, job->end - at, job->bam, mates + mate)) abort();
            rows[mate] = seine_bam_row(mates + mate, at);
        }
        if (n_mates == 2 && job->bam.follows_flags && !seine_bam_order_mates(mates, rows)) abort();
        if (memcmp(rows, job->records + i, n_mates * sizeof *rows) != 0) abort();
    }
    if (at != job->result->end) abort();
}

static void check_spelling(const seine_frame_job *framed) {
    uint64_t size;
    uint32_t n = framed->result->n_records;
    seine_spell_job job = {.text = framed->text,
                           .records = framed->records,
                           .n_records = n,
                           .numbers_mates = true,
                           .out = malloc(framed->result->end / 3 * 4 + 4),
                           .spelled = malloc(n * sizeof(seine_record)),
                           .scratch = framed->scratch,
                           .size = &size};
    seine_run_spell_bam(NULL, &job);
    /* BAM has a letter that FASTQ lacks. */
    for (uint32_t i = 0; i < n; i++)
        for (uint32_t at = job.spelled[i].letters_begin; at < job.spelled[i].letters_end; at++)
            if (job.out[at] == '=') job.out[at] = 'N';
    if (!parser_agrees(&seine_table_portable, (seine_text){job.out, size}, '@', false, job.spelled,
                       (seine_framed){.n_records = n, .end = (uint32_t)size, .n_lines = 4 * n}))
        abort();
    free(job.out);
    free(job.spelled);
}

static void check_renaming(const seine_frame_job *framed) {
    static const char list[] = "\4\0\0\0RGZA-0123ABCD";
    seine_name renames[2] = {{list, sizeof list - 1}};
    seine_written written;
    uint32_t n = framed->result->n_records;
    seine_gather_job job = {.fragments = {{framed->text}, {framed->records}, n, 1, 1},
                            .classes = calloc(n, 1),
                            .wanted = 1,
                            .end_mate = 1,
                            .first_number = 99,
                            .capacity = 2ULL * framed->result->end,
                            .scratch = framed->scratch,
                            .result = &written};
    job.out = malloc(job.capacity);
    seine_run_gather_bam(NULL, &job, renames);
    uint64_t at = 0;
    seine_bam_record again;
    for (uint32_t i = 0; i < n; i++, at += again.size)
        if (seine_bam_read(job.out + at, written.size - at, &again) ||
            again.n_letters != framed->records[i].n_letters)
            abort();
    if (at != written.size) abort();
    free((void *)job.classes);
    free(job.out);
}

static void check_records(seine_text bytes) {
    seine_framed framed = {0};
    seine_frame_job job = {
        .text = memcpy(calloc(bytes.size + SEINE_TEXT_MARGIN, 1), bytes.bytes, bytes.size),
        .end = (uint32_t)bytes.size,
        .mark = SEINE_BAM_MARK,
        .bam = {.in_pairs = bytes.size & 1, .follows_flags = bytes.size & 2, .most_letters = 9999},
        .max_records = (uint32_t)bytes.size / SEINE_BAM_NAME_AT + 1,
        .result = &framed};
    job.records = calloc(job.max_records, sizeof *job.records);
    job.scratch = calloc(1, seine_records_scratch_bytes(bytes.size, job.max_records));
    seine_run_frame(NULL, &job);
    check_rows(&job);
    if (framed.n_records) check_spelling(&job), check_renaming(&job);
    free((void *)job.text);
    free(job.records);
    free(job.scratch);
}

/* The second time, one byte differs, so that IDs clash. */
static void merge_twice(seine_text bytes) {
    seine_bam_merger merger = {0};
    seine_buffer copy = {0}, merged = {0};
    seine_bam_renames *renames;
    seine_bam_header header;
    seine_error err;
    seine_buffer_add(&copy, bytes.bytes, bytes.size);
    for (unsigned round = 0; round < 2; round++) {
        if (seine_bam_merge_header(&merger, (seine_text){copy.data, copy.size}, "x", &renames,
                                   &err))
            break;
        json_decref(renames);
        copy.data[copy.size / 2] ^= 1;
    }
    if (merger.n_files && (seine_bam_merger_finish(&merger, "seine", false, &merged, &err) ||
                           seine_bam_header_at((seine_text){merged.data, merged.size}, &header)))
        abort();
    seine_bam_merger_free(&merger);
    seine_buffer_free(&copy);
    seine_buffer_free(&merged);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    seine_text rest = {.bytes = (const char *)data, .size = size};
    seine_bam_header header;
    if (!seine_bam_header_at(rest, &header) && header.all.size > size) abort();
    merge_twice(rest);
    check_records(rest);
    return 0;
}
