#include "src/index/shelf.h"

#include <stdlib.h>
#include <unistd.h>

#include "src/base/pages.h"

static const char scratch_name[] = "the scratch file (see --scratch and --memory)";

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
    seine_buffer_free(&shelf->allocations);
    seine_buffer_free(&shelf->sketches);
    if (shelf->scratch_fd >= 0) close(shelf->scratch_fd);
    free(shelf);
}

/* With the lock held: `memory`, or else new memory, at that size and as the shelf's. Null past the
 * budget, and `memory` is then as it was. */
static char *keep_memory(seine_shelf *shelf, char *memory, size_t size) {
    char **kept = (char **)seine_buffer_room(&shelf->allocations, sizeof(char *));
    if (size > shelf->budget_bytes || !kept || !(*kept = realloc(memory, size))) return NULL;
    shelf->allocations.size += sizeof(char *);
    shelf->budget_bytes -= size;
    return *kept;
}

char *seine_shelf_adopt(seine_shelf *shelf, seine_buffer *bytes) {
    pthread_mutex_lock(&shelf->lock);
    char *kept = bytes->size ? keep_memory(shelf, bytes->data, bytes->size) : NULL;
    pthread_mutex_unlock(&shelf->lock);
    if (kept) *bytes = (seine_buffer){0};
    return kept;
}

/* With the lock held. Extents share slabs, which grow: for small genomes, getting memory bit by
 * bit would take longer than reading them. */
static char *take_memory(seine_shelf *shelf, size_t size) {
    enum { LEAST_SLAB_BYTES = 64 << 10, MOST_SLAB_BYTES = 16 << 20 };
    if (size > shelf->slab_left) {
        shelf->slab_bytes =
            seine_min(seine_max(2 * shelf->slab_bytes, LEAST_SLAB_BYTES), MOST_SLAB_BYTES);
        char *slab =
            size <= shelf->slab_bytes / 8 ? keep_memory(shelf, NULL, shelf->slab_bytes) : NULL;
        if (!slab) return keep_memory(shelf, NULL, size);
        seine_want_huge_pages(slab, shelf->slab_bytes);
        shelf->slab = slab;
        shelf->slab_left = shelf->slab_bytes;
    }
    shelf->slab_left -= size;
    shelf->slab += size;
    return shelf->slab - size;
}

/* With the lock held. */
static seine_status find_room(seine_shelf *shelf, seine_extent *extent, seine_error *err) {
    if ((extent->bytes = take_memory(shelf, extent->size_bytes))) return SEINE_OK;
    if (shelf->scratch_fd < 0)
        SEINE_TRY(
            seine_scratch_open(shelf->context->options.scratch_folder, &shelf->scratch_fd, err));
    extent->medium = SEINE_IN_SCRATCH;
    extent->offset = shelf->scratch_bytes;
    shelf->scratch_bytes += extent->size_bytes;
    seine_count(&shelf->context->statistics, SEINE_COUNT_SCRATCH_BYTES, extent->size_bytes);
    return SEINE_OK;
}

static seine_extent extent_in_memory(const seine_shelf *shelf, seine_column column, void *bytes,
                                     size_t size) {
    return (seine_extent){.size_bytes = size,
                          .bytes = bytes,
                          .rank = shelf->context->comm->rank,
                          .column = (uint16_t)column,
                          .medium = SEINE_IN_MEMORY};
}

static seine_status put(seine_shelf *shelf, seine_column column, const void *bytes, size_t size,
                        seine_extent *extent, seine_error *err) {
    *extent = extent_in_memory(shelf, column, NULL, size);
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

seine_status seine_shelf_put_adopted(const seine_shelf *shelf, seine_column column, void *bytes,
                                     size_t size, seine_buffer *extents, seine_error *err) {
    seine_extent extent = extent_in_memory(shelf, column, bytes, size);
    if (size) seine_buffer_add(extents, &extent, sizeof extent);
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
