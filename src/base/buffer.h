/* Growable bytes, empty when zeroed. A failed allocation is remembered, so a writer appends freely
 * and asks pfw_buffer_status once at the end. */
#ifndef PFW_BASE_BUFFER_H
#define PFW_BASE_BUFFER_H

#include "base/bytes.h"
#include "base/error.h"

/* Vector code may read or write this far past the room that it asked for. */
enum {
    PFW_BUFFER_SLACK = 128
};

typedef struct {
    char *data;
    size_t length;
    size_t capacity; /* without the slack */
    bool failed;
} pfw_buffer;

void pfw_buffer_free(pfw_buffer *buffer);
char *pfw_buffer_grow(pfw_buffer *buffer, size_t extra);

/* Room for extra bytes at the end, or NULL. The caller adds what it wrote to length. */
static inline char *pfw_buffer_room(pfw_buffer *buffer, size_t extra)
{
    if (buffer->data && extra <= buffer->capacity - buffer->length)
        return buffer->data + buffer->length;
    return pfw_buffer_grow(buffer, extra);
}

static inline void pfw_buffer_add(pfw_buffer *buffer, pfw_bytes bytes)
{
    char *room = pfw_buffer_room(buffer, bytes.length);

    if (room && bytes.length) {
        memcpy(room, bytes.data, bytes.length);
        buffer->length += bytes.length;
    }
}

static inline void pfw_buffer_add_byte(pfw_buffer *buffer, char byte)
{
    pfw_buffer_add(buffer, (pfw_bytes){&byte, 1});
}

static inline void pfw_buffer_add_text(pfw_buffer *buffer, const char *text)
{
    pfw_buffer_add(buffer, pfw_bytes_of(text));
}

/* Puts bytes from elsewhere before the offset, which is at most the length. */
void pfw_buffer_insert(pfw_buffer *buffer, size_t offset, pfw_bytes bytes);

void pfw_buffer_format(pfw_buffer *buffer, const char *format, ...) PFW_PRINTF(2);

/* The contents with a NUL after them, or NULL if the buffer has failed. */
const char *pfw_buffer_string(pfw_buffer *buffer);

static inline pfw_bytes pfw_buffer_bytes(const pfw_buffer *buffer)
{
    return (pfw_bytes){buffer->data, buffer->length};
}

static inline pfw_status pfw_buffer_status(const pfw_buffer *buffer, pfw_error *error)
{
    return buffer->failed ? pfw_fail_memory(error) : PFW_OK;
}

#endif
