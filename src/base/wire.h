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
void pfw_put_strings(pfw_buffer *out, const pfw_bytes *items, size_t count); /* after the count */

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

/* A number of up to 8 bytes, of which there are that many, with no branch on its length. */
static inline bool pfw_get_short(pfw_wire *in, uint64_t *value)
{
    uint64_t word = pfw_load_u64(in->at);
    uint64_t ends = ~word & UINT64_C(0x8080808080808080);

    if (!ends)
        return false;

    size_t length = (size_t)__builtin_ctzll(ends) / 8 + 1;
    word &= (ends ^ (ends - 1)) & UINT64_C(0x7f7f7f7f7f7f7f7f);
    word = (word & UINT64_C(0x007f007f007f007f)) | (word & UINT64_C(0x7f007f007f007f00)) >> 1;
    word = (word & UINT64_C(0x00003fff00003fff)) | (word & UINT64_C(0x3fff00003fff0000)) >> 2;
    *value = (word & UINT32_MAX) | word >> 32 << 28;
    in->at += length;
    in->left -= length;
    return true;
}

static inline uint64_t pfw_get_unsigned(pfw_wire *in)
{
    uint64_t value = 0;

    if (in->left && *in->at < 0x80) {
        in->left--;
        return *in->at++;
    }
    if (in->left >= sizeof value && pfw_get_short(in, &value))
        return value;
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

static inline pfw_unsigned_wide pfw_get_wide(pfw_wire *in)
{
    pfw_unsigned_wide value = 0;
    uint64_t small;

    if (in->left >= sizeof small && pfw_get_short(in, &small))
        return small;
    for (unsigned shift = 0; shift < 128 && in->left; shift += 7) {
        unsigned byte = *in->at++;

        in->left--;
        value |= (pfw_unsigned_wide)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    pfw_wire_fail(in);
    return 0;
}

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
