/* Any bytes are refused as BAM, or give records that are FASTQ of four lines and can be renamed. */
#include <stdlib.h>

#include "src/io/bam.h"

static void check(const seine_bam_record *record) {
    seine_buffer text = {0}, renamed = {0};
    seine_bam_record again;
    size_t n_lines = 0;
    seine_bam_add_as_fastq(record, true, &text);
    for (size_t i = 0; i < text.size; i++)
        n_lines += text.data[i] == '\n';
    seine_bam_add_renamed(record, 12345, &renamed);
    if (n_lines != 4 ||
        seine_bam_record_at((seine_text){.bytes = renamed.data, .size = renamed.size}, &again) ||
        again.n_letters != record->n_letters)
        abort();
    seine_buffer_free(&text);
    seine_buffer_free(&renamed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    seine_text rest = {.bytes = (const char *)data, .size = size};
    seine_bam_header header;
    if (!seine_bam_header_at(rest, &header) && header.all.size > size) abort();
    for (seine_bam_record record; !seine_bam_record_at(rest, &record);) {
        check(&record);
        rest.bytes += record.all.size;
        rest.size -= record.all.size;
    }
    return 0;
}
