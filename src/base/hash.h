/* XXH3, compiled in: most inputs are so short that a call would cost more than the hash. */
#ifndef PFW_BASE_HASH_H
#define PFW_BASE_HASH_H

#include "pfw/common.h"

/* XXH3_64bits_withSeed. */
uint64_t pfw_hash(pfw_bytes bytes, uint64_t seed);

/* The same as pfw_hash of the value's 8 little-endian bytes. */
uint64_t pfw_hash_integer(int64_t value, uint64_t seed);

/* pfw_hash with seed 0, of bytes that come in pieces. */
typedef struct pfw_hasher pfw_hasher;

/* NULL if memory is short. */
pfw_hasher *pfw_hasher_open(void);
void pfw_hasher_close(pfw_hasher *hasher);
void pfw_hasher_add(pfw_hasher *hasher, pfw_bytes bytes);

/* What pfw_hasher_finish would give; more can be added afterwards. */
uint64_t pfw_hasher_peek(const pfw_hasher *hasher);

/* The hash of what was added since the last call. */
uint64_t pfw_hasher_finish(pfw_hasher *hasher);

/* For tables in memory only: the high bits of the result depend on every bit of the value. */
static inline uint64_t pfw_scatter(uint64_t value)
{
    return value * UINT64_C(0x9e3779b97f4a7c15);
}

#endif
