/* Integers and strings as stored bytes: LEB128 varints, zigzag for signed ones. A cursor that runs
 * out yields zeros and remembers it, so a decoder reads freely and checks failed once. */
#ifndef PFW_BASE_WIRE_H
#define PFW_BASE_WIRE_H

#include "base/buffer.h"

void pfw_put_unsigned(pfw_buffer *out, uint64_t value);
void pfw_put_signed(pfw_buffer *out, int64_t value);
void pfw_put_wide(pfw_buffer *out, pfw_unsigned_wide value);
void pfw_put_fixed(pfw_buffer *out, uint64_t value);   /* 8 bytes, little-endian */
void pfw_put_string(pfw_buffer *out, pfw_bytes bytes); /* its length, then its bytes */

typedef struct {
    const unsigned char *at;
    size_t left;
    bool failed;
} pfw_cursor;

static inline pfw_cursor pfw_cursor_over(pfw_bytes bytes)
{
    return (pfw_cursor){(const unsigned char *)bytes.data, bytes.length, false};
}

static inline void pfw_cursor_fail(pfw_cursor *in)
{
    in->failed = true;
    in->left = 0;
}

static inline uint64_t pfw_get_unsigned(pfw_cursor *in)
{
    uint64_t value = 0;

    for (unsigned shift = 0; shift < 64 && in->left; shift += 7) {
        unsigned byte = *in->at++;

        in->left--;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    pfw_cursor_fail(in);
    return 0;
}

static inline int64_t pfw_get_signed(pfw_cursor *in)
{
    return pfw_unzigzag(pfw_get_unsigned(in));
}

pfw_unsigned_wide pfw_get_wide(pfw_cursor *in);
uint64_t pfw_get_fixed(pfw_cursor *in);
pfw_bytes pfw_get_bytes(pfw_cursor *in, uint64_t length);
pfw_bytes pfw_get_string(pfw_cursor *in);

/* A value that must be below limit. */
uint64_t pfw_get_below(pfw_cursor *in, uint64_t limit);

/* The number of items that follow, each at least a byte long: so it is safe to allocate for. */
size_t pfw_get_count(pfw_cursor *in);

#endif
