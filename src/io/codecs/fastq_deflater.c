#include "src/io/codecs/fastq_deflater.h"

#ifdef SEINE_WITH_ISAL
#include <isa-l.h>
#include <stdlib.h>

#include "kernels/cpu/simd.h"
#include "src/io/codecs/bgzf.h"

/* Samples are spread over the text, since one long read's bases may fill the first. */
enum { SAMPLE_BYTES = 4 << 10, MOST_SAMPLES = 8 };

struct seine_fastq_deflater {
    const seine_simd *simd;
    struct isal_huff_histogram histogram;
    struct isal_hufftables tables;
    seine_fastq_codes codes;
    char text[SEINE_BGZF_TEXT + SEINE_FASTQ_MARGIN];
    seine_match_edge edges[SEINE_BGZF_TEXT / 2 + SEINE_FASTQ_MARGIN];
    uint8_t out[ISAL_DEF_MAX_HDR_SIZE + 2 * SEINE_BGZF_TEXT + SEINE_FASTQ_MARGIN];
};

/* On a copy of the text, which has a margin. */
static seine_fastq_job job_for(seine_fastq_deflater *self, seine_text text) {
    memcpy(self->text, text.bytes, text.size);
    memset(self->text + text.size, 0, SEINE_FASTQ_MARGIN);
    return (seine_fastq_job){.text = self->text,
                             .size = (uint32_t)text.size,
                             .edges = self->edges,
                             .literal_and_length_counts = self->histogram.lit_len_histogram,
                             .distance_counts = self->histogram.dist_histogram};
}

static void fill_codes(const struct isal_hufftables *restrict tables,
                       seine_fastq_codes *restrict codes) {
    uint32_t bits[SEINE_ASCII] = {0};
    uint8_t counts[SEINE_ASCII] = {0};
    for (size_t i = 0; i < 16; i++)
        codes->common[i] = codes->common_bits[i] = codes->common_counts[i] = 0;
    for (size_t i = 1; i < SEINE_ASCII; i++) {
        bits[i] = tables->lit_table[i];
        counts[i] = tables->lit_table_sizes[i];
        if (counts[i] >= (codes->common[i % 16] ? codes->common_counts[i % 16] : 8)) continue;
        codes->common[i % 16] = (uint8_t)i;
        codes->common_bits[i % 16] = (uint8_t)bits[i];
        codes->common_counts[i % 16] = counts[i];
    }
    for (size_t second = 0; second < SEINE_ASCII; second++) {
        for (size_t first = 0; first < SEINE_ASCII; first++) {
            size_t pair = first + SEINE_ASCII * second;
            codes->pair_bits[pair] = bits[first] | bits[second] << counts[first];
            codes->pair_counts[pair] = (uint8_t)(counts[first] + counts[second]);
        }
    }
    /* ISA-L keeps a length's bits above five that count them. */
    for (size_t i = 0; i < IGZIP_LEN_TABLE_SIZE; i++)
        codes->lengths[i] =
            (seine_deflate_code){tables->len_table[i] >> 5, tables->len_table[i] & 31};
    _Static_assert(IGZIP_DECODE_OFFSET == 0, "dcodes has all distances");
    for (size_t i = 0; i < ISAL_DEF_DIST_SYMBOLS; i++)
        codes->distances[i] = (seine_deflate_code){tables->dcodes[i], tables->dcodes_sizes[i]};
    codes->end = (seine_deflate_code){tables->lit_table[256], tables->lit_table_sizes[256]};
}

seine_fastq_deflater *seine_fastq_deflater_for(seine_text text) {
    seine_error unused;
    seine_fastq_deflater *self = text.size && *text.bytes == '@' ? malloc(sizeof *self) : NULL;
    if (!self) return NULL;
    memset(&self->histogram, 0, sizeof self->histogram);
    bool is_ready = !seine_simd_choose(&self->simd, &unused);
    size_t step = seine_max(text.size / MOST_SAMPLES + 1, SAMPLE_BYTES);
    for (size_t at = 0; is_ready && at < text.size; at += step) {
        seine_fastq_job job =
            job_for(self, (seine_text){text.bytes + at, seine_min(text.size - at, SAMPLE_BYTES)});
        is_ready = self->simd->deflate_fastq(&job);
    }
    if (!is_ready || isal_create_hufftables(&self->tables, &self->histogram)) {
        free(self);
        return NULL;
    }
    fill_codes(&self->tables, &self->codes);
    return self;
}

/* ISA-L's header is that of a last block, and gives every symbol a code. */
seine_text seine_fastq_deflate(seine_fastq_deflater *self, seine_text text) {
    const struct isal_hufftables *tables = &self->tables;
    seine_fastq_job job = job_for(self, text);
    job.codes = &self->codes;
    job.out = self->out + tables->deflate_hdr_count;
    job.n_bits = tables->deflate_hdr_extra_bits;
    memcpy(self->out, tables->deflate_hdr, tables->deflate_hdr_count + 1);
    *job.out &= (uint8_t)((1U << job.n_bits) - 1);
    if (!self->simd->deflate_fastq(&job)) return (seine_text){0};
    return (seine_text){.bytes = (char *)self->out, .size = (size_t)(job.out - self->out)};
}
#endif
