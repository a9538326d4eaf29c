/* The aggregates of one log of one group, by way of the sort operator. That is slower than
 * selection, but takes more values than fit in memory, and numbers that share no scale. */
#ifndef PFW_EXEC_AGGREGATE_SORTED_VALUES_H
#define PFW_EXEC_AGGREGATE_SORTED_VALUES_H

#include "exec/aggregate/table.h"

typedef struct pfw_sorted_values pfw_sorted_values;

/* Adds the values that a flushed table has for a group. Opens *sorted if it is NULL. */
PFW_MUST_USE pfw_status pfw_sorted_values_add(pfw_sorted_values **sorted,
                                              const pfw_group_table *table, const pfw_state *state,
                                              uint32_t group, pfw_error *error);

/* Sets the cell of each call that uses the state, with numbers that need a text in texts. */
PFW_MUST_USE pfw_status pfw_sorted_values_finish(pfw_sorted_values *sorted, pfw_group_texts *texts,
                                                 pfw_cell *cells, pfw_error *error);
void pfw_sorted_values_close(pfw_sorted_values *sorted);

#endif
