/* Figures of an argument whose values are not all small integers. Values are distinct or repeated
 * cells with weights; texts that spell no number do not count. All is exact while it fits in 37
 * digits; beyond, each value loses the same low digits, so the order of adding never matters. */
#ifndef PFW_EXEC_DECIMALS_H
#define PFW_EXEC_DECIMALS_H

#include "exec/order.h"

typedef struct {
    const pfw_texts *texts;
    const pfw_pair *items;
    size_t count;
} pfw_weighted_cells;

/* integers is a sum to start from. Adds the weights of the numbers to *count. */
pfw_decimal pfw_decimals_sum(pfw_weighted_cells values, pfw_wide integers, uint64_t *count);

/* False if there are fewer than two numbers. */
bool pfw_decimals_deviation(pfw_weighted_cells values, long double *deviation);

/* PFW_MISSING if there is no number. False if memory is short. */
PFW_MUST_USE bool pfw_decimals_percentile(pfw_weighted_cells values, uint64_t percentile,
                                          pfw_cell *cell);

long double pfw_decimal_real(pfw_decimal number);

#endif
