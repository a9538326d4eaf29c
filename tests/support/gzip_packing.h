/* Trace-like text, and gzip members of it as zlib writes them. */
#ifndef PFW_TESTS_GZIP_PACKING_H
#define PFW_TESTS_GZIP_PACKING_H

#include "base/buffer.h"

typedef struct {
    int level;          /* 0 makes stored blocks */
    size_t block_bytes; /* of text; 0 leaves it to zlib */
    int flush;          /* how a block ends: Z_BLOCK, Z_SYNC_FLUSH */
    bool is_decorated;  /* with an extra field, a name, a comment and a header CRC */
} packing;

/* Whole lines, of about this many bytes in all. */
pfw_buffer make_text(size_t length, unsigned seed);

void add_member(pfw_buffer *out, pfw_bytes text, packing how);
void add_zeros(pfw_buffer *out, size_t count);

/* Appends all that zlib makes of a member, which may be cut. */
void add_inflated(pfw_buffer *out, pfw_bytes member);

#endif
