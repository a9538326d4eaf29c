/* The aggregates of one log of one group, by way of the sort operator. That is slower than
 * selection, but takes more values than fit in memory, and numbers that share no scale. */
#ifndef PFW_EXEC_AGGREGATE_SORTED_VALUES_H
#define PFW_EXEC_AGGREGATE_SORTED_VALUES_H

#include "exec/aggregate/table.h"

typedef struct pfw_sorted_values pfw_sorted_values;

/* Where the results of one group go. */
typedef struct {
    pfw_cell *const *columns; /* by call */
    size_t row;
} pfw_result_row;

/* One call's progress through the sorted values. Reals come as ranks, and a result is turned back
 * into a real unless it is a count. */
typedef struct pfw_fold {
    const pfw_aggregate_call *call;
    uint64_t number_weight; /* of all the values that are numbers; those come first */
    pfw_group_texts *texts; /* for a result that is a text, or that no cell can hold */
    pfw_cell result;        /* at first missing, or 0 for a count */
    uint64_t memo;          /* at first 0; for the function's own use */
} pfw_fold;

/* Adds the values that a flushed table has for a group. Opens *sorted if it is NULL. */
PFW_MUST_USE pfw_status pfw_sorted_values_add(pfw_sorted_values **sorted,
                                              const pfw_group_table *table, const pfw_state *state,
                                              uint32_t group, pfw_error *error);

/* Sets the cell of each call that uses the state, with numbers that need a text in texts. */
PFW_MUST_USE pfw_status pfw_sorted_values_finish(pfw_sorted_values *sorted, pfw_group_texts *texts,
                                                 pfw_result_row results, pfw_error *error);
void pfw_sorted_values_close(pfw_sorted_values *sorted);

#endif
