#include "src/index/shelf.h"

#include <stdlib.h>
#include <unistd.h>

#include "src/base/pages.h"

static const char scratch_name[] = "the scratch file (see --scratch and --memory)";

/* Only the newest slabs are looked at for room. */
enum { OPEN_SLABS = 16, LEAST_SLAB_BYTES = 1 << 20, PAGE_BYTES = 4096 };

typedef struct {
    char *pages;
    size_t size_bytes, used_bytes;
} slab;

seine_shelf *seine_shelf_create(seine_context *context, const seine_index_file *file) {
    seine_shelf *shelf = malloc(sizeof *shelf);
    uint64_t asked = context->options.memory_bytes;
    if (shelf)
        *shelf = (seine_shelf){.context = context,
                               .file = file,
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .budget_bytes = asked ? asked : context->host_bytes / 8,
                               .scratch_fd = -1};
    return shelf;
}

void seine_shelf_destroy(seine_shelf *shelf) {
    if (!shelf) return;
    for (size_t i = 0; i < SEINE_COUNT(char *, shelf->allocations); i++)
        free(SEINE_ITEMS(char *, shelf->allocations)[i]);
    for (int column = 0; column < SEINE_N_COLUMNS; column++)
        seine_buffer_free(shelf->extents + column);
    for (size_t i = 0; i < SEINE_COUNT(slab, shelf->slabs); i++)
        seine_pages_free(SEINE_ITEMS(slab, shelf->slabs)[i].pages,
                         SEINE_ITEMS(slab, shelf->slabs)[i].size_bytes);
    seine_buffer_free(&shelf->slabs);
    seine_buffer_free(&shelf->allocations);
    seine_buffer_free(&shelf->sketches);
    if (shelf->scratch_fd >= 0) close(shelf->scratch_fd);
    free(shelf);
}

static size_t first_open_slab(const seine_shelf *shelf) {
    size_t count = SEINE_COUNT(slab, shelf->slabs);
    return count - seine_min(count, OPEN_SLABS);
}

void seine_shelf_expect(seine_shelf *shelf, size_t size) {
    if (size < LEAST_SLAB_BYTES) return;
    size_t spare_bytes = 0;
    pthread_mutex_lock(&shelf->lock);
    for (size_t i = first_open_slab(shelf); i < SEINE_COUNT(slab, shelf->slabs); i++)
        spare_bytes += SEINE_ITEMS(slab, shelf->slabs)[i].size_bytes -
                       SEINE_ITEMS(slab, shelf->slabs)[i].used_bytes;
    bool is_wanted = spare_bytes < OPEN_SLABS / 2 * size && OPEN_SLABS * size < shelf->budget_bytes;
    if (is_wanted) shelf->budget_bytes -= size;
    pthread_mutex_unlock(&shelf->lock);
    slab fresh = {.pages = is_wanted ? seine_pages_alloc(size) : NULL, .size_bytes = size};
    if (!fresh.pages) return;
    for (size_t at = 0; at < size; at += PAGE_BYTES)
        fresh.pages[at] = 0;
    pthread_mutex_lock(&shelf->lock);
    if (seine_buffer_room(&shelf->slabs, sizeof fresh))
        seine_buffer_add(&shelf->slabs, &fresh, sizeof fresh);
    else
        seine_pages_free(fresh.pages, size);
    pthread_mutex_unlock(&shelf->lock);
}

/* With the lock held. */
static seine_status find_room(seine_shelf *shelf, seine_extent *extent, seine_error *err) {
    for (size_t i = first_open_slab(shelf); i < SEINE_COUNT(slab, shelf->slabs); i++) {
        slab *open = SEINE_ITEMS(slab, shelf->slabs) + i;
        if (extent->size_bytes > open->size_bytes - open->used_bytes) continue;
        extent->bytes = open->pages + open->used_bytes;
        extent->medium = SEINE_IN_MEMORY;
        open->used_bytes += extent->size_bytes;
        return SEINE_OK;
    }
    char **kept = (char **)seine_buffer_room(&shelf->allocations, sizeof(char *));
    if (extent->size_bytes <= shelf->budget_bytes && kept && (*kept = malloc(extent->size_bytes))) {
        shelf->allocations.size += sizeof(char *);
        extent->bytes = *kept;
        shelf->budget_bytes -= extent->size_bytes;
        extent->medium = SEINE_IN_MEMORY;
        return SEINE_OK;
    }
    if (shelf->scratch_fd < 0)
        SEINE_TRY(
            seine_scratch_open(shelf->context->options.scratch_folder, &shelf->scratch_fd, err));
    extent->medium = SEINE_IN_SCRATCH;
    extent->offset = shelf->scratch_bytes;
    shelf->scratch_bytes += extent->size_bytes;
    seine_count(&shelf->context->statistics, SEINE_COUNT_SCRATCH_BYTES, extent->size_bytes);
    return SEINE_OK;
}

static seine_status put(seine_shelf *shelf, seine_column column, const void *bytes, size_t size,
                        seine_extent *extent, seine_error *err) {
    *extent = (seine_extent){
        .size_bytes = size, .rank = shelf->context->comm->rank, .column = (uint16_t)column};
    pthread_mutex_lock(&shelf->lock);
    seine_status status = find_room(shelf, extent, err);
    pthread_mutex_unlock(&shelf->lock);
    SEINE_TRY(status);
    if (extent->medium == SEINE_IN_SCRATCH)
        return seine_write_at(shelf->scratch_fd, scratch_name, bytes, size, extent->offset, err);
    memcpy(extent->bytes, bytes, size);
    return SEINE_OK;
}

seine_status seine_shelf_put(seine_shelf *shelf, seine_column column, const void *bytes,
                             size_t size, seine_buffer *extents, seine_error *err) {
    seine_extent extent;
    if (!size) return SEINE_OK;
    SEINE_TRY(put(shelf, column, bytes, size, &extent, err));
    seine_buffer_add(extents, &extent, sizeof extent);
    return seine_buffer_check(extents, err);
}

seine_status seine_shelf_extend(seine_shelf *shelf, const seine_extent *extents, size_t count,
                                seine_error *err) {
    for (size_t i = 0; i < count; i++) {
        seine_extent extent = extents[i];
        extent.start = shelf->sizes[extent.column];
        seine_buffer_add(shelf->extents + extent.column, &extent, sizeof extent);
        SEINE_TRY(seine_buffer_check(shelf->extents + extent.column, err));
        shelf->sizes[extent.column] += extent.size_bytes;
    }
    return SEINE_OK;
}

seine_status seine_shelf_add(seine_shelf *shelf, seine_column column, const void *bytes,
                             size_t size, seine_error *err) {
    seine_extent extent;
    if (!size) return SEINE_OK;
    SEINE_TRY(put(shelf, column, bytes, size, &extent, err));
    return seine_shelf_extend(shelf, &extent, 1, err);
}

seine_status seine_shelf_copy(seine_shelf *shelf, const seine_shelf *from, seine_column column,
                              seine_error *err) {
    char *piece = malloc(SEINE_SHELF_PIECE_BYTES);
    seine_status status = piece ? SEINE_OK : seine_no_memory(err);
    for (uint64_t at = 0; !status && at < from->sizes[column]; at += SEINE_SHELF_PIECE_BYTES) {
        size_t size = seine_min(from->sizes[column] - at, SEINE_SHELF_PIECE_BYTES);
        status = seine_shelf_read(from, column, at, piece, size, err);
        if (!status) status = seine_shelf_add(shelf, column, piece, size, err);
    }
    free(piece);
    return status;
}

const seine_extent *seine_shelf_find(const seine_shelf *shelf, seine_column column,
                                     uint64_t offset) {
    const seine_extent *extents = SEINE_ITEMS(seine_extent, shelf->extents[column]);
    size_t low = 0, high = SEINE_COUNT(seine_extent, shelf->extents[column]);
    if (!high) return NULL;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (extents[middle].start + extents[middle].size_bytes > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return extents + low;
}

static seine_status read_extent(const seine_shelf *shelf, const seine_extent *extent,
                                uint64_t skipped, char *to, size_t size, seine_error *err) {
    if (extent->medium == SEINE_IN_FILE)
        return seine_index_file_read(shelf->file, seine_section_of((seine_column)extent->column),
                                     extent->offset + skipped, to, size, err);
    if (extent->medium == SEINE_IN_SCRATCH)
        return seine_read_at(shelf->scratch_fd, scratch_name, to, size, extent->offset + skipped,
                             err);
    memcpy(to, extent->bytes + skipped, size);
    return SEINE_OK;
}

seine_status seine_shelf_read(const seine_shelf *shelf, seine_column column, uint64_t offset,
                              void *to, size_t size, seine_error *err) {
    uint64_t at = offset, end = offset + size;
    if (column == SEINE_SKETCHES && offset < shelf->sketches.size) {
        at = seine_min(end, shelf->sketches.size);
        memcpy(to, shelf->sketches.data + offset, at - offset);
    }
    for (const seine_extent *extent = seine_shelf_find(shelf, column, at); at < end; extent++) {
        size_t part = seine_min(end, extent->start + extent->size_bytes) - at;
        if (extent->rank == shelf->context->comm->rank)
            SEINE_TRY(read_extent(shelf, extent, at - extent->start, (char *)to + (at - offset),
                                  part, err));
        at += part;
    }
    return SEINE_OK;
}
