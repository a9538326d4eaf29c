/* Exact percentiles of weighted values, by nearest rank. */
#ifndef PFW_SKETCH_PERCENTILE_H
#define PFW_SKETCH_PERCENTILE_H

#include "base/bytes.h"
#include "base/sort.h"

/* A percentile is counted in 10^-12 of a percent. */
#define PFW_PERCENT_DECIMALS 12
#define PFW_HUNDRED_PERCENT UINT64_C(100000000000000)

/* The place, from 1, of a percentile among total values. */
uint64_t pfw_percentile_rank(uint64_t percentile, uint64_t total);

/* Whether a rank, from 1, is that one or later. */
static inline bool pfw_percentile_is_reached(uint64_t percentile, uint64_t rank, uint64_t total)
{
    return (pfw_unsigned_wide)rank * PFW_HUNDRED_PERCENT >= (pfw_unsigned_wide)percentile * total;
}

/* The key that would stand at a rank, from 1 to the total weight, if each were repeated by its
 * weight and all were sorted. Reorders the values, in linear time. */
int64_t pfw_select_rank(pfw_pair *values, size_t count, uint64_t rank);

#endif
