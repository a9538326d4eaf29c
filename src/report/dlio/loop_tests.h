/* Which events make up a training loop. Tests last until the report returns. */
#ifndef PFW_REPORT_DLIO_LOOP_TESTS_H
#define PFW_REPORT_DLIO_LOOP_TESTS_H

#include "report/reporter.h"

/* The roles that stand for compute in this selection; 0 if it has none. */
pfw_roles pfw_loop_compute_roles(const pfw_reporter *reporter);

/* Of the selected events of a role; 0 if there is none. */
unsigned pfw_loop_generation(const pfw_reporter *reporter, pfw_role role);

/* The single spans of these roles, each stretch of work once: in the role's lowest generation, and
 * not inside another. That drops the events that old tracers' forked workers write again, too. */
const pfw_expression *pfw_loop_spans(pfw_reporter *reporter, pfw_roles roles);

/* The events inside those spans. */
const pfw_expression *pfw_loop_inside(pfw_reporter *reporter, pfw_roles roles);

/* Narrows a test to the events that are inside no evaluation on their own thread. */
const pfw_expression *pfw_loop_not_evaluating(pfw_reporter *reporter, const pfw_expression *test);

#endif
