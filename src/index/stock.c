#include "src/index/stock.h"

#include <stdlib.h>
#include <unistd.h>

static const char scratch_name[] = "the scratch file (see --scratch and --memory)";

seine_stock *seine_stock_create(seine_context *context, const seine_index_file *file) {
    seine_stock *stock = malloc(sizeof *stock);
    uint64_t asked = context->options.memory_bytes;
    if (stock)
        *stock = (seine_stock){.context = context,
                               .file = file,
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .budget_bytes = asked ? asked : context->host_bytes / 8,
                               .scratch_fd = -1};
    return stock;
}

void seine_stock_destroy(seine_stock *stock) {
    if (!stock) return;
    for (size_t i = 0; i < SEINE_COUNT(char *, stock->allocations); i++)
        free(SEINE_ITEMS(char *, stock->allocations)[i]);
    for (int column = 0; column < SEINE_N_COLUMNS; column++)
        seine_buffer_free(stock->extents + column);
    seine_buffer_free(&stock->allocations);
    seine_buffer_free(&stock->sketches);
    if (stock->scratch_fd >= 0) close(stock->scratch_fd);
    free(stock);
}

/* With the lock held. */
static seine_status find_room(seine_stock *stock, seine_extent *extent, seine_error *err) {
    if (extent->size_bytes <= stock->budget_bytes &&
        seine_buffer_room(&stock->allocations, sizeof(char *)) &&
        (extent->bytes = malloc(extent->size_bytes))) {
        seine_buffer_add(&stock->allocations, &extent->bytes, sizeof(char *));
        stock->budget_bytes -= extent->size_bytes;
        extent->medium = SEINE_IN_MEMORY;
        return SEINE_OK;
    }
    if (stock->scratch_fd < 0)
        SEINE_TRY(
            seine_scratch_open(stock->context->options.scratch_folder, &stock->scratch_fd, err));
    extent->medium = SEINE_IN_SCRATCH;
    extent->offset = stock->scratch_bytes;
    stock->scratch_bytes += extent->size_bytes;
    seine_count(&stock->context->statistics, SEINE_COUNT_SCRATCH_BYTES, extent->size_bytes);
    return SEINE_OK;
}

static seine_status put(seine_stock *stock, seine_column column, const void *bytes, size_t size,
                        seine_extent *extent, seine_error *err) {
    *extent = (seine_extent){
        .size_bytes = size, .rank = stock->context->comm->rank, .column = (uint16_t)column};
    pthread_mutex_lock(&stock->lock);
    seine_status status = find_room(stock, extent, err);
    pthread_mutex_unlock(&stock->lock);
    SEINE_TRY(status);
    if (extent->medium == SEINE_IN_SCRATCH)
        return seine_write_at(stock->scratch_fd, scratch_name, bytes, size, extent->offset, err);
    memcpy(extent->bytes, bytes, size);
    return SEINE_OK;
}

seine_status seine_stock_put(seine_stock *stock, seine_column column, const void *bytes,
                             size_t size, seine_buffer *extents, seine_error *err) {
    seine_extent extent;
    if (!size) return SEINE_OK;
    SEINE_TRY(put(stock, column, bytes, size, &extent, err));
    seine_buffer_add(extents, &extent, sizeof extent);
    return seine_buffer_check(extents, err);
}

seine_status seine_stock_extend(seine_stock *stock, const seine_extent *extents, size_t count,
                                seine_error *err) {
    for (size_t i = 0; i < count; i++) {
        seine_extent extent = extents[i];
        extent.start = stock->sizes[extent.column];
        seine_buffer_add(stock->extents + extent.column, &extent, sizeof extent);
        SEINE_TRY(seine_buffer_check(stock->extents + extent.column, err));
        stock->sizes[extent.column] += extent.size_bytes;
    }
    return SEINE_OK;
}

seine_status seine_stock_add(seine_stock *stock, seine_column column, const void *bytes,
                             size_t size, seine_error *err) {
    seine_extent extent;
    if (!size) return SEINE_OK;
    SEINE_TRY(put(stock, column, bytes, size, &extent, err));
    return seine_stock_extend(stock, &extent, 1, err);
}

seine_status seine_stock_copy(seine_stock *stock, const seine_stock *from, seine_column column,
                              seine_error *err) {
    char *piece = malloc(SEINE_STOCK_PIECE_BYTES);
    seine_status status = piece ? SEINE_OK : seine_no_memory(err);
    for (uint64_t at = 0; !status && at < from->sizes[column]; at += SEINE_STOCK_PIECE_BYTES) {
        size_t size = seine_min(from->sizes[column] - at, SEINE_STOCK_PIECE_BYTES);
        status = seine_stock_read(from, column, at, piece, size, err);
        if (!status) status = seine_stock_add(stock, column, piece, size, err);
    }
    free(piece);
    return status;
}

const seine_extent *seine_stock_find(const seine_stock *stock, seine_column column,
                                     uint64_t offset) {
    const seine_extent *extents = SEINE_ITEMS(seine_extent, stock->extents[column]);
    size_t low = 0, high = SEINE_COUNT(seine_extent, stock->extents[column]);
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

static seine_status read_extent(const seine_stock *stock, const seine_extent *extent,
                                uint64_t skipped, char *to, size_t size, seine_error *err) {
    if (extent->medium == SEINE_IN_FILE)
        return seine_index_file_read(stock->file, seine_section_of((seine_column)extent->column),
                                     extent->offset + skipped, to, size, err);
    if (extent->medium == SEINE_IN_SCRATCH)
        return seine_read_at(stock->scratch_fd, scratch_name, to, size, extent->offset + skipped,
                             err);
    memcpy(to, extent->bytes + skipped, size);
    return SEINE_OK;
}

seine_status seine_stock_read(const seine_stock *stock, seine_column column, uint64_t offset,
                              void *to, size_t size, seine_error *err) {
    uint64_t at = offset, end = offset + size;
    if (column == SEINE_SKETCHES && offset < stock->sketches.size) {
        at = seine_min(end, stock->sketches.size);
        memcpy(to, stock->sketches.data + offset, at - offset);
    }
    for (const seine_extent *extent = seine_stock_find(stock, column, at); at < end; extent++) {
        size_t part = seine_min(end, extent->start + extent->size_bytes) - at;
        if (extent->rank == stock->context->comm->rank)
            SEINE_TRY(read_extent(stock, extent, at - extent->start, (char *)to + (at - offset),
                                  part, err));
        at += part;
    }
    return SEINE_OK;
}
