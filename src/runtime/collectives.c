/* Collectives on a context, and agreeing on failure. */
#include <stdlib.h>

#include "src/runtime/context.h"
#include "src/runtime/memory.h"
#include "src/index/index_file.h"

void seine_gather(seine_context *context, void *all, size_t slot_bytes) {
    if (seine_has_peers(context)) context->comm->table->gather(context->comm, all, slot_bytes);
}

void seine_broadcast(seine_context *context, void *bytes, size_t size_bytes, int root) {
    if (seine_has_peers(context))
        context->comm->table->broadcast(context->comm, bytes, size_bytes, root);
}

void seine_or_host(seine_context *context, uint64_t *words, uint64_t n_words) {
    if (seine_has_peers(context)) context->comm->table->or_host(context->comm, words, n_words);
}

seine_status seine_agree(seine_context *context, seine_status status, seine_error *err) {
    seine_comm *comm = context->comm;
    context->failed = false;
    if (!seine_has_peers(context)) return status == SEINE_RANKS_LOST ? SEINE_FAILED : status;
    if (status == SEINE_RANKS_LOST) return status;
    if (status) comm->table->raise_alarm(comm);
    context->statuses[comm->rank] = status;
    seine_gather(context, context->statuses, sizeof *context->statuses);
    int cause = -1;
    for (int rank = 0; rank < comm->size; rank++) {
        if (!context->statuses[rank]) continue;
        if (rank != comm->rank) comm->table->clear_alarm(comm, rank);
        if (cause < 0 || context->statuses[cause] == SEINE_STOPPED) cause = rank;
    }
    if (cause < 0) return status;
    seine_broadcast(context, err, sizeof *err, cause);
    if (cause > 0) seine_error_prefix(err, "rank %d", cause);
    return (seine_status)context->statuses[cause];
}

bool seine_should_stop(void *owner) {
    seine_context *context = owner;
    if (!context->failed && seine_has_peers(context) &&
        context->comm->table->alarm_raised(context->comm))
        context->failed = true;
    return context->failed;
}

typedef struct {
    seine_context *context;
    seine_member function;
    void *shared;
} crew;

static seine_status run_worker(void *argument, unsigned member, seine_error *err) {
    const crew *self = argument;
    seine_status status = self->function(self->shared, member, err);
    if (status) self->context->failed = true;
    return status;
}

seine_status seine_run_workers(seine_context *context, unsigned n_workers, seine_member function,
                               void *shared, seine_error *err) {
    crew all = {context, function, shared};
    return seine_team_run(n_workers, run_worker, &all, err);
}

seine_status seine_alloc_together(seine_context *context, size_t count, size_t size, void *pointer,
                                  seine_error *err) {
    void *memory = calloc(count ? count : 1, size);
    seine_status status = seine_agree(context, memory ? SEINE_OK : seine_no_memory(err), err);
    if (status) {
        free(memory);
        memory = NULL;
    }
    memcpy(pointer, &memory, sizeof memory);
    return status;
}

seine_status seine_sum(seine_context *context, uint64_t *values, size_t count, seine_error *err) {
    size_t n_ranks = (size_t)context->comm->size;
    uint64_t *all;
    SEINE_TRY(seine_alloc_together(context, n_ranks * count, sizeof *all, &all, err));
    memcpy(all + (size_t)context->comm->rank * count, values, count * sizeof *all);
    seine_gather(context, all, count * sizeof *all);
    memset(values, 0, count * sizeof *values);
    for (size_t i = 0; i < n_ranks * count; i++)
        values[i % count] += all[i];
    free(all);
    return SEINE_OK;
}

seine_status seine_broadcast_buffer(seine_context *context, seine_buffer *buffer, int root,
                                    seine_error *err) {
    size_t size = buffer->size;
    seine_broadcast(context, &size, sizeof size, root);
    if (context->comm->rank != root) {
        buffer->size = 0;
        if (seine_buffer_room(buffer, size)) buffer->size = size;
    }
    SEINE_TRY(seine_agree(context, seine_buffer_check(buffer, err), err));
    seine_broadcast(context, buffer->data, size, root);
    return SEINE_OK;
}

seine_status seine_gather_buffers(seine_context *context, seine_buffer *buffer, seine_error *err) {
    const seine_comm *comm = context->comm;
    if (!seine_has_peers(context)) return seine_buffer_check(buffer, err);
    size_t *sizes, total = 0;
    SEINE_TRY(seine_alloc_together(context, (size_t)comm->size, sizeof *sizes, &sizes, err));
    sizes[comm->rank] = buffer->size;
    seine_gather(context, sizes, sizeof *sizes);
    for (int rank = 0; rank < comm->size; rank++)
        total += sizes[rank];
    seine_buffer all = {.failed = buffer->failed};
    (void)seine_buffer_room(&all, total);
    seine_status status = seine_agree(context, seine_buffer_check(&all, err), err);
    for (int rank = 0; !status && rank < comm->size; all.size += sizes[rank++]) {
        if (rank == comm->rank && buffer->size)
            memcpy(all.data + all.size, buffer->data, buffer->size);
        seine_broadcast(context, all.data + all.size, sizes[rank], rank);
    }
    free(sizes);
    seine_buffer_free(buffer);
    *buffer = all;
    return status;
}

seine_status seine_exchange_ready(seine_context *context, seine_exchange *exchange,
                                  seine_error *err) {
    seine_status status =
        context->backend->uses_host_memory
            ? SEINE_OK
            : seine_mirror_reserve(context, &context->exchange, SEINE_EXCHANGE_BYTES, err);
    *exchange = (seine_exchange){context->stream, context->exchange.device, context->exchange.host,
                                 SEINE_EXCHANGE_BYTES / sizeof(uint64_t)};
    return seine_agree(context, status, err);
}

seine_status seine_context_check_same(seine_context *context, const void *bytes, size_t size,
                                      const char *what, seine_error *err) {
    const char *version = seine_version();
    uint64_t own[] = {seine_checksum(version, strlen(version), SEINE_FORMAT_VERSION),
                      context->batch_symbols, seine_checksum(bytes, size, 0)};
    uint64_t roots[] = {own[0], own[1], own[2]};
    seine_broadcast(context, roots, sizeof roots, 0);
    seine_status status = SEINE_OK;
    if (memcmp(own, roots, sizeof own) != 0)
        status = seine_fail(err, "disagrees with rank 0 on %s",
                            own[0] != roots[0]   ? "the version of seine"
                            : own[1] != roots[1] ? "SEINE_BATCH_SYMBOLS"
                                                 : what);
    return seine_agree(context, status, err);
}
