#include "src/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool seine_buffer_grow(seine_buffer *buffer, size_t extra_bytes) {
    size_t capacity = buffer->size + buffer->size / 2 + extra_bytes + 64;
    char *data = capacity > extra_bytes ? realloc(buffer->data, capacity) : NULL;
    if (!data) {
        buffer->failed = true;
        return false;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void seine_buffer_free(seine_buffer *buffer) {
    free(buffer->data);
    *buffer = (seine_buffer){0};
}

void seine_buffer_printf(seine_buffer *buffer, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size < 0) {
        buffer->failed = true;
        return;
    }
    seine_buffer_add(buffer, text, (size_t)size);
    free(text);
}

char *seine_buffer_take(seine_buffer *buffer) {
    seine_buffer_add_char(buffer, '\0');
    if (buffer->failed) seine_buffer_free(buffer);
    char *text = buffer->data;
    *buffer = (seine_buffer){0};
    return text;
}
