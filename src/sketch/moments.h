/* A running variance that is exact, so no order of merging can change it: the sum of squares as a
 * 256-bit integer, kept beside a count and a sum. */
#ifndef PFW_SKETCH_MOMENTS_H
#define PFW_SKETCH_MOMENTS_H

#include "base/bytes.h"

typedef struct {
    pfw_unsigned_wide low;
    pfw_unsigned_wide high;
} pfw_squares;

static inline void pfw_squares_merge(pfw_squares *into, pfw_squares from)
{
    into->low += from.low;
    into->high += from.high + (into->low < from.low);
}

static inline void pfw_squares_add(pfw_squares *squares, int64_t value)
{
    pfw_squares_merge(squares, (pfw_squares){(pfw_unsigned_wide)((pfw_wide)value * value), 0});
}

/* Adds count values that each lie at their mean. */
static inline void pfw_squares_add_even(pfw_squares *squares, int64_t sum, int64_t count)
{
    pfw_squares_merge(squares, (pfw_squares){(pfw_unsigned_wide)((pfw_wide)sum * sum / count), 0});
}

/* Adds count copies of a value. */
void pfw_squares_add_many(pfw_squares *squares, int64_t value, uint64_t count);

/* The sample variance; count is at least 2. */
long double pfw_variance(uint64_t count, pfw_wide sum, pfw_squares squares);

#endif
