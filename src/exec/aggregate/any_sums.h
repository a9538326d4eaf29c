/* The sums of columns that may hold decimals or texts. Each keeps the scale of the last batch, so
 * while that stays the same its numbers add as integers. */
#ifndef PFW_EXEC_AGGREGATE_ANY_SUMS_H
#define PFW_EXEC_AGGREGATE_ANY_SUMS_H

#include "exec/aggregate/states.h"

/* As in pfw_state_type, for ANY_SUM and ANY_SQUARES. A text that spells no number does not count.
 */
PFW_MUST_USE pfw_status pfw_any_sums_add(pfw_group_table *table, const pfw_state *state,
                                         pfw_grouped_rows *rows, const pfw_vector *vector,
                                         pfw_error *error);
PFW_MUST_USE pfw_status pfw_any_sums_merge(pfw_group_table *table, const pfw_state *state,
                                           const uint32_t *groups, pfw_partial_states from,
                                           pfw_error *error);

/* Adds the sum of count numbers, which is units / 10^scale. False if memory is short. */
PFW_MUST_USE bool pfw_any_sum_add_units(pfw_group_table *table, int64_t *const *words,
                                        uint32_t group, pfw_wide units, int scale, uint64_t count);

/* Adds a number, or for ANY_SQUARES its square, weight times. False if memory is short. */
PFW_MUST_USE bool pfw_any_sum_add_number(pfw_group_table *table, const pfw_state *state,
                                         uint32_t group, pfw_decimal number, uint64_t weight);

/* Adds a group's whole sum to total. */
void pfw_any_sum_get(const pfw_group_table *table, const pfw_state *state, size_t group,
                     pfw_big_decimal *total);

#endif
