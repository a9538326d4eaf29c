#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/bytes.h"
#include "base/hash_bulk.h"

uint64_t pfw_hash(pfw_bytes bytes, uint64_t seed)
{
    if (bytes.length > XXH3_MIDSIZE_MAX && PFW_HASH_HAS_AVX2())
        return pfw_hash_avx2(bytes, seed);
    return XXH3_64bits_withSeed(bytes.data, bytes.length, seed);
}

uint64_t pfw_hash_integer(int64_t value, uint64_t seed)
{
    char bytes[sizeof value];

    pfw_store_u64(bytes, (uint64_t)value);
    return XXH3_64bits_withSeed(bytes, sizeof bytes, seed);
}

pfw_hasher *pfw_hasher_open(void)
{
    XXH3_state_t *state = XXH3_createState();

    if (state)
        XXH3_64bits_reset(state);
    return (pfw_hasher *)state;
}

void pfw_hasher_close(pfw_hasher *hasher)
{
    XXH3_freeState((XXH3_state_t *)hasher);
}

void pfw_hasher_add(pfw_hasher *hasher, pfw_bytes bytes)
{
    if (PFW_HASH_HAS_AVX2())
        pfw_hash_update_avx2(hasher, bytes);
    else
        XXH3_64bits_update((XXH3_state_t *)hasher, bytes.data, bytes.length);
}

uint64_t pfw_hasher_peek(const pfw_hasher *hasher)
{
    return XXH3_64bits_digest((const XXH3_state_t *)hasher);
}

uint64_t pfw_hasher_finish(pfw_hasher *hasher)
{
    uint64_t hash = pfw_hasher_peek(hasher);

    XXH3_64bits_reset((XXH3_state_t *)hasher);
    return hash;
}
