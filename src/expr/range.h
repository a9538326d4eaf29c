/* What a value may be on some events, of which only statistics are known. */
#ifndef PFW_EXPR_RANGE_H
#define PFW_EXPR_RANGE_H

#include "expr/arithmetic.h"

typedef struct {
    bool is_known; /* else it may be anything, and ends is not set */
    bool may_be_missing;
    pfw_vector ends; /* the least and the most number; or constant, with any cell */
} pfw_range;

#define PFW_ANYTHING ((pfw_range){.may_be_missing = true})

static inline bool pfw_range_is_single(const pfw_range *range)
{
    return range->is_known && range->ends.is_constant && !range->may_be_missing;
}

static inline bool pfw_range_is_missing(const pfw_range *range)
{
    return range->is_known && range->ends.is_constant && range->ends.cells[0] == PFW_MISSING;
}

/* Of exact numbers with no scale. Both ends may be PFW_MISSING; other ends that are no numbers give
 * PFW_ANYTHING. */
PFW_MUST_USE pfw_status pfw_range_between(const pfw_evaluation *evaluation, pfw_bounds ends,
                                          bool may_be_missing, pfw_range *range);

/* Of a test: whether it may hold, and whether it may be false or missing. */
bool pfw_range_may_hold(const pfw_range *range);
bool pfw_range_may_fail(const pfw_range *range);

/* From the least to the most of some numbers. Leaves the range as it is if a cell is no number. */
PFW_MUST_USE pfw_status pfw_range_over(const pfw_evaluation *evaluation, const pfw_vector *numbers,
                                       bool is_real, bool may_be_missing, pfw_range *range);

#endif
