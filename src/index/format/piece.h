/* A piece is a range of an extent's bytes. Whatever refers to one holds its checksum, so each byte
 * is checked, back to the manifest, before it is used. */
#ifndef PFW_INDEX_FORMAT_PIECE_H
#define PFW_INDEX_FORMAT_PIECE_H

#include "base/wire.h"
#include "index/format/record.h"

typedef struct {
    uint64_t offset; /* in the extent */
    uint64_t length;
    uint64_t hash;
} pfw_piece;

/* Appends the bytes to an extent that is being written. */
pfw_piece pfw_piece_add(pfw_buffer *extent, pfw_bytes bytes);

/* The piece that is all that a buffer holds from this offset on. */
pfw_piece pfw_piece_since(const pfw_buffer *buffer, size_t offset);

void pfw_piece_put(pfw_buffer *out, pfw_piece piece);

static inline pfw_piece pfw_piece_get(pfw_wire *in)
{
    pfw_piece piece = {.length = pfw_get_unsigned(in)};

    if (piece.length) {
        piece.offset = pfw_get_unsigned(in);
        piece.hash = pfw_get_fixed(in);
    }
    return piece;
}

/* Replaces the buffer's contents with the piece, checked. */
PFW_MUST_USE pfw_status pfw_piece_read(const pfw_extent *extent, pfw_piece piece, pfw_buffer *into,
                                       pfw_error *error);

/* The two halves of that, for reading several pieces at once. */
PFW_MUST_USE pfw_status pfw_extent_read(const pfw_extent *extent, uint64_t offset, uint64_t length,
                                        pfw_buffer *into, pfw_error *error);
PFW_MUST_USE pfw_status pfw_piece_check(const pfw_extent *extent, pfw_piece piece, const char *data,
                                        pfw_error *error);

/* For bytes that pass their checksum and still make no sense. */
#define pfw_fail_extent(error, extent, part)                                                       \
    pfw_fail(error, PFW_DAMAGED, "%s: bad %s", pfw_segment_path((extent)->segment), part)

/* Gives a decoder's status its message. */
PFW_MUST_USE static inline pfw_status
pfw_extent_explain(const pfw_extent *extent, pfw_status status, const char *part, pfw_error *error)
{
    if (status == PFW_OK)
        return PFW_OK;
    return status == PFW_NO_MEMORY ? pfw_fail_memory(error) : pfw_fail_extent(error, extent, part);
}

#endif
