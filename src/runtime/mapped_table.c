#include "src/runtime/mapped_table.h"

#include <stdlib.h>

/* A smaller table is not worth sharing, and a copy does not depend on its file. */
enum { LEAST_MAPPED_BYTES = 32 << 20 };

static bool user_asks(const char *choice) {
    const char *given = getenv("SEINE_MAP");
    return given && !strcmp(given, choice);
}

static bool may_map(const seine_context *context) {
    return !seine_has_device_memory(context) && !user_asks("never");
}

/* --device-memory is what each rank may use, shared or not. */
uint64_t seine_ranks_sharing_a_mapping(const seine_context *context) {
    return may_map(context) && !context->options.device_memory_bytes
               ? (uint64_t)context->comm->local_size
               : 1;
}

/* Random reads take twice as long on small pages, and a copy has huge ones. */
static bool is_as_fast_as_a_copy(seine_mapping *mapping, uint64_t middle) {
    seine_error unused;
    seine_mapping_enter(mapping);
    bool is_huge = seine_mapping_collapse(mapping, middle) || seine_mapping_has_huge_pages(mapping);
    return !seine_mapping_leave(mapping, SEINE_OK, &unused) && is_huge;
}

void seine_map_table(seine_context *context, seine_mapping_request request,
                     seine_mapped_table *table) {
    seine_allocator *allocator = &context->allocator;
    bool is_needed =
        user_asks("always") || allocator->bytes_in_use + request.size_bytes > allocator->cap_bytes;
    if (!may_map(context) || (!is_needed && request.size_bytes < LEAST_MAPPED_BYTES)) return;
    request.owner = &context->registry;
    seine_mapping *mapping = seine_mapping_open(&request);
    if (!mapping ||
        !(is_needed || is_as_fast_as_a_copy(mapping, request.offset + request.size_bytes / 2))) {
        seine_mapping_close(mapping);
        return;
    }
    *table = (seine_mapped_table){.mapping = mapping,
                                  .counted_bytes =
                                      request.size_bytes / seine_ranks_sharing_a_mapping(context)};
    allocator->index_bytes += table->counted_bytes;
    allocator->bytes_in_use += table->counted_bytes;
    seine_count_peak(&context->statistics, SEINE_COUNT_DEVICE_PEAK_BYTES, allocator->bytes_in_use);
    seine_count(&context->statistics, SEINE_COUNT_MAPPED_BYTES, request.size_bytes);
}

void seine_uncount_table(seine_context *context, seine_mapped_table *table) {
    context->allocator.index_bytes -= table->counted_bytes;
    context->allocator.bytes_in_use -= table->counted_bytes;
    table->counted_bytes = 0;
}

void seine_unmap_table(seine_context *context, seine_mapped_table *table) {
    seine_uncount_table(context, table);
    seine_mapping_close(table->mapping);
    table->mapping = NULL;
}

bool seine_all_map_instead_of_shards(seine_context *context, seine_mapping_request request,
                                     seine_mapped_table *table) {
    if (seine_ranks_sharing_a_mapping(context) == (uint64_t)context->comm->size)
        seine_map_table(context, request, table);
    uint32_t is_mapped = table->mapping != NULL;
    seine_all_least(&context->group, &is_mapped, 1);
    if (is_mapped)
        context->statistics.placement = "replicated";
    else
        seine_unmap_table(context, table);
    return is_mapped;
}

typedef struct {
    seine_context *context;
    const seine_mapping *mapping;
    uint64_t offset, end;
    seine_mapped_check *check;
    const void *user;
} fetching;

static seine_status fetch_page(const seine_iteration *at, seine_error *err) {
    const fetching *self = at->shared;
    if (seine_should_stop(&self->context->group)) return seine_stopped(err);
    uint64_t page = (self->offset / SEINE_HUGE_PAGE_BYTES + at->item) * SEINE_HUGE_PAGE_BYTES;
    uint64_t begin = seine_max(page, self->offset),
             end = seine_min(page + SEINE_HUGE_PAGE_BYTES, self->end);
    (void)seine_mapping_collapse(self->mapping, page);
    self->context->statistics.done_bytes += end - begin;
    seine_progress_tick(&self->context->statistics);
    return self->check ? self->check(self->user, begin - self->offset, end - self->offset, err)
                       : SEINE_OK;
}

seine_status seine_fetch_mapped(seine_context *context, seine_mapping *mapping, uint64_t offset,
                                uint64_t size_bytes, seine_mapped_check *check, const void *user,
                                seine_error *err) {
    fetching job = {.context = context,
                    .mapping = mapping,
                    .offset = offset,
                    .end = offset + size_bytes,
                    .check = check,
                    .user = user};
    seine_loop loop = {.n_items = seine_div_up(job.end, SEINE_HUGE_PAGE_BYTES) -
                                  offset / SEINE_HUGE_PAGE_BYTES,
                       .n_threads = context->n_threads,
                       .body = fetch_page,
                       .shared = &job,
                       .failed = &context->group.failed};
    seine_mapping_enter(mapping);
    return seine_mapping_leave(mapping, seine_parallel_for(&context->threads, &loop, err), err);
}
