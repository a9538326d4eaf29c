/* A DDSketch is a count for each bin. Ours has the linearly interpolated mapping, in integers: 64
 * bins to a power of two, so a bin's middle is within 1/128 of its values. Bins nest in powers of
 * two, so a sketch holds the 65-bin log2 histogram exactly. Merging is adding counts. */
#ifndef PFW_SKETCH_DDSKETCH_H
#define PFW_SKETCH_DDSKETCH_H

#include "pfw/common.h"

enum {
    PFW_SKETCH_BITS = 6
};

typedef struct {
    int32_t bin; /* negative for negative values */
    uint64_t count;
} pfw_sketch_bin;

static inline int32_t pfw_sketch_bin_of(int64_t value)
{
    uint64_t magnitude = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    int shift = 63 - PFW_SKETCH_BITS - __builtin_clzll(magnitude | (1U << PFW_SKETCH_BITS));
    int32_t bin = (shift << PFW_SKETCH_BITS) + (int32_t)(magnitude >> shift);

    return value < 0 ? -bin : bin;
}

static inline int64_t pfw_sketch_middle(int32_t bin)
{
    uint32_t magnitude = (uint32_t)(bin < 0 ? -bin : bin);
    uint32_t octave = magnitude >> PFW_SKETCH_BITS;
    uint32_t shift = octave ? octave - 1 : 0;
    uint64_t lowest = (uint64_t)(magnitude - (shift << PFW_SKETCH_BITS)) << shift;
    uint64_t middle = lowest + (((uint64_t)1 << shift) >> 1);

    return (int64_t)(bin < 0 ? 0 - middle : middle);
}

#endif
