#include "src/io/bam.h"

/* Steps over a size, that many bytes and `more`. */
static seine_bam_state skip_sized(seine_text bytes, size_t more, size_t *at) {
    if (bytes.size < *at + 4) return SEINE_BAM_CUT;
    *at += 4 + (size_t)seine_bam_32(bytes.bytes + *at) + more;
    return seine_bam_check_size(*at, bytes.size);
}

seine_bam_state seine_bam_header_at(seine_text bytes, seine_bam_header *header) {
    size_t at = 4;
    seine_bam_state state = skip_sized(bytes, 4, &at);
    if (state) return state;
    size_t text_end = at - 4;
    for (uint32_t left = seine_bam_32(bytes.bytes + text_end); left && !state; left--)
        state = skip_sized(bytes, 4, &at);
    *header = (seine_bam_header){
        .all = {.bytes = bytes.bytes, .size = at},
        .text = {.bytes = bytes.bytes + 8, .size = strnlen(bytes.bytes + 8, text_end - 8)},
        .references = {.bytes = bytes.bytes + text_end, .size = at - text_end}};
    return state;
}

const char *seine_bam_fault(seine_bam_state state) {
    return state == SEINE_BAM_CUT ? "is truncated"
           : state == SEINE_BAM_TOO_LARGE
               ? "is longer than the limit of 256 MiB, by the size that it gives"
               : "is damaged";
}

seine_status seine_bam_check_header(seine_bam_state state, const char *name, seine_error *err) {
    return state ? seine_fail(err, "%s: the BAM header %s", name, seine_bam_fault(state))
                 : SEINE_OK;
}

static void add_size(size_t size, seine_buffer *out) {
    uint32_t number = (uint32_t)size;
    seine_buffer_add(out, &number, sizeof number);
}

void seine_bam_add_header(seine_text text, seine_text references, seine_buffer *out) {
    seine_buffer_add_text(out, "BAM\1");
    add_size(text.size, out);
    seine_buffer_add(out, text.bytes, text.size);
    seine_buffer_add(out, references.bytes, references.size);
}
