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
} pfw_wire;

static inline pfw_wire pfw_wire_over(pfw_bytes bytes)
{
    return (pfw_wire){(const unsigned char *)bytes.data, bytes.length, false};
}

static inline void pfw_wire_fail(pfw_wire *in)
{
    in->failed = true;
    in->left = 0;
}

static inline uint64_t pfw_get_unsigned(pfw_wire *in)
{
    uint64_t value = 0;

    for (unsigned shift = 0; shift < 64 && in->left; shift += 7) {
        unsigned byte = *in->at++;

        in->left--;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    pfw_wire_fail(in);
    return 0;
}

static inline int64_t pfw_get_signed(pfw_wire *in)
{
    return pfw_unzigzag(pfw_get_unsigned(in));
}

pfw_unsigned_wide pfw_get_wide(pfw_wire *in);

static inline pfw_bytes pfw_get_bytes(pfw_wire *in, uint64_t length)
{
    if (length > in->left)
        pfw_wire_fail(in);
    if (in->failed || length == 0)
        return PFW_LITERAL("");

    pfw_bytes bytes = {(const char *)in->at, length};
    in->at += length;
    in->left -= length;
    return bytes;
}

static inline pfw_bytes pfw_get_string(pfw_wire *in)
{
    return pfw_get_bytes(in, pfw_get_unsigned(in));
}

static inline uint64_t pfw_get_fixed(pfw_wire *in)
{
    pfw_bytes bytes = pfw_get_bytes(in, sizeof(uint64_t));

    return bytes.length ? pfw_load_u64(bytes.data) : 0;
}

/* A value that must be below limit. */
uint64_t pfw_get_below(pfw_wire *in, uint64_t limit);

/* The number of items that follow, each at least a byte long: so it is safe to allocate for. */
size_t pfw_get_count(pfw_wire *in);

#endif
