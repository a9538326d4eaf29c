/* What could make a query's answer misleading, though it is computed exactly. */
#ifndef PFW_EXEC_SENSITIVITY_H
#define PFW_EXEC_SENSITIVITY_H

#include "expr/field.h"
#include "pfw/query.h"

/* Visits each field that a valid query shows, groups by, aggregates or sorts by. */
void pfw_query_visit_fields(const pfw_query *query, void (*visit)(void *context, pfw_field field),
                            void *context);

/* A bit for each pfw_problem_kind of a whole run that bears on the answer. The query is valid. */
unsigned pfw_query_sensitivity(const pfw_query *query);

/* The calls of the aggregated rows whose interval lies across an end of the selection's window. */
PFW_MUST_USE pfw_status pfw_count_cut_calls(pfw_run *run, const pfw_selection *selection,
                                            uint64_t *calls, pfw_error *error);

#endif
