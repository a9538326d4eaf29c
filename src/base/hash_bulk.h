/* XXH3 on long inputs, compiled for each instruction set that speeds it up. All hash alike. */
#ifndef PFW_BASE_HASH_BULK_H
#define PFW_BASE_HASH_BULK_H

#include "pfw/common.h"

#ifdef __x86_64__
#define PFW_HASH_HAS_AVX2() __builtin_cpu_supports("avx2")
#else
#define PFW_HASH_HAS_AVX2() false
#endif

uint64_t pfw_hash_avx2(pfw_bytes bytes, uint64_t seed);
void pfw_hash_update_avx2(void *state, pfw_bytes bytes);

#endif
