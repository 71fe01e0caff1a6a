/* Whether BGZF that stops without an end block was cut, as far as its blocks' sizes tell. */
#ifndef SEINE_IO_BGZF_RUN_H
#define SEINE_IO_BGZF_RUN_H

#include "src/io/codecs/bgzf.h"

/* The blocks with text since the last end block. Starts zeroed. */
typedef struct {
    uint64_t n_blocks;
    uint32_t last_text, most_text, least_text;
} seine_bgzf_run;

/* An empty block ends the run. */
static inline void seine_bgzf_run_add(seine_bgzf_run *run, uint32_t text_size) {
    run->n_blocks++;
    run->last_text = text_size;
    if (text_size > run->most_text) run->most_text = text_size;
    if (text_size < run->least_text || run->n_blocks == 1) run->least_text = text_size;
    if (!text_size) *run = (seine_bgzf_run){0};
}

/* A writer leaves its last block part full, so a full one had more after it. bgzip fills a block to
 * the last line that fits, which may leave a header's length unused. bcl2fastq2's are larger than
 * bgzip's, and it fills them to the byte. Other writers show their size by repeating it. */
static inline bool seine_bgzf_run_was_cut(const seine_bgzf_run *run) {
    enum { LINE_BYTES = 512, SMALLEST_FULL_BLOCK = 4096, BCL2FASTQ_TEXT = 0xFFFF - 41 };
    if (run->n_blocks > 1 && run->least_text == run->most_text)
        return run->last_text >= SMALLEST_FULL_BLOCK;
    if (run->most_text > SEINE_BGZF_TEXT) return run->last_text >= BCL2FASTQ_TEXT;
    return run->last_text + LINE_BYTES >= SEINE_BGZF_TEXT;
}

#endif
