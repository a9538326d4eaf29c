/* On x86-64, the Makefile compiles this file for AVX2. Elsewhere it is never called. */
#include "base/hash_bulk.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t pfw_hash_avx2(pfw_bytes bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes.data, bytes.length, seed);
}

void pfw_hash_update_avx2(void *state, pfw_bytes bytes)
{
    XXH3_64bits_update(state, bytes.data, bytes.length);
}
