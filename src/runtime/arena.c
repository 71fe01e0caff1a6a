#include "src/runtime/arena.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/base/pages.h"

/* Slabs double, so that a small index takes little memory and a large one few allocations. */
enum { LEAST_SLAB_BYTES = 64 << 10, MOST_SLAB_BYTES = 32 << 20 };

static const char scratch_name[] = "the scratch file (see --scratch and --memory)";

seine_arena seine_arena_of(seine_context *context, uint64_t budget_bytes) {
    return (seine_arena){.context = context,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .budget_bytes = budget_bytes,
                         .scratch_fd = -1};
}

void seine_arena_free(seine_arena *arena) {
    for (size_t i = 0; i < SEINE_COUNT(char *, arena->allocations); i++)
        free(SEINE_ITEMS(char *, arena->allocations)[i]);
    seine_buffer_free(&arena->allocations);
    if (arena->scratch_fd >= 0) close(arena->scratch_fd);
}

/* With the lock held. Resizes `memory`, or allocates if that is null, and charges the budget. Gives
 * null past the budget, and `memory` is then as it was. */
static char *keep_memory(seine_arena *arena, char *memory, size_t size) {
    char **kept = (char **)seine_buffer_room(&arena->allocations, sizeof(char *));
    if (!size || size > arena->budget_bytes || !kept) return NULL;
    if (!(*kept = memory ? realloc(memory, size) : calloc(1, size))) return NULL;
    arena->allocations.size += sizeof(char *);
    arena->budget_bytes -= size;
    return *kept;
}

char *seine_arena_adopt(seine_arena *arena, seine_buffer *bytes) {
    pthread_mutex_lock(&arena->lock);
    char *kept = keep_memory(arena, bytes->data, bytes->size);
    pthread_mutex_unlock(&arena->lock);
    if (kept) *bytes = (seine_buffer){0};
    return kept;
}

/* Threads that first touch one huge page together would each clear a page for it. So each CPU has a
 * slab of its own, while the budget is large enough for their unused ends not to matter. */
static seine_slab *own_slab(seine_arena *arena, size_t size) {
    seine_slab *own = arena->slabs + (unsigned)sched_getcpu() % SEINE_ARENA_SLABS;
    bool is_ample = arena->budget_bytes >= (uint64_t)SEINE_ARENA_SLABS * MOST_SLAB_BYTES;
    return is_ample || size <= own->left_bytes ? own : arena->slabs;
}

/* With the lock held. Null past the budget. */
static char *take_memory(seine_arena *arena, size_t size) {
    seine_slab *slab = own_slab(arena, size);
    if (size > slab->left_bytes) {
        /* Eight of this size fit, so that little is lost at the slab's end. */
        size_t wanted = seine_max(seine_max(2 * slab->size_bytes, 8 * size), LEAST_SLAB_BYTES);
        size_t slab_bytes = seine_min(seine_min(wanted, MOST_SLAB_BYTES), arena->budget_bytes);
        char *memory = keep_memory(arena, NULL, slab_bytes = seine_max(slab_bytes, size));
        if (!memory) return NULL;
        seine_want_huge_pages(memory, slab_bytes);
        *slab = (seine_slab){.unused = memory, .left_bytes = slab_bytes, .size_bytes = slab_bytes};
    }
    slab->left_bytes -= size;
    slab->unused += size;
    return slab->unused - size;
}

/* With the lock held. */
static seine_status take_scratch(seine_arena *arena, size_t size, uint64_t *offset,
                                 seine_error *err) {
    if (arena->scratch_fd < 0)
        SEINE_TRY(
            seine_scratch_open(arena->context->options.scratch_folder, &arena->scratch_fd, err));
    *offset = arena->scratch_bytes;
    arena->scratch_bytes += size;
    seine_count(&arena->context->statistics, SEINE_COUNT_SCRATCH_BYTES, size);
    return SEINE_OK;
}

seine_status seine_arena_alloc(seine_arena *arena, size_t size, seine_arena_address *address,
                               seine_error *err) {
    pthread_mutex_lock(&arena->lock);
    *address = (seine_arena_address){.bytes = take_memory(arena, size)};
    seine_status status =
        address->bytes ? SEINE_OK : take_scratch(arena, size, &address->offset, err);
    pthread_mutex_unlock(&arena->lock);
    return status;
}

seine_status seine_arena_write(const seine_arena *arena, seine_arena_address to, uint64_t skipped,
                               const void *from, size_t size, seine_error *err) {
    if (!to.bytes)
        return seine_write_at(arena->scratch_fd, scratch_name, from, size, to.offset + skipped,
                              err);
    memcpy(to.bytes + skipped, from, size);
    return SEINE_OK;
}

seine_status seine_arena_read(const seine_arena *arena, seine_arena_address from, uint64_t skipped,
                              void *to, size_t size, seine_error *err) {
    if (!from.bytes)
        return seine_read_at(arena->scratch_fd, scratch_name, to, size, from.offset + skipped, err);
    memcpy(to, from.bytes + skipped, size);
    return SEINE_OK;
}
