#include "base/integers.h"

#include <stdlib.h>

static void unpack(const unsigned char *bits, unsigned width, size_t count, uint32_t factor,
                   int64_t base, int64_t *values)
{
    uint64_t mask = ((uint64_t)1 << width) - 1;

    for (size_t at = 0, bit = 0; at < count; at++, bit += width)
        values[at] =
            (int64_t)((uint64_t)base + (pfw_load_u64(bits + bit / 8) >> bit % 8 & mask) * factor);
}

static pfw_bounds bounds(const int64_t *values, size_t count)
{
    pfw_bounds found = PFW_NO_BOUNDS;

    for (size_t at = 0; at < count; at++)
        pfw_bounds_add(&found, (pfw_bounds){values[at], values[at]});
    return found;
}

static inline bool is_within(int64_t value, pfw_bounds range)
{
    return (uint64_t)value - (uint64_t)range.least <= (uint64_t)range.most - (uint64_t)range.least;
}

static bool are_within(const int64_t *values, size_t count, pfw_bounds range)
{
    bool all = true;

    for (size_t at = 0; at < count; at++)
        all &= is_within(values[at], range);
    return all;
}

static void mark(const int64_t *values, size_t count, pfw_bounds range, unsigned char inside,
                 unsigned char outside, unsigned char *marks)
{
    for (size_t at = 0; at < count; at++)
        marks[at] = is_within(values[at], range) ? inside : outside;
}

const pfw_integer_kernels PFW_PORTABLE_INTEGERS = {unpack, bounds, are_within, mark};

const pfw_integer_kernels *pfw_integer_kernels_choose(void)
{
    const char *name = getenv("PFW_PARSER");
    const pfw_integer_kernels *best = pfw_integer_kernels_avx2();

    if (!best)
        best = pfw_integer_kernels_neon();
    if (!best || (name && (strcmp(name, "portable") == 0 || strcmp(name, "general") == 0)))
        return &PFW_PORTABLE_INTEGERS;
    return best;
}
