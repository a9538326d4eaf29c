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

pfw_piece pfw_piece_get(pfw_wire *in)
{
    pfw_piece piece = {.length = pfw_get_unsigned(in)};

    if (piece.length) {
        piece.offset = pfw_get_unsigned(in);
        piece.hash = pfw_get_fixed(in);
    }
    return piece;
}

pfw_status pfw_piece_read(const pfw_extent *extent, pfw_piece piece, pfw_buffer *into,
                          pfw_error *error)
{
    if (piece.offset > extent->length || piece.length > extent->length - piece.offset)
        return pfw_fail_extent(error, extent, "reference");

    into->length = 0;
    if (!pfw_buffer_room(into, piece.length))
        return pfw_fail_memory(error);
    if (!piece.length)
        return PFW_OK;

    PFW_TRY(pfw_segment_read(extent->segment, extent->position + piece.offset, piece.length,
                             into->data, error));
    into->length = piece.length;
    if (pfw_hash(pfw_buffer_bytes(into), 0) != piece.hash)
        return pfw_fail_extent(error, extent, "checksum");
    return PFW_OK;
}
