#include "src/stages/route.h"

#include "src/base/text.h"

enum { REPORT_BYTES = 256, LEAST_WINDOW_BYTES = 64 << 10, PIECE_BYTES = 4 << 20 };

static const seine_memory_table *table_of(const seine_port *port) {
    return port->route->allocator->device->backend->memory;
}

seine_status seine_route_reserve(const seine_text_route *route, seine_memory *memory,
                                 size_t size_bytes, seine_error *err) {
    /* Batches differ a little in size. */
    return seine_memory_reserve(route->allocator, memory, size_bytes, size_bytes + size_bytes / 8,
                                err);
}

seine_status seine_port_open(seine_port *port, seine_error *err) {
    if (!port->stream)
        SEINE_TRY(
            table_of(port)->stream_open(port->route->allocator->device, NULL, &port->stream, err));
    return seine_route_reserve(port->route, &port->report, REPORT_BYTES, err);
}

void seine_port_close(seine_port *port) {
    if (port->stream) table_of(port)->stream_close(port->stream);
    seine_memory_free(port->route->allocator, &port->scratch);
    seine_memory_free(port->route->allocator, &port->report);
    seine_mirror_free(port->route->allocator, &port->window);
}

seine_status seine_port_ready(seine_port *port, uint64_t text_bytes, uint64_t n_records,
                              seine_error *err) {
    size_t size = port->route->records->scratch_bytes(text_bytes, n_records);
    return size ? seine_route_reserve(port->route, &port->scratch, size, err) : SEINE_OK;
}

seine_status seine_port_wait(seine_port *port, seine_error *err) {
    return seine_wait(port->route->allocator, port->stream, err);
}

static seine_status open_window(seine_port *port, size_t size, seine_error *err) {
    return seine_mirror_reserve(port->route->allocator, &port->window,
                                seine_max(size, LEAST_WINDOW_BYTES), err);
}

seine_status seine_port_view(seine_port *port, const void *at, size_t size, const char **view,
                             seine_error *err) {
    *view = at;
    if (!port->route->on_device) return SEINE_OK;
    SEINE_TRY(open_window(port, size, err));
    table_of(port)->copy(port->stream, port->window.host, at, size);
    seine_count(port->route->allocator->statistics, SEINE_COUNT_DOWNLOADED_BYTES, size);
    *view = port->window.host;
    return seine_port_wait(port, err);
}

seine_status seine_port_get(seine_port *port, void *host, const void *from, size_t size,
                            seine_error *err) {
    for (size_t at = 0; at < size; at += PIECE_BYTES) {
        size_t part = seine_min(size - at, PIECE_BYTES);
        const char *view;
        SEINE_TRY(seine_port_view(port, (const char *)from + at, part, &view, err));
        memcpy((char *)host + at, view, part);
    }
    return SEINE_OK;
}

seine_status seine_port_append(seine_port *port, seine_buffer *host, const void *from, size_t size,
                               seine_error *err) {
    char *room = seine_buffer_room(host, size);
    if (!room) return seine_no_memory(err);
    host->size += size;
    return seine_port_get(port, room, from, size, err);
}

seine_status seine_port_put(seine_port *port, void *to, const void *host, size_t size,
                            seine_error *err) {
    for (size_t at = 0; at < size; at += PIECE_BYTES) {
        size_t part = seine_min(size - at, PIECE_BYTES);
        const void *from = (const char *)host + at;
        if (port->route->on_device) {
            SEINE_TRY(open_window(port, part, err));
            from = memcpy(port->window.host, from, part);
        }
        table_of(port)->copy(port->stream, (char *)to + at, from, part);
        SEINE_TRY(seine_port_wait(port, err));
    }
    return SEINE_OK;
}

seine_status seine_port_add_name(seine_port *port, const char *text, const seine_record *at,
                                 seine_buffer *out, seine_error *err) {
    seine_record row;
    const char *header;
    SEINE_TRY(seine_port_get(port, &row, at, sizeof row, err));
    uint32_t size = row.header_end - row.begin - 1;
    SEINE_TRY(seine_port_view(port, text + row.begin + 1, size, &header, err));
    seine_name name = seine_name_in(header, size);
    seine_add_name(out, name.bytes, name.size);
    return seine_buffer_check(out, err);
}

seine_status seine_port_regrow(seine_port *port, seine_memory *memory, size_t size_bytes,
                               size_t from, size_t to, size_t kept_bytes, seine_error *err) {
    seine_memory grown = {0};
    SEINE_TRY(seine_route_reserve(port->route, &grown, size_bytes, err));
    if (kept_bytes)
        table_of(port)->copy(port->stream, (char *)grown.at + to, (char *)memory->at + from,
                             kept_bytes);
    seine_status status = seine_port_wait(port, err);
    seine_memory_free(port->route->allocator, memory);
    *memory = grown;
    return status;
}
