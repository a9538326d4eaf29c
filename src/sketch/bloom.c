#include "sketch/bloom.h"

enum {
    BITS_A_HASH = 10,
    PROBES = 6,
    LEAST_BYTES = 8
};

/* Double hashing: the sum of the hash and a multiple of its two halves swapped, scaled to size. */
static size_t probe_bit(uint64_t hash, unsigned probe, size_t bytes)
{
    uint64_t position = hash + probe * (hash << 32 | hash >> 32);

    return (size_t)(((pfw_unsigned_wide)position * (uint64_t)(bytes * 8)) >> 64);
}

void pfw_bloom_write(pfw_buffer *out, const uint64_t *hashes, size_t count)
{
    size_t bytes = count * BITS_A_HASH / 8 + LEAST_BYTES;
    unsigned char *filter = (unsigned char *)pfw_buffer_room(out, bytes);

    if (!filter)
        return;
    memset(filter, 0, bytes);
    out->length += bytes;

    for (size_t at = 0; at < count; at++) {
        uint64_t hash = hashes[at];

        for (unsigned probe = 0; probe < PROBES; probe++) {
            size_t bit = probe_bit(hash, probe, bytes);

            filter[bit / 8] |= (unsigned char)(1U << bit % 8);
        }
    }
}

bool pfw_bloom_may_hold(pfw_bytes filter, uint64_t hash)
{
    for (unsigned probe = 0; filter.length && probe < PROBES; probe++) {
        size_t bit = probe_bit(hash, probe, filter.length);

        if (!((unsigned char)filter.data[bit / 8] >> bit % 8 & 1))
            return false;
    }
    return true;
}
