/* Whether a run is whole, and is one job on one clock. */
#ifndef PFW_REPORT_PROBLEMS_H
#define PFW_REPORT_PROBLEMS_H

#include "report/reporter.h"

/* Adds the section "problems" and its finding. They are of the whole run, whatever is selected. */
pfw_report_maker pfw_write_problems;

/* The processes of the whole run that recorded their start and not their end: process and rank. */
PFW_MUST_USE pfw_status pfw_list_unended(pfw_reporter *reporter, pfw_table **processes,
                                         pfw_error *error);

/* For a report without that table: warns of several jobs, clocks that disagree or keep no time, and
 * stray events. */
void pfw_warn_of_problems(pfw_reporter *reporter);

#endif
