/* Numbering the values base + i * unit, with no division and no branch. */
#ifndef PFW_BASE_GRID_H
#define PFW_BASE_GRID_H

#include "pfw/common.h"

typedef struct {
    int64_t base;
    uint64_t unit;
    uint64_t inverse; /* of the unit's odd part, modulo 2^64 */
    unsigned shift;   /* the unit's trailing zero bits */
} pfw_grid;

/* The unit is above 0. */
static inline pfw_grid pfw_grid_of(int64_t base, uint64_t unit)
{
    unsigned shift = (unsigned)__builtin_ctzll(unit);
    uint64_t odd = unit >> shift;
    uint64_t inverse = odd;

    /* An odd number has 3 bits of its own inverse, and each of Newton's steps doubles them. */
    for (int bits = 3; bits < 64; bits *= 2)
        inverse *= 2 - odd * inverse;
    return (pfw_grid){base, unit, inverse, shift};
}

/* (value - base) / unit if that is whole, and otherwise more than UINT64_MAX / unit. */
static inline uint64_t pfw_grid_place(pfw_grid grid, int64_t value)
{
    uint64_t product = ((uint64_t)value - (uint64_t)grid.base) * grid.inverse;

    return product >> grid.shift | product << (-grid.shift & 63);
}

static inline int64_t pfw_grid_value(pfw_grid grid, uint64_t place)
{
    return (int64_t)((uint64_t)grid.base + place * grid.unit);
}

#endif
