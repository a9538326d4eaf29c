/* Small operations on borrowed bytes and on integers. */
#ifndef PFW_BASE_BYTES_H
#define PFW_BASE_BYTES_H

#include <endian.h>
#include <string.h>

#include "pfw/common.h"

__extension__ typedef __int128 pfw_wide;
__extension__ typedef unsigned __int128 pfw_unsigned_wide;

#define PFW_LITERAL(text) ((pfw_bytes){text, sizeof(text) - 1})
/* The memory of a variable without padding, as a key. */
#define PFW_BYTES_OF_VALUE(value) ((pfw_bytes){(const char *)&(value), sizeof(value)})
#define PFW_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PFW_MAX(a, b) ((a) > (b) ? (a) : (b))
#define PFW_COMPARE(a, b) (((a) > (b)) - ((a) < (b))) /* -1, 0 or 1, as qsort wants */

static inline pfw_bytes pfw_bytes_of(const char *text)
{
    return (pfw_bytes){text, strlen(text)};
}

/* Hashes and most names have 8 to 32 bytes, for which a call would cost more than the work. */
static inline bool pfw_bytes_equal(pfw_bytes a, pfw_bytes b)
{
    if (a.length != b.length)
        return false;
    if (a.length > 16 && a.length <= 32)
        return !memcmp(a.data, b.data, 16) &&
               !memcmp(a.data + a.length - 16, b.data + a.length - 16, 16);
    if (a.length >= 8 && a.length <= 16)
        return !memcmp(a.data, b.data, 8) &&
               !memcmp(a.data + a.length - 8, b.data + a.length - 8, 8);
    return a.length == 0 || memcmp(a.data, b.data, a.length) == 0;
}

/* Returns the end of the copy. Most texts are so short that calling memcpy would cost more. */
static inline char *pfw_bytes_copy(char *into, pfw_bytes bytes)
{
    if (bytes.length >= 8 && bytes.length <= 16) {
        memcpy(into, bytes.data, 8);
        memcpy(into + bytes.length - 8, bytes.data + bytes.length - 8, 8);
    } else if (bytes.length) {
        memcpy(into, bytes.data, bytes.length);
    }
    return into + bytes.length;
}

static inline bool pfw_bytes_is(pfw_bytes bytes, const char *text)
{
    return pfw_bytes_equal(bytes, pfw_bytes_of(text));
}

static inline bool pfw_bytes_starts_with(pfw_bytes bytes, const char *prefix)
{
    size_t length = strlen(prefix);

    return bytes.length >= length && memcmp(bytes.data, prefix, length) == 0;
}

/* All but the first count bytes, which must exist. */
static inline pfw_bytes pfw_bytes_after(pfw_bytes bytes, size_t count)
{
    return (pfw_bytes){bytes.data + count, bytes.length - count};
}

static inline int pfw_bytes_compare(pfw_bytes a, pfw_bytes b)
{
    size_t shared = PFW_MIN(a.length, b.length);
    int order = shared ? memcmp(a.data, b.data, shared) : 0;

    return order ? order : PFW_COMPARE(a.length, b.length);
}

static inline uint64_t pfw_load_u64(const void *little_endian)
{
    uint64_t value;

    memcpy(&value, little_endian, sizeof value);
    return le64toh(value);
}

static inline void pfw_store_u64(void *little_endian, uint64_t value)
{
    value = htole64(value);
    memcpy(little_endian, &value, sizeof value);
}

/* The greatest; that of 0 and another number is the other. */
static inline uint64_t pfw_common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;

        a = b;
        b = rest;
    }
    return a;
}

/* Interleaves signs, so that numbers near zero stay small. */
static inline uint64_t pfw_zigzag(int64_t value)
{
    return ((uint64_t)value << 1) ^ (uint64_t)(value >> 63);
}

static inline int64_t pfw_unzigzag(uint64_t value)
{
    return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}

#endif
