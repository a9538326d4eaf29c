/* The parts of a plan that only a run can fill in: the rows of its keys, and the columns of args.*.
 */
#ifndef PFW_EXEC_EXPAND_H
#define PFW_EXEC_EXPAND_H

#include "exec/steps.h"

/* Empty when zeroed. */
typedef struct {
    pfw_plan *plan; /* NULL if the original has nothing to fill in */
    pfw_table *keys;
} pfw_expanded_plan;

/* The place of the projection of events that has args.*, or the number of steps. */
size_t pfw_plan_find_wildcard(const pfw_plan *plan);

/* The original must outlive it. Free it after a failure too. */
PFW_MUST_USE pfw_status pfw_plan_expand(pfw_run *run, const pfw_plan *original,
                                        pfw_expanded_plan *expanded, pfw_query_stats *stats,
                                        pfw_error *error);
void pfw_expanded_plan_free(pfw_expanded_plan *expanded);

#endif
