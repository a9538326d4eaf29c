#include "index/format/piece.h"

#include "base/hash.h"

pfw_piece pfw_piece_add(pfw_buffer *extent, pfw_bytes bytes)
{
    pfw_piece piece = {extent->length, bytes.length, pfw_hash(bytes, 0)};

    pfw_buffer_add(extent, bytes);
    return piece;
}

void pfw_piece_put(pfw_buffer *out, pfw_piece piece)
{
    pfw_put_unsigned(out, piece.length);
    if (!piece.length)
        return;
    pfw_put_unsigned(out, piece.offset);
    pfw_put_fixed(out, piece.hash);
}

pfw_piece pfw_piece_since(const pfw_buffer *buffer, size_t offset)
{
    pfw_bytes bytes = pfw_bytes_after(pfw_buffer_bytes(buffer), PFW_MIN(offset, buffer->length));

    return (pfw_piece){offset, bytes.length, pfw_hash(bytes, 0)};
}

pfw_status pfw_extent_read(const pfw_extent *extent, uint64_t offset, uint64_t length,
                           pfw_buffer *into, pfw_error *error)
{
    into->length = 0;
    if (offset > extent->length || length > extent->length - offset)
        return pfw_fail_extent(error, extent, "reference");
    if (!pfw_buffer_room(into, length))
        return pfw_fail_memory(error);
    if (length)
        PFW_TRY(pfw_segment_read(extent->segment, extent->position + offset, length, into->data,
                                 error));
    into->length = length;
    return PFW_OK;
}

pfw_status pfw_piece_read(const pfw_extent *extent, pfw_piece piece, pfw_buffer *into,
                          pfw_error *error)
{
    PFW_TRY(pfw_extent_read(extent, piece.offset, piece.length, into, error));
    return pfw_piece_check(extent, piece, into->data, error);
}
