#include "base/wire.h"

enum {
    LONGEST_VARINT = 19
};

void pfw_put_wide(pfw_buffer *out, pfw_unsigned_wide value)
{
    char *room = pfw_buffer_room(out, LONGEST_VARINT);
    size_t length = 0;

    if (!room)
        return;
    for (; value >= 0x80; value >>= 7)
        room[length++] = (char)(value | 0x80);
    room[length++] = (char)value;
    out->length += length;
}

void pfw_put_unsigned(pfw_buffer *out, uint64_t value)
{
    pfw_put_wide(out, value);
}

void pfw_put_signed(pfw_buffer *out, int64_t value)
{
    pfw_put_wide(out, pfw_zigzag(value));
}

void pfw_put_fixed(pfw_buffer *out, uint64_t value)
{
    char bytes[sizeof value];

    pfw_store_u64(bytes, value);
    pfw_buffer_add(out, (pfw_bytes){bytes, sizeof bytes});
}

void pfw_put_string(pfw_buffer *out, pfw_bytes bytes)
{
    char *room = bytes.length < 0x80 ? pfw_buffer_room(out, 1 + bytes.length) : NULL;

    if (room) {
        *room = (char)bytes.length;
        pfw_bytes_copy(room + 1, bytes);
        out->length += 1 + bytes.length;
        return;
    }
    pfw_put_unsigned(out, bytes.length);
    pfw_buffer_add(out, bytes);
}

uint64_t pfw_get_below(pfw_wire *in, uint64_t limit)
{
    uint64_t value = pfw_get_unsigned(in);

    if (value < limit)
        return value;
    pfw_wire_fail(in);
    return 0;
}

size_t pfw_get_count(pfw_wire *in)
{
    return pfw_get_below(in, in->left);
}

void pfw_put_strings(pfw_buffer *out, const pfw_bytes *items, size_t count)
{
    pfw_put_unsigned(out, count);
    for (size_t at = 0; at < count; at++)
        pfw_put_string(out, items[at]);
}
