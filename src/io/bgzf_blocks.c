#include "src/io/bgzf_blocks.h"

static size_t next_size(const seine_intake *intake) {
    return seine_bgzf_size(seine_intake_next(intake), seine_intake_buffered(intake));
}

seine_status seine_bgzf_fill(seine_intake *intake, seine_error *err) {
    SEINE_TRY(seine_intake_fill(intake, SEINE_BGZF_HEADER, err));
    return seine_intake_fill(intake, next_size(intake), err);
}

const char *seine_bgzf_claim(seine_intake *intake, seine_bgzf_run *run, size_t room,
                             size_t *text_size) {
    const char *block = seine_intake_next(intake);
    size_t size = next_size(intake);
    if (size < SEINE_BGZF_EMPTY || seine_intake_buffered(intake) < size) return NULL;
    *text_size = seine_bgzf_text_size(block, size);
    if (!*text_size || *text_size > room || *text_size > SEINE_BGZF_MAX) return NULL;
    intake->at += size;
    seine_bgzf_run_add(run, (uint32_t)*text_size);
    return block;
}

seine_status seine_bgzf_claim_all(seine_intake *intake, seine_bgzf_run *run, size_t room,
                                  size_t *size, seine_buffer *blocks, seine_error *err) {
    for (size_t text_size;; *size += text_size) {
        /* With text in hand, a slow pipe is not waited for. */
        if (intake->input.regular || !*size) SEINE_TRY(seine_bgzf_fill(intake, err));
        if (!seine_buffer_room(blocks, SEINE_BGZF_MAX)) return seine_no_memory(err);
        const char *block = seine_bgzf_claim(intake, run, room - *size, &text_size);
        if (!block) return SEINE_OK;
        seine_buffer_add(blocks, block, (size_t)(seine_intake_next(intake) - block));
    }
}
