/* What could make a query's answer misleading, though it is computed exactly. */
#ifndef PFW_EXEC_SENSITIVITY_H
#define PFW_EXEC_SENSITIVITY_H

#include "expr/field.h"
#include "pfw/plan.h"

/* Visits each field that the steps of a plan read. Here and below, the plan is free of mistakes. */
void pfw_plan_visit_fields(const pfw_plan *plan, void (*visit)(void *context, pfw_field field),
                           void *context);

/* Those, and the fields that its selection tests. */
pfw_field_set pfw_plan_fields(const pfw_plan *plan);

/* A bit for each pfw_problem_kind of a whole run that bears on the answer. */
unsigned pfw_plan_sensitivity(const pfw_plan *plan);

/* The calls of the aggregated rows whose interval lies across an end of the selection's window. */
PFW_MUST_USE pfw_status pfw_count_cut_calls(pfw_run *run, const pfw_selection *selection,
                                            uint64_t *calls, pfw_error *error);

#endif
