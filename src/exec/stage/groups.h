/* The groups of a stage. Any of its lists may bring another aggregate, so the step is added to the
 * plan only after all of them have been parsed. */
#ifndef PFW_EXEC_STAGE_GROUPS_H
#define PFW_EXEC_STAGE_GROUPS_H

#include "exec/stage/names.h"

/* Empty when zeroed. It must not move. */
typedef struct {
    const pfw_stage *stage;
    const pfw_stage_names *input;
    pfw_scope input_scope;
    pfw_stage_names *names;         /* the keys, then the stage's aggregates */
    const pfw_stage_names *visible; /* to the scope: names, or some that have it as their outer */
    const pfw_stage_name *leading;  /* groups come with the largest of this first */
    pfw_scope scope;
    PFW_ARRAY(pfw_step_item) keys;
    PFW_ARRAY(pfw_aggregation) aggregations;
} pfw_stage_groups;

/* Parses the stage's bucket, keys and aggregates. Free it after a failure too. */
PFW_MUST_USE pfw_status pfw_stage_groups_parse(pfw_stage_groups *groups, const pfw_stage *stage,
                                               const pfw_stage_names *input, pfw_error *error);

void pfw_stage_groups_add_step(const pfw_stage_groups *groups);
void pfw_stage_groups_free(pfw_stage_groups *groups);

#endif
