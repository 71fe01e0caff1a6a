/* Blocks that will soon be needed. A core can have only a dozen or two on their way, and stalls if
 * it asks for more. So the loops that hash ask for a few in each step. */
#ifndef SEINE_CPU_PREFETCH_QUEUE_H
#define SEINE_CPU_PREFETCH_QUEUE_H

#include "kernels/math/bits.h"

/* Fewer at a time are slower, since the page walks of those that miss the TLB overlap less. That
 * many pointers past a queue's end must be readable. */
enum { PREFETCH_STEP = 8 };

/* Into the second-level cache, which takes more requests at once than the first. */
SEINE_INLINE void prefetch_block(const uint64_t *block) { __builtin_prefetch(block, 0, 2); }

typedef struct {
    uint64_t *const *next, *const *end;
} prefetch_queue;

/* Accepts null. */
SEINE_INLINE void prefetch_some(prefetch_queue *queue) {
    if (!queue || queue->next >= queue->end) return;
    for (unsigned i = 0; i < PREFETCH_STEP; i++)
        prefetch_block(*queue->next++);
}

#endif
