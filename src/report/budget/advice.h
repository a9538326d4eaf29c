/* What to tell a user whose spans have no role. The budget's table by rank must have been asked
 * for. */
#ifndef PFW_REPORT_BUDGET_ADVICE_H
#define PFW_REPORT_BUDGET_ADVICE_H

#include "report/budget/tables.h"

/* "timestep, load_mesh, dump": the selected spans without a role that take longest on the first
 * main thread. NULL if there is none. */
PFW_MUST_USE pfw_status pfw_list_own_spans(pfw_reporter *reporter, const char **names,
                                           pfw_error *error);

/* "no span is known to be WHAT", and how to get some with that role. */
PFW_MUST_USE pfw_status pfw_warn_of_no_role(pfw_reporter *reporter, const char *role,
                                            const char *what, pfw_error *error);

/* For the end of a note on method: what counts as compute in a profile or with a GPU. */
const char *pfw_computing_note(const pfw_reporter *reporter);

/* Says what the parts mean for a rank that has a GPU, if GPU work is selected. */
void pfw_note_gpu_parts(pfw_reporter *reporter);

/* Warns of each name that was given a role, and that no event has. */
void pfw_warn_of_unused_names(pfw_reporter *reporter);

#endif
