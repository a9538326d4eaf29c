/* Aggregates of doubles, through the states of exact numbers, so that no order of adding can change
 * an answer. Sums take whole multiples of a small unit, and other states take ranks. */
#ifndef PFW_EXEC_AGGREGATE_REALS_H
#define PFW_EXEC_AGGREGATE_REALS_H

#include "exec/aggregate/states.h"

enum {
    PFW_REAL_FRACTION_BITS = 62 /* a sum's unit is 2 to the power of minus this */
};

/* As pfw_state_add, for a cell of each row. */
PFW_MUST_USE pfw_status pfw_reals_add(pfw_group_table *table, const pfw_state *state,
                                      pfw_grouped_rows *rows, const pfw_cell *cells,
                                      pfw_arena *scratch, pfw_error *error);

/* Adds to total what the words from PFW_SUM_REAL_SQUARES hold. */
void pfw_reals_get_squares(const pfw_group_table *table, const pfw_state *state, size_t group,
                           pfw_big_decimal *total);

#endif
