/* The rows of one update of a follower. Their texts go with them, so memory stays flat. */
#ifndef PFW_EXEC_FOLLOW_TABLE_H
#define PFW_EXEC_FOLLOW_TABLE_H

#include "pfw/plan.h"

/* Empty when zeroed. */
typedef struct {
    pfw_table *table;
    pfw_texts *texts;
    uint64_t left_out;
    uint64_t estimated;
} pfw_follow_table;

/* Leaves it empty. */
void pfw_follow_table_free(pfw_follow_table *self);

/* Adds the plan's rows, and closes the plan. */
PFW_MUST_USE pfw_status pfw_follow_table_add(pfw_follow_table *self, pfw_run *run, pfw_plan *plan,
                                             pfw_error *error);

#endif
