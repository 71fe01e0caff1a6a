/* Room for bytes that are written once and freed together: in memory up to a budget, and past it in
 * a scratch file. Any thread may call these. */
#ifndef SEINE_RUNTIME_ARENA_H
#define SEINE_RUNTIME_ARENA_H

#include "src/runtime/context.h"

/* An allocation that is handed out in pieces. */
typedef struct {
    char *unused;
    size_t left_bytes, size_bytes;
} seine_slab;

enum { SEINE_ARENA_SLABS = 32 };

typedef struct {
    seine_context *context;
    pthread_mutex_t lock;  /* guards the rest */
    uint64_t budget_bytes; /* that are left */
    seine_buffer allocations;
    seine_slab slabs[SEINE_ARENA_SLABS];
    uint64_t scratch_bytes;
    int scratch_fd;
} seine_arena;

typedef struct {
    char *bytes;     /* null in the scratch file */
    uint64_t offset; /* there */
} seine_arena_address;

seine_arena seine_arena_of(seine_context *context, uint64_t budget_bytes);
void seine_arena_free(seine_arena *arena);

SEINE_MUST_CHECK seine_status seine_arena_alloc(seine_arena *arena, size_t size,
                                                seine_arena_address *address, seine_error *err);
/* Takes over the buffer's bytes with no copy, and says where they now are. Past the budget it gives
 * null and leaves the buffer alone. */
char *seine_arena_adopt(seine_arena *arena, seine_buffer *bytes);

/* Both begin `skipped` bytes past the address. */
SEINE_MUST_CHECK seine_status seine_arena_write(const seine_arena *arena, seine_arena_address to,
                                                uint64_t skipped, const void *from, size_t size,
                                                seine_error *err);
SEINE_MUST_CHECK seine_status seine_arena_read(const seine_arena *arena, seine_arena_address from,
                                               uint64_t skipped, void *to, size_t size,
                                               seine_error *err);

#endif
