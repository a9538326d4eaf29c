/* Stores a path as what it changes in the one before: the lengths of the start and the end that
 * they share, and the bytes between. Neighbours mostly differ in a few digits before ".npz". */
#ifndef PFW_INDEX_PATHS_FRONT_CODING_H
#define PFW_INDEX_PATHS_FRONT_CODING_H

#include "base/wire.h"

static inline size_t pfw_shared_start(pfw_bytes a, pfw_bytes b)
{
    size_t most = PFW_MIN(a.length, b.length);
    size_t count = 0;

    while (count + 8 <= most && pfw_load_u64(a.data + count) == pfw_load_u64(b.data + count))
        count += 8;
    while (count < most && a.data[count] == b.data[count])
        count++;
    return count;
}

static inline void pfw_put_change(pfw_buffer *out, pfw_bytes before, pfw_bytes path)
{
    size_t start = pfw_shared_start(before, path);
    size_t most = PFW_MIN(before.length, path.length) - start;
    size_t end = 0;

    while (end < most && before.data[before.length - 1 - end] == path.data[path.length - 1 - end])
        end++;
    pfw_put_unsigned(out, start);
    pfw_put_unsigned(out, end);
    pfw_put_string(out, (pfw_bytes){path.data + start, path.length - start - end});
}

/* Turns the path before into the next. A failure is remembered in the input or in the path. */
static inline void pfw_get_change(pfw_wire *in, pfw_buffer *path)
{
    uint64_t start = pfw_get_unsigned(in);
    uint64_t end = pfw_get_unsigned(in);
    pfw_bytes middle = pfw_get_string(in);

    if (start > path->length || end > path->length - start) {
        pfw_wire_fail(in);
        return;
    }
    if (!pfw_buffer_room(path, middle.length))
        return;

    size_t length = start + middle.length + end;
    if (length != path->length)
        memmove(path->data + length - end, path->data + path->length - end, end);
    if (middle.length == 1)
        path->data[start] = middle.data[0];
    else
        memcpy(path->data + start, middle.data, middle.length);
    path->length = length;
}

#endif
