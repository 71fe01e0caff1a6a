/* From symbols to text. A batch is cut into segments, without regard to blocks. In each, copies are
 * followed back to a byte, or to a place in the unknown window before the segment. A segment's last
 * 32 KiB then map that window to the next one, and composing the maps makes all windows known. */
#ifndef SEINE_TEXT_INFLATE_LINK_H
#define SEINE_TEXT_INFLATE_LINK_H

#include "kernels/text/inflate_block.h"

enum {
    SEINE_LINK_THREADS = 1024,
    SEINE_LINK_DEPTH = 4, /* symbols that a thread has in flight */
    SEINE_LINK_STEP = SEINE_LINK_THREADS * SEINE_LINK_DEPTH,
    SEINE_COMPOSE_HOPS = 8
};

/* A linked symbol is a byte, or a place in the window. While a step is being linked, it can also be
 * an earlier place in that step. */
enum { SEINE_SYMBOL_IN_STEP = 0x100, SEINE_SYMBOL_IN_WINDOW = 0x8000 };

typedef struct {
    uint32_t next[SEINE_LINK_DEPTH], linked[SEINE_LINK_DEPTH];
} seine_link_thread;

/* A segment, with places that count from its beginning. */
typedef struct {
    uint16_t *symbols;
    uint8_t *text; /* set if it needs no window, and so becomes text at once */
    uint32_t size;
} seine_segment;

SEINE_TEAM_CODE void seine_load_step(const seine_segment *segment, uint32_t step, unsigned thread,
                                     seine_link_thread *own) {
    for (unsigned i = 0; i < SEINE_LINK_DEPTH; i++) {
        uint32_t at = step + i * SEINE_LINK_THREADS + thread;
        own->next[i] = at < segment->size ? segment->symbols[at] : 0;
    }
}

SEINE_TEAM_CODE uint32_t seine_follow_copy(const seine_segment *segment, uint32_t step,
                                           uint32_t in_step, uint32_t symbol) {
    if (symbol < SEINE_SYMBOL_COPY) return symbol;
    int32_t source = (int32_t)in_step - (int32_t)(symbol - SEINE_SYMBOL_COPY + 1);
    if (source >= 0) return SEINE_SYMBOL_IN_STEP + (uint32_t)source;
    source += (int32_t)step;
    if (source < 0) return (uint32_t)(SEINE_SYMBOL_IN_WINDOW + SEINE_WINDOW + source);
    return segment->text ? segment->text[source] : segment->symbols[source];
}

/* The work of SEINE_LINK_THREADS, who share SEINE_LINK_STEP symbols. */
SEINE_TEAM_CODE void seine_link_symbols(const seine_segment *segment, volatile uint16_t *shared) {
    SEINE_PER_THREAD(seine_link_thread, threads, SEINE_LINK_THREADS);
    SEINE_EACH(thread, SEINE_LINK_THREADS) {
        seine_load_step(segment, 0, thread, &SEINE_OWN(threads, thread));
    }
    for (uint32_t step = 0; step < segment->size; step += SEINE_LINK_STEP) {
        SEINE_EACH(thread, SEINE_LINK_THREADS) {
            seine_link_thread *own = &SEINE_OWN(threads, thread);
            for (unsigned i = 0; i < SEINE_LINK_DEPTH; i++)
                own->linked[i] =
                    seine_follow_copy(segment, step, i * SEINE_LINK_THREADS + thread, own->next[i]);
            seine_load_step(segment, step + SEINE_LINK_STEP, thread, own);
            for (unsigned i = 0; i < SEINE_LINK_DEPTH; i++)
                shared[i * SEINE_LINK_THREADS + thread] = (uint16_t)own->linked[i];
        }
        /* Here threads do read what others write. The old and the new value stand for the same
         * byte, and both point backwards, so a race only decides how many hops it takes. */
        SEINE_EACH(thread, SEINE_LINK_THREADS) {
            for (unsigned i = 0; i < SEINE_LINK_DEPTH; i++) {
                uint32_t in_step = i * SEINE_LINK_THREADS + thread, at = step + in_step;
                uint32_t symbol = SEINE_OWN(threads, thread).linked[i];
                while (symbol - SEINE_SYMBOL_IN_STEP < SEINE_LINK_STEP) {
                    symbol = shared[symbol - SEINE_SYMBOL_IN_STEP];
                    shared[in_step] = (uint16_t)symbol;
                }
                if (at < segment->size && segment->text) segment->text[at] = (uint8_t)symbol;
                if (at < segment->size && !segment->text) segment->symbols[at] = (uint16_t)symbol;
            }
        }
    }
}

SEINE_TEAM_CODE void seine_link_segment(const seine_inflate_batch *batch, uint32_t index,
                                        bool self_contained, volatile uint16_t *shared) {
    uint32_t begin = batch->bounds[index];
    seine_segment segment = {.symbols = batch->symbols + begin,
                             .text = self_contained ? batch->text + begin : NULL,
                             .size = batch->bounds[index + 1] - begin};
    if (self_contained && !segment.text) __builtin_unreachable();
    seine_link_symbols(&segment, shared);
    if (self_contained) return;
    uint16_t *map = batch->maps + (size_t)(index + 1) * SEINE_WINDOW;
    SEINE_EACH(thread, SEINE_LINK_THREADS) {
        for (uint32_t i = thread; i < SEINE_WINDOW; i += SEINE_LINK_THREADS) {
            uint32_t at = segment.size + i;
            map[i] = at < SEINE_WINDOW ? (uint16_t)(SEINE_SYMBOL_IN_WINDOW + at)
                                       : segment.symbols[at - SEINE_WINDOW];
            if (!index) batch->maps[i] = batch->window[i] & 0xFF;
        }
    }
}

/* Each map of `from` reaches `stride` maps back, and each of `to` SEINE_COMPOSE_HOPS times as far.
 * The first map is the known window, so one that reaches it holds only bytes. */
SEINE_TEAM_CODE void seine_compose_entry(const uint16_t *from, uint16_t *to, uint32_t stride,
                                         uint32_t entry) {
    uint32_t symbol = from[entry], map = entry / SEINE_WINDOW;
    for (unsigned hop = 1; hop < SEINE_COMPOSE_HOPS && symbol >= SEINE_SYMBOL_IN_WINDOW; hop++) {
        map -= stride;
        symbol = from[map * SEINE_WINDOW + symbol - SEINE_SYMBOL_IN_WINDOW];
    }
    to[entry] = (uint16_t)symbol;
}

SEINE_TEAM_CODE uint32_t seine_byte_of(const uint16_t *window, uint32_t symbol) {
    return symbol < SEINE_SYMBOL_IN_WINDOW ? symbol : window[symbol - SEINE_SYMBOL_IN_WINDOW];
}

SEINE_TEAM_CODE uint32_t seine_four_bytes_of(const uint16_t *window, uint64_t symbols) {
    uint32_t bytes = 0;
    for (unsigned i = 0; i < 4; i++)
        bytes |= seine_byte_of(window, (uint32_t)(symbols >> 16 * i) & 0xFFFF) << 8 * i;
    return bytes;
}

/* Makes text of a segment's aligned groups of eight, every `stride`-th from `first` on. */
SEINE_TEAM_CODE void seine_resolve_groups(const seine_inflate_batch *batch, const uint16_t *windows,
                                          uint32_t segment, uint32_t first, uint32_t stride) {
    typedef uint64_t __attribute__((may_alias)) eight_bytes;
    const uint16_t *window = windows + (size_t)segment * SEINE_WINDOW;
    uint32_t begin = batch->bounds[segment], end = batch->bounds[segment + 1];
    for (uint32_t at = begin / 8 * 8 + 8 * first; at < end; at += 8 * stride) {
        if (at < begin || at + 8 > end) {
            for (uint64_t i = seine_max(at, begin); i < seine_min(at + 8, end); i++)
                batch->text[i] = (uint8_t)seine_byte_of(window, batch->symbols[i]);
            continue;
        }
        seine_eight_symbols group = *(const seine_eight_symbols *)(batch->symbols + at);
        *(eight_bytes *)(batch->text + at) = seine_four_bytes_of(window, group.low) |
                                             (uint64_t)seine_four_bytes_of(window, group.high)
                                                 << 32;
    }
}

#endif
