/* The files that can carry data from one process to another. Only those are held in memory. */
#ifndef PFW_REPORT_DATAFLOW_CANDIDATES_H
#define PFW_REPORT_DATAFLOW_CANDIDATES_H

#include "report/reporter.h"

/* An expression for the single transfers on stored files, and for these calls on them. */
const char *pfw_spell_followed(pfw_reporter *reporter, const char *calls);

/* A test of the files that two processes or programs use, and those that change their name. */
PFW_MUST_USE pfw_status pfw_find_candidates(pfw_reporter *reporter, const pfw_expression **test,
                                            pfw_error *error);

#endif
