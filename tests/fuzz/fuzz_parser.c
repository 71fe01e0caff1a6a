/* Any text gives the same records whole, with vector code, as in small pieces without it. */
#include "tests/unit/transcript.h"

extern const seine_simd seine_table_portable;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const seine_simd *best;
    seine_error err;
    if (size < 1 || seine_simd_choose(&best, &err)) return 0;
    seine_text text = {(const char *)data + 1, size - 1};
    seine_buffer whole = {0}, pieces = {0};
    transcribe(best, text, size, size, &whole);
    /* Other formats are known by their first bytes, which a decoder always gives in one piece. */
    transcribe(&seine_table_portable, text, 300, 1 + data[0] % 16, &pieces);
    if (whole.size != pieces.size ||
        (whole.size && memcmp(whole.data, pieces.data, whole.size) != 0))
        abort();
    seine_buffer_free(&whole);
    seine_buffer_free(&pieces);
    return 0;
}
