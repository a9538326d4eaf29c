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

void pfw_piece_put(pfw_buffer *out, pfw_piece piece);
pfw_piece pfw_piece_get(pfw_wire *in);

/* Replaces the buffer's contents with the piece, checked. */
PFW_MUST_USE pfw_status pfw_piece_read(const pfw_extent *extent, pfw_piece piece, pfw_buffer *into,
                                       pfw_error *error);

/* For bytes that pass their checksum and still make no sense. */
#define pfw_fail_extent(error, extent, part)                                                       \
    pfw_fail(error, PFW_DAMAGED, "%s: bad %s", pfw_segment_path((extent)->segment), part)

#endif
