/* Sixteen bytes of text in registers, and masks of them with a bit for each. */
#ifndef SEINE_TEXT_WINDOW_H
#define SEINE_TEXT_WINDOW_H

#include <string.h>

#include "kernels/text/warp.h"

enum { WINDOW_BYTES = 16, WARP_WINDOWS_BYTES = SEINE_WARP * WINDOW_BYTES };

typedef struct {
    uint32_t words[4];
} seine_text_window;

/* A GPU loads the aligned windows around `at`, which its allocations and the margin cover. */
SEINE_KERNEL_CODE seine_text_window seine_load_window(const char *at) {
    seine_text_window window;
#ifdef __CUDACC__
    unsigned skew = (uintptr_t)at % WINDOW_BYTES;
    uint4 low = __ldg((const uint4 *)(at - skew)), high = low;
    if (skew) high = __ldg((const uint4 *)(at - skew) + 1);
    uint32_t words[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
    for (unsigned i = 0; i < 6; i++)
        words[i] = skew & 8 ? words[i + 2] : words[i];
    for (unsigned i = 0; i < 5; i++)
        words[i] = skew & 4 ? words[i + 1] : words[i];
    for (unsigned i = 0; i < 4; i++)
        window.words[i] = __funnelshift_r(words[i], words[i + 1], 8 * skew);
#else
    memcpy(&window, at, sizeof window);
#endif
    return window;
}

/* Stores the first `size` bytes. A whole window must go to an aligned address. */
SEINE_KERNEL_CODE void seine_store_window(char *to, seine_text_window window, uint32_t size) {
#ifdef __CUDACC__
    if (size == WINDOW_BYTES) {
        *(uint4 *)to =
            make_uint4(window.words[0], window.words[1], window.words[2], window.words[3]);
        return;
    }
    for (unsigned i = 0; i < WINDOW_BYTES - 1; i++)
        if (i < size) to[i] = (char)(window.words[i / 4] >> 8 * (i % 4));
#else
    memcpy(to, &window, size);
#endif
}

/* The top bit of each byte that lies in [least, most], where most < 128. */
SEINE_INLINE uint32_t seine_tops_within(uint32_t word, unsigned least, unsigned most) {
    uint32_t low = word & 0x7F7F7F7FU;
    return (low + (128 - least) * 0x01010101U) & ~(low + (127 - most) * 0x01010101U) & ~word &
           0x80808080U;
}

/* The product moves the four top bits side by side. */
SEINE_INLINE uint32_t seine_mask_of_tops(uint32_t tops) { return tops * 0x00204081U >> 28; }

SEINE_INLINE uint32_t seine_bytes_within(seine_text_window window, unsigned least, unsigned most) {
    uint32_t mask = 0;
    for (unsigned i = 0; i < 4; i++)
        mask |= seine_mask_of_tops(seine_tops_within(window.words[i], least, most)) << 4 * i;
    return mask;
}

SEINE_INLINE uint32_t seine_bytes_equal(seine_text_window window, unsigned byte) {
    return seine_bytes_within(window, byte, byte);
}

/* What a sequence line may hold. */
SEINE_INLINE uint32_t seine_sequence_bytes(seine_text_window window) {
    uint32_t mask = 0;
    for (unsigned i = 0; i < 4; i++) {
        uint32_t word = window.words[i];
        mask |= seine_mask_of_tops(seine_tops_within(word | 0x20202020U, 'a', 'z') |
                                   seine_tops_within(word, '-', '.') |
                                   seine_tops_within(word, '*', '*'))
                << 4 * i;
    }
    return mask;
}

/* seine_counts_as_letter for each byte. */
SEINE_INLINE uint32_t seine_letter_bytes(seine_text_window window, bool skip_gaps) {
    uint32_t mask = seine_bytes_within(window, 0, ' ') ^ 0xFFFF;
    return skip_gaps ? mask & ~seine_bytes_within(window, '-', '.') : mask;
}

/* The bytes of a window that has `size` or more left of its text. */
SEINE_INLINE uint32_t seine_first_bytes(uint32_t size) {
    return size < WINDOW_BYTES ? (1U << size) - 1 : 0xFFFF;
}

/* Those CRs of the window at `at` that have an LF behind them. */
SEINE_KERNEL_CODE uint32_t seine_returns_before_feeds(const char *text, uint32_t at, uint32_t end,
                                                      uint32_t returns, uint32_t feeds) {
    uint32_t next = at + WINDOW_BYTES;
    if (returns >> (WINDOW_BYTES - 1) && next < end && text[next] == '\n')
        feeds |= 1U << WINDOW_BYTES;
    return returns & feeds >> 1;
}

/* The first CR or LF in text[at, end), or else `end`. */
SEINE_KERNEL_CODE uint32_t seine_find_line_end(const char *text, uint32_t at, uint32_t end) {
    for (; at < end; at += WINDOW_BYTES) {
        seine_text_window window = seine_load_window(text + at);
        uint32_t found = seine_bytes_equal(window, '\n') | seine_bytes_equal(window, '\r');
        if (found) return seine_lesser(at + seine_lowest_bit32(found), end);
    }
    return end;
}

/* Past the LF or CRLF at `at`; or `at` if there is none before `end`. */
SEINE_KERNEL_CODE uint32_t seine_past_line_end(const char *text, uint32_t at, uint32_t end) {
    uint32_t feed = at + (at < end && text[at] == '\r');
    return feed < end && text[feed] == '\n' ? feed + 1 : at;
}

#endif
