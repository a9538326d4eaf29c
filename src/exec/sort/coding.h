/* Frame-of-reference coding: cells as the smallest unsigned numbers that keep their order. It makes
 * both the keys of a sort and its stored rows narrow. */
#ifndef PFW_EXEC_SORT_CODING_H
#define PFW_EXEC_SORT_CODING_H

#include "expr/vector.h"

/* A cell is least + code * step. The code of a missing cell is last_code + 1. */
typedef struct {
    int64_t least;
    uint64_t last_code;
    bool has_missing;
    bool is_in_thousands; /* the step is 1000, as between times recorded in microseconds; else 1 */
} pfw_coding;

/* The tightest for one cell or more. */
pfw_coding pfw_coding_choose(const pfw_cell *cells, size_t count, pfw_type type);

/* One that holds the vector's cells, from its bounds if it has any. */
pfw_coding pfw_coding_of_vector(const pfw_vector *vector, size_t count, pfw_type type);

static inline unsigned pfw_bit_width(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static inline unsigned pfw_coding_bits(pfw_coding coding)
{
    return pfw_bit_width(coding.last_code + coding.has_missing);
}

/* The code of a cell that is not missing. A multiple of 1000 is divided exactly by a shift for the
 * 8 and a product with the inverse of 125 modulo 2^64. */
static inline uint64_t pfw_code_of(pfw_coding coding, pfw_cell cell)
{
    uint64_t distance = (uint64_t)cell - (uint64_t)coding.least;

    return coding.is_in_thousands ? (distance >> 3) * UINT64_C(0x1cac083126e978d5) : distance;
}

static inline pfw_cell pfw_cell_of_code(pfw_coding coding, uint64_t code)
{
    if (coding.has_missing && code > coding.last_code)
        return PFW_MISSING;
    return (pfw_cell)((uint64_t)coding.least + (coding.is_in_thousands ? code * 1000 : code));
}

#endif
