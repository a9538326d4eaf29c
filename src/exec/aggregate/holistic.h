/* The aggregates that need all of a group's values: distinct, percentiles, busy and peak. */
#ifndef PFW_EXEC_AGGREGATE_HOLISTIC_H
#define PFW_EXEC_AGGREGATE_HOLISTIC_H

#include "exec/aggregate/group_values.h"
#include "exec/aggregate/sorted_values.h"
#include "sketch/intervals.h"

/* Start with the first two members and the values' threads; free pairs.items at the end. */
typedef struct pfw_holistic {
    const pfw_group_table *table; /* flushed */
    pfw_group_texts *results;     /* for numbers that no cell can hold */
    pfw_intervals pairs;
    /* What a select works on. The values have been surveyed, unless they are intervals. */
    const pfw_aggregate_call *call;
    pfw_group_values values;
} pfw_holistic;

/* Sets the cell of each call that uses the state. spilled, unless it
 * is NULL, has the values of the group that the table no longer has, and is used up. */
PFW_MUST_USE pfw_status pfw_holistic_finalize(pfw_holistic *holistic, const pfw_state *state,
                                              uint32_t group, pfw_sorted_values *spilled,
                                              pfw_result_row results, pfw_error *error);

#endif
