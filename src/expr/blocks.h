/* What the loops of exact and of real arithmetic share. They run on blocks that stay in the cache,
 * so a constant operand is just a block of copies, and each operation needs only one loop. */
#ifndef PFW_EXPR_BLOCKS_H
#define PFW_EXPR_BLOCKS_H

#include "expr/arithmetic.h"
#include "expr/expression.h"

enum {
    PFW_BLOCK_ROWS = 256
};

/* AVX2 cannot convert 64-bit integers. But among the doubles next to this one, the last bits count
 * in ones, so an addition converts any magnitude below PFW_SMALL_LIMIT. */
#define PFW_UNIT_DOUBLE 0x1.8p52
#define PFW_SMALL_LIMIT ((int64_t)1 << 51)

static inline pfw_cell pfw_bits_of(double real)
{
    pfw_cell bits;

    memcpy(&bits, &real, sizeof bits);
    return bits;
}

static inline double pfw_small_to_real(int64_t integer)
{
    return pfw_cell_real((pfw_cell)((uint64_t)integer + (uint64_t)pfw_bits_of(PFW_UNIT_DOUBLE))) -
           PFW_UNIT_DOUBLE;
}

/* To the nearest. */
static inline uint64_t pfw_small_from_real(double real)
{
    return (uint64_t)pfw_bits_of(real + PFW_UNIT_DOUBLE) - (uint64_t)pfw_bits_of(PFW_UNIT_DOUBLE);
}

static inline bool pfw_bounds_are_small(pfw_bounds bounds)
{
    return bounds.least > -PFW_SMALL_LIMIT && bounds.most < PFW_SMALL_LIMIT;
}

/* What it gives for a missing cell is overwritten. */
typedef void pfw_block_loop(pfw_operation operation, const pfw_cell *left, const pfw_cell *right,
                            size_t count, pfw_cell *restrict results);

/* Replaces left by a vector with no scale, whose bounds say nothing. */
PFW_MUST_USE pfw_status pfw_run_blocks(const pfw_evaluation *evaluation, pfw_block_loop *loop,
                                       pfw_operation operation, pfw_vector *left,
                                       const pfw_vector *right);

#endif
