/* The states of columns that may hold decimals or texts. Each keeps the scale of the last batch, so
 * while that stays the same its numbers add and compare as integers. */
#ifndef PFW_EXEC_AGGREGATE_ANY_STATES_H
#define PFW_EXEC_AGGREGATE_ANY_STATES_H

#include "exec/aggregate/table.h"

/* For ANY_SUM and ANY_SQUARES. A text that spells no number does not count. weights may be NULL. */
PFW_MUST_USE pfw_status pfw_any_sums_add(pfw_group_table *table, const pfw_state *state,
                                         const uint32_t *groups, const uint64_t *weights,
                                         const pfw_vector *vector, size_t count, pfw_error *error);
PFW_MUST_USE pfw_status pfw_any_sums_merge(pfw_group_table *table, const pfw_state *state,
                                           const uint32_t *groups, const int64_t *const *from,
                                           const pfw_big_decimal *rests, size_t count,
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

/* For ANY_MIN and ANY_MAX. Texts have the table's numbers. */
PFW_MUST_USE pfw_status pfw_any_extremes_add(pfw_group_table *table, const pfw_state *state,
                                             const uint32_t *groups, const pfw_vector *vector,
                                             size_t count, pfw_error *error);
PFW_MUST_USE pfw_status pfw_any_extremes_merge(pfw_group_table *table, const pfw_state *state,
                                               const uint32_t *groups, const int64_t *const *from,
                                               size_t count, pfw_error *error);

#endif
