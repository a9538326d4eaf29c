#include "base/buffer.h"

#include <stdarg.h>
#include <stdlib.h>

#include "base/c_locale.h"

enum {
    LEAST_CAPACITY = 128
};

void pfw_buffer_free(pfw_buffer *buffer)
{
    free(buffer->data);
    *buffer = (pfw_buffer){0};
}

char *pfw_buffer_grow(pfw_buffer *buffer, size_t extra)
{
    size_t larger = buffer->capacity + buffer->capacity / 2 + LEAST_CAPACITY;
    size_t capacity = PFW_MAX(buffer->length + extra, larger);
    char *data = extra < SIZE_MAX / 4 ? realloc(buffer->data, capacity + PFW_BUFFER_SLACK) : NULL;

    if (!data) {
        buffer->failed = true;
        return NULL;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return data + buffer->length;
}

void pfw_buffer_insert(pfw_buffer *buffer, size_t offset, pfw_bytes bytes)
{
    if (bytes.length == 0 || !pfw_buffer_room(buffer, bytes.length) || buffer->failed)
        return;
    memmove(buffer->data + offset + bytes.length, buffer->data + offset, buffer->length - offset);
    memcpy(buffer->data + offset, bytes.data, bytes.length);
    buffer->length += bytes.length;
}

void pfw_buffer_format(pfw_buffer *buffer, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int length = pfw_vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    char *room = pfw_buffer_room(buffer, (size_t)length);
    if (!room)
        return;

    va_start(arguments, format);
    pfw_vsnprintf(room, (size_t)length + 1, format, arguments); /* the NUL lands in the slack */
    va_end(arguments);
    buffer->length += (size_t)length;
}

const char *pfw_buffer_string(pfw_buffer *buffer)
{
    char *end = pfw_buffer_room(buffer, 0);

    if (!end || buffer->failed)
        return NULL;
    *end = '\0';
    return buffer->data;
}
