/* On any text, `frame` takes only what the parser does, and deflate is undone by zlib. */
#include <stdlib.h>

#include "kernels/text/deflate.h"
#include "kernels/text/records.h"
#include "tests/unit/bgzf_check.h"
#include "tests/unit/frame_check.h"

extern const seine_simd seine_table_portable;

static void check_frame(seine_text text, unsigned choices) {
    seine_framed framed;
    seine_frame_job job = {.text = text.bytes,
                           .end = (uint32_t)text.size,
                           .mark = choices & 1 ? '@' : '>',
                           .is_wrapped = choices & 4,
                           .skip_gaps = choices & 2,
                           .max_records = choices / 8,
                           .result = &framed};
    job.records = calloc(job.max_records, sizeof *job.records);
    job.scratch = calloc(1, seine_records_scratch_bytes(text.size, job.max_records));
    seine_run_frame(NULL, &job);
    if (!parser_agrees(&seine_table_portable, text, job.mark, job.skip_gaps, job.records, framed))
        abort();
    free(job.records);
    free(job.scratch);
}

static void check_deflate(seine_text text) {
    uint64_t size;
    seine_deflate_job job = {.text = text.bytes,
                             .size = text.size,
                             .out = malloc(seine_deflate_bound(text.size) + !text.size),
                             .scratch = malloc(seine_deflate_scratch_bytes(text.size)),
                             .out_size = &size};
    seine_run_deflate(NULL, &job);
    if (!is_bgzf_of((seine_text){.bytes = job.out, .size = size}, text)) abort();
    free(job.out);
    free(job.scratch);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2) return 0;
    unsigned choices = data[--size], margin = data[--size];
    char *padded = memcpy(malloc(size + SEINE_TEXT_MARGIN), data, size);
    memset(padded + size, (int)margin, SEINE_TEXT_MARGIN);
    seine_text text = {.bytes = padded, .size = size};
    /* Deflate is much the slower, so it gets only the choices that would frame no records. */
    if (choices < 8)
        check_deflate(text);
    else
        check_frame(text, choices);
    free(padded);
    return 0;
}
