/* A chunk of whole lines, and the place in its file from which it can be read again. */
#ifndef PFW_GZIP_CHUNK_H
#define PFW_GZIP_CHUNK_H

#include "base/wire.h"

/* Where a chunk's text is, and how to know that the file still holds it. */
typedef struct {
    uint64_t stored_offset; /* of the access point: plain text, a member, or a deflate block */
    uint64_t stored_length; /* the bytes from there that the chunk needs */
    uint64_t stored_hash;   /* XXH3 of them */
    uint64_t text_skip;     /* from the access point to the chunk's first line */
    uint64_t text_length;
    uint8_t kind; /* of access point */
    uint8_t bit;
} pfw_place;

void pfw_place_put(pfw_buffer *out, const pfw_place *place);
void pfw_place_get(pfw_wire *in, pfw_place *place);

/* Empty when zeroed, and reusable. */
typedef struct {
    /* Followed by PFW_BUFFER_SLACK zeros. Ends with a newline, unless is_open. */
    pfw_bytes text;
    /* The last line stops short, at the end of the file or where a member is cut or damaged. */
    bool is_open;
    bool is_last;    /* of the file */
    bool ends_range; /* the file goes on, but for another chunker */
    pfw_place place;
    struct pfw_chunk_storage *storage;
} pfw_chunk;

void pfw_chunk_free(pfw_chunk *chunk);

/* Appends the chunk's sparse, compressed window: nothing if its access point needs none. This is
 * the costly part of an access point, and may run while the chunker reads on for another thread. */
PFW_MUST_USE pfw_status pfw_chunk_pack_window(pfw_chunk *chunk, pfw_buffer *out, pfw_error *error);

#endif
