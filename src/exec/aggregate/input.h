/* Adds batches and summaries to one thread's table. */
#ifndef PFW_EXEC_AGGREGATE_INPUT_H
#define PFW_EXEC_AGGREGATE_INPUT_H

#include "exec/aggregate/estimates.h"
#include "exec/aggregate/lookup.h"

/* Start with lookup.table. */
typedef struct {
    pfw_group_lookup lookup;
    pfw_estimates estimates;
    pfw_arena scratch;
} pfw_group_input;

/* A summary will do if the part has one group, and tells all that each state needs. */
pfw_need pfw_group_input_need(const pfw_group_layout *layout, const pfw_part *part);

PFW_MUST_USE pfw_status pfw_group_input_summary(pfw_group_input *input, const pfw_part *part,
                                                pfw_error *error);
PFW_MUST_USE pfw_status pfw_group_input_batch(pfw_group_input *input, pfw_batch *batch,
                                              pfw_error *error);

#endif
